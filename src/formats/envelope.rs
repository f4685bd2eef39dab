//! What agent programs print around an answer: one JSON object, an array of events, or one event a line.

use std::collections::HashSet;

use super::common::unfence;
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

/// The answers that Claude Code refused for its schema, and had its model give again.
pub fn refused_drafts(text: &str) -> Vec<String> {
    if !text.contains("StructuredOutput") {
        return Vec::new();
    }
    let events = events(text).unwrap_or_default();
    let parts = events
        .iter()
        .filter_map(|event| event.get("message")?.list("content"))
        .flatten();
    let mut drafts = Vec::new();
    // The model's last answer, with the id of its call if it made one.
    let mut last: Option<(Option<&str>, &str)> = None;
    for part in parts {
        let words = part.text("text").unwrap_or_default();
        let is_refusal = match part.text("type") {
            Some("tool_use") if part.text("name") == Some("StructuredOutput") => {
                last = part
                    .get("input")
                    .map(|input| (part.text("id"), &text[input.span.clone()]));
                false
            }
            Some("tool_result") => {
                let is_error = part.get("is_error").and_then(Node::typed) == Some(true);
                is_error && last.is_some_and(|(id, _)| id == part.text("tool_use_id"))
            }
            // It wrote its answer as text, and is told to make the call.
            Some("text") if words.starts_with("[structured-output-enforce]") => true,
            Some("text") if words.contains("\"severity\"") => {
                last = Some((None, words));
                false
            }
            _ => false,
        };
        if is_refusal && let Some((_, draft)) = last.take() {
            drafts.push(draft.into());
        }
    }
    drafts
}

/// As far as the program says it.
pub fn usage(text: &str) -> Option<Usage> {
    let events = events(text).ok()?;
    let end = events.iter().rfind(|event| is_end(event))?;
    let figures = end.get("usage").or(end.get("stats"));
    let by_model = end.get("stats").and_then(|stats| stats.get("models"));
    let mut usage = Usage {
        model: end.get("modelUsage").or(by_model).and_then(model_names),
        cost_usd: number(end, "total_cost_usd"),
        ..Usage::default()
    };
    if let Some(figures) = figures.filter(|figures| figures.get("input_tokens").is_some()) {
        let read = [
            "input_tokens",
            "cache_creation_input_tokens",
            "cache_read_input_tokens",
        ];
        usage.input_tokens = sum(&[figures], &read);
        usage.output_tokens = sum(&[figures], &["output_tokens"]);
    } else if let Some(by_model) = by_model {
        let each = of_each_model(by_model, "tokens");
        usage.input_tokens = sum(&each, &["prompt"]);
        usage.output_tokens = sum(&each, &["candidates", "thoughts"]);
    }
    (usage != Usage::default()).then_some(usage)
}

/// Copilot CLI says it in a file of its own.
pub fn usage_in_file(text: &str) -> Option<Usage> {
    let json = parse_json(text, 0..text.len()).ok()?;
    let by_model = json.root.get("modelMetrics")?;
    let each = of_each_model(by_model, "usage");
    Some(Usage {
        model: model_names(by_model),
        input_tokens: sum(&each, &["inputTokens"]),
        output_tokens: sum(&each, &["outputTokens"]),
        ..Usage::default()
    })
}

fn model_names(by_model: &Node) -> Option<String> {
    let names: Vec<_> = by_model
        .members()
        .iter()
        .map(|model| model.key.as_str())
        .collect();
    (!names.is_empty()).then(|| untrusted::cut(&untrusted::line(&names.join(", ")), 200))
}

fn of_each_model<'a>(by_model: &'a Node, key: &str) -> Vec<&'a Node> {
    let models = by_model.members().iter();
    models.filter_map(|model| model.node.get(key)).collect()
}

/// Of these keys in all of these objects. `None` if there is no object.
fn sum(objects: &[&Node], keys: &[&str]) -> Option<u64> {
    let mut total = 0.0;
    for object in objects {
        total += keys
            .iter()
            .filter_map(|key| number(object, key))
            .sum::<f64>();
    }
    (!objects.is_empty()).then_some(total as u64)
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
    let before = &events[..position];
    let end = &events[position];
    let after = &events[position + 1..];
    if let Some(reason) = failure(end).or_else(|| session_failure(before, end)) {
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

/// Copilot CLI's last event has only an exit code. The cause came before.
fn session_failure(before: &[Node], end: &Node) -> Option<String> {
    let error = before
        .iter()
        .rfind(|event| event.text("type") == Some("session.error"));
    let has_failed = number(end, "exitCode").is_some_and(|code| code != 0.0);
    if error.is_none() && !has_failed {
        return None;
    }
    let data = error.and_then(|error| error.get("data"));
    let why = data.and_then(|data| data.text("message"));
    Some(run_failed(
        why,
        data.and_then(|data| number(data, "statusCode")),
    ))
}

fn run_failed(why: Option<&str>, status: Option<f64>) -> String {
    let why = untrusted::cut(&untrusted::line(why.unwrap_or("no reason given")), 300);
    match status {
        Some(status) => format!("{RUN_FAILED}\"{why}\" (status {status})"),
        None => format!("{RUN_FAILED}\"{why}\""),
    }
}

/// An event that is no part of the conversation, such as a notice about a hook.
fn is_aside(event: &Node) -> bool {
    matches!(
        event.text("type"),
        Some("system" | "rate_limit_event" | "prompt_suggestion")
    )
}

/// Codex and Copilot CLI send each message whole. Gemini CLI sends pieces, and what came before a tool's result is no answer.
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
            (Some("assistant.message"), _) => {
                let content = event.get("data").and_then(|data| data.text("content"));
                message = content.unwrap_or_default().into();
            }
            (Some("tool_use" | "tool_result" | "tool.execution_start"), _) => message.clear(),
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
    let why = message.or(state).or(stop).or(event.text("result"));
    let status = error.and_then(|error| number(error, "code"));
    Some(run_failed(
        why,
        status.or(number(event, "api_error_status")),
    ))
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
    fn copilot_gives_its_last_message_or_its_error() {
        let run = |event: &str, code| {
            let start = r#"{"type":"user.message","data":{"content":"Review"}}"#;
            open(&format!(
                "{start}\n{event}\n{{\"type\":\"result\",\"exitCode\":{code}}}"
            ))
        };
        let message = r#"{"type":"assistant.message","data":{"content":"Yes"}}"#;
        let error = r#"{"type":"session.error","data":{"message":"No","statusCode":401}}"#;
        assert_eq!(run(message, 0), Envelope::Answer("Yes".into()));
        assert_eq!(
            run(error, 1),
            Envelope::Failed(format!("{RUN_FAILED}\"No\" (status 401)"))
        );
        assert!(matches!(run(message, 1), Envelope::Failed(_)));

        let file = r#"{"modelMetrics":{"m":{"usage":{"inputTokens":3,"outputTokens":2}}}}"#;
        let usage = usage_in_file(file).unwrap();
        assert_eq!(
            (usage.input_tokens, usage.output_tokens),
            (Some(3), Some(2))
        );
    }

    #[test]
    fn an_answer_that_claude_code_refused_is_a_draft() {
        let stream = r#"{"type":"assistant","message":{"content":[{"type":"tool_use","id":"a","name":"StructuredOutput","input":{"n":1}}]}}
            {"type":"user","message":{"content":[{"type":"tool_result","is_error":true,"tool_use_id":"a"}]}}
            {"type":"assistant","message":{"content":[{"type":"tool_use","id":"b","name":"StructuredOutput","input":{"n":2}}]}}
            {"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"b"}]}}
            {"type":"result","structured_output":{"n":2}}"#;
        assert_eq!(refused_drafts(stream), [r#"{"n":1}"#]);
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
