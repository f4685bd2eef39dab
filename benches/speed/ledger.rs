//! Many findings, and how often delivering a review replays the pull request.

use serde_json::{Value, json};

use crate::check::growth_row;
use crate::measure::review_gate;
use crate::support::Pr;
use crate::support::findings::{FILES, POSTED, answer, blocker, finding};
use crate::table::{at_most, heading, row};

const REVIEWS: usize = 30;
const FILE_COUNT: usize = 10;
const LINES: usize = 400;

fn path(file: usize) -> String {
    format!("src/module_{file}.rs")
}

/// No two share a line. Their titles are alike, as a model's are.
fn found(number: usize) -> Value {
    let title = format!("The result of call_{number} is not checked");
    let line = u32::try_from(number / FILE_COUNT + 1).unwrap();
    finding("Medium", &title, &path(number % FILE_COUNT), line)
}

/// Each review follows a push to every file, reports new findings, and calls half of the last
/// review's fixed.
fn reviewed(findings: usize) -> Pr {
    let mut pr = Pr::with_config(FILES);
    let each = findings / REVIEWS;
    let code = |file| (1..=LINES).map(move |line| format!("call({file}, {line});\n"));
    let mut fixed = Vec::new();
    for review in 0..REVIEWS {
        for file in 0..FILE_COUNT {
            let text = String::from_iter(code(file)) + &"// Pushed\n".repeat(review);
            pr.write(path(file), text);
        }
        let mut said = answer(&Vec::from_iter(
            (review * each..(review + 1) * each).map(found),
        ));
        said["earlier"] = json!(fixed);
        pr.commit().record(&said);
        let report = pr.check();
        let ids = report.each("findings", "id");
        let ours = ids.iter().skip(review * each).step_by(2);
        fixed = ours.map(|id| json!({"id": id, "state": "fixed"})).collect();
    }
    pr
}

pub fn findings() {
    heading(&[
        "300 to 3,000 findings in 30 reviews",
        "ms before",
        "ms after",
        "Times",
        "Git processes",
    ]);
    let built = [300, 3_000].map(reviewed);
    let commands = built.each_ref().map(|pr| review_gate(pr, &["check"]));
    growth_row("`check`", commands, 10.0);
}

pub fn replays() {
    heading(&["Delivering a review", "Replays"]);
    let pr = Pr::shop(POSTED);
    let mut job = pr.answered(answer(&[blocker()]));
    job.command.arg("-vv");
    let log = job.run().exits(0).ran.both();
    let replays = log.matches("replaying the pull request").count();
    row(
        "The action, with its new status",
        &[&at_most(replays, 2, 0)],
    );
}
