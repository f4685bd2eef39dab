//! Runs the real binary, and reads what it printed.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

/// Unless it is given a path, `Command` has to fork this whole process to search a changed PATH.
fn locate(program: &str) -> PathBuf {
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
    command
        .env_clear()
        .envs(std::env::vars().filter(|(name, _)| ["PATH", "TMPDIR"].contains(&name.as_str())));
    command.envs([
        ("GIT_CONFIG_NOSYSTEM", "1"),
        ("REVIEW_GATE_TIME_SCALE", "0"),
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

/// A string, or the empty one for `null`.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub struct Report(pub Value);

impl Report {
    pub fn status(&self) -> &str {
        text(&self.0["status"])
    }

    pub fn is_blocked(&self) -> bool {
        self.0["blocked"].as_bool().unwrap()
    }

    pub fn gates(&self) -> &[Value] {
        self.0["gates"].as_array().unwrap()
    }

    /// The first gate.
    pub fn gate(&self) -> &Value {
        &self.0["gates"][0]
    }

    /// The value of `key` in each entry of the first gate's `list`.
    pub fn each(&self, list: &str, key: &str) -> Vec<&str> {
        self.gate()[list]
            .as_array()
            .into_iter()
            .flatten()
            .map(|entry| text(&entry[key]))
            .collect()
    }

    pub fn diagnostics(&self) -> impl Iterator<Item = &Value> {
        self.gates()
            .iter()
            .chain([&self.0])
            .flat_map(|holder| holder["diagnostics"].as_array().unwrap())
    }

    /// The status, and the first gate's next mode or "".
    #[track_caller]
    pub fn is(self, status: &str, next: &str) -> Self {
        assert_eq!(
            (self.status(), text(&self.gate()["next_mode"])),
            (status, next),
            "{:#}",
            self.0
        );
        self
    }

    #[track_caller]
    pub fn codes(self, codes: &[&str]) -> Self {
        assert_eq!(
            self.diagnostics()
                .map(|found| text(&found["code"]))
                .collect::<Vec<_>>(),
            codes,
            "{:#}",
            self.0
        );
        self
    }

    #[track_caller]
    pub fn rounds(self, modes: &[&str]) -> Self {
        assert_eq!(self.each("rounds", "mode"), modes, "{:#}", self.0);
        self
    }

    /// The comment that the report offers for `verb`, with a reason filled in.
    #[track_caller]
    pub fn offer(&self, verb: &str) -> Option<String> {
        let commands = self
            .gates()
            .iter()
            .chain([&self.0])
            .filter_map(|holder| holder["next"]["commands"].as_array());
        let offer = commands
            .flatten()
            .map(text)
            .find(|command| command.starts_with(&format!("/review-gate {verb} ")));
        offer.map(|command| command.replace("<reason>", "agreed with the team"))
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
