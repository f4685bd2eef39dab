//! Hands one bot's reviews to the rules, in their order.

use std::collections::BTreeSet;
use std::rc::Rc;

use anyhow::Result;

use super::coverage;
use super::groups::{Group, State};
use super::items::BotFinding;
use crate::history::{Anchor, Anchors, At, LineChange, PullRequestFacts};
use crate::model::{
    Author, Digest, Finding, GateSpec, Key, Oid, Origin, Review, ReviewId, Severity, Silence,
};
use crate::rules::{Admission, CandidateReview, Timing};
use crate::sources::feed::Feed;
use crate::sources::hosted::bots::Bot;
use crate::sources::rule;
use crate::sources::timeline::{Timeline, is_older};

pub struct Candidates<'a, 'g> {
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
    /// The newest code that has been reviewed.
    newest: Option<At>,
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
        let timeline = Timeline::new(pr, spec);
        Self {
            pr,
            unrated,
            key: Key::of(&spec.name),
            spec: spec.clone(),
            bot,
            paths,
            timeline,
            last: None,
            carried: Vec::new(),
            newest: None,
        }
    }

    pub fn carry(&mut self, bot_findings: Vec<BotFinding>) {
        self.carried.extend(bot_findings);
    }

    pub fn prefetch(&self, groups: &[Group]) -> Result<()> {
        self.pr.prefetch(
            groups.iter().filter_map(|group| group.commit),
            self.paths.iter().cloned(),
        )
    }

    /// Offers a group as a review of `at`, or as an addition to the last if it cannot be one.
    pub fn offer(
        &mut self,
        group: &'g Group<'g>,
        at: At,
        mut own: Vec<BotFinding>,
        may_presume: bool,
    ) -> Result<()> {
        let is_late = self
            .newest
            .is_some_and(|newest| is_older(self.pr, at, newest, Some(*group.time)));
        self.last = Some((group, at));
        let has_counted = if group.state == State::Unfinished || is_late {
            // No later review may come to bring these.
            if group.state == State::Finished {
                own.append(&mut self.carried);
            }
            let review = Review {
                findings: self.findings(&own),
                silence: Silence::NoOpinion,
                ..Review::default()
            };
            own.is_empty()
                || self
                    .timeline
                    .amend(&self.wrap(group, at, Timing::Late, review)?)?
        } else {
            let (findings, carried) = (self.findings(&own), self.findings(&self.carried));
            let candidate = self.wrap(
                group,
                at,
                Timing::InTurn,
                Review {
                    findings,
                    carried,
                    silence: if may_presume {
                        Silence::MayPresume
                    } else {
                        Silence::NoOpinion
                    },
                    ..Review::default()
                },
            )?;
            let counts = matches!(self.timeline.offer(&candidate)?, Admission::Counted(_));
            if counts {
                (self.newest, self.carried) = (Some(at), Vec::new());
            }
            counts
        };
        if !has_counted {
            self.carry(own);
        }
        Ok(())
    }

    /// What no review has brought to the ledger by now is listed all the same.
    pub fn finish(mut self) -> Result<Feed<'a>> {
        if let Some((group, at)) = self.last.filter(|_| !self.carried.is_empty()) {
            let review = Review {
                findings: self.findings(&self.carried),
                ..Review::default()
            };
            self.timeline
                .list(&self.wrap(group, at, Timing::Late, review)?)?;
        }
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
        let mut named: BTreeSet<_> = review.findings.iter().map(stated).collect();
        for finding in &review.carried {
            named.extend(
                self.is_in_id(finding, at, review.silence == Silence::MayPresume)?
                    .then(|| stated(finding)),
            );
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
        let mut scope = coverage::scope(self.pr, group, at)?;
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
