//! What counts as the pull request's own change, and trees that are too large to compare.

use crate::support::{Pr, run};

#[test]
fn an_approval_survives_an_update_over_a_union_file() {
    for update in [&["rebase", "main"][..], &["merge", "--no-edit", "main"]] {
        let mut pr = Pr::with_config("stale = \"block\"");
        pr.on_main(|pr| {
            pr.write(".gitattributes", "NEWS merge=union")
                .file("NEWS", "old\n")
        })
        .then(&["merge", "main"]);
        pr.file("NEWS", "old\nours\n")
            .approve()
            .on_main(|pr| pr.file("NEWS", "old\ntheirs\n"));
        pr.force_push(|pr| pr.then(update))
            .act()
            .report()
            .is("ACCEPTED", "");
        pr.edit("NEWS", "ours", "more")
            .act()
            .report()
            .is("REVIEW_REQUIRED", "initial");
    }
}

#[test]
fn a_copy_of_the_bases_commits_is_no_correction() {
    for copy in [
        &["merge", "--squash", "main"][..],
        &["cherry-pick", "main~", "main"],
    ] {
        let mut pr = Pr::new();
        pr.edit("shared.txt", "line 2\n", "ours\n").reject();
        pr.on_main(|pr| pr.code().edit("shared.txt", "line 19\n", "theirs\n"))
            .then(copy)
            .commit()
            .approve();
        pr.act()
            .report()
            .is("INVALID", "correction1")
            .codes(&["REVIEW_CORRECTION_MISSING"]);
        pr.edit("shared.txt", "ours", "fixed")
            .approve()
            .act()
            .report()
            .is("ACCEPTED", "");
    }
}

#[test]
fn a_parent_that_was_corrected_is_still_dropped_once_it_is_squashed_onto_the_base() {
    let mut pr = Pr::new();
    pr.code()
        .reject()
        .code()
        .approve()
        .then(&["branch", "parent"])
        .code();
    pr.on_main(|pr| pr.then(&["merge", "--squash", "parent"]).commit())
        .check()
        .is("NO_REVIEWS", "");
}

#[test]
#[ignore = "slow"]
fn a_tree_that_repeats_empty_folders_exceeds_a_limit() {
    let mut pr = Pr::new();
    let tree = |lines: String| {
        run(&mut pr.git_command(&["mktree"]), lines)
            .exits(0)
            .stdout
            .trim()
            .to_owned()
    };
    let mut folder = tree(String::new());
    for _ in 0..10 {
        folder = tree(
            (0..30)
                .map(|name| format!("040000 tree {folder}\t{name}\n"))
                .collect(),
        );
    }
    let commit = pr.git(&["commit-tree", "-p", "HEAD", "-m", "Folders", &folder]);
    pr.then(&["update-ref", "HEAD", &commit])
        .check()
        .codes(&["LIMIT_EXCEEDED"]);
}
