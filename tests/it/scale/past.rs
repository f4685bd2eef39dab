//! Long pasts, for `stats` and `backtest`. All titles and reviews here are model-written samples.

use base64::Engine;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::shapes::Import;
use crate::support::Pr;
use crate::support::fake::posts::Review;
use crate::support::fake::{Closed, Comment, State};
use crate::support::findings::{POSTED, finding};

const TITLES: [(&str, &str); 7] = [
    (
        "Retry a payment that timed out",
        "A retry charges the card again",
    ),
    ("Add coupon codes", "An expired coupon still applies"),
    (
        "Export orders as CSV",
        "A comma in a name shifts every column",
    ),
    ("Cache the product list", "A changed price is served stale"),
    (
        "Let guests check out",
        "A guest can read another guest's order",
    ),
    (
        "Send a receipt by mail",
        "A failed mail rolls the order back",
    ),
    (
        "Round totals for each currency",
        "Yen totals gain two decimals",
    ),
];

fn id(path: &str, title: &str) -> String {
    let mut hasher = Sha256::new();
    for part in ["finding", "code-review", path, &title.to_lowercase()] {
        hasher.update((part.len() as u64).to_be_bytes());
        hasher.update(part);
    }
    format!(
        "F-{}",
        String::from_iter(
            hasher.finalize()[..4]
                .iter()
                .map(|byte| format!("{byte:02x}"))
        )
    )
}

fn review(
    number: usize,
    commit: &str,
    created: u64,
    findings: &[Value],
    earlier: &[Value],
) -> Review {
    let usage = json!({"reviewer": if number % 4 == 1 { "codex" } else { "claude" }, "cost_usd": 0.12 + (number % 9) as f64 * 0.03});
    let answer = json!({"summary": "", "findings": findings, "earlier": earlier, "recorded": {"anchored": true}});
    let saved = json!({"gate": "code-review", "stamp": {"commit": commit, "usage": usage}, "review": {"findings": answer.to_string()}});
    let packed = base64::prelude::BASE64_STANDARD.encode(
        miniz_oxide::deflate::compress_to_vec_zlib(saved.to_string().as_bytes(), 1),
    );
    let post = Comment {
        created,
        ..Comment::by(
            "github-actions[bot]",
            &format!("<!-- review-gate:review v1 {packed} -->"),
        )
    };
    Review {
        post,
        commit: commit.into(),
    }
}

/// Merged over eight weeks, each with two commits. Most pass at once, and the others end in each way that there is.
pub fn closed_pulls(count: usize) -> Pr {
    let pr = Pr::with_config(POSTED);
    let mut import = Import::default();
    let base = pr.head();
    let path = |number| format!("shop/{number}.py");
    for number in 0..count {
        import.commit("past", &[&base], [(path(number), "first\nsecond\n".into())]);
        import.commit("past", &[], [(path(number), "first\nmended\n".into())]);
        import.commit(
            "kept",
            &if number == 0 {
                vec!["past"]
            } else {
                vec!["kept", "past"]
            },
            [],
        );
    }
    import.run(&pr);
    let listed = if count == 0 {
        String::new()
    } else {
        pr.git(&["rev-list", "--reverse", "--no-merges", "kept", "^main"])
    };
    let commits: Vec<_> = listed.lines().collect();
    for number in 0..count {
        // The first has one more commit above it, which keeps it.
        let [first, head] = [0, 1].map(|step| commits[2 * number + step + usize::from(number > 0)]);
        let ((title, defect), path) = (TITLES[number % TITLES.len()], path(number));
        let mut pull = State::new(pr.root(), &[]);
        (pull.head, pull.merged_onto, pull.title) = (head.into(), Some(base.clone()), title.into());
        let opened = 4 * 86_400
            + (number * number / count * 24 + number * 32) as u64 * 86_400 / count as u64;
        let severity = ["High", "High", "Critical", "High", "Security"][number / 3 % 5];
        let later = opened + 900 + (number % 11) as u64 * 420;
        let blocker = [finding(severity, defect, &path, 2)];
        let id = id(&path, defect);
        let decide = |words: String| Comment {
            created: later,
            ..Comment::by(
                "maintainer",
                &format!("/review-gate {words} It is handled upstream"),
            )
        };
        match number % 25 {
            0 if number % 125 == 0 => {
                pull.reviews
                    .push(review(number, head, opened + 300, &blocker, &[]));
                pull.comments.push(decide(format!("override {head}")));
            }
            1 => {
                pull.reviews
                    .push(review(number, head, opened + 300, &blocker, &[]));
                pull.comments.push(decide(format!("dismiss {id}")));
            }
            2..=9 => {
                pull.reviews
                    .push(review(number, first, opened + 300, &blocker, &[]));
                pull.reviews.push(review(
                    number,
                    head,
                    later,
                    &[],
                    &[json!({"id": id, "state": "fixed"})],
                ));
            }
            kind => {
                let minor = (kind % 3 == 0).then(|| {
                    finding(
                        if kind % 2 == 0 { "Medium" } else { "Low" },
                        "The log omits the order",
                        &path,
                        1,
                    )
                });
                pull.reviews.push(review(
                    number,
                    head,
                    opened + 240 + kind as u64 * 9,
                    minor.as_slice(),
                    &[],
                ));
            }
        }
        pr.github().state().closed.push(Closed {
            times: [opened, later + 60, later + 60],
            pull,
        });
    }
    pr
}

/// On `main`. Every fifth commit says that it fixes a line, and one in `one_in` of those comes with a test.
pub fn history(commits: usize, one_in: usize) -> Pr {
    let pr = Pr::new();
    let mut import = Import::default();
    let base = pr.head();
    let mut files = vec![Vec::new(); 200];
    for number in 0..commits {
        let is_fix = number % 5 == 4;
        let file = (number - 2 * usize::from(number % 5 == 4)) % files.len();
        if is_fix {
            files[file].pop();
        }
        files[file].extend(
            (0..if is_fix { 1 } else { 3 })
                .map(|line| format!("total += price({number}, {line})\n")),
        );
        let test = (is_fix && (number / 5) % one_in == 0)
            .then(|| (format!("tests/test_{number}.py"), "assert total\n".into()));
        import.message = if is_fix {
            format!("Fix the total of {number}")
        } else {
            format!("Add price {number}")
        };
        import.commit(
            "main",
            &[if number == 0 { &base } else { "main" }],
            test.into_iter()
                .chain([(format!("shop/{file}.py"), files[file].concat())]),
        );
    }
    import.run(&pr);
    pr
}
