//! Builds pull requests of several sizes, and measures `check` and the action on them.
//! `docs/performance.md` has the method and the figures.
#![allow(clippy::unwrap_used, clippy::print_stdout, reason = "a benchmark prints, and fails by panicking")]

#[path = "../tests/it/support/mod.rs"]
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
mod support;

use std::fmt::Write;
use std::process::{Command, Stdio};
use std::time::Instant;

use support::review::{active, markdown, payload};
use support::{Pr, binary, clean, run};

const GATES: [&str; 4] = ["critic", "code-review", "security", "qa"];
const FILES: usize = 5_000;

#[derive(Clone, Copy)]
struct Size {
    commits: usize,
    /// Each has four gates with three rounds.
    plans: usize,
    /// Each rebases the whole branch onto a newer base.
    force_pushes: usize,
    old_artifacts: usize,
}

const USUAL: Size = Size { commits: 1_000, plans: 1, force_pushes: 0, old_artifacts: 0 };

fn source(index: usize, version: &str) -> (String, String) {
    (format!("src/{}/{index}.rs", index % 50), format!("// {index} {version}\n").repeat(40))
}

fn review(gate: &str, plan: usize, round: usize) -> (String, String) {
    let verdicts = if gate == "qa" { ["FAILED", "COMPLETE"] } else { ["REJECTED", "APPROVED"] };
    let outcome = if round < 2 { payload(verdicts[0], &[active("F-1")]) } else { payload(verdicts[1], &[]) };
    let prose = "The reviewer explains what it read and why it matters.\n\n".repeat(60);
    (format!(".reviews/{gate}/{plan}.md"), markdown(&format!("{gate} {plan}, round {round}"), &outcome) + &prose)
}

/// Appends a commit to a `git fast-import` stream.
fn commit(stream: &mut String, branch: &str, from: &str, files: impl IntoIterator<Item = (String, String)>) {
    let from = if from.is_empty() { String::new() } else { format!("from {from}\n") };
    let time = 1_767_225_600 + stream.len() / 100;
    write!(stream, "commit refs/heads/{branch}\ncommitter A <a@example.invalid> {time} +0000\ndata 0\n{from}").unwrap();
    for (path, text) in files {
        write!(stream, "M 100644 inline {path}\ndata {}\n{text}\n", text.len()).unwrap();
    }
}

/// The pull request, and the heads that its force-pushes replaced.
fn build(size: Size) -> (Pr, Vec<String>) {
    let (pr, mut stream) = (Pr::new(), String::new());
    let old = (0..size.old_artifacts).map(|plan| review("code-review", 10_000 + plan, 2));
    commit(&mut stream, "main", &pr.head(), (0..FILES).map(|index| source(index, "base")).chain(old));
    let branches: Vec<_> = (0..size.force_pushes).map(|push| format!("old-{push}")).chain(["work".into()]).collect();
    let per_round = size.commits / 3;
    for branch in &branches {
        commit(&mut stream, "main", "", [(format!("news/{branch}.md"), branch.clone())]);
        for step in 0..size.commits {
            // Each round is code, and then one commit for each gate.
            let (round, left) = (step / per_round, per_round - step % per_round);
            let files: Vec<_> = match GATES.get(left - 1).filter(|_| round < 3) {
                Some(gate) => (1..=size.plans).map(|plan| review(gate, plan, round)).collect(),
                None if round < 3 => vec![source(step * 7 % FILES, &step.to_string())],
                None => Vec::new(),
            };
            commit(&mut stream, branch, if step == 0 { "refs/heads/main" } else { "" }, files);
        }
    }
    run(&mut pr.git_command(&["fast-import", "--quiet", "--force"]), stream).exits(0);
    pr.git(&["reset", "--hard", "--quiet"]);
    pr.git(&["gc", "--quiet"]);
    let replaced = branches[..size.force_pushes].iter().map(|branch| pr.git(&["rev-parse", branch])).collect();
    (pr, replaced)
}

fn check(pr: &Pr, replaced: &[String]) -> Command {
    let mut check = binary(&pr.root(), &["check", "--head", "work"]);
    check.args(replaced.iter().flat_map(|head| ["--previous-head", head]));
    run(&mut check, "").exits(0).says("rejected → corrected → rejected → corrected → approved");
    check
}

/// Median milliseconds. The commands take turns, so that noise falls on all alike.
fn time(commands: &mut [Command], runs: usize) -> Vec<f64> {
    let mut times = vec![Vec::new(); commands.len()];
    for _ in 0..runs {
        for (command, times) in commands.iter_mut().zip(&mut times) {
            let start = Instant::now();
            assert!(command.stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap().success(), "{command:?}");
            times.push(start.elapsed());
        }
    }
    times.iter_mut().map(|times| times.select_nth_unstable(runs / 2).1.as_secs_f64() * 1e3).collect()
}

/// The peak of its largest process, from GNU time.
fn mebibytes(command: &Command) -> f64 {
    let mut timed = clean("time");
    timed.current_dir(command.get_current_dir().unwrap()).args(["--format=%M"]).arg(command.get_program());
    run(timed.args(command.get_args()), "").exits(0).stderr.lines().last().unwrap().parse::<f64>().unwrap() / 1024.0
}

fn against_git() {
    let (mut pr, _) = build(USUAL);
    let mut commands = vec![pr.git_command(&["log", "--raw", "--no-renames", "main..work"]), check(&pr, &[])];
    if let Ok(danger) = std::env::var("DANGER") {
        let reads = "for (const path of danger.git.created_files) require('fs').readFileSync(path)";
        let mut danger = clean(&danger);
        danger.current_dir(pr.write("dangerfile.js", reads).root()).args(["local", "--base", "main"]);
        commands.push(danger);
    }
    let times = time(&mut commands, 31);
    println!("| 1,000 commits | ms | Times git | MiB |\n|---|---|---|---|");
    for ((name, command), ms) in
        ["git log --raw", "review-gate check", "danger local"].iter().zip(&commands).zip(&times)
    {
        println!("| `{name}` | {ms:.0} | {:.1} | {:.0} |", ms / times[0], mebibytes(command));
    }
}

fn growth() {
    let pushed = Size { commits: 100, force_pushes: 10, ..USUAL };
    println!("\n| Growth | ms before | ms after | Times | Git processes |\n|---|---|---|---|---|");
    for (name, before, after) in [
        ("1,000 to 10,000 commits", USUAL, Size { commits: 10_000, ..USUAL }),
        ("120 to 1,200 reviews", Size { plans: 10, ..USUAL }, Size { plans: 100, ..USUAL }),
        ("10 to 100 rebases of 100 commits", pushed, Size { force_pushes: 100, ..pushed }),
        ("0 to 5,000 old reviews on the base", USUAL, Size { old_artifacts: 5_000, ..USUAL }),
    ] {
        let built = [build(before), build(after)];
        let times = time(&mut built.each_ref().map(|(pr, replaced)| check(pr, replaced)), 11);
        let [few, many] =
            built.map(|(pr, heads)| run(check(&pr, &heads).arg("-vv"), "").stderr.matches("git [").count());
        println!("| {name} | {:.0} | {:.0} | {:.1} | {few}, {many} |", times[0], times[1], times[1] / times[0]);
    }
}

fn requests() {
    println!("\n| The action | API requests | Git requests | Blobs | KiB fetched |\n|---|---|---|---|---|");
    for (name, size) in [
        ("100 commits", Size { commits: 100, ..USUAL }),
        ("1,000 commits", USUAL),
        ("1,000 commits, 5,000 old reviews", Size { old_artifacts: 5_000, ..USUAL }),
    ] {
        let (pr, _) = build(size);
        pr.act().report().is("ACCEPTED", "");
        let (blobs, state) = (pr.blobs_sent(), pr.github().state());
        let git = state.requests.iter().filter(|request| request.is_git()).count();
        let size = state.packs.iter().map(Vec::len).sum::<usize>() / 1024;
        println!("| {name} | {} | {git} | {blobs} | {size} |", state.requests.len() - git);
    }
}

fn main() {
    against_git();
    growth();
    requests();
}
