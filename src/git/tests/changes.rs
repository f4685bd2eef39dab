//! Own changes, merge bases and files.

use super::Repo;
use crate::history::Repository;

fn own_change(repo: &Repo) -> Vec<String> {
    repo.ask(|git, at| git.own_change(at[0], at[1])).to_vec()
}

#[test]
fn what_lay_under_the_reviewed_range_is_new() {
    let mut repo = Repo::new();
    repo.file("side.txt", "side")
        .line(2, "side\n")
        .mark()
        .line(10, "top\n")
        .mark();
    repo.on_main(|repo| repo.line(19, "main\n"))
        .git("rebase main");
    let over = |repo: &Repo| {
        repo.ask(|git, at| git.own_change_over(at[0], at[1], at[2]))
            .to_vec()
    };
    assert_eq!(over(&repo), ["shared.txt", "side.txt"]);
    repo.on_main(|repo| repo.git("merge --squash mark-1").commit())
        .git("rebase --onto main work~");
    assert_eq!(over(&repo), [""; 0]);
}

#[test]
fn each_commit_is_measured_from_its_own_merge_base() {
    let mut repo = Repo::new();
    let first = repo.oid("main");
    repo.file("a", "a")
        .mark()
        .on_main(|repo| repo.file("m", "m"))
        .git("merge --no-edit main")
        .file("b", "b");
    let second = repo.oid("main");
    repo.on_main(|repo| repo.file("n", "n"));
    for (index, base, changed) in [(0, first, &["a"][..]), (1, second, &["a", "b"])] {
        assert_eq!(repo.ask(|git, at| git.merge_bases(at[index])), [base]);
        assert_eq!(*repo.ask(|git, at| git.changed_at(at[index])), *changed);
    }
}

#[test]
fn nested_criss_cross_merges_are_no_change() {
    let mut repo = Repo::new();
    repo.git("branch left")
        .git("branch right")
        .line(1, "ours\n")
        .mark();
    for mode in 0..3 {
        repo.git("switch left")
            .line(4 + 2 * mode, "left\n")
            .git("switch right")
            .line(14 + 2 * mode, "right\n");
        repo.git("switch work")
            .git("merge --no-edit left")
            .git("merge --no-edit right");
        repo.git("switch left")
            .git("merge --no-edit right")
            .git("switch right")
            .git("merge --no-edit left~");
    }
    let mut expected = vec![repo.oid("left~"), repo.oid("right~")];
    expected.sort();
    repo.on_main(|repo| repo.git("merge --no-edit left"));
    assert_eq!(repo.ask(|git, at| git.merge_bases(at[1])), expected);
    assert_eq!(own_change(&repo), [""; 0]);
    assert_eq!(
        own_change(repo.edit("shared.txt", "left\n", "line 4\n")),
        ["shared.txt"]
    );
}

#[test]
fn a_union_merge_is_no_change_in_either_order() {
    for update in ["rebase main", "merge --no-edit main"] {
        let mut repo = Repo::new();
        repo.on_main(|repo| {
            repo.write("docs/.gitattributes", "news merge=union")
                .file("docs/news", "old\n")
        });
        repo.git("merge main")
            .file("docs/news", "old\nours\n")
            .mark();
        repo.on_main(|repo| repo.file("docs/news", "old\ntheirs\n"))
            .git(update);
        assert_eq!(own_change(&repo), [""; 0]);
        assert_eq!(
            own_change(repo.edit("docs/news", "ours", "more")),
            ["docs/news"]
        );
    }
}

#[test]
fn the_pull_requests_own_union_attribute_counts_for_nothing() {
    let mut repo = Repo::new();
    repo.write(".gitattributes", "* merge=union")
        .line(5, "ours\n")
        .mark();
    repo.on_main(|repo| repo.line(5, "theirs\n"))
        .git("merge --no-edit main");
    assert_eq!(own_change(&repo), ["shared.txt"]);
}

#[test]
fn files_come_in_order_and_paths_are_literal() {
    let mut repo = Repo::new();
    repo.file("a/b\n*.txt", "old")
        .mark()
        .file("a/b\n*.txt", "new");
    let texts = |git: &dyn Repository, wanted: &[_]| {
        let files = git.files(wanted)?.into_iter();
        Ok(files
            .map(|file| file.map(|content| content.unwrap().text().to_owned()))
            .collect::<Vec<_>>())
    };
    let found = repo.ask(|git, at| {
        texts(
            git,
            &[
                (at[1], "a/b\n*.txt"),
                (at[0], "none"),
                (at[0], "a/b\n*.txt"),
            ],
        )
    });
    assert_eq!(found, [Some("new".into()), None, Some("old".into())]);
    let odd = [
        "",
        "/",
        "a",
        "a/",
        "a/*",
        "../shared.txt",
        "a/../shared.txt",
        "/shared.txt",
        "shared.txt/x",
        "\0",
    ];
    assert_eq!(
        repo.ask(|git, at| texts(git, &odd.map(|path| (at[1], path)))),
        vec![None; odd.len()]
    );
}
