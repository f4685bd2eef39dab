//! Runs a project's own commands on a real checkout, and says what each test did.
//!
//! An [`Opening`] checks a commit out and [`Bench::set_up`] installs its dependencies, once. Then any tree can be
//! put in its place, and tested or linted. Each run starts from that tree and what `setup` left.

mod bubblewrap;
mod comparing;
mod ignored;
mod locate;
mod process;
mod reports;
mod room;
mod sandbox;
mod seatbelt;
mod variables;
mod view;

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};

pub use self::comparing::Comparing;
use self::room::{Purpose, Room};
pub use self::sandbox::Sandbox;
use crate::git::{Lender, Local, Store, StoredObjects, TreeCopy, Trust};
use crate::model::{
    CommandRun, Exit, FILES, Oid, REPORT, ReportError, TestCase, TestOutcome, TestRun, Testing,
    WHOLE_COMMAND,
};
use crate::system::{Background, files};

/// Removed when dropped, and on a signal.
pub struct Bench<'a> {
    testing: &'a Testing,
    source: Source<'a>,
    room: Room,
}

/// A bench that is being checked out, while the caller does other work.
pub struct Opening<'a> {
    testing: &'a Testing,
    source: Source<'a>,
    room: Background<Result<Room>>,
}

/// Where the bench's files come from.
struct Source<'a> {
    store: &'a Store,
    /// The commits that are known to be whole and safe to write.
    ready: Vec<Oid>,
}

impl Source<'_> {
    /// Fetches what a partial store lacks, and refuses what is too large or unsafe to write.
    fn make_ready(&mut self, commit: &Oid) -> Result<()> {
        if !self.ready.contains(commit) {
            TreeCopy::plan(self.store, commit, Trust::Trusted)?;
            self.ready.push(commit.clone());
        }
        Ok(())
    }
}

/// What `git commit` made of the checked-out tree, with the user's hooks.
pub enum HookedCommit {
    Refused(CommandRun),
    Made {
        message: String,
        /// Each file that a hook changed, with its content. `None` if it is gone.
        rewritten: Vec<(String, Option<Vec<u8>>)>,
    },
}

impl<'a> Opening<'a> {
    /// `user` lends its settings, tags, submodules and ignored files. Without a `sandbox`, commands can do what the user can.
    pub fn start(
        store: &'a Store,
        user: Option<&Local>,
        testing: &'a Testing,
        sandbox: Option<&Sandbox>,
        commit: &Oid,
    ) -> Result<Self> {
        let user = user.filter(|user| user.has_work_tree);
        let mut ready = Vec::new();
        if let Some(user) = user.filter(|_| !store.is_partial()) {
            ready.extend(user.first_of(&["HEAD"])?);
        }
        let mut source = Source { store, ready };
        source.make_ready(commit)?;

        let objects = StoredObjects::of(store)?;
        let lender = user.map(Lender::new).transpose()?;
        let settings = testing.clone();
        let sandbox = sandbox.cloned();
        let tree = store.tree_of(commit)?;
        let commit = commit.clone();
        let check_out = move || Room::check_out(objects, lender, settings, sandbox, commit, tree);
        Ok(Self {
            testing,
            source,
            room: Background::start(check_out),
        })
    }

    /// For when a command will soon run. The user's ignored files are taken as they are then.
    pub fn furnish(self) -> Self {
        let checking_out = self.room;
        let room = Background::start(|| {
            let mut room = checking_out.wait()?;
            room.furnish()?;
            Ok(room)
        });
        Self { room, ..self }
    }

    pub fn finish(self) -> Result<Bench<'a>> {
        let Self {
            testing,
            source,
            room,
        } = self.furnish();
        Ok(Bench {
            testing,
            source,
            room: room.wait()?,
        })
    }
}

impl Bench<'_> {
    /// The next runs are of `tree`. Git's `HEAD` is `commit`.
    pub fn check_out(&mut self, commit: &Oid, tree: &Oid) -> Result<()> {
        self.source.make_ready(commit)?;
        self.room.choose(commit, tree);
        Ok(())
    }

    /// Removes it while the caller does other work.
    pub fn close(self) -> Background<()> {
        let room = self.room;
        Background::start(|| drop(room))
    }

    /// `None` if there is no `setup`. What it leaves is there for every later run.
    pub fn set_up(&mut self) -> Result<Option<CommandRun>> {
        let Some(words) = &self.testing.setup else {
            return Ok(None);
        };
        self.room.reset()?;
        let run = self.run(words, "", Purpose::Setup, self.testing.time_limit())?;
        self.room.keep_setup()?;
        Ok(Some(run))
    }

    /// `None` if there is no `lint`.
    pub fn lint(&mut self) -> Result<Option<CommandRun>> {
        let Some(words) = &self.testing.lint else {
            return Ok(None);
        };
        self.room.reset()?;
        self.run(words, "", Purpose::Test, self.testing.time_limit())
            .map(Some)
    }

    /// Runs these test files, or all tests if there are none or the command has no place for them.
    pub fn test(&mut self, files: &[String], limit: Duration) -> Result<TestRun> {
        let testing = self.testing;
        let words = testing
            .command
            .as_ref()
            .context("there is no test command")?;
        self.room.reset()?;
        let places = reports::Places {
            given: self.room.report_path(),
            root: self.room.written(),
            glob: testing.report.as_deref(),
        };
        places.clear()?;
        let words = fill_in(words, &places.given, files, &testing.folder)?;
        let limit = limit.min(testing.time_limit());
        let tracked = self.room.list_tracked();
        let command = self.run(&words, &testing.folder, Purpose::Test, limit)?;
        let cases = match command.exit {
            // A runner that was stopped may have reported only a part.
            Exit::TimedOut => Ok(Vec::new()),
            exit if !testing.has_report() => Ok(vec![whole_command(exit)]),
            _ => self.reported(&places, &tracked.wait()?),
        };
        Ok(TestRun {
            command,
            report_error: cases.as_ref().err().cloned(),
            cases: cases.unwrap_or_default(),
        })
    }

    fn reported(
        &self,
        places: &reports::Places,
        tracked: &[String],
    ) -> Result<Vec<TestCase>, ReportError> {
        let mut cases = places.read()?;
        let root = files::name(self.room.seen_root());
        let read = |path: &str| self.room.read_tracked(path);
        locate::Locator::new(tracked, &root, &self.testing.folder, &read).place(&mut cases);
        Ok(cases)
    }

    /// Commits the checked-out tree in the bench. Hooks can run the tree's code, so they run where tests do.
    pub fn commit(&mut self, message: &str) -> Result<HookedCommit> {
        self.room.reset()?;
        let tree = self.room.tree().to_string();
        let options = [
            "commit",
            "--quiet",
            "--allow-empty",
            "--no-gpg-sign",
            "--message",
            message,
        ];
        let committed = self.run(&git(&options), "", Purpose::Test, self.testing.time_limit())?;
        if committed.exit != Exit::Success {
            return Ok(HookedCommit::Refused(committed));
        }
        let message = self.ask_git(&["log", "-1", "--format=%B"])?;
        let changed =
            self.ask_git(&["diff", "--name-only", "--no-renames", "-z", &tree, "HEAD"])?;
        let paths = changed.split('\0').filter(|path| !path.is_empty());
        let rewritten = paths.map(|path| (path.to_owned(), self.room.read_written(path)));
        Ok(HookedCommit::Made {
            message,
            rewritten: rewritten.collect(),
        })
    }

    /// What the bench's own git prints. The code under test may have had a hand in it.
    fn ask_git(&mut self, arguments: &[&str]) -> Result<String> {
        let mut command = self.room.command(&git(arguments), "", Purpose::Test)?;
        process::output(&mut command).context("cannot read the commit that the hooks made")
    }

    fn run(
        &mut self,
        words: &[String],
        folder: &str,
        purpose: Purpose,
        limit: Duration,
    ) -> Result<CommandRun> {
        let mut command = self.room.command(words, folder, purpose)?;
        process::run(&mut command, words, limit)
    }
}

fn git(arguments: &[&str]) -> Vec<String> {
    let words = ["git"].iter().chain(arguments);
    words.map(|word| word.to_string()).collect()
}

fn whole_command(exit: Exit) -> TestCase {
    let outcome = match exit {
        Exit::Success => TestOutcome::Passed,
        Exit::Failure | Exit::TimedOut => TestOutcome::Failed,
    };
    TestCase::new("", WHOLE_COMMAND, outcome)
}

/// `files` are from the repository's root, and the command runs in `folder`.
fn fill_in(words: &[String], report: &Path, files: &[String], folder: &str) -> Result<Vec<String>> {
    let mut arguments = Vec::new();
    for file in files {
        let Ok(inside) = Path::new(file).strip_prefix(folder) else {
            continue;
        };
        // A runner would take `-p` for an option, and pytest takes `@file` for a list of them.
        let name = files::name(inside);
        let is_option = name.starts_with(['-', '@', '+']);
        arguments.push(if is_option { format!("./{name}") } else { name });
    }
    let for_a_shell = shlex::try_join(arguments.iter().map(String::as_str))?;
    let mut filled = Vec::new();
    for word in words {
        if word == FILES {
            filled.extend(arguments.iter().cloned());
        } else {
            let word = word.replace(REPORT, &report.to_string_lossy());
            filled.push(word.replace(FILES, &for_a_shell));
        }
    }
    Ok(filled)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_one_argument_and_never_an_option() {
        let strings = |words: &[&str]| Vec::from_iter(words.iter().map(|word| word.to_string()));
        let words = strings(&["t", "--xml={report}", "{files}", "t {files}"]);
        let fill = |files| fill_in(&words, Path::new("/r"), &strings(files), "web").unwrap();
        assert_eq!(fill(&[]), ["t", "--xml=/r", "t "]);
        assert_eq!(
            fill(&["web/a b;c", "web/-p", "api/t.py"]),
            ["t", "--xml=/r", "a b;c", "./-p", "t 'a b;c' ./-p"]
        );
    }
}
