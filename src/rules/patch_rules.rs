//! What becomes of a fixer's patch, given what its tests showed.

use super::protected::Protection;
use crate::model::words::{count, regex};
use crate::model::{
    ChangedFile, Claim, EditedFile, Evidence, FileContent, FixOutcome, Objection, TestResults,
    Testing, is_prose, limits,
};
use crate::text::untrusted::quoted;

/// A patch that applies to the head, and all that is known about it.
pub struct Candidate<'a> {
    pub protection: Protection<'a>,
    pub testing: &'a Testing,
    pub files: &'a [EditedFile],
    pub changes: &'a [ChangedFile],
    pub claims: &'a [Claim],
    pub results: Option<&'a TestResults>,
    /// Why nothing is pushed to this branch.
    pub closed_branch: Option<&'static str>,
    /// Whether a person is there to see that no test was run.
    pub may_be_untested: bool,
    /// The files that the pull request changes, without the patch and with it.
    pub change_before: &'a [String],
    pub change_after: &'a [String],
}

impl Candidate<'_> {
    /// `None` if the patch may be committed.
    pub fn objection(&self) -> Option<Objection> {
        let has = |outcome| self.claims.iter().any(|claim| claim.outcome == outcome);
        if has(FixOutcome::Wrong) && !has(FixOutcome::Fixed) {
            return Some(Objection::Declined(self.why_wrong()));
        }
        if self.files.is_empty() {
            return Some(Objection::Declined("it changed nothing".into()));
        }
        if !has(FixOutcome::Fixed) {
            let why = "it changes files, but calls no finding fixed";
            return Some(Objection::Offered(why.into()));
        }
        if let Some(why) = self.needs_reading() {
            return Some(Objection::Offered(why));
        }
        match self.results {
            Some(results) => results
                .objection
                .clone()
                .or_else(|| self.unchecked_test_edit()),
            None if self.testing.command.is_some() => Some(Objection::Failed(
                "the result of its tests is missing".into(),
            )),
            None if self.may_be_untested || self.files.iter().all(|file| is_prose(&file.path)) => {
                self.unchecked_test_edit()
            }
            None => Some(Objection::Offered(
                "there is no `tests.command` to test it with".into(),
            )),
        }
    }

    fn why_wrong(&self) -> String {
        match self
            .with_evidence()
            .iter()
            .filter(|claim| claim.is_dispute())
            .count()
        {
            0 => "it calls a finding wrong, but no test shows that".into(),
            disputed => format!("it disputes {} with a test", count(disputed, "finding")),
        }
    }

    fn needs_reading(&self) -> Option<String> {
        if let Some(why) = self.closed_branch {
            return Some(why.into());
        }
        let mut lines = 0;
        for file in self.changes {
            let unreadable = file.lines.is_none().then_some("is binary");
            if let Some(what) = self.protection.of(&file.path).or(unreadable) {
                return Some(format!("it changes {}, which {what}", quoted(&file.path)));
            }
            lines += file.lines.map_or(0, |lines| lines.added + lines.removed);
        }
        if lines > limits::PATCH_LINES {
            let limit = limits::PATCH_LINES;
            return Some(format!("it has {lines} lines, and the limit is {limit}"));
        }
        self.takes_change_back()
            .then(|| "it takes the pull request's whole change back".into())
    }

    /// A test or a line in the changelog that stays does not make it less so.
    fn takes_change_back(&self) -> bool {
        let weight = |path: &String| match path {
            path if !self.protection.config.is_work(path) => 0,
            path if is_prose(path) || self.testing.files.matches(path) => 1,
            _ => 2,
        };
        let heaviest = |paths: &[String]| paths.iter().map(weight).max().unwrap_or(0);
        heaviest(self.change_after) < heaviest(self.change_before)
    }

    /// Only a report shows that every test still runs.
    fn unchecked_test_edit(&self) -> Option<Objection> {
        if self.testing.has_report() {
            return None;
        }
        let is_test = |file: &&EditedFile| self.testing.files.matches(&file.path);
        let file = self
            .files
            .iter()
            .filter(is_test)
            .find(|file| alters_a_test(file))?;
        Some(Objection::Offered(format!(
            "it changes an existing test in {}, and there is no test report to check that with",
            quoted(&file.path)
        )))
    }

    /// The claims, with what the tests showed about each.
    pub fn with_evidence(&self) -> Vec<Claim> {
        let judged = |claim: &Claim| {
            let tested = self.results.iter().flat_map(|results| &results.claims);
            let tested = tested.into_iter().find(|tested| tested.id == claim.id);
            let evidence = tested.and_then(|tested| tested.evidence);
            let is_fix = claim.outcome == FixOutcome::Fixed && !self.files.is_empty();
            Claim {
                evidence: is_fix.then(|| evidence.unwrap_or(Evidence::Untested)),
                passed_before: tested.is_some_and(|tested| tested.passed_before),
                ..claim.clone()
            }
        };
        self.claims.iter().map(judged).collect()
    }
}

/// Whether a line of the file is changed or removed, or a new one may keep an old test from running.
fn alters_a_test(file: &EditedFile) -> bool {
    let old = FileContent::text(&file.old);
    let new = FileContent::text(&file.new);
    let silences = regex!(
        r"(?i)skip|xfail|ignore|disabled|pending|\.(only|todo)\b|\b(return|exit)\b|^\s*(/\*|=begin)"
    );
    let mut old_lines = old.lines().peekable();
    for line in new.lines() {
        let is_inserted = old_lines.next_if_eq(&line).is_none();
        if is_inserted && old_lines.peek().is_some() && silences.is_match(line) {
            return true;
        }
    }
    old_lines.peek().is_some()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{ChangedLines, Config, DEFAULT_PATH, FindingId, Fixing};

    const REPORT: Option<&str> = Some("pytest --junitxml={report}");
    const PLAIN: Option<&str> = Some("pytest");

    /// The pull request changes `a.py`. Each file is its path, its old text and its new one.
    struct Row {
        command: Option<&'static str>,
        files: &'static [(&'static str, &'static str, &'static str)],
        results: Option<Option<Objection>>,
        outcome: FixOutcome,
        is_on_laptop: bool,
        change_after: &'static [&'static str],
        lines: Option<usize>,
    }

    const FIX: Row = Row {
        command: REPORT,
        files: &[("a.py", "1", "2")],
        results: Some(None),
        outcome: FixOutcome::Fixed,
        is_on_laptop: false,
        change_after: &["a.py"],
        lines: Some(500),
    };

    fn judged(row: Row) -> String {
        let content = |text: &str| (!text.is_empty()).then(|| FileContent::written(text, false));
        let mut files = Vec::new();
        let mut changes = Vec::new();
        for (path, old, new) in row.files {
            let path = path.to_string();
            let lines = row.lines.map(|added| ChangedLines { added, removed: 0 });
            changes.push(ChangedFile {
                path: path.clone(),
                lines,
            });
            files.push(EditedFile {
                path,
                old: content(old),
                new: content(new),
            });
        }
        let claim = Claim {
            id: FindingId::written("F-00000001"),
            outcome: row.outcome,
            note: String::new(),
            test: None,
            evidence: None,
            passed_before: false,
        };
        let results = row.results.map(|objection| TestResults {
            objection,
            claims: vec![Claim {
                evidence: Some(Evidence::Passing),
                ..claim.clone()
            }],
            ..TestResults::default()
        });
        let testing = &Testing {
            command: row
                .command
                .map(|line| line.split(' ').map(String::from).collect()),
            ..Testing::default()
        };
        let candidate = Candidate {
            protection: Protection {
                config: &Config::absent(DEFAULT_PATH),
                fix: &Fixing::by("claude"),
                testing,
                imported: &[],
                scripts: &[],
                reported: &[],
            },
            testing,
            files: &files,
            changes: &changes,
            claims: &[claim],
            results: results.as_ref(),
            closed_branch: None,
            may_be_untested: row.is_on_laptop,
            change_before: &["a.py".into()],
            change_after: &Vec::from_iter(row.change_after.iter().map(|path| path.to_string())),
        };
        match candidate.objection() {
            Some(objection) => format!("{objection:?}").replace(['"', '\\'], ""),
            None => format!("{:?}", candidate.with_evidence()[0].evidence),
        }
    }

    #[test]
    fn the_first_rule_that_objects_decides() {
        let failed = || Some(Some(Objection::Failed("its tests fail".into())));
        let untested = || Row {
            command: None,
            results: None,
            ..FIX
        };
        for (row, expected) in [
            (FIX, "Some(Passing)"),
            (Row { files: &[], ..FIX }, "Declined(it changed nothing"),
            (
                Row {
                    outcome: FixOutcome::Wrong,
                    ..FIX
                },
                "Declined(it calls a finding wrong",
            ),
            (
                Row {
                    outcome: FixOutcome::NeedsPerson,
                    ..FIX
                },
                "Offered(it changes files",
            ),
            (
                Row {
                    lines: Some(501),
                    ..FIX
                },
                "Offered(it has 501 lines",
            ),
            (
                Row { lines: None, ..FIX },
                "Offered(it changes a.py, which is binary",
            ),
            (
                Row {
                    files: &[("tests/conftest.py", "", "1")],
                    results: failed(),
                    ..FIX
                },
                "Offered(it changes tests/conftest.py",
            ),
            (
                Row {
                    change_after: &[],
                    ..FIX
                },
                "Offered(it takes",
            ),
            (
                Row {
                    change_after: &["tests/t.py", "CHANGELOG.md"],
                    ..FIX
                },
                "Offered(it takes",
            ),
            (
                Row {
                    results: failed(),
                    ..FIX
                },
                "Failed(its tests fail",
            ),
            (
                Row {
                    results: None,
                    ..FIX
                },
                "Failed(the result of its tests is missing",
            ),
            (untested(), "Offered(there is no `tests.command`"),
            (
                Row {
                    is_on_laptop: true,
                    ..untested()
                },
                "Some(Untested)",
            ),
            (
                Row {
                    files: &[("README.md", "1", "2")],
                    ..untested()
                },
                "Some(Untested)",
            ),
            (
                Row {
                    is_on_laptop: true,
                    files: &[("test.js", "1", "2")],
                    ..untested()
                },
                "Offered(it changes an existing test",
            ),
        ] {
            let found = judged(row);
            assert!(found.starts_with(expected), "{found}, not {expected}");
        }
    }

    #[test]
    fn without_a_report_a_test_file_may_only_grow() {
        type Files = &'static [(&'static str, &'static str, &'static str)];
        let rows: [(Files, bool); 6] = [
            (&[("tests/t.py", "a\nb\n", "a\nnew\nb\nreturn\n")], true),
            (&[("tests/t.py", "", "skip\n")], true),
            (&[("tests/t.py", "a\nb\n", "a\n@skip\nb\n")], false),
            (&[("tests/t.py", "a\nb\n", "a\n")], false),
            (&[("fixtures/one.golden", "1", "2")], false),
            (&[("src/a.snap", "1", "")], false),
        ];
        for (files, lands) in rows {
            let found = judged(Row {
                command: PLAIN,
                files,
                ..FIX
            });
            assert_eq!(found == "Some(Passing)", lands, "{files:?}");
            assert_eq!(judged(Row { files, ..FIX }), "Some(Passing)");
        }
    }
}
