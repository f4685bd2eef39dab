//! Dismissals become lessons.

use serde_json::json;

use crate::support::fake::{Fault, Injection};
use crate::support::findings::{PAY, POSTED, answer, blocker, finding};
use crate::support::fixes::ID;
use crate::support::{Pr, Ran};

fn learn(pr: &Pr) -> Ran {
    pr.in_lab(&["learn", "--since", "2026-01-01"])
}

fn dismissed<'a>(pr: &'a mut Pr, title: &str, by: &str, reason: &str) -> &'a mut Pr {
    let id = pr
        .touch(PAY)
        .post(&answer(&[finding("High", title, PAY, 3)]))
        .id(0);
    pr.github()
        .comment(by, &format!("/review-gate dismiss {id} {reason}"));
    pr
}

#[test]
fn only_a_maintainers_or_the_reviewers_reason_in_a_merged_pull_request_is_a_lesson() {
    let mut pr = Pr::shop(&format!("decisions.allow_author = true\n{POSTED}"));
    pr.post(&answer(&[blocker()]));
    pr.github().comment(
        "author",
        &format!("/review-gate dispute {ID} AUTHORS WORDS"),
    );
    let withdrawn = json!({"summary": "", "findings": [], "earlier": [{"id": ID, "state": "withdrawn", "note": "The gateway keys it."}]});
    pr.post(&withdrawn);
    dismissed(
        pr.put_away(true),
        "A slow loop",
        "maintainer",
        "It has three items",
    )
    .put_away(true);
    dismissed(&mut pr, "The loop is slow", "admin", "Still three").put_away(true);
    dismissed(&mut pr, "No lock", "author", "AUTHORS WORDS").put_away(true);
    dismissed(&mut pr, "Never merged", "maintainer", "No").put_away(false);

    let head = pr.head();
    learn(&pr)
        .exits(0)
        .says("Added 2 lessons to REVIEW.md, and 1 link")
        .says("\"No lock\" in #5: the pull request's author");
    let lessons: Vec<_> = pr
        .read("REVIEW.md")
        .lines()
        .filter(|line| line.starts_with("- "))
        .map(|line| line.replace("https://github.invalid/acme/shop/pull", ""))
        .collect();
    assert_eq!(
        lessons,
        [
            "- \"A retry charges the card again\" in `src/pay.rs`. The reviewer withdrew it: \"The gateway keys it.\" [#2](/2)",
            "- \"A slow loop\" in `src/pay.rs`. A maintainer dismissed it: \"It has three items\" [#3](/3), [#4](/4)",
        ]
    );
    assert_eq!(
        (pr.head(), pr.git(&["status", "--porcelain"]).as_str()),
        (head, "?? REVIEW.md")
    );
}

#[test]
fn a_lesson_that_was_deleted_does_not_return_and_the_rest_of_the_file_stays() {
    let mut pr = Pr::shop(POSTED);
    learn(&pr).exits(0).says("No new lesson");
    dismissed(&mut pr, "A slow loop", "maintainer", "It has three items").put_away(true);
    let learn = |pr: &Pr| pr.in_lab(&["learn", "--since", "2026-01-01", "--file", "../RULES.md"]);
    learn(pr.write("../RULES.md", "\u{feff}# Ours\r\n"))
        .exits(0)
        .says("Added 1 lesson");
    let edited = String::from_iter(
        pr.noted("RULES.md")
            .split_inclusive('\n')
            .filter(|line| !line.contains("slow")),
    ) + "Below.\r\n";
    learn(pr.write("../RULES.md", &edited))
        .exits(0)
        .says("No new lesson");
    assert_eq!(pr.noted("RULES.md"), edited);
    learn(dismissed(&mut pr, "No lock", "maintainer", "One thread").put_away(true)).exits(0);
    let text = pr.noted("RULES.md");
    assert!(
        text.starts_with("\u{feff}# Ours\r\n")
            && text.ends_with("-->\r\nBelow.\r\n")
            && text.contains("No lock")
            && !text.contains("slow")
    );
    learn(pr.write("../RULES.md", b"\xff\xfe#\0"))
        .exits(2)
        .says("not UTF-8");
    assert!(!pr.root().join("REVIEW.md").exists());
}

#[test]
fn it_never_reads_past_a_pull_request_that_it_could_not_read() {
    let mut pr = Pr::shop(POSTED);
    learn(dismissed(&mut pr, "A slow loop", "maintainer", "It has three items").put_away(true))
        .exits(0);
    let first = pr.read("REVIEW.md");
    dismissed(
        pr.on_main(Pr::commit).then(&["reset", "--hard", "main"]),
        "No lock",
        "maintainer",
        "One thread",
    )
    .put_away(true);
    pr.github().state().on_request = Some(Box::new(|state, request| {
        if request.json()["variables"]["number"] == 3 {
            state.injection = Some(Injection {
                fault: Fault::Unauthorized,
                request: state.requests.len() - 1,
                lasts: false,
            });
        }
    }));
    learn(&pr).exits(2).says("it stopped at #3");
    assert_eq!(pr.read("REVIEW.md"), first);
    pr.github().state().on_request = None;
    learn(&pr).exits(0).says("Added 1 lesson");
}
