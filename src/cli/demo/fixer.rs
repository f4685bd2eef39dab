//! The demo's second pull request, which `fix --loop` takes from blocked to passed. Scripts stand in for the models.
//! The patch, the tests, the commit and the verdicts are real.

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::actors::{BUGGY, CODE, test_file};
use super::story::commit;
use crate::cli::fix::OnBranch;
use crate::git::{Local, Run};
use crate::model::DEFAULT_PATH;
use crate::pull::Wanted;
use crate::system::{console, scratch};

pub fn play() -> Result<()> {
    let folder = scratch::folder()?;
    let local = Local::create(folder.path())?;
    let project = vec![(DEFAULT_PATH, configuration()?)];
    commit(&local, &("Start the project", project))?;
    local
        .git()
        .args(["switch", "--quiet", "--create", "refunds"])
        .run()?;
    let refunds = vec![
        (CODE, BUGGY.into()),
        ("tests/partial.json", test_file(50, 20, 20)),
    ];
    commit(&local, &("Add refunds", refunds))?;

    console::print(
        "\nAnother pull request, with nobody involved: `review-gate fix --loop`. Scripts stand in for the models.\n\n",
    );
    let wanted = Wanted {
        local: Some(&local),
        ..Wanted::default()
    };
    let workspace = wanted.open()?;
    let config = workspace.opened.config.clone();
    let code = OnBranch {
        wanted,
        fix: config.fix.as_ref().context("the demo has no fixer")?,
        testing: &config.tests,
        // No model wrote the code that it tests.
        is_sandboxed: false,
        gate: None,
        reviewers: &[],
        repeats: true,
        trusts: false,
    }
    .run(workspace)?;
    ensure!(code == 0, "the demo's fix did not pass");
    Ok(())
}

pub fn configuration() -> Result<String> {
    let program = std::env::current_exe().context("cannot find this program's own file")?;
    let program = program
        .to_str()
        .context("this program's path is not UTF-8")?;
    let actor = |arguments: &[&str]| json!([&[program, "demo-actor"], arguments].concat());
    Ok(format!(
        r#"[gates.code-review]
source = "posted"
reviewer = "reviewer"

[reviewers.reviewer]
command = {reviewer}

[reviewers.fixer]
command = {fixer}

[fix]
agent = "fixer"

[tests]
command = {test}
"#,
        reviewer = actor(&["reviewer"]),
        fixer = actor(&["fixer"]),
        test = actor(&["tests", "--report", "{report}", "{files}"]),
    ))
}
