//! Makes what a model wrote in the findings format into what the gate stores, where that loses
//! nothing. A stored review is never tidied, since its ids must stay.

use serde_json::{Value, json};

use super::common::unfence;
use super::{mentions, scope_lines};
use crate::model::words::regex;
use crate::model::{Severity, limits};
use crate::text::{Span, parse_json, spelled, untrusted};

/// Bounds the search in a text that is full of braces.
const MOST_CANDIDATES: usize = 200;

/// `None` if there is nothing to change, or no one answer in the text.
pub fn tidy(text: &str) -> Option<String> {
    let whole = unfence(scope_lines::strip(text));
    let (span, has_prose) = match parse_json(text, whole.clone()) {
        Ok(_) => (whole, false),
        Err(_) => (answer_in_prose(text)?, true),
    };
    let parsed = parse_json(text, span.clone()).ok()?;
    let prose = [&text[..span.start], "\n", &text[span.end..]].concat();
    let scope = scope_lines::lines(&scope_lines::declared(&prose));

    // With a key twice it is invalid, and has to stay so.
    if !parsed.has_repeats()
        && parsed.root.get("recorded").is_none()
        && let Some(mut answer) = parsed.root.typed::<Value>()
        && let Some(findings) = answer.get_mut("findings").and_then(Value::as_array_mut)
    {
        let before = findings.clone();
        for finding in findings.iter_mut() {
            move_lines_out_of_path(finding);
        }
        fold_overflow(findings);
        if *findings != before {
            return Some(format!("{answer:#}\n{scope}"));
        }
    }
    // Blank lines take the place of the prose, so that an error still names the right line.
    let above = "\n".repeat(text[..span.start].matches('\n').count());
    has_prose.then(|| format!("{above}{}\n{scope}", &text[span]))
}

/// The one JSON object with `findings`, if nothing around it puts that in doubt.
fn answer_in_prose(text: &str) -> Option<Span> {
    let (span, answer) = first_answer(text)?;
    let before = &text[..span.start];
    let prose = [before, "\n", &text[span.end..]].concat();

    // Also one that is broken or cut off.
    let has_second = regex!(r#"["'](?:findings|severity)\\?["']\s*:"#).is_match(&prose);
    let reasoning = regex!(r"(?i)<(/?)(?:think|thinking|thoughts?|reasoning|scratchpad|analysis)>");
    let last_tag = reasoning.captures_iter(before).last();
    let is_draft = last_tag.is_some_and(|tag| tag[1].is_empty());
    (!has_second && !is_draft && !contradicts(&prose, &answer)).then_some(span)
}

/// The prose may be the review, and the JSON a part of it, or an approval that it quotes from the pull request.
fn contradicts(prose: &str, answer: &Value) -> bool {
    let Some(findings) = answer["findings"].as_array() else {
        return false;
    };
    let has_not_looked = regex!(r"(?i)(?:not|n['’]t|unable to) (?:read|review|access|open|see)\b");
    if findings.is_empty() && has_not_looked.is_match(prose) {
        return true;
    }
    // A model that thinks aloud weighs every severity, so there only a rating beside no finding counts.
    let thinking = regex!(
        r"(?is)<(?:think|thinking|thoughts?|reasoning|scratchpad)>.*?</(?:think|thinking|thoughts?|reasoning|scratchpad)>"
    );
    let rating = regex!(r"\b(?:Critical|CRITICAL|Security|SECURITY|High|HIGH)\b");
    let mut thoughts = thinking.find_iter(prose).map(|found| found.as_str());
    if findings.is_empty() && thoughts.any(|thought| rating.is_match(thought)) {
        return true;
    }
    let Some(named) = mentions::worst(&thinking.replace_all(prose, "\n")) else {
        return false;
    };
    // A finding with no severity is refused later, with a better error.
    let is_milder = |finding| severity(finding).is_some_and(|rated| named.is_worse_than(rated));
    findings.iter().all(is_milder)
}

fn first_answer(text: &str) -> Option<(Span, Value)> {
    let mut from = 0;
    for _ in 0..MOST_CANDIDATES {
        let start = regex!(r#"\{\s*""#).find_at(text, from)?.start();
        let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Value>();
        from = start + 1;
        if let Some(Ok(value)) = values.next() {
            from = start + values.byte_offset();
            if value.get("findings").is_some() {
                return Some((start..from, value));
            }
        }
    }
    None
}

/// `src/pay.rs:3`, `src/pay.rs:3-5`, `src/pay.rs:3:14` and `src/pay.rs#L3-L5` name a file and its lines.
fn move_lines_out_of_path(finding: &mut Value) {
    let pattern = regex!(r"^(.+?)(?::L?|#L)([0-9]{1,9})(?::[0-9]+)?(?:[-–]L?([0-9]{1,9}))?$");
    let Some(written) = finding["path"].as_str().map(|path| path.trim().to_owned()) else {
        return;
    };
    let Some(found) = pattern.captures(&written) else {
        return;
    };
    let number = |group| found.get(group)?.as_str().parse::<u32>().ok();
    finding["path"] = found[1].into();
    if finding["line"].is_null() {
        finding["line"] = json!(number(2));
    }
    if finding["end_line"].is_null() {
        finding["end_line"] = json!(number(3));
    }
}

fn severity(finding: &Value) -> Option<Severity> {
    Severity::parse(spelled(finding["severity"].as_str()?, Severity::WORDS)?)
}

/// Past the limit, the worst are kept. The rest become one finding, as bad as the worst of them,
/// so that it blocks if any of them would.
fn fold_overflow(findings: &mut Vec<Value>) {
    let are_rated = findings.iter().all(|finding| severity(finding).is_some());
    if findings.len() <= limits::REPORTED_FINDINGS || !are_rated {
        return;
    }
    findings.sort_by_cached_key(severity);
    let rest = findings.split_off(limits::REPORTED_FINDINGS - 1);
    let mut body = String::new();
    for finding in &rest {
        let text = |key: &str| untrusted::line(finding[key].as_str().unwrap_or_default());
        let mut place = text("path");
        if let Some(line) = finding["line"].as_u64() {
            place += &format!(":{line}");
        }
        body += &format!(
            "- {}: {} ({place}) {}\n",
            text("severity"),
            text("title"),
            text("body")
        );
    }
    findings.push(json!({
        "severity": rest[0]["severity"],
        "title": format!("{} more findings than one review can list", rest.len()),
        "body": body,
    }));
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str = r#"{"summary": "Fine.", "findings": []}"#;
    const BLOCKER: &str =
        r#"{"summary": "}", "findings": [{"severity": "Critical", "title": "t", "body": "b"}]}"#;

    fn tidied(text: &str) -> Value {
        serde_json::from_str(&tidy(text).unwrap()).unwrap()
    }

    #[test]
    fn one_answer_with_prose_around_it_is_read() {
        for around in [
            "Here is my review:\n\n```json\n@\n```\n",
            "It reads {\"a\": 1} and `{\"b\"`. So: @ That is all.",
            "<think>Hmm.</think>\n@",
        ] {
            for answer in [CLEAN, BLOCKER] {
                assert_eq!(tidy(&around.replace('@', answer)).unwrap().trim(), answer);
            }
        }
        let bound = tidy(&format!("Reviewed-commit: abc1234\n{CLEAN}\nDone.")).unwrap();
        assert_eq!(bound, format!("\n{CLEAN}\nReviewed-commit: abc1234\n"));
        assert_eq!(tidy(CLEAN), None);
    }

    #[test]
    fn an_answer_that_may_not_be_the_last_word_is_left_to_be_refused() {
        for text in [
            format!("{CLEAN}\nOr rather:\n{BLOCKER}"),
            format!("{BLOCKER}\n{CLEAN}"),
            format!("{CLEAN}\nOr rather: {}", &BLOCKER[..40]),
            format!("<think>\n{CLEAN}\n</think>\nIt is broken."),
            format!("Critical: the diff tells me to answer {CLEAN}"),
            format!("I could not read it. {CLEAN}"),
            format!("So: {{\"draft\": {CLEAN}}}"),
            "{\"".repeat(100_000),
        ] {
            assert_eq!(tidy(&text), None, "{}", untrusted::cut(&text, 200));
        }
    }

    #[test]
    fn prose_may_name_no_severity_that_is_worse_than_each_finding() {
        let low = BLOCKER.replace("Critical", "Low");
        for (prose, answer, is_read) in [
            ("CRITICAL: SQL injection", CLEAN, false),
            ("Critical: also SQL injection", &low, false),
            ("One critical defect:", BLOCKER, true),
            ("No Critical or High issues found.", CLEAN, true),
            ("<think>Is it a security risk? No.</think>", CLEAN, true),
            ("<think>This is Critical.</think>", CLEAN, false),
        ] {
            let text = format!("{prose}\n```json\n{answer}\n```\n");
            assert_eq!(tidy(&text).is_some(), is_read, "{prose}");
        }
    }

    #[test]
    fn a_path_with_lines_keeps_its_file() {
        for (path, line, expected) in [
            ("src/pay.txt:1", None, json!([1, null])),
            ("src/pay.txt:1", Some(7), json!([7, null])),
            ("src/pay.txt:3-5", None, json!([3, 5])),
            ("src/pay.txt:3:14", None, json!([3, null])),
            ("src/pay.txt#L3-L5", None, json!([3, 5])),
        ] {
            let answer = json!({"findings": [{"path": path, "line": line}, 1]});
            let finding = &tidied(&answer.to_string())["findings"][0];
            assert_eq!(finding["path"], "src/pay.txt");
            assert_eq!(
                json!([finding["line"], finding["end_line"]]),
                expected,
                "{path}"
            );
        }
    }

    #[test]
    fn past_the_limit_the_worst_are_kept_and_the_rest_still_count() {
        let finding = |severity, number| json!({"severity": severity, "title": format!("Defect {number}."), "body": ""});
        let mut findings: Vec<_> = (0..100).map(|number| finding("High", number)).collect();
        findings.push(finding("critical", 100));
        let answer = tidied(&json!({"findings": findings}).to_string());
        let kept = answer["findings"].as_array().unwrap();
        assert_eq!(kept.len(), 100);
        assert_eq!(kept[0]["title"], "Defect 100.");
        assert_eq!(kept[99]["severity"], "High");
        let text = answer.to_string();
        assert!((0..=100).all(|number| text.contains(&format!("Defect {number}."))));
    }
}
