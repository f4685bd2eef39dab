//! Staleness, required gates and the configuration file, where they depend on git or GitHub.
//! The rules themselves are tested in `judge`.

use crate::exemptions::commit;
use crate::support::review::{approval, payload};
use crate::support::{Pr, REVIEW, text};

const STRICT: &str = "stale = \"block\"";
const REQUIRED: &str = "[gates.code-review]\nrequired = true\n";
const CONFIG: &str = ".github/review-gate.toml";

#[test]
fn the_bases_changes_to_the_same_file_are_not_ours() {
    let mut pr = Pr::with_config(STRICT);
    pr.edit("shared.txt", "line 2\n", "ours\n")
        .approve()
        .on_main(|pr| pr.edit("shared.txt", "line 19\n", "theirs\n"));
    pr.then(&["merge", "--no-edit", "main"])
        .act()
        .report()
        .is("ACCEPTED", "");
    pr.on_main(|pr| {
        pr.then(&["mv", "shared.txt", "moved.txt"])
            .edit("moved.txt", "line 10\n", "more\n")
    });
    pr.then(&["merge", "--no-edit", "main"])
        .act()
        .report()
        .is("ACCEPTED", "");
}

#[test]
fn resolving_a_conflict_is_a_change() {
    let mut pr = Pr::with_config(STRICT);
    pr.edit("shared.txt", "line 2\n", "ours\n")
        .approve()
        .on_main(|pr| pr.edit("shared.txt", "line 2\n", "theirs\n"));
    pr.then(&["merge", "--no-edit", "-Xours", "main"])
        .act()
        .report()
        .is("REVIEW_REQUIRED", "initial");
}

#[test]
fn a_second_merge_base_hides_no_change() {
    for (strategy, status) in [
        ("--strategy=ours", "REVIEW_REQUIRED"),
        ("--strategy=ort", "ACCEPTED"),
    ] {
        let mut pr = Pr::with_config(STRICT);
        pr.then(&["switch", "--create", "fix"])
            .edit("shared.txt", "line 2\n", "fixed\n");
        pr.on_main(|pr| pr.edit("shared.txt", "line 19\n", "other\n"))
            .then(&["merge", "main"]);
        pr.on_main(|pr| pr.then(&["merge", "--no-edit", "fix"]))
            .code()
            .approve();
        pr.then(&["merge", "--no-edit", strategy, "fix"]);
        assert_eq!(
            pr.git(&["merge-base", "--all", "main", "work"])
                .lines()
                .count(),
            2
        );
        assert_eq!(
            (pr.check().status(), pr.act().report().status()),
            (status, status)
        );
        assert_eq!(
            pr.then(&["merge", "--no-edit", "main"])
                .act()
                .report()
                .status(),
            status
        );
    }
}

#[test]
fn a_review_of_the_bases_satisfies_no_gate_wherever_it_is_moved() {
    for from in [REVIEW, ".reviews/security/060.md", "docs/old-review.md"] {
        let mut pr = Pr::with_config(REQUIRED);
        pr.on_main(|pr| pr.review_at(from, &approval()))
            .then(&["merge", "main"])
            .code();
        let text = pr.read(from);
        pr.then(&["rm", from])
            .file(".reviews/code-review/060.md", text)
            .check()
            .is("REVIEW_REQUIRED", "initial");
    }
}

#[test]
fn making_a_file_executable_is_a_change() {
    let mut pr = Pr::with_config(STRICT);
    pr.code()
        .approve()
        .then(&["update-index", "--chmod=+x", "shared.txt"])
        .then(&["commit", "--message", "Mode"]);
    pr.check().is("REVIEW_REQUIRED", "initial");
}

#[test]
fn a_file_renamed_out_of_the_paths_still_requires_the_gate() {
    let mut pr = Pr::with_config(&format!("{REQUIRED}paths = [\"shared.txt\"]"));
    pr.then(&["mv", "shared.txt", "elsewhere.txt"])
        .commit()
        .check()
        .is("REVIEW_REQUIRED", "initial");
}

#[test]
fn an_exempt_author_needs_no_review_but_a_rejection_still_blocks() {
    let mut pr = Pr::with_config(&format!(
        "exempt_authors = [\"Dependabot[bot]\"]\nexempt_paths = [\"**\"]\n{REQUIRED}"
    ));
    pr.code().github().state().open_as("dependabot");
    pr.check().is("REVIEW_REQUIRED", "initial");
    pr.github().state().open_as("dependabot[bot]");
    let own = commit(&pr, "dependabot[bot]", "web-flow", true);
    pr.github().state().listed_commits = vec![own];
    pr.check().is("NO_REVIEWS", "");
    pr.reject().check().is("CHANGES_REQUESTED", "correction1");
}

#[test]
fn a_branch_is_exempt_only_in_this_repository() {
    let mut pr = Pr::with_config("exempt_branches = [\"wor*\"]");
    pr.code().reject().act().report().is("NO_REVIEWS", "");
    pr.github().state().is_fork = true;
    pr.act().report().is("CHANGES_REQUESTED", "correction1");
}

#[test]
fn advisory_mode_reports_and_never_blocks() {
    let mut pr = Pr::with_config("advisory = true");
    assert!(
        !pr.code()
            .reject()
            .act()
            .report()
            .is("CHANGES_REQUESTED", "correction1")
            .is_blocked()
    );
    assert_eq!(pr.github().last_status()["state"], "success");
    assert_eq!(pr.github().state().check_runs[0]["conclusion"], "neutral");
}

#[test]
fn artifacts_may_be_anywhere() {
    let mut pr = Pr::with_config("[gates.qa]\nartifacts = [\"**/QA.md\"]");
    pr.review_at("páginas/テスト/QA.md", &payload("BLOCKED", &[]))
        .check()
        .is("USER_DECISION_REQUIRED", "");
}

#[test]
fn a_pull_request_cannot_loosen_its_own_config() {
    let mut pr = Pr::with_config(REQUIRED);
    pr.code().file(CONFIG, "advisory = true");
    assert!(
        pr.check()
            .is("REVIEW_REQUIRED", "initial")
            .codes(&["CONFIG_CHANGED"])
            .is_blocked()
    );
    assert!(
        pr.remove(CONFIG)
            .act()
            .report()
            .codes(&["CONFIG_CHANGED"])
            .is_blocked()
    );
}

#[test]
fn a_pull_request_cannot_choose_its_config_through_its_base() {
    let mut pr = Pr::with_config(REQUIRED);
    pr.file(CONFIG, "advisory = true")
        .then(&["branch", "loose"])
        .code()
        .github()
        .state()
        .base_branch = "loose".into();
    assert!(pr.act().report().is_blocked());
}

#[test]
fn a_broken_config_in_force_is_an_error_that_override_gets_past() {
    let mut pr = Pr::with_config("stale = ");
    pr.file(CONFIG, STRICT)
        .run(&["check"])
        .exits(2)
        .says("review-gate.toml:1");
    let report = pr.pushed().run().exits(2).report();
    assert_eq!(pr.github().last_status()["state"], "error");
    pr.comment(&report.offer("override").unwrap()).act();
    assert_eq!(pr.github().last_status()["state"], "success");
}

#[test]
fn every_config_error_is_on_its_line_with_what_would_be_right() {
    let lines = [
        ("stail = \"block\"", "stale"),
        ("hold = [\"critical\"]", "Critical"),
        ("advisory = \"yes\"", "true"),
        ("signers = [\"not a key\"]", "ssh-"),
        ("ignore = [\"/docs/\"]", "root"),
        ("branches = [\"release/[\"]", "bracket"),
        ("[gates.code_review]", "code-review"),
    ];
    let mut pr = Pr::new();
    pr.write(
        "gate.toml",
        format!("\u{feff}{}", lines.map(|(line, _)| line).join("\r\n")),
    );
    let report = pr
        .run(&["check", "--config", "gate.toml", "--format", "json"])
        .exits(2)
        .report();
    let report = report.codes(&["CONFIG_INVALID"; 7]);
    for (number, (found, (_, hint))) in (1..).zip(report.diagnostics().zip(lines)) {
        assert!(
            found["line"] == number && text(&found["help"]).contains(hint),
            "{found}"
        );
    }
}
