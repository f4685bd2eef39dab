//! Answers and files that the words of a script cannot give, and what is said about them.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::by_hand::REVIEW;
use super::world::{Via, World};
use crate::support::review::{self, with};
use crate::support::text;

/// Finding 1 of the scripts, with other keys.
fn finding(changes: Value) -> Value {
    let title = "A retry charges the card again";
    let first = json!({"severity": "High", "title": title, "body": "This is sample 1.", "path": "a", "line": 10});
    with(first, changes)
}

fn answer(findings: &[Value]) -> Value {
    json!({"summary": "Adds payments.", "findings": findings})
}

fn rejected() -> (World, String) {
    let mut world = World::new(Via::Files, "");
    let report = world.play("a [+H1]").check();
    let id = report.is("CHANGES_REQUESTED", "correction1").id(0);
    (world, id)
}

#[test]
fn what_is_harmless_is_a_warning() {
    let (mut world, id) = rejected();
    let misplaced = [
        finding(json!({"severity": "Low", "title": "Nowhere", "path": "gone"})),
        finding(json!({"severity": "Low", "title": "Too far", "line": 900})),
    ];
    let unknown = json!({"earlier": [{"id": "F-abcdef12", "state": "fixed"}]});
    let report = world
        .play("a")
        .answer(&with(answer(&misplaced), unknown))
        .check();
    let report = report.codes(&[
        "FINDING_UNKNOWN",
        "FINDING_NOT_ANSWERED",
        "FINDING_NOT_PLACED",
        "FINDING_NOT_PLACED",
    ]);
    assert_eq!(report.each("findings", "path"), ["a", "", "a"]);

    // Once a review has said that it is open, only a correction closes it.
    world.answer(&with(
        answer(&[]),
        json!({"earlier": [{"id": id, "state": "open"}]}),
    ));
    let in_capitals = json!({"earlier": [{"id": id.to_uppercase(), "state": "FIXED"}]});
    world
        .answer(&with(answer(&[]), in_capitals))
        .check()
        .is("CHANGES_REQUESTED", "correction2")
        .codes(&["REVIEW_OF_UNCHANGED_CODE"])
        .rounds(&["initial", "review1"]);

    let long = finding(json!({"body": "x".repeat(900_000)}));
    assert_eq!(world.play("a").answer(&answer(&[long])).check().id(0), id);
}

#[test]
fn deleting_or_rewriting_the_review_closes_nothing() {
    let (mut world, _) = rejected();
    world
        .remove(".reviews")
        .check()
        .is("INVALID", "correction1")
        .codes(&["REVIEW_ARTIFACT_REMOVED"]);
    world.force_push(world.repo.base);
    world
        .play("b")
        .file(".reviews/code-review/new.json", answer(&[]).to_string())
        .check()
        .is("CHANGES_REQUESTED", "correction2")
        .states(&["open"]);
}

#[test]
fn a_stop_shows_its_reason() {
    let mut world = World::new(Via::Files, "");
    let stop = json!({"kind": "architecture", "reason": "This needs a queue."});
    world
        .play("a")
        .answer(&with(answer(&[]), json!({"stop": stop})));
    let report = world.check().is("USER_DECISION_REQUIRED", "");
    assert_eq!(report.gate()["stop"], stop);
    assert!(world.markdown().contains("This needs a queue."));
}

#[test]
fn a_review_that_knew_no_comment_can_still_overturn_a_dismissal() {
    let (mut world, _) = rejected();
    let worse = answer(&[finding(json!({"severity": "Critical"}))]);
    let report = world
        .play("dismiss1 a")
        .file(".reviews/code-review/review.json", worse.to_string())
        .check()
        .is("CHANGES_REQUESTED", "correction2");
    assert!(text(&report.0["decisions"][0]["not_taken"]).contains("again"));
    world.play("dismiss1").check().is("ACCEPTED", "");
}

#[test]
fn a_review_of_format_version_2_keeps_its_one_finding_for_one_title() {
    let mut world = World::new(Via::Files, "");
    let twins = [10, 40].map(|line| finding(json!({"line": line})));
    let recorded = json!({"recorded": {"commit": world.play("a").head().as_str()}});
    world
        .file(
            ".reviews/code-review/review.json",
            with(answer(&twins), recorded).to_string(),
        )
        .check()
        .states(&["open"]);
    world.play("a [-1]").check().is("ACCEPTED", "");
}

#[test]
fn a_key_that_a_later_version_adds_to_a_marker_is_part_of_its_id() {
    let mut world = World::new(Via::Posted, "");
    let known = world.play("a [+H1]").check().gate()["review_id"].clone();
    let body = world.conversation.reviews[0].post.body.clone();
    let packed = body.split(' ').nth(3).unwrap();
    let compressed = BASE64_STANDARD.decode(packed).unwrap();
    let json = miniz_oxide::inflate::decompress_to_vec_zlib(&compressed).unwrap();
    let mut id_with = |json: &[u8]| {
        let repacked = BASE64_STANDARD.encode(miniz_oxide::deflate::compress_to_vec_zlib(json, 1));
        world.conversation.reviews[0].post.body = body.replace(packed, &repacked);
        world.tick();
        world.check().states(&["open"]).gate()["review_id"].clone()
    };
    // The id is of the bytes, so a version that knows the key and one that does not agree on it.
    assert_eq!(id_with(&json), known);
    let extended = [&json[..json.len() - 1], br#","later":1}"#].concat();
    assert_ne!(id_with(&extended), known);
}

#[test]
fn dismiss_takes_an_archive_id_in_any_format() {
    let mut world = World::with_config("hold = [\"Critical\"]");
    let report = world
        .play("a")
        .review_at(
            REVIEW,
            &review::payload("APPROVED", &[review::deferred("N-1", "Critical")]),
        )
        .check();
    let command = format!(
        "/review-gate dismiss {} Known",
        report
            .is("USER_DECISION_REQUIRED", "")
            .each("archived", "id")[0]
    );
    assert_eq!(
        world
            .say(&command)
            .check()
            .is("ACCEPTED", "")
            .each("archived", "id")
            .len(),
        0
    );
    let report = world
        .play("a reject")
        .say("/review-gate dismiss F-1 Wrong")
        .check()
        .is("CHANGES_REQUESTED", "correction1");
    assert!(text(&report.0["decisions"][1]["not_taken"]).contains("`accept`"));
}

#[test]
fn an_outcome_blocker_takes_its_words_from_the_markdown() {
    let prose = "Not yet: it needs a queue.\n\n## F-10: Another\n\nNo.\n\n## [F-1] A retry charges twice\n\nSee `charge`, at `src/pay.rs:3-4`.\n\n## Notes\n";
    let mut world = World::with_config("");
    world.file("src/pay.rs", "1\n2\n3\n4\n");
    let report = world
        .file(
            ".reviews/code-review/1.md",
            review::markdown(&format!("Review\n\n{prose}"), &review::expansion()),
        )
        .check();
    let found = &report.gate()["findings"][0];
    let words = ["id", "title", "body", "path"].map(|key| text(&found[key]));
    assert_eq!(
        words,
        [
            "F-1",
            "A retry charges twice",
            "See `charge`, at `src/pay.rs:3-4`.",
            "src/pay.rs"
        ]
    );
    assert_eq!(
        report.gate()["stop"],
        json!({"kind": "scope", "reason": "Not yet: it needs a queue."})
    );
    assert!(
        world
            .markdown()
            .contains("**High** A retry charges twice · `src/pay.rs:3-4` · `F-1`")
    );
}
