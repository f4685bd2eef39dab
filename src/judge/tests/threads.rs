//! Commands in a finding's thread, and what the gate says there.

use super::reviews::{number_of, thread};
use super::world::{Via, World, findings, person};
use crate::formats::thread::{Told, finding_marker};
use crate::model::*;
use crate::output::threads::{repeats, updates};

const DISMISS: &str = "/review-gate dismiss the gateway drops repeats";
const THREADED: [Via; 2] = [Via::Posted, Via::Bot];

impl World {
    /// With a thread for each finding of the script.
    fn threaded(via: Via, keys: &str, script: &str) -> Self {
        let mut world = Self::new(via, keys);
        world.play(script);
        if via == Via::Bot {
            return world;
        }
        let report = world.report();
        let mut listed: Vec<_> = findings(&report).collect();
        listed.sort_by_key(|listed| number_of(listed).to_owned());
        for listed in listed {
            let id = &listed.entry.id;
            let state = match listed.entry.is_open() {
                true => "It blocks the merge",
                false => "It is deferred, and does not block",
            };
            let body = format!(
                "{}\nA title\n\n<sub>{state}: `{id}`</sub>",
                finding_marker(id)
            );
            let post = world.ours(&body);
            let thread = thread(post.clone(), &post, &world.head(), "a", Some(10));
            world.conversation.threads.push(thread);
        }
        world
    }

    fn ours(&mut self, body: &str) -> Post {
        let account = Account {
            login: self.poster.clone(),
            kind: AccountKind::Bot(None),
        };
        Post {
            is_ours: true,
            ..self.post(Some(account), body)
        }
    }

    fn add_reply(&mut self, thread: usize, post: Post) {
        self.conversation.threads[thread].replies.push(ThreadReply {
            post,
            is_by_insider: false,
            is_hidden: false,
        });
    }

    fn reply(&mut self, login: &str, body: &str) -> &mut Self {
        let post = self.post(person(login), body);
        self.add_reply(0, post);
        self
    }

    fn first_thread(&mut self) -> &mut Thread {
        self.tick();
        &mut self.conversation.threads[0]
    }

    fn refusal(&self) -> Option<NotTaken> {
        self.report().decisions.last().unwrap().not_taken()
    }

    /// Does what a run would in the threads, and gives its replies. A second run must do nothing.
    #[track_caller]
    fn run(&mut self) -> Vec<String> {
        let threads = self.conversation.threads.clone();
        let mut said = Vec::new();
        for update in updates(&threads, &self.report(), &self.config()) {
            let place = threads.iter().position(|it| it == update.thread).unwrap();
            for (_, text) in update.replies {
                let post = self.ours(&text);
                self.add_reply(place, post);
                said.push(text.split_once('\n').unwrap().1.into());
            }
            let thread = &mut self.conversation.threads[place];
            thread.is_resolved = update.resolve.unwrap_or(thread.is_resolved);
            if let Some(text) = update.first {
                thread.post.body = text;
            }
        }
        self.tick();
        let again = updates(&self.conversation.threads, &self.report(), &self.config());
        assert_eq!(again.len(), 0);
        said
    }

    #[track_caller]
    fn says(&mut self, words: &str) -> &mut Self {
        let said = self.run();
        assert!(said.len() == 1 && said[0].contains(words), "{said:?}");
        self
    }

    fn last_line(&self) -> &str {
        self.conversation.threads[0]
            .post
            .body
            .lines()
            .last()
            .unwrap()
    }

    fn resolved(&mut self) -> Vec<bool> {
        self.run();
        let threads = self.conversation.threads.iter();
        threads.map(|thread| thread.is_resolved).collect()
    }
}

#[test]
fn a_reply_answers_its_threads_finding_and_no_other() {
    for via in THREADED {
        let mut world = World::threaded(via, "", "a [+H1,+H2]");
        world.reply("maintainer", DISMISS);
        let summary = "CHANGES_REQUESTED correction1 1:dismissed 2:open";
        assert_eq!(world.summary(), summary);
        let taken = world.report().decisions[0].command.clone();
        assert_eq!(taken, Some(Command::Dismiss(world.id("1"))));
        world.says("Dismissed by [`maintainer`](");

        let other = format!("/review-gate fixed {} it is keyed", world.id("2"));
        world.play("fix2").reply("maintainer", &other);
        assert!(world.summary().ends_with("1:dismissed 2:fixed"));
        world.says("Fixed, says [`maintainer`](");
    }
}

#[test]
fn the_author_decides_nothing_in_a_thread_unless_apps_may() {
    use NotTaken::*;
    const APPS: &str = "decisions.allow_apps = true|";
    for (keys, author, command, refusal) in [
        ("", "admin", DISMISS, Some(AuthorInThread)),
        (
            "decisions.allow_author = true|",
            "admin",
            DISMISS,
            Some(AuthorInThread),
        ),
        (
            "",
            "admin",
            "/review-gate fixed it is",
            Some(AuthorInThread),
        ),
        (APPS, "admin", DISMISS, None),
        (APPS, "maintainer", DISMISS, Some(AuthorIsNoAdmin)),
        ("", "stranger", "/review-gate dispute it is keyed", None),
        (
            "fix.agent = 'claude'|",
            "maintainer",
            "/review-gate fix",
            None,
        ),
        (
            "fix.agent = 'claude'|",
            "stranger",
            "/review-gate fix",
            Some(NoWriteAccess),
        ),
    ] {
        let mut world = World::threaded(Via::Posted, keys, "a [+H1]");
        world.author = author;
        assert_eq!(
            world.reply(author, command).refusal(),
            refusal,
            "{keys} {author} {command}"
        );
    }
}

#[test]
fn a_command_that_is_not_taken_gets_its_reason_once() {
    for via in THREADED {
        let mut world = World::threaded(via, "", "a [+H1]");
        let overrides = format!("/review-gate override {} urgent", world.head());
        for (login, command, reason) in [
            ("stranger", DISMISS, "no write access"),
            ("maintainer", "/review-gate dismiss", "your reason"),
            (
                "maintainer",
                "/review-gate dismiss F-123 no",
                "no finding has that id",
            ),
            (
                "maintainer",
                "`/review-gate dismiss no`",
                "a line of its own",
            ),
            ("maintainer", "/review-gate fixed it is", "has not changed"),
            ("maintainer", &overrides, "on the pull request itself"),
        ] {
            world.reply(login, command).says(reason);
        }
        assert_eq!(world.summary(), "CHANGES_REQUESTED correction1 1:open");
    }
}

#[test]
fn a_stranger_or_a_bot_cannot_keep_the_gate_talking() {
    let mut world = World::threaded(Via::Posted, "", "a [+H1]");
    for _ in 0..30 {
        world
            .reply("stranger", DISMISS)
            .reply("chatty[bot]", DISMISS);
    }
    assert_eq!(world.run().len(), limits::REFUSALS_PER_WRITER);
}

#[test]
fn a_dismissal_ends_with_an_edit_or_a_deletion() {
    let spoilers: [fn(&mut Thread); 4] = [
        |thread| thread.replies[0].post.edited = Some(thread.replies[0].post.created),
        |thread| drop(thread.replies.remove(0)),
        |thread| thread.post.is_tampered = true,
        // Its first comment is deleted, and the reply takes that place.
        |thread| thread.post = thread.replies.remove(0).post,
    ];
    for spoil in spoilers {
        let mut world = World::threaded(Via::Posted, "", "a [+H1]");
        assert!(!world.reply("maintainer", DISMISS).report().blocked);
        spoil(world.first_thread());
        assert_eq!(world.summary(), "CHANGES_REQUESTED correction1 1:open");
    }
}

#[test]
fn a_copied_marker_names_no_finding_and_silences_no_reply() {
    let mut world = World::threaded(Via::Posted, "", "a [+H1]");
    world.first_thread().post.author = person("author");
    let refusal = world.reply("maintainer", DISMISS).refusal();
    assert_eq!(refusal, Some(NotTaken::NoFindingInThread));

    let mut world = World::threaded(Via::Posted, "", "a [+H1]");
    world.reply("author", &Told::Closed.marker());
    world.play("fix1 [-1]").says("Fixed in");
}

#[test]
fn a_bots_thread_does_not_dismiss_what_another_thread_says() {
    let mut world = World::threaded(Via::Bot, "", "a [+H1] a [+C1']");
    let refusal = world.reply("maintainer", DISMISS).refusal();
    assert_eq!(refusal, Some(NotTaken::SeveralInThread));
    let named = format!("/review-gate dismiss {} both are keyed", world.id("1"));
    assert!(!world.reply("maintainer", &named).report().blocked);

    let mut world = World::threaded(Via::Bot, "", "a [+H1] a [+H1]");
    world.conversation.threads.swap(0, 1);
    assert!(!world.reply("maintainer", DISMISS).report().blocked);
}

#[test]
fn a_thread_is_told_each_time_that_its_finding_closes_or_reopens() {
    for via in THREADED {
        let mut world = World::threaded(via, "rounds = 5", "a [+H1]");
        assert_eq!(world.run(), [""; 0]);
        world.play("fix1 [-1]");
        let fixed = format!("Fixed in {}.", world.head().short());
        world.says(&fixed).play("undo");
        let reopened = format!("Open again at {}.", world.head().short());
        world.says(&reopened);
        world.reply("maintainer", DISMISS).says("Dismissed by");
    }
}

#[test]
fn a_thread_says_that_it_blocks_only_while_it_does() {
    for (script, words) in [
        ("a", "It blocks the merge"),
        ("fix1 [-1]", "It is fixed"),
        ("fix1 [-1] undo", "It blocks the merge"),
        ("dismiss1", "It is dismissed"),
        ("accept", "It is deferred, and does not block"),
        (
            "override",
            "It is open, and an override lets this commit merge",
        ),
        ("override a", "It blocks the merge"),
        ("merge", "It was open at the merge"),
    ] {
        let mut world = World::threaded(Via::Posted, "", "a [+H1]");
        for word in script.split(' ') {
            world.play(word).run();
        }
        let expected = format!("<sub>{words}: `{}`</sub>", world.id("1"));
        assert_eq!(world.last_line(), expected, "{script}");
    }
}

#[test]
fn a_dispute_gets_the_reviewers_answer() {
    for (script, words) in [
        ("[~1]", "Withdrawn by the reviewer."),
        ("[=1]", "keeps this finding"),
        ("dismiss1", "Dismissed by"),
    ] {
        let mut world = World::threaded(Via::Posted, "", "a [+H1]");
        world.reply("author", "/review-gate dispute it is keyed");
        assert_eq!(world.run(), [""; 0]);
        world.play(script).says(words);
    }
}

#[test]
fn a_gate_that_passes_resolves_all_of_its_threads() {
    let mut world = World::threaded(Via::Posted, "resolve_threads = true|", "a [+H1,+M2]");
    assert_eq!(world.resolved(), [false, false]);
    assert_eq!(world.play("fix1 [-1]").resolved(), [true, true]);
    assert_eq!(world.play("undo").resolved(), [false, true]);
    assert_eq!(world.play("override").resolved(), [true, true]);
    assert_eq!(world.play("a").resolved(), [false, true]);

    let keys = "resolve_threads = true\nadvisory = true|";
    assert_eq!(
        World::threaded(Via::Posted, keys, "a [+H1]").resolved(),
        [false]
    );
    assert_eq!(
        World::threaded(Via::Posted, "", "a [+M1]").resolved(),
        [false]
    );
}

#[test]
fn only_a_reply_with_no_news_is_a_repeat() {
    use Told::*;
    let mut world = World::threaded(Via::Posted, "", "a [+H1]");
    let mut ids = Vec::new();
    for told in [
        Closed,
        Refused(1),
        Closed,
        Reopened,
        Closed,
        Refused(2),
        Refused(1),
    ] {
        let post = world.ours(&told.marker());
        ids.push(post.id);
        world.add_reply(0, post);
    }
    let found = repeats(&world.conversation.threads[0], &world.config().posters);
    assert_eq!(
        Vec::from_iter(found.iter().map(|post| post.id)),
        [ids[2], ids[6]]
    );
}

#[test]
fn a_dispute_that_was_granted_is_never_called_refused() {
    let mut world = World::threaded(Via::Posted, "", "a [+H1]");
    world.reply("author", "/review-gate dispute it is keyed");
    world.play("[~1]").says("Withdrawn");
    world.play("a [+H1]").says("Open again");
    let comment = world.markdown();
    assert!(comment.contains("Granted"), "{comment}");
    assert!(!world.report().gates[0].takes_dispute());
    assert!(!comment.to_lowercase().contains("refused"), "{comment}");
}

#[test]
fn a_dispute_of_what_does_not_block_is_told_so() {
    let mut world = World::threaded(Via::Posted, "", "a [+M1]");
    world.reply("author", "/review-gate dispute it is keyed");
    world.says("does not block");
}

#[test]
fn a_dispute_that_is_edited_after_its_hearing_needs_no_new_one() {
    let mut world = World::threaded(Via::Posted, "", "a [+H1]");
    world.reply("author", "/review-gate dispute it is keyed");
    world.play("[~1]").says("Withdrawn");
    let dispute = &mut world.first_thread().replies[0].post;
    dispute.edited = Some(dispute.created);
    assert_eq!(world.run(), [""; 0]);
}

#[test]
fn an_author_with_no_write_access_hears_of_a_misplaced_command() {
    let mut world = World::threaded(Via::Posted, "", "a [+H1]");
    world.author = "stranger";
    world.reply("stranger", "> It blocks\n/review-gate dispute it is keyed");
    world.says("a blank line after any quotation");
}

#[test]
fn a_dismissal_in_the_old_thread_points_to_the_finding_that_blocks() {
    let mut world = World::threaded(Via::Posted, "", "a [+H1]");
    world.reply("maintainer", DISMISS).says("Dismissed by");
    world.play("a [+H1']").reply("maintainer", DISMISS);
    assert!(world.says("A new one that resembles it").report().blocked);
}

#[test]
fn a_command_in_a_reviews_summary_is_told_where_it_counts() {
    let mut world = World::threaded(Via::Posted, "", "a [+H1]");
    let command = format!("/review-gate dismiss {} it is keyed", world.id("1"));
    let post = world.post(person("maintainer"), &command);
    let review = PullReview { post, commit: None };
    world.conversation.reviews.push(review);
    assert_eq!(world.refusal(), Some(NotTaken::InReview));
    assert!(world.report().blocked);
}

#[test]
fn no_warning_says_that_an_answered_finding_stays_open() {
    for answer in ["dismiss1", "accept"] {
        let mut world = World::threaded(Via::Posted, "", "a [+H1] fix1 []");
        assert!(world.markdown().contains("stays open"));
        assert!(!world.play(answer).markdown().contains("stays open"));
    }
}
