//! What is a correction, and what only copies the base.

use super::Repo;

const COPIES: [&str; 2] = ["merge --squash main", "cherry-pick --no-commit main~ main"];

fn is_corrected(repo: &Repo) -> bool {
    repo.ask(|git, at| git.is_corrected(at[0], at[1], &|path| path != "notes.md", &|_| true))
}

/// Reviewed with a change to line 2. Then the base adds a file and changes line 19.
fn behind() -> Repo {
    let mut repo = Repo::new();
    repo.line(2, "ours\n")
        .mark()
        .on_main(|repo| repo.file("new.txt", "new").line(19, "theirs\n"));
    repo
}

#[test]
fn a_copy_of_the_bases_commits_is_none() {
    for copy in COPIES {
        let mut repo = behind();
        assert!(!is_corrected(repo.git(copy).file("notes.md", "no work")));
        assert!(is_corrected(repo.line(10, "fixed\n")));
    }
}

#[test]
fn a_copy_stays_none_when_the_base_moves_on() {
    let mut repo = behind();
    repo.git(COPIES[0]).commit();
    repo.on_main(|repo| {
        repo.edit("shared.txt", "theirs", "later")
            .file("new.txt", "later")
    });
    assert!(!is_corrected(&repo));
    assert!(is_corrected(repo.edit("shared.txt", "theirs", "fixed")));
}

#[test]
fn a_copy_is_none_beside_a_conflict() {
    let mut repo = behind();
    assert!(!is_corrected(
        repo.git(COPIES[1])
            .commit()
            .on_main(|repo| repo.line(2, "other\n"))
    ));
}

#[test]
fn a_copy_is_none_in_a_file_that_was_renamed() {
    let mut repo = Repo::new();
    repo.git("mv shared.txt moved.txt")
        .commit()
        .mark()
        .on_main(|repo| repo.line(19, "theirs\n"));
    assert!(!is_corrected(repo.git("cherry-pick main")));
    assert!(is_corrected(repo.edit("moved.txt", "line 5", "fixed")));
}

#[test]
fn going_back_to_the_bases_text_is_one() {
    assert!(is_corrected(behind().edit("shared.txt", "ours", "line 2")));
    let mut repo = Repo::new();
    assert!(is_corrected(
        repo.file("bad", "x")
            .mark()
            .on_main(|repo| repo.file("m", "m"))
            .git("rm bad")
            .commit()
    ));
}

#[test]
fn a_change_that_conflicts_with_the_base_is_one() {
    assert!(is_corrected(behind().line(19, "fixed\n")));
}
