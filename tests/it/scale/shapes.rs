//! Large histories, made with `git fast-import`. The benchmark uses them too.

use std::fmt::Write;

use crate::support::review::{approval, markdown};
use crate::support::{Pr, REVIEW, run};

pub type File = (String, String);

/// A stream of commits, each newer than the last.
#[derive(Default)]
pub struct Import {
    stream: String,
    commits: usize,
    /// Of the next commits.
    pub message: String,
}

impl Import {
    /// With no `parents`, it follows the branch's last commit in this stream.
    pub fn commit(
        &mut self,
        branch: &str,
        parents: &[&str],
        files: impl IntoIterator<Item = File>,
    ) {
        self.commits += 1;
        let stream = &mut self.stream;
        let time = 1_767_225_600 + self.commits;
        writeln!(
            stream,
            "commit refs/heads/{branch}\ncommitter A <a@example.invalid> {time} +0000"
        )
        .unwrap();
        writeln!(stream, "data {}\n{}", self.message.len(), self.message).unwrap();
        for (index, parent) in parents.iter().enumerate() {
            let is_sha = parent.len() == 40;
            let name = if is_sha {
                parent.to_string()
            } else {
                format!("refs/heads/{parent}")
            };
            if index > 0 {
                writeln!(stream, "merge {name}").unwrap();
            } else if *parent != branch {
                writeln!(stream, "from {name}").unwrap();
            }
        }
        for (path, text) in files {
            writeln!(
                stream,
                "M 100644 inline {path}\ndata {}\n{text}",
                text.len()
            )
            .unwrap();
        }
    }

    /// Commits that each change one source file. Returns the changes, for a merge to repeat.
    pub fn advance(&mut self, branch: &str, commits: usize) -> Vec<File> {
        let first = self.commits;
        let files: Vec<_> = (first..first + commits)
            .map(|at| source(at * 7 % 1_000, &at.to_string()))
            .collect();
        files
            .iter()
            .for_each(|file| self.commit(branch, &[], [file.clone()]));
        files
    }

    /// Leaves the work tree as it was.
    pub fn run(self, pr: &Pr) {
        // Else it writes each object of a short history to a file of its own.
        run(
            &mut pr.git_command(&[
                "-c",
                "fastimport.unpackLimit=0",
                "fast-import",
                "--quiet",
                "--force",
            ]),
            self.stream,
        )
        .exits(0);
    }
}

pub fn source(index: usize, version: &str) -> File {
    (
        format!("src/{}/{index}.rs", index % 50),
        format!("// {index} {version}\n"),
    )
}

fn approved(round: usize) -> File {
    (
        REVIEW.into(),
        markdown(&format!("Round {round}"), &approval()),
    )
}

fn own(round: usize) -> File {
    ("feature.rs".into(), format!("// Round {round}\n"))
}

/// Two sides each keep a line of it, far enough apart to merge.
fn lockfile(top: usize, bottom: usize) -> File {
    (
        "Cargo.lock".into(),
        format!("top {top}\n{}bottom {bottom}\n", "package\n".repeat(10)),
    )
}

fn start(files: impl IntoIterator<Item = File>) -> (Pr, Import) {
    let pr = Pr::new();
    let mut import = Import::default();
    import.commit("main", &[&pr.head()], files);
    (pr, import)
}

/// Three commits, and then ten more on the base.
fn small_change(pr: Pr, mut import: Import) -> Pr {
    import.commit("work", &["main"], [own(1)]);
    import.commit("work", &[], [own(2)]);
    import.commit("work", &[], [approved(1)]);
    import.advance("main", 10);
    import.run(&pr);
    pr
}

pub fn long_base(commits: usize) -> Pr {
    old_base(0, commits)
}

/// The oldest commits change nothing, which makes a million quick to import.
pub fn old_base(empty: usize, commits: usize) -> Pr {
    let (pr, mut import) = start((0..1_000).map(|index| source(index, "first")));
    (0..empty).for_each(|_| import.commit("main", &[], []));
    import.advance("main", commits);
    small_change(pr, import)
}

pub fn wide_base(files: usize) -> Pr {
    let (pr, import) = start((0..files).map(|index| {
        (
            format!("lib/{}/{index}.rs", index / 100),
            format!("{index}\n"),
        )
    }));
    small_change(pr, import)
}

/// Each round is `gap` commits on the base, "Update branch", a change and an approval.
pub fn updated(rounds: usize, gap: usize, shares_lockfile: bool) -> Pr {
    let (pr, mut import) = start(
        (0..1_000)
            .map(|index| source(index, "first"))
            .chain([lockfile(0, 0)]),
    );
    import.commit("work", &["main"], [own(0)]);
    for round in 1..=rounds {
        let mut merged = import.advance("main", gap);
        let mut changed = vec![own(round)];
        if shares_lockfile {
            import.commit("main", &[], [lockfile(0, round)]);
            merged.push(lockfile(round - 1, round));
            changed.push(lockfile(round, round));
        }
        import.commit("work", &["work", "main"], merged);
        import.commit("work", &[], changed);
        import.commit("work", &[], [approved(round)]);
    }
    import.run(&pr);
    pr
}

/// In each round the base and the pull request both merge two branches that change one file.
pub fn criss_crossed(rounds: usize) -> Pr {
    let (pr, mut import) = start([lockfile(0, 0)]);
    import.commit("work", &["main"], [own(0)]);
    for round in 1..=rounds {
        import.commit("left", &["main"], [lockfile(round, round - 1)]);
        import.commit("right", &["main"], [lockfile(round - 1, round)]);
        import.commit("main", &["left", "right"], [lockfile(round, round)]);
        import.commit(
            "work",
            &["work", "left", "right"],
            [lockfile(round, round), own(round)],
        );
        import.commit("work", &[], [approved(round)]);
    }
    import.run(&pr);
    pr
}

/// Names of commits that no repository has, in no order.
pub fn lost_heads(count: usize) -> impl Iterator<Item = Option<String>> {
    (1..=count as u32)
        .map(|index| Some(format!("{:08x}", index.wrapping_mul(0x9e37_79b9)).repeat(5)))
}

/// What the fake has served so far.
pub struct Traffic {
    pub git_requests: usize,
    pub bytes: usize,
    pub largest_pack: usize,
}

pub fn traffic(pr: &Pr) -> Traffic {
    let state = pr.github().state();
    assert!(state.filters);
    Traffic {
        git_requests: state
            .requests
            .iter()
            .filter(|request| request.is_git())
            .count(),
        bytes: state.packs.iter().map(Vec::len).sum(),
        largest_pack: state.packs.iter().map(Vec::len).max().unwrap_or(0),
    }
}
