//! What `doctor --format json` prints. Programs read it, so a key here is never renamed or removed.

use serde_json::{Value, json};

use super::diagnosis::{Check, Diagnosis};
use super::note::Note;

pub fn of(diagnosis: &Diagnosis) -> Value {
    let checks: Vec<_> = diagnosis.notes.iter().map(entry).collect();
    json!({
        "schema": "review-gate-doctor-v1",
        "result": diagnosis.outcome(),
        "branch": diagnosis.branch,
        "checks": checks,
    })
}

fn entry((check, note): &(Check, Note)) -> Value {
    json!({
        "check": check,
        "result": note.outcome,
        "message": note.message,
        "path": note.path,
        "line": note.line,
        "fix": note.fix,
    })
}
