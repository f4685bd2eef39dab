//! What a clone of this project says about where it came from. `build.rs` asks, so this uses only `std`.

use std::path::{Path, PathBuf};
use std::process::Command;

/// `None` if `root` is no clone by itself, as when it is vendored in another repository.
fn git(root: &Path, args: &[&str]) -> Option<String> {
    let mut git = Command::new("git");
    let output = git
        .current_dir(root)
        .arg("--git-dir=.git")
        .args(args)
        .output()
        .ok()?;
    let text = String::from_utf8(output.stdout).ok()?;
    output.status.success().then(|| text.trim().into())
}

/// As `account/name`. `cargo install --git` builds a clone of its own cache, so the manifest's address stands in.
pub fn repository(root: &Path, in_manifest: &str) -> Option<String> {
    let remote = git(root, &["config", "remote.origin.url"]).unwrap_or_default();
    let repository = on_github(&remote).or_else(|| on_github(in_manifest))?;
    (!repository.starts_with("OWNER/")).then_some(repository)
}

/// Only the account and the name are kept, so a token in the address never reaches the binary.
fn on_github(url: &str) -> Option<String> {
    let address = url.split_once("://").map_or(url, |(_, address)| address);
    let address = address.rsplit('@').next()?.trim_end_matches('/');
    let (host, path) = address.split_once([':', '/'])?;
    if !host.contains("github") && !host.ends_with(".ghe.com") {
        return None;
    }
    let mut names = path.strip_suffix(".git").unwrap_or(path).rsplit('/');
    let name = names.next()?;
    let account = names.next()?;
    Some(format!("{account}/{name}"))
}

/// The head, unless it is known not to have been pushed: GitHub could not run that.
pub fn published_commit(root: &Path) -> Option<String> {
    let head = git(root, &["rev-parse", "--verify", "HEAD"])?;
    let fetched = git(root, &["for-each-ref", "refs/remotes/origin"])?;
    // Only a tag leads to a release's commit.
    let holders = git(
        root,
        &[
            "for-each-ref",
            "--contains=HEAD",
            "refs/remotes/origin",
            "refs/tags",
        ],
    )?;
    (fetched.is_empty() || !holders.is_empty()).then_some(head)
}

/// What changes with a commit, a checkout, a fetch or a push.
pub fn watched(root: &Path) -> Vec<PathBuf> {
    let path_of = |name| git(root, &["rev-parse", "--git-path", name]);
    let paths = ["HEAD", "refs", "packed-refs"]
        .into_iter()
        .filter_map(path_of);
    paths
        .map(|path| root.join(path))
        .filter(|path| path.exists())
        .collect()
}

#[cfg(test)]
mod tests {
    #![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

    use super::*;

    #[test]
    fn an_address_names_a_repository_only_on_github() {
        for url in [
            "https://github.com/acme/review-gate",
            "https://me:token@github.com/acme/review-gate.git/",
            "git@github.com:acme/review-gate.git",
            "ssh://git@github.acme.example:22/acme/review-gate",
        ] {
            assert_eq!(on_github(url).as_deref(), Some("acme/review-gate"), "{url}");
        }
        for url in [
            "",
            "/home/github/acme/review-gate",
            "file:///github/a/b",
            "https://gitlab.com/a/b",
        ] {
            assert_eq!(on_github(url), None, "{url}");
        }
    }

    #[test]
    fn a_clone_knows_its_repository_and_a_commit_that_was_pushed() {
        const UNSET: &str = "https://github.com/OWNER/review-gate";
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path();
        let run = |line: &str| git(root, &Vec::from_iter(line.split(' '))).unwrap();
        let commit = "-c user.name=a -c user.email=a@example.invalid -c commit.gpgsign=false commit --allow-empty -m step";
        assert_eq!(published_commit(root), None);

        run("--work-tree=. init");
        run(commit);
        assert_eq!(repository(root, UNSET), None);
        assert_eq!(repository(root, "https://github.com/a/b").unwrap(), "a/b");

        run("remote add origin git@github.com:acme/review-gate.git");
        run("update-ref refs/remotes/origin/main HEAD");
        assert_eq!(repository(root, UNSET).unwrap(), "acme/review-gate");
        assert_eq!(published_commit(root), Some(run("rev-parse HEAD")));
        assert!(watched(root).iter().any(|path| path.ends_with("HEAD")));

        run(commit);
        assert_eq!(published_commit(root), None);
    }
}
