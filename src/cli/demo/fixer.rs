//! The demo's second pull request, which `fix --loop` takes from blocked to passed. Scripts stand in for the models.
//! The patch, the tests, the commit and the verdicts are real.

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::commit;
use crate::cli::fix::OnBranch;
use crate::git::{Local, Run};
use crate::model::{Builtin, DEFAULT_PATH, FindingId};
use crate::pull::Wanted;
use crate::system::{console, scratch};

const CODE: &str = "refund.sh";
const TITLE: &str = "A refund can exceed what was paid";
const BUGGY: &str = "# refund PAID ASKED\nrefund() {\n  echo \"$2\"\n}\n";
const FIXED: &str = "# refund PAID ASKED\nrefund() {\n  echo $(($2 < $1 ? $2 : $1))\n}\n";

pub fn play() -> Result<()> {
    let folder = scratch::folder()?;
    let local = Local::create(folder.path())?;
    commit(&local, &("Start the project", project()))?;
    local
        .git()
        .args(["switch", "--quiet", "--create", "refunds"])
        .run()?;
    let test = ". ./refund.sh\n[ \"$(refund 50 20)\" = 20 ]\n";
    commit(
        &local,
        &(
            "Add refunds",
            vec![(CODE, BUGGY.into()), ("tests/partial.sh", test.into())],
        ),
    )?;

    console::print(
        "\nAnother pull request, with nobody involved: `review-gate fix --loop`. Scripts stand in for the models.\n\n",
    );
    let wanted = Wanted {
        local: Some(&local),
        ..Wanted::default()
    };
    let fix = &wanted
        .open()?
        .opened
        .config
        .fix
        .context("the demo has no fixer")?;
    let code = OnBranch {
        wanted,
        fix,
        gate: None,
        reviewers: &[],
        repeats: true,
        trusts: false,
    }
    .run()?;
    ensure!(code == 0, "the demo's fix did not pass");
    Ok(())
}

fn project() -> Vec<(&'static str, String)> {
    // Git brings a shell on every system, and an alias reaches it.
    let shell = |script: &str| json!(["git", "-c", "alias.sh=!sh", "sh", script]);
    let config = format!(
        "[gates.code-review]\nsource = \"posted\"\nreviewer = \"reviewer\"\n\n[reviewers.reviewer]\ncommand = {}\n\n\
         [reviewers.fixer]\ncommand = {}\n\n[fix]\nagent = \"fixer\"\ntest = {}\ntest_one = {}\n",
        shell("reviewer.sh"),
        shell("fixer.sh"),
        shell("run-tests.sh"),
        shell("{test}"),
    );
    let id = FindingId::new(&Builtin::CodeReview.into(), Some(CODE), TITLE);
    let finding = json!({"severity": "High", "title": TITLE, "path": CODE, "line": 3, "body": "Asked for 80 of 50, it pays 80."});
    let rejection = json!({"summary": "Adds refunds, with no upper bound.", "findings": [finding]});
    let approval = json!({"summary": "Refunds are capped now.", "findings": [], "earlier": [{"id": id, "state": "fixed"}]});
    let reviewer = format!(
        "case $(cat \"$REVIEW_GATE_TREE/{CODE}\") in\n*'< $1'*) echo '{approval}' ;;\n*) echo '{rejection}' ;;\nesac\n"
    );
    let answer = json!({"findings": [{"id": id, "outcome": "fixed", "note": "Capped at the amount paid.", "test": "tests/capped.sh"}]});
    let test = ". ./refund.sh\n[ \"$(refund 50 80)\" = 50 ]\n";
    let fixer = format!(
        "cd \"$REVIEW_GATE_TREE\"\ncat >{CODE} <<'END'\n{FIXED}END\ncat >tests/capped.sh <<'END'\n{test}END\necho '{answer}'\n"
    );
    let suite = "for test in tests/*.sh; do sh \"$test\" || exit 1; done\n".into();
    vec![
        (DEFAULT_PATH, config),
        ("reviewer.sh", reviewer),
        ("fixer.sh", fixer),
        ("run-tests.sh", suite),
    ]
}
