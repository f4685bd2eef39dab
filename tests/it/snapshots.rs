//! The comment and the terminal, word for word, for each status. `INSTA_UPDATE=always` rewrites them.

use serde_json::json;

use crate::support::Pr;
use crate::support::findings::{
    CART, FILES, PAY, POSTED, answer, blocker, closing, deferring, finding,
};
use crate::support::review::with;

fn snapshot(name: &str, pr: &Pr) {
    let terminal = pr.informed(&["check", "--head", "HEAD"], "").stdout;
    let both = format!("{}\n======== terminal\n\n{terminal}", pr.markdown());
    let both = regex::Regex::new(r"127\.0\.0\.1:\d+|(discussion_r|pullrequestreview-)\d+")
        .unwrap()
        .replace_all(&both, "…");
    insta::assert_snapshot!(name, both);
}

#[test]
fn each_status() {
    let suggested = with(
        blocker(),
        json!({"end_line": 4, "suggestion": "pay(3, key);"}),
    );
    snapshot("no_reviews", &Pr::shop(""));
    let mut pr = Pr::shop(&deferring(FILES));
    snapshot("review_required", &pr);
    let invalid = json!({"summary": "", "verdict": "ship"}).to_string();
    snapshot(
        "invalid",
        Pr::shop(FILES).file(".reviews/code-review/a.json", invalid),
    );
    snapshot(
        "changes_requested",
        pr.record(&answer(&[suggested, finding("Low", "A typo", CART, 1)])),
    );
    snapshot("ready_for_review", pr.touch(PAY));
    let id = pr.check().id(0);
    snapshot(
        "accepted",
        pr.record(&closing(
            &id,
            "fixed",
            &[finding("High", "The cart leaks", CART, 2)],
        )),
    );
    let stop = json!({"stop": {"kind": "scope", "reason": "Refunds were not agreed."}});
    snapshot(
        "user_decision_required",
        pr.touch(PAY).record(&with(answer(&[]), stop)),
    );
    snapshot("closed_with_tbr", Pr::new().close());
}

#[test]
fn forty_findings_in_two_gates() {
    let mut pr = Pr::shop(FILES);
    let bare = |line| {
        with(
            finding(
                ["High", "Security", "High"][line as usize % 3],
                &format!("Bug {line}"),
                PAY,
                line,
            ),
            json!({"body": ""}),
        )
    };
    pr.record(&answer(&(1..=40).map(bare).collect::<Vec<_>>()))
        .review_at(".reviews/critic/7.md", &crate::support::review::approval());
    insta::assert_snapshot!("forty", pr.markdown());
}

#[test]
fn a_posted_review() {
    let pr = Pr::shop(POSTED);
    pr.act();
    snapshot("pending", &pr);
    pr.answered("").run();
    snapshot("reviewer_failed", &pr);
    pr.post(&answer(&[
        with(blocker(), json!({"suggestion": "pay(3, key);"})),
        finding("Low", "Elsewhere", "shared.txt", 1),
    ]));
    let state = pr.github().state();
    let body = state.reviews[1]
        .post
        .body
        .split_once('\n')
        .unwrap()
        .1
        .replace(&pr.github().port.to_string(), "…");
    insta::assert_snapshot!(
        "posted_review",
        format!("{body}\n======== inline\n\n{}", state.threads[0].post.body)
    );
}
