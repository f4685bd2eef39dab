//! Nothing that a reviewer started outlives its review.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use super::{MINE, in_files, leftovers, uncommitted};
use crate::support::findings::{FILES, answer};
use crate::support::reviewers::prints;
use crate::support::{Pr, clean, run};
use crate::system::is_ignored_here;

/// A process that holds descriptor 3 open, and says so there if it is left to live.
const LINGER: &str = "sh -c 'echo ready >&3; sleep 100; echo survived >&3'";

/// As `timeout` does, agent programs put their tools in process groups of their own.
fn families() -> Vec<String> {
    let mut families = vec![format!("{LINGER} & wait")];
    if cfg!(target_os = "linux") {
        families.push(format!("timeout 200 {LINGER} & wait"));
    }
    families
}

/// Has the reviewer run `shell` with a named pipe, which ends once the last of its processes has.
fn with_pipe(pr: &mut Pr, shell: &str) {
    run(clean("mkfifo").arg(pr.outside("pipe")), "").exits(0);
    pr.stand_in("mine", format!("exec 3>\"$LAB/pipe\"\n{shell}"));
}

fn rest(mut pipe: impl Read) -> String {
    let mut said = String::new();
    pipe.read_to_string(&mut said).unwrap();
    said
}

#[test]
fn a_signal_ends_the_reviewer_and_its_children_and_removes_the_copies() {
    for signal in [Signal::INT, Signal::QUIT, Signal::TERM]
        .into_iter()
        .filter(|signal| !is_ignored_here(*signal))
    {
        for family in families() {
            let mut pr = in_files();
            with_pipe(&mut pr, &family);
            let mut review = pr
                .review_command(&[])
                .stdout(Stdio::null())
                .spawn()
                .unwrap();
            let mut pipe = BufReader::new(File::open(pr.outside("pipe")).unwrap());
            pipe.read_line(&mut String::new()).unwrap();
            assert!(!leftovers(&pr).is_empty());

            kill_process(Pid::from_child(&review), signal).unwrap();
            assert_eq!(review.wait().unwrap().code(), Some(128 + signal.as_raw()));
            assert_eq!(
                (rest(pipe), leftovers(&pr), uncommitted(&pr)),
                Default::default(),
                "{family}"
            );
        }
    }
}

#[test]
fn a_timeout_does_so_too() {
    for family in families() {
        let mut pr = Pr::shop(&format!("{FILES}{MINE}timeout = 1"));
        with_pipe(&mut pr, &family);
        // On a slow machine the reviewer may never get to open the pipe.
        let held = File::options()
            .read(true)
            .write(true)
            .open(pr.outside("pipe"))
            .unwrap();
        let pipe = File::open(pr.outside("pipe")).unwrap();
        pr.ask(&[])
            .exits(2)
            .says("gave no answer in 1 second")
            .says("reviewers.mine.timeout");
        drop(held);
        assert!(!rest(pipe).contains("survived"), "{family}");
        assert_eq!((leftovers(&pr), uncommitted(&pr)), Default::default());
    }
}

#[test]
fn what_a_reviewer_leaves_running_is_ended_and_does_not_hold_up_its_answer() {
    let mut pr = in_files();
    with_pipe(&mut pr, &format!("{LINGER} &\n{}", prints(answer(&[]))));
    let mut review = pr
        .review_command(&[])
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    assert!(!rest(File::open(pr.outside("pipe")).unwrap()).contains("survived"));
    assert_eq!(review.wait().unwrap().code(), Some(0));
}

#[test]
#[cfg(target_os = "linux")]
fn a_daemon_that_keeps_the_output_open_does_not_hold_up_the_answer() {
    let mut pr = in_files();
    // It ends with the test's folder, or else after it has said that it was waited for.
    let daemon = r#"touch "$LAB/away"; for _ in $(seq 100); do [ -d "$LAB" ] || exit; sleep 1; done; touch "$LAB/waited""#;
    let start =
        format!("setsid sh -c '{daemon}' &\nuntil [ -e \"$LAB/away\" ]; do sleep 0.05; done");
    pr.stand_in("mine", format!("{start}\n{}", prints(answer(&[]))))
        .ask(&[])
        .exits(0)
        .says("ACCEPTED");
    assert!(!pr.outside("waited").exists());
}
