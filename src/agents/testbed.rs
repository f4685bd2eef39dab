//! A fresh copy of the head, in which a project's own commands run with no key and no token.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result};

use super::Secrets;
use super::child::{self, End, REVIEWER_OUTPUT_BYTES};
use super::environment::Environment;
use super::launch::{isolated, locate};
use crate::git::{Store, TreeCopy, Trust};
use crate::model::Oid;
use crate::system::scratch::{self, Scratch};
use crate::text::untrusted;

/// Removed when dropped, and on a signal.
pub struct Testbed {
    tree: PathBuf,
    environment: Environment,
    deadline: Instant,
    /// The time that the files which were last put in place carry.
    stamp: SystemTime,
    folder: Scratch,
}

pub enum TestRun {
    Passed,
    /// With what it printed, masked.
    Failed(String),
    TimedOut(String),
}

impl Testbed {
    pub fn make(store: &Store, head: &Oid, timeout: Duration) -> Result<Self> {
        let folder = scratch::folder()?;
        let tree = std::path::absolute(folder.path())?.join("tested");
        TreeCopy::plan(store, head, Trust::Trusted)?.write(&tree)?;
        let (environment, deadline) = (Environment::for_tests(&tree), Instant::now() + timeout);
        Ok(Self {
            tree,
            environment,
            deadline,
            stamp: SystemTime::now(),
            folder,
        })
    }

    /// Each file's path, its content or `None` to delete it, and whether it is executable.
    pub fn put<'a>(
        &mut self,
        files: impl Iterator<Item = (&'a str, Option<&'a [u8]>, bool)>,
    ) -> Result<()> {
        let mut files = files.peekable();
        if files.peek().is_none() {
            return Ok(());
        }
        // Python takes a file of the same size and second for the one that it has compiled.
        self.stamp = SystemTime::now().max(self.stamp + Duration::from_secs(1));
        for (name, content, is_executable) in files {
            let path = self.tree.join(name);
            // A test may have put anything there, or nothing.
            let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
            let Some(content) = content else { continue };
            // A file that the rest of the patch deletes may stand where this one's folder goes.
            for folder in Path::new(name).ancestors().skip(1) {
                let _ = fs::remove_file(self.tree.join(folder));
            }
            let write = || {
                fs::create_dir_all(path.parent().unwrap_or(&self.tree))?;
                let mut options = File::options();
                #[cfg(unix)]
                std::os::unix::fs::OpenOptionsExt::mode(
                    &mut options,
                    if is_executable { 0o755 } else { 0o644 },
                );
                let mut file = options.write(true).create_new(true).open(&path)?;
                file.write_all(content)?;
                file.set_modified(self.stamp)
            };
            write().with_context(|| {
                format!(
                    "cannot write {} in the tests' copy",
                    untrusted::quoted(name)
                )
            })?;
        }
        Ok(())
    }

    /// `words` are a program and its arguments. One that cannot start has failed, as it would in a shell.
    pub fn run(&self, words: &[String]) -> TestRun {
        let Some((name, arguments)) = words.split_first() else {
            return TestRun::Passed;
        };
        let Some(program) = locate(name, &self.tree, &self.environment) else {
            return TestRun::Failed(format!("`{name}` was not found."));
        };
        let mut command = isolated(&program, &self.tree, self.folder.path(), &self.environment);
        let run = match child::run(
            command.args(arguments),
            "",
            self.deadline.saturating_duration_since(Instant::now()),
        ) {
            Ok(run) => run,
            Err(error) => {
                return TestRun::Failed(format!("`{name}` cannot start: {}.", error.root_cause()));
            }
        };
        // Cargo says on standard error what it builds, and on standard output what failed.
        let printed = [run.stderr, run.stdout]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
            .join("\n");
        let printed =
            || Secrets::inherited(std::iter::empty(), |_| false).mask_plain(printed.trim());
        match run.end {
            End::Exited(status) if status.success() => TestRun::Passed,
            End::Exited(_) => TestRun::Failed(printed()),
            End::Endless => TestRun::Failed(format!(
                "It printed more than {} MiB, and was stopped.",
                REVIEWER_OUTPUT_BYTES >> 20
            )),
            End::TimedOut => TestRun::TimedOut(printed()),
        }
    }
}
