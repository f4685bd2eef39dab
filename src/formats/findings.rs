//! The findings format: a reviewer says what it found and where, and gives no verdict.

use std::rc::Rc;

use serde_json::{Map, Value, json};

use super::common::{cut_strings, letters_and_digits, unfence};
use super::document::{Document, Files, Reading};
use super::scope_lines;
use crate::model::*;
use crate::text::{
    Faults, Field, Member, Node, Object, Parsed, Problem, Shape, Source, SyntaxError, Text,
    parse_json, secret, spelled,
};

/// The key under which `record` stores the scope. No answer has it.
const RECORDED: &str = "recorded";
/// In `recorded`. A review that lacks it was recorded when a finding was known by its title.
const ANCHORED: &str = "anchored";
/// In a finding, if its gate has several reviewers.
pub const REPORTED_BY: &str = "reported_by";
const STATES: &[&str] = &["fixed", "open", "withdrawn"];
const STOP_KINDS: &[&str] = StopKind::WORDS.split_at(StopKind::Blocked as usize + 1).0;

/// Whether it is a model's answer, or a file that the gate may have added its own keys to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Answer,
    Stored,
}

pub fn shape(form: Form) -> Shape {
    shape_of_parts(form, 1)
}

fn shape_of_parts(form: Form, parts: usize) -> Shape {
    let required = Field::required;
    let optional = Field::optional;
    let object = |fields| Shape::Object(Object::nullable(fields));
    let filled = || {
        Shape::Text(Text {
            rule: not_blank,
            ..Text::ANY
        })
    };
    let mut finding = vec![
        required("severity", Shape::Word(Severity::WORDS), "Worst first."),
        required("title", filled(), "The defect in one plain line."),
        required(
            "body",
            Shape::TEXT,
            "Why it is wrong, and how to see it. Markdown is allowed.",
        ),
        optional("path", Shape::TEXT, "The file, from the repository's root."),
        optional(
            "line",
            Shape::Line,
            "The first line concerned, as numbered after the change.",
        ),
        optional("end_line", Shape::Line, "The last line concerned."),
        optional(
            "suggestion",
            Shape::TEXT,
            "Text that replaces exactly those lines.",
        ),
        optional(
            "caused_by_correction",
            Shape::Flag,
            "Whether a change since an earlier review, if there was one, caused it.",
        ),
    ];
    if form == Form::Stored {
        finding.push(Field::internal(
            "id",
            Shape::TEXT,
            "Written by the gate, if it had to cut the title or the path.",
        ));
        finding.push(Field::internal(
            REPORTED_BY,
            Shape::list(Shape::TEXT),
            "Written by the gate, if it has several reviewers.",
        ));
    }
    let earlier = object(vec![
        required("id", Shape::TEXT, "As the prompt gives it."),
        required("state", Shape::Word(STATES), ""),
        optional("note", Shape::TEXT, "The evidence, in one sentence."),
    ]);
    let stop = object(vec![
        required("kind", Shape::Word(STOP_KINDS), ""),
        required("reason", Shape::TEXT, ""),
    ]);
    let findings = Shape::List(
        Box::new(object(finding)),
        Some(limits::REPORTED_FINDINGS * parts.clamp(1, limits::PARTS)),
    );
    let mut fields = vec![
        required(
            "summary",
            Shape::TEXT,
            "What the change does, and what matters most, in a few sentences.",
        ),
        required("findings", findings, "It may be empty."),
        optional(
            "earlier",
            Shape::list(earlier),
            "What became of each finding that the prompt lists.",
        ),
        optional(
            "stop",
            stop,
            "Only if a maintainer has to decide, or you could not review.",
        ),
    ];
    if form == Form::Stored {
        let scope = Shape::Object(Object::open(Vec::new()));
        fields.push(Field::internal(
            RECORDED,
            scope,
            "Written by the gate: what the reviewer was shown.",
        ));
    }
    object(fields)
}

fn not_blank(text: &str) -> Vec<Problem> {
    if text.trim().is_empty() {
        vec![Problem::new("is empty", "Name the defect in one line.")]
    } else {
        Vec::new()
    }
}

#[derive(Debug)]
pub struct Json {
    pub source: Rc<Source>,
    pub digest: Digest,
    /// The same for the same answer, whatever its scope.
    pub payload: Option<Digest>,
    json: Result<Parsed, SyntaxError>,
}

impl Json {
    pub fn parse(source: Rc<Source>) -> Self {
        let text = source.text();
        let json = parse_json(text, unfence(scope_lines::strip(text)));
        let sound = json
            .as_ref()
            .ok()
            .filter(|json| !json.has_repeats() && json.root.is_object());
        let payload = sound.map(|json| payload(&json.root));
        let digest = match sound {
            Some(json) => {
                let lines = letters_and_digits(&text[json.root.span.end..]);
                Digest::of([json.root.digest().as_ref(), lines.as_bytes()])
            }
            None => Digest::of([text]),
        };
        Self {
            source,
            digest,
            payload,
            json,
        }
    }

    fn read_as(&self, path: &str, form: Form) -> Reading {
        let mut faults = Faults::new(path, &self.source);
        match &self.json {
            Ok(json) => {
                json.report_repeats(Code::FindingsInvalid, &mut faults);
                let parts = self.scope().coverage.map_or(1, |coverage| coverage.parts);
                shape_of_parts(form, parts).check(
                    &json.root,
                    "the review",
                    "",
                    Code::FindingsInvalid,
                    &mut faults,
                );
                if json
                    .root
                    .get(RECORDED)
                    .is_some_and(|node| node.is_object() && node.typed::<ReviewScope>().is_none())
                {
                    let error = Diagnostic::error(
                        Code::FindingsInvalid,
                        "`recorded` is not as the gate wrote it",
                    );
                    faults.at_value(
                        &json.root,
                        "",
                        RECORDED,
                        error.help("Remove it, and record the review again."),
                    );
                }
            }
            Err(error) => {
                let message = format!("the review is not one JSON object: {}", error.message);
                faults.at(
                    error.span.clone(),
                    Diagnostic::error(Code::FindingsInvalid, message).help(error.help),
                );
            }
        }
        let review = if faults.is_empty() {
            self.json().and_then(review)
        } else {
            None
        };
        Reading {
            review,
            diagnostics: faults.finish(),
        }
    }
}

impl Document for Json {
    fn digest(&self) -> Digest {
        self.digest
    }

    fn payload(&self) -> Option<Digest> {
        self.payload
    }

    /// A maintainer accepts one stop, and not each later one in the same words.
    fn gist(&self) -> Option<Digest> {
        let stop = self.json()?.get("stop");
        self.payload
            .filter(|_| stop.is_none_or(|stop| stop.members().is_empty()))
    }

    fn scope(&self) -> ReviewScope {
        let Some(root) = self.json() else {
            return ReviewScope::default();
        };
        let recorded = root.get(RECORDED).and_then(Node::typed);
        recorded.unwrap_or_else(|| scope_lines::read(&self.source.text()[root.span.end..]))
    }

    fn read(&self, path: &str, _: &Gate, _: Round) -> Reading {
        self.read_as(path, Form::Stored)
    }

    fn is_attempt(&self) -> bool {
        self.source.text().contains("\"findings\"")
    }

    fn check_answer(&self, path: &str) -> Result<ReviewScope, Vec<Diagnostic>> {
        let was_recorded = self.json().is_some_and(|json| json.get(RECORDED).is_some());
        let form = if was_recorded {
            Form::Stored
        } else {
            Form::Answer
        };
        let reading = self.read_as(path, form);
        let review = reading.review.ok_or(reading.diagnostics)?;
        // An id of its own would let a model merge two findings into one.
        if review
            .findings
            .iter()
            .any(|finding| finding.stored_id.is_some())
        {
            return Err(self.read_as(path, Form::Answer).diagnostics);
        }
        Ok(self.scope())
    }

    fn with_scope(&self, _: &Key, scope: &ReviewScope) -> Files {
        let mut json: Map<String, Value> = self.json().and_then(Node::typed).unwrap_or_default();
        // Those are for the next review, and the marker has them beside the review.
        let mut recorded = json!(ReviewScope {
            invalid_answers: Vec::new(),
            ..scope.clone()
        });
        recorded[ANCHORED] = true.into();
        json.insert(RECORDED.into(), recorded);
        Files::One(format!("{:#}\n", Value::from(json)))
    }

    fn shortened(&self, gate: &Gate, most: usize) -> Option<Files> {
        let review = self.read_as("-", Form::Stored).review?;
        let mut json: Value = self.json()?.typed()?;
        let scope = json.as_object_mut()?.shift_remove(RECORDED);
        cut_strings(&mut json, most, &|text| secret::mask(text).into());
        for (finding, stored) in review.findings.iter().zip(json["findings"].as_array_mut()?) {
            // Part of a suggestion would be a wrong one.
            if stored["suggestion"].as_str() != finding.suggestion.as_deref() {
                stored.as_object_mut()?.shift_remove("suggestion");
            }
            let id = finding.id(gate);
            if FindingId::new(gate, stored["path"].as_str(), stored["title"].as_str()?) != id {
                stored["id"] = id.to_string().into();
            }
        }
        json[RECORDED] = scope?;
        Some(Files::One(format!("{json:#}\n")))
    }

    fn is_note(&self, path: &str) -> bool {
        self.json.is_err() && !self.source.text().contains(['{', '}']) && !path.ends_with(".json")
    }

    fn json(&self) -> Option<&Node> {
        Some(&self.json.as_ref().ok()?.root)
    }
}

fn payload(root: &Node) -> Digest {
    let members = root.members().iter();
    let mut members: Vec<&Member> = members.filter(|member| member.key != RECORDED).collect();
    members.sort_by_key(|member| &member.key);
    let digest =
        |member: &&Member| Digest::of([member.key.as_bytes(), member.node.digest().as_ref()]);
    Digest::of(members.iter().map(digest))
}

fn text<'a>(node: &'a Node, key: &str) -> Option<&'a str> {
    node.text(key).filter(|text| !text.trim().is_empty())
}

/// Of a root that has its shape.
fn review(root: &Node) -> Option<Review> {
    let stop = match root.get("stop").filter(|stop| !stop.members().is_empty()) {
        Some(stop) => Some(Stop::new(
            StopKind::parse(spelled(stop.text("kind")?, STOP_KINDS)?)?,
            stop.text("reason")?,
        )),
        None => None,
    };
    let could_not_look = stop
        .as_ref()
        .is_some_and(|stop| stop.kind == StopKind::Blocked);
    // What it says of earlier findings is worth nothing then.
    let answers = root
        .list("earlier")
        .filter(|_| !could_not_look)
        .unwrap_or_default();
    let is_older = root
        .get(RECORDED)
        .is_some_and(|recorded| recorded.get(ANCHORED).is_none());
    let scope = root.get(RECORDED).and_then(Node::typed::<ReviewScope>);
    // A run of the tests names each test in a title, and always in the same words.
    let is_of_tests = scope.is_some_and(|scope| scope.tests);
    Some(Review {
        identity: if is_older || is_of_tests {
            Identity::Title
        } else {
            Identity::Anchor
        },
        silence: if could_not_look {
            Silence::NoOpinion
        } else if is_of_tests {
            Silence::Closes
        } else {
            Silence::Oversight
        },
        summary: text(root, "summary").map(Into::into),
        findings: root
            .list("findings")?
            .iter()
            .map(finding)
            .collect::<Option<_>>()?,
        earlier: answers.iter().map(earlier).collect::<Option<_>>()?,
        stop,
        ..Review::default()
    })
}

fn finding(node: &Node) -> Option<Finding> {
    let severity = Severity::parse(spelled(node.text("severity")?, Severity::WORDS)?)?;
    // The cast saturates, and neither 0 nor the largest number is a line.
    let line = |key| node.get(key)?.number().map(|number| number as u32);
    let location =
        |path: &str| Location::new(&path.replace('\\', "/"), line("line"), line("end_line"));
    Some(Finding {
        stored_id: text(node, "id").and_then(FindingId::parse),
        location: text(node, "path").map(location),
        suggestion: text(node, "suggestion").map(Into::into),
        caused_by_correction: node
            .get("caused_by_correction")
            .and_then(Node::typed)
            .unwrap_or(false),
        reporters: node
            .get(REPORTED_BY)
            .and_then(Node::typed)
            .unwrap_or_default(),
        ..Finding::new(severity, node.text("title")?.trim(), node.text("body")?)
    })
}

fn earlier(node: &Node) -> Option<Earlier> {
    let fate = match spelled(node.text("state")?, STATES)? {
        "fixed" => Fate::Fixed,
        "withdrawn" => Fate::Withdrawn,
        _ => Fate::Open,
    };
    Some(Earlier {
        id: FindingId::written(node.text("id")?),
        fate,
        note: text(node, "note").map(Into::into),
    })
}
