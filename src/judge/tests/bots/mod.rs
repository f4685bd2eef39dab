//! Gates on hosted bots, with each bot's own posts. Their texts are model-written.

mod cast;
mod closing;
mod each;
mod fallback;
mod grouping;
mod memory;
mod trust;
mod unread;

use serde_json::Value;

const NOTICE: &str = "BOT_NOTICE";
const UNRECOGNISED: &str = "BOT_TEXT_UNRECOGNISED";

/// Each finding of the first gate as its state and severity.
fn ledger(report: &Checked) -> Vec<String> {
    let entry = |finding: &Value| {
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
fn is_unverified(report: Checked, words: &str) -> Checked {
    let report = report.is("USER_DECISION_REQUIRED", "");
    let stop = &report.gate()["stop"];
    assert!(
        stop["kind"] == "unverified" && text(&stop["reason"]).contains(words),
        "{stop}"
    );
    report
}

/// A string, or the empty one for `null`.
fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A report in JSON.
pub struct Checked(pub Value);

impl Checked {
    fn status(&self) -> &str {
        text(&self.0["status"])
    }

    fn is_blocked(&self) -> bool {
        self.0["blocked"].as_bool().unwrap()
    }

    fn gates(&self) -> &[Value] {
        self.0["gates"].as_array().unwrap()
    }

    /// The first gate.
    fn gate(&self) -> &Value {
        &self.0["gates"][0]
    }

    /// The value of `key` in each entry of the first gate's `list`.
    fn each(&self, list: &str, key: &str) -> Vec<&str> {
        self.gate()[list]
            .as_array()
            .into_iter()
            .flatten()
            .map(|entry| text(&entry[key]))
            .collect()
    }

    fn diagnostics(&self) -> impl Iterator<Item = &Value> {
        self.gates()
            .iter()
            .chain([&self.0])
            .flat_map(|holder| holder["diagnostics"].as_array().unwrap())
    }

    /// The status, and the first gate's next mode or "".
    #[track_caller]
    fn is(self, status: &str, next: &str) -> Self {
        assert_eq!(
            (self.status(), text(&self.gate()["next_mode"])),
            (status, next),
            "{:#}",
            self.0
        );
        self
    }

    #[track_caller]
    fn codes(self, codes: &[&str]) -> Self {
        assert_eq!(
            self.diagnostics()
                .map(|found| text(&found["code"]))
                .collect::<Vec<_>>(),
            codes,
            "{:#}",
            self.0
        );
        self
    }

    #[track_caller]
    fn rounds(self, modes: &[&str]) -> Self {
        assert_eq!(self.each("rounds", "mode"), modes, "{:#}", self.0);
        self
    }
}
