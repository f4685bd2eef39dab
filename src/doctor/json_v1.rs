//! What `doctor --format json` prints. Programs read it, so a key here is never renamed or removed.

use serde_json::{Value, json};

use super::{Check, Diagnosis, Note};

pub fn of(diagnosis: &Diagnosis) -> Value {
    let entry = |(
        check,
        Note {
            outcome,
            message,
            path,
            line,
            fix,
        },
    ): &(Check, Note)| json!({"check": check, "result": outcome, "message": message, "path": path, "line": line, "fix": fix});
    let checks: Vec<_> = diagnosis.notes.iter().map(entry).collect();
    json!({"schema": "review-gate-doctor-v1", "result": diagnosis.outcome(), "branch": diagnosis.branch, "checks": checks})
}
