//! The panel gate: several reviewers and their synthesis.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::world::World;
use crate::cli::tests::Validated;
use crate::support::markdown::render;
use crate::support::review::{merged, panel_finding, panel_review, synthesis, with};
use crate::support::text;

/// As llm-review-panel names it.
const RUN: &str = ".aireview/runs/2026-01-01T10-00-00";

/// These files, and a sound review by `alpha` unless they have another.
fn run(files: &[(&str, String)]) -> BTreeMap<String, String> {
    let alpha = ("reviews/alpha.json", panel_review("ship", &[]).to_string());
    let files = [&alpha].into_iter().chain(files);
    files
        .map(|(name, text)| (name.to_string(), text.clone()))
        .collect()
}

fn with_run(config: &str, files: &[(&str, String)]) -> World {
    let mut world = World::with_config(config);
    let files = run(files).into_iter();
    world
        .play("a")
        .files(files.map(|(name, text)| (format!("{RUN}/{name}"), text)));
    world
}

/// `validate` and `check` both give this status and these codes.
#[track_caller]
fn yields(files: &[(&str, String)], status: &str, codes: &[&str]) -> World {
    let world = with_run("hold = []", files);
    assert_eq!(world.check().codes(codes).status(), status);
    let checked = Validated::run(RUN, run(files));
    assert_eq!(text(&checked.json["status"]), status);
    assert_eq!(checked.codes().len(), codes.len());
    world
}

fn ship() -> String {
    synthesis("ship", &[]).to_string()
}

fn beta(review: impl ToString) -> [(&'static str, String); 2] {
    [
        ("reviews/beta.json", review.to_string()),
        ("synthesis.json", ship()),
    ]
}

fn concluded(verdict: &str, findings: &[Value]) -> [(&'static str, String); 1] {
    [("synthesis.json", synthesis(verdict, findings).to_string())]
}

#[test]
fn the_synthesis_gives_the_status() {
    yields(&concluded("ship", &[]), "ACCEPTED", &[]);
    yields(&concluded("iterate", &[]), "CHANGES_REQUESTED", &[]);
    yields(&concluded("reject", &[]), "USER_DECISION_REQUIRED", &[]);
}

#[test]
fn white_space_and_one_fence_are_all_that_is_tolerated() {
    let review = panel_review("ship", &[]);
    for fine in [
        format!("\n ```json\n{review}\n```\n\n"),
        format!("\u{feff}```\r\n{review:#}\r\n```"),
    ] {
        yields(&beta(fine), "ACCEPTED", &[]);
    }
    for prose in [
        format!("Here it is:\n```json\n{review}\n```"),
        format!("{review},"),
        "[]".into(),
        String::new(),
    ] {
        yields(&beta(prose), "ACCEPTED", &["PANEL_UNSTRUCTURED"]);
    }
}

#[test]
fn a_review_that_breaks_the_format_is_invalid() {
    let twice = [panel_finding("nit"), panel_finding("nit")];
    for review in [
        json!({"summary": "No questions", "findings": [], "verdict": "ship"}).to_string(),
        panel_review("approve", &[]).to_string(),
        panel_review("ship", &[panel_finding("High")]).to_string(),
        panel_review("ship", &twice).to_string(),
        panel_review("ship", &[])
            .to_string()
            .replace('}', ", \"verdict\": \"ship\"}"),
    ] {
        yields(&beta(review), "INVALID", &["PANEL_REVIEW_INVALID"]);
    }
}

#[test]
fn a_synthesis_that_breaks_the_format_or_has_no_review_is_invalid() {
    yields(
        &concluded("maybe", &[]),
        "INVALID",
        &["PANEL_SYNTHESIS_INVALID"],
    );
    yields(
        &concluded("ship", &[merged("nit", "contested", &["alpha"])]),
        "INVALID",
        &["PANEL_SYNTHESIS_INVALID"],
    );
    World::with_config("")
        .file(&format!("{RUN}/synthesis.json"), ship())
        .check()
        .codes(&["PANEL_SYNTHESIS_INVALID"]);
}

#[test]
fn errors_inside_a_fence_are_on_their_lines() {
    let review = format!(
        "\n```json\n{:#}\n```",
        panel_review("yes", &[panel_finding("huge")])
    );
    yields(&beta(&review), "INVALID", &["PANEL_REVIEW_INVALID"; 2]);
    let checked = Validated::at(&format!("{RUN}/reviews/beta.json"), &review);
    assert!(!checked.is_valid());
    checked.says("beta.json:8:19").says("beta.json:16:14");
    let checked = Validated::at(&format!("{RUN}/synthesis.json"), &ship());
    assert!(checked.says("ACCEPTED").is_valid());
}

#[test]
fn unknown_keys_and_empty_optional_ones_are_accepted() {
    let finding = with(
        panel_finding("nit"),
        json!({"location": null, "suggestion": "", "confidence": 1}),
    );
    yields(
        &beta(with(
            panel_review("ship", &[finding]),
            json!({"model": "x"}),
        )),
        "ACCEPTED",
        &[],
    );
}

#[test]
fn a_tag_that_does_not_fit_its_sources_is_a_warning() {
    for (tag, sources) in [
        ("consensus", &["alpha", "alpha"][..]),
        ("singleton", &[]),
        ("singleton", &["nobody"]),
    ] {
        yields(
            &concluded("ship", &[merged("nit", tag, sources)]),
            "ACCEPTED",
            &["PANEL_TAG_SUSPECT"],
        );
    }
}

#[test]
fn shipping_over_a_blocker_warns_or_holds() {
    let blocker = concluded("ship", &[merged("blocker", "singleton", &["alpha"])]);
    let found = beta(panel_review("iterate", &[panel_finding("blocker")]));
    let rejected = beta(panel_review("reject", &[]));
    for files in [&blocker[..], &found, &rejected] {
        yields(files, "ACCEPTED", &["PANEL_BLOCKER_SHIPPED"]);
        let mut world = with_run("", files);
        world.check().is("USER_DECISION_REQUIRED", "");
        world.play("accept").check().is("ACCEPTED", "");
    }
}

#[test]
fn without_a_synthesis_the_reviews_are_shown() {
    let mut world = yields(&[], "REVIEW_REQUIRED", &[]);
    assert!(world.markdown().contains("`alpha` **ship**"));
    world
        .file(&format!("{RUN}/synthesis.json"), ship())
        .check()
        .is("ACCEPTED", "");
    world
        .file(".reviews/panel/next/reviews/beta.txt", "Thinking")
        .check()
        .is("REVIEW_REQUIRED", "initial");
}

#[test]
fn a_synthesis_in_prose_is_shown_and_stops() {
    let prose = format!("I would say: {}", ship());
    let world = yields(
        &[("synthesis.md", prose.clone())],
        "USER_DECISION_REQUIRED",
        &["PANEL_UNSTRUCTURED"],
    );
    assert!(
        render(&world.markdown())
            .fences
            .contains(&("text".into(), format!("{prose}\n")))
    );
    yields(
        &[("synthesis.md", prose), ("synthesis.json", ship())],
        "ACCEPTED",
        &[],
    );
}

#[test]
fn ship_without_a_structured_review_stops() {
    let files = [
        ("reviews/alpha.json", "Looks fine".into()),
        ("synthesis.json", ship()),
    ];
    yields(&files, "USER_DECISION_REQUIRED", &["PANEL_UNSTRUCTURED"]);
}

#[test]
fn the_manifest_shows_who_failed_and_logs_are_never_read() {
    let manifest = json!({"reviewers": [{"id": "gamma", "status": "timeout", "failure_reason": "after 300 s"}]});
    let unread = [
        ("prompt.md", "\0private".into()),
        ("reviews/gamma.stderr.log", "private".into()),
    ];
    let files = [
        &unread[..],
        &[
            ("manifest.json", manifest.to_string()),
            ("synthesis.json", ship()),
        ],
    ]
    .concat();
    let comment = yields(&files, "ACCEPTED", &["PANEL_REVIEWER_FAILED"]).markdown();
    assert!(
        comment.contains("after 300 s") && !comment.contains("private"),
        "{comment}"
    );
    yields(
        &[("manifest.json", "{".into()), ("synthesis.json", ship())],
        "ACCEPTED",
        &["PANEL_MANIFEST_IGNORED"],
    );
}

#[test]
fn a_run_has_at_most_two_hundred_reviews() {
    let names: Vec<_> = (1..=200).map(|id| format!("reviews/{id}.json")).collect();
    let reviews = names
        .iter()
        .map(|name| (name.as_str(), panel_review("ship", &[]).to_string()));
    let files: Vec<_> = reviews.chain(concluded("ship", &[])).collect();
    yields(&files[1..], "ACCEPTED", &[]);
    yields(&files, "INVALID", &["REVIEW_ARTIFACT_TOO_LARGE"]);
}

#[test]
fn the_panel_follows_the_same_lifecycle() {
    let mut world = World::with_config("stale = \"block\"\n[gates.panel]\nrequired = true");
    world.play("a").check().is("REVIEW_REQUIRED", "initial");
    let report = world
        .play("iterate")
        .check()
        .is("CHANGES_REQUESTED", "correction1");
    assert_eq!(report.each("active", "title"), ["An empty cart fails"]);
    world
        .play("ship")
        .check()
        .is("INVALID", "correction1")
        .codes(&["REVIEW_CORRECTION_MISSING"]);
    world
        .play("a ship rebase")
        .check()
        .is("ACCEPTED", "")
        .rounds(&["initial", "review1"]);
    world.play("a").check().is("REVIEW_REQUIRED", "initial");
}
