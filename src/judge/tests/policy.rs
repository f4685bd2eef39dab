//! Staleness, holds, required gates and the configuration file.

use super::by_hand::REVIEW;
use super::world::World;
use crate::config;
use crate::model::DEFAULT_PATH;
use crate::support::review::{approval, deferred, markdown, payload};
use crate::text::Source;

const STRICT: &str = "stale = \"block\"";
const REQUIRED: &str = "[gates.code-review]\nrequired = true\n";

#[test]
fn staleness_blocks_by_default_or_warns_and_lists_the_files() {
    World::with_config("")
        .play("a approve a")
        .check()
        .is("REVIEW_REQUIRED", "initial");
    let report = World::with_config("stale = \"warn\"")
        .play("a approve")
        .file("src/late.rs", "x")
        .check()
        .is("ACCEPTED", "")
        .codes(&["REVIEW_STALE"]);
    assert!(report.each("diagnostics", "message")[0].contains("src/late.rs"));
    World::with_config("stale = \"ignore\"")
        .play("a approve a")
        .check()
        .is("ACCEPTED", "")
        .codes(&[]);
}

#[test]
fn a_stale_close_needs_a_maintainer() {
    let mut world = World::with_config(STRICT);
    world
        .play("close a")
        .check()
        .is("USER_DECISION_REQUIRED", "");
    world.play("accept").check().is("CLOSED_WITH_TBR", "");
    world.play("a").check().is("USER_DECISION_REQUIRED", "");
}

#[test]
fn renaming_an_approval_to_another_plan_does_not_renew_it() {
    let mut world = World::with_config(STRICT);
    world
        .play("a approve")
        .rename(REVIEW, ".reviews/code-review/060.md")
        .check()
        .is("ACCEPTED", "");
    world
        .play("a")
        .rename(".reviews/code-review/060.md", ".reviews/code-review/001.md");
    world.check().is("REVIEW_REQUIRED", "initial");
    world
        .review_at(".reviews/code-review/001.md", &approval())
        .check()
        .is("ACCEPTED", "");
}

#[test]
fn only_changes_in_the_gates_paths_make_it_stale() {
    let mut world =
        World::with_config("stale = \"block\"\n[gates.code-review]\npaths = [\"src/*\"]");
    world
        .file("src/a.rs", "x")
        .play("approve")
        .file("docs/a.md", "x")
        .file("src/deep/b.rs", "x")
        .check()
        .is("ACCEPTED", "");
    world
        .file("src/a.rs", "y")
        .check()
        .is("REVIEW_REQUIRED", "initial");
}

#[test]
fn handoffs_and_other_gates_reviews_do_not_make_it_stale() {
    let mut world = World::with_config(STRICT);
    world
        .play("a approve")
        .file(".reviews/implementation/059.md", "Done")
        .review_at(".reviews/security/059.md", &approval());
    world.check().is("ACCEPTED", "").codes(&[]);
}

#[test]
fn a_critics_approval_is_not_stale_unless_its_gate_says_so() {
    for (config, status) in [
        (STRICT, "ACCEPTED"),
        ("[gates.critic]\nstale = \"block\"", "REVIEW_REQUIRED"),
    ] {
        assert_eq!(
            World::with_config(config)
                .review_at(".reviews/critic/1.md", &approval())
                .play("a")
                .check()
                .status(),
            status
        );
    }
}

#[test]
fn one_fresh_review_covers_the_gates_other_plans() {
    let mut world = World::with_config(STRICT);
    world
        .play("a approve a")
        .review_at(".reviews/code-review/060.md", &approval())
        .check()
        .is("ACCEPTED", "");
}

#[test]
fn an_approval_is_measured_from_the_commit_that_it_names() {
    let mut world = World::with_config(STRICT);
    let named = |commit: &str| {
        format!(
            "{}\nReviewed-commit: {commit}\n",
            markdown("Fine", &approval())
        )
    };
    let old = world.play("a").head();
    world
        .play("a")
        .file(REVIEW, named(old.as_str()))
        .check()
        .is("REVIEW_REQUIRED", "initial");
    world
        .file(REVIEW, named(&"a".repeat(40)))
        .check()
        .is("REVIEW_REQUIRED", "initial");
    let head = world.head();
    world
        .file(REVIEW, named(head.as_str()))
        .check()
        .is("ACCEPTED", "")
        .rounds(&["initial"]);
}

#[test]
fn a_held_severity_needs_accept_once_for_each_finding() {
    let mut world = World::with_config("hold = [\"Critical\"]\nstale = \"ignore\"");
    world
        .play("a")
        .review_at(REVIEW, &payload("APPROVED", &[deferred("N-1", "Critical")]));
    world
        .check()
        .is("USER_DECISION_REQUIRED", "")
        .codes(&["REVIEW_RELEASE_HOLD"]);
    world
        .play("a")
        .review_at(REVIEW, &payload("APPROVED", &[deferred("N-1", "Low")]))
        .check()
        .is("USER_DECISION_REQUIRED", "");
    world
        .play("accept a approve")
        .check()
        .is("ACCEPTED", "")
        .codes(&[]);
    world
        .play("a")
        .review_at(REVIEW, &payload("APPROVED", &[deferred("N-2", "Critical")]))
        .check()
        .is("USER_DECISION_REQUIRED", "");
}

#[test]
fn resume_lifts_no_hold() {
    let mut world = World::with_config("hold = [\"High\"]");
    world
        .play("close resume a approve")
        .check()
        .is("USER_DECISION_REQUIRED", "")
        .codes(&["REVIEW_RELEASE_HOLD"]);
}

#[test]
fn without_hold_a_serious_finding_is_a_warning() {
    let review = payload(
        "APPROVED",
        &[deferred("N-1", "Security"), deferred("N-2", "High")],
    );
    World::with_config("")
        .play("a")
        .review_at(REVIEW, &review)
        .check()
        .is("USER_DECISION_REQUIRED", "");
    World::with_config("hold = []")
        .play("a")
        .review_at(REVIEW, &review)
        .check()
        .is("ACCEPTED", "")
        .codes(&["REVIEW_RELEASE_HOLD"]);
}

#[test]
fn a_gate_is_required_only_for_work_in_its_paths() {
    let mut world = World::with_config(&format!("{REQUIRED}paths = [\"src/**\", \".reviews/**\"]"));
    world
        .file("docs/a.md", "x")
        .file(".reviews/implementation/1.md", "x")
        .check()
        .is("NO_REVIEWS", "");
    world
        .file("src/a.rs", "x")
        .check()
        .is("REVIEW_REQUIRED", "initial");
    world.play("approve").check().is("ACCEPTED", "");
}

#[test]
fn a_pull_request_that_breaks_the_config_is_invalid() {
    World::with_config("")
        .file(DEFAULT_PATH, "stail = 1")
        .check()
        .is("INVALID", "")
        .codes(&["CONFIG_CHANGED", "CONFIG_INVALID"]);
}

#[test]
fn a_key_that_cannot_apply_gets_its_line_and_the_reason() {
    for (text, line, words) in [
        ("[gates.securty]\nrequired = true", 1, "`security`"),
        ("[gates.qa]\nblock = \"Low\"", 2, "their own rules"),
        ("[gates.panel]\nrounds = 2", 2, "their own rules"),
        (
            "[gates.a]\nformat = \"findings\"\nrounds = 11",
            3,
            "1 to 10",
        ),
        (
            "[gates.a]\nsource = \"posted\"\nsigners = []",
            3,
            "not files",
        ),
        (
            "[gates.a]\nsource = \"posted\"\nunrated = \"Low\"",
            3,
            "hosted bot",
        ),
        (
            "[gates.a]\nsource = \"codex\"\ninstructions = \"x\"",
            3,
            "runs by itself",
        ),
        (
            "[gates.a]\nformat = \"outcome\"\nreviewer = [\"claude\", \"codex\"]",
            3,
            "has one reviewer",
        ),
        (
            "[gates.a]\nsource = \"posted\"\nreviewer = \"claud\"",
            3,
            "no reviewer",
        ),
        (
            "[gates.a]\nsource = \"posted\"\nguidelines = [\"../x\"]",
            3,
            "not a path",
        ),
        ("[reviewers.mine]\ntimeout = 5", 1, "not built in"),
    ] {
        let errors = config::parse(DEFAULT_PATH, &Source::decode(text.as_bytes())).errors;
        let errors = serde_json::to_value(errors).unwrap();
        let [error] = &errors.as_array().unwrap()[..] else {
            panic!("{errors}");
        };
        assert!(
            error["code"] == "CONFIG_INVALID"
                && error["line"] == line
                && error.to_string().contains(words),
            "{error}"
        );
    }
}
