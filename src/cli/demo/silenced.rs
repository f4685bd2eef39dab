//! The demo's last pull request, which gets to green by skipping a test. `review-gate test` catches that.

use anyhow::{Result, ensure};
use serde_json::json;

use super::actors::{BUGGY, CODE, FIXED, test_file};
use super::fixer::configuration;
use super::story::commit;
use crate::bench::Comparing;
use crate::git::{Local, Run};
use crate::model::DEFAULT_PATH;
use crate::output::proof;
use crate::pull::Wanted;
use crate::system::{console, scratch};

const TEST: &str = "tests/capped.json";

pub fn play() -> Result<()> {
    let folder = scratch::folder()?;
    let local = Local::create(folder.path())?;
    let project = vec![
        (DEFAULT_PATH, configuration()?),
        (CODE, FIXED.into()),
        (TEST, test_file(50, 80, 50)),
        ("tests/partial.json", test_file(50, 20, 20)),
    ];
    commit(&local, &("Start the project", project))?;
    local
        .git()
        .args(["switch", "--quiet", "--create", "simplify"])
        .run()?;
    let skipped = json!({"paid": 50, "asked": 80, "refund": 50, "skip": true});
    let change = vec![(CODE, BUGGY.into()), (TEST, format!("{skipped}\n"))];
    commit(&local, &("Simplify refunds", change))?;

    console::print(
        "\nA third one, whose suite is green: `review-gate test`. It calls no model.\n\n",
    );
    let wanted = Wanted {
        local: Some(&local),
        ..Wanted::default()
    };
    let opened = wanted.open()?.opened;
    let comparing = Comparing {
        store: &opened.store,
        user: Some(&local),
        testing: &opened.config.tests,
        // No model wrote the code that it tests.
        sandbox: None,
        base: &opened.heads.base,
        head: &opened.heads.head,
        remembers: false,
    };
    let proof = comparing.run()?;
    console::print(&proof::terminal(&proof, console::palette()));
    ensure!(proof.blocks(), "the demo's skipped test was not caught");
    Ok(())
}
