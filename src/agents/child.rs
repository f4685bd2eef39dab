//! Runs one program, within a time and an amount of output.

use std::io::{self, Read, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::formats::envelope::{self, Envelope};
use crate::system::children;

/// A stream of events also holds all that the reviewer read.
pub const REVIEWER_OUTPUT_BYTES: usize = 16 * 1024 * 1024;

/// How often to look whether the child has ended, while its output is open and once it is closed.
const SLOW_POLL: Duration = Duration::from_millis(50);
const FAST_POLL: Duration = Duration::from_millis(2);
/// After so many slow polls of silence, only a daemon can be keeping the output of an ended child open.
const QUIET_POLLS: u32 = 60;
/// How long a program that has printed the end of its run gets to exit.
const GRACE: Duration = Duration::from_secs(10);

#[derive(Clone, Copy)]
pub enum End {
    Exited(ExitStatus),
    /// It was stopped, and may have printed its answer first.
    TimedOut,
    Endless,
}

pub struct Run {
    pub end: End,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

enum Chunk {
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
}

/// When this returns, the child and its process group are gone.
pub fn run(command: &mut Command, input: &str, timeout: Duration) -> Result<Run> {
    let started = Instant::now();
    let mut child = children::spawn_tree(
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped()),
    )?;
    // No thread is joined: a process that has left the group could keep a pipe open for ever.
    let mut stdin = child.stdin.take().context("no standard input")?;
    let input = input.to_owned();
    thread::spawn(move || stdin.write_all(input.as_bytes()));
    let (sender, chunks) = mpsc::sync_channel(16);
    forward(
        child.stdout.take().context("no standard output")?,
        Chunk::Stdout,
        sender.clone(),
    );
    forward(
        child.stderr.take().context("no standard error")?,
        Chunk::Stderr,
        sender,
    );

    let mut stdout = Vec::new();
    let mut stderr = Vec::new();
    let mut status = None;
    let mut quiet_polls = 0;
    let mut last_output = None;
    let end = loop {
        match (chunks.recv_timeout(SLOW_POLL), status) {
            (Ok(Chunk::Stdout(bytes)), _) => {
                stdout.extend(bytes);
                last_output = Some(Instant::now());
            }
            (Ok(Chunk::Stderr(bytes)), _) => stderr.extend(bytes),
            (Err(RecvTimeoutError::Timeout), None) => {}
            (Err(RecvTimeoutError::Timeout), Some(status)) if quiet_polls == QUIET_POLLS => {
                break End::Exited(status);
            }
            (Err(RecvTimeoutError::Timeout), Some(_)) => quiet_polls += 1,
            (Err(RecvTimeoutError::Disconnected), Some(status)) => break End::Exited(status),
            (Err(RecvTimeoutError::Disconnected), None) => thread::sleep(FAST_POLL),
        }
        if stdout.len() + stderr.len() > REVIEWER_OUTPUT_BYTES {
            break End::Endless;
        }
        let has_gone_quiet =
            status.is_none() && last_output.take_if(|last| last.elapsed() > GRACE).is_some();
        if started.elapsed() > timeout || has_gone_quiet && has_answered(&stdout) {
            break status.map_or(End::TimedOut, End::Exited);
        }
        if status.is_none() {
            status = child.try_wait()?;
        }
        if status.is_some() {
            // What it left running would keep the pipes open.
            child.kill_all();
        }
    };
    Ok(Run {
        end,
        stdout,
        stderr,
    })
}

fn has_answered(stdout: &[u8]) -> bool {
    matches!(
        envelope::open(&String::from_utf8_lossy(stdout)),
        Envelope::Answer(_)
    )
}

fn forward(
    mut pipe: impl Read + Send + 'static,
    wrap: fn(Vec<u8>) -> Chunk,
    sender: SyncSender<Chunk>,
) {
    thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        loop {
            match pipe.read(&mut buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Ok(length @ 1..) if sender.send(wrap(buffer[..length].into())).is_ok() => {}
                _ => return,
            }
        }
    });
}
