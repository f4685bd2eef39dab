//! Runs the real binary, and reads what it printed.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

use super::{Report, temporary};

/// Unless it is given a path, `Command` has to fork this whole process to search a changed PATH.
pub fn locate(program: &str) -> PathBuf {
    let folders = std::env::var_os("PATH").unwrap();
    std::env::split_paths(&folders)
        .map(|folder| folder.join(program))
        .find(|file| file.is_file())
        .unwrap_or(program.into())
}

/// One root that signs nothing. A debug build takes longer to read the system's than to do its work.
const ROOTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/support/root.crt");

/// A program that nothing in the developer's environment reaches.
pub fn clean(program: &str) -> Command {
    let mut command = Command::new(locate(program));
    command.env_clear();
    command.env("PATH", std::env::var_os("PATH").unwrap());
    command.env("TMPDIR", &*temporary::ROOT);
    command.envs([
        ("GIT_CONFIG_NOSYSTEM", "1"),
        ("REVIEW_GATE_TIME_SCALE", "0"),
        // `init` writes the same, whichever clone this was built in.
        ("REVIEW_GATE_FROM", ""),
        ("SSL_CERT_FILE", ROOTS),
    ]);
    command
}

pub fn binary(folder: &Path, args: &[&str]) -> Command {
    let mut command = clean(env!("CARGO_BIN_EXE_review-gate"));
    // Without one, the program would look up the developer's home, and carry over the logins there.
    command
        .current_dir(folder)
        .args(args)
        .env("HOME", "/nonexistent");
    command
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn run(command: &mut Command, input: impl AsRef<[u8]>) -> Ran {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // A program that refuses its input may stop reading it.
    let _ = child.stdin.take().unwrap().write_all(input.as_ref());
    let output = child.wait_with_output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(!stderr.contains("panicked"), "{stderr}");
    Ran {
        code: output.status.code().unwrap(),
        stdout,
        stderr,
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(
            self.both().contains(words),
            "no {words:?} in:\n{}",
            self.both()
        );
        self
    }

    pub fn both(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}: {}", self.both()))
    }

    #[track_caller]
    pub fn report(&self) -> Report {
        let report = Report(self.json());
        assert_eq!(
            self.code != 0,
            report.is_blocked(),
            "the exit code follows the report"
        );
        report
    }
}

/// What `validate` says of a file on standard input.
#[track_caller]
pub fn validate(options: &[&str], file: impl AsRef<[u8]>) -> Value {
    let ran = run(
        binary(
            &std::env::temp_dir(),
            &["validate", "-", "--format", "json"],
        )
        .args(options),
        file,
    );
    let json = ran.json();
    assert_eq!(ran.code, i32::from(json["valid"] == false));
    json["files"][0].clone()
}
