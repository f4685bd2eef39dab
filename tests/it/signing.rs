//! Signed reviews. `tests/data/signed` holds commits that git signed with `ssh-keygen`, so that
//! these tests need only git. The ignored test makes new ones.

use std::fs;

use crate::support::review::approval;
use crate::support::{Pr, binary, clean, project_file, run, text};

const KINDS: [&str; 3] = ["ed25519", "ecdsa", "rsa"];

fn public_key(kind: &str) -> String {
    project_file(&format!("tests/data/signed/{kind}.pub"))
        .trim()
        .into()
}

/// An approval in an unsigned commit. The builder's commits are the same on every run.
fn approved(signer: &str, hash: &str) -> Pr {
    let mut pr = Pr::init("", hash);
    pr.code().approve().on_main(|pr| {
        pr.file(
            ".github/review-gate.toml",
            format!("signers = [\"{signer}\"]"),
        )
    });
    pr
}

fn with_commit(signer: &str, commit: &str) -> Pr {
    let mut pr = approved(signer, "sha1");
    let oid = run(
        &mut pr.git_command(&["hash-object", "-t", "commit", "-w", "--stdin"]),
        commit,
    )
    .exits(0)
    .stdout;
    pr.then(&["reset", "--hard", oid.trim()]);
    pr
}

fn commit(kind: &str) -> String {
    project_file(&format!("tests/data/signed/{kind}.commit"))
}

#[track_caller]
fn is_unsigned(pr: &Pr, why: &str) {
    let report = pr
        .check()
        .is("INVALID", "initial")
        .codes(&["REVIEW_UNSIGNED"]);
    assert!(
        report.each("diagnostics", "message")[0].contains(why),
        "{:#}",
        report.0
    );
}

#[test]
fn a_review_counts_with_the_right_key_and_survives_a_rebase() {
    for kind in KINDS {
        let mut pr = with_commit(&public_key(kind), &commit(kind));
        let report = pr.rebase().act().report().is("ACCEPTED", "");
        assert!(text(&report.gate()["rounds"][0]["signed_by"]).starts_with("SHA256:"));
        assert!(pr.markdown().contains("signed by") && !pr.markdown().contains("self-reported"));
    }
    assert!(Pr::new().approve().markdown().contains("self-reported"));
}

#[test]
fn a_wrong_key_no_key_or_a_changed_commit_does_not_count() {
    for (kind, other) in KINDS.into_iter().zip(KINDS.into_iter().cycle().skip(1)) {
        is_unsigned(
            &with_commit(&public_key(other), &commit(kind)),
            "not in `signers`",
        );
        is_unsigned(
            &with_commit(&public_key(kind), &commit(kind).replace("Step", "Stop")),
            "does not match",
        );
    }
    is_unsigned(&approved(&public_key("rsa"), "sha1"), "is not signed");
}

#[test]
fn an_unsigned_edit_of_a_signed_review_does_not_count() {
    is_unsigned(
        with_commit(&public_key("ed25519"), &commit("ed25519"))
            .code()
            .approve(),
        "is not signed",
    );
}

#[test]
fn signers_may_be_set_for_one_gate() {
    let mut pr = Pr::with_config(&format!(
        "[gates.security]\nsigners = [\"{}\"]",
        public_key("ed25519")
    ));
    pr.approve().check().is("ACCEPTED", "");
    let review = pr.read(crate::support::REVIEW);
    pr.write(".reviews/security/059.md", review)
        .run(&["check"])
        .exits(1)
        .says("not committed yet");
    pr.review_at(".reviews/security/059.md", &approval())
        .check()
        .codes(&["REVIEW_UNSIGNED"]);
}

/// With `WRITE_SIGNED=tests/data/signed`, it keeps the commits and public keys.
#[test]
#[ignore = "needs ssh-keygen"]
fn record_and_a_fresh_signature_count_in_either_object_format() {
    let keys = tempfile::tempdir().unwrap();
    for (kind, hash) in KINDS
        .into_iter()
        .flat_map(|kind| [(kind, "sha1"), (kind, "sha256")])
    {
        let key = keys
            .path()
            .join(format!("{kind}-{hash}"))
            .display()
            .to_string();
        run(
            clean("ssh-keygen").args(["-t", kind, "-N", "", "-C", "reviewer", "-f", &key]),
            "",
        )
        .exits(0);
        let public = fs::read_to_string(format!("{key}.pub")).unwrap();
        let mut pr = approved(public.trim(), hash);
        let signer = format!("user.signingKey={key}");
        let sign = [
            "-c",
            "gpg.format=ssh",
            "-c",
            &signer,
            "commit",
            "--all",
            "--gpg-sign",
            "--message=Step",
        ];
        pr.then(&[&sign[..], &["--amend"]].concat())
            .check()
            .is("ACCEPTED", "");
        if let (Ok(folder), "sha1") = (std::env::var("WRITE_SIGNED"), hash) {
            fs::write(format!("{folder}/{kind}.pub"), public).unwrap();
            fs::write(
                format!("{folder}/{kind}.commit"),
                pr.git(&["cat-file", "commit", "HEAD"]) + "\n",
            )
            .unwrap();
        }
        let mut record = binary(&pr.code().root(), &["record", "--gate", "code-review", "-"]);
        run(&mut record, approval().to_string())
            .exits(0)
            .says("with a key in `signers`");
        pr.then(&sign)
            .check()
            .is("ACCEPTED", "")
            .rounds(&["initial"; 2]);
    }
}
