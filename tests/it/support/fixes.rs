//! A project with a bug and tests, and shell scripts that stand in for its fixer.

use serde_json::{Value, json};

use super::findings::{PAY, answer, blocker, closing};
use super::reviewers::prints;
use super::{Pr, Ran, binary, run};

/// Of `blocker()`, for the gate `code-review`.
pub const ID: &str = "F-0ef69954";
pub const TEST: &str = "tests/keyed.sh";

/// A key of `[fix]`: runs each script in `tests/` as one test, and writes a report.
pub const TESTS: &str = r#"test = ["sh", "-c", '''
[ $# = 0 ] && set -- tests/*.sh
echo '<testsuite>' >"$0"
for test; do
  sh "$test" && result= || { result='<failure/>'; code=1; }
  echo "<testcase name='$test' file='$test'>$result</testcase>" >>"$0"
done
echo '</testsuite>' >>"$0"; exit ${code:-0}''', "{report}", "{files}"]
"#;

/// Each of these is a line of a fixer's script.
pub const FIXES: &str = "sed 's/^pay(3);/pay(3, key);/' src/pay.rs >new && mv new src/pay.rs\n";
pub const ADDS_TEST: &str = "echo 'grep -q key src/pay.rs' >tests/keyed.sh\n";
pub const BREAKS: &str = "sed '/^pay(9);/d' src/pay.rs >new && mv new src/pay.rs\n";

pub fn fixed(id: &str) -> Value {
    json!({"findings": [{"id": id, "outcome": "fixed", "note": "Keyed by the order.", "test": TEST}]})
}

/// A reviewer that finds the bug for as long as it is there.
pub fn honest_reviewer() -> String {
    let approval = prints(closing(ID, "fixed", &[]));
    let rejection = prints(answer(&[blocker()]));
    format!(
        "if grep -q key \"${{REVIEW_GATE_TREE:-.}}/{PAY}\"; then\n{approval}else\n{rejection}fi\n"
    )
}

/// A fixer that runs `edits` in its copy, and calls the bug fixed.
pub fn fixing(edits: &str) -> String {
    format!(
        "cd \"${{REVIEW_GATE_TREE:-.}}\"\n{edits}\n{}",
        prints(fixed(ID))
    )
}

impl Pr {
    /// The shop with one test, which passes, and a user whom git knows.
    pub fn tested_shop(config: &str) -> Self {
        let mut pr = Self::shop(config);
        pr.file(
            "tests/nine.sh",
            "grep -q 'pay(9)' src/pay.rs || { echo line nine is gone; exit 1; }\n",
        );
        pr.then(&["config", "user.name", "Agent"]).then(&[
            "config",
            "user.email",
            "agent@example.invalid",
        ]);
        pr
    }

    /// After `init --fix`, with a stand-in for Claude Code that reviews honestly, and fixes with this script.
    pub fn with_fixer(fixer: &str) -> Self {
        let mut pr = Self::tested_shop("");
        pr.on_main(|pr| {
            pr.run(&["init", "--reviewer", "claude", "--fix"]).exits(0);
            pr.edit(
                ".github/review-gate.toml",
                "[fix]\n",
                &format!("[fix]\n{TESTS}"),
            )
        });
        pr.github().state().can_write_contents = true;
        // The workflow's own lines must install nothing here.
        pr.script("../bin/npm", "#!/bin/sh\n").claude(fixer);
        pr
    }

    pub fn claude(&mut self, fixer: &str) -> &mut Self {
        self.stand_in(
            "claude",
            format!(
                "case \"$*\" in *acceptEdits*)\n{fixer};; *)\n{};; esac",
                honest_reviewer()
            ),
        )
    }

    pub fn lab_command(&self, args: &[&str]) -> std::process::Command {
        let mut command = binary(&self.root(), args);
        command.envs(self.lab_variables());
        // These tests need only git. Those in `real` have the sandbox.
        if args.first() == Some(&"fix") && !args.contains(&"--output") {
            command.arg("--no-sandbox");
        }
        if args
            .iter()
            .any(|word| ["--pr", "stats", "learn"].contains(word))
        {
            command.envs(self.github().variables());
        }
        command
    }

    /// A command that finds the stand-ins, and the fake if it reads GitHub.
    pub fn in_lab(&self, args: &[&str]) -> Ran {
        run(&mut self.lab_command(args), "")
    }

    /// The fake has moved the branch, and not the work tree.
    pub fn pull(&mut self) -> &mut Self {
        self.then(&["reset", "--hard", "--quiet"])
    }

    /// The files that the last commit changes.
    pub fn last_changed(&self) -> Vec<String> {
        self.git(&["diff", "--name-only", "--no-renames", "HEAD^", "HEAD"])
            .lines()
            .map(Into::into)
            .collect()
    }
}
