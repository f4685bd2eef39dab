//! Model-written sample reviews, in both formats.

use serde_json::{Value, json};

pub const FORMAT: &str = "pidex-review-outcome-v1";

pub fn with(mut object: Value, changes: Value) -> Value {
    object
        .as_object_mut()
        .unwrap()
        .extend(changes.as_object().unwrap().clone());
    object
}

pub fn active(id: &str) -> Value {
    json!({
        "findingId": id, "relation": "assigned", "class": "Product", "reproductionState": "reproduced",
        "causedByCorrection": false, "severity": "High", "disposition": "active",
    })
}

/// An active finding as `review2` states it.
pub fn in_full(id: &str) -> Value {
    let fields = json!({
        "title": format!("Title of {id}"), "shortDescription": "An empty cart fails at checkout.",
        "originEpic": "checkout", "reviewArtifact": ".reviews/code-review/059.md", "affectedIdentifiers": ["src/cart.rs"],
        "deferredReason": "It needs a design.", "nextAnalysisOrDisconfirmingTest": "Check out an empty cart.",
    });
    with(active(id), fields)
}

pub fn deferred(id: &str, severity: &str) -> Value {
    with(
        in_full(id),
        json!({"relation": "new", "disposition": "tbr_immediate", "severity": severity}),
    )
}

pub fn payload(verdict: &str, findings: &[Value]) -> Value {
    json!({"schemaVersion": FORMAT, "verdict": verdict, "contractDisposition": "in_contract", "findings": findings})
}

pub fn approval() -> Value {
    payload("APPROVED", &[])
}

pub fn rejection() -> Value {
    payload("REJECTED", &[active("F-1")])
}

pub fn last_rejection() -> Value {
    payload("REJECTED", &[in_full("F-1")])
}

pub fn expansion() -> Value {
    with(
        rejection(),
        json!({"contractDisposition": "scope_expansion"}),
    )
}

/// The payload starts on line 4.
pub fn markdown(title: &str, payload: &Value) -> String {
    format!("# {title}\n\n```{FORMAT}\n{payload:#}\n```\n")
}

pub fn routing(verdict: &str, route: &str) -> String {
    format!("\n<!-- ROUTING\nverdict: {verdict}\nroute_to: {route}\n-->\n")
}

pub fn panel_finding(severity: &str) -> Value {
    json!({
        "id": "empty-cart", "severity": severity, "category": "correctness", "title": "An empty cart fails",
        "body": "`total` divides by the *number* of items.", "suggestion": "Return zero first.",
    })
}

pub fn panel_review(verdict: &str, findings: &[Value]) -> Value {
    json!({"summary": "Adds a cart.", "findings": findings, "open_questions": [], "verdict": verdict})
}

pub fn merged(severity: &str, tag: &str, sources: &[&str]) -> Value {
    json!({"title": "An empty cart fails", "body": "It divides by zero.", "severity": severity, "tag": tag, "sources": sources})
}

pub fn synthesis(verdict: &str, findings: &[Value]) -> Value {
    json!({"summary": "Both read it.", "findings": findings, "verdict": verdict, "verdict_rationale": "They agree."})
}
