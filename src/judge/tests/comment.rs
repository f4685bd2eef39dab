//! What the comment has in view, and what the status and `brief` say.

use super::world::{PROMPTED, Via, World};
use crate::output::checks;
use crate::output::prompt::brief::brief;

const FIXER: &str = "[fix]\nagent = 'claude'\nauto = true|";
const TESTS: &str = "[tests]\ncommand = ['true']|source = 'tests'";

impl World {
    /// The comment without what is folded.
    pub fn in_view(&self) -> String {
        let folds = regex::Regex::new("(?s)<details>.*?</details>").unwrap();
        folds.replace_all(&self.markdown(), "").into()
    }

    #[track_caller]
    fn shows(&mut self, present: &[&str], absent: &[&str]) -> &mut Self {
        let view = self.in_view();
        for words in present {
            assert!(view.contains(words), "no {words:?} in {view}");
        }
        for words in absent {
            assert!(!view.contains(words), "{words:?} in {view}");
        }
        self
    }

    fn status(&self) -> String {
        checks::status(&self.report()).1
    }
}

#[test]
fn the_status_is_a_sentence() {
    super::check_with(
        &[Via::Posted],
        FIXER,
        World::status,
        &[
            ("a", "Merge blocked: waiting for the review."),
            ("a [+H1]", "Merge blocked: the fixer is on 1 finding."),
            ("a [+H1] b", "Merge blocked: another review is due."),
            ("a [stop]", "Merge blocked: a maintainer has to decide."),
            (
                "a [+H1] fixer:start fixer:offered",
                "Merge blocked: a maintainer has to read the fixer's patch.",
            ),
            ("a []", "Merge allowed: the review passed."),
            (
                "a [+H1,+H2] fix1 [-1,=2] dismiss2",
                "Merge allowed: 1 finding fixed and 1 dismissed.",
            ),
        ],
    );
    let mut draft = World::new(Via::Posted, "");
    draft.is_draft = true;
    assert_eq!(
        draft.play("a").status(),
        "Merge blocked: a maintainer has to ask for a review."
    );
}

#[test]
fn what_the_fixer_left_is_a_maintainers_step_and_is_folded_once_it_is_over() {
    for via in PROMPTED {
        let mut world = World::new(*via, FIXER);
        world.play("a [+H1] fixer:start fixer:leaves1");
        let dismiss = format!("```\n/review-gate dismiss {} <reason>", world.id("1"));
        world.shows(
            &["**Maintainer:**", &dismiss, "It takes a queue."],
            &["Implementer", "/review-gate fix"],
        );
        assert!(
            brief(&world.report())
                .unwrap()
                .contains("needs_person: It takes a queue.")
        );

        world.play("b [=1]").shows(
            &["The fixer's notes", "It takes a queue."],
            &["Fix attempt"],
        );
        world.play("dismiss1").shows(
            &["Merge allowed", "Decided", "card again · `dismiss`"],
            &["a person", "Fix attempt", "queue"],
        );
        assert!(
            world
                .markdown()
                .contains("<summary>1 earlier fix attempt</summary>")
        );
    }
}

#[test]
fn a_pushed_fix_is_in_view_until_it_is_reviewed() {
    World::new(Via::Posted, FIXER)
        .play("a [+H1] fixer:start fixer:proves1")
        .shows(&["Fix attempt 1", "Its test failed before the fix"], &[])
        .play("[-1]")
        .shows(&["Fixed: A retry"], &["Fix attempt"]);
}

#[test]
fn a_dispute_is_in_view_until_it_is_heard_and_is_then_called_refused_or_granted() {
    for via in PROMPTED {
        let mut world = World::new(*via, "");
        world
            .play("a [+H1] dispute1")
            .shows(&["Asked", "· disputed"], &[]);
        let mut granted = world.clone();
        granted.play("[~1]").shows(&["Withdrawn"], &["`dispute`"]);
        assert!(granted.markdown().contains("[Granted]"));

        let dismiss = format!("/review-gate dismiss {}", world.id("1"));
        world.play("[=1]").shows(
            &["· dispute refused", &dismiss],
            &["Asked", "how to dispute"],
        );
        assert!(world.play("fix1 [-1]").markdown().contains("[Refused]"));
    }
}

#[test]
fn a_command_that_was_not_taken_is_in_view_until_the_next_review() {
    World::new(Via::Posted, "")
        .play("a [+H1] dismiss2")
        .shows(&["Not taken"], &[])
        .play("fix1 [-1]")
        .shows(&[], &["Not taken"]);
}

#[test]
fn of_several_gates_one_step_is_in_view_and_it_is_one_that_someone_can_take() {
    let mut world = World::new(Via::Posted, "[gates.alpha]\nsource = 'posted'|");
    world.play("a [+H1]").shows(
        &[
            "Merge blocked: 1 finding to fix",
            "**Implementer (code-review):**",
            "| alpha | waiting for the review |",
        ],
        &["(alpha):"],
    );
    assert!(
        world
            .markdown()
            .contains("1 more step</summary>\n\n**Next (alpha):**")
    );
}

#[test]
fn a_gate_of_tests_never_speaks_of_a_review() {
    // The name of the program, its command, and what the script's own texts say.
    let ours = regex::Regex::new(r"review-gate( review)?|(?i)review \d").unwrap();
    for (script, headline) in [
        ("a", "waiting for the tests"),
        ("a [+H1,+M2]", "1 finding to fix"),
        ("a [+H1] fix1", "waiting for the tests"),
        ("a [+H1] fix1 []", "the tests passed"),
        ("a [] b", "waiting for the tests"),
        ("a [+H1] accept", "a maintainer let it pass"),
    ] {
        let mut world = World::new(Via::Posted, TESTS);
        world.gate_name = "tests".into();
        let said = world.play(script).markdown() + &world.status();
        assert!(world.status().contains(headline), "{script}: {said}");
        let rest = ours.replace_all(&said, "").to_lowercase();
        assert!(!rest.contains("review"), "{script}: {said}");
    }
}
