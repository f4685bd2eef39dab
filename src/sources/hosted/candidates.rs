//! Hands one bot's reviews to the rules, in their order.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use anyhow::Result;

use super::coverage::Scopes;
use super::groups::{Group, State};
use super::items::BotFinding;
use crate::history::{Anchor, Anchors, At, LineChange, PullRequestFacts};
use crate::model::{
    Author, Digest, Earlier, Fate, Finding, FindingId, GateSpec, Key, Oid, Origin, Review,
    ReviewId, Rule, Severity, Silence,
};
use crate::rules::{Admission, CandidateReview, Timing};
use crate::sources::feed::Feed;
use crate::sources::hosted::bots::{Bot, ListKind};
use crate::sources::rule;
use crate::sources::timeline::Timeline;

/// The findings of one review.
pub struct Said {
    pub findings: Vec<BotFinding>,
    /// Whether they are all that the bot holds to be open.
    pub names_all: bool,
}

pub struct Candidates<'a, 'g> {
    scopes: Scopes<'a>,
    /// By its key, the rule that each remembered finding blocked under.
    pub rules: HashMap<String, Rule>,
    /// The findings that have stood for a verdict, or for a text that could not be read.
    objections: BTreeSet<FindingId>,
    /// Format version 3 did not read these, so no review's id has them.
    outside_ids: BTreeSet<FindingId>,
    pr: &'a PullRequestFacts<'a>,
    unrated: Severity,
    key: Key,
    spec: Rc<GateSpec>,
    bot: &'g Bot,
    /// Every file in which the bot has found something.
    paths: Vec<String>,
    pub timeline: Timeline<'a>,
    /// Findings that no review has brought to the ledger yet.
    carried: Vec<BotFinding>,
    /// The last group that was offered, and its commit.
    last: Option<(&'g Group<'g>, At)>,
}

impl<'a, 'g> Candidates<'a, 'g> {
    pub fn new(
        pr: &'a PullRequestFacts<'a>,
        unrated: Severity,
        spec: &Rc<GateSpec>,
        bot: &'g Bot,
        groups: &[Group],
    ) -> Self {
        let locations = groups
            .iter()
            .flat_map(Group::bot_findings)
            .filter_map(|found| found.remark.location.as_ref());
        let paths = locations
            .map(|location| location.path.clone())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect();
        let mut timeline = Timeline::new(pr, spec);
        if spec.has_agent_behind_bot() {
            timeline = timeline.taking_requests();
        }
        Self {
            scopes: Scopes::new(pr),
            rules: HashMap::new(),
            objections: BTreeSet::new(),
            outside_ids: BTreeSet::new(),
            pr,
            unrated,
            key: Key::of(&spec.name),
            spec: spec.clone(),
            bot,
            paths,
            timeline,
            last: None,
            carried: Vec::new(),
        }
    }

    pub fn carry(&mut self, bot_findings: Vec<BotFinding>) {
        self.note_kinds(&bot_findings);
        self.carried.extend(bot_findings);
    }

    pub fn prefetch(&self, groups: &[Group]) -> Result<()> {
        self.pr.prefetch(
            groups.iter().filter_map(|group| group.commit),
            self.paths.iter().cloned(),
        )
    }

    /// Offers a group as a review of `at`, or as an addition to the last if it cannot be one.
    pub fn offer(&mut self, group: &'g Group<'g>, at: At, said: Said) -> Result<()> {
        self.last = Some((group, at));
        self.note_kinds(&said.findings);
        if group.state == State::Unfinished || self.timeline.is_overtaken(at, Some(*group.time)) {
            return self.amend(group, at, said.findings);
        }
        let review = Review {
            findings: self.findings(&said.findings),
            carried: self.findings(&self.carried),
            earlier: self.objections_ended_by(group, &said),
            silence: if said.names_all {
                Silence::MayPresume
            } else {
                Silence::NoOpinion
            },
            ..Review::default()
        };
        let candidate = self.wrap(group, at, Timing::InTurn, review)?;
        if let Admission::Counted(_) = self.timeline.offer(&candidate)? {
            self.timeline.newest = Some(at);
            self.carried.clear();
        } else {
            self.carry(said.findings);
        }
        Ok(())
    }

    fn amend(&mut self, group: &Group, at: At, mut findings: Vec<BotFinding>) -> Result<()> {
        // No later review may come to bring these.
        if group.state == State::Finished {
            findings.append(&mut self.carried);
        }
        if findings.is_empty() {
            return Ok(());
        }
        let review = Review {
            findings: self.findings(&findings),
            silence: Silence::NoOpinion,
            ..Review::default()
        };
        let candidate = self.wrap(group, at, Timing::Late, review)?;
        if !self.timeline.amend(&candidate)? {
            self.carry(findings);
        }
        Ok(())
    }

    fn note_kinds(&mut self, findings: &[BotFinding]) {
        for found in findings {
            let role = found.remark.role;
            if !matches!(role, ListKind::Objection | ListKind::Failed) {
                continue;
            }
            let id = found.finding(self.pr, self.unrated).id(&self.key.gate);
            if role == ListKind::Objection {
                self.objections.insert(id.clone());
            }
            // A serious one is in the id all the same, or an earlier `accept` would cover it when the summary gains it.
            let is_minor = found
                .remark
                .severity
                .is_some_and(|rated| !rated.is_at_least(Severity::High));
            if role == ListKind::Objection || is_minor {
                self.outside_ids.insert(id);
            }
        }
    }

    /// A review that passes answers every earlier objection. The rules ask whether the code has changed.
    fn objections_ended_by(&self, group: &Group, said: &Said) -> Vec<Earlier> {
        let objects = |found: &BotFinding| {
            let severity = found.remark.severity.unwrap_or(self.unrated);
            found.remark.role == ListKind::Objection || severity.is_at_least(self.spec.policy.block)
        };
        let passes = group.state == State::Finished
            && said.names_all
            && group
                .items
                .iter()
                .all(|item| item.reading.rejection.is_none())
            && !said.findings.iter().any(objects);
        if !passes {
            return Vec::new();
        }
        let fixed = |id: &FindingId| Earlier {
            id: id.clone(),
            fate: Fate::Fixed,
            note: None,
        };
        self.objections.iter().map(fixed).collect()
    }

    /// What no review has brought to the ledger by now is listed all the same.
    pub fn list_carried(&mut self) -> Result<()> {
        if let Some((group, at)) = self.last.filter(|_| !self.carried.is_empty()) {
            let review = Review {
                findings: self.findings(&self.carried),
                ..Review::default()
            };
            self.timeline
                .list(&self.wrap(group, at, Timing::Late, review)?)?;
            self.carried.clear();
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Feed<'a>> {
        self.list_carried()?;
        self.timeline.finish()
    }

    fn findings(&self, found: &[BotFinding]) -> Vec<Finding> {
        found
            .iter()
            .map(|found| found.finding(self.pr, self.unrated))
            .collect()
    }

    /// Whether a carried finding is part of the review's id, which format version 2 fixed: one is not if the code
    /// has changed around it, or it is marked as addressed.
    fn is_in_id(&self, finding: &Finding, at: At, may_presume: bool) -> Result<bool> {
        let find = |commit: &Option<Oid>| self.pr.history.graph.find(commit.as_ref()?);
        if find(&finding.addressed).is_some_and(|fix| self.pr.history.graph.descends(at, fix)) {
            return Ok(false);
        }
        let (Some(from), Some(_)) = (find(&finding.commit), &finding.location) else {
            return Ok(true);
        };
        let change = Anchors::new(self.pr)
            .follow(
                &Anchor {
                    at: from,
                    location: finding.location.clone(),
                },
                at,
            )?
            .change;
        Ok(!may_presume
            || finding.severity.is_at_least(Severity::Security)
            || change == LineChange::None)
    }

    /// Names its lines by their text, and by which copy of that text they are. A rebase changes their numbers.
    fn place(&self, finding: &Finding, at: At) -> Result<String> {
        let (Some(path), Some((first, last))) = (finding.path(), finding.lines()) else {
            return Ok(String::new());
        };
        let at = finding
            .commit
            .as_ref()
            .and_then(|commit| self.pr.history.graph.find(commit))
            .unwrap_or(at);
        let file = self
            .pr
            .repository
            .line_hashes(at, path)?
            .unwrap_or_default();
        Ok(
            match file.get(..first as usize).and_then(<[u64]>::split_last) {
                Some((line, above)) => {
                    format!(
                        "{line} {} {}",
                        above.iter().filter(|other| *other == line).count(),
                        last.abs_diff(first)
                    )
                }
                None => format!("{first}-{last}"),
            },
        )
    }

    fn wrap(
        &self,
        group: &Group,
        at: At,
        timing: Timing,
        review: Review,
    ) -> Result<CandidateReview> {
        let stated =
            |finding: &Finding| format!("{} {}", finding.id(&self.key.gate), finding.severity);
        let is_named = |finding: &&Finding| !self.outside_ids.contains(&finding.id(&self.key.gate));
        let mut named: BTreeSet<_> = review
            .findings
            .iter()
            .filter(is_named)
            .map(stated)
            .collect();
        for finding in review.carried.iter().filter(is_named) {
            if self.is_in_id(finding, at, review.silence == Silence::MayPresume)? {
                named.insert(stated(finding));
            }
        }
        // One title on other lines is another finding, and so makes another review.
        let placed =
            |finding: &Finding| Ok(format!("{} {}", stated(finding), self.place(finding, at)?));
        let payload = review
            .findings
            .iter()
            .chain(&review.carried)
            .map(placed)
            .collect::<Result<BTreeSet<_>>>()?;
        let commit = self.pr.oid(at);
        // With the findings in it, a decision does not cover one that the bot adds afterwards.
        let run = format!(
            "{commit} {} {}",
            group.rerun,
            if timing == Timing::Late {
                "late"
            } else {
                "in turn"
            }
        );
        let mut scope = self.scopes.of(group, at)?;
        let mut remembered = group
            .bot_findings()
            .filter_map(|found| self.rules.get(&found.key));
        scope.rule = remembered.next().cloned();
        if group.state == State::Unproven {
            scope.unseen.extend(self.paths.iter().cloned());
        }
        let url = group.items.iter().find_map(|item| item.url.clone());
        Ok(CandidateReview {
            id: ReviewId::new(
                &self.key,
                Digest::of([run.as_bytes(), Digest::of(named).as_ref()]),
            ),
            payload: Some(Digest::of(payload)),
            at,
            code: at,
            seen: self.pr.reviewed_code(&scope, at),
            // A bot does not say what it compared with, so only the time tells.
            is_from_other_base: self.pr.is_retargeted_after(group.time),
            rule: rule::of_review(self.pr, &self.spec, &scope, at)?,
            scope,
            timing,
            time: Some(*group.time),
            origin: Origin {
                path: None,
                url,
                author: Author::HostedBot(self.bot.title.into()),
            },
            review: Some(review.into()),
        })
    }
}
