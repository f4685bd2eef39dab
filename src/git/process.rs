//! Starting git, once or as a process that answers many questions.

use std::io::{BufReader, Read, Seek, Write};
use std::process::{ChildStdin, ChildStdout, Command, Output, Stdio};

use anyhow::{Context, Result, anyhow, bail};

use crate::model::Oid;
use crate::system::children::{self, Supervised};
use crate::system::scratch;

const NOT_FOUND: &str = "cannot start git. Install git 2.38 or later, and put it on PATH";

pub fn git() -> Command {
    let mut command = Command::new("git");
    command.envs([
        ("LC_ALL", "C"),
        ("GIT_NO_REPLACE_OBJECTS", "1"),
        ("GIT_TERMINAL_PROMPT", "0"),
    ]);
    command
}

/// A git that no configuration, attribute, hook or variable of the user's reaches.
pub fn isolated() -> Command {
    const KEPT: [&str; 5] = [
        "GIT_SSL_",
        "GIT_PROXY_SSL_",
        "GIT_EXEC_PATH",
        "GIT_TERMINAL_PROMPT",
        "GIT_NO_REPLACE_",
    ];
    let mut command = git();
    let is_dropped =
        |name: &str| name.starts_with("GIT_") && !KEPT.iter().any(|kept| name.starts_with(kept));
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_dropped)) {
        command.env_remove(name);
    }
    command.envs([
        ("GIT_CONFIG_NOSYSTEM", "1"),
        ("GIT_CONFIG_GLOBAL", "/dev/null"),
        ("GIT_ATTR_NOSYSTEM", "1"),
    ]);
    for role in ["AUTHOR", "COMMITTER"] {
        command.env(format!("GIT_{role}_NAME"), "review-gate");
        command.env(format!("GIT_{role}_EMAIL"), "review-gate@example.invalid");
    }
    // It writes only to repositories that are thrown away, so a fetch need not wait for the disk.
    command.args(["-c", "core.fsync=none"]);
    command.args([
        "-c",
        "core.attributesFile=/dev/null",
        "-c",
        "core.excludesFile=/dev/null",
        "--literal-pathspecs",
    ]);
    command
}

/// The version of a git that lacks options which we use.
fn outdated_version() -> Option<String> {
    let printed = git().arg("version").attempt(b"").ok()?.stdout;
    let text = String::from_utf8_lossy(&printed);
    let numbers = text
        .split(|c: char| !c.is_ascii_digit())
        .filter_map(|number| number.parse().ok());
    let version: Vec<u32> = numbers.take(2).collect();
    let is_outdated = version.len() == 2 && version[..] < [2, 38][..];
    is_outdated.then(|| text.trim().into())
}

pub trait Run {
    /// Whatever its exit code.
    fn attempt(&mut self, input: &[u8]) -> Result<Output>;

    /// For a git that may run the user's helpers, which may ask for a passphrase.
    fn feed_interactively(&mut self, input: &[u8]) -> Result<Vec<u8>>;

    fn feed(&mut self, input: &[u8]) -> Result<Vec<u8>> {
        succeeded(self.attempt(input)?)
    }

    fn run(&mut self) -> Result<Vec<u8>> {
        self.feed(b"")
    }
}

impl Run for Command {
    fn attempt(&mut self, input: &[u8]) -> Result<Output> {
        finish(Started::new(self)?.0, input)
    }

    fn feed_interactively(&mut self, input: &[u8]) -> Result<Vec<u8>> {
        let child =
            children::spawn_interactive(piped(self).stderr(Stdio::piped())).context(NOT_FOUND)?;
        succeeded(finish(child, input)?)
    }
}

/// A git that has no input, and runs while we do something else.
pub struct Started(Supervised);

impl Started {
    pub fn new(command: &mut Command) -> Result<Self> {
        let child = children::spawn(piped(command).stderr(Stdio::piped()));
        child.context(NOT_FOUND).map(Self)
    }

    /// Whatever its exit code.
    pub fn output(self) -> Result<Output> {
        finish(self.0, b"")
    }
}

fn piped(command: &mut Command) -> &mut Command {
    tracing::debug!("git {:?}", command.get_args().collect::<Vec<_>>());
    command.stdin(Stdio::piped()).stdout(Stdio::piped())
}

fn finish(mut child: Supervised, input: &[u8]) -> Result<Output> {
    let (Some(mut stdin), Some(mut out), Some(mut errors)) =
        (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        bail!(NOT_FOUND);
    };
    let mut stdout = Vec::new();
    let mut stderr = Vec::new();
    std::thread::scope(|scope| {
        if input.is_empty() {
            drop(stdin);
        } else {
            // If git stops reading, its exit code says why.
            scope.spawn(move || stdin.write_all(input));
        }
        scope.spawn(|| errors.read_to_end(&mut stderr));
        out.read_to_end(&mut stdout)
    })?;
    Ok(Output {
        status: child.wait()?,
        stdout,
        stderr,
    })
}

fn succeeded(output: Output) -> Result<Vec<u8>> {
    if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(failure(&output.stderr))
    }
}

pub fn failure(stderr: &[u8]) -> anyhow::Error {
    let said = String::from_utf8_lossy(stderr);
    let error = anyhow!("git: {}", said.trim());
    if is_out_of_room(&said) {
        return error.context(scratch::advice());
    }
    // An old git refuses the options that it lacks, so a run that works need not ask.
    match outdated_version() {
        Some(version) => error.context(format!("{version} is too old. Install git 2.38 or later")),
        None => error,
    }
}

pub fn is_out_of_room(said: &str) -> bool {
    [
        "No space left on device",
        "Out of diskspace",
        "uota exceeded",
    ]
    .iter()
    .any(|sign| said.contains(sign))
}

pub fn oid(output: &[u8]) -> Result<Oid> {
    Oid::parse(String::from_utf8_lossy(output).trim()).context("git printed no object name")
}

/// One on each line.
pub fn oids(output: &[u8]) -> Result<Vec<Oid>> {
    output
        .split_inclusive(|byte| *byte == b'\n')
        .map(oid)
        .collect()
}

/// A git that keeps reading requests from its standard input.
pub struct Server {
    child: Supervised,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
    errors: std::fs::File,
}

impl Server {
    pub fn start(command: &mut Command) -> Result<Self> {
        let errors = scratch::file()?;
        let mut child =
            children::spawn(piped(command).stderr(errors.try_clone()?)).context(NOT_FOUND)?;
        let (requests, replies) = child
            .stdin
            .take()
            .zip(child.stdout.take())
            .context(NOT_FOUND)?;
        Ok(Self {
            child,
            requests,
            replies: BufReader::with_capacity(1 << 16, replies),
            errors,
        })
    }

    pub fn ask<T>(
        &mut self,
        request: impl AsRef<[u8]>,
        read: impl FnOnce(&mut BufReader<ChildStdout>) -> Result<T>,
    ) -> Result<T> {
        let Self {
            child,
            requests,
            replies,
            errors,
        } = self;
        let request = request.as_ref();
        let mut send = move || drop(requests.write_all(request));
        let reply = std::thread::scope(|scope| {
            // A long request would fill its pipe while git waits for us to read.
            if request.len() < 4096 {
                send()
            } else {
                drop(scope.spawn(send))
            }
            read(replies).inspect_err(|_| child.kill_all())
        });
        reply.map_err(|error| {
            let mut said = Vec::new();
            match errors.rewind().and_then(|()| errors.read_to_end(&mut said)) {
                Ok(1..) => error.context(failure(&said)),
                _ => error,
            }
        })
    }
}
