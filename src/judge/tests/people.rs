//! `people` gates. A script has the words of `world`, and these:
//!
//! | Word | Step |
//! |---|---|
//! | `+maya`, `-maya` | She approves the head, or requests changes. `reader` cannot push |
//! | `x-maya` | Her last review is dismissed |
//! | `moved` | GitHub moves every review to the head |
//! | `by:maya`, `committer:maya` | The head commit names her as its author, or only as its committer |
//! | `suggests:maya`, `empty` | The head commit is her suggestion, which the author took. A commit with no change |
//! | `file:PATH` | A commit that writes this file |

use proptest::prelude::*;

use super::random::{for_each_source, one_of};
use super::repo::File;
use super::world::{World, person};
use crate::model::*;
use crate::rules::{GateReport, Request};

fn world(keys: &str) -> World {
    let (top, keys) = keys.split_once('|').unwrap_or(("", keys));
    World::with_config(&format!("{top}\n[gates.people]\nsource = 'people'\n{keys}"))
}

fn play(mut it: World, script: &str) -> World {
    for word in script.split_whitespace() {
        step(&mut it, word);
    }
    it
}

fn step(it: &mut World, word: &str) {
    it.tick();
    let head = it.head();
    if let Some(login) = word.strip_prefix('+') {
        vote(it, login, Stance::Approves);
    } else if let Some(login) = word.strip_prefix('-') {
        vote(it, login, Stance::RequestsChanges);
    } else if let Some(login) = word.strip_prefix("x-") {
        let mut votes = it.conversation.votes.iter_mut();
        if let Some(vote) = votes.rfind(|vote| vote.login() == Some(login)) {
            vote.stance = Stance::Dismissed;
        }
    } else if word == "moved" {
        for vote in &mut it.conversation.votes {
            vote.review.commit = Some(head.clone());
        }
    } else if word == "empty" {
        it.commit(it.tree().clone());
    } else if let Some((role @ ("by" | "committer" | "suggests"), login)) = word.split_once(':') {
        let named = |wanted| Logins(Vec::from_iter((role == wanted).then(|| login.into())));
        it.conversation.writers.push(CommitWriters {
            commit: head,
            authors: named("by"),
            committer: (role != "suggests").then(|| login.into()),
            suggesters: named("suggests"),
        });
    } else if let Some(path) = word.strip_prefix("file:") {
        let mut tree = it.tree().clone();
        tree.insert(path.into(), File::whole(path, head.as_str()));
        it.commit(tree);
    } else {
        it.play(word);
        // GitHub lists only the commits that the branch has now.
        let own = it.repo.own(it.repo.head).into_iter();
        let own: Vec<_> = own.map(|commit| it.repo.oid(commit)).collect();
        let all = &mut it.conversation;
        let replaced = all.writers.extract_if(.., |it| !own.contains(&it.commit));
        all.earlier_writers.extend(replaced);
    }
}

fn vote(it: &mut World, login: &str, stance: Stance) {
    let mut account = person(login).unwrap();
    if login.ends_with("[bot]") {
        account.kind = AccountKind::Bot(Some(1));
    }
    let review = PullReview {
        post: it.post(Some(account), ""),
        commit: Some(it.head()),
    };
    it.conversation.reviews.push(review.clone());
    it.conversation.votes.push(Vote {
        review,
        stance,
        can_push: login != "reader",
    });
}

fn gate(it: &World) -> Option<GateReport> {
    let report = it.report();
    let gate = report.gates.iter().find(|gate| gate.spec.needs_people());
    gate.cloned()
}

fn outcome(it: &World) -> &'static str {
    let report = it.report();
    match report.status {
        Status::NoReviews => "nobody",
        Status::Accepted => "approved",
        Status::ReviewRequired if report.is_pending() => "waits",
        Status::ChangesRequested if !report.is_pending() => "blocked",
        other => other.word(),
    }
}

#[track_caller]
fn check(keys: &str, table: &[(&str, &str)]) {
    for (script, expected) in table {
        assert_eq!(outcome(&play(world(keys), script)), *expected, "{script}");
    }
}

#[test]
fn an_approval_holds_for_the_code_that_it_was_given_on() {
    check(
        "paths = ['a']",
        &[
            ("b", "nobody"),
            ("b +maya", "nobody"),
            ("a", "waits"),
            ("a +maya", "approved"),
            ("a +maya rebase", "approved"),
            ("a a:3 +maya squash", "approved"),
            ("a +maya update", "approved"),
            ("a +maya b", "approved"),
            ("a +maya a", "waits"),
            ("a +maya a squash", "waits"),
            ("a +maya a +maya", "approved"),
            ("a +maya a undo", "approved"),
            ("b +maya a", "waits"),
            ("a a:3 +maya back", "waits"),
            ("b a +maya retarget", "waits"),
            ("b a land +maya rewind b", "approved"),
            ("a a:3 land +maya rewind", "waits"),
        ],
    );
}

#[test]
fn an_approval_that_github_has_moved_is_still_of_its_own_code() {
    check(
        "",
        &[
            ("a +maya rebase moved", "approved"),
            ("a +maya update moved rebase moved", "approved"),
            ("a +maya a moved", "waits"),
            ("a +maya a rebase moved", "waits"),
            ("a b +maya back moved", "waits"),
        ],
    );
    // No date hides a force-push.
    let mut it = play(world(""), "a +maya a squash");
    it.repo.backdate();
    assert_eq!(outcome(&play(it, "moved")), "waits");
}

#[test]
fn an_approval_that_cannot_be_tied_to_its_code_is_none() {
    let untie: [fn(&mut Conversation); 4] = [
        |all| all.votes[0].review.commit = None,
        |all| all.votes[0].review.commit = Oid::parse(&"1".repeat(40)),
        |all| all.force_pushes[0].before = None,
        |all| all.has_unlisted_commits = true,
    ];
    for untie in untie {
        let mut it = play(world(""), "a +maya rebase moved");
        untie(&mut it.conversation);
        let gate = gate(&it).unwrap();
        assert_eq!(gate.status, Status::ReviewRequired);
        assert_eq!(gate.diagnostics[0].code, Code::ApprovalNotCounted);
    }
}

#[test]
fn only_a_person_with_a_say_and_no_part_approves() {
    check(
        "",
        &[
            ("a +reader", "waits"),
            ("a +agent[bot]", "waits"),
            ("a +author", "waits"),
            ("a by:Maya b +maya", "waits"),
            ("a committer:maya +maya", "waits"),
            ("a by:maya +noor", "approved"),
            ("a update by:maya +maya", "approved"),
            ("a +maya rebase committer:maya", "approved"),
            ("a rebase by:maya +maya", "waits"),
            ("a +maya empty by:maya", "approved"),
            ("a b by:maya squash +maya", "waits"),
            ("a b by:maya squash +noor", "approved"),
            ("a committer:maya rebase committer:maya +maya", "waits"),
            ("a rebase committer:maya rebase +maya", "approved"),
            ("a b suggests:maya +maya rebase by:maya", "approved"),
            ("a suggests:maya rebase b by:maya +maya", "waits"),
            ("a by:maya b suggests:maya squash by:maya +maya", "waits"),
            ("a rebase b committer:maya rebase +maya", "waits"),
        ],
    );
    let owners = "decisions.users = ['maya', 'sam']|owners = ['MAYA', 'noor']";
    let table = [
        ("a +maya", "approved"),
        ("a +noor", "waits"),
        ("a +sam", "waits"),
    ];
    check(owners, &table);
    check(
        "approvals = 2",
        &[
            ("a +maya +maya", "waits"),
            ("a +maya +noor", "approved"),
            ("a +maya a +noor", "waits"),
            ("a +maya +noor x-maya", "waits"),
        ],
    );
}

#[test]
fn a_request_for_changes_blocks_until_its_writer_approves_or_it_is_dismissed() {
    check(
        "paths = ['a']",
        &[
            ("b -maya", "blocked"),
            ("b -reader -agent[bot]", "nobody"),
            ("a -maya a rebase +noor", "blocked"),
            ("a -maya b by:maya +noor", "blocked"),
            ("a +maya -maya", "blocked"),
            ("a -maya +maya", "approved"),
            ("b -maya +maya", "nobody"),
            ("a -maya x-maya", "waits"),
            ("a +maya +maya x-maya", "waits"),
            ("a -maya accept", "blocked"),
        ],
    );
    check(
        "required = false",
        &[("a", "nobody"), ("a -maya", "blocked")],
    );
    let actor = |script| gate(&play(world(""), script)).unwrap().next.unwrap().actor;
    assert_eq!(actor("a -maya rebase"), Actor::Implementer);
    assert_eq!(actor("a -maya a"), Actor::Maintainer);
}

#[test]
fn what_steers_the_gates_needs_a_person_and_ends_an_approval() {
    check(
        "paths = ['a']",
        &[
            ("file:docs/a.md", "nobody"),
            ("file:AGENTS.md", "waits"),
            ("file:AGENTS.md +maya b", "approved"),
            ("a +maya file:.github/workflows/ci.yml", "waits"),
            ("a +maya file:.reviews/people/CLAUDE.md", "waits"),
        ],
    );
}

#[test]
fn the_next_step_says_who_is_needed_and_why() {
    let step = |keys, script| gate(&play(world(keys), script)).unwrap().next.unwrap();
    let owners = "owners = ['maya', 'noor', 'author']";
    for (keys, script, words) in [
        ("", "a", "needs a person's approval (`a` changes)."),
        ("approvals = 3", "a +maya", "needs 2 more approvals"),
        (
            owners,
            "a",
            "needs the approval of `maya` or `noor` (`a` changes).",
        ),
        (owners, "a by:maya", "needs the approval of `noor` ("),
    ] {
        let found = step(keys, script).instruction;
        assert!(found.contains(words), "{found}");
    }
    let stuck = step(owners, "a by:maya b by:noor");
    assert_eq!(stuck.action, "override");
    assert!(stuck.instruction.contains("one of them or an admin"));
}

#[test]
fn nobody_is_asked_until_the_gates_before_pass() {
    let keys = "owners = ['maya', 'noor']\nafter = ['code-review']\n[gates.code-review]";
    let request = |script| gate(&play(world(keys), script)).unwrap().request;
    assert_eq!(request("a"), Request::Waiting);
    let later = gate(&play(world(keys), "a")).unwrap().next.unwrap();
    assert!(later.instruction.contains("A person will be needed then"));
    assert_eq!(request("a approve"), Request::FromPeople);

    let it = play(world(keys), "a +maya a approve");
    assert_eq!(
        gate(&it).unwrap().details.approvals.unwrap().to_ask,
        ["maya", "noor"]
    );
}

#[test]
fn an_ended_approval_knows_whether_the_base_has_come_between() {
    for (script, expected) in [("a +maya a", false), ("a +maya update a", true)] {
        let approvals = gate(&play(world(""), script)).unwrap().details.approvals;
        assert_eq!(approvals.unwrap().ended[0].is_on_older_base, expected);
    }
}

#[test]
fn the_author_cannot_override_a_person_even_as_an_admin() {
    let is_blocked = |keys, author| {
        let mut it = play(world(keys), "a");
        it.author = author;
        it.comment("admin", &Command::Override(it.head()).to_string());
        it.report().blocked
    };
    assert!(is_blocked("", "admin"));
    assert!(!is_blocked("", "author"));
    assert!(!is_blocked("decisions.allow_author = true|", "admin"));
}

fn history(words: &'static str, most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(one_of(words), 0..most).prop_map(|words| words.join(" "))
}

/// Without a deleted file, which no rebase here would leave clean.
const ANY_STEP: &str =
    "a b a:12 b:20 a+12 b-30 mv-a undo back rebase update squash moved moved base:a:40";

#[test]
fn no_approval_survives_a_change_of_its_code() {
    let histories = (history(ANY_STEP, 5), history(ANY_STEP, 7));
    for_each_source(200, histories, |_, (before, after)| {
        let it = play(world(""), &format!("a:5 {before} +maya"));
        let approved = it.work();
        let it = play(it, &after);
        if it.work() != approved {
            assert_eq!(outcome(&it), "waits");
        }
    });
}

#[test]
fn each_approval_survives_a_clean_rebase() {
    let clean = "rebase rebase update squash moved base:a:40";
    let histories = (history(ANY_STEP, 6), history(clean, 6));
    for_each_source(200, histories, |_, (before, after)| {
        let it = play(world(""), &format!("a:5 {before} +maya {after}"));
        assert_eq!(outcome(&it), "approved");
    });
}
