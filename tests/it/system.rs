//! Signals, the temporary folder, and a refused download.

use std::io::Read;
use std::net::TcpListener;
use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::fake::{Fault, Injection};
use crate::support::{Pr, binary, run};

/// A background job ignores Ctrl-C, and so does all that it starts.
pub fn is_ignored_here(signal: Signal) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status
        .lines()
        .find_map(|line| line.strip_prefix("SigIgn:"))
        .unwrap_or("0");
    u64::from_str_radix(mask.trim(), 16).unwrap() & (1 << (signal.as_raw() - 1)) != 0
}

#[test]
fn a_signal_leaves_no_temporary_folder_and_no_git() {
    let mut pr = Pr::new();
    pr.code();
    for signal in [Signal::TERM, Signal::INT, Signal::HUP]
        .into_iter()
        .filter(|signal| !is_ignored_here(*signal))
    {
        let temporary = tempfile::tempdir().unwrap();
        let silent = TcpListener::bind("127.0.0.1:0").unwrap();
        let mut job = pr.pushed().env(
            "GITHUB_SERVER_URL",
            &format!("http://{}", silent.local_addr().unwrap()),
        );
        job.command
            .env("TMPDIR", temporary.path())
            .env("REVIEW_GATE_TIMEOUT", "3600")
            .stdout(Stdio::null());
        let mut action = job.command.spawn().unwrap();
        let (mut git, _) = silent.accept().unwrap();
        assert_eq!(temporary.path().read_dir().unwrap().count(), 1);

        kill_process(Pid::from_child(&action), signal).unwrap();
        assert_eq!(action.wait().unwrap().code(), Some(128 + signal.as_raw()));
        assert_eq!(temporary.path().read_dir().unwrap().count(), 0);
        git.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        git.read_to_end(&mut Vec::new()).expect("git hangs up");
    }
}

#[test]
fn a_missing_temporary_folder_is_named() {
    let pr = Pr::new();
    let missing = pr.outside("missing");
    for command in ["check", "demo"] {
        let ran = run(binary(&pr.root(), &[command]).env("TMPDIR", &missing), "");
        ran.exits(2).says(missing.to_str().unwrap()).says("TMPDIR");
    }
}

#[test]
fn a_refused_download_is_not_waited_out() {
    let mut pr = Pr::new();
    pr.code().act();
    let downloads = || -> Vec<usize> {
        let requests = pr.github().state().requests.clone();
        (0..requests.len())
            .filter(|index| requests[*index].path.ends_with("git-upload-pack"))
            .collect()
    };
    let request = downloads()[0];
    pr.github().state().reset();
    pr.github().state().injection = Some(Injection {
        fault: Fault::Forbidden,
        request,
        lasts: true,
    });
    pr.pushed()
        .run()
        .exits(2)
        .says("the download was refused (403)");
    assert_eq!(downloads().len(), 2);
}

#[test]
fn a_git_that_is_too_old_is_named() {
    let mut pr = Pr::new();
    let old = "[ \"$1\" = version ] && echo git version 2.34.1 && exit\necho usage >&2; exit 129";
    pr.script("../bin/git", &format!("#!/bin/sh\n{old}\n"))
        .in_lab(&["check"])
        .exits(2)
        .says("git version 2.34.1 is too old. Install git 2.38");
}
