//! `validate`, `schema` and the manual's generated tables, which need no repository, and so no process.

mod outcome;
mod reference;
mod schema;

use std::collections::BTreeMap;

use serde_json::Value;

use super::validate::{self, Checked};
use crate::formats::panel::Run;
use crate::model::{Config, DEFAULT_PATH, Gate, Round};
use crate::output::json;
use crate::support::text;
use crate::text::Source;

thread_local!(static CONFIG: Config = Config::absent(DEFAULT_PATH));

/// What `validate` says where there is no configuration.
pub struct Validated {
    /// The file's entry in `--format json`.
    pub json: Value,
    pub text: String,
}

impl Validated {
    /// Of standard input, with `--gate` and perhaps `--mode`.
    pub fn given(gate: &str, mode: Option<&str>, file: &str) -> Self {
        let mut rounds = Round::FIRST_THREE.into_iter();
        let round = mode.map(|mode| rounds.find(|round| round.to_string() == mode).unwrap());
        Self::file("-", Gate::parse(gate), round, file)
    }

    /// Of a file at this path.
    pub fn at(path: &str, file: &str) -> Self {
        let gate = CONFIG.with(|config| validate::gate_of(&format!("/{path}"), config));
        Self::file(path, gate, None, file)
    }

    /// Of a panel's folder with these files.
    pub fn run(path: &str, files: BTreeMap<String, String>) -> Self {
        let files = files.into_iter();
        let run = Run::parse(files.map(|(name, text)| (name, Source::decode(text.as_bytes()))));
        Self::of(&validate::check_run(run, None, path.into(), None))
    }

    fn file(path: &str, gate: Option<Gate>, round: Option<Round>, file: &str) -> Self {
        let content = Source::decode(file.as_bytes());
        let whole = format!("/{path}");
        let checked = CONFIG.with(|config| {
            let named = gate.map(|gate| config.gate(&gate).unwrap());
            validate::check_file(content, named, path.into(), &whole, round, config)
        });
        Self::of(&checked.unwrap())
    }

    fn of(checked: &Checked) -> Self {
        Self {
            json: serde_json::from_str(&json::compact(checked)).unwrap(),
            text: validate::describe(checked),
        }
    }

    pub fn diagnostics(&self) -> &[Value] {
        self.json["diagnostics"].as_array().unwrap()
    }

    pub fn codes(&self) -> Vec<&str> {
        self.diagnostics()
            .iter()
            .map(|found| text(&found["code"]))
            .collect()
    }

    pub fn is_valid(&self) -> bool {
        self.diagnostics()
            .iter()
            .all(|found| found["level"] != "error")
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.text.contains(words), "no {words:?} in:\n{}", self.text);
        self
    }
}
