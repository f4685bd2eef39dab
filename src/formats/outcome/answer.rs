//! An answer in the outcome format: Markdown with a block, or the payload alone.

use serde_json::Value;

use super::block::FORMAT;
use crate::formats::common::unfence;
use crate::formats::scope_lines;
use crate::model::{Code, Diagnostic, Key, ReviewScope};
use crate::text::{Source, Span, parse_json, untrusted};

/// What an answer shows when it is read as Markdown.
pub struct Shown {
    pub second_verdict: Option<Span>,
    pub has_block: bool,
    /// Whether nothing in it is even meant as a review.
    pub is_note: bool,
}

fn refusal(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::AnswerInvalid, message)
}

pub fn check(source: &Source, markdown: Shown) -> Result<ReviewScope, Diagnostic> {
    let text = source.text();
    let json = unfence(scope_lines::strip(text));
    let error = match parse_json(text, json.clone()) {
        Ok(parsed) => {
            let has = |key| parsed.root.get(key).is_some();
            if has("summary") && has("findings") && !has("verdict") && !has("schemaVersion") {
                let help = "Set `format = \"findings\"` for this gate, or have the reviewer follow `review-gate prompt`.";
                return Err(refusal(
                    "the answer is in the findings format, and this gate takes an outcome",
                )
                .help(help));
            }
            return Ok(scope_lines::declared(&text[json.end..]));
        }
        Err(error) => error,
    };
    if let Some(span) = markdown.second_verdict {
        let help = "Have the reviewer give one verdict, in the outcome block, and quote no other.";
        return Err(source.locate(refusal("the answer has a second verdict").help(help), span));
    }
    if !markdown.has_block && text[json].starts_with('{') {
        let message = format!("the answer is not strict JSON: {}", error.message);
        return Err(source.locate(refusal(message).help(error.help), error.span));
    }
    // The validator names what keeps a near miss from being a block.
    if markdown.is_note {
        return Err(refusal(
            "the answer is neither a JSON payload nor Markdown with an outcome block",
        ));
    }
    Ok(scope_lines::declared(text))
}

/// A payload alone gets Markdown around it.
pub fn as_markdown(text: &str, key: &Key) -> String {
    let text = scope_lines::strip(text);
    let Ok(json) = parse_json(text, unfence(text)) else {
        return text.into();
    };
    // One with a repeated key stays as it was written, so that the repeat still shows.
    let value = json.root.typed::<Value>().filter(|_| !json.has_repeats());
    let summary = value.as_ref().map(summary).unwrap_or_default();
    let json = value.map_or(text[unfence(text)].into(), |value| format!("{value:#}"));
    format!("# Review: {key}\n\n{summary}```{FORMAT}\n{json}\n```")
}

/// The payload for a person to read. Code spans keep its text from becoming markup.
fn summary(payload: &Value) -> String {
    let show = |value: &Value| {
        let text = untrusted::line(value.as_str().unwrap_or("?"));
        format!("`{}`", text.replace('`', "'").replace("<!--", "<! --"))
    };
    let verdict = show(&payload["verdict"]);
    let contract = show(&payload["contractDisposition"]);
    let mut text = format!("Verdict: {verdict}, {contract}\n\n");
    for finding in payload["findings"].as_array().into_iter().flatten() {
        let fields = ["findingId", "severity", "disposition", "title"];
        let shown: Vec<_> = fields
            .iter()
            .filter_map(|key| finding.get(key))
            .map(show)
            .collect();
        text += &format!("- {}\n", shown.join(" "));
    }
    format!("{}\n\n", text.trim_end())
}
