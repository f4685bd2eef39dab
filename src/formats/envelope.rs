//! What agent programs print around an answer: one JSON object, an array of events, or one event a line.

use std::collections::HashSet;

use super::panel::unfence;
use crate::model::Usage;
use crate::model::words::regex;
use crate::text::{Node, Value, parse_json, untrusted};

#[derive(Debug, PartialEq, Eq)]
pub enum Envelope {
    /// There is none: the text is the answer.
    Bare,
    /// The final answer, as it was written.
    Answer(String),
    /// A sentence that says why the run gave no answer. It is safe to print.
    Failed(String),
}

const CUT_OFF: &str = "the reviewer's output is cut off, or is not all JSON";
pub const NO_ANSWER: &str = "the reviewer's output holds no answer";
/// The program's own words follow.
pub const RUN_FAILED: &str = "the reviewer's run failed: ";

pub fn open(text: &str) -> Envelope {
    match events(text) {
        Ok(events) if events.is_empty() => Envelope::Bare,
        Ok(events) => answer(text, &events).map_or_else(Envelope::Failed, Envelope::Answer),
        Err(reason) => Envelope::Failed(reason.into()),
    }
}

/// Whether the text shows by itself that nothing is missing: a run that has ended with an answer, or one JSON object.
pub fn is_whole(text: &str) -> bool {
    match open(text) {
        Envelope::Answer(_) => true,
        Envelope::Failed(_) => false,
        Envelope::Bare => parse_json(text, unfence(text)).is_ok_and(|json| json.root.is_object()),
    }
}

/// As far as the program says it.
pub fn usage(text: &str) -> Option<Usage> {
    let events = events(text).ok()?;
    let end = events.iter().rfind(|event| is_end(event))?;
    let (read, written) = tokens(end)
        .map(|(read, written)| (read as u64, written as u64))
        .unzip();
    let models = end
        .get("modelUsage")
        .or(end.get("stats").and_then(|stats| stats.get("models")));
    let models: Vec<_> = models
        .iter()
        .flat_map(|models| models.members())
        .map(|model| model.key.as_str())
        .collect();
    let usage = Usage {
        model: (!models.is_empty())
            .then(|| untrusted::cut(&untrusted::line(&models.join(", ")), 200)),
        input_tokens: read,
        output_tokens: written,
        cost_usd: number(end, "total_cost_usd"),
        ..Usage::default()
    };
    (usage != Usage::default()).then_some(usage)
}

fn tokens(end: &Node) -> Option<(f64, f64)> {
    let sum = |node: &Node, keys: &[&str]| {
        keys.iter()
            .filter_map(|key| number(node, key))
            .fold(0.0, |a, b| a + b)
    };
    let figures = end.get("usage").or(end.get("stats"))?;
    if number(figures, "input_tokens").is_some() {
        let read = sum(
            figures,
            &[
                "input_tokens",
                "cache_creation_input_tokens",
                "cache_read_input_tokens",
            ],
        );
        return Some((read, sum(figures, &["output_tokens"])));
    }
    let models = figures
        .get("models")?
        .members()
        .iter()
        .filter_map(|model| model.node.get("tokens"));
    let each = models.map(|tokens| {
        (
            sum(tokens, &["prompt"]),
            sum(tokens, &["candidates", "thoughts"]),
        )
    });
    each.reduce(|a, b| (a.0 + b.0, a.1 + b.1))
}

/// Empty if the text is no envelope.
fn events(text: &str) -> Result<Vec<Node>, &'static str> {
    let start = text.len() - text.trim_start_matches('\u{feff}').trim_start().len();
    if !text[start..].starts_with(['{', '[']) {
        return Ok(Vec::new());
    }
    let events = match parse_json(text, start..text.len()).map(|json| json.root) {
        Ok(Node {
            value: Value::List(events),
            ..
        }) => events,
        Ok(event) => vec![event],
        Err(_) if begins_like_one(&text[start..]) => lines(text, start).ok_or(CUT_OFF)?,
        Err(_) => Vec::new(),
    };
    Ok(if events.first().is_some_and(is_event) {
        events
    } else {
        Vec::new()
    })
}

fn begins_like_one(text: &str) -> bool {
    let line = text.lines().next().unwrap_or_default();
    let is_whole_event = parse_json(line, 0..line.len()).is_ok_and(|json| is_event(&json.root));
    is_whole_event
        || regex!(r#"[{,]\s*"(session_id|thread_id|is_error|structured_output)"\s*:"#)
            .is_match(text)
}

fn lines(text: &str, mut start: usize) -> Option<Vec<Node>> {
    let mut events = Vec::new();
    for line in text[start..].split_inclusive('\n') {
        if !line.trim().is_empty() {
            events.push(parse_json(text, start..start + line.len()).ok()?.root);
        }
        start += line.len();
    }
    // Whatever comes first, these lines are not one answer.
    is_event(events.first()?).then_some(events)
}

fn has_any(node: &Node, keys: &[&str]) -> bool {
    keys.iter().any(|key| node.get(key).is_some())
}

fn is_event(node: &Node) -> bool {
    let is_review = has_any(node, &["verdict", "findings", "summary"]);
    !is_review && (node.text("type").is_some() || node.text("session_id").is_some() || is_end(node))
}

/// Whether the event says how the run ended.
fn is_end(event: &Node) -> bool {
    match event.text("type") {
        Some(kind) => matches!(kind, "result" | "turn.completed" | "turn.failed"),
        None => has_any(
            event,
            &[
                "structured_output",
                "result",
                "is_error",
                "response",
                "error",
            ],
        ),
    }
}

fn answer(text: &str, events: &[Node]) -> Result<String, String> {
    if events.iter().any(repeats_a_key) {
        return Err("the reviewer's output has a key twice".into());
    }
    let Some(position) = events.iter().position(is_end) else {
        return Err(events
            .last()
            .and_then(failure)
            .unwrap_or_else(|| CUT_OFF.into()));
    };
    let (before, end, after) = (
        &events[..position],
        &events[position],
        &events[position + 1..],
    );
    if let Some(reason) = failure(end) {
        return Err(reason);
    }
    // Taking either run's answer could drop the other's rejection.
    if after.iter().any(|event| is_end(event) || !is_aside(event)) {
        return Err("the reviewer's output goes on after its answer".into());
    }
    if let Some(structured) = end.get("structured_output").filter(|node| node.is_object()) {
        return Ok(text[structured.span.clone()].into());
    }
    let answer = end
        .text("result")
        .or(end.text("response"))
        .map_or_else(|| last_message(before), String::from);
    if answer.trim().is_empty() {
        Err(NO_ANSWER.into())
    } else {
        Ok(answer)
    }
}

/// An event that is no part of the conversation, such as a notice about a hook.
fn is_aside(event: &Node) -> bool {
    matches!(
        event.text("type"),
        Some("system" | "rate_limit_event" | "prompt_suggestion")
    )
}

/// Codex sends each message whole. Gemini CLI sends pieces, and what came before a tool's result is no answer.
fn last_message(events: &[Node]) -> String {
    let mut message = String::new();
    for event in events {
        match (event.text("type"), event.get("item")) {
            (Some("item.completed"), Some(item)) if item.text("type") == Some("agent_message") => {
                message = item.text("text").unwrap_or_default().into();
            }
            (Some("item.completed"), Some(item))
                if item.text("type") == Some("command_execution") =>
            {
                message.clear()
            }
            (Some("message"), _) if event.text("role") == Some("assistant") => {
                message += event.text("content").unwrap_or_default();
            }
            (Some("tool_use" | "tool_result"), _) => message.clear(),
            _ => {}
        }
    }
    message
}

fn failure(event: &Node) -> Option<String> {
    if is_aside(event) {
        return None;
    }
    let present = |key| {
        event
            .get(key)
            .filter(|node| !matches!(node.value, Value::Null | Value::Flag(false)))
    };
    let state = ["subtype", "status"]
        .iter()
        .filter_map(|key| event.text(key))
        .find(|state| *state != "success");
    let stop = event
        .text("stop_reason")
        .filter(|stop| matches!(*stop, "max_tokens" | "refusal"));
    let is_error = matches!(event.text("type"), Some("error" | "turn.failed"))
        || present("is_error").is_some();
    let error = present("error");
    if !is_error && error.is_none() && state.is_none() && stop.is_none() {
        return None;
    }
    let message = error
        .and_then(|error| error.text("message"))
        .or(event.text("error"))
        .or(event.text("message"));
    let why = message
        .or(state)
        .or(stop)
        .or(event.text("result"))
        .unwrap_or("no reason given");
    let reason = format!(
        "{RUN_FAILED}\"{}\"",
        untrusted::cut(&untrusted::line(why), 300)
    );
    match error
        .and_then(|error| number(error, "code"))
        .or(number(event, "api_error_status"))
    {
        Some(status) => Some(format!("{reason} (status {status})")),
        None => Some(reason),
    }
}

/// A structured output is the answer, whose own parser reports its repeats.
fn repeats_a_key(node: &Node) -> bool {
    if let Value::List(items) = &node.value {
        return items.iter().any(repeats_a_key);
    }
    let mut keys = HashSet::new();
    node.members().iter().any(|member| {
        !keys.insert(&member.key)
            || (member.key != "structured_output" && repeats_a_key(&member.node))
    })
}

fn number(node: &Node, key: &str) -> Option<f64> {
    node.get(key)?.typed()
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLAUDE_START: &str = r#"{"type":"system","subtype":"init","session_id":"s"}"#;
    const CLAUDE_END: &str = r#"{"is_error":false,"subtype":"success","result":"Yes","type":"result",
        "total_cost_usd":0.126,"usage":{"input_tokens":1,"cache_read_input_tokens":9,"output_tokens":2}}"#;
    const CODEX: &str = r#"{"type":"thread.started","thread_id":"t"}
        {"type":"error","message":"Reconnecting... 1/5"}
        {"type":"item.completed","item":{"type":"agent_message","text":"Looking"}}
        {"type":"item.completed","item":{"type":"agent_message","text":"Yes"}}
        {"type":"turn.completed","usage":{"input_tokens":10,"cached_input_tokens":9,"output_tokens":2}}"#;
    const GEMINI: &str = r#"{"response":"Yes","stats":{"models":{"a":{"tokens":{"prompt":4,"candidates":1}},
        "b":{"tokens":{"prompt":6,"thoughts":1}}}}}"#;
    const GEMINI_STREAM: &str = r#"{"type":"init","session_id":"s"}
        {"type":"message","role":"user","content":"Review"}
        {"type":"message","role":"assistant","content":"Looking","delta":true}
        {"type":"tool_result","status":"error"}
        {"type":"message","role":"assistant","content":"Y","delta":true}
        {"type":"message","role":"assistant","content":"es","delta":true}
        {"type":"result","status":"success","stats":{"input_tokens":10,"output_tokens":2}}"#;

    fn runs() -> Vec<String> {
        let stream = format!("{CLAUDE_START}\r\n{}\r\n", CLAUDE_END.replace('\n', ""));
        let array = format!("\u{feff}[\n  {CLAUDE_START},\n  {CLAUDE_END}\n]");
        vec![
            CLAUDE_END.into(),
            stream,
            array,
            CODEX.into(),
            GEMINI.into(),
            GEMINI_STREAM.into(),
        ]
    }

    #[test]
    fn each_program_gives_its_final_answer_and_usage() {
        for run in runs() {
            assert_eq!(open(&run), Envelope::Answer("Yes".into()), "{run}");
            let cost_usd = run.contains("cost").then_some(0.126);
            let model = (run == GEMINI).then(|| "a, b".into());
            let expected = Usage {
                model,
                input_tokens: Some(10),
                output_tokens: Some(2),
                cost_usd,
                ..Usage::default()
            };
            assert_eq!(usage(&run), Some(expected), "{run}");
        }
    }

    #[test]
    fn no_run_that_is_cut_off_gives_an_answer() {
        for run in runs() {
            for (end, _) in run.trim_end().char_indices() {
                assert!(!is_whole(&run[..end]), "{}", &run[..end]);
            }
            assert!(is_whole(&run));
        }
        assert_eq!(
            open(&CODEX[..CODEX.len() - 1]),
            Envelope::Failed(CUT_OFF.into())
        );
        assert_eq!(open(&CLAUDE_END[..40]), Envelope::Failed(CUT_OFF.into()));
    }

    #[test]
    fn a_structured_output_keeps_its_repeated_keys() {
        let answer = r#"{"verdict": 1, "verdict": 2}"#;
        assert_eq!(
            open(&format!(r#"{{"result":"","structured_output":{answer}}}"#)),
            Envelope::Answer(answer.into())
        );
    }

    #[test]
    fn a_review_is_bare() {
        let quoting = format!("Look:\n{CODEX}");
        for text in [
            "",
            "Fine",
            "[a](b)",
            "{}",
            "[]",
            "{\"verdict\":",
            r#"{"summary":"","error":"x"}"#,
            &quoting,
        ] {
            assert_eq!(open(text), Envelope::Bare, "{text}");
        }
    }

    #[test]
    fn a_failed_run_says_why() {
        for (text, reason) in [
            (
                r#"{"is_error":true,"subtype":"success","result":"No","api_error_status":429}"#,
                "\"No\" (status 429)",
            ),
            (
                r#"{"subtype":"error_max_turns","structured_output":{}}"#,
                "error_max_turns",
            ),
            (
                r#"{"result":"Ye","stop_reason":"max_tokens"}"#,
                "max_tokens",
            ),
            (
                r#"{"response":"Yes","error":{"message":"No","code":41}}"#,
                "\"No\" (status 41)",
            ),
            (
                r#"{"type":"error","error":{"message":"Overloaded"}}"#,
                "Overloaded",
            ),
            (
                "{\"type\":\"turn.started\"}\n{\"type\":\"turn.failed\",\"error\":{\"message\":\"No\"}}",
                "\"No\"",
            ),
            (r#"{"result":"No","result":"Yes"}"#, "a key twice"),
            (
                r#"{"structured_output":{},"structured_output":{}}"#,
                "a key twice",
            ),
            (r#"{"type":"result","result":" "}"#, "no answer"),
            (&format!("{CODEX}\n{CODEX}"), "goes on"),
            (&format!("{CODEX}\nAPPROVED"), "cut off"),
        ] {
            assert!(
                matches!(open(text), Envelope::Failed(said) if said.contains(reason)),
                "{text}: {:?}",
                open(text)
            );
        }
    }
}
