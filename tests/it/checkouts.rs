//! Work trees in the middle of something, forks and sparse checkouts.

use crate::support::review::{approval, markdown, rejection};
use crate::support::{Pr, REVIEW, Report, run};

fn with_uncommitted_work(pr: &Pr) -> Report {
    pr.run(&["check", "--format", "json"]).report()
}

#[test]
fn an_unfinished_rebase_is_not_judged() {
    for backend in ["--merge", "--apply"] {
        let mut pr = Pr::new();
        pr.edit("shared.txt", "line 1\n", "ours\n").reject();
        pr.on_main(|pr| pr.edit("shared.txt", "line 1\n", "theirs\n"));
        run(&mut pr.git_command(&["rebase", backend, "main"]), "").exits(1);
        for args in [
            &["check"][..],
            &["check", "--head", "HEAD"],
            &["prompt", "--gate", "code-review"],
        ] {
            pr.run(args).exits(2).says("a rebase is unfinished");
        }
        pr.run(&["check", "--head", "work", "--format", "json"])
            .report()
            .is("CHANGES_REQUESTED", "correction1");
    }
}

#[test]
fn an_uncommitted_octopus_merge_has_all_its_parents() {
    let mut pr = Pr::new();
    pr.then(&["switch", "--create", "first", "main"]).code();
    pr.then(&["switch", "--create", "second", "main"])
        .code()
        .expand()
        .remove(REVIEW);
    pr.then(&["switch", "work"])
        .code()
        .then(&["merge", "--no-commit", "first", "second"]);
    with_uncommitted_work(&pr).is("USER_DECISION_REQUIRED", "");
}

#[test]
fn what_came_from_upstream_is_no_correction_in_a_stale_fork() {
    let mut pr = Pr::new();
    pr.then(&["update-ref", "refs/remotes/origin/main", "main"]);
    pr.then(&[
        "symbolic-ref",
        "refs/remotes/origin/HEAD",
        "refs/remotes/origin/main",
    ]);
    pr.code()
        .reject()
        .update_branch()
        .then(&["update-ref", "refs/remotes/upstream/main", "main"])
        .approve();
    pr.check()
        .is("INVALID", "correction1")
        .codes(&["REVIEW_CORRECTION_MISSING"]);
}

#[test]
fn a_review_outside_a_sparse_checkout_counts_and_absent_files_are_not_deleted() {
    for index in ["--sparse-index", "--no-sparse-index"] {
        let mut pr = Pr::new();
        pr.file("docs/absent.md", "x")
            .code()
            .then(&["sparse-checkout", "set", index, "src"]);
        pr.write("../059.md", markdown("First", &rejection()))
            .run(&["record", "--gate", "code-review", "../059.md"])
            .exits(0);
        with_uncommitted_work(&pr).is("CHANGES_REQUESTED", "correction1");
        pr.then(&["add", "--sparse", "--all"])
            .commit()
            .code()
            .then(&["sparse-checkout", "reapply"]);
        pr.write("../059.md", markdown("Second", &approval()))
            .run(&["record", "--gate", "code-review", "../059.md"])
            .exits(0);
        with_uncommitted_work(&pr).is("ACCEPTED", "");
    }
}

#[test]
#[cfg(unix)]
fn the_builder_commits_what_git_would() {
    let [quick, by_git] = [false, true].map(|is_unusual| {
        let mut pr = Pr::new();
        if is_unusual {
            pr.write(".git/description", "Leaves every commit to git.");
        }
        pr.write("a.b", "")
            .write("a/b", "x")
            .write("a0", "y")
            .write("páginas/テスト", "z\r\n")
            .script("bin/run", "#!/bin/sh\n")
            .commit()
            .remove("a")
            .commit();
        assert_eq!(pr.git(&["diff-files"]) + &pr.git(&["fsck"]), "");
        assert_eq!(pr.root().join(".git/COMMIT_EDITMSG").exists(), is_unusual);
        [pr.head(), pr.git(&["ls-files", "--stage"])]
    });
    assert_eq!(quick, by_git);
}
