//! The blockers that the gate has seen. A comment can be deleted and a check overwritten, but a submitted review stays.
//!
//! The memory only puts findings back. It finishes no review, so a forged one cannot pass the gate.

use std::collections::{HashMap, HashSet};

use super::bots::{Bot, ListKind, Remark};
use super::commits::Commits;
use super::items::{BotFinding, Item};

use crate::history::PullRequestFacts;
use crate::model::{
    Config, Conversation, Digest, GateSpec, Location, Logins, Post, ReviewSource, Rule, Seen,
    SeenFinding,
};
use crate::sources::timeline::UnverifiableReview;
use crate::text::untrusted;

/// GitHub takes 65,535 bytes in a review's body.
const MARKER_BYTES: usize = 60_000;

const BODY_CHARS: usize = 2_000;

#[derive(Default)]
pub struct Memory {
    markers: Vec<Seen>,
    /// Markers that can no longer be read.
    pub doubts: Vec<UnverifiableReview>,
}

impl Memory {
    pub fn of(conversation: &Conversation, config: &Config) -> Self {
        let mut memory = Self::default();
        for review in &conversation.reviews {
            let post = &review.post;
            let author = post.author.as_ref();
            if !author.is_some_and(|author| config.posters.contains(&author.login)) {
                continue;
            }
            if post.is_tampered {
                memory.doubts.push(doubt(
                    post,
                    "Someone else has edited a review that the gate posted",
                ));
            } else if let Some(seen) = Seen::read(&post.body) {
                memory.markers.push(seen);
            } else if Seen::is_marker(&post.body) {
                memory.doubts.push(doubt(
                    post,
                    "The gate's note of a bot's findings cannot be read",
                ));
            }
        }
        memory
    }

    /// Each gate that has had a blocker, as it was configured then.
    pub fn gates(&self) -> Vec<GateSpec> {
        let mut gates: Vec<GateSpec> = Vec::new();
        for seen in &self.markers {
            let is_it =
                |spec: &&mut GateSpec| spec.name == seen.gate && spec.bot() == Some(seen.bot);
            if let Some(known) = gates.iter_mut().find(is_it) {
                known.policy.block = known.policy.block.max(seen.rule.block);
                continue;
            }
            let source = ReviewSource::Hosted {
                bot: seen.bot,
                unrated: seen.unrated,
                fallback: None,
            };
            let mut spec = GateSpec::new(seen.gate.clone(), source, None);
            spec.policy.block = seen.rule.block;
            spec.owners = Logins(seen.rule.owners.clone());
            gates.push(spec);
        }
        gates
    }

    /// One item for each of the bot's findings that is remembered, and is not among the `live` ones.
    pub(super) fn lost(&self, bot: &Bot, live: &[Item], commits: &Commits) -> Vec<Item> {
        let live = live.iter().flat_map(|item| &item.bot_findings);
        let mut present: HashSet<_> = live.map(|found| found.key.as_str()).collect();
        let mut lost = Vec::new();
        for seen in self
            .markers
            .iter()
            .filter(|seen| Bot::named(seen.bot).id == bot.id)
        {
            for finding in &seen.findings {
                if present.insert(&finding.key) {
                    lost.push(Item::remembered(restored(finding, commits)));
                }
            }
        }
        lost
    }

    /// By its key, the rule under which each finding first blocked: in this gate, or in one of its bot that is gone.
    pub(super) fn rules(&self, config: &Config, spec: &GateSpec) -> HashMap<String, Rule> {
        let mut rules = HashMap::new();
        for seen in self
            .markers
            .iter()
            .filter(|seen| spec.bot() == Some(seen.bot))
        {
            let is_still_there = config
                .gate(&seen.gate)
                .is_some_and(|gate| gate.bot() == Some(seen.bot));
            if is_still_there && seen.gate != spec.name {
                continue;
            }
            // A bot reads what it likes, whatever `paths` was.
            let rule = Rule {
                paths: spec.rule().paths,
                ..seen.rule.clone()
            };
            for finding in &seen.findings {
                rules
                    .entry(finding.key.clone())
                    .or_insert_with(|| rule.clone());
            }
        }
        rules
    }

    /// The markers for those of `findings` that block, and that this gate has not stored yet.
    pub(super) fn due<'a>(
        &self,
        pr: &PullRequestFacts,
        spec: &GateSpec,
        findings: impl Iterator<Item = &'a BotFinding>,
    ) -> Vec<Seen> {
        let ReviewSource::Hosted { bot, unrated, .. } = spec.source else {
            return Vec::new();
        };
        let block = spec.policy.block;
        let own = self
            .markers
            .iter()
            .filter(|seen| seen.gate == spec.name && seen.bot == bot);
        let stored = own.flat_map(|seen| &seen.findings);
        let mut known: HashSet<_> = stored.map(|finding| finding.key.as_str()).collect();
        let mut new = Vec::new();
        for found in findings {
            let severity = found.remark.severity.unwrap_or(unrated);
            if severity.is_at_least(block) && known.insert(&found.key) {
                new.push(stored_form(pr, found));
            }
        }
        if new.is_empty() {
            return Vec::new();
        }
        let rule = spec.rule();
        let mut markers = Vec::new();
        let mut waiting = vec![&new[..]];
        while let Some(findings) = waiting.pop() {
            let seen = Seen {
                gate: spec.name.clone(),
                bot,
                rule: rule.clone(),
                unrated,
                findings: findings.to_vec(),
            };
            if findings.len() == 1 || fits(&seen) {
                markers.push(seen);
            } else {
                let (first, second) = findings.split_at(findings.len() / 2);
                waiting.extend([second, first]);
            }
        }
        markers
    }
}

/// In a review's body, and within what a marker may unpack to.
fn fits(seen: &Seen) -> bool {
    let marker = seen.marker();
    marker.len() <= MARKER_BYTES && Seen::read(&marker).is_some()
}

fn doubt(post: &Post, why: &str) -> UnverifiableReview {
    let edited = post.edited.map(|time| time.to_string()).unwrap_or_default();
    UnverifiableReview {
        digest: Digest::of(["memory doubt", &post.id.to_string(), &edited]),
        url: post.url.clone(),
        reason: format!("{why}. It may have held a blocker."),
    }
}

fn stored_form(pr: &PullRequestFacts, found: &BotFinding) -> SeenFinding {
    let remark = &found.remark;
    let location = remark.location.as_ref();
    // Anyone can read a marker.
    let body = untrusted::lines(&remark.body);

    SeenFinding {
        key: found.key.clone(),
        kind: remark.role.word().into(),
        severity: remark.severity,
        title: untrusted::line(&remark.title),
        body: untrusted::cut(&body, BODY_CHARS),
        path: location.map(|location| location.path.clone()),
        lines: location.and_then(|location| location.lines),
        commit: found.commit.map(|at| pr.oid(at).clone()),
        url: found.url.clone(),
        thread: found.thread,
        time: found.time,
    }
}

fn restored(seen: &SeenFinding, commits: &Commits) -> BotFinding {
    let (first, last) = seen.lines.unzip();
    let remark = Remark {
        severity: seen.severity,
        title: seen.title.clone(),
        body: seen.body.clone(),
        suggestion: None,
        location: seen
            .path
            .as_ref()
            .map(|path| Location::new(path, first, last)),
        commit: None,
        role: ListKind::parse(&seen.kind).unwrap_or(ListKind::Extra),
    };
    BotFinding {
        key: seen.key.clone(),
        remark,
        url: seen.url.clone(),
        time: seen.time,
        commit: commits.find(seen.commit.as_ref()),
        thread: seen.thread,
        addressed: None,
    }
}
