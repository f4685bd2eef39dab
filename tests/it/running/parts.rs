//! A large diff, reviewed in parts.

use regex::Regex;
use serde_json::{Value, json};

use crate::support::findings::{FILES, POSTED, answer, closing, finding};
use crate::support::review::with;
use crate::support::reviewers::prints;
use crate::support::{Pr, Ran};

pub const POST: [&str; 3] = ["--pr", "1", "--post"];

/// Each of these takes one part of 1 KiB.
const NAMES: [&str; 3] = ["a.rs", "b.rs", "c.rs"];

pub fn config(source: &str, keys: &str) -> String {
    format!(
        "{source}{keys}\nreviewer = \"mine\"\n[reviewers.mine]\ncommand = [\"mine\"]\npart_kib = 1\n"
    )
}

pub fn lines(name: &str, count: usize) -> String {
    (1..=count)
        .map(|line| format!("call(\"{name}\", {line});\n"))
        .collect()
}

fn three_files(source: &str, keys: &str) -> Pr {
    let mut pr = Pr::with_config(&config(source, keys));
    NAMES
        .iter()
        .fold(&mut pr, |pr, name| pr.write(name, lines(name, 35)))
        .commit();
    pr
}

/// The reviewer keeps each prompt, and runs the shell of the first file that its part shows. Else it finds nothing.
pub fn reviewer<'a>(pr: &'a mut Pr, by_file: &[(&str, String)]) -> &'a mut Pr {
    let case = |(file, shell): &(&str, String)| {
        format!("if grep -q '^+++ b/{file}$' \"$p\"; then\n{shell}\nexit\nfi\n")
    };
    let cases: String = by_file.iter().map(case).collect();
    let keep = "mkdir -p \"$LAB/prompts\"; p=$LAB/prompts/$$; cat >\"$p\"";
    pr.script(
        "../bin/mine",
        &format!("#!/bin/sh\n{keep}\n{cases}{}", prints(answer(&[]))),
    )
}

/// Those since the last call, in the order of their parts.
pub fn prompts(pr: &Pr) -> Vec<String> {
    let files = pr
        .outside("prompts")
        .read_dir()
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path());
    let mut prompts: Vec<_> = files
        .map(|file| std::fs::read_to_string(file).unwrap())
        .collect();
    let _ = std::fs::remove_dir_all(pr.outside("prompts"));
    let number = Regex::new(r"this is part (\d+)").unwrap();
    prompts.sort_by_cached_key(|prompt| {
        number
            .captures(prompt)
            .map(|found| found[1].parse::<u32>().unwrap())
    });
    prompts
}

/// The files that each of those prompts shows.
fn shown(pr: &Pr) -> Vec<String> {
    let files = |prompt: &String| {
        let change = prompt.split("# What changed since").next().unwrap();
        change
            .lines()
            .filter_map(|line| line.strip_prefix("+++ b/"))
            .collect::<Vec<_>>()
            .join(" ")
    };
    prompts(pr).iter().map(files).collect()
}

fn bug(file: &str) -> Value {
    finding("High", "A retry charges the card again", file, 3)
}

fn post(pr: &Pr) -> Ran {
    pr.ask(&POST)
}

#[test]
fn the_answers_become_one_review_that_spends_one_round() {
    let mut pr = three_files(POSTED, "");
    let reworded = finding(
        "Critical",
        "The card is charged twice on a retry",
        "a.rs",
        3,
    );
    reviewer(
        &mut pr,
        &[
            ("a.rs", prints(answer(&[bug("a.rs")]))),
            ("b.rs", prints(answer(&[reworded, bug("b.rs")]))),
        ],
    );
    post(&pr)
        .exits(1)
        .says("part 1 of 3: mine starts")
        .says("part 3 of 3: mine starts");
    assert!(
        prompts(&pr)
            .iter()
            .all(|prompt| prompt.contains("a.rs (part 1)\nb.rs (part 2)\nc.rs (part 3)\n"))
    );
    let report = pr
        .check()
        .is("CHANGES_REQUESTED", "correction1")
        .rounds(&["initial"])
        .codes(&[]);
    assert_eq!(
        (
            report.each("findings", "severity"),
            &report.gate()["rounds_left"]
        ),
        (vec!["Critical", "High"], &json!(2))
    );
    assert_eq!(pr.github().state().reviews.len(), 1);
}

#[test]
fn a_later_review_is_shown_what_changed_and_what_has_an_open_finding() {
    let mut pr = three_files(FILES, "");
    reviewer(&mut pr, &[("b.rs", prints(answer(&[bug("b.rs")])))])
        .ask(&[])
        .exits(1);
    assert_eq!(shown(&pr), NAMES);
    let fixed = prints(closing(&pr.commit().check().id(0), "fixed", &[]));

    // Only the part with its file was asked about the finding.
    reviewer(pr.rebase().touch("c.rs"), &[("c.rs", fixed.clone())])
        .ask(&["--pr", "1"])
        .exits(1);
    assert_eq!(shown(&pr), ["b.rs", "c.rs"]);
    reviewer(pr.commit().touch("b.rs"), &[("b.rs", fixed)])
        .ask(&["--pr", "1"])
        .exits(0);
    assert!(
        matches!(&prompts(&pr)[..], [only] if only.contains("a.rs (reviewed before") && only.contains("# Open findings"))
    );
    pr.commit().check().is("ACCEPTED", "").states(&["fixed"]);
    pr.touch("a.rs").ask(&["--pr", "1"]).exits(0);
    assert_eq!(shown(&pr), ["a.rs"]);
}

#[test]
fn a_finding_stays_open_if_any_part_says_so() {
    let mut pr = three_files(POSTED, "");
    post(reviewer(
        &mut pr,
        &[("b.rs", prints(answer(&[bug("b.rs")])))],
    ))
    .exits(1);
    let [fixed, open] =
        ["fixed", "open"].map(|state| prints(closing(&pr.check().id(0), state, &[])));
    post(reviewer(
        pr.touch("b.rs").touch("c.rs"),
        &[("b.rs", fixed), ("c.rs", open)],
    ))
    .exits(1);
    pr.check().states(&["open"]);
}

#[test]
fn what_a_failed_part_lacks_stays_due_and_the_rest_is_kept() {
    let mut pr = three_files(POSTED, "");
    reviewer(
        &mut pr,
        &[
            ("a.rs", prints(answer(&[bug("a.rs")]))),
            ("b.rs", "echo Not JSON".into()),
        ],
    );
    post(&pr)
        .exits(2)
        .says("reviewed in part")
        .says("part 2 of 3: its answer is invalid")
        .says("What it printed is in");
    let report = pr
        .check()
        .is("READY_FOR_REVIEW", "review1")
        .states(&["open"])
        .codes(&["REVIEWER_FAILED", "FILES_NOT_REVIEWED"]);
    assert_eq!(report.gate()["rounds_left"], 3);
    assert!(pr.markdown().contains("no review has seen 1 file: `b.rs`") && prompts(&pr).len() == 4);
    pr.informed(&["brief"], "").exits(0).says("a.rs:3");

    // The code is the same, so completing the review closes nothing.
    post(reviewer(
        pr.comment("/review-gate review"),
        &[("b.rs", prints(closing(&report.id(0), "fixed", &[])))],
    ))
    .exits(1);
    assert_eq!(shown(&pr), ["b.rs"]);
    assert_eq!(
        pr.check()
            .is("CHANGES_REQUESTED", "correction2")
            .states(&["open"])
            .codes(&[])
            .gate()["rounds_left"],
        2
    );
}

#[test]
fn a_fix_whose_part_failed_is_judged_by_the_review_that_completes_it() {
    let mut pr = three_files(FILES, "");
    reviewer(&mut pr, &[("b.rs", prints(answer(&[bug("b.rs")])))])
        .ask(&[])
        .exits(1);
    let fixed = prints(closing(&pr.commit().check().id(0), "fixed", &[]));
    reviewer(pr.touch("a.rs").touch("b.rs"), &[("b.rs", "exit 1".into())])
        .ask(&[])
        .exits(2);
    reviewer(pr.commit(), &[("b.rs", fixed)]).ask(&[]).exits(0);
    pr.commit().check().is("ACCEPTED", "");
}

#[test]
fn clean_parts_pass_nothing_while_another_has_no_answer() {
    let mut pr = three_files(FILES, "");
    reviewer(&mut pr, &[("c.rs", "exit 1".into())])
        .ask(&[])
        .exits(2);
    assert_eq!(
        pr.commit()
            .check()
            .is("REVIEW_REQUIRED", "initial")
            .each("rounds", "status"),
        ["REVIEW_REQUIRED"]
    );
    pr.ask(&[]).exits(2).says("has no review");
    reviewer(&mut pr, &[]).ask(&[]).exits(0);
    assert!(
        pr.commit()
            .markdown()
            .contains("reviewed in part → approved")
    );
}

#[test]
fn a_partial_review_is_not_overwritten_before_it_is_committed() {
    let mut pr = three_files(FILES, "");
    reviewer(
        &mut pr,
        &[
            ("a.rs", prints(answer(&[bug("a.rs")]))),
            ("b.rs", "exit 1".into()),
        ],
    )
    .ask(&[])
    .exits(2);
    pr.ask(&[]).exits(2).says("Commit it first");
    pr.try_record(answer(&[])).exits(2).says("Commit it first");
    assert_eq!(prompts(&pr).len(), 3);
    pr.commit().check().states(&["open"]);
}

#[test]
fn an_outage_makes_no_finding_late() {
    let mut pr = three_files(FILES, "");
    reviewer(&mut pr, &[("b.rs", "exit 1".into())])
        .ask(&[])
        .exits(2);
    reviewer(pr.commit(), &[("b.rs", prints(answer(&[bug("a.rs")])))])
        .ask(&[])
        .exits(1);
    pr.commit().check().states(&["open"]);
}

#[test]
fn a_finding_is_not_closed_while_a_part_with_its_file_has_no_answer() {
    let mut pr = Pr::with_config(&config(FILES, ""));
    reviewer(
        pr.file("a.rs", lines("a.rs", 70)),
        &[("a.rs", prints(answer(&[bug("a.rs")])))],
    )
    .ask(&[])
    .exits(1);
    let fixed = prints(closing(&pr.commit().check().id(0), "fixed", &[]));
    reviewer(
        pr.touch("a.rs"),
        &[(
            "a.rs",
            format!("grep -q 'this is part 1 ' \"$p\" && exit 1\n{fixed}"),
        )],
    )
    .ask(&[])
    .exits(2);
    pr.commit().check().states(&["open"]);
}

#[test]
fn a_stop_hides_no_other_stop_and_no_file_that_nobody_saw() {
    let mut pr = three_files(POSTED, "");
    let stop = |reason: &str| {
        prints(with(
            answer(&[]),
            json!({"stop": {"kind": "scope", "reason": reason}}),
        ))
    };
    post(reviewer(
        &mut pr,
        &[
            ("a.rs", stop("It renames")),
            ("b.rs", "exit 1".into()),
            ("c.rs", stop("It drops a check")),
        ],
    ))
    .exits(2);
    let comment = pr.markdown();
    assert!(
        ["It renames", "It drops a check", "1 file: `b.rs`"]
            .iter()
            .all(|words| comment.contains(words)),
        "{comment}"
    );
}

#[test]
fn at_the_deadline_what_has_been_answered_is_saved() {
    let mut pr = three_files(POSTED, "");
    reviewer(
        &mut pr,
        &[
            ("a.rs", prints(answer(&[bug("a.rs")]))),
            ("b.rs", "sleep 600".into()),
        ],
    );
    let file = pr.outside("saved.json");
    pr.ask(&[
        "--pr",
        "1",
        "--deadline",
        "6",
        "--output",
        file.to_str().unwrap(),
    ])
    .exits(2)
    .says("the review's deadline");
    pr.answered(pr.noted("saved.json"))
        .run()
        .exits(2)
        .report()
        .states(&["open"]);
    assert_eq!(pr.github().states().pop().unwrap(), "error");
}

#[test]
fn one_parts_stop_stops_the_review_and_covers_nothing() {
    let mut pr = three_files(POSTED, "");
    let stop = with(
        answer(&[]),
        json!({"stop": {"kind": "scope", "reason": "It is two changes."}}),
    );
    post(reviewer(&mut pr, &[("c.rs", prints(stop))])).exits(1);
    assert_eq!(
        (pr.check().gate()["stop"]["kind"].as_str(), shown(&pr).len()),
        (Some("scope"), 3)
    );
    post(reviewer(pr.decide("resume"), &[])).exits(0);
    assert_eq!(shown(&pr), NAMES);
}

#[test]
fn past_max_parts_a_maintainer_decides_once() {
    for verb in ["accept", "resume"] {
        let mut pr = three_files(POSTED, "max_parts = 2");
        post(reviewer(&mut pr, &[])).exits(1);
        assert_eq!(
            pr.check().is("USER_DECISION_REQUIRED", "").gate()["stop"]["kind"],
            "cut_diff"
        );
        assert!(pr.markdown().contains("`c.rs`") && shown(&pr) == ["a.rs", "b.rs"]);
        post(pr.decide(verb).touch("a.rs")).exits(0);
        assert_eq!(
            shown(&pr),
            if verb == "accept" {
                &["a.rs"][..]
            } else {
                &["a.rs", "c.rs"]
            }
        );
    }
}

#[test]
fn the_limit_on_findings_is_for_each_part() {
    let mut pr = three_files(FILES, "");
    let many = |file: &'static str| {
        (
            file,
            prints(answer(&Vec::from_iter(
                (1..=80).map(|n| finding("Low", &format!("Defect {n}"), file, 1)),
            ))),
        )
    };
    reviewer(&mut pr, &NAMES.map(many)).ask(&[]).exits(0);
    assert_eq!(
        pr.commit()
            .check()
            .is("ACCEPTED", "")
            .each("findings", "id")
            .len(),
        240
    );
}

#[test]
fn four_parts_run_side_by_side_and_no_more() {
    let mut pr = Pr::with_config(&config(POSTED, ""));
    pr.file("long.rs", lines("long.rs", 250));
    // Nobody answers before four have started.
    let wait = "mkdir -p \"$LAB/busy\"; touch \"$LAB/busy/$$\"; ls \"$LAB/busy\" | wc -l >>\"$LAB/counts\"\n\
        until grep -q 4 \"$LAB/counts\" || [ $(wc -l <\"$LAB/counts\") -gt 4 ]; do sleep 0.05; done; rm \"$LAB/busy/$$\"\n";
    reviewer(
        &mut pr,
        &[("long.rs", format!("{wait}{}", prints(answer(&[]))))],
    )
    .ask(&[])
    .exits(0);
    assert_eq!(pr.noted("counts").split_whitespace().max(), Some("4"));
    let all = prompts(&pr);
    assert!(all.len() > 4 && all.last().unwrap().contains("250 +call(\"long.rs\", 250);"));
}

#[test]
fn other_gates_files_never_take_the_room_of_its_own() {
    let mut pr = Pr::with_config(&config(POSTED, "paths = [\"web/**\"]"));
    // With its `+` signs, this leaves less of the 8 MiB than the other file needs.
    pr.write(
        "api/data.txt",
        format!("{}\n", "x".repeat(1_022)).repeat(8_191),
    )
    .file("web/x.js", "a();\n".repeat(300));
    post(reviewer(&mut pr, &[])).exits(0);
}

#[test]
fn other_gates_files_never_make_a_part() {
    let mut pr = three_files(POSTED, "paths = [\"**\", \"![bc].rs\"]");
    post(reviewer(&mut pr, &[])).exits(0);
    assert_eq!(shown(&pr), ["a.rs"]);
}
