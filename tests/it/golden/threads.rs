//! The gate's replies in threads.

use super::stored_file;
use crate::support::Pr;
use crate::support::fake::Comment;
use crate::support::findings::{POSTED, answer, blocker};

fn post_stored(pr: &Pr, name: &str) -> String {
    let text = stored_file(&format!("v4/reply-{name}.md"));
    let mut state = pr.github().state();
    let reply = state.ours(&text);
    state.reply(0, reply);
    text
}

#[test]
fn what_a_stored_reply_has_said_is_not_said_again() {
    let pr = Pr::shop(POSTED);
    let id = pr.post(&answer(&[blocker()])).id(0);
    let refused = Comment {
        created: 0,
        ..Comment::by("stranger", "/review-gate dismiss No")
    };
    pr.github().state().reply(0, refused);
    pr.reply("author", "/review-gate dispute It is keyed");
    let stored = ["refused", "closed", "reopened", "upheld"].map(|name| post_stored(&pr, name));
    let mut kept = answer(&[]);
    kept["earlier"] = serde_json::json!([{"id": id, "state": "open", "note": "No key."}]);
    pr.post(&kept).states(&["open"]);
    assert_eq!(pr.our_replies(), stored);

    // Each is written as it was stored.
    pr.github()
        .state()
        .replies
        .retain(|(_, reply)| !reply.is_ours);
    pr.act();
    pr.reply("maintainer", "/review-gate dismiss Keyed").act();
    pr.github()
        .state()
        .replies
        .retain(|(_, reply)| !reply.body.ends_with("Keyed"));
    pr.act();
    let markers = |texts: &[String]| {
        let mut lines =
            Vec::from_iter(texts.iter().map(|it| it.lines().next().unwrap().to_owned()));
        lines.sort();
        lines
    };
    assert_eq!(markers(&pr.our_replies()), markers(&stored));
}
