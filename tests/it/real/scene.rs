//! One pull request from opened to merged, under nektos/act: a fix, a wrong finding and a reply in a thread.
//! Its reviews are model-written. With `SCENE=file`, all that was posted is written there, step by step.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::act::Act;
use super::stands;
use crate::support::Pr;
use crate::support::findings::{CART, PAY, blocker, finding};
use crate::support::fixes::{ADDS_TEST, FIXES, ID, TEST};
use crate::support::review::with;
use crate::support::reviewers::prints;

struct Scene {
    pr: Pr,
    /// The text of each post when it was last seen, by its id.
    seen: HashMap<u64, String>,
    log: String,
}

impl Scene {
    fn run(&mut self, step: &str, file: &str, event: &str, payload: &Value) {
        let act = Act::new(&self.pr).secret("ANTHROPIC_API_KEY", "key-of-the-model");
        act.run(file, event, payload).succeeded();
        self.pr.pull();
        self.note(step);
    }

    /// Runs the workflow that the last run has started.
    fn go_on(&mut self, step: &str) {
        let file = self.pr.github().state().dispatched.pop().unwrap();
        self.run(
            step,
            &file,
            "workflow_dispatch",
            &json!({"inputs": {"pr": "1"}}),
        );
    }

    fn reply(&mut self, login: &str, body: &str) {
        let reply = crate::support::fake::Comment::by(login, body);
        self.pr.github().state().reply(1, reply);
        let created = json!({"action": "created", "comment": {"body": body}});
        let payload = with(self.pr.pushed_event(), created);
        let step = format!("{login} replies in the second thread: {body}");
        self.run(
            &step,
            "review-gate.yml",
            "pull_request_review_comment",
            &payload,
        );
    }

    fn note(&mut self, step: &str) {
        let status = self.pr.github().last_status();
        self.log += &format!(
            "\n# {step}\n\nStatus: {} {}\n",
            status["state"], status["description"]
        );
        let state = self.pr.github().state();
        let reviews = state.reviews.iter().map(|it| ("review", &it.post));
        let threads = state.threads.iter().map(|it| ("thread", &it.post));
        let replies = state.replies.iter().map(|(_, it)| ("reply", it));
        let comments = state.comments.iter().map(|it| ("comment", it));
        for (kind, post) in reviews.chain(threads).chain(replies).chain(comments) {
            let lines = post.body.lines().filter(|line| !line.starts_with("<!--"));
            let shown = Vec::from_iter(lines).join("\n");
            let how = match self.seen.insert(post.id(), shown.clone()) {
                _ if !post.is_ours || shown.is_empty() => continue,
                Some(before) if before == shown => continue,
                Some(_) => "Edited",
                None => "New",
            };
            self.log += &format!("\n======== {how} {kind}\n\n{shown}\n");
        }
    }
}

#[test]
#[ignore = "run by scripts/act/run.sh"]
fn a_pull_request_turns_green_by_a_fix_and_by_a_reply_to_a_wrong_finding() {
    let mut it = Scene {
        pr: Pr::with_fixer(""),
        seen: HashMap::new(),
        log: String::new(),
    };
    let wrong = with(
        finding("High", "An empty cart divides by zero", CART, 12),
        json!({"body": "`total / items.len()` runs before anything checks the length."}),
    );
    let first = json!({"summary": "Adds payments and a cart.", "findings": [blocker(), wrong]});
    it.pr.stand_in("claude", prints(first));
    let opened = with(it.pr.pushed_event(), json!({"action": "opened"}));
    it.run("It is opened", "review-gate.yml", "pull_request", &opened);

    let wrong = it.pr.check().id(1);
    let claims = json!({"findings": [
        {"id": ID, "outcome": "fixed", "note": "The retry now sends the order's key.", "test": TEST},
        {"id": wrong, "outcome": "wrong", "note": "The route refuses an empty cart before this code runs.", "test": null},
    ]});
    it.pr
        .stand_in("claude", format!("{FIXES}{ADDS_TEST}{}", prints(claims)));
    it.go_on("The fixer runs");
    assert!(it.pr.read(PAY).contains("pay(3, key);"));

    let earlier = json!([
        {"id": ID, "state": "fixed", "note": "Both calls have one key."},
        {"id": wrong, "state": "open", "note": "This function still has no check."},
    ]);
    let second = json!({"summary": "The retry is keyed.", "findings": [], "earlier": earlier});
    it.pr.stand_in("claude", prints(second));
    it.go_on("The fix is reviewed");
    it.reply("author", "/review-gate dismiss The route checks that");
    stands(&it.pr, "failure");
    it.reply(
        "maintainer",
        "/review-gate dismiss The route refuses an empty cart",
    );
    stands(&it.pr, "success");

    let closed = with(
        it.pr.land("squash").pushed_event(),
        json!({"action": "closed"}),
    );
    it.run("It is merged", "review-gate.yml", "pull_request", &closed);
    if let Ok(file) = std::env::var("SCENE") {
        std::fs::write(file, &it.log).unwrap();
    }
    let replies = it.pr.our_replies();
    let said = ["Fixed in", "Not taken", "Dismissed by"];
    assert!(
        replies.len() == 3
            && replies
                .iter()
                .zip(said)
                .all(|(reply, words)| reply.contains(words)),
        "{replies:?}"
    );
    // Two reviews, the attempt's end, two threads, the comment and those replies.
    assert_eq!(it.log.matches("======== New").count(), 9, "{}", it.log);
    assert!(
        it.log
            .contains("> The retry is keyed.\n\n**Blocking**\n\n- **High** An empty cart")
    );
    assert_eq!(it.pr.calls().len(), 3);
    let state = it.pr.github().state();
    assert!(state.dispatched.is_empty() && state.issues.is_empty());
    assert!(
        state
            .threads
            .iter()
            .all(|it| !it.post.body.contains("blocks"))
    );
}
