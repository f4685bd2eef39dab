//! The demo's pull request. Its reviews are model-written samples.

use anyhow::Result;
use serde_json::{Value, json};

use crate::git::{Local, Run};
use crate::model::{Builtin, DEFAULT_PATH, FindingId};
use crate::system::files;

/// A commit's subject, and the files that it writes.
pub type Step = (&'static str, Vec<(&'static str, String)>);

const CODE: &str = "shop/pay.py";
const COUPONS: &str = "shop/coupons.py";
const REVIEW: &str = ".reviews/code-review/coupons.json";
const BLOCKER: &str = "A retry charges the card again";
const REGRESSION: &str = "A declined card is marked as paid";

pub fn commit(local: &Local, (title, written): &Step) -> Result<()> {
    for (path, text) in written {
        files::write(&local.root.join(path), text.as_bytes())?;
    }
    local.git().args(["add", "--all"]).run()?;
    // Fixed dates give every run the same commits.
    let dates =
        ["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].map(|name| (name, "2026-01-01T00:00:00Z"));
    local
        .git()
        .envs(dates)
        .args(["commit", "--quiet", "-m", title])
        .run()?;
    Ok(())
}

pub fn start() -> Step {
    let config =
        "stale = \"block\"\n\n[gates.code-review]\nformat = \"findings\"\nrequired = true\n";
    (
        "Start the project",
        vec![
            ("README.md", "# Shop\n".into()),
            (DEFAULT_PATH, config.into()),
        ],
    )
}

pub fn steps() -> Vec<Step> {
    let coupons = "def discount(order, code):\n    rate = RATES.get(code, 0)\n    return order.total * rate\n";
    let blocker = json!({
        "severity": "High", "title": BLOCKER, "path": CODE, "line": 5,
        "body": "A timeout can come after the charge went through. The loop then calls `charge` again with no key, so \
                 the customer pays twice.",
        "suggestion": "            card.charge(amount, key=order.id)",
    });
    let regression = json!({
        "severity": "High", "title": REGRESSION, "path": CODE, "line": 7, "end_line": 9, "caused_by_correction": true,
        "body": "`Declined` is a `CardError` too. It is now swallowed three times, and the order ships unpaid.",
    });
    let nit = json!({
        "severity": "Medium", "title": "A coupon in small letters gives no discount", "path": COUPONS, "line": 2,
        "body": "`RATES` has its codes in capitals, and `code` is looked up as it was typed.",
    });
    let mut misspelt = blocker.clone();
    misspelt["severity"] = json!("Hihg");
    let first =
        |finding: &Value| review("Adds coupon codes. One path charges twice.", finding, None);
    vec![
        (
            "The implementer adds coupons",
            vec![
                pay("amount", "Timeout", "raise Timeout()"),
                (COUPONS, coupons.into()),
            ],
        ),
        (
            "The reviewer's answer has a mistake, and spends no round",
            first(&misspelt),
        ),
        ("The reviewer finds a blocker", first(&blocker)),
        (
            "The implementer fixes it",
            vec![pay(
                "amount, key=order.id",
                "CardError",
                "order.mark_paid()",
            )],
        ),
        (
            "The reviewer catches what the fix broke",
            review(
                "Retries are safe now, but declines are lost.",
                &regression,
                Some((BLOCKER, "Keyed by the order.")),
            ),
        ),
        (
            "The implementer fixes that",
            vec![pay("amount, key=order.id", "Timeout", "raise Timeout()")],
        ),
        (
            "The reviewer agrees, and a late nit is deferred",
            review(
                "Payments are right now.",
                &nit,
                Some((REGRESSION, "Only a timeout is retried.")),
            ),
        ),
    ]
}

fn pay(arguments: &str, retried: &str, at_last: &str) -> (&'static str, String) {
    let code = format!(
        "def pay(order, card, code):
    amount = order.total - discount(order, code)
    for attempt in range(3):
        try:
            card.charge({arguments})
            return order.mark_paid()
        except {retried}:
            continue
    {at_last}
"
    );
    (CODE, code)
}

/// `fixed` is the title of an earlier finding, and a note on it.
fn review(
    summary: &str,
    finding: &Value,
    fixed: Option<(&str, &str)>,
) -> Vec<(&'static str, String)> {
    let id = |title| FindingId::new(&Builtin::CodeReview.into(), Some(CODE), title);
    let earlier = Vec::from_iter(
        fixed.map(|(title, note)| json!({"id": id(title), "state": "fixed", "note": note})),
    );
    vec![(
        REVIEW,
        format!(
            "{:#}\n",
            json!({"summary": summary, "findings": [finding], "earlier": earlier})
        ),
    )]
}
