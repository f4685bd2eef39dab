//! Model-written sample answers in the findings format, and the ways to hand one in.

use serde_json::{Value, json};

use super::action::Job;
use super::{Pr, Ran, Report};

pub const FILES: &str =
    "stale = \"block\"\n[gates.code-review]\nformat = \"findings\"\nrequired = true\n";
pub const POSTED: &str = "[gates.code-review]\nsource = \"posted\"\n";
pub const PAY: &str = "src/pay.rs";
pub const CART: &str = "src/cart.rs";

pub fn finding(severity: &str, title: &str, path: &str, line: u32) -> Value {
    json!({"severity": severity, "title": title, "body": "The second call has no key.", "path": path, "line": line})
}

pub fn blocker() -> Value {
    finding("High", "A retry charges the card again", PAY, 3)
}

pub fn answer(findings: &[Value]) -> Value {
    json!({"summary": "Adds payments.", "findings": findings})
}

/// An answer that gives one earlier finding a state.
pub fn closing(id: &str, state: &str, findings: &[Value]) -> Value {
    json!({"summary": "Checked again.", "findings": findings, "earlier": [{"id": id, "state": state, "note": "Now keyed."}]})
}

impl Pr {
    /// A pull request that adds two files of sixty lines.
    pub fn shop(config: &str) -> Self {
        let mut pr = Self::with_config(config);
        let lines = |name: &str| {
            (1..=60)
                .map(|line| format!("{name}({line});\n"))
                .collect::<String>()
        };
        pr.write(PAY, lines("pay")).file(CART, lines("cart"));
        pr
    }

    /// A commit that changes the file's last line.
    pub fn touch(&mut self, path: &str) -> &mut Self {
        let line = format!("// Step {}\n", self.step());
        let text = self.read(path) + &line;
        self.file(path, text)
    }

    pub fn try_record(&self, answer: impl ToString) -> Ran {
        self.informed(
            &["record", "--gate", "code-review", "-"],
            &answer.to_string(),
        )
    }

    #[track_caller]
    pub fn record(&mut self, answer: &Value) -> &mut Self {
        self.try_record(answer).exits(0);
        self.commit()
    }

    /// The action, given this answer about the head.
    pub fn answered(&self, answer: impl ToString) -> Job {
        let path = self.outside("answer.json");
        std::fs::write(&path, answer.to_string()).unwrap();
        self.pushed()
            .env("INPUT_ANSWER", path.to_str().unwrap())
            .env("INPUT_COMMIT", &self.head())
    }

    #[track_caller]
    pub fn post(&self, answer: &Value) -> Report {
        self.answered(answer).run().exits(0).report()
    }
}

/// The configuration, with late findings deferred in its last gate.
pub fn deferring(config: &str) -> String {
    format!("{config}late = \"defer\"\n")
}
