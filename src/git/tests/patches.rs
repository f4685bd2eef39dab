//! Patches, and the lines that a change edits.

use std::ops::RangeInclusive;

use super::{Repo, lines};
use crate::history::{PatchBody, PatchKind, PatchOptions};

fn hunks(text: &str) -> PatchBody {
    PatchBody::Hunks(text.into())
}

#[test]
fn a_patch_has_every_kind_of_change() {
    let mut repo = Repo::new();
    repo.git("switch main").write(
        ".gitattributes",
        "*.lock linguist-generated\nreal.lock -linguist-generated\n",
    );
    repo.write("gone", "gone\n")
        .write("same", "same\n")
        .write("tool", "tool\n")
        .write("link", "file\n");
    repo.commit()
        .git("switch -C work")
        .git("mv shared.txt edited.txt")
        .git("mv same moved")
        .git("rm gone link");
    std::os::unix::fs::symlink("tool", repo.local.root.join("link")).unwrap();
    repo.write("a.lock", "a\n")
        .write("real.lock", "r\n")
        .write("image", "\0")
        .write("huge", "x\n".repeat(9 << 20));
    repo.write("diff --git 0 1\n@@", "diff --git 0 1\n")
        .write("x/.gitattributes", "* linguist-generated -diff\n");
    repo.edit("edited.txt", "line 1\n", "first\n")
        .git("update-index --chmod=+x tool")
        .git("commit --message mode");

    let renamed = |from: &str| PatchKind::Renamed { from: from.into() };
    let expected = [
        ("a.lock", PatchKind::Added, PatchBody::Generated),
        (
            "diff --git 0 1\n@@",
            PatchKind::Added,
            hunks("@@ -0,0 +1 @@\n+diff --git 0 1\n"),
        ),
        (
            "edited.txt",
            renamed("shared.txt"),
            hunks("@@ -1,4 +1,4 @@\n-line 1\n+first\n line 2\n line 3\n line 4\n"),
        ),
        ("gone", PatchKind::Deleted, hunks("@@ -1 +0,0 @@\n-gone\n")),
        ("huge", PatchKind::Added, PatchBody::TooLarge),
        ("image", PatchKind::Added, PatchBody::Binary),
        (
            "link",
            PatchKind::Modified,
            hunks("@@ -1 +0,0 @@\n-file\n@@ -0,0 +1 @@\n+tool\n\\ No newline at end of file\n"),
        ),
        ("moved", renamed("same"), hunks("")),
        ("real.lock", PatchKind::Added, hunks("@@ -0,0 +1 @@\n+r\n")),
        ("tool", PatchKind::Modified, hunks("")),
        (
            "x/.gitattributes",
            PatchKind::Added,
            hunks("@@ -0,0 +1 @@\n+* linguist-generated -diff\n"),
        ),
    ];
    let patch = repo.ask(|git, at| git.patch(None, at[0], &PatchOptions::PLAIN));
    let found: Vec<_> = patch
        .iter()
        .map(|file| (&*file.path, file.kind.clone(), file.body.clone()))
        .collect();
    assert_eq!(found, expected);
}

#[test]
fn a_rebase_does_not_swell_the_patch_since_a_review() {
    let mut repo = Repo::new();
    repo.line(2, "ours\n")
        .mark()
        .on_main(|repo| repo.file("new", "new").line(10, "theirs\n"))
        .git("rebase main");
    let patch = repo
        .line(20, "fixed\n")
        .ask(|git, at| git.patch(Some(at[0]), at[1], &PatchOptions::PLAIN));
    let expected =
        hunks("@@ -17,4 +17,4 @@ line 16\n line 17\n line 18\n line 19\n-line 20\n+fixed\n");
    assert_eq!(
        patch.into_iter().map(|file| file.body).collect::<Vec<_>>(),
        [expected]
    );
}

fn edited(repo: &Repo) -> Vec<RangeInclusive<u32>> {
    repo.ask(|git, at| git.edited_lines(at[0], at[1], "shared.txt"))
}

fn reviewed() -> Repo {
    let mut repo = Repo::new();
    repo.file("own", "own").mark();
    repo
}

#[test]
fn an_insertion_edits_the_lines_beside_it() {
    let mut repo = reviewed();
    repo.line(1, "top\nline 1\n")
        .line(5, "line 5\nnew\n")
        .line(10, "")
        .line(11, "x\n")
        .line(20, "line 20\nend\n");
    assert_eq!(edited(&repo), [1..=1, 5..=6, 10..=11, 20..=20]);
}

#[test]
fn a_deletion_edits_every_line_and_a_rename_none() {
    assert_eq!(
        edited(reviewed().git("rm shared.txt").file("other", lines("x"))),
        [1..=20]
    );
    let mut repo = reviewed();
    assert_eq!(edited(repo.git("mv shared.txt moved.txt").commit()), []);
    assert_eq!(
        edited(repo.edit("moved.txt", "line 7\n", "fixed\n")),
        [7..=7]
    );
    assert_eq!(
        repo.ask(|git, at| git.edited_lines(at[0], at[1], "moved.txt")),
        []
    );
}

#[test]
fn the_bases_changes_neither_count_nor_shift_the_numbers() {
    let mut repo = reviewed();
    repo.on_main(|repo| repo.line(2, "a\nb\nc\n").line(12, ""))
        .git("rebase main");
    assert_eq!(edited(&repo), []);
    assert_eq!(
        edited(repo.line(8, "fixed\n").line(16, "fixed\n")),
        [8..=8, 16..=16]
    );
    repo.on_main(|repo| repo.git("mv shared.txt moved.txt").commit())
        .git("merge --no-edit main");
    assert_eq!(edited(&repo), [8..=8, 16..=16]);
}
