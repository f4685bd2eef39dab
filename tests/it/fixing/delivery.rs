//! The four jobs of an attempt on GitHub, one command at a time.

use serde_json::{Value, json};

use super::project;
use crate::hosted::cast::Scene;
use crate::support::action::Job;
use crate::support::fake::PUSH_TOKEN;
use crate::support::findings::{PAY, POSTED, answer, blocker};
use crate::support::fixes::{FIXES, ID, TEST, TESTS, fixed};
use crate::support::markdown::render;
use crate::support::reviewers::prints;
use crate::support::{Pr, Ran, some_rows, text};

/// A pull request whose blocker is posted.
pub fn blocked(keys: &str) -> Pr {
    blocked_under(&format!("{TESTS}{keys}"))
}

/// The same, with no test command but what `keys` give.
pub fn blocked_under(keys: &str) -> Pr {
    let pr = project(POSTED, &format!("auto = true\n{keys}"));
    pr.github().state().can_write_contents = true;
    pr.post(&answer(&[blocker()]));
    pr
}

impl Pr {
    fn job_of_fix(&self) -> Job {
        self.job("workflow_dispatch", &json!({}))
            .env("INPUT_PR", "1")
    }

    pub fn claim(&self) -> bool {
        self.job_of_fix()
            .env("INPUT_CLAIM-FIX", "true")
            .run()
            .exits(0)
            .outputs["fix-due"]
            == "true"
    }

    /// Gives the job's output.
    pub fn propose(&self) -> String {
        self.in_lab(&["fix", "--pr", "1", "--output", "../fix.json"]);
        self.digest()
    }

    fn digest(&self) -> String {
        use sha2::Digest;
        sha2::Sha256::digest(self.noted("fix.json"))
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect()
    }

    pub fn test_fix(&self) -> Ran {
        self.in_lab(&[
            "test-fix",
            "../fix.json",
            "--pr",
            "1",
            "--output",
            "../tests.json",
        ])
    }

    pub fn delivery(&self, digest: &str) -> Job {
        let path = |name| self.outside(name).display().to_string();
        let job = self
            .job_of_fix()
            .env("INPUT_FIX", &path("fix.json"))
            .env("INPUT_FIX-TESTS", &path("tests.json"));
        job.env("INPUT_FIX-SHA256", digest)
            .env("INPUT_DISPATCH", "review-gate.yml")
    }

    /// The first three jobs.
    pub fn prepared(&self) -> String {
        assert!(self.claim());
        let digest = self.propose();
        self.test_fix().exits(0);
        digest
    }

    /// The last attempt in the report.
    #[track_caller]
    pub fn deliver(&self, digest: &str, result: &str, words: &str) -> Value {
        let before = self.head();
        let attempt = self.delivery(digest).run().exits(0).report().0["fixes"]
            .as_array()
            .unwrap()
            .last()
            .unwrap()
            .clone();
        assert!(
            attempt["result"] == result && text(&attempt["reason"]).contains(words),
            "{attempt:#}"
        );
        assert_eq!(self.head() != before, result == "pushed");
        attempt
    }
}

#[test]
fn a_pushed_fix_shows_its_evidence_and_closes_nothing_until_the_next_review() {
    let mut pr = blocked("");
    let head = pr.head();
    let ran = pr
        .pushed()
        .env("INPUT_CLAIM", "true")
        .env("INPUT_DISPATCH", "review-gate-fix.yml")
        .run()
        .exits(0);
    assert_eq!(
        (&*ran.outputs["fix-due"], &ran.report().0["fixes"]),
        ("true", &json!([]))
    );
    pr.in_lab(&["fix", "--pr", "1", "--output", "../fix.json"])
        .exits(1)
        .says("No attempt is under way");

    let digest = pr.prepared();
    assert!(!pr.claim() && pr.check().0["fixes"][0]["result"].is_null());
    pr.informed(&["brief"], "")
        .exits(1)
        .says("the fixer is on 1 finding");
    let attempt = pr.deliver(&digest, "pushed", "");
    assert_eq!(
        (text(&attempt["commit"]), pr.git(&["rev-parse", "HEAD^"])),
        (&*pr.head(), head)
    );
    assert_eq!(
        [
            &attempt["findings"][0]["id"],
            &attempt["findings"][0]["outcome"],
            &attempt["findings"][0]["evidence"]
        ],
        [ID, "fixed", "reproduced"]
    );
    assert_eq!(
        (
            &attempt["usage"]["reviewer"],
            text(&pr.github().last_status()["sha"])
        ),
        (&json!("fixer"), &*pr.head())
    );
    assert_eq!(
        pr.github().state().dispatched,
        ["review-gate-fix.yml", "review-gate.yml"]
    );
    pr.pull()
        .check()
        .is("READY_FOR_REVIEW", "review1")
        .states(&["open"]);
    let comment = &pr.github().our_comments()[0];
    assert!(
        comment.contains("**Its test failed before the fix, and passes now:** A retry")
            && comment.contains("`push-token`"),
        "{comment}"
    );

    let reviews = pr.github().state().reviews.len();
    pr.delivery(&digest)
        .run()
        .exits(0)
        .says("has ended already");
    assert_eq!(pr.github().state().reviews.len(), reviews);
    pr.ask(&["--pr", "1", "--post"]).exits(0);
    assert!(pr.noted("mine.prompt").contains("Keyed by the order."));
}

#[test]
fn a_patch_or_a_result_that_the_tests_have_replaced_is_not_pushed() {
    let mut pr = blocked("limit = 9");
    let digest = pr.prepared();
    let swapped = pr.noted("fix.json").replace(TEST, "tests/other.sh");
    pr.write("../fix.json", swapped)
        .deliver(&digest, "failed", "another digest");
    let digest = pr.prepared();
    let stale = pr.noted("tests.json").replace(&digest, "0");
    pr.write("../tests.json", stale).deliver(
        &digest,
        "failed",
        "the result of its tests is missing",
    );
    pr.prepared();
    pr.deliver("", "failed", "its job left no patch");
    assert_eq!(pr.github().state().dispatched.len(), 3);
}

#[test]
fn the_last_job_applies_every_rule_again() {
    let mut pr = blocked("limit = 20");
    pr.prepared();
    let proposal = pr.noted("fix.json");
    let results = pr.noted("tests.json");
    let first = pr.digest();
    for (path, result, words) in some_rows([
        ("../outside", "failed", "not a safe path"),
        ("src/.GIT/config", "failed", "not a safe path"),
        ("/etc/passwd", "failed", "not a safe path"),
        (PAY, "failed", "not a safe path"),
        ("src", "failed", "does not fit"),
        ("shared.txt/inside", "failed", "does not fit"),
        (".github/review-gate.toml", "offered", "set-up on GitHub"),
    ]) {
        pr.claim();
        let digest = pr
            .write("../fix.json", proposal.replace(TEST, path))
            .digest();
        pr.write("../tests.json", results.replace(&first, &digest))
            .deliver(&digest, result, words);
    }
}

#[test]
fn after_an_offer_a_person_is_told_what_to_do_and_hostile_words_stay_text() {
    const HOSTILE: &str = "@maintainer <img src=x> [a](http://a.invalid) ``` </details>";
    let mut pr = blocked("");
    let answer = json!({"findings": [{"id": ID, "outcome": "fixed", "note": HOSTILE, "test": &HOSTILE[1..]}]});
    let edits = format!(
        "{FIXES}echo '{HOSTILE}' >conftest.py; echo 'echo \"{}\"; exit 1' >{TEST}",
        HOSTILE.replace('`', "\\`")
    );
    let digest = pr
        .stand_in(
            "fixer",
            format!("cd \"$REVIEW_GATE_TREE\"\n{edits}\n{}", prints(answer)),
        )
        .prepared();
    pr.deliver(&digest, "offered", "conftest.py");
    assert!(pr.github().state().dispatched.is_empty() && !pr.claim());
    let comment = pr.github().our_comments().remove(0);
    let review = pr.github().state().reviews[1].post.body.clone();
    assert!(
        comment.contains("The fixer offers a patch")
            && comment.contains("```\n/review-gate fix\n```"),
        "{comment}"
    );
    for page in [&comment, &review].map(|text| render(text)) {
        assert!(
            page.fences
                .iter()
                .any(|(info, text)| info == "diff" && text.contains("+pay(3, key);"))
        );
        assert!(
            !page.prose.concat().contains('@')
                && !page.html.concat().contains("img")
                && !page.links.concat().contains("a.invalid/")
        );
    }
    assert!(pr.comment("/review-gate fix").claim());
}

#[test]
fn nothing_is_pushed_once_the_head_has_moved_even_at_the_last_moment() {
    for (route, back) in some_rows([
        ("git/blobs", false),
        ("git/commits", true),
        ("git/refs/heads/work", false),
    ]) {
        let pr = blocked("");
        let digest = pr.prepared();
        let other = if back {
            pr.git(&["rev-parse", "HEAD^"])
        } else {
            pr.git(&["commit-tree", "-p", "HEAD", "-m", "Mine", "HEAD^{tree}"])
        };
        let moved = other.clone();
        pr.github().state().on_request = Some(Box::new(move |state, request| {
            if request.path.ends_with(route) {
                state.git(&["update-ref", "refs/heads/work", &moved]);
            }
        }));
        pr.delivery(&digest)
            .run()
            .says("dropped its work, since the head has moved");
        assert_eq!(pr.head(), other);
    }
}

#[test]
fn a_maintainers_pass_meanwhile_is_not_taken_away() {
    let mut pr = blocked("");
    let digest = pr.prepared();
    pr.decide("accept")
        .deliver(&digest, "dropped", "no finding blocks");
}

#[test]
fn some_branches_are_only_offered_a_patch() {
    let mut pr = project(&format!("branches = [\"wo*\"]\n{POSTED}"), "auto = true");
    pr.post(&answer(&[blocker()]));
    pr.deliver(&pr.prepared(), "offered", "`branches`");
    pr.github().state().open_as("dependabot[bot]");
    pr.comment("/review-gate fix");
    pr.deliver(&pr.prepared(), "offered", "Dependabot's");
}

#[test]
fn an_apps_token_pushes_and_a_token_that_may_not_makes_an_offer() {
    let mut pr = blocked("");
    pr.github().state().can_write_contents = false;
    pr.deliver(&pr.prepared(), "offered", "`contents: write`");
    let digest = pr.comment("/review-gate fix").prepared();
    let ran = pr
        .delivery(&digest)
        .env("INPUT_PUSH-TOKEN", PUSH_TOKEN)
        .run()
        .exits(0)
        .says("pushed");
    assert!(
        !ran.ran.both().contains(PUSH_TOKEN)
            && !pr.github().our_comments()[0].contains("push-token")
    );
}

#[test]
fn a_run_that_is_started_again_ends_its_attempt_and_another_run_cannot() {
    let pr = blocked("");
    assert!(pr.claim());
    let claim = |run: &str, attempt: &str| {
        let job = pr
            .job_of_fix()
            .env("INPUT_CLAIM-FIX", "true")
            .env("GITHUB_RUN_ID", run)
            .env("GITHUB_RUN_ATTEMPT", attempt);
        job.run().outputs["fix-due"] == "true"
    };
    assert!(!claim("8", "2") && claim("7", "2"));
    let fixes = pr.check().0["fixes"].clone();
    assert_eq!(
        [&fixes[0]["result"], &fixes[1]["result"]],
        [&json!("failed"), &Value::Null]
    );
}

#[test]
fn a_start_notifies_nobody_and_keeps_what_another_run_has_stored() {
    let pr = blocked("");
    let before = pr.github().state().reviews.clone();
    let review_id = pr.check().gate()["review_id"].clone();
    assert!(pr.claim());
    assert_eq!(pr.github().state().reviews.len(), 1);
    assert_eq!(pr.check().gate()["review_id"], review_id);

    // That start comes only after the next run has read the pull request.
    let started = std::mem::replace(&mut pr.github().state().reviews, before);
    let mut started = Some(started);
    let mut queries = 0;
    pr.github().state().on_request = Some(Box::new(move |state, request| {
        queries += usize::from(request.is_graphql());
        if let Some(started) = started.take_if(|_| queries == 3) {
            state.reviews = started;
        }
    }));
    let job = pr.job_of_fix().env("INPUT_CLAIM-FIX", "true");
    assert_eq!(
        job.env("GITHUB_RUN_ID", "8").run().outputs["fix-due"],
        "false"
    );
    let review = pr.github().state().reviews[0].post.body.clone();
    assert_eq!(review.matches("review-gate:fix").count(), 2);
}

#[test]
fn check_waits_for_an_attempt() {
    let pr = blocked("limit = 1");
    assert!(pr.claim());
    pr.deliver("", "failed", "no patch");
    let all = pr.github().state().reviews.clone();
    pr.github().state().reviews.pop();
    let mut queries = 0;
    pr.github().state().on_request = Some(Box::new(move |state, request| {
        queries += usize::from(request.is_graphql());
        if queries == 5 {
            state.reviews = all.clone();
        }
    }));
    pr.informed(&["check", "--wait"], "")
        .exits(1)
        .says("Waiting for the fixer")
        .says("attempt 1 failed");
}

#[test]
fn a_bots_finding_is_presumed_fixed_only_with_a_test_that_failed_first() {
    for (test, status) in some_rows([
        ("grep -q key src/pay.rs", "ACCEPTED"),
        ("true", "CHANGES_REQUESTED"),
    ]) {
        let config = format!(
            "[gates.code-review]\nsource = \"gemini\"\n[reviewers.fixer]\ncommand = [\"fixer\"]\n[fix]\nagent = \"fixer\"\nauto = true\n{TESTS}"
        );
        let mut it = Scene::on(Pr::tested_shop(&config), "gemini");
        it.pr.github().state().can_write_contents = true;
        let answer = prints(fixed(&it.finds().check().id(0)));
        it.pr.stand_in(
            "fixer",
            format!(
                "cd \"$REVIEW_GATE_TREE\"\n{}echo '{test}' >{TEST}\n{answer}",
                FIXES.replace('3', "10")
            ),
        );
        it.pr
            .in_lab(&["fix", "--pr", "1", "--loop"])
            .exits(2)
            .says("Leave out --loop");
        it.pr.deliver(&it.pr.prepared(), "pushed", "");
        assert_eq!(it.passes().check().status(), status);
    }
}
