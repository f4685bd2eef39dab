//! Runs one of the project's commands within its time, and shows that it is still at work.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::agents::Secrets;
use crate::model::{CommandRun, Exit, limits};
use crate::system::{children, console, scratch};
use crate::text::untrusted::{self, cut};

/// Of the end of what it printed.
const KEPT_BYTES: u64 = 64 * 1024;
const LONGEST_POLL: Duration = Duration::from_millis(50);
/// Between two lines of progress in a log.
const NOTE_EVERY: Duration = Duration::from_secs(30);

/// `words` name it for the user. When this returns, all that it started is gone.
pub fn run(command: &mut Command, words: &[String], limit: Duration) -> Result<CommandRun> {
    let folder = scratch::folder()?;
    let path = folder.write("output", "")?;
    // A file, since a daemon would keep a pipe open.
    let output = File::options().append(true).open(&path)?;
    command.stdout(output.try_clone()?).stderr(output);
    let mut printed = File::open(&path)?;
    let started = Instant::now();
    let (exit, mut remark) = match children::spawn_tree(command.stdin(Stdio::null())) {
        Ok(mut child) => wait(&mut child, &mut printed, words, limit)?,
        Err(error) => (Exit::Failure, cannot_start(words, &error)),
    };
    let end = tail(&mut printed, KEPT_BYTES)?;
    if end.starts_with("bwrap: execvp ") && end.contains("No such file") {
        remark = cannot_start(words, &io::ErrorKind::NotFound.into());
    }
    let log = format!("{end}\n{remark}");
    Ok(CommandRun {
        exit,
        log: without_secrets(log.trim()),
        time: started.elapsed(),
    })
}

/// What a short command prints, if it succeeds.
pub fn output(command: &mut Command) -> Result<String> {
    let mut printed = scratch::file()?;
    let mut errors = scratch::file()?;
    command
        .stdout(printed.try_clone()?)
        .stderr(errors.try_clone()?);
    let status = children::spawn(command.stdin(Stdio::null()))?.wait()?;
    ensure!(
        status.success(),
        untrusted::line(tail(&mut errors, 1_000)?.trim())
    );
    Ok(tail(&mut printed, limits::PATCH_BYTES as u64)?)
}

fn cannot_start(words: &[String], error: &io::Error) -> String {
    let name = words.first().map_or("", String::as_str);
    match error.kind() {
        io::ErrorKind::NotFound => {
            format!("`{name}` was not found. Install it, or put its folder on PATH.")
        }
        _ => format!("`{name}` cannot start: {error}."),
    }
}

/// Also gives what the log should say of how it ended.
fn wait(
    child: &mut children::Supervised,
    printed: &mut File,
    words: &[String],
    limit: Duration,
) -> Result<(Exit, String)> {
    let started = Instant::now();
    let mut progress = Progress::new(words);
    loop {
        if let Some(status) = child.try_wait()? {
            let exit = if status.success() {
                Exit::Success
            } else {
                Exit::Failure
            };
            return Ok((exit, String::new()));
        }
        let elapsed = started.elapsed();
        if elapsed > limit {
            let remark = format!("It was stopped after {} s.", limit.as_secs());
            return Ok((Exit::TimedOut, remark));
        }
        if printed.metadata()?.len() > limits::TEST_OUTPUT_BYTES {
            let most = limits::TEST_OUTPUT_BYTES >> 20;
            let remark = format!("It printed more than {most} MiB, and was stopped.");
            return Ok((Exit::Failure, remark));
        }
        progress.show(elapsed, printed)?;
        std::thread::sleep((elapsed / 10).clamp(Duration::from_millis(1), LONGEST_POLL));
    }
}

/// A spinner on a terminal, and else a line now and then. Both show the command's last line.
struct Progress {
    name: String,
    spinner: ProgressBar,
    next: Duration,
}

impl Progress {
    fn new(words: &[String]) -> Self {
        let style =
            ProgressStyle::with_template("{spinner} {prefix} ({elapsed_precise}) {wide_msg}");
        let name = cut(&untrusted::line(&words.join(" ")), 40);
        let spinner = ProgressBar::new_spinner()
            .with_style(style.expect("a fixed template is valid"))
            .with_prefix(name.clone())
            .with_finish(ProgressFinish::AndClear);
        let next = if spinner.is_hidden() {
            NOTE_EVERY
        } else {
            Duration::from_millis(300)
        };
        Self {
            name,
            spinner,
            next,
        }
    }

    fn show(&mut self, elapsed: Duration, printed: &mut File) -> Result<()> {
        if elapsed < self.next {
            return Ok(());
        }
        let end = without_secrets(&tail(printed, 2_000)?);
        let last = end.lines().rfind(|line| !line.trim().is_empty());
        let last = untrusted::tail(last.unwrap_or_default(), 100);
        if self.spinner.is_hidden() {
            let seconds = elapsed.as_secs();
            console::complain(&format!(
                "`{}` has run for {seconds} s: {last}\n",
                self.name
            ));
            self.next += NOTE_EVERY;
        } else {
            self.spinner.set_message(untrusted::line(last));
            self.spinner.tick();
            self.next += Duration::from_millis(120);
        }
        Ok(())
    }
}

fn tail(file: &mut File, most_bytes: u64) -> io::Result<String> {
    let length = file.metadata()?.len();
    file.seek(SeekFrom::Start(length.saturating_sub(most_bytes)))?;
    let mut bytes = Vec::new();
    file.take(most_bytes).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Also without colours.
fn without_secrets(text: &str) -> String {
    let plain = anstream::adapter::strip_str(text).to_string();
    let secrets = Secrets::inherited(std::iter::empty(), |_| false);
    untrusted::lines(&console::concealed(&secrets.mask_plain(&plain)))
}
