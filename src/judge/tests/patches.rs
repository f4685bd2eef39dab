//! What becomes of a fixer's patch, row by row.

use super::world::parsed;
use crate::model::{ChangedFile, ChangedLines, Claim, FindingId, FixOutcome, OwnTest, TestResults};
use crate::rules::patch_rules::{Candidate, protection};

const TESTED: &str = "test = ['./run.sh']\ntest_one = ['one', '{test}']";

/// `files` has words such as `a.py+3-1`. `runs` has those of `setup before after suite old head` that were made, with `!` if it failed.
fn judged(keys: &str, files: &str, runs: Option<&str>) -> String {
    let config = parsed(&format!("[fix]\nagent = 'claude'\n{keys}"));
    let file = |word: &str| {
        let (path, lines) = word.split_once('+').unwrap_or((word, ""));
        let lines = lines.split_once('-').map(|(added, removed)| ChangedLines {
            added: added.parse().unwrap(),
            removed: removed.parse().unwrap(),
        });
        ChangedFile {
            path: path.into(),
            lines,
        }
    };
    let results = runs.map(|runs| {
        let run = |name: &str| {
            runs.split(' ')
                .find(|word| word.trim_start_matches('!') == name)
                .map(|word| word == name)
        };
        let own = run("before")
            .zip(run("after"))
            .map(|(before, after)| OwnTest {
                name: "t".into(),
                before,
                after,
            });
        let (setup, suite, old_tests, at_head, timed_out) = (
            run("setup"),
            run("suite"),
            run("old"),
            run("head"),
            run("late").is_some(),
        );
        TestResults {
            setup,
            own: own.into_iter().collect(),
            suite,
            old_tests,
            at_head,
            timed_out,
            ..TestResults::default()
        }
    });
    let (id, test) = (FindingId::written("F-00000001"), Some("t".into()));
    let candidate = Candidate {
        config: &config,
        fix: config.fix.as_ref().unwrap(),
        files: &Vec::from_iter(files.split_whitespace().map(file)),
        claims: &[Claim {
            id,
            outcome: FixOutcome::Fixed,
            note: String::new(),
            test,
            evidence: None,
            passed_before: false,
        }],
        results: results.as_ref(),
        closed_branch: None,
        imported: &[],
    };
    let evidence = candidate.with_evidence()[0]
        .evidence
        .map_or("none", |evidence| evidence.word());
    format!(
        "{} {evidence}",
        candidate
            .objection()
            .map_or("pushed", |(result, _)| result.word())
    )
}

#[test]
fn the_first_row_that_matches_is_the_result() {
    const BOTH: &str = "a.py+1-1 tests/t.py+5-0";
    const GOOD: Option<&str> = Some("!before after suite old");
    for (keys, files, runs, expected) in [
        (TESTED, "", None, "declined none"),
        (TESTED, BOTH, GOOD, "pushed reproduced"),
        (
            TESTED,
            BOTH,
            Some("before after suite old"),
            "pushed passing",
        ),
        (
            TESTED,
            "a.py+250-250",
            Some("before after suite"),
            "pushed passing",
        ),
        (
            TESTED,
            "a.py+251-250",
            Some("before after suite"),
            "offered passing",
        ),
        (
            TESTED,
            "a.py+1-1 tests/t.py+5-0 logo.png",
            GOOD,
            "offered reproduced",
        ),
        (
            TESTED,
            "a.py+1-1 tests/conftest.py+1-0",
            Some("!before !after !suite head"),
            "offered untested",
        ),
        (
            TESTED,
            BOTH,
            Some("!before after suite !old"),
            "offered reproduced",
        ),
        (
            TESTED,
            BOTH,
            Some("!before after !suite !head"),
            "offered reproduced",
        ),
        (TESTED, BOTH, Some("!setup"), "offered untested"),
        (
            TESTED,
            BOTH,
            Some("!before after !suite head"),
            "failed reproduced",
        ),
        (
            TESTED,
            BOTH,
            Some("!before !after suite old"),
            "failed untested",
        ),
        (TESTED, BOTH, None, "failed untested"),
        (TESTED, BOTH, Some(""), "failed untested"),
        (TESTED, BOTH, Some("suite old"), "failed passing"),
        (
            TESTED,
            BOTH,
            Some("!before after suite"),
            "failed reproduced",
        ),
        (
            TESTED,
            BOTH,
            Some("!before after late"),
            "failed reproduced",
        ),
        // The test shares a file with the code, so it was not there to fail. Or it was there, and failing.
        (
            TESTED,
            "a.py+9-1",
            Some("!before after suite head"),
            "pushed passing",
        ),
        (
            TESTED,
            "a.py+1-1",
            Some("!before after suite !head"),
            "pushed reproduced",
        ),
        (TESTED, "t+9-0 tests/other.py+1-0", GOOD, "pushed passing"),
        ("test = ['all']", BOTH, GOOD, "pushed passing"),
        (
            "test_one = ['one', '{test}']",
            BOTH,
            Some("!before after"),
            "pushed reproduced",
        ),
        (
            "test_one = ['one', '{test}']",
            "a.py+1-1 tests/t.py+5-1",
            Some("!before after"),
            "offered reproduced",
        ),
        ("", BOTH, None, "pushed untested"),
        ("", BOTH, GOOD, "pushed untested"),
        ("", "a.py+1-1 tests/t.py+0-1", None, "offered untested"),
    ] {
        assert_eq!(
            judged(keys, files, runs),
            expected,
            "{keys:?} {files:?} {runs:?}"
        );
    }
}

#[test]
fn what_decides_how_a_fix_is_judged_is_protected() {
    let config = parsed(
        "[fix]\nagent = 'mine'\nprotect = ['db/**']\ntest = ['./run.sh', 'tests/test_all.py', 'tests/run.sh']\nsetup = ['sh', '-c', 'true;./get.sh -q']\n[reviewers.mine]\ncommand = ['sh', 'tools/ask.sh']\n\
         [gates.code-review]\nguidelines = ['docs/STYLE.md', '**/RULES.md']",
    );
    let is_protected = |path: &str| {
        protection(
            path,
            &config,
            config.fix.as_ref().unwrap(),
            &["docs/imported.md".into()],
        )
        .is_some()
    };
    let protected = ".github/workflows/ci.yml .GitHub/review-gate.toml CODEOWNERS docs/STYLE.md web/RULES.md docs/imported.md \
        .reviews/code-review/1.md .reviews/implementation/1.md src/AGENTS.md .claude/settings.json .cursor/BUGBOT.md .gitattributes \
        tests/conftest.py web/package.json vitest.config.mts Cargo.toml .cargo/config.toml pyproject.toml run.sh tools/ask.sh db/1.sql tests/run.sh get.sh";
    for path in protected.split(' ') {
        assert!(is_protected(path), "{path}");
    }
    for path in [
        "src/pay.py",
        "tests/test_all.py",
        "README.md",
        "src/github/client.rs",
        "src/config.ts",
        "docs/agents.txt",
    ] {
        assert!(!is_protected(path), "{path}");
    }
}
