//! How a project's tests are run, and what one run of them showed.

use core::time::Duration;

use serde::{Deserialize, Serialize};

use super::globs::argument_names;
use super::table::{Takes, table};
use super::words::{count, regex, series};
use super::{Globs, file_name};

/// In `command`, where the runner is to write JUnit XML.
pub const REPORT: &str = "{report}";
/// In `command`, the test files of interest, or nothing for all.
pub const FILES: &str = "{files}";
/// The name of the one test that a command without a report is.
pub const WHOLE_COMMAND: &str = "the test command";

/// The group that Node's runner gives every test.
pub const NODE_GROUP: &str = "test";

/// Whatever lies here, or is called so, belongs to the tests.
const USUAL_PLACES: [&str; 3] = [
    "**/{test,tests,__tests__,spec,specs,testdata,test_data,test-data,fixtures,__fixtures__,__mocks__,snapshots,__snapshots__,golden}/**",
    "**/*.{snap,golden,ambr,expected}",
    "**/{conftest.py,*_test.go,*_tests.rs,tests.rs}",
];
/// What tests are usually called. So is some code, such as `api_spec.py`.
const USUAL_NAMES: [&str; 3] = [
    "**/{test_*,test.*,tests.*}",
    "**/*{_test,_tests,_spec,.test,.spec,-test}.*",
    "**/*{Test,Tests}.*",
];
/// Those of them that the runners of a language look for.
const CONVENTIONAL_NAMES: [&str; 4] = [
    "**/{test_*.py,*_test.py,tests.py}",
    "**/{test,*.test,*.spec}.{js,jsx,mjs,cjs,ts,tsx,mts,cts}",
    "**/*{_test.rb,_spec.rb,_test.exs,_test.dart,_test.cc,_test.cpp}",
    "**/*{Test,Tests}.{java,kt,scala,cs,php,swift}",
];

table! {
    /// `[tests]`. Each command is a program and its arguments.
    #[derive(Debug)]
    pub struct Testing {
        /// Runs once, with the network, to install dependencies. A build belongs in `command`.
        setup: Option<Vec<String>> = None => Takes::Text.list(),
        /// Runs the tests, and writes JUnit XML to {report}. {files} becomes the test files of interest, or nothing for all.
        command: Option<Vec<String>> = None => Takes::Text.list(),
        /// A fix must not make this fail.
        lint: Option<Vec<String>> = None => Takes::Text.list(),
        /// For a runner that chooses its own path: a glob of its reports.
        report: Option<String> = None => Takes::Glob,
        /// What belongs to the tests, with their fixtures and snapshots.
        files: TestFiles = TestFiles::usual() => Takes::SignedGlob.list(),
        /// The variables that the commands get, beyond the usual ones for paths, locale and toolchains.
        env: Vec<String> = Vec::new() => Takes::Text.list(),
        /// Whether the tests may use the network.
        network: bool = false => Takes::Flag,
        /// In seconds, for each run of a command.
        timeout: u64 = 1_800 => Takes::Between(1, 21_600),
    }
    besides {
        /// Where `command` runs, from the repository's root. Only `--test` names another.
        folder: String = String::new(),
    }
}

impl Testing {
    pub fn time_limit(&self) -> Duration {
        Duration::from_secs(self.timeout)
    }

    /// Without a report, the whole command is one test.
    pub fn has_report(&self) -> bool {
        let mut words = self.command.iter().flatten();
        self.report.is_some() || words.any(|word| word.contains(REPORT))
    }

    /// Whether one of the commands names this file, or one of the `lines` behind them does.
    pub fn runs_script(&self, path: &str, lines: &[String]) -> bool {
        let from_folder = path
            .strip_prefix(&format!("{}/", self.folder))
            .unwrap_or(path);
        let commands = [&self.setup, &self.command, &self.lint];
        let mut lines = commands.into_iter().flatten().flatten().chain(lines);
        // `pytest tests/test_all.py` names a test, and `sh tests/run.sh` a script.
        let is_test = || self.files.matches(path) && TestFiles::usual().matches(file_name(path));
        lines.any(|line| argument_names(line, path) || argument_names(line, from_folder))
            && !is_test()
    }
}

/// What belongs to the tests, as far as a path tells.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "Globs")]
pub struct TestFiles {
    certain: Globs,
    /// Tests, unless the reports show otherwise.
    likely: Globs,
    /// Those of `likely` that are taken for tests with no report at all.
    conventional: Globs,
}

impl From<Globs> for TestFiles {
    fn from(certain: Globs) -> Self {
        Self {
            certain,
            likely: Globs::default(),
            conventional: Globs::default(),
        }
    }
}

impl TestFiles {
    pub fn usual() -> Self {
        Self {
            certain: Globs::of(&USUAL_PLACES),
            likely: Globs::of(&USUAL_NAMES),
            conventional: Globs::of(&CONVENTIONAL_NAMES),
        }
    }

    /// For when no test has been run.
    pub fn matches(&self, path: &str) -> bool {
        self.certain.matches(path) || self.likely.matches(path)
    }

    /// For when no test will be run, and code must not pass for a test.
    pub fn surely_match(&self, path: &str) -> bool {
        self.certain.matches(path) || self.conventional.matches(path)
    }

    /// Whether the file belongs to the tests, given runs of the whole suite on trees that have it.
    pub fn includes(&self, path: &str, runs: &[&TestRun]) -> bool {
        let cases = || runs.iter().flat_map(|run| &run.cases);
        let is_its_test = |case: &TestCase| case.file.as_deref() == Some(path) && !case.is_inline;
        if self.certain.matches(path) || cases().any(is_its_test) {
            return true;
        }
        // Reports rule a file out only if they say where each test is.
        let are_complete =
            runs.iter().all(|run| !run.cases.is_empty()) && cases().all(|case| case.file.is_some());
        self.likely.matches(path) && (runs.is_empty() || !are_complete)
    }
}

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum TestOutcome {
    /// Also an expected failure.
    Skipped,
    Passed,
    /// It ran, and failed.
    Failed,
    /// It could not be compiled, imported or set up, so it says nothing about the code's behaviour.
    Unloaded,
}

impl TestOutcome {
    pub fn is_failure(self) -> bool {
        self >= Self::Failed
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TestCase {
    /// Its class, module or package, as the runner spells it.
    pub group: String,
    pub name: String,
    /// From the repository's root, once the bench has found it.
    pub file: Option<String>,
    /// From 1. `line_in` finds it where the runner gives none.
    pub line: Option<u32>,
    /// Whether its file is code, as that of a Rust unit test or a doctest is.
    pub is_inline: bool,
    pub outcome: TestOutcome,
    /// The start of why it failed or was skipped.
    pub message: String,
}

impl TestCase {
    pub fn new(group: &str, name: &str, outcome: TestOutcome) -> Self {
        Self {
            group: group.into(),
            name: name.into(),
            file: None,
            line: None,
            is_inline: false,
            outcome,
            message: String::new(),
        }
    }

    /// The same in every run. Several cases may share one.
    pub fn id(&self) -> (&str, &str) {
        (&self.group, &self.name)
    }

    /// The same for all parameters of one test.
    pub fn family(&self) -> (&str, &str) {
        let name = match (self.name.split_once('/'), self.name.split_once('[')) {
            // Go's subtests.
            (Some((name, _)), _) if name.starts_with("Test") && !name.contains([' ', '[']) => name,
            (_, Some((name, _))) if self.name.ends_with(']') && !name.is_empty() => name,
            _ => &self.name,
        };
        (&self.group, name)
    }

    /// The name that its source gives it: without parameters, subtests, or what it is nested in.
    pub fn own_name(&self) -> &str {
        let (_, name) = self.family();
        // Most names are plain, and a suite may have very many.
        if !name.contains(['(', ':', '>']) {
            return name.trim();
        }
        if let Some(found) = regex!(r"^\w+\(").find(name) {
            return &name[..found.end() - 1];
        }
        regex!(r"::| > ").split(name).last().unwrap_or(name).trim()
    }

    /// Where it stands in `source`, which is the text of its file.
    pub fn line_in(&self, source: &str) -> Option<u32> {
        if self.line.is_some() {
            return self.line;
        }
        let name = self.own_name();
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let mut mentions = Vec::new();
        for (index, line) in source.lines().enumerate() {
            for (start, _) in line.match_indices(name) {
                let before = &line[..start];
                if !before.ends_with(is_word) && !line[start + name.len()..].starts_with(is_word) {
                    mentions.push((index, before));
                }
            }
        }
        // A title such as `add` may first be mentioned in an import.
        let start_of_test =
            regex!(r#"\b(def|func|fn|fun|void) $|\b(it|test)(\.\w+)?[( ]\s*['"`]$"#);
        let declaration = mentions.iter().find(|it| start_of_test.is_match(it.1));
        let found = declaration.or(mentions.first()).map(|(index, _)| *index);
        found.map(|index| index as u32 + 1)
    }
}

impl std::fmt::Display for TestCase {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.file.as_deref().unwrap_or(&self.group) {
            place if place.is_empty() || place == self.name => f.write_str(&self.name),
            place => write!(f, "{place}::{}", self.name),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Exit {
    Success,
    /// Also if it could not start.
    Failure,
    TimedOut,
}

/// One run of any command.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CommandRun {
    pub exit: Exit,
    /// The end of what it printed, without secrets.
    pub log: String,
    pub time: Duration,
}

impl CommandRun {
    pub fn ending(&self) -> &'static str {
        match self.exit {
            Exit::Success => "it passed",
            Exit::Failure => "it failed",
            Exit::TimedOut => "it ran out of time",
        }
    }
}

/// One run of `command`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TestRun {
    pub command: CommandRun,
    /// Empty if there is a `report_error`.
    pub cases: Vec<TestCase>,
    pub report_error: Option<ReportError>,
}

impl TestRun {
    /// A line of progress. `version` says which code and tests these were.
    pub fn told(&self, version: &str, files: &[String], testing: &Testing) -> String {
        let outcome = match &self.report_error {
            Some(error) => error.to_string(),
            None if self.cases.is_empty() || !testing.has_report() => self.command.ending().into(),
            None => self.tally(),
        };
        let tests = match files.len() {
            0 => "the tests".into(),
            files => count(files, "test file"),
        };
        format!("Ran {tests} {version}: {outcome}.")
    }

    fn tally(&self) -> String {
        let mut parts = Vec::new();
        for (outcome, words) in [
            (TestOutcome::Passed, "passed"),
            (TestOutcome::Failed, "failed"),
            (TestOutcome::Unloaded, "did not load"),
            (TestOutcome::Skipped, "skipped"),
        ] {
            let cases = self.cases.iter();
            let number = cases.filter(|case| case.outcome == outcome).count();
            if number > 0 {
                parts.push(format!("{number} {words}"));
            }
        }
        series(parts, "and")
    }
}

/// Why a report that is configured cannot be read. None of these is a pass.
#[derive(Clone, Debug, PartialEq, derive_more::Display, Serialize, Deserialize)]
pub enum ReportError {
    #[display("the test command wrote no report")]
    Missing,
    #[display("the test report is cut short")]
    CutShort,
    #[display("the test reports have more than {_0}")]
    TooLarge(String),
    #[display("the test report is not JUnit XML: {_0}")]
    NotJunit(String),
}

/// Documentation, which needs no test.
pub fn is_prose(path: &str) -> bool {
    let name = file_name(path);
    let is_in_docs = regex!(r"(^|/)docs?/").is_match(path);
    regex!(
        r"(?i)\.(md|markdown|rst|adoc)$|^(readme|changelog|changes|news|authors|license)(\.txt)?$"
    )
    .is_match(name)
        || is_in_docs && name.ends_with(".txt") && !name.contains("requirements")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tests_own_name_leads_to_its_line() {
        for (name, source, line) in [
            ("test_a[1-x]", "def test_ab():\ndef test_a(x):", Some(2)),
            ("TestPay/twice", "\n\nfunc TestPay(t *testing.T) {", Some(3)),
            ("pay::tests::keyed", "#[test]\nfn keyed() {}", Some(2)),
            (
                "cart > is empty",
                "describe('cart',\nit('is empty',",
                Some(2),
            ),
            ("refunds(int)[1]", "void refunds(int a) {", Some(1)),
            ("gone", "", None),
        ] {
            let case = TestCase::new("", name, TestOutcome::Passed);
            assert_eq!(case.line_in(source), line, "{name}");
        }
    }
}
