//! What `fix` adds to its agent's and its tests' own time. They are shell scripts that return at once.

use std::process::Command;

use serde_json::json;

use crate::measure::{median, review_gate, time};
use crate::review::{reviewer, wide};
use crate::support::findings::{POSTED, answer, finding};
use crate::support::fixes::fixed;
use crate::support::{Report, run};
use crate::table::{at_most, heading, row};

pub fn against_archive() {
    let rejects = reviewer(
        "rejects",
        0,
        &answer(&[finding("High", "A wrong total", "src/1/1.rs", 1)]),
    );
    let tests = "test = [\"true\"]\ntest_one = [\"sh\", \"{test}\"]";
    let (mut pr, archive) = wide(&format!(
        "{POSTED}{rejects}[reviewers.own]\ncommand = [\"claude\"]\n[fix]\nagent = \"claude\"\n{tests}"
    ));
    pr.then(&["config", "user.name", "A"])
        .then(&["config", "user.email", "a@example.invalid"]);
    let id = Report(
        run(
            &mut review_gate(
                &pr,
                &["review", "--reviewer", "rejects", "--format", "json"],
            ),
            "",
        )
        .json(),
    )
    .id(0);
    let edits =
        "echo mended >>src/1/2.rs; mkdir tests; echo 'grep -q mended src/1/2.rs' >tests/keyed.sh";
    pr.script(
        "../bin/claude",
        &format!(
            "#!/bin/sh\ncat >/dev/null; cd \"${{REVIEW_GATE_TREE:-.}}\"; {edits}; echo '{}'\n",
            json!(fixed(&id))
        ),
    );
    let fix = |agent| -> Command {
        let mut fix = review_gate(&pr, &["fix", "--agent", agent]);
        fix.envs(pr.lab_variables());
        fix
    };
    let (mut commands, mut times, head) = (
        [archive, fix("claude"), fix("own")],
        [(); 3].map(|()| Vec::new()),
        pr.head(),
    );
    for _ in 0..7 {
        for (command, times) in commands.iter_mut().zip(&mut times) {
            times.extend(time(std::slice::from_mut(command), 1));
            pr.git(&["reset", "--hard", "--quiet", &head]);
        }
    }
    let [archive, built_in, own] = times.map(median);
    heading(&["An attempt on 5,000 files", "ms"]);
    row("`git archive \\| tar -x`", &[&archive.round()]);
    row(
        "`fix` with a built-in agent",
        &[&at_most(built_in, 4.0 * archive + 300.0, 0)],
    );
    row(
        "`fix` with a `command`",
        &[&at_most(own, 4.0 * archive + 300.0, 0)],
    );
}
