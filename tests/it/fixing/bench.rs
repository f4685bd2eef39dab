//! What the tests find in the bench. `real::sandbox` runs the same projects under bubblewrap.

use super::{is_tidy, project};
use crate::support::findings::{PAY, POSTED};
use crate::support::fixes::{ADDS_TEST, FIXES, TESTS, fixing};
use crate::support::{Pr, run, some_rows};

const REPRODUCED: &str = "Its test failed before the fix, and passes now";

/// Its test passes only in a real checkout, after `setup`, with nothing of an earlier run and no secret.
pub fn demanding(tests: &str) -> Pr {
    let keys = "setup = ['sh', '-c', 'echo once >>installed; echo more >>node_modules/dep']\nenv = ['WANTED', 'LAB']";
    let mut pr = project(POSTED, &format!("{TESTS}[tests]\n{keys}"));
    pr.then(&["init", "--quiet", "../library"])
        .write("../library/lib.txt", "library\n")
        .then(&["-C", "../library", "add", "."])
        .then(&["-C", "../library", "commit", "--quiet", "-m", "Library"]);
    let library = pr.outside("library").display().to_string();
    pr.then(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "--quiet",
        "add",
        &library,
        "vendor",
    ]);
    pr.then(&["config", "filter.rot.clean", "tr a-z n-za-m"])
        .then(&["config", "filter.rot.smudge", "tr a-z n-za-m"])
        .write(".gitattributes", "*.secret filter=rot\n*.bat eol=crlf\n")
        .write(".gitignore", "node_modules/\ninstalled\n.env*\nleft\n")
        .write("a.secret", "plain\n")
        .write("a.bat", "echo\r\n")
        .write("node_modules/dep", "dep\n")
        .write(".env.local", "KEY=1\n");
    let needs = r#"set -ex
        git describe --tags | grep '^v1'; git log --oneline | grep -q .; git diff --quiet
        grep library vendor/lib.txt; grep plain a.secret; [ $(wc -c <a.bat) = 6 ]
        [ "$(cat installed)" = once ]; [ "$(cat node_modules/dep | xargs)" = 'dep more' ]
        [ ! -e .env.local ]; [ "$WANTED" = yes ]; [ -z "$MYSQL_PWD$STRIPE_SK$GH_TOKEN" ]
        [ ! -e left ]; [ ! -e "$TMPDIR/left" ]; [ $(wc -l <shared.txt) -lt 500 ]
        touch left "$TMPDIR/left"; seq 500 >>shared.txt"#;
    pr.write("tests/needs.sh", format!("{needs}\n{tests}\n"));
    pr.then(&["add", "--all"])
        .then(&["commit", "--quiet", "-m", "Needs"])
        .then(&["tag", "v1"]);
    pr
}

/// Runs `fix`, and holds that all tests pass each time that they should, and that the checkout is as it was.
pub fn lands_in(pr: &Pr, fix: &mut std::process::Command) {
    let secrets = ["MYSQL_PWD", "STRIPE_SK", "GH_TOKEN"].map(|name| (name, "a-secret-0123"));
    run(fix.envs(secrets).env("WANTED", "yes"), "")
        .exits(0)
        .says("Ran the tests with the patch: 3 passed.")
        .says("Ran the tests without the patch: 2 passed.")
        .says("the tests as they were: 2 passed.")
        .says(REPRODUCED);
    is_tidy(pr);
    assert_eq!(pr.read("node_modules/dep"), "dep\n");
    assert!(!pr.root().join("installed").exists());
}

#[test]
fn it_is_a_real_checkout_in_which_runs_do_not_meet() {
    let pr = demanding("");
    lands_in(&pr, &mut pr.lab_command(&["fix", "--loop"]));
}

#[test]
fn a_search_path_into_the_checkout_leads_to_the_patched_code() {
    let pr = project(
        POSTED,
        r#"test = ["sh", "-c", "grep -q key $PYTHONPATH/pay.rs"]"#,
    );
    let mut fix = pr.lab_command(&["fix", "--loop"]);
    run(fix.env("PYTHONPATH", pr.root().join("src")), "").exits(0);
}

#[test]
fn tests_that_load_a_build_or_another_project_back_no_patch() {
    let tests = "[tests]\nsetup = ['cp', '-r', 'src', 'dist']\ncommand = ['grep', '-q', 'pay', 'dist/pay.rs']";
    let mut pr = project(POSTED, tests);
    pr.stand_in("fixer", fixing(&format!("echo 'syntax error(' >{PAY}")));
    pr.in_lab(&["fix", "--loop"])
        .exits(1)
        .says("no test loads \"src/pay.rs\"");

    // The command runs where it was given.
    pr.stand_in("fixer", fixing(FIXES));
    let mut fix = pr.lab_command(&["fix", "--test", "grep -qr key ."]);
    run(fix.current_dir(pr.root().join("src")), "")
        .exits(0)
        .says("The tests pass");
}

#[test]
fn a_report_that_cannot_be_read_is_named_and_no_pass() {
    let mut pr = project(POSTED, "");
    pr.stand_in("fixer", fixing(&format!("{FIXES}{ADDS_TEST}")))
        .ask(&[])
        .exits(1);
    for (script, words) in some_rows([
        ("true", "the test command wrote no report"),
        (
            "echo \"<testsuite><testcase/>\" >$0",
            "the test report is cut short",
        ),
        ("echo 3 passed >$0", "the test report is not JUnit XML"),
    ]) {
        let command = format!("sh -c '{script}' {{report}}");
        pr.in_lab(&["fix", "--test", &command])
            .exits(1)
            .says(&format!("since {words}"));
    }
}

#[test]
fn a_models_code_does_not_run_where_there_is_no_sandbox() {
    let mut pr = project(POSTED, TESTS);
    pr.script(
        "../bin/bwrap",
        "#!/bin/sh\necho no user namespaces >&2; exit 1\n",
    );
    let mut fix = crate::support::binary(&pr.root(), &["fix", "--loop"]);
    if cfg!(target_os = "linux") {
        run(fix.envs(pr.lab_variables()), "")
            .exits(2)
            .says("no user namespaces")
            .says("--no-sandbox");
        assert_eq!(pr.calls().len(), 0);
    }
}
