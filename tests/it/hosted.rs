//! Gates on hosted bots, against the fake GitHub. The bots' texts are model-written.

pub mod cast;
mod coverage;
mod events;
mod joined;
mod layouts;
mod memory;
mod waiting;

use crate::support::{Report, text};

const NOTICE: &str = "BOT_NOTICE";
const SKIPPED: &str = "BOT_FILES_SKIPPED";
const UNRECOGNISED: &str = "BOT_TEXT_UNRECOGNISED";

/// Each finding of the first gate as its state and severity.
fn ledger(report: &Report) -> Vec<String> {
    let entry = |finding: &serde_json::Value| {
        let state = if finding["presumed"] == true {
            "presumed"
        } else {
            text(&finding["state"])
        };
        format!("{state} {}", text(&finding["severity"]))
    };
    let mut entries: Vec<_> = report.gate()["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(entry)
        .collect();
    entries.sort();
    entries
}

#[track_caller]
fn is_unverified(report: Report, words: &str) -> Report {
    let report = report.is("USER_DECISION_REQUIRED", "");
    let stop = &report.gate()["stop"];
    assert!(
        stop["kind"] == "unverified" && text(&stop["reason"]).contains(words),
        "{stop}"
    );
    report
}
