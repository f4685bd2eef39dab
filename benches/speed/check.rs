//! The time and memory of `check`.

use std::process::Command;

use crate::history::{Size, USUAL, build};
use crate::measure::{by_build, kibibytes_written, peak_mebibytes, review_gate, time};
use crate::shapes;
use crate::support::{Pr, clean, run};
use crate::table::{at_most, heading, row};

/// Replays all three rounds, as a first run shows.
fn check((pr, replaced): &(Pr, Vec<String>)) -> Command {
    let mut check = review_gate(pr, &["check", "--head", "work"]);
    check.args(replaced.iter().flat_map(|head| ["--previous-head", head]));
    run(&mut check, "")
        .exits(0)
        .says("rejected → corrected → rejected → corrected → approved");
    check
}

pub fn against_git() {
    let mut built = build(USUAL);
    let mut commands = vec![
        built
            .0
            .git_command(&["log", "--raw", "--no-renames", "main..work"]),
        check(&built),
    ];
    if let Ok(danger) = std::env::var("DANGER") {
        let reads = "for (const path of danger.git.created_files) require('fs').readFileSync(path)";
        let mut danger = clean(&danger);
        danger
            .current_dir(built.0.write("dangerfile.js", reads).root())
            .args(["local", "--base", "main"]);
        commands.push(danger);
    }
    let times = time(&mut commands, 31);
    let peaks: Vec<_> = commands.iter().map(peak_mebibytes).collect();
    heading(&["1,000 commits", "ms", "Times git", "MiB"]);
    row(
        "`git log --raw`",
        &[&times[0].round(), &1, &peaks[0].round()],
    );
    let ratio = at_most(times[1] / times[0], 1.5, 2);
    let peak = at_most(peaks[1], 30.0, 0);
    row("`review-gate check`", &[&times[1].round(), &ratio, &peak]);
    if let Some(ms) = times.get(2) {
        row(
            "`danger local`",
            &[&ms.round(), &(ms / times[0]).round(), &peaks[2].round()],
        );
    }
}

/// `BASELINE` names the build to compare with.
pub fn against_baseline() {
    let Some(baseline) = std::env::var_os("BASELINE") else {
        return;
    };
    heading(&["`check`", "ms of the baseline", "ms", "Times the baseline"]);
    for (name, size) in [
        (
            "30 commits",
            Size {
                commits: 30,
                ..USUAL
            },
        ),
        ("1,000 commits", USUAL),
        (
            "10,000 commits",
            Size {
                commits: 10_000,
                ..USUAL
            },
        ),
        (
            "1,200 reviews",
            Size {
                plans: 100,
                ..USUAL
            },
        ),
        (
            "10 rebases of 100 commits",
            Size {
                commits: 100,
                force_pushes: 10,
                ..USUAL
            },
        ),
    ] {
        let built = build(size);
        let ours = check(&built);
        let times = time(&mut [by_build(&baseline, &ours), ours], 21);
        row(
            name,
            &[
                &times[0].round(),
                &times[1].round(),
                &at_most(times[1] / times[0], 1.1, 2),
            ],
        );
    }
}

pub fn growth() {
    let pushed = Size {
        commits: 100,
        force_pushes: 10,
        ..USUAL
    };
    heading(&["Growth", "ms before", "ms after", "Times", "Git processes"]);
    for (name, before, after) in [
        (
            "1,000 to 10,000 commits",
            USUAL,
            Size {
                commits: 10_000,
                ..USUAL
            },
        ),
        (
            "120 to 1,200 reviews",
            Size { plans: 10, ..USUAL },
            Size {
                plans: 100,
                ..USUAL
            },
        ),
        (
            "10 to 100 rebases of 100 commits",
            pushed,
            Size {
                force_pushes: 100,
                ..pushed
            },
        ),
        (
            "0 to 5,000 old reviews on the base",
            USUAL,
            Size {
                old_artifacts: 5_000,
                ..USUAL
            },
        ),
    ] {
        let built = [build(before), build(after)];
        growth_row(name, built.each_ref().map(check), 10.0);
    }
    let built = [20, 200].map(|rounds| shapes::updated(rounds, 100, false));
    let commands = built.each_ref().map(|pr| {
        pr.git(&["repack", "-adq"]);
        review_gate(pr, &["check", "--head", "work"])
    });
    growth_row(
        "20 to 200 rounds of \"Update branch\" and a review",
        commands,
        12.0,
    );
}

pub fn growth_row(name: &str, mut commands: [Command; 2], budget: f64) {
    let times = time(&mut commands, 11);
    let [few, many] =
        commands.map(|mut command| run(command.arg("-vv"), "").stderr.matches("git [").count());
    let ratio = at_most(times[1] / times[0], budget, 1);
    row(
        name,
        &[
            &times[0].round(),
            &times[1].round(),
            &ratio,
            &format!("{few}, {many}"),
        ],
    );
}

pub fn untracked_file() {
    // The file counts as uncommitted work. It lies outside the gate's paths, so the review still holds.
    let config = "[gates.code-review]\npaths = ['src/**']";
    let [mut tidy, mut littered] = [config; 2].map(Pr::with_config);
    // Noise, which does not compress.
    let mut state = 1_u64;
    let noise = std::iter::repeat_with(|| {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        (state >> 56) as u8
    });
    littered
        .code()
        .approve()
        .write("dump.bin", noise.take(150_000_000).collect::<Vec<_>>());
    tidy.code().approve();
    let mut commands = [&tidy, &littered].map(|pr| review_gate(pr, &["check"]));
    let times = time(&mut commands, 11);
    let written = commands.each_ref().map(kibibytes_written);
    heading(&["`check`", "ms", "KiB written"]);
    row("In a clean work tree", &[&times[0].round(), &written[0]]);
    row(
        "Beside an untracked file of 150 MB",
        &[&times[1].round(), &at_most(written[1], 1024.0, 0)],
    );
}
