//! Commands and replies in threads, through the action. The rules' cases are in `judge/tests/threads.rs`.

use serde_json::json;

use crate::hosted::cast::Scene;
use crate::support::Pr;
use crate::support::action::Job;
use crate::support::fake::{Comment, Fault, Injection};
use crate::support::findings::{CART, POSTED, answer, blocker, finding};
use crate::support::review::with;

const DISMISS: &str = "/review-gate dismiss The gateway drops repeats";

impl Pr {
    /// In the first thread.
    pub fn reply(&self, login: &str, body: &str) -> &Self {
        self.github().state().reply(0, Comment::by(login, body));
        self
    }

    /// The run that a reply starts.
    fn replied(&self) -> Job {
        let event = with(self.pushed_event(), json!({"action": "created"}));
        self.job("pull_request_review_comment", &event)
    }

    pub fn our_replies(&self) -> Vec<String> {
        let state = self.github().state();
        let replies = state.replies.iter().map(|(_, reply)| reply);
        let ours = replies.filter(|reply| reply.is_ours);
        ours.map(|reply| reply.body.clone()).collect()
    }

    fn requests_of_a_run(&self) -> usize {
        self.github().state().requests.clear();
        self.act();
        self.github().state().api_requests()
    }
}

fn blocked() -> Pr {
    let pr = Pr::shop(POSTED);
    pr.post(&answer(&[blocker()]));
    pr
}

#[test]
fn a_reply_dismisses_and_a_later_run_asks_only_who_wrote_it() {
    let pr = blocked();
    let quiet = pr.requests_of_a_run();
    pr.reply("author", DISMISS).reply("maintainer", DISMISS);
    pr.replied().run().exits(0).report().is("ACCEPTED", "");
    assert_eq!(pr.requests_of_a_run(), quiet + 1);

    let [refusal, news] = pr.our_replies().try_into().unwrap();
    assert!(refusal.contains("author can only `dispute`"), "{refusal}");
    assert!(news.contains("Dismissed by [`maintainer`]"), "{news}");
    let first = pr.github().state().threads[0].post.clone();
    assert!(first.body.contains("<sub>It is dismissed: ") && first.edits.len() == 1);
}

#[test]
fn a_reply_dismisses_in_a_bots_thread_which_is_not_edited() {
    let mut it = Scene::new("coderabbit");
    let pr = it.finds().pr.reply("maintainer", DISMISS);
    pr.replied().run().exits(0).report().is("ACCEPTED", "");
    assert_eq!(pr.our_replies().len(), 1);
    assert!(!pr.github().state().threads[0].post.is_edited);
}

#[test]
fn a_reply_whose_request_failed_is_posted_once() {
    let pr = blocked();
    pr.reply("maintainer", DISMISS);
    for (fault, lasts) in [
        (Fault::ErrorAfter, false),
        (Fault::ErrorBefore, false),
        (Fault::DropAfter, true),
    ] {
        let mut state = pr.github().state();
        state.replies.truncate(1);
        state.on_request = Some(Box::new(move |state, request| {
            if request.path.ends_with("/replies") && state.injection.is_none() {
                let request = state.requests.len() - 1;
                state.injection = Some(Injection {
                    fault,
                    request,
                    lasts,
                });
            }
        }));
        drop(state);
        pr.act().report().is("ACCEPTED", "");
        pr.github().state().on_request = None;
        pr.github().state().injection = None;
        pr.act();
        assert_eq!(pr.our_replies().len(), 1, "{fault:?}");
    }
    let state = pr.github().state();
    assert!(state.requests.iter().all(|it| it.method != "DELETE"));
}

#[test]
fn two_runs_at_once_leave_one_reply() {
    let pr = blocked();
    pr.github().state().on_request = Some(Box::new(|state, request| {
        if request.path.ends_with("/replies") {
            let same = state.ours(request.json()["body"].as_str().unwrap());
            state.reply(0, same);
        }
    }));
    pr.reply("maintainer", DISMISS).act();
    assert_eq!(pr.our_replies().len(), 1);
}

#[test]
fn a_command_is_read_on_any_page_and_whenever_it_comes_or_goes() {
    let pr = Pr::shop(POSTED);
    let minor = |line| finding("Low", &format!("Name {line}"), CART, line);
    pr.post(&answer(&[blocker(), minor(10), minor(30)]));
    pr.reply("reader", "Is it?").reply("reader", "It is");
    pr.github().state().page_size = 2;

    // Each happens just as the run posts its verdict.
    let during_the_run = |change: fn(&mut crate::support::fake::State)| {
        let mut change = Some(change);
        pr.github().state().on_request = Some(Box::new(move |state, request| {
            if request.path.ends_with("/check-runs")
                && let Some(change) = change.take()
            {
                change(state);
            }
        }));
        pr.act().report()
    };
    during_the_run(|state| state.reply(0, Comment::by("maintainer", DISMISS))).is("ACCEPTED", "");
    during_the_run(|state| drop(state.replies.remove(2))).is("CHANGES_REQUESTED", "correction1");
    assert!(pr.our_replies()[1].contains("Open again at"));
}

#[test]
fn a_green_gate_resolves_its_threads_and_opens_one_that_blocks_again() {
    let pr = Pr::shop(&format!("resolve_threads = true\n{POSTED}"));
    pr.github().state().can_write_contents = true;
    pr.post(&answer(&[blocker(), finding("Low", "A name", CART, 2)]));
    let resolved = || {
        pr.act();
        let state = pr.github().state();
        Vec::from_iter(state.threads.iter().map(|thread| thread.is_resolved))
    };
    pr.reply("maintainer", DISMISS);
    assert_eq!(resolved(), [true, true]);
    pr.github().state().replies.remove(0);
    assert_eq!(resolved(), [false, true]);
}
