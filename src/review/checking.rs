//! Whether an answer in the findings format can be taken, or has to be asked for again.

use super::input;
use crate::agents::Reply;
use crate::formats::answer::Answer;
use crate::model::words::regex;
use crate::model::{Diagnostic, Format, InvalidAnswer, NoReview, Review, Severity};
use crate::text::{Source, spelled};

/// A reviewer's failure, for an answer with these errors.
pub fn invalid(errors: Vec<Diagnostic>, printed: &str) -> NoReview {
    let why = format!("its answer is invalid: {}", input::in_brief(&errors));
    NoReview {
        diagnostics: errors,
        printed: Some(printed.into()),
        ..NoReview::failed(why)
    }
}

pub fn read(text: &str, format: Format) -> Result<Answer, NoReview> {
    let content = Source::decode(text.as_bytes());
    input::file("the answer", &content, format).map_err(|errors| invalid(errors, text))
}

/// `earlier` are the same reviewer's invalid answers to this prompt. A model that fails to put its
/// answer into shape tends to end up with an empty one, which is valid.
pub fn check(reply: &Reply, earlier: &[InvalidAnswer]) -> Result<(), NoReview> {
    let answer = read(&reply.text, Format::Findings)?;
    let review = answer.findings_review().unwrap_or_default();
    let earlier = earlier.iter().map(|answer| &answer.text);
    let worst_before = earlier
        .chain(&reply.drafts)
        .filter_map(|text| worst_named(text))
        .min();
    if let Some(before) = worst_before
        && !review
            .findings
            .iter()
            .any(|finding| finding.severity.is_at_least(before))
    {
        return Err(NoReview::failed(format!(
            "its answer is invalid: it lacks the {before} finding of its own first try"
        )));
    }
    if is_placeholder(&review, &reply.drafts) {
        return Err(NoReview::failed(
            "its answer is invalid: it is an empty one, given after its real answer was refused",
        ));
    }
    Ok(())
}

/// Finds them in broken JSON too, and in the tags that some models write in its place.
fn worst_named(text: &str) -> Option<Severity> {
    let ratings = regex!(r"(?i)severity\W{1,8}(\w+)").captures_iter(text);
    ratings
        .filter_map(|found| Severity::parse(spelled(&found[1], Severity::WORDS)?))
        .min()
}

/// An empty answer is a real one if it repeats a sentence of its draft as its summary.
fn is_placeholder(review: &Review, drafts: &[String]) -> bool {
    if drafts.is_empty() || !review.findings.is_empty() || review.stop.is_some() {
        return false;
    }
    let summary = review.summary.as_deref().unwrap_or_default().trim();
    let as_json = serde_json::Value::from(summary).to_string();
    let as_json = as_json.trim_matches('"');
    let is_sentence = summary.chars().count() >= 15;
    !(is_sentence && drafts.iter().any(|draft| draft.contains(as_json)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn answer(summary: &str, severities: &[&str]) -> String {
        let finding = |severity| json!({"severity": severity, "title": "t", "body": "b"});
        let findings: Vec<_> = severities.iter().map(finding).collect();
        json!({"summary": summary, "findings": findings}).to_string()
    }

    #[test]
    fn a_repaired_answer_counts_only_if_it_has_lost_nothing() {
        let tags = r#"{"summary": "Bad.</summary><findings><severity>critical</severity>"}"#;
        let bare = r#"{"summary": "It adds a \"retry\", correctly."}"#;
        for (draft, text, counts) in [
            (tags, answer("Bad.", &["Low", "Critical"]), true),
            (tags, answer("test", &[]), false),
            (tags, answer("test", &["Low"]), false),
            (bare, answer("It adds a \"retry\", correctly.", &[]), true),
            (bare, answer("retry", &[]), false),
        ] {
            let drafts = vec![draft.into()];
            let reply = Reply { text, drafts };
            assert_eq!(check(&reply, &[]).is_ok(), counts, "{}", reply.text);
        }
    }

    #[test]
    fn so_does_one_that_was_asked_for_again() {
        let reply = Reply {
            text: answer("Fine.", &[]),
            drafts: Vec::new(),
        };
        for (first, counts) in [("Looks good!", true), (r#"{"severity": "High","#, false)] {
            let first = InvalidAnswer {
                text: first.into(),
                why: String::new(),
            };
            assert_eq!(check(&reply, &[first]).is_ok(), counts);
        }
    }
}
