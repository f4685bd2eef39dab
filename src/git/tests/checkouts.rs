//! What is read from the user's own repository.

use super::Repo;
use crate::git::Snapshot;
use crate::text::Unreadable;

#[test]
fn the_default_base_is_the_one_least_likely_to_be_stale() {
    let mut repo = Repo::new();
    let name = |repo: &mut Repo| repo.local.default_base().unwrap().unwrap().name;
    repo.file("a", "a");
    assert_eq!(
        name(repo.git("update-ref refs/remotes/origin/main main")),
        "main"
    );
    assert_eq!(
        name(repo.git("update-ref refs/remotes/origin/main work")),
        "origin/main"
    );
    repo.git("update-ref refs/remotes/origin/trunk main");
    assert_eq!(
        name(repo.git("symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/trunk")),
        "origin/trunk"
    );
    assert_eq!(
        name(repo.git("update-ref refs/remotes/upstream/master main")),
        "upstream/master"
    );
    assert_eq!(
        name(repo.git("update-ref refs/remotes/upstream/trunk main")),
        "upstream/trunk"
    );
    repo.git("symbolic-ref refs/remotes/upstream/HEAD refs/remotes/upstream/master");
    assert_eq!(name(&mut repo), "upstream/master");
}

#[test]
fn a_path_is_outside_only_while_the_checkout_is_sparse() {
    let mut repo = Repo::new();
    let outside = |repo: &mut Repo| {
        ["top", "src/a", "src", ".reviews/1.md"]
            .map(|path| repo.local.is_outside_sparse(path).unwrap())
    };
    assert_eq!(outside(repo.file("src/lib.rs", "")), [false; 4]);
    assert_eq!(
        outside(repo.git("sparse-checkout set --sparse-index src")),
        [false, false, false, true]
    );
    assert_eq!(
        outside(repo.git("sparse-checkout set --no-cone /src/")),
        [true, false, false, true]
    );
    assert_eq!(outside(repo.git("sparse-checkout disable")), [false; 4]);
}

#[test]
fn a_large_untracked_file_is_in_the_snapshot_but_is_not_copied() {
    let mut repo = Repo::new();
    repo.write("data/dump", "x".repeat(3 << 20))
        .write("small", "small");
    let store = repo.local.store().unwrap();
    let commit = Snapshot::take(&repo.local, &store)
        .unwrap()
        .commit()
        .unwrap()
        .unwrap();
    let files = store.files(&commit, &["data/dump", "small"]).unwrap();
    assert!(matches!(
        files[..],
        [Some(Err(Unreadable::TooLarge)), Some(Ok(_))]
    ));
    let dump = store
        .look_up(&store.tree_of(&commit).unwrap(), &["data/dump"])
        .unwrap()
        .remove(0)
        .unwrap();
    assert_eq!(store.size(&dump.entry.oid).unwrap(), Some((1 << 20) + 1));
}
