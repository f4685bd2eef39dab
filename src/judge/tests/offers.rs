//! When `apply` may push the patch that the fixer offers.

use super::world::{Via, World};
use crate::formats::fix::{AttemptEvent, AttemptRecord};
use crate::model::NotTaken::*;
use crate::model::*;
use crate::output::fixes;
use crate::rules::Fixer;

const FIXER: &str = "[fix]\nagent = 'claude'\nauto = true|";
const DIFF: &str = "-pay(3);\n+pay(3, key);\n";

impl World {
    fn store(&mut self, attempt: Attempt, event: AttemptEvent, most_bytes: usize) -> &mut Self {
        let record = AttemptRecord {
            attempt: attempt.number,
            head: attempt.head.clone(),
            event,
        };
        let body = fixes::posted(&record.marker_within(most_bytes), &attempt, &self.report());
        let account = Account {
            login: WORKFLOW_ACCOUNT.into(),
            kind: AccountKind::Bot(None),
        };
        let post = self.post(Some(account), &body);
        self.conversation
            .reviews
            .push(PullReview { post, commit: None });
        self
    }

    /// Ends the attempt that runs.
    fn offer(&mut self, diff: &str, path: &str, most_bytes: usize) -> &mut Self {
        let end = AttemptEnd {
            diff: Some(diff.into()),
            offer: Some(Offer {
                tree: self.head(),
                paths: vec![path.into()],
            }),
            ..AttemptEnd::new(FixResult::Offered, "it is untested".to_owned())
        };
        let attempt = Attempt {
            end: Some(end.clone()),
            ..self.report().fixes.last().unwrap().clone()
        };
        self.store(attempt, AttemptEvent::End(end.into()), most_bytes)
    }

    fn offers(&mut self) -> &mut Self {
        self.offer(DIFF, "a", usize::MAX)
    }

    fn apply(&mut self, login: &str) -> &mut Self {
        self.comment(login, &Command::Apply(self.head()).to_string());
        self
    }

    fn applied(&mut self, outcome: Applied) -> &mut Self {
        let report = self.report();
        let comment = report.apply_request().unwrap().comment;
        let event = AttemptEvent::Apply(Application { comment, outcome });
        self.store(report.fixes[0].clone(), event, usize::MAX)
    }

    /// Why the first `apply` is not taken.
    #[track_caller]
    fn objection(&self) -> Option<NotTaken> {
        let report = self.report();
        let why = report.decisions[0].not_taken();
        assert_eq!(report.fixer == Fixer::Applying, why.is_none(), "{why:?}");
        why
    }
}

fn attempting(keys: &str) -> World {
    let mut world = World::new(Via::Posted, &format!("{keys}\n{FIXER}"));
    world.play("a [+H1] fixer:start");
    world
}

#[test]
fn only_a_maintainer_has_it_pushed() {
    for (keys, author, writer, why) in [
        ("", "author", "maintainer", None),
        ("", "author", "stranger", Some(NoWriteAccess)),
        ("", "maintainer", "maintainer", Some(AuthorIsNoAdmin)),
        ("", "admin", "admin", None),
        (
            "decisions.users = ['admin']",
            "author",
            "maintainer",
            Some(NotListed),
        ),
        (
            "branches = ['wo*']",
            "author",
            "maintainer",
            Some(ClosedBranch),
        ),
    ] {
        let mut world = attempting(keys);
        world.author = author;
        assert_eq!(
            world.offers().apply(writer).objection(),
            why,
            "{keys} {writer}"
        );
        assert!(!world.report().rests_on_author());
    }
}

#[test]
fn it_is_only_for_the_patch_that_its_writer_could_read() {
    let mut world = attempting("");
    assert_eq!(world.apply("maintainer").objection(), Some(NoOffer));
    assert_eq!(world.offers().objection(), Some(OfferedLater));

    for (script, why) in [("a", NotTheHead), ("edit", Edited), ("merge", NoOffer)] {
        let mut world = attempting("");
        world.offers().apply("maintainer").play(script);
        assert_eq!(world.objection(), Some(why), "{script}");
    }

    let mut world = attempting("");
    world
        .offers()
        .play("fixer:ask fixer:start fixer:failed")
        .apply("maintainer");
    assert_eq!(world.report().decisions[1].not_taken(), Some(NoOffer));
}

#[test]
fn a_patch_that_was_cut_or_altered_or_changes_the_set_up_is_not_offered_to_it() {
    let long = DIFF.repeat(500);
    for (diff, path, most_bytes, why) in [
        (&*long, "a", 300, NotShownWhole),
        ("+# @claude review\n", "a", usize::MAX, NotShownWhole),
        (DIFF, ".github/workflows/ci.yml", usize::MAX, PatchesSetUp),
        (DIFF, ".GitHub/CODEOWNERS", usize::MAX, PatchesSetUp),
    ] {
        let mut world = attempting("");
        assert_eq!(world.offer(diff, path, most_bytes).report().apply, None);
        assert_eq!(world.apply("maintainer").objection(), Some(why), "{path}");
    }
}

#[test]
fn each_command_is_carried_out_once_and_spends_no_attempt() {
    let mut world = attempting("");
    let offered = world.offers().gate().unwrap().next.unwrap().commands;
    assert_eq!(offered, [format!("/review-gate apply {}", world.head())]);
    world
        .apply("maintainer")
        .applied(Applied::Refused("it is late".into()));
    assert_eq!(world.objection(), Some(NotPushed));

    let pushed = Applied::Pushed {
        commit: world.head(),
        starts_ci: false,
    };
    // The head is still the old one, as it is once someone takes the patch off again.
    let report = world.apply("maintainer").applied(pushed).report();
    assert!(report.decisions[1].in_force().is_some() && !report.is_being_fixed());
    assert_eq!(report.fixes[0].result(), Some(FixResult::Pushed));
    assert_eq!(report.next_attempt(), 2);
}

#[test]
fn only_the_markers_that_a_review_starts_with_count() {
    let mut world = attempting("");
    let start = world.conversation.reviews.pop().unwrap().post.body;
    let review = world.conversation.reviews[0].post.body.clone() + "\nText\n";
    for (body, attempts) in [
        (AttemptRecord::add_marker(&review, &start).unwrap(), 1),
        (format!("{review}{start}"), 0),
    ] {
        world.conversation.reviews[0].post.body = body;
        world.tick();
        assert_eq!(world.report().fixes.len(), attempts);
        assert_eq!(world.summary(), "CHANGES_REQUESTED correction1 1:open");
    }
}

#[test]
fn the_comment_says_what_has_become_of_two_applies() {
    let mut world = attempting("");
    world.offers().apply("maintainer").apply("admin");
    let heading = crate::output::wording::headline(&world.report());
    assert_eq!(heading, "Merge blocked: the fixer's patch is being pushed");

    let pushed = Applied::Pushed {
        commit: world.head(),
        starts_ci: false,
    };
    world.applied(pushed).play("a");
    assert_eq!(world.report().decisions[1].not_taken(), Some(PushedAlready));
}
