//! Runs the build that is measured, and takes its time, memory and writes.

use std::ffi::OsStr;
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::support::action::Job;
use crate::support::{Pr, Report, binary, clean, run};

fn in_setting_of(model: &Command, program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env_clear().envs(
        model
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    command.current_dir(model.get_current_dir().unwrap());
    command
}

/// The same command, run by another build.
pub fn by_build(program: &OsStr, ours: &Command) -> Command {
    let mut other = in_setting_of(ours, program);
    other.args(ours.get_args());
    other
}

/// `REVIEW_GATE` names another build to measure.
pub fn measured(ours: Command) -> Command {
    match std::env::var_os("REVIEW_GATE") {
        Some(program) => by_build(&program, &ours),
        None => ours,
    }
}

pub fn review_gate(pr: &Pr, args: &[&str]) -> Command {
    measured(binary(&pr.root(), args))
}

pub fn shell(pr: &Pr, script: &str) -> Command {
    let mut shell = clean("sh");
    shell.current_dir(pr.root()).args(["-c", script]);
    shell
}

pub fn milliseconds(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1e3
}

pub fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// Median milliseconds. The commands take turns, so that noise falls on all alike.
pub fn time(commands: &mut [Command], runs: usize) -> Vec<f64> {
    let mut times = vec![Vec::new(); commands.len()];
    for _ in 0..runs {
        for (command, times) in commands.iter_mut().zip(&mut times) {
            let start = Instant::now();
            assert!(
                command
                    .stdout(Stdio::null())
                    .stderr(Stdio::null())
                    .status()
                    .unwrap()
                    .success(),
                "{command:?}"
            );
            times.push(milliseconds(start));
        }
    }
    times.into_iter().map(median).collect()
}

pub struct Acted {
    pub report: Report,
    /// The median, with the fake's own work.
    pub ms: f64,
}

/// Runs the action on a pull request that it has not seen. The fake keeps the last run's traffic.
pub fn act(pr: &Pr, runs: usize, job: impl Fn() -> Job) -> Acted {
    let mut times = Vec::new();
    let mut report = None;
    for _ in 0..runs {
        pr.github().state().reset();
        pr.github().state().packs.clear();
        let mut job = job();
        job.command = measured(job.command);
        let start = Instant::now();
        let finished = job.run();
        times.push(milliseconds(start));
        report = Some(finished.exits(0).report());
    }
    Acted {
        report: report.unwrap(),
        ms: median(times),
    }
}

fn gnu_time(command: &Command, format: &str) -> f64 {
    let mut timed = in_setting_of(command, "time");
    timed
        .args(["--format", format])
        .arg(command.get_program())
        .args(command.get_args());
    run(&mut timed, "")
        .exits(0)
        .stderr
        .lines()
        .last()
        .unwrap()
        .parse()
        .unwrap()
}

/// Of its largest process.
pub fn peak_mebibytes(command: &Command) -> f64 {
    gnu_time(command, "%M") / 1024.0
}

/// The kernel counts blocks of 512 bytes, and none on a file system in memory.
pub fn kibibytes_written(command: &Command) -> f64 {
    gnu_time(command, "%O") / 2.0
}
