//! Reads the report of `--format json`.

use serde_json::Value;

/// A string, or the empty one for `null`.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub struct Report(pub Value);

impl Report {
    pub fn status(&self) -> &str {
        text(&self.0["status"])
    }

    pub fn is_blocked(&self) -> bool {
        self.0["blocked"].as_bool().unwrap()
    }

    pub fn gates(&self) -> &[Value] {
        self.0["gates"].as_array().unwrap()
    }

    /// The first gate.
    pub fn gate(&self) -> &Value {
        &self.0["gates"][0]
    }

    /// The value of `key` in each entry of the first gate's `list`.
    pub fn each(&self, list: &str, key: &str) -> Vec<&str> {
        self.gate()[list]
            .as_array()
            .into_iter()
            .flatten()
            .map(|entry| text(&entry[key]))
            .collect()
    }

    pub fn diagnostics(&self) -> impl Iterator<Item = &Value> {
        self.gates()
            .iter()
            .chain([&self.0])
            .flat_map(|holder| holder["diagnostics"].as_array().unwrap())
    }

    /// The status, and the first gate's next mode or "".
    #[track_caller]
    pub fn is(self, status: &str, next: &str) -> Self {
        assert_eq!(
            (self.status(), text(&self.gate()["next_mode"])),
            (status, next),
            "{:#}",
            self.0
        );
        self
    }

    #[track_caller]
    pub fn codes(self, codes: &[&str]) -> Self {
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
    pub fn rounds(self, modes: &[&str]) -> Self {
        assert_eq!(self.each("rounds", "mode"), modes, "{:#}", self.0);
        self
    }

    /// The comment that the report offers for `verb`, with a reason filled in.
    #[track_caller]
    pub fn offer(&self, verb: &str) -> Option<String> {
        let commands = self
            .gates()
            .iter()
            .chain([&self.0])
            .filter_map(|holder| holder["next"]["commands"].as_array());
        let offer = commands
            .flatten()
            .map(text)
            .find(|command| command.starts_with(&format!("/review-gate {verb} ")));
        offer.map(|command| command.replace("<reason>", "agreed with the team"))
    }

    /// The id of the first gate's finding at this place in its ledger.
    pub fn id(&self, index: usize) -> String {
        text(&self.gate()["findings"][index]["id"]).into()
    }

    #[track_caller]
    pub fn states(self, states: &[&str]) -> Self {
        assert_eq!(self.each("findings", "state"), states, "{:#}", self.0);
        self
    }
}
