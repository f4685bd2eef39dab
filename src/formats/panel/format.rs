//! The review object and the synthesis object.

use std::collections::HashSet;

use serde::{Deserialize, Deserializer, Serialize};

use crate::formats::common::fields_of;
use crate::model;
use crate::model::words::words;
use crate::model::{Agreement, Code, Demand, Diagnostic, Published, Rating, Severity, Verdict};
use crate::text::{Faults, Field, Node, Object, Shape, untrusted};

words! {
    Category {
        Correctness = "correctness",
        Design = "design",
        Security = "security",
        Performance = "performance",
        Clarity = "clarity",
        Scope = "scope",
        Other = "other",
    }
}

words! {
    /// The panel's own words for severity, worst first.
    Weight { Blocker = "blocker", Major = "major", Minor = "minor", Nit = "nit" }
}

const VERDICTS: [Verdict; 3] = [Verdict::Ship, Verdict::Iterate, Verdict::Reject];

impl Weight {
    pub fn rating(self) -> Rating {
        let level = match self {
            Self::Blocker => Severity::Critical,
            Self::Major => Severity::High,
            Self::Minor => Severity::Medium,
            Self::Nit => Severity::Low,
        };
        Rating {
            level,
            word: self.word(),
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
pub struct PanelReview {
    pub summary: String,
    pub findings: Vec<PanelFinding>,
    pub open_questions: Vec<String>,
    pub verdict: Verdict,
}

/// One reviewer's finding.
#[derive(Clone, Debug, Deserialize)]
pub struct PanelFinding {
    pub id: String,
    pub severity: Weight,
    pub category: Category,
    #[serde(default, deserialize_with = "unless_blank")]
    pub location: Option<String>,
    pub title: String,
    pub body: String,
    #[serde(default, deserialize_with = "unless_blank")]
    pub suggestion: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Synthesis {
    pub summary: String,
    pub findings: Vec<Merged>,
    pub verdict: Verdict,
    pub verdict_rationale: String,
}

/// A finding of the synthesis.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Merged {
    pub title: String,
    pub body: String,
    pub severity: Weight,
    pub tag: Agreement,
    pub sources: Vec<String>,
    #[serde(default, deserialize_with = "unless_blank")]
    pub disagreement: Option<String>,
}

impl Merged {
    /// `stated` is the synthesis's file, and the line there.
    pub(super) fn into_model(self, stated: (String, usize), demand: Demand) -> model::Finding {
        let severity = self.severity.rating().level;
        let published = Published {
            title: Some(self.title.clone()),
            severity: self.severity.word(),
            fields: fields_of(&self),
        };
        model::Finding {
            demand,
            stated: Some(stated),
            published: Some(published),
            ..model::Finding::new(severity, self.title, self.body)
        }
    }
}

fn unless_blank<'de, D: Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    let value = serde_json::Value::deserialize(from)?;
    Ok(value
        .as_str()
        .filter(|text| !text.trim().is_empty())
        .map(Into::into))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReplyKind {
    Review,
    Synthesis,
}

impl ReplyKind {
    pub fn code(self) -> Code {
        match self {
            Self::Review => Code::PanelReviewInvalid,
            Self::Synthesis => Code::PanelSynthesisInvalid,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Review => "the review",
            Self::Synthesis => "the synthesis",
        }
    }

    pub fn shape(self) -> Shape {
        let verdict = Field::required("verdict", Shape::one_of(&VERDICTS.map(Verdict::word)), "");
        let findings = Shape::list(Shape::Object(Object::open(self.finding_fields())));
        let findings = Field::required("findings", findings, "It may be empty.");
        Shape::Object(Object::open(match self {
            Self::Review => {
                let questions = Field::required(
                    "open_questions",
                    Shape::list(Shape::TEXT),
                    "It may be empty.",
                );
                vec![
                    text("summary", "Up to three sentences."),
                    findings,
                    questions,
                    verdict,
                ]
            }
            Self::Synthesis => {
                vec![
                    text("summary", "Up to four sentences."),
                    findings,
                    verdict,
                    text("verdict_rationale", "Why this verdict."),
                ]
            }
        }))
    }

    pub fn finding_fields(self) -> Vec<Field> {
        let word = |name, words| Field::required(name, Shape::one_of(words), "");
        let title = text("title", "One line.");
        let body = text("body", "Markdown is allowed.");
        let severity = word("severity", Weight::WORDS);
        match self {
            Self::Review => vec![
                text("id", "Unique in this review."),
                severity,
                word("category", Category::WORDS),
                Field::optional("location", Shape::TEXT, "path:line or path:from-to."),
                title,
                body,
                Field::optional("suggestion", Shape::TEXT, ""),
            ],
            Self::Synthesis => vec![
                title,
                body,
                severity,
                word("tag", Agreement::WORDS),
                Field::required(
                    "sources",
                    Shape::list(Shape::TEXT),
                    "The ids of the reviewers who raised it.",
                ),
                Field::optional(
                    "disagreement",
                    Shape::TEXT,
                    "Both sides. A contested finding needs it.",
                ),
            ],
        }
    }

    pub(super) fn check(self, root: &Node, faults: &mut Faults) {
        self.shape()
            .check(root, self.name(), "", self.code(), faults);
        let mut ids = HashSet::new();
        for (index, finding) in root.list("findings").unwrap_or_default().iter().enumerate() {
            let mut report = |key, message: String, help: &str| {
                let error = Diagnostic::error(self.code(), message).help(help);
                faults.at_value(finding, &format!("/findings/{index}"), key, error);
            };
            match self {
                Self::Review => {
                    if let Some(id) = finding.text("id").filter(|id| !ids.insert(*id)) {
                        let message = format!("`id` {} is used twice", untrusted::quoted(id));
                        report("id", message, "Give each finding its own id.");
                    }
                }
                Self::Synthesis => {
                    let explained = finding
                        .text("disagreement")
                        .is_some_and(|text| !text.trim().is_empty());
                    if finding.text("tag") == Some(Agreement::Contested.word()) && !explained {
                        let help = "Add `disagreement`: a string that gives both sides.";
                        report(
                            "disagreement",
                            "a contested finding has no `disagreement`".into(),
                            help,
                        );
                    }
                }
            }
        }
    }
}

fn text(name: &'static str, about: &'static str) -> Field {
    Field::required(name, Shape::TEXT, about)
}
