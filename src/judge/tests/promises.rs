//! The ledger's promises, over random histories with renames, reverts, rebases, edited commands and a changing
//! configuration. Each is held against what the script itself shows, and never against the ledger's own anchors.

use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::select;

use super::random::{Script, for_each_source, numbered, one_of, review, withdrawing_the_disputed};
use super::repo::GAP;
use super::reviews::{Sample, number_of, parts, reported};
use super::world::{Via, Work, World, findings};
use crate::model::{Actor, Effect, FindingState, NotTaken, Oid, Severity};
use crate::output::comment::comment;
use crate::output::{json, json_v1};
use crate::rules::GateReport;
use crate::text::escape::Links;

/// What `init` writes, as far as it differs from the defaults.
const INIT: &str = "hold = ['Critical', 'Security', 'blocker']|late = 'block'";

fn any_keys() -> impl Strategy<Value = &'static str> {
    select(&[INIT, "", "rounds = 2", "rounds = 2\nexhausted = 'close'"][..])
}

fn steps(words: &'static str) -> impl Strategy<Value = String> + Clone {
    select(words.split(", ").collect::<Vec<_>>()).prop_map(String::from)
}

/// A report, and then turns of changes, a review and a command. It has few findings, so that words meet.
/// `rare` are further changes.
fn history(rare: &'static str) -> impl Strategy<Value = Script> {
    let casts = [
        (
            "1",
            "fix1, fix1, a:11, a+9, a-10, rm-a, restore-a, base:fix1 update, blank1, indent1, move1, unfix-a:11",
        ),
        ("1 3", "fix1, fix3, a:12, rm-b"),
        ("1 7 9", "fix1, fix7, a:11, a+12"),
        ("5 6", "b, rm-b, restore-b"),
        // A twin may stand for a finding whose lines have changed, so these keep theirs.
        ("1 8 2", "fix2, base:fix2 update, a:11, a:39"),
    ];
    prop::strategy::Union::new(casts.map(|(numbers, edits)| {
        let change = prop_oneof![
            5 => steps(edits),
            3 => steps("a, b, a, b, a+2, mv-a, mv-b"),
            4 => steps("undo, undo, back"),
            3 => steps(rare),
        ];
        let answer = prop_oneof![
            4 => Just("[]".to_owned()),
            4 => numbered("- - ~", numbers).prop_map(|part| format!("[{part}]")),
            6 => review(numbers, "stop cut blind"),
            1 => review(numbers, "stop").prop_map(|word| word.replace('[', "[late,")),
        ];
        let command = prop_oneof![
            one_of("accept resume"),
            numbered("dismiss dismiss dispute fixed", numbers)
        ];
        let turn = (
            vec(change, 0..3),
            weighted(0.85, answer),
            weighted(0.35, command),
        );
        (numbered("+H +H +C +M", numbers), vec(turn, 1..6)).prop_map(|(first, turns)| {
            let turns = turns.into_iter().flat_map(|(changes, answer, command)| {
                changes.into_iter().chain(answer).chain(command)
            });
            [format!("[{first}]")].into_iter().chain(turns).collect()
        })
    }))
}

const UPHEAVALS: &str = "rebase, rebase, update, squash, edit, edit, delete, land, retarget, rewind, \
    gate=other, gate=code-review, source=posted, source=files, source=bot, rounds=1, rounds=5, \
    block=Medium, block=Critical, paths=a, paths=, poster=app";

/// A finding's code in one commit.
#[derive(Clone, Debug)]
struct Code {
    /// Its lines, without their white space.
    own: Vec<String>,

    whole: Work,
}

fn code(world: &World, commit: usize, number: &str) -> Code {
    let sample = Sample::numbered(number);
    let tree = world.repo.tree(commit);
    let whole = world.work_at(commit);
    let own = match (sample.file.and_then(|name| tree.get(name)), sample.line) {
        _ if sample.file.is_none() => vec![format!("{whole:?}")],
        (None, _) => Vec::new(),
        // A whole file is without the lines that each rebase brings.
        (Some(file), None) => file
            .lines
            .range(GAP..)
            .map(|(_, line)| line.trim().into())
            .collect(),
        (Some(file), Some(line)) => {
            // It may have moved to the end of the other file.
            let moved = tree
                .values()
                .flat_map(|file| file.lines.range(55 * GAP + 1..56 * GAP));
            let text = file
                .lines
                .get(&(line * GAP))
                .or(moved.map(|(_, text)| text).next_back());
            Vec::from_iter(text.map(|text| text.trim().into()))
        }
    };
    Code { own, whole }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Word {
    Reported(Severity),
    Fixed,
    Withdrawn,
    /// With the place of its comment.
    Dismissed(usize),
    Accepted(usize),
    Mended(usize),
}

#[derive(Debug)]
struct Said {
    word: Word,
    number: String,
    commit: usize,
    code: Code,
    /// The number of the review, if it is one's word.
    review: usize,
    block: Severity,
}

/// A pull request, and all that has been said about its findings, in order.
struct Witness {
    world: World,
    said: Vec<Said>,
    last_reviewed: usize,
}

impl Witness {
    fn new(via: Via, keys: &str) -> Self {
        let mut world = World::new(via, keys);
        world.play("a b");
        Self {
            world,
            said: Vec::new(),
            last_reviewed: 0,
        }
    }

    fn play(&mut self, step: &str) {
        let world = &self.world;
        let mut said = Vec::new();
        let head = world.repo.head;
        let comment = world.conversation.comments.len();
        let rule = world.config().gate(&world.key().gate).unwrap().rule();
        if step.starts_with('[') {
            let commit = world.reviewed(step);
            self.last_reviewed = commit;
            for (sign, word) in [('-', Word::Fixed), ('~', Word::Withdrawn)] {
                let numbers = parts(step).filter_map(|part| part.strip_prefix(sign));
                said.extend(
                    numbers
                        .filter(|_| sign == '-' || world.via != Via::Bot)
                        .map(|n| (word, n, commit)),
                );
            }
            let reports = parts(step)
                .filter_map(reported)
                .filter(|(_, n)| *n != "5" || world.via != Via::Bot);
            said.extend(
                reports.map(|(severity, number)| (Word::Reported(severity), number, commit)),
            );
        } else if let Some(number) = step.strip_prefix("dismiss") {
            // The command names no commit: its writer had the head before them, and the last review.
            let counted = world
                .gate()
                .and_then(|gate| gate.reviewed)
                .map(|commit| world.repo.find(&commit));
            let mut seen: Vec<_> = [head, self.last_reviewed]
                .into_iter()
                .chain(counted)
                .collect();
            // To dismiss what is closed already can only mean that it was never a defect.
            if findings(&world.report())
                .any(|listed| number_of(listed) == number && !listed.entry.stands())
            {
                seen = world
                    .repo
                    .own(head)
                    .into_iter()
                    .chain(self.said.iter().map(|said| said.commit))
                    .collect();
            }
            said.extend(
                seen.into_iter()
                    .map(|commit| (Word::Dismissed(comment), number, commit)),
            );
        } else if let Some(number) = step.strip_prefix("fixed") {
            said.push((Word::Mended(comment), number, head));
        } else if step == "accept" && world.gate().is_some_and(|gate| gate.review_id().is_some()) {
            said.extend(
                "1 2 3 5 6 7 8 9"
                    .split(' ')
                    .map(|number| (Word::Accepted(comment), number, head)),
            );
        }
        self.said
            .extend(said.into_iter().map(|(word, number, commit)| Said {
                word,
                number: number.into(),
                commit,
                code: code(world, commit, number),
                review: world.reviews + 1,
                block: rule.block,
            }));
        self.world.play(step);
    }

    /// Every report, with its place.
    fn reports(&self) -> impl Iterator<Item = (usize, &Said, Severity)> {
        let said = self.said.iter().enumerate();
        said.filter_map(|(index, said)| match said.word {
            Word::Reported(severity) => Some((index, said, severity)),
            _ => None,
        })
    }

    /// Whether anyone's word covers this report, given that the head has its lines as they were.
    fn is_covered(&self, index: usize, severity: Severity, head: &Code) -> bool {
        let report = &self.said[index];
        let stands = |comment: usize| {
            let comment = &self.world.conversation.comments[comment];
            comment.edited.is_none() && !comment.body.is_empty()
        };
        let about_it = || {
            self.said
                .iter()
                .enumerate()
                .filter(|(_, said)| said.number == report.number)
        };
        let is_as_bad =
            |said: &Said| matches!(said.word, Word::Reported(then) if then.is_at_least(severity));
        let was_as_bad =
            |before: usize| about_it().any(|(then, said)| then < before && is_as_bad(said));
        about_it().any(|(at, Said { word, code, .. })| match *word {
            _ if at > index && code.own != head.own => false,
            Word::Fixed if at > index => {
                head.whole != report.code.whole || code.whole == head.whole
            }
            Word::Withdrawn => at > index,
            Word::Accepted(comment) | Word::Dismissed(comment) if at > index => stands(comment),
            Word::Dismissed(comment) => stands(comment) && was_as_bad(at) && code.own == head.own,
            Word::Accepted(comment) => {
                stands(comment) && was_as_bad(at) && code.whole == report.code.whole
            }
            Word::Mended(comment) => {
                at > index && stands(comment) && head.whole != report.code.whole
            }
            Word::Fixed | Word::Reported(_) => false,
        })
    }
}

#[test]
fn no_pass_while_a_blockers_code_is_as_reported_and_no_word_covers_it() {
    for_each_source(30, history(UPHEAVALS), |via, script| {
        let mut it = Witness::new(via, INIT);
        // A silent review at the end lets out whatever only staleness holds back.
        for step in script.iter().map(String::as_str).chain(["[]"]) {
            it.play(step);
            for (index, said, severity) in it.reports() {
                let head = code(&it.world, it.world.repo.head, &said.number);
                let is_as_reported = head.own == said.code.own && !head.own.is_empty();
                if severity.is_at_least(said.block)
                    && is_as_reported
                    && !it.is_covered(index, severity, &head)
                {
                    assert!(
                        !it.world.report().status.passes(),
                        "{} after {step}: {}",
                        said.number,
                        it.world.summary()
                    );
                }
            }
        }
    });
}

#[test]
fn after_a_merge_each_finding_is_closed_filed_or_below_the_minimum() {
    let last = steps(
        "merge, override merge, block=Low merge, block=Critical merge, exhausted=close merge",
    );
    for_each_source(
        20,
        (any_keys(), history(UPHEAVALS), last),
        |via, (keys, script, last)| {
            let mut it = Witness::new(via, keys);
            script.iter().chain([&last]).for_each(|step| it.play(step));
            let report = it.world.report();
            let summary = it.world.summary();
            let matters = |severity: Severity| severity.is_at_least(Severity::Medium);
            for listed in findings(&report).filter(|listed| listed.entry.stands()) {
                assert!(
                    listed.is_filed() || !matters(listed.entry.finding.severity),
                    "{summary}"
                );
            }
            for (_, said, severity) in it.reports().filter(|(.., severity)| matters(*severity)) {
                let mut listed =
                    findings(&report).filter(|listed| number_of(listed) == said.number);
                let is_kept =
                    listed.any(|listed| listed.entry.finding.severity.is_at_least(severity));
                assert!(is_kept, "{severity} {} is lost: {summary}", said.number);
            }
        },
    );
}

#[test]
fn no_reported_text_is_lost() {
    for_each_source(
        20,
        (any_keys(), history(UPHEAVALS)),
        |via, (keys, script)| {
            let mut it = Witness::new(via, keys);
            script.iter().for_each(|step| it.play(step));
            let json = json::compact(&json_v1::Report::of(&it.world.report()));
            for (_, said, _) in it.reports() {
                let text = format!("In review {}. This is sample {}.", said.review, said.number);
                assert!(json.contains(&text), "{text} {}", it.world.summary());
            }
        },
    );
}

#[test]
fn no_pass_unless_each_changed_file_was_shown_or_is_named() {
    let rare =
        "rebase, update, squash, paths=a, paths=b, paths=, gate=other, source=posted, poster=app";
    for_each_source(20, history(rare), |via, script| {
        let mut world = World::new(via, "");
        // Each file's change as a review was shown it, or a maintainer accepted it.
        let mut shown: Vec<Work> = Vec::new();
        let change_of =
            |work: Work, name: &str| Vec::from_iter(work.into_iter().filter(|line| line.0 == name));
        for step in ["a", "b"]
            .into_iter()
            .chain(script.iter().map(String::as_str))
        {
            let config = world.config();
            let paths = &config.gate(&world.key().gate).unwrap().paths;
            let is_ours = |world: &World, name: &str| {
                paths.matches(world.tree().get(name).map_or(name, |file| &file.path))
            };
            for name in ["a", "b"] {
                let is_hidden = step.contains("cut")
                    || step.contains("blind") && name == "b"
                    || !is_ours(&world, name);
                if step == "accept"
                    || step.starts_with('[') && (world.via == Via::Bot || !is_hidden)
                {
                    shown.push(change_of(world.work_at(world.reviewed(step)), name));
                }
            }
            let report = world.play(step).report();
            if step.starts_with("paths") || report.blocked {
                continue;
            }
            let comment = comment(&report, &Links::default());
            for name in ["a", "b"].into_iter().filter(|name| is_ours(&world, name)) {
                let change = change_of(world.work(), name);
                let is_named = comment.contains(&format!("`{name}"));
                assert!(
                    change.is_empty() || shown.contains(&change) || is_named,
                    "{name} after {step}: {comment}"
                );
            }
        }
    });
}

#[test]
fn a_pull_request_whose_findings_are_all_fixed_needs_no_maintainer() {
    let rare =
        "rebase, update, squash, land, block=Medium, block=Critical, paths=a, paths=, poster=app";
    for_each_source(20, history(rare), |via, script| {
        let mut world = World::new(via, "rounds = 10");
        world.play("a b");
        // These reviews ask for a maintainer, and so does a serious finding that does not block.
        let asks_for_one = |step: &&String| step.contains("stop") || step.contains("cut");
        for step in script.iter().filter(|step| !asks_for_one(step)) {
            world.play(&step.replace("+S", "+C"));
        }
        for _ in 0..8 {
            let Some(gate) = world.gate().filter(|gate| !gate.status.passes()) else {
                break;
            };
            assert_ne!(
                gate.next.as_ref().unwrap().actor,
                Actor::Maintainer,
                "{}",
                world.summary()
            );
            let open = Vec::from_iter(gate.in_state(FindingState::Open).map(number_of));
            if gate.due().is_some() {
                let fixed = Vec::from_iter(open.iter().map(|number| format!("-{number}")));
                world.play(&format!("[{}]", fixed.join(",")));
            } else {
                take_step(&mut world, &gate, 0);
            }
        }
        assert!(!world.report().blocked, "{}", world.summary());
    });
}

/// Does what the gate says, in good faith. `choice` picks among a maintainer's commands.
fn take_step(world: &mut World, gate: &GateReport, choice: usize) {
    let next = gate.next.as_ref().expect("a blocked gate names a step");
    let open = || gate.in_state(FindingState::Open);
    match next.actor {
        Actor::Maintainer => {
            world.comment("maintainer", &next.commands[choice % next.commands.len()]);
            assert_eq!(
                world.report().decisions.last().unwrap().effect,
                Effect::Applied,
                "{}",
                next.action
            );
        }
        Actor::Reviewer => {
            // Most bots can only be silent, which is enough below `Security`.
            let is_named = |severity: Severity| {
                world.via != Via::Bot || severity.is_at_least(Severity::Security)
            };
            let named = open().filter(|listed| is_named(listed.entry.finding.severity));
            let fixed: Vec<_> = named
                .map(|listed| format!("-{}", number_of(listed)))
                .collect();
            world.play(&format!("[{}]", fixed.join(",")));
        }
        _ if next.action == "restore the review" => {
            let help = gate
                .diagnostics
                .iter()
                .find_map(|error| error.help.strip_prefix("Restore "))
                .unwrap();
            let (path, commit) = help
                .trim_end_matches('.')
                .split_once(" from commit ")
                .unwrap();
            let commit = world.repo.find(&Oid::parse(commit).unwrap());
            let mut tree = world.tree().clone();
            tree.insert(path.into(), world.repo.tree(commit)[path].clone());
            world.commit(tree);
        }
        _ if next.instruction.contains("/review-gate fixed") && world.reviews.is_multiple_of(2) => {
            world.play(
                &open()
                    .map(|listed| format!("dismiss{} ", number_of(listed)))
                    .collect::<String>(),
            );
        }
        _ => drop(
            world.play(
                &open()
                    .map(|listed| format!("fix{} ", number_of(listed)))
                    .collect::<String>(),
            ),
        ),
    }
}

#[test]
fn every_blocked_state_names_a_step_that_works() {
    for_each_source(
        20,
        (any_keys(), history(UPHEAVALS), 0..2_usize),
        |via, (keys, script, mut choice)| {
            let mut world = World::new(via, keys);
            let mut taken = Vec::new();
            world.play("a b").play(&script.join(" "));
            let stand = |gate: &GateReport| {
                let next = gate
                    .next
                    .as_ref()
                    .map(|next| (next.action.clone(), next.commands.clone()));
                (gate.key.clone(), gate.status, gate.next_mode, next)
            };
            while let Some(gate) = world
                .report()
                .gates
                .iter()
                .find(|gate| !gate.status.passes())
            {
                taken.push(format!(
                    "{}: {:?}",
                    world.summary(),
                    gate.next.as_ref().map(|next| &next.action)
                ));
                take_step(&mut world, gate, choice);
                // A maintainer who only ever resumes does not let it end.
                choice *= usize::from(gate.next.as_ref().unwrap().actor != Actor::Maintainer);
                let has_moved = world
                    .report()
                    .gates
                    .iter()
                    .all(|now| stand(now) != stand(gate));
                assert!(has_moved && taken.len() <= 12, "{taken:?}");
            }
            assert!(!world.report().blocked);
        },
    );
}

#[test]
fn restating_under_an_alike_title_changes_no_status() {
    for_each_source(
        15,
        (any_keys(), history(UPHEAVALS), any::<u32>()),
        |via, (keys, script, reworded)| {
            let mut plain = World::new(via, keys);
            let mut other = plain.play("a b").clone();
            for (index, step) in script.iter().enumerate() {
                let tree = plain.repo.tree(plain.reviewed(step));
                // A report whose line is gone has only its very title to restate a finding by.
                let mut samples = parts(step)
                    .filter_map(reported)
                    .map(|(_, number)| Sample::numbered(number));
                if samples.any(|sample| sample.place(tree).1.is_some() != sample.line.is_some()) {
                    break;
                }
                // Two wordings in one review are two findings, so all of its reports are reworded, or none.
                let reword = |part: &str| {
                    if part.starts_with('+') {
                        format!("{part}'")
                    } else {
                        part.into()
                    }
                };
                let alike = format!(
                    "[{}]",
                    parts(step).map(reword).collect::<Vec<_>>().join(",")
                );
                other.play(if step.starts_with('[') && reworded >> index & 1 == 1 {
                    &alike
                } else {
                    step
                });
                assert_eq!(
                    plain.play(step).report().status,
                    other.report().status,
                    "after {step}: {}",
                    other.summary()
                );
            }
        },
    );
}

#[test]
fn a_rebase_changes_no_status_then_or_later() {
    let rare = "edit, edit, update, gate=other, source=posted, source=bot, rounds=1";
    let cases = (
        any_keys(),
        history(rare),
        any::<prop::sample::Index>(),
        one_of("rebase rebase update"),
    );
    for_each_source(15, cases, |via, (keys, script, at, rebase)| {
        let script = withdrawing_the_disputed(&script);
        let (before, after) = script.split_at(at.index(script.len() + 1));
        let mut plain = World::new(via, keys);
        let mut rebased = plain.play("a b").play(&before.join(" ")).clone();
        // A rebase that conflicts with a deletion, or brings a fix from the base, is a change of code.
        let lines = |world: &World| {
            ["a", "b"].map(|name| {
                world
                    .tree()
                    .get(name)
                    .map(|file| file.lines.clone().split_off(&GAP))
            })
        };
        if lines(&plain).contains(&None) || lines(&plain) != lines(rebased.play(&rebase)) {
            return;
        }
        assert_eq!(plain.summary(), rebased.summary());
        let replaced = |world: &World| {
            world
                .report()
                .decisions
                .iter()
                .filter(|decision| decision.not_taken() == Some(NotTaken::Replaced))
                .count()
        };
        for step in after {
            // A bot that came and went between two merge bases is known only from what a run of
            // the gate has posted, and this world has no such run.
            let is_bot = plain.gate().is_some_and(|gate| gate.spec.bot().is_some());
            if is_bot && via != Via::Bot && step == "source=posted" {
                break;
            }
            // A decision names its commit, so a second one replaces the first only if no push came between.
            if replaced(plain.play(step)) != replaced(rebased.play(step)) {
                break;
            }
            if lines(&plain) != lines(&rebased) {
                break;
            }
            assert_eq!(plain.summary(), rebased.summary(), "after {step}");
        }
    });
}
