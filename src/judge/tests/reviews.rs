//! The reviews of a script, as each source delivers them. Their texts are model-written.
//!
//! | In `[…]` | Says |
//! |---|---|
//! | `+H1` | Finding 1 is `High`. With `!` the correction caused it, and with `'` it is in other words |
//! | `-1`, `~1` | Finding 1 is fixed, or withdrawn. The bot marks its thread as addressed, and withdraws nothing |
//! | `=1` | Finding 1 is still open |
//! | `wide` | Each finding starts a line earlier |
//! | `stop` | A maintainer has to decide |
//! | `cut`, `blind` | The diff was cut, or `b` was not shown |
//! | `old` | A version that knew a finding by its title posted or recorded it |
//! | `@b/a` | Each finding's path is spelt so |
//! | `late` | The review is of the code before the last change |

use std::rc::Rc;

use serde_json::{Value, json};

use super::repo::{File, GAP, Tree};
use super::world::{Via, World};
use crate::formats::Files;
use crate::formats::answer::Answer;
use crate::formats::panel::Run;
use crate::formats::saved::SavedReview;
use crate::model::*;
use crate::rules::ListedFinding;
use crate::sources::hosted::bots::Bot;
use crate::text::Source;

pub struct Sample {
    pub file: Option<&'static str>,
    pub line: Option<u32>,
    /// Two wordings that are alike.
    pub titles: [&'static str; 2],
}

const RETRY: [&str; 2] = [
    "A retry charges the card again",
    "The card is charged again on a retry",
];

#[rustfmt::skip]
const SAMPLES: [Sample; 9] = [
    sample("a", 10, RETRY),
    sample("a", 30, ["Refunds skip the ledger", "Partial refunds skip the ledger entirely"]),
    sample("b", 10, ["An empty cart divides by zero", "Divides by zero when the cart is empty"]),
    sample("b", 30, ["Expired coupons are still honoured", "Coupons that have expired are honoured"]),
    Sample { file: None, line: None, titles: ["No migration adds the column", "The column has no migration"] },
    Sample { file: Some("b"), line: None, titles: ["This module lacks tests", "Tests for this module are lacking"] },
    // Beside the first, its twin, and another defect on its line.
    sample("a", 12, ["Tokens leak into logs", "Session tokens leak into debug logs"]),
    sample("a", 40, RETRY),
    sample("a", 10, ["Currency rounding loses cents", "Rounding of currency loses some cents"]),
];

const fn sample(file: &'static str, line: u32, titles: [&'static str; 2]) -> Sample {
    Sample {
        file: Some(file),
        line: Some(line),
        titles,
    }
}

impl Sample {
    pub fn numbered(number: &str) -> &'static Self {
        &SAMPLES[number.parse::<usize>().unwrap() - 1]
    }

    /// Its path and line in this tree. A file that is gone has its first name.
    pub fn place(&self, tree: &Tree) -> (Option<String>, Option<u32>) {
        let file = self.file.and_then(|name| tree.get(name));
        let path = file.map(|file| file.path.as_str()).or(self.file);
        (
            path.map(Into::into),
            file.zip(self.line)
                .and_then(|(file, line)| file.number(line * GAP)),
        )
    }
}

/// Twins share a title, so the number is in the body.
const NUMBERED: &str = "This is sample ";

pub fn number_of(listed: &ListedFinding) -> &str {
    &listed
        .entry
        .finding
        .body
        .as_ref()
        .unwrap()
        .split_once(NUMBERED)
        .unwrap()
        .1[..1]
}

pub fn parts(word: &str) -> impl Iterator<Item = &str> {
    word.trim_matches(['[', ']'])
        .split(',')
        .filter(|part| !part.is_empty())
}

/// The severity and the number in `+H1`.
pub fn reported(part: &str) -> Option<(Severity, &str)> {
    let part = part.strip_prefix('+')?;
    Some((
        *Severity::ALL
            .iter()
            .find(|severity| severity.word()[..1] == part[..1])
            .unwrap(),
        &part[1..2],
    ))
}

pub fn account(bot: &Bot) -> Option<Account> {
    Some(Account {
        login: format!("{}[bot]", bot.login),
        kind: AccountKind::Bot(Some(bot.id)),
    })
}

impl World {
    /// The commit that a review with this word is about.
    pub fn reviewed(&self, word: &str) -> usize {
        self.older
            .filter(|_| word.contains("late"))
            .unwrap_or(self.repo.head)
    }

    pub fn review(&mut self, word: &str) {
        self.reviews += 1;
        let commit = self.reviewed(word);
        let finding = |part: &str| {
            let (severity, number) = reported(part)?;
            let sample = Sample::numbered(number);
            let (path, line) = sample.place(self.repo.tree(commit));
            let path = parts(word)
                .find_map(|part| part.strip_prefix('@'))
                .map(String::from)
                .or(path);
            Some(json!({
                "severity": severity.word(), "title": sample.titles[usize::from(part.contains('\''))],
                "body": format!("In review {}. {NUMBERED}{number}.", self.reviews), "path": path,
                "line": line.map(|line| line - u32::from(word.contains("wide"))), "end_line": line,
                "caused_by_correction": part.contains('!'),
            }))
        };
        let findings: Vec<_> = parts(word).filter_map(finding).collect();
        if self.via == Via::Bot {
            return self.review_as_bot(word, commit, &findings);
        }
        let earlier = |part: &str| {
            let (_, state) = [('-', "fixed"), ('~', "withdrawn"), ('=', "open")]
                .into_iter()
                .find(|(sign, _)| part.starts_with(*sign))?;
            Some(json!({"id": self.id(&part[1..]).as_str(), "state": state}))
        };
        let answer = json!({
            "summary": format!("Review {}.", self.reviews), "findings": findings,
            "earlier": parts(word).filter_map(earlier).collect::<Vec<_>>(),
            "stop": word.contains("stop").then(|| json!({"kind": "scope", "reason": "It needs a design."})),
        });
        self.deliver(&parse(&answer, Format::Findings), word);
    }

    /// An answer in the findings format that no word of a script gives.
    pub fn answer(&mut self, answer: &Value) -> &mut Self {
        self.deliver(&parse(answer, Format::Findings), "");
        self
    }

    /// A review with a verdict, in the gate's format.
    pub fn rule(&mut self, word: &str) {
        self.reviews += 1;
        let summary = format!("Review {}.", self.reviews);
        if self.config().gate(&self.key().gate).unwrap().format == Format::Panel {
            let verdict = ["ship", "iterate", "reject"]["ARX".find(word).unwrap()];
            let member = json!({"summary": summary, "findings": [], "open_questions": [], "verdict": verdict});
            let synthesis = json!({"summary": summary, "findings": [], "verdict": verdict, "verdict_rationale": "So."});
            let files = [
                ("reviews/alpha.json", member),
                ("synthesis.json", synthesis),
            ];
            let run =
                Run::parse(files.map(|(name, json)| {
                    (name.into(), Source::decode(json.to_string().as_bytes()))
                }));
            return self.deliver(
                &Answer::new(Format::Panel, Rc::new(run), "-").unwrap(),
                word,
            );
        }
        let mut blocker = json!({
            "findingId": format!("F-{}", self.reviews), "relation": "assigned", "class": "Product",
            "reproductionState": "reproduced", "causedByCorrection": false, "severity": "High", "disposition": "active",
        });
        if self
            .gate()
            .is_some_and(|gate| gate.due() == Some(Round::THIRD))
        {
            let in_full = json!({
                "title": "An empty cart fails", "shortDescription": "It fails at checkout.", "originEpic": "checkout",
                "reviewArtifact": ".reviews/code-review/review.md", "affectedIdentifiers": ["a"],
                "deferredReason": "It needs a design.", "nextAnalysisOrDisconfirmingTest": "Check out an empty cart.",
            });
            blocker
                .as_object_mut()
                .unwrap()
                .extend(in_full.as_object().unwrap().clone());
        }
        let payload = json!({
            "schemaVersion": "pidex-review-outcome-v1", "verdict": if word == "A" { "APPROVED" } else { "REJECTED" },
            "contractDisposition": if word == "X" { "scope_expansion" } else { "in_contract" },
            "findings": Vec::from_iter((word != "A").then_some(blocker)),
        });
        self.deliver(&parse(&payload, Format::Outcome), word);
    }

    fn deliver(&mut self, answer: &Answer, word: &str) {
        let key = self.key();
        let report = self.report();
        let commit = self.reviewed(word);
        let findings = report
            .gate(&key)
            .into_iter()
            .flat_map(|gate| &gate.findings);
        let disputed = findings.filter(|listed| listed.entry.waiting_dispute().is_some());
        let decisions = report
            .decisions
            .iter()
            .filter(|decision| decision.not_taken() != Some(NotTaken::Edited));
        let commit_id = Some(self.repo.oid(commit));
        let scope = ReviewScope {
            base: vec![self.repo.oid(self.repo.merge_base(commit))],
            heard: disputed.map(|listed| listed.entry.id.clone()).collect(),
            after: Some(decisions.map(|decision| decision.comment).collect()),
            rerun: self
                .conversation
                .reviews
                .iter()
                .filter(|review| review.commit == commit_id)
                .count(),
            cut: word.contains("cut"),
            tests: self
                .config()
                .gate(&key.gate)
                .is_some_and(GateSpec::runs_tests),
            unseen: Vec::from_iter(word.contains("blind").then(|| "b".into())),
            rule: self
                .config()
                .gate(&key.gate)
                .map(GateSpec::rule)
                .filter(|_| !word.contains("old")),
            ..ReviewScope::of(&self.repo.oid(commit))
        };
        let mut stored = answer.with_scope(&key, &scope);
        if let (Files::One(text), true) = (&mut stored.files, word.contains("old")) {
            let mut json: Value = serde_json::from_str(text).unwrap();
            json["recorded"]
                .as_object_mut()
                .unwrap()
                .shift_remove("anchored")
                .unwrap();
            *text = json.to_string();
        }
        if self.via == Via::Posted {
            let marker = SavedReview {
                gate: key.gate,
                scope,
                outcome: Ok(stored),
            }
            .marker();
            let post = self.post(
                Some(Account {
                    login: self.poster.clone(),
                    kind: AccountKind::Bot(None),
                }),
                &marker,
            );
            return self.conversation.reviews.push(PullReview {
                post,
                commit: commit_id,
            });
        }
        let ending = match stored.format {
            Format::Findings => ".json",
            Format::Outcome => ".md",
            Format::Panel => "",
        };
        let mut tree = self.tree().clone();
        for (path, bytes) in stored.files_at(&format!(".reviews/{}/review{ending}", key.gate)) {
            tree.insert(
                path.clone(),
                File::whole(&path, str::from_utf8(bytes).unwrap()),
            );
        }
        self.commit(tree);
    }

    /// CodeRabbit is the one bot that can also say that a finding is fixed.
    fn review_as_bot(&mut self, word: &str, commit: usize, findings: &[Value]) {
        // A force-push back brings no new commit for a mark to name.
        let is_back = self.went_back_to == Some(self.work_at(commit));
        let bot = account(Bot::named(BotName::CodeRabbit));
        let commit = self.repo.oid(commit);
        let time = self.tick();
        for number in parts(word)
            .filter_map(|part| part.strip_prefix('-'))
            .filter(|_| !is_back)
        {
            let posts = self
                .conversation
                .threads
                .iter_mut()
                .map(|thread| &mut thread.post);
            for post in posts.filter(|post| post.body.ends_with(&format!("{NUMBERED}{number}."))) {
                post.body += &format!("\n\n✅ Addressed in commit {}", commit.short());
                post.edited = Some(time);
            }
        }
        let placed: Vec<_> = findings
            .iter()
            .filter_map(|found| Some((found, found["path"].as_str()?)))
            .collect();
        let range = format!(
            "Reviewing files that changed from the base of the PR and between 0000001 and {commit}."
        );
        let review = self.post(
            bot.clone(),
            &format!(
                "**Actionable comments posted: {}**\n\n{range}",
                placed.len()
            ),
        );
        for (found, path) in placed {
            let [severity, title, body] =
                ["severity", "title", "body"].map(|key| found[key].as_str().unwrap());
            let badge = match severity {
                "Critical" => " | _🔴 Critical_",
                "Security" => "",
                "High" => " | _🟠 Major_",
                "Medium" => " | _🟡 Minor_",
                "Low" => " | _🔵 Trivial_",
                _ => " | _⚪ Info_",
            };
            let post = self.post(
                bot.clone(),
                &format!("_⚠️ Potential issue_{badge}\n\n**{title}**\n\n{body}"),
            );
            let line = found["line"].as_u64().map(|line| line as u32);
            let mut thread = thread(post, &review, &commit, path, line);
            thread.lines = line.zip(found["end_line"].as_u64().map(|line| line as u32));
            self.conversation.threads.push(thread);
        }
        self.conversation.reviews.push(PullReview {
            post: review,
            commit: Some(commit),
        });
    }
}

pub fn thread(post: Post, review: &Post, commit: &Oid, path: &str, line: Option<u32>) -> Thread {
    Thread {
        node_id: format!("thread-{}", post.id),
        is_resolved: false,
        post: Post {
            url: post.url.replace('#', "#discussion_r"),
            ..post
        },
        review: Some(review.id),
        commit: Some(commit.clone()),
        path: path.into(),
        lines: line.map(|line| (line, line)),
        replies: Vec::new(),
    }
}

pub fn parse(answer: &Value, format: Format) -> Answer {
    Answer::parse(Rc::new(Source::new(&answer.to_string())), format, "-").unwrap()
}
