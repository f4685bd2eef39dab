//! What `dismiss` and `dispute` keep on a laptop.

use super::stored_file;
use crate::support::findings::{POSTED, answer};
use crate::support::reviewers::prints;
use crate::support::{Pr, Report};

const MEMORY: &str = ".git/review-gate/053917166f1f36c9bd7f54fdc6d1794c.json";

#[test]
fn a_remembered_dismissal_and_dispute_reach_the_next_review() {
    let mut pr = Pr::shop(POSTED);
    pr.write(MEMORY, stored_file("v4/remembered-rebuttals.json"))
        .stand_in("claude", prints(answer(&[])));
    let ran = pr.ask(&["--reviewer", "claude", "--format", "json"]);
    Report(ran.exits(1).json()).states(&["dismissed", "open"]);
    let prompt = pr.noted("claude.prompt");
    assert!(prompt.contains("The gateway drops repeats"), "{prompt}");
    assert!(
        prompt.contains("Disputed by the author: The cart is freed on exit"),
        "{prompt}"
    );
}
