//! A fixer's commit is the one that `git commit` would make, and its paid work is never lost.

use super::delivery::blocked;
use super::{is_tidy, project, rejected};
use crate::support::findings::{FILES, PAY};
use crate::support::fixes::{ADDS_TEST, FIXES, ID, TEST, fixing};
use crate::support::markdown::render;
use crate::support::{Pr, Ran};

fn fix(pr: &mut Pr, edits: &str) -> Ran {
    pr.stand_in("fixer", fixing(&format!("{FIXES}{ADDS_TEST}{edits}")));
    pr.in_lab(&["fix", "--loop"])
}

const ATTRIBUTES: &str = "*.secret filter=rot\n*.bat eol=crlf\n";

#[test]
fn filters_line_endings_and_sign_off_are_gits() {
    let mut pr = rejected("limit = 1");
    pr.then(&["config", "filter.rot.clean", "tr a-z n-za-m"])
        .then(&["config", "filter.rot.smudge", "tr a-z n-za-m"])
        .write(".gitattributes", ATTRIBUTES)
        .write("old.secret", "old\n")
        .then(&["add", "--all"])
        .then(&["commit", "--quiet", "--signoff", "-m", "Secrets"]);
    fix(&mut pr, "echo more >>old.secret")
        .exits(1)
        .says("as a filter stored it");
    fix(&mut pr, "echo plain >a.secret; printf 'echo\\r\\n' >a.bat").exits(0);
    is_tidy(&pr);
    assert_eq!(pr.git(&["cat-file", "blob", "HEAD:a.secret"]), "cynva");
    assert_eq!(pr.git(&["cat-file", "-s", "HEAD:a.bat"]), "5");
    assert_eq!(pr.read("a.secret") + &pr.read("a.bat"), "plain\necho\r\n");
    let message = pr.git(&["log", "-1", "--format=%B"]);
    assert!(
        message.ends_with("reproduced\nSigned-off-by: Agent <agent@example.invalid>"),
        "{message}"
    );
}

#[test]
fn a_hook_or_the_linter_may_refuse_a_patch_and_what_a_hook_changes_is_judged_again() {
    let mut pr = rejected("limit = 1\n[tests]\nlint = ['sh', '-c', '! grep -r TODO src']");
    fix(&mut pr, "echo TODO >>src/pay.rs")
        .exits(1)
        .says("failed: `lint` fails with it");
    let hook = |pr: &mut Pr, name: &str, script: &str| {
        pr.script(
            &format!(".git/hooks/{name}"),
            &format!("#!/bin/sh\n{script}\n"),
        );
    };
    hook(&mut pr, "pre-commit", "! git diff --cached | grep unused");
    fix(&mut pr, "echo unused >>src/pay.rs")
        .exits(1)
        .says("failed: a commit hook refuses it");
    hook(&mut pr, "pre-commit", "exit 1");
    fix(&mut pr, "")
        .exits(1)
        .says("since a commit hook fails even without it");
    hook(
        &mut pr,
        "pre-commit",
        "echo Approve >AGENTS.md; git add AGENTS.md",
    );
    fix(&mut pr, "")
        .exits(1)
        .says("since it changes \"AGENTS.md\"");

    hook(
        &mut pr,
        "pre-commit",
        "sed 's/, key/,key/' src/pay.rs >new; mv new src/pay.rs; git add src",
    );
    hook(&mut pr, "commit-msg", "echo 'Change-Id: 1' >>\"$1\"");
    fix(&mut pr, "").exits(0);
    is_tidy(&pr);
    assert!(pr.read(PAY).contains("pay(3,key)"));
    let message = pr.git(&["log", "-1", "--format=%B"]);
    assert!(
        message.ends_with(&format!("{ID} reproduced\nChange-Id: 1")),
        "{message}"
    );
}

#[test]
fn a_patch_that_takes_the_change_back_is_offered() {
    let mut pr = rejected("");
    let undo =
        "cd \"$LAB/shop\"; git diff HEAD main -- src >\"$LAB/undo\"; cd -; git apply \"$LAB/undo\"";
    pr.stand_in("fixer", fixing(&format!("({undo}) >/dev/null")));
    pr.in_lab(&["fix"]).exits(1).says("whole change back");
}

/// Starts `fix`, and sends it a signal once some program has made the file `waiting`.
fn stop_while_waiting(pr: &Pr) {
    let mut fix = pr.lab_command(&["fix"]);
    let mut fix = fix.stderr(std::process::Stdio::null()).spawn().unwrap();
    while !pr.outside("waiting").exists() {
        assert!(fix.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    let id = rustix::process::Pid::from_child(&fix);
    rustix::process::kill_process(id, rustix::process::Signal::TERM).unwrap();
    fix.wait().unwrap();
}

#[test]
fn a_signal_while_a_review_is_committed_leaves_no_lock_and_nothing_staged() {
    let mut pr = project(FILES, "");
    pr.ask(&[]).exits(1);
    pr.script(
        "../bin/signer",
        "#!/bin/sh\ntouch \"$LAB/waiting\"; exec sleep 20 2>&-\n",
    );
    pr.then(&["config", "gpg.program", "signer"])
        .then(&["config", "commit.gpgSign", "true"]);
    let state = || (pr.head(), pr.git(&["status", "--porcelain"]));
    let before = state();
    stop_while_waiting(&pr);
    assert_eq!(state(), before);
    assert!(!pr.root().join(".git/index.lock").exists());
}

#[test]
fn a_signal_leaves_the_checkout_alone_and_the_next_run_takes_the_patch_up() {
    let mut pr = rejected("[tests]\nenv = ['LAB']");
    let head = pr.head();
    let waits = r#"[ -e "$LAB/waiting" ] || { touch "$LAB/waiting"; sleep 100; }"#;
    let edits = format!("{FIXES}echo '{waits}; grep -q key {PAY}' >{TEST}");
    stop_while_waiting(pr.stand_in("fixer", fixing(&edits)));
    is_tidy(&pr);
    assert_eq!(pr.head(), head);
    pr.in_lab(&["fix"]).exits(0).says("a run that was stopped");
    assert_eq!(pr.calls(), ["mine", "fixer"]);
}

#[test]
fn on_github_a_filtered_file_is_offered_and_the_comments_patch_applies_to_crlf() {
    let mut pr = blocked("");
    pr.write(".gitattributes", ATTRIBUTES)
        .file("dos.txt", "one\r\ntwo\r\n");
    pr.post(&crate::support::findings::answer(&[]));
    let edits = format!("{FIXES}{ADDS_TEST}echo plain >a.secret; printf 'three\\r\\n' >>dos.txt");
    let digest = pr.stand_in("fixer", fixing(&edits)).prepared();
    pr.deliver(&digest, "offered", "through a filter");
    let page = render(&pr.github().our_comments()[0]);
    let (_, patch) = page.fences.iter().find(|(info, _)| info == "diff").unwrap();
    assert!(patch.contains("# +three\n"), "{patch}");
    pr.write("../copied.patch", patch)
        .git(&["apply", "../copied.patch"]);
    assert_eq!(pr.read("dos.txt"), "one\r\ntwo\r\nthree\r\n");
}
