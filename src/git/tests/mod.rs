//! The answers of `Repository`, on real git. Each is asked of a full store and of a partial one.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod changes;
mod checkouts;
mod corrections;
mod patches;
mod shallow;

use std::fmt::Debug;
use std::fs;

use super::{Heads, Local, Remote, Run, load};
use crate::history::{At, Repository};
use crate::model::{Config, DEFAULT_PATH, Oid};
use crate::system::retry::RetryPolicy;
use crate::system::scratch::{self, Scratch};

/// The branch `work`, on a `main` that has `shared.txt` with twenty lines.
struct Repo {
    local: Local,
    marks: Vec<Oid>,
    _folder: Scratch,
}

const SETTINGS: &str = "[uploadpack]\nallowFilter = true\nallowAnySHA1InWant = true\n[maintenance]\nauto = false\n\
                        [core]\nlogAllRefUpdates = false\n[pack]\nthreads = 1\n";

fn lines(name: &str) -> String {
    (1..=20).map(|line| format!("{name} {line}\n")).collect()
}

impl Repo {
    fn new() -> Self {
        let folder = scratch::folder().unwrap();
        let mut repo = Self {
            local: Local::create(folder.path()).unwrap(),
            marks: Vec::new(),
            _folder: folder,
        };
        let config = fs::read_to_string(repo.local.root.join(".git/config")).unwrap() + SETTINGS;
        repo.write(".git/config", config)
            .file("shared.txt", lines("line"))
            .git("switch --create work");
        repo
    }

    #[track_caller]
    fn git(&mut self, args: &str) -> &mut Self {
        self.local.git().args(args.split(' ')).run().unwrap();
        self
    }

    fn oid(&self, name: &str) -> Oid {
        self.local.first_of(&[name]).unwrap().unwrap()
    }

    fn commit(&mut self) -> &mut Self {
        self.git("add --all")
            .git("commit --quiet --allow-empty --message step")
    }

    fn write(&mut self, path: &str, content: impl AsRef<[u8]>) -> &mut Self {
        let path = self.local.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    fn file(&mut self, path: &str, content: impl AsRef<[u8]>) -> &mut Self {
        self.write(path, content).commit()
    }

    #[track_caller]
    fn edit(&mut self, path: &str, from: &str, to: &str) -> &mut Self {
        let text = fs::read_to_string(self.local.root.join(path)).unwrap();
        assert!(text.contains(from), "no {from:?} in {text}");
        self.file(path, text.replacen(from, to, 1))
    }

    fn line(&mut self, number: u32, text: &str) -> &mut Self {
        self.edit("shared.txt", &format!("line {number}\n"), text)
    }

    fn on_main(&mut self, steps: impl FnOnce(&mut Self) -> &mut Self) -> &mut Self {
        steps(self.git("switch main")).git("switch work")
    }

    /// Remembers the head, for `ask`.
    fn mark(&mut self) -> &mut Self {
        self.marks.push(self.oid("HEAD"));
        self.git(&format!("branch mark-{}", self.marks.len()))
    }

    /// `question` gets the marked commits, and then the head.
    #[track_caller]
    fn ask<T: PartialEq + Debug>(
        &self,
        question: impl Fn(&dyn Repository, &[At]) -> anyhow::Result<T>,
    ) -> T {
        let heads = Heads {
            base: self.oid("main"),
            head: self.oid("work"),
            replaced: Vec::new(),
            pushed: self.marks.clone(),
        };
        let remote = Remote::new(
            format!("file://{}", self.local.root.display()),
            "",
            RetryPolicy::from_env().unwrap(),
        );
        let partial = remote.download(&heads, &heads.base, None).unwrap();
        let [full, partial] = [self.local.store().unwrap(), partial].map(|store| {
            let (history, repository) =
                load(&store, &heads, &[], &Config::absent(DEFAULT_PATH)).unwrap();
            let commits = self
                .marks
                .iter()
                .chain([&heads.head])
                .map(|oid| history.graph.find(oid).unwrap());
            question(&repository, &commits.collect::<Vec<_>>()).unwrap()
        });
        assert_eq!(full, partial);
        full
    }
}
