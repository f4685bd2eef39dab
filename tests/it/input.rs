//! Files and repositories as they really come, and input past the limits.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::review::{approval, markdown};
use crate::support::{Pr, REVIEW, binary, run};

#[test]
fn every_encoding_and_line_end_is_the_same_review() {
    let text = markdown("Überprüfung 審査", &approval());
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 =
        |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    let id = |bytes: &[u8]| {
        Pr::new()
            .file(REVIEW, bytes)
            .check()
            .is("ACCEPTED", "")
            .gate()["review_id"]
            .clone()
    };
    for bytes in [
        marked.clone().into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ] {
        assert_eq!(id(&bytes), id(text.as_bytes()));
    }
}

#[test]
fn an_unreadable_file_blocks_and_names_the_cause() {
    let mut pr = Pr::new();
    pr.approve();
    let cases: [(&[u8], _, _); 5] = [
        (b"", "STRUCTURED_OUTCOME_MISSING", "empty"),
        (b"caf\xe9", "REVIEW_ARTIFACT_UNREADABLE", "UTF-8"),
        (b"\0\x01\x02", "REVIEW_ARTIFACT_UNREADABLE", "binary"),
        (
            b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n",
            "REVIEW_ARTIFACT_UNREADABLE",
            "LFS",
        ),
        (
            &vec![b'a'; (512 << 10) + 1],
            "REVIEW_ARTIFACT_TOO_LARGE",
            "512 KiB",
        ),
    ];
    let refuses = |pr: &Pr, code, words| {
        pr.run(&["check"]).exits(1).says(code).says(words);
        pr.run(&["validate", REVIEW])
            .exits(1)
            .says(code)
            .says(words);
    };
    for (bytes, code, words) in cases {
        refuses(pr.file(REVIEW, bytes), code, words);
    }
    fs::remove_file(pr.root().join(REVIEW)).unwrap();
    symlink("../../shared.txt", pr.root().join(REVIEW)).unwrap();
    refuses(pr.commit(), "REVIEW_ARTIFACT_UNREADABLE", "symlink");
    pr.then(&[
        "update-index",
        "--cacheinfo",
        &format!("160000,{},{REVIEW}", "1".repeat(40)),
    ]);
    pr.then(&["commit", "--message", "Link"])
        .run(&["check", "--head", "HEAD"])
        .exits(1)
        .says("submodule");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "other systems refuse such names")]
fn odd_file_names_are_read() {
    for name in [
        &b"059 a\"b\n:c*.md"[..],
        b"059-caf\xe9.md",
        "059-審査.md".as_bytes(),
    ] {
        let mut pr = Pr::new();
        let path = [b".reviews/code-review/", name].concat();
        pr.file(OsStr::from_bytes(&path), markdown("Fine", &approval()))
            .check()
            .is("ACCEPTED", "");
    }
}

#[test]
fn what_cannot_be_judged_exits_2_with_the_remedy() {
    let mut pr = Pr::new();
    pr.code()
        .approve()
        .then(&["clone", "--depth=1", "--no-local", ".", "../shallow"])
        .write("../plain/a.md", "x");
    pr.then(&["init", "../empty"])
        .then(&["switch", "--orphan", "alone"])
        .code()
        .then(&["switch", "work"]);
    for (args, words) in [
        (
            &["-C", "../plain", "check"][..],
            "cannot open a git repository",
        ),
        (&["-C", "../missing", "check"], "cannot enter"),
        (&["-C", "../shallow", "check"], "--unshallow"),
        (&["-C", "../empty", "check"], "no commit yet"),
        (&["check", "--base", "nowhere"], "the base `nowhere`"),
        (&["check", "--head=--all"], "the head `--all`"),
        (
            &["check", "--previous-head", "nowhere"],
            "the previous head",
        ),
        (&["check", "--head", "alone"], "shares no history"),
        (
            &["check", "--config", "missing.toml"],
            "cannot read missing.toml",
        ),
        (&["validate", "missing.md"], "no such file"),
        (&["validate", "shared.txt", "../plain/a.md"], "--gate"),
        (&["validate", "src"], "no panel run"),
    ] {
        assert_eq!(pr.run(args).exits(2).says(words).stdout, "");
    }
    run(binary(&pr.root(), &["check"]).env("PATH", ""), "")
        .exits(2)
        .says("Install git");
    pr.then(&["branch", "--move", "main", "trunk"])
        .run(&["check"])
        .exits(2)
        .says("--base");
}

#[test]
fn uncommitted_work_is_a_last_commit_and_is_left_as_it_was() {
    let mut pr = Pr::new();
    pr.code()
        .reject()
        .write("src/staged.rs", "x")
        .then(&["add", "--all"])
        .write("src/new.rs", "y");
    let state = |pr: &Pr| {
        (
            fs::read(pr.root().join(".git/index")).unwrap(),
            pr.git(&["count-objects"]),
        )
    };
    let before = state(&pr);
    pr.run(&["-C", "src", "check", "--format", "json"])
        .report()
        .is("READY_FOR_REVIEW", "review1");
    pr.check().is("CHANGES_REQUESTED", "correction1");
    assert_eq!(state(&pr), before);
}

fn eventful(hash: &str) -> Pr {
    let mut pr = Pr::init("stale = \"block\"", hash);
    pr.file(".gitattributes", "* merge=ours -diff export-ignore\n")
        .edit("shared.txt", "line 2\n", "ours\n")
        .reject();
    pr.code()
        .approve()
        .on_main(|pr| pr.edit("shared.txt", "line 19\n", "theirs\n"));
    pr.then(&["merge", "--no-edit", "main"]);
    pr
}

#[test]
fn a_users_config_hooks_and_replacements_change_no_result() {
    let mut pr = eventful("sha1");
    let plain = pr.check().is("ACCEPTED", "").0;
    let hook = pr
        .write("../hooks/post-index-change", "#!/bin/sh\ntouch ../ran\n")
        .outside("hooks/post-index-change");
    fs::set_permissions(&hook, fs::Permissions::from_mode(0o755)).unwrap();
    pr.then(&["replace", "--graft", "HEAD", "main"])
        .write(".git/info/attributes", "* merge=ours\n");
    for setting in [
        "core.hooksPath=../hooks",
        "core.fsmonitor=../hooks/post-index-change",
        "merge.ours.driver=true",
        "diff.renames=copies",
        "diff.ignoreSubmodules=all",
        "diff.orderFile=missing",
        "log.showSignature=true",
        "color.ui=always",
        "core.abbrev=4",
        "i18n.logOutputEncoding=UTF-16",
        "status.showUntrackedFiles=no",
    ] {
        let (key, value) = setting.split_once('=').unwrap();
        pr.git(&["config", key, value]);
    }
    assert_eq!(pr.run(&["check", "--format", "json"]).report().0, plain);
    assert!(!pr.outside("ran").exists());
}

#[test]
fn worktrees_bare_and_partial_clones_and_sha256_give_the_same_result() {
    let mut pr = eventful("sha1");
    let plain = pr.check();
    pr.then(&["config", "uploadpack.allowFilter", "true"])
        .then(&["worktree", "add", "--detach", "../linked"]);
    pr.then(&["clone", "--bare", ".", "../bare"]).then(&[
        "clone",
        "--no-local",
        "--filter=tree:0",
        ".",
        "../partial",
    ]);
    for (folder, base) in [
        ("../linked", "main"),
        ("../bare", "main"),
        ("../partial", "origin/main"),
    ] {
        assert_eq!(
            pr.run(&["-C", folder, "check", "--base", base, "--format", "json"])
                .report()
                .0,
            plain.0
        );
    }
    let wide = eventful("sha256");
    assert_eq!(
        wide.act()
            .report()
            .is("ACCEPTED", "")
            .each("rounds", "review_id"),
        plain.each("rounds", "review_id")
    );
}

#[test]
fn too_many_force_pushes_are_refused_and_override_still_works() {
    let mut pr = Pr::new();
    let head = pr.approve().head();
    pr.github().state().replaced = vec![Some(head.clone()); 1_000];
    pr.act().report().is("ACCEPTED", "");
    pr.github().state().replaced.push(Some(head));
    let report = pr
        .pushed()
        .run()
        .exits(2)
        .says("more than 1000 force-pushes")
        .report()
        .codes(&["LIMIT_EXCEEDED"]);
    assert!(
        !pr.comment(&report.offer("override").unwrap())
            .act()
            .report()
            .is_blocked()
    );
}

#[test]
#[ignore = "slow"]
fn small_files_that_would_take_gigabytes_are_refused() {
    let refuses = |pr: &Pr, words| {
        pr.run(&["check", "--head", "HEAD"])
            .exits(2)
            .says("LIMIT_EXCEEDED")
            .says(words)
    };
    for (files, findings, words) in [
        (5, 250_000, "JSON values"),
        (110, 600, "errors and warnings"),
    ] {
        let mut pr = Pr::new();
        for id in 0..files {
            pr.write(
                format!(".reviews/panel/1/reviews/{id}.json"),
                format!("{{\"findings\": [{}{id}]}}", "1,".repeat(findings)),
            );
        }
        refuses(pr.commit(), words);
    }
    let mut pr = Pr::new();
    let tree = (0..9).fold(
        format!("100644 blob {}", pr.git(&["rev-parse", "HEAD:shared.txt"])),
        |entry, _| {
            let entries: String = (0..10).map(|name| format!("{entry}\t{name}\n")).collect();
            format!(
                "040000 tree {}",
                run(&mut pr.git_command(&["mktree"]), entries).stdout.trim()
            )
        },
    );
    let commit = pr.git(&[
        "commit-tree",
        "-p",
        "HEAD",
        "-m",
        "A billion files",
        &tree[12..],
    ]);
    refuses(pr.then(&["reset", "--soft", &commit]), "changed files");
}

#[test]
fn too_many_comments_are_refused() {
    let mut pr = Pr::new();
    (0..3_001).fold(pr.approve(), |pr, _| pr.comment("Any news?"));
    pr.pushed().run().exits(2).says("more than 3000 comments");
    assert_eq!(pr.github().states(), ["error"]);
}

#[test]
fn git_processes_do_not_grow_with_the_commits() {
    let mut pr = Pr::new();
    let processes = |pr: &Pr| {
        pr.run(&["-vv", "check", "--head", "HEAD"])
            .stderr
            .matches("git [")
            .count()
    };
    let few = processes(pr.code().reject().code().approve());
    assert!(few > 0);
    (0..15).fold(&mut pr, |pr, _| pr.code().approve());
    assert_eq!(processes(&pr), few);
}
