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
use crate::rules::GateReport;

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
            "fix1, fix1, a:11, a+9, a-10, rm-a, restore-a, base:fix1 update",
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
            numbered("dismiss dismiss dispute", numbers)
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

const UPHEAVALS: &str = "rebase, rebase, update, squash, edit, edit, edit, land, retarget, rewind, \
    gate=other, gate=code-review, source=posted, source=files, source=bot, rounds=1, rounds=5";

/// A finding's code in one commit.
#[derive(Clone, Debug)]
struct Code {
    own: Work,
    /// With three lines on either side.
    around: Work,
    whole: Work,
}

fn code(world: &World, commit: usize, number: &str) -> Code {
    let (sample, whole) = (Sample::numbered(number), world.work_at(commit));
    let lines = |margin: u32| {
        let Some(name) = sample.file else {
            return whole.clone();
        };
        // A whole file is without the lines that each rebase brings.
        let keys = sample.line.map_or(GAP..=u32::MAX, |line| {
            (line - margin) * GAP..=(line + margin) * GAP
        });
        let lines = world
            .repo
            .tree(commit)
            .get(name)
            .into_iter()
            .flat_map(|file| file.lines.range(keys.clone()));
        lines
            .map(|(key, line)| (name.into(), *key, Some(line.clone())))
            .collect()
    };
    Code {
        own: lines(0),
        around: lines(3),
        whole: whole.clone(),
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Word {
    Reported(Severity),
    Fixed,
    Withdrawn,
    /// With the place of its comment.
    Dismissed(usize),
    Accepted(usize),
}

#[derive(Debug)]
struct Said {
    word: Word,
    number: String,
    commit: usize,
    code: Code,
    via: Via,
    gate: String,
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
        let (world, mut said) = (&self.world, Vec::new());
        let (head, comment) = (world.repo.head, world.conversation.comments.len());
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
                via: world.via,
                gate: world.gate_name.clone(),
            }));
        self.world.play(step);
    }

    /// The reports that the configuration can still tell from a stranger's, each with its place.
    fn trusted_reports(&self) -> impl Iterator<Item = (usize, &Said, Severity)> {
        self.said.iter().enumerate().filter_map(|(index, said)| {
            let Word::Reported(severity) = said.word else {
                return None;
            };
            let is_trusted = match said.via {
                Via::Posted => true,
                Via::Files => said.gate == self.world.gate_name,
                Via::Bot => self.world.via == Via::Bot,
            };
            is_trusted.then_some((index, said, severity))
        })
    }

    /// Whether anyone's word covers this report, given that the head has its lines as they were.
    fn is_covered(&self, index: usize, severity: Severity, head: &Code) -> bool {
        let report = &self.said[index];
        let stands = |comment: usize| self.world.conversation.comments[comment].edited.is_none();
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
            _ if at > index && code.around != head.around => false,
            Word::Fixed if at > index => {
                head.whole != report.code.whole || code.whole == head.whole
            }
            Word::Withdrawn => at > index,
            Word::Accepted(comment) | Word::Dismissed(comment) if at > index => stands(comment),
            Word::Dismissed(comment) => stands(comment) && was_as_bad(at) && code.own == head.own,
            Word::Accepted(comment) => {
                stands(comment) && was_as_bad(at) && code.whole == report.code.whole
            }
            // A second opinion on a finding that was deferred.
            Word::Reported(first) => {
                at < index
                    && severity == Severity::High
                    && severity.is_worse_than(first)
                    && code.own == head.own
            }
            Word::Fixed => false,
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
            for (index, said, severity) in it.trusted_reports() {
                let head = code(&it.world, it.world.repo.head, &said.number);
                let is_as_reported = head.around == said.code.around && !head.own.is_empty();
                if severity.is_at_least(Severity::High)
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
            let (report, summary) = (it.world.report(), it.world.summary());
            let matters = |severity: Severity| severity.is_at_least(Severity::Medium);
            for listed in findings(&report).filter(|listed| listed.entry.stands()) {
                assert!(
                    listed.is_filed() || !matters(listed.entry.finding.severity),
                    "{summary}"
                );
            }
            for (_, said, severity) in it
                .trusted_reports()
                .filter(|(.., severity)| matters(*severity))
            {
                let mut listed =
                    findings(&report).filter(|listed| number_of(listed) == said.number);
                let is_kept =
                    listed.any(|listed| listed.entry.finding.severity.is_at_least(severity));
                assert!(is_kept, "{severity} {} is lost: {summary}", said.number);
            }
        },
    );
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
            let (commit, mut tree) = (
                world.repo.find(&Oid::parse(commit).unwrap()),
                world.tree().clone(),
            );
            tree.insert(path.into(), world.repo.tree(commit)[path].clone());
            world.commit(tree);
        }
        _ if next.instruction.contains("comments `dismiss`") && world.reviews.is_multiple_of(2) => {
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
            let (mut world, mut taken) = (World::new(via, keys), Vec::new());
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
