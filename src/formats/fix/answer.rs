//! The fixer's answer: what it did about each finding.

use crate::formats::common::unfence;
use crate::model::{Claim, Code, Diagnostic, FindingId, FixOutcome};
use crate::text::untrusted::{self, cut};
use crate::text::{Faults, Field, Node, Object, Shape, Source, parse_json, spelled};

const NOTE_CHARS: usize = 300;
const NAME_BYTES: usize = 300;

pub fn shape() -> Shape {
    let object = |fields| Shape::Object(Object::nullable(fields));
    let finding = object(vec![
        Field::required("id", Shape::TEXT, "As the prompt gives it."),
        Field::required("outcome", Shape::Word(FixOutcome::WORDS), ""),
        Field::required(
            "note",
            Shape::TEXT,
            "What you changed, why the finding is wrong, or why a person is needed, in one sentence.",
        ),
        Field::optional(
            "test",
            Shape::TEXT,
            "Your test's file and name, as in `tests/test_pay.py::test_retry`.",
        ),
    ]);
    object(vec![Field::required(
        "findings",
        Shape::list(finding),
        "One entry for each finding.",
    )])
}

/// One claim for each of the `open` findings that the answer names.
pub fn claims(text: &str, open: &[FindingId]) -> Result<Vec<Claim>, Vec<Diagnostic>> {
    let source = Source::new(text);
    let mut faults = Faults::new("the answer", &source);
    match parse_json(source.text(), unfence(source.text())) {
        Ok(json) => {
            json.report_repeats(Code::AnswerInvalid, &mut faults);
            shape().check(
                &json.root,
                "the answer",
                "",
                Code::AnswerInvalid,
                &mut faults,
            );
            if faults.is_empty() {
                return Ok(sound(
                    json.root
                        .list("findings")
                        .unwrap_or_default()
                        .iter()
                        .filter_map(claim),
                    open,
                ));
            }
        }
        Err(error) => {
            let message = format!("the answer is not one JSON object: {}", error.message);
            faults.at(error.span, Diagnostic::error(Code::AnswerInvalid, message));
        }
    }
    Err(faults.finish())
}

fn claim(node: &Node) -> Option<Claim> {
    Some(Claim {
        id: FindingId::written(node.text("id")?),
        outcome: FixOutcome::parse(spelled(node.text("outcome")?, FixOutcome::WORDS)?)?,
        note: node.text("note")?.into(),
        test: node.text("test").map(Into::into),
        evidence: None,
        passed_before: false,
    })
}

/// The first claim on each of the `open` findings, with nothing that only the tests can say.
pub fn sound(claims: impl IntoIterator<Item = Claim>, open: &[FindingId]) -> Vec<Claim> {
    let mut kept: Vec<Claim> = Vec::new();
    for claim in claims {
        if open.contains(&claim.id) && kept.iter().all(|known| known.id != claim.id) {
            let note = cut(&untrusted::line(&claim.note), NOTE_CHARS);
            let test = claim
                .test
                .filter(|name| claim.outcome != FixOutcome::NeedsPerson && is_test_name(name));
            kept.push(Claim {
                note,
                test,
                evidence: None,
                passed_before: false,
                ..claim
            });
        }
    }
    kept
}

/// It is only matched against a report, and shown.
pub fn is_test_name(name: &str) -> bool {
    name.len() <= NAME_BYTES && untrusted::line(name) == name && !name.trim().is_empty()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(findings: serde_json::Value) -> Vec<Claim> {
        claims(
            &format!("```json\n{}\n```", json!({"findings": findings})),
            &[FindingId::written("F-0000000a")],
        )
        .unwrap()
    }

    #[test]
    fn only_the_first_word_on_an_open_finding_is_kept() {
        let said = |id, outcome| json!({"id": id, "outcome": outcome, "note": "Keyed\nnow.", "test": null});
        let kept = read(json!([
            said("F-0000000b", "fixed"),
            said("f-0000000A", "Needs_Person"),
            said("F-0000000a", "fixed")
        ]));
        assert_eq!(
            Vec::from_iter(kept.iter().map(|claim| (claim.outcome, &*claim.note))),
            [(FixOutcome::NeedsPerson, "Keyed now.")]
        );
    }

    #[test]
    fn a_name_is_one_short_line() {
        let kept = |name: &str| {
            read(json!([{"id": "F-0000000a", "outcome": "fixed", "note": "", "test": name}]))[0]
                .test
                .clone()
        };
        for name in ["a\nb", "a\0", "", " ", &"a".repeat(301)] {
            assert_eq!(kept(name), None, "{name:?}");
        }
        for name in [
            "tests/test_pay.py::test_retry[a b]",
            "a retry; $(charges) once",
            "支払い",
        ] {
            assert_eq!(kept(name).as_deref(), Some(name));
        }
    }

    #[test]
    fn an_answer_cannot_give_its_own_evidence() {
        let answer = json!({"findings": [{"id": "F-0000000a", "outcome": "fixed", "note": "", "evidence": "reproduced"}]});
        for text in [&answer.to_string(), "I fixed it.", "{}"] {
            assert_eq!(claims(text, &[]).unwrap_err()[0].code, Code::AnswerInvalid);
        }
    }
}
