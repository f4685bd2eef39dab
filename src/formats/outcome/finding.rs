//! A finding: its fields, when it is active, and which fields it needs in each mode.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::content;
use super::prose::Section;
use crate::model;
use crate::model::words::{series, words};
use crate::model::{Code, Demand, Diagnostic, FindingId, Published, Round, Severity};
use crate::text::{Faults, Field, Node, Object, Shape, Text, pointer_to};

words! {
    Relation { Assigned = "assigned", New = "new", FixInduced = "fix_induced" }
}

words! {
    Class {
        Product = "Product",
        SharedContract = "SharedContract",
        Evidence = "Evidence",
        Process = "Process",
        SideEffect = "SideEffect",
    }
}

words! {
    Reproduction {
        Reproduced = "reproduced",
        Causal = "causal",
        NotReproduced = "not_reproduced",
        NotTested = "not_tested",
    }
}

words! {
    Disposition { Active = "active", Deferred = "tbr_immediate" }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    pub finding_id: String,
    pub relation: Relation,
    pub class: Class,
    pub reproduction_state: Reproduction,
    pub caused_by_correction: bool,
    pub severity: Severity,
    pub disposition: Disposition,
    #[serde(flatten)]
    pub details: Option<Details>,
}

/// The archive fields.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Details {
    pub title: String,
    pub short_description: String,
    pub origin_epic: String,
    pub review_artifact: String,
    pub affected_identifiers: Vec<String>,
    pub deferred_reason: String,
    pub next_analysis_or_disconfirming_test: String,
}

impl Finding {
    /// `stated` is the review file and the line there. `section` is what its Markdown says of it.
    pub(super) fn into_model(
        self,
        stated: (String, usize),
        section: Option<Section>,
        is_in_stop: bool,
    ) -> model::Finding {
        let (title, body, location) = section
            .map(|s| (s.title, s.body, s.location))
            .unwrap_or_default();
        let own_title = self.details.as_ref().map(|details| details.title.clone());
        model::Finding {
            title: title.or(own_title.clone()),
            body: body.or(self
                .details
                .as_ref()
                .map(|details| details.short_description.clone())),
            location,
            caused_by_correction: self.caused_by_correction,
            stored_id: Some(FindingId::own(&self.finding_id)),
            demand: match self.disposition {
                Disposition::Active => Demand::Fix,
                _ if is_in_stop => Demand::ProposedDeferral,
                _ => Demand::Deferral,
            },
            stated: Some(stated),
            published: Some(Published {
                title: own_title,
                severity: self.severity.word(),
                fields: crate::formats::common::fields_of(&self),
            }),
            ..model::Finding::new(self.severity, "", "")
        }
    }
}

/// What makes a `fix_induced` finding active, besides `causedByCorrection`.
fn regression() -> [(&'static str, Vec<&'static str>); 3] {
    [
        (
            "class",
            vec![Class::Product.word(), Class::SharedContract.word()],
        ),
        ("reproductionState", vec![Reproduction::Reproduced.word()]),
        (
            "severity",
            vec![Severity::Critical.word(), Severity::Security.word()],
        ),
    ]
}

const REGRESSION: &str = "`class` Product or SharedContract, `reproductionState` reproduced, \
    `causedByCorrection` true and `severity` Critical or Security";

fn core_fields() -> Vec<Field> {
    let id = Text {
        most: Some(80),
        pattern: Some(content::ID_PATTERN),
        rule: content::id,
    };
    vec![
        Field::required(
            "findingId",
            Shape::Text(id),
            "ASCII letters, digits, dots, dashes and underscores; unique in this review.",
        ),
        Field::required(
            "relation",
            Shape::one_of(Relation::WORDS),
            "A blocker is assigned.",
        ),
        Field::required("class", Shape::one_of(Class::WORDS), ""),
        Field::required("reproductionState", Shape::one_of(Reproduction::WORDS), ""),
        Field::required("causedByCorrection", Shape::Flag, ""),
        Field::required("severity", Shape::one_of(Severity::WORDS), ""),
        Field::required(
            "disposition",
            Shape::one_of(Disposition::WORDS),
            "A blocker is active.",
        ),
    ]
}

fn archive_fields() -> Vec<Field> {
    let prose = |most| {
        Shape::Text(Text {
            most: Some(most),
            pattern: None,
            rule: content::prose,
        })
    };
    let path = |most| {
        Shape::Text(Text {
            most: Some(most),
            pattern: None,
            rule: content::path,
        })
    };
    vec![
        Field::required("title", prose(120), "The finding in one line."),
        Field::required("shortDescription", prose(500), "What is wrong."),
        Field::required(
            "originEpic",
            prose(80),
            "The plan or feature that the work belongs to.",
        ),
        Field::required(
            "reviewArtifact",
            path(240),
            "This review's path in the repository.",
        ),
        Field::required(
            "affectedIdentifiers",
            Shape::List(Box::new(path(160)), Some(20)),
            "The paths concerned, from the repository's root.",
        ),
        Field::required("deferredReason", prose(500), "Why it is not fixed now."),
        Field::required(
            "nextAnalysisOrDisconfirmingTest",
            prose(500),
            "What to check next.",
        ),
    ]
}

pub fn all_fields() -> Vec<Field> {
    [core_fields(), archive_fields()].concat()
}

/// The forms that a finding may take in these modes.
pub fn shapes(modes: &[Round]) -> Vec<Object> {
    let form = |archived: bool, fixed: &[(&str, Vec<&'static str>)]| {
        let mut fields = core_fields();
        for field in &mut fields {
            if let Some((_, words)) = fixed.iter().find(|(name, _)| *name == field.name) {
                (field.shape, field.about) = (Shape::one_of(words), "");
            }
        }
        fields.extend(if archived {
            archive_fields()
        } else {
            Vec::new()
        });
        Object::closed(fields)
    };
    let related = |to: &[Relation]| ("relation", to.iter().map(|r| r.word()).collect::<Vec<_>>());
    let active = ("disposition", vec![Disposition::Active.word()]);
    let induced = [
        [related(&[Relation::FixInduced]), active.clone()].as_slice(),
        &regression(),
    ]
    .concat();

    let mut archived: Vec<bool> = modes.iter().map(|round| *round == Round::THIRD).collect();
    archived.dedup();
    let mut forms = Vec::new();
    for archived in archived {
        forms.push(form(
            archived,
            &[related(&[Relation::Assigned]), active.clone()],
        ));
        forms.push(form(archived, &induced));
    }
    let deferred = ("disposition", vec![Disposition::Deferred.word()]);
    forms.push(form(
        true,
        &[related(&[Relation::New, Relation::FixInduced]), deferred],
    ));
    forms
}

/// Whether the other fields make it active. `None` while one of them is wrong.
fn earns_active(node: &Node) -> Option<bool> {
    match Relation::parse(node.text("relation")?)? {
        Relation::Assigned => Some(true),
        Relation::New => Some(false),
        Relation::FixInduced => {
            Class::parse(node.text("class")?)?;
            Reproduction::parse(node.text("reproductionState")?)?;
            Severity::parse(node.text("severity")?)?;
            let caused: bool = node.get("causedByCorrection")?.typed()?;
            let meets = |(key, words): &(&str, Vec<&str>)| {
                node.text(key).is_some_and(|word| words.contains(&word))
            };
            Some(caused && regression().iter().all(meets))
        }
    }
}

/// Checks one finding, and says whether it is active if its fields agree on that.
pub fn check(node: &Node, pointer: &str, round: Round, faults: &mut Faults) -> Option<bool> {
    let error = |message: String| Diagnostic::error(Code::FindingInvalid, message);
    let earned = earns_active(node);
    let declared = node.text("disposition").and_then(Disposition::parse);
    let declared = declared.map(|disposition| disposition == Disposition::Active);
    let active = match (earned, declared) {
        (Some(earned), Some(declared)) if earned != declared => {
            let (message, help) = contradiction(node, earned, round);
            faults.at_value(node, pointer, "disposition", error(message).help(help));
            None
        }
        _ => earned.or(declared),
    };

    let needs_archive = round == Round::THIRD || active == Some(false);
    let mut fields = core_fields();
    let archive = archive_fields();
    let present: Vec<_> = node
        .members()
        .iter()
        .filter(|m| archive.iter().any(|f| f.name == m.key))
        .collect();
    if needs_archive && !present.is_empty() {
        fields.extend(archive);
    } else if needs_archive && node.is_object() {
        let why = if active == Some(false) {
            "a deferred finding"
        } else {
            "every finding at review2"
        };
        let each = archive
            .iter()
            .map(|field| format!("`{}` ({})", field.name, field.shape.expected()));
        let help = format!("Add {}.", series(each, "and"));
        let message = format!("{why} needs the seven archive fields, and this one has none");
        faults.at_pointer(
            node.span.start..node.span.start + 1,
            pointer,
            error(message).help(help),
        );
    } else {
        let unwanted = active == Some(true);
        if unwanted && let Some(first) = present.first() {
            let names = series(
                present.iter().map(|member| format!("`{}`", member.key)),
                "and",
            );
            let message = format!("an active finding at {round} has only the seven core fields");
            let help =
                format!("Remove {names}. Put the explanation in the Markdown around the block.");
            faults.at_pointer(
                first.key_span.clone(),
                &pointer_to(pointer, &first.key),
                error(message).help(help),
            );
        }
        let kept = archive
            .into_iter()
            .filter(|field| node.get(field.name).is_some());
        fields.extend(kept.map(|field| {
            if unwanted {
                Field {
                    shape: Shape::Anything,
                    ..field
                }
            } else {
                field
            }
        }));
    }
    Shape::Object(Object::closed(fields)).check(
        node,
        "the finding",
        pointer,
        Code::FindingInvalid,
        faults,
    );
    active
}

fn contradiction(node: &Node, earned: bool, round: Round) -> (String, String) {
    let relation = node.text("relation").unwrap_or_default();
    let core_only = if round == Round::THIRD {
        ""
    } else {
        " and keep only the seven core fields"
    };
    let defer =
        "To defer it, set `disposition` to \"tbr_immediate\" and give it the seven archive fields.";
    let help = match (earned, Relation::parse(relation)) {
        (true, Some(Relation::Assigned)) => {
            format!(
                "If it blocks, set `disposition` to \"active\"{core_only}. To defer it, set `relation` to \"new\"."
            )
        }
        (true, _) => {
            format!("With {REGRESSION} it blocks: set `disposition` to \"active\"{core_only}.")
        }
        (false, Some(Relation::New)) if round == Round::INITIAL => {
            format!(
                "A first review's blockers are assigned: set `relation` to \"assigned\". {defer}"
            )
        }
        (false, Some(Relation::New)) => {
            format!(
                "Only a finding of the round before is \"assigned\" and may stay active. {defer}"
            )
        }
        (false, _) => format!("It is active only with {REGRESSION}. {defer}"),
    };
    let verb = if earned { "must" } else { "cannot" };
    (format!("this `{relation}` finding {verb} be active"), help)
}
