//! What `fix` adds to its agent's and its tests' own time. They are shell scripts that return at once.

use std::process::Command;

use crate::measure::{median, peak_mebibytes, review_gate, shell, time};
use crate::review::{reviewer, with_files};
use crate::support::findings::{POSTED, answer, finding};
use crate::support::fixes::{TESTS, fixed};
use crate::support::{Pr, Report, run};
use crate::table::{at_most, heading, row};

const EDITS: &str = "echo mended >>src/2/2.rs; echo 'grep -q mended src/2/2.rs' >tests/keyed.sh";
const WORKTREE: &str = "git worktree add --quiet --detach ../other && git worktree remove ../other";

pub fn against_worktree() {
    heading(&["An attempt", "Files", "ms", "Times a worktree", "MiB"]);
    for files in [5_000, 50_000] {
        let pr = rejected(files);
        let head = pr.head();
        let fix = |options: &[&str]| -> Command {
            let mut fix = review_gate(&pr, &[&["fix", "--trust"], options].concat());
            fix.envs(pr.lab_variables());
            fix
        };
        let mut commands = [
            ("Adding and removing a git worktree", shell(&pr, WORKTREE)),
            ("`fix`", fix(&[])),
            ("`fix` with a `command`", fix(&["--agent", "own"])),
            ("`fix --no-sandbox`", fix(&["--no-sandbox"])),
        ];
        let undo = || pr.git(&["reset", "--hard", "--quiet", &head]);
        let mut times = vec![Vec::new(); commands.len()];
        for _ in 0..3 {
            for ((_, command), times) in commands.iter_mut().zip(&mut times) {
                times.extend(time(std::slice::from_mut(command), 1));
                undo();
            }
        }
        let times: Vec<_> = times.into_iter().map(median).collect();
        row(commands[0].0, &[&files, &times[0].round(), &"", &""]);
        for ((name, command), ms) in commands.iter().zip(&times).skip(1) {
            let memory = at_most(peak_mebibytes(command), 100.0, 0);
            undo();
            let ratio = at_most(ms / times[0], 2.5, 1);
            row(name, &[&files, &ms.round(), &ratio, &memory]);
        }
    }
}

/// With a finding that a review has shown, one test, and an agent that fixes it with another.
fn rejected(files: usize) -> Pr {
    let wrong_total = finding("High", "A wrong total", "src/1/1.rs", 1);
    let rejects = reviewer("rejects", 0, &answer(&[wrong_total]));
    let agents = "[reviewers.own]\ncommand = [\"claude\"]\n[fix]\nagent = \"claude\"";
    let mut pr = with_files(&format!("{POSTED}{rejects}{agents}\n{TESTS}"), files);
    pr.then(&["config", "user.name", "A"])
        .then(&["config", "user.email", "a@example.invalid"])
        .file("tests/old.sh", "true");
    let review = ["review", "--reviewer", "rejects", "--format", "json"];
    let id = Report(run(&mut review_gate(&pr, &review), "").json()).id(0);
    let said = fixed(&id);
    let agent = format!(
        "#!/bin/sh\ncat >/dev/null; cd \"${{REVIEW_GATE_TREE:-.}}\"; {EDITS}; echo '{said}'\n"
    );
    pr.script("../bin/claude", &agent);
    pr
}
