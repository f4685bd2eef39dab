//! The lifecycle's promises, over random histories.

use proptest::prelude::*;
use proptest::sample::select;

use super::random::{Script, for_each_source, numbered, one_of, review, withdrawing_the_disputed};
use super::reviews::number_of;
use super::world::{Via, World};
use crate::model::{FindingState, Status};
use crate::rules::GateReport;

const NUMBERS: &str = "1 2 3 4 5";

fn keys() -> impl Strategy<Value = &'static str> {
    select(
        &[
            "",
            "hold = []|late = 'defer'",
            "rounds = 2",
            "rounds = 2\nexhausted = 'close'",
            "hold = ['Security']|block = 'Medium'",
        ][..],
    )
}

fn any_review() -> impl Strategy<Value = String> + Clone {
    review(NUMBERS, "stop cut blind")
}

fn history() -> impl Strategy<Value = Script> {
    let word = prop_oneof![
        7 => one_of("a a b b undo"),
        9 => any_review(),
        1 => one_of("accept resume resume"),
        3 => numbered("dismiss dispute dispute", NUMBERS),
    ];
    prop::collection::vec(word, 1..13)
}

fn is_open(gate: &Option<GateReport>, number: &str) -> bool {
    gate.iter()
        .flat_map(|gate| gate.in_state(FindingState::Open))
        .any(|listed| number_of(listed) == number)
}

#[test]
fn no_finding_leaves_open_unanswered_and_no_pass_covers_unseen_code() {
    for_each_source(25, (keys(), history()), |via, (keys, script)| {
        let mut world = World::new(via, keys);
        let mut before = world.play("a b").gate();
        let mut reviewed = None;
        let mut seen = Vec::new();
        let mut was_open_at_review = Vec::new();
        // The code of the review that last named each finding.
        let mut named_at = std::collections::HashMap::new();
        for (index, word) in script.iter().enumerate() {
            let last_work = world.work();
            let now = world.play(word).gate();
            let work = world.work();
            let is_review = word.starts_with('[');
            let history = &script[..=index];
            let is_new_code = reviewed.as_ref() != Some(&work);
            for number in NUMBERS
                .split(' ')
                .filter(|n| is_open(&before, n) && !is_open(&now, n))
            {
                let was = before.as_ref().unwrap();
                let said = |sign| word.contains(&format!("{sign}{number}"));
                let was_overlooked = named_at.get(number).is_some_and(|code| *code != work);
                let by_reviewer = if via == Via::Bot {
                    // Its mark stays on the thread, and counts with a review of the commit that it names.
                    is_review
                        && history
                            .iter()
                            .any(|word| word.contains(&format!("-{number}")))
                } else {
                    (said('-') || said('~')) && (is_new_code || was_overlooked || was.is_resumed)
                        || said('~') && history.contains(&format!("dispute{number}"))
                };
                let by_maintainer = word == "accept" || *word == format!("dismiss{number}");
                let by_policy = is_review
                    && now.as_ref().unwrap().rounds.last().unwrap().phase.passes()
                    && was.rounds_left <= 1;
                // Of two decisions on one review and commit, the later takes the earlier's place.
                let by_replacement = word == "resume"
                    && history[..index]
                        .iter()
                        .any(|word| word == "accept" || word == "resume");
                // A fix that is taken back reopens its finding at the head alone, until a review has seen that code.
                let by_new_code =
                    !is_review && work != last_work && !was_open_at_review.contains(&number);
                assert!(
                    by_new_code || by_reviewer || by_maintainer || by_policy || by_replacement,
                    "{number} in {history:?}"
                );
            }
            if is_review {
                let has_judged = before.as_ref().and_then(GateReport::review_id)
                    != now.as_ref().and_then(GateReport::review_id);
                for number in NUMBERS
                    .split(' ')
                    .filter(|n| has_judged && word.contains(n))
                {
                    named_at.insert(number, work.clone());
                }
                was_open_at_review = NUMBERS
                    .split(' ')
                    .filter(|number| is_open(&now, number))
                    .collect();
            }
            if is_review || word == "accept" {
                seen.push(work.clone());
            }
            if is_review
                && before.as_ref().and_then(GateReport::review_id)
                    != now.as_ref().and_then(GateReport::review_id)
            {
                reviewed = Some(work.clone());
            }
            if let Some(gate) = now.as_ref().filter(|gate| gate.status.passes()) {
                assert!(seen.contains(&work), "{history:?}");
                assert_eq!(gate.in_state(FindingState::Open).count(), 0, "{history:?}");
            }
            before = now;
        }
    });
}

#[test]
fn every_run_of_rejections_ends() {
    let answer = prop_oneof![2 => one_of("a b"), 1 => numbered("dispute", NUMBERS)];
    let turns = prop::collection::vec((answer, any_review()), 17);
    for_each_source(25, (keys(), turns), |via, (keys, turns)| {
        let mut world = World::new(via, keys);
        // Each counted rejection can open all five findings, and progress closes at least one.
        let most_reviews = world.play("a b").gate().unwrap().spec.policy.rounds * 5 + 1;
        for (answer, review) in &turns {
            for word in [answer, "a"] {
                if world.report().status == Status::ChangesRequested {
                    world.play(word);
                }
            }
            if !matches!(
                world.report().status,
                Status::ReadyForReview | Status::ReviewRequired
            ) {
                break;
            }
            assert!(world.play(review).reviews <= most_reviews);
        }
    });
}

#[test]
fn a_rebase_or_squash_changes_no_id_state_or_round() {
    let rewrites = prop::collection::vec(select(&["", "", "squash", "rebase"][..]), 12);
    for_each_source(
        12,
        (keys(), history(), rewrites),
        |via, (keys, script, rewrites)| {
            let script = withdrawing_the_disputed(&script);
            // A decision names its commit, so a second one would replace the first in only one of the two.
            let last_decision = script
                .iter()
                .rposition(|word| word == "accept" || word == "resume");
            let is_kept = |(index, word): &(usize, &String)| {
                Some(*index) == last_decision
                    || !["accept", "resume", "undo"].contains(&word.as_str())
            };
            let outcome = |world: &World| {
                let gate = world.gate().unwrap();
                let rounds: Vec<_> = gate
                    .rounds
                    .iter()
                    .map(|round| (round.number, round.phase))
                    .collect();
                let ids: Vec<_> = gate
                    .findings
                    .iter()
                    .map(|listed| (listed.entry.id.clone(), listed.entry.archive_id.clone()))
                    .collect();
                (world.summary(), rounds, ids, gate.rounds_left)
            };
            // A review's id has its commit in it, so only the same review can be compared.
            let review_ids = |world: &World| {
                world
                    .gate()
                    .unwrap()
                    .rounds
                    .into_iter()
                    .map(|round| round.review_id)
                    .collect::<Vec<_>>()
            };
            let mut plain = World::new(via, keys);
            let mut rewritten = plain.play("a b").clone();
            for (index, word) in script.iter().enumerate().filter(is_kept) {
                plain.play(word);
                let before = review_ids(rewritten.play(word));
                assert_eq!(before, review_ids(rewritten.play(rewrites[index])));
            }
            assert_eq!(outcome(&plain), outcome(&rewritten));
        },
    );
}
