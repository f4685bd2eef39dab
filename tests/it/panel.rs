//! A panel's run in a repository and on GitHub. Its rules are tested in `judge`.

use serde_json::{Value, json};

use crate::support::markdown::render;
use crate::support::review::{merged, panel_finding, panel_review, synthesis, with};
use crate::support::{Pr, text};

/// As llm-review-panel names it.
const RUN: &str = ".aireview/runs/2026-01-01T10-00-00";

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

fn concluded(verdict: &str, findings: &[Value]) -> [(&'static str, String); 1] {
    [("synthesis.json", synthesis(verdict, findings).to_string())]
}

#[test]
fn validate_and_check_read_a_runs_folder_and_none_of_its_logs() {
    let unread = [
        ("prompt.md", "\0private".into()),
        ("reviews/gamma.stderr.log", "private".into()),
    ];
    let pr = with_run("", &[&unread[..], &concluded("ship", &[])].concat());
    pr.check().is("ACCEPTED", "").codes(&[]);
    assert!(!pr.markdown().contains("private"));
    let checked = &pr
        .run(&["validate", RUN, "--format", "json"])
        .exits(0)
        .json()["files"][0];
    assert_eq!(checked["status"], "ACCEPTED");
    assert_eq!(checked["diagnostics"], json!([]));
}

#[test]
fn a_folder_with_too_many_reviews_is_refused() {
    let names: Vec<_> = (1..=200).map(|id| format!("reviews/{id}.json")).collect();
    let review = panel_review("ship", &[]).to_string();
    let reviews = names.iter().map(|name| (name.as_str(), review.clone()));
    let files: Vec<_> = reviews.chain(concluded("ship", &[])).collect();
    let pr = with_run("", &files);
    pr.check().codes(&["REVIEW_ARTIFACT_TOO_LARGE"]);
    pr.run(&["validate", RUN])
        .exits(1)
        .says("REVIEW_ARTIFACT_TOO_LARGE");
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
