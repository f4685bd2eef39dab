//! A pull request in a real repository, built one commit a step.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use serde_json::Value;
use tempfile::TempDir;

use super::fake::Fake;
use super::{Ran, Report, binary, clean, refs, review, run, temporary};

pub const REVIEW: &str = ".reviews/code-review/059.md";

/// The branch `work`, to be merged into `main`.
pub struct Pr {
    folder: TempDir,
    /// Makes each text and file new.
    steps: u32,
    replaced: Vec<String>,
    github: OnceCell<Fake>,
}

impl Pr {
    pub fn new() -> Self {
        Self::with_config("")
    }

    pub fn with_config(config: &str) -> Self {
        Self::init(config, "sha1")
    }

    pub fn init(config: &str, hash: &str) -> Self {
        let mut pr = Self {
            folder: temporary::folder(),
            steps: 0,
            replaced: Vec::new(),
            github: OnceCell::new(),
        };
        pr.create_repository(hash);
        if !config.is_empty() {
            pr.write(".github/review-gate.toml", config);
        }
        let shared: String = (1..=20).map(|line| format!("line {line}\n")).collect();
        pr.file("shared.txt", shared);
        refs::write(&pr.root(), "refs/heads/work", &pr.head());
        refs::write(&pr.root(), "HEAD", "ref: refs/heads/work");
        pr
    }

    /// Git makes the first one of each hash, and the others take its configuration.
    fn create_repository(&mut self, hash: &str) {
        static CONFIGS: Mutex<BTreeMap<String, String>> = Mutex::new(BTreeMap::new());
        for folder in ["objects/info", "objects/pack", "refs/heads", "refs/tags"] {
            fs::create_dir_all(self.root().join(".git").join(folder)).unwrap();
        }
        let mut configs = CONFIGS.lock().unwrap();
        let config = configs.entry(hash.into()).or_insert_with(|| {
            self.git(&["init", "--template=", &format!("--object-format={hash}")]);
            self.read(".git/config")
        });
        self.write(".git/config", config);
        self.write(".git/HEAD", "ref: refs/heads/main\n");
    }

    pub fn root(&self) -> PathBuf {
        self.outside("shop")
    }

    /// A path beside the repository.
    pub fn outside(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn git_command(&self, args: &[&str]) -> Command {
        let mut git = clean("git");
        for role in ["AUTHOR", "COMMITTER"] {
            let values = [
                ("NAME", "Agent"),
                ("EMAIL", "agent@example.invalid"),
                ("DATE", "2026-01-01T00:00:00Z"),
            ];
            git.envs(values.map(|(name, value)| (format!("GIT_{role}_{name}"), value)));
        }
        git.current_dir(self.root())
            .args([
                "-c",
                "maintenance.auto=false",
                "-c",
                "core.logAllRefUpdates=false",
            ])
            .args(args);
        git
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        run(&mut self.git_command(args), "")
            .exits(0)
            .stdout
            .trim_end()
            .into()
    }

    pub fn head(&self) -> String {
        refs::resolve(&self.root(), "HEAD")
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root().join(path)).unwrap()
    }

    pub fn write(&mut self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &mut Self {
        let path = self.root().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn step(&mut self) -> u32 {
        self.steps += 1;
        self.steps
    }

    pub fn commit(&mut self) -> &mut Self {
        let message = format!("Step {}", self.step());
        #[cfg(unix)]
        if super::plain_commit::try_commit(&self.root(), &message) {
            return self;
        }
        self.git(&["add", "--all"]);
        self.then(&["commit", "--quiet", "--allow-empty", "--message", &message])
    }

    #[track_caller]
    pub fn then(&mut self, args: &[&str]) -> &mut Self {
        self.git(args);
        self
    }

    pub fn file(&mut self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &mut Self {
        self.write(path, content).commit()
    }

    pub fn edit(&mut self, path: &str, from: &str, to: &str) -> &mut Self {
        let text = self.read(path);
        assert!(text.contains(from), "no {from:?} in {text}");
        self.file(path, text.replacen(from, to, 1))
    }

    pub fn remove(&mut self, path: &str) -> &mut Self {
        self.then(&["rm", "-r", path]).commit()
    }

    pub fn code(&mut self) -> &mut Self {
        let step = self.step();
        self.file(format!("src/{step}.rs"), format!("// Source {step}\n"))
    }

    pub fn review_at(&mut self, path: &str, payload: &Value) -> &mut Self {
        let title = format!("Review {}", self.step());
        self.file(path, review::markdown(&title, payload))
    }

    pub fn review(&mut self, payload: &Value) -> &mut Self {
        self.review_at(REVIEW, payload)
    }

    pub fn approve(&mut self) -> &mut Self {
        self.review(&review::approval())
    }

    pub fn reject(&mut self) -> &mut Self {
        self.review(&review::rejection())
    }

    pub fn expand(&mut self) -> &mut Self {
        self.review(&review::expansion())
    }

    /// Three rejections, each after a change.
    pub fn close(&mut self) -> &mut Self {
        self.code()
            .reject()
            .code()
            .reject()
            .code()
            .review(&review::last_rejection())
    }

    pub fn broken(&mut self) -> &mut Self {
        let step = self.step();
        self.file(
            REVIEW,
            format!(
                "# Review {step}\n\n```{}\n{{\"verdict\": APPROVED}}\n```\n",
                review::FORMAT
            ),
        )
    }

    pub fn on_main(&mut self, steps: impl FnOnce(&mut Self) -> &mut Self) -> &mut Self {
        steps(self.then(&["switch", "main"])).then(&["switch", "work"])
    }

    /// GitHub's "Update branch", after the base has moved.
    pub fn update_branch(&mut self) -> &mut Self {
        self.on_main(Self::code)
            .then(&["merge", "--no-edit", "--no-ff", "main"])
    }

    pub fn force_push(&mut self, rewrite: impl FnOnce(&mut Self) -> &mut Self) -> &mut Self {
        let before = self.head();
        self.github
            .get()
            .inspect(|github| github.state().force_pushed(before.clone()));
        self.replaced.push(before);
        rewrite(self)
    }

    pub fn rebase(&mut self) -> &mut Self {
        self.on_main(Self::code)
            .force_push(|pr| pr.then(&["rebase", "main"]))
    }

    pub fn squash(&mut self) -> &mut Self {
        let base = self.git(&["merge-base", "main", "HEAD"]);
        self.force_push(|pr| pr.then(&["reset", "--soft", &base]).commit())
    }

    /// Force-pushes the branch back to its base.
    pub fn start_over(&mut self) -> &mut Self {
        self.force_push(|pr| pr.then(&["reset", "--hard", "main"]))
    }

    /// The fake that hosts this as pull request 1.
    pub fn github(&self) -> &Fake {
        self.github
            .get_or_init(|| Fake::start(self.root(), &self.replaced))
    }

    /// A maintainer's comment.
    pub fn comment(&mut self, body: &str) -> &mut Self {
        self.github().comment("maintainer", body);
        self
    }

    /// The command for the first gate's latest review at the head.
    pub fn command(&self, verb: &str) -> String {
        let id = if verb == "override" {
            ""
        } else {
            &self.check().gate()["review_id"]
                .to_string()
                .replace('"', " ")
        };
        format!(
            "/review-gate {verb} {} {} agreed with the team",
            id.trim(),
            self.head()
        )
    }

    pub fn decide(&mut self, verb: &str) -> &mut Self {
        let command = self.command(verb);
        self.comment(&command)
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        run(&mut binary(&self.root(), args), "")
    }

    /// A command that sees the force-pushes, and the decisions if there is a fake.
    pub fn informed(&self, args: &[&str], input: &str) -> Ran {
        let mut command = binary(&self.root(), args);
        match self.github.get() {
            Some(github) if args.contains(&"--pr") => command.envs(github.variables()),
            Some(github) => command.envs(github.variables()).args(["--pr", "1"]),
            None => command.args(
                self.replaced
                    .iter()
                    .flat_map(|head| ["--previous-head", head]),
            ),
        };
        run(&mut command, input)
    }

    pub fn check(&self) -> Report {
        self.informed(&["check", "--head", "HEAD", "--format", "json"], "")
            .report()
    }

    pub fn markdown(&self) -> String {
        self.informed(&["check", "--head", "HEAD", "--format", "markdown"], "")
            .stdout
    }
}
