//! The panel gate: several reviewers and their synthesis.

use serde_json::{Value, json};

use crate::support::markdown::render;
use crate::support::review::{merged, panel_finding, panel_review, synthesis, with};
use crate::support::{Pr, text};

/// As llm-review-panel names it.
const RUN: &str = ".aireview/runs/2026-01-01T10-00-00";

fn ship() -> String {
    synthesis("ship", &[]).to_string()
}

/// A pull request with a run that has these files, and a sound review by `alpha`.
fn with_run(config: &str, files: &[(&str, String)]) -> Pr {
    let mut pr = Pr::with_config(config);
    pr.code().write(
        format!("{RUN}/reviews/alpha.json"),
        panel_review("ship", &[]).to_string(),
    );
    for (name, content) in files {
        pr.write(format!("{RUN}/{name}"), content);
    }
    pr.commit();
    pr
}

/// `validate` and `check` both give this status and these codes.
#[track_caller]
fn yields(files: &[(&str, String)], status: &str, codes: &[&str]) -> Pr {
    let pr = with_run("hold = []", files);
    assert_eq!(pr.check().codes(codes).status(), status);
    let checked = &pr.run(&["validate", RUN, "--format", "json"]).json()["files"][0];
    assert_eq!(
        (
            text(&checked["status"]),
            checked["diagnostics"].as_array().unwrap().len()
        ),
        (status, codes.len())
    );
    pr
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
    Pr::new()
        .file(format!("{RUN}/synthesis.json"), ship())
        .check()
        .codes(&["PANEL_SYNTHESIS_INVALID"]);
}

#[test]
fn errors_inside_a_fence_are_on_their_lines() {
    let review = format!(
        "\n```json\n{:#}\n```",
        panel_review("yes", &[panel_finding("huge")])
    );
    let pr = yields(&beta(review), "INVALID", &["PANEL_REVIEW_INVALID"; 2]);
    pr.run(&["validate", &format!("{RUN}/reviews/beta.json")])
        .exits(1)
        .says("beta.json:8:19")
        .says("beta.json:16:14");
    pr.run(&["validate", &format!("{RUN}/synthesis.json")])
        .exits(0)
        .says("ACCEPTED");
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
    let (found, rejected) = (
        beta(panel_review("iterate", &[panel_finding("blocker")])),
        beta(panel_review("reject", &[])),
    );
    for files in [&blocker[..], &found, &rejected] {
        yields(files, "ACCEPTED", &["PANEL_BLOCKER_SHIPPED"]);
        let mut pr = with_run("", files);
        pr.check().is("USER_DECISION_REQUIRED", "");
        pr.decide("accept").check().is("ACCEPTED", "");
    }
}

#[test]
fn without_a_synthesis_the_reviews_are_shown() {
    let mut pr = yields(&[], "REVIEW_REQUIRED", &[]);
    assert!(pr.markdown().contains("`alpha` **ship**"));
    pr.file(format!("{RUN}/synthesis.json"), ship())
        .check()
        .is("ACCEPTED", "");
    pr.file(".reviews/panel/next/reviews/beta.txt", "Thinking")
        .check()
        .is("REVIEW_REQUIRED", "initial");
}

#[test]
fn a_synthesis_in_prose_is_shown_and_stops() {
    let prose = format!("I would say: {}", ship());
    let pr = yields(
        &[("synthesis.md", prose.clone())],
        "USER_DECISION_REQUIRED",
        &["PANEL_UNSTRUCTURED"],
    );
    assert!(
        render(&pr.markdown())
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

impl Pr {
    /// A new run folder, with one open finding unless it ships.
    pub fn panel(&mut self, verdict: &str) -> &mut Self {
        let step = self.step();
        let findings =
            Vec::from_iter((verdict != "ship").then(|| merged("major", "singleton", &["alpha"])));
        let synthesis = with(
            synthesis(verdict, &findings),
            json!({"summary": format!("Run {step}")}),
        );
        self.write(
            format!(".reviews/panel/{step}/reviews/alpha.json"),
            panel_review("iterate", &[]).to_string(),
        );
        self.file(
            format!(".reviews/panel/{step}/synthesis.json"),
            synthesis.to_string(),
        )
    }
}

#[test]
fn the_panel_follows_the_same_lifecycle() {
    let mut pr = Pr::with_config("stale = \"block\"\n[gates.panel]\nrequired = true");
    pr.code().check().is("REVIEW_REQUIRED", "initial");
    let report = pr
        .panel("iterate")
        .check()
        .is("CHANGES_REQUESTED", "correction1");
    assert_eq!(report.each("active", "title"), ["An empty cart fails"]);
    pr.panel("ship")
        .check()
        .is("INVALID", "correction1")
        .codes(&["REVIEW_CORRECTION_MISSING"]);
    pr.code()
        .panel("ship")
        .rebase()
        .check()
        .is("ACCEPTED", "")
        .rounds(&["initial", "review1"]);
    pr.code().check().is("REVIEW_REQUIRED", "initial");
}

#[test]
fn a_third_iterate_stops_and_accept_archives_what_is_open() {
    let mut pr = Pr::new();
    pr.code()
        .panel("iterate")
        .code()
        .panel("iterate")
        .code()
        .panel("iterate")
        .check()
        .is("USER_DECISION_REQUIRED", "");
    pr.decide("accept").land("squash").closed().run().exits(0);
    assert!(text(&pr.github().state().issues[0]["body"]).contains("It divides by zero."));
}

#[test]
fn the_comment_is_the_maintainers_checkpoint() {
    let at = |id: &str, location: &str| {
        with(
            panel_finding("major"),
            json!({"id": id, "location": location}),
        )
    };
    let findings = [
        at("a", "src/2.rs:3-5"),
        at("b", "shared.txt:1"),
        at("c", "the cart"),
        at("d", "src/2.rs:0"),
    ];
    let review = with(
        panel_review("iterate", &findings),
        json!({"open_questions": ["Is zero allowed?"]}),
    );
    let contested = with(
        merged("major", "contested", &["alpha", "beta"]),
        json!({"disagreement": "Alpha sees no risk."}),
    );
    let pr = with_run(
        "",
        &[
            ("reviews/beta.json", review.to_string()),
            concluded("iterate", &[contested])[0].clone(),
        ],
    );
    pr.act();
    let comment = &pr.github().our_comments()[0];
    let (in_view, _) = comment.split_once("<details>").unwrap();
    for words in [
        "Verdict: iterate",
        "They agree.",
        "`beta` **iterate**",
        "contested: `alpha`",
        "Alpha sees no risk.",
    ] {
        assert!(in_view.contains(words), "{words} in {in_view}");
    }
    for words in [
        "Is zero allowed?",
        "Return zero first.",
        "`total` divides by the *number*",
        "`the cart`",
    ] {
        assert!(comment.contains(words), "{words} in {comment}");
    }
    let to_source: Vec<_> = render(comment)
        .links
        .into_iter()
        .filter(|link| !link.contains(RUN))
        .collect();
    assert!(
        matches!(&to_source[..], [link] if link.ends_with("/src/2.rs?plain=1#L3-L5")),
        "{to_source:?}"
    );
    let annotations = pr.github().state().check_runs[0]["output"]["annotations"]
        .as_array()
        .unwrap()
        .clone();
    let on_source: Vec<_> = annotations
        .iter()
        .filter(|found| !text(&found["path"]).contains(RUN))
        .collect();
    assert!(
        matches!(on_source[..], [found] if found["start_line"] == 3 && found["end_line"] == 5),
        "{on_source:?}"
    );
}
