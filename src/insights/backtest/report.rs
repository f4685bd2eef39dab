//! Scores the reviews, and says what they show.

use std::collections::BTreeMap;

use serde::Serialize;

use super::cases::{Case, Cases, Kind, Skipped};
use super::trial::{Reported, Said};
use super::unattended::{self, Unattended};
use crate::insights::sums::total;
use crate::model::words::{count, some_of};
use crate::model::{Severity, Time};
use crate::output::document::{Block, Chart, Document, Item, Tone, share};

/// A finding this many lines from a bug is still about it.
const MARGIN: u32 = 3;

/// A finding on more lines than this would be near any bug in them. A minor one must point at the bug itself.
fn most_lines(severity: Severity) -> u32 {
    if severity.is_at_least(Severity::Medium) {
        50
    } else {
        5
    }
}

const LIMITS: &str = "What this cannot know: blame can lead to the wrong commit, and a finding near a bug's lines may be about \
    something else, so read the cases. A control, which is a change that needed no fix, may have bugs all the same. A model may have seen a public repository, \
    with its fixes.";

/// Its fields are the keys of `--format json`.
#[derive(Serialize)]
pub struct Backtest {
    schema: &'static str,
    commits_searched: usize,
    cases: Vec<Tried>,
    reviewers: Vec<Score>,
    unattended: Vec<Unattended>,
    skipped: Vec<Skipped>,
    limits: &'static str,
}

#[derive(Serialize)]
struct Tried {
    #[serde(flatten)]
    case: Case,
    reviews: Vec<Review>,
}

#[derive(Serialize)]
struct Review {
    reviewer: String,
    /// The worst finding within three lines of the bug.
    found: Option<Reported>,
    /// For a bug, whether that finding blocks. For a control, whether the review does.
    blocked: bool,
    findings: Vec<Reported>,
    cost_usd: Option<f64>,
    seconds: Option<f64>,
}

#[derive(Serialize)]
struct Score {
    name: String,
    bugs: usize,
    found: usize,
    blocked: usize,
    controls: usize,
    controls_blocked: usize,
    findings: usize,
    /// The sum of what is known. `null` if nothing is.
    cost_usd: Option<f64>,
    reviews_without_cost: usize,
    seconds: f64,
}

impl Review {
    fn of(case: &Case, reviewer: &str, said: Said) -> Self {
        let Said {
            findings,
            is_blocked,
            usage,
        } = said;
        let is_near = |finding: &&Reported| {
            let Some((first, last)) = finding.line.zip(finding.end_line) else {
                return false;
            };
            if last.saturating_sub(first) >= most_lines(finding.severity) {
                return false;
            }
            let around = first.saturating_sub(MARGIN)..=last.saturating_add(MARGIN);
            case.lines
                .iter()
                .any(|bug| finding.path.as_ref() == Some(&bug.path) && around.contains(&bug.line))
        };
        let found = findings
            .iter()
            .filter(is_near)
            .min_by_key(|finding| finding.severity)
            .cloned();
        let blocked = if case.kind == Kind::Bug {
            found.as_ref().is_some_and(|finding| finding.blocks)
        } else {
            is_blocked
        };
        Self {
            reviewer: reviewer.into(),
            found,
            blocked,
            findings,
            cost_usd: usage.cost_usd,
            seconds: usage.seconds,
        }
    }

    fn line(&self, kind: Kind) -> String {
        let named = |finding: &Reported| format!("{} {}", finding.severity, finding.title);
        let what = match (kind, &self.found, self.blocked) {
            (Kind::Bug, Some(finding), true) => format!("blocked it: {}", named(finding)),
            (Kind::Bug, Some(finding), false) => {
                format!("found it, and did not block: {}", named(finding))
            }
            (Kind::Bug, None, _) => format!(
                "missed it, with {} elsewhere",
                count(self.findings.len(), "finding")
            ),
            (Kind::Control, _, true) => {
                format!(
                    "blocked it: {}",
                    self.findings
                        .iter()
                        .find(|finding| finding.blocks)
                        .map_or("it asked for a maintainer".into(), named)
                )
            }
            (Kind::Control, _, false) => {
                format!("passed it, with {}", count(self.findings.len(), "finding"))
            }
        };
        format!("{} {what}", self.reviewer)
    }
}

impl Score {
    fn of(name: &str, cases: &[Tried]) -> Self {
        let own = |tried: &'_ Tried| {
            tried
                .reviews
                .iter()
                .position(|review| review.reviewer == name)
        };
        let reviews: Vec<_> = cases
            .iter()
            .filter_map(|tried| Some((tried.case.kind, &tried.reviews[own(tried)?])))
            .collect();
        let tally = |kind, holds: fn(&Review) -> bool| {
            reviews
                .iter()
                .filter(|(of, review)| *of == kind && holds(review))
                .count()
        };
        let costs: Vec<_> = reviews
            .iter()
            .filter_map(|(_, review)| review.cost_usd)
            .collect();
        Self {
            name: name.into(),
            bugs: tally(Kind::Bug, |_| true),
            found: tally(Kind::Bug, |review| review.found.is_some()),
            blocked: tally(Kind::Bug, |review| review.blocked),
            controls: tally(Kind::Control, |_| true),
            controls_blocked: tally(Kind::Control, |review| review.blocked),
            findings: reviews
                .iter()
                .map(|(_, review)| review.findings.len())
                .sum(),
            cost_usd: (!costs.is_empty()).then(|| total(costs.iter().copied())),
            reviews_without_cost: reviews.len() - costs.len(),
            seconds: total(reviews.iter().filter_map(|(_, review)| review.seconds)),
        }
    }

    fn row(&self) -> Vec<String> {
        let reviews = self.bugs + self.controls;
        let cost = self.cost_usd.map(|dollars| {
            format!(
                "${dollars:.2} for {}",
                count(reviews - self.reviews_without_cost, "review")
            )
        });
        vec![
            self.name.clone(),
            share(self.found, self.bugs),
            share(self.blocked, self.bugs),
            share(self.controls_blocked, self.controls),
            format!(
                "{:.1} ({} in {})",
                self.findings as f64 / reviews.max(1) as f64,
                self.findings,
                count(reviews, "change")
            ),
            cost.unwrap_or("unknown".into()),
            format!("{:.0} s in all", self.seconds),
        ]
    }
}

impl Backtest {
    /// `said` has, for each of the `reviewers`, what it said of each case.
    pub fn new(
        found: Cases,
        reviewers: &[String],
        said: Vec<Vec<Option<Said>>>,
        unattended: Vec<Unattended>,
    ) -> Self {
        let Cases {
            cases,
            skipped,
            searched,
            ..
        } = found;
        let mut cases: Vec<_> = cases
            .into_iter()
            .map(|case| Tried {
                case,
                reviews: Vec::new(),
            })
            .collect();
        for (name, said) in reviewers.iter().zip(said) {
            for (Tried { case, reviews }, said) in cases.iter_mut().zip(said) {
                if let Some(said) = said {
                    reviews.push(Review::of(case, name, said));
                }
            }
        }
        let reviewers = reviewers
            .iter()
            .map(|name| Score::of(name, &cases))
            .collect();
        Self {
            schema: "review-gate-backtest-v1",
            commits_searched: searched,
            cases,
            reviewers,
            unattended,
            skipped,
            limits: LIMITS,
        }
    }

    pub fn has_cases(&self) -> bool {
        !self.cases.is_empty()
    }

    /// Why the first review that is missing is.
    pub fn failure(&self) -> Option<&str> {
        self.skipped
            .iter()
            .find(|skipped| skipped.reviewer.is_some())
            .map(|skipped| skipped.why.as_str())
    }

    pub fn document(&self) -> Document {
        let [bugs, controls] = [Kind::Bug, Kind::Control].map(|kind| {
            Vec::from_iter(
                self.cases
                    .iter()
                    .filter(|tried| tried.case.kind == kind)
                    .map(item),
            )
        });
        let searched = count(self.commits_searched, "commit");
        let scope = format!(
            "{} and {}, from the fixes in the last {searched}",
            count(bugs.len(), "bug"),
            count(controls.len(), "control")
        );
        let mut document = Document {
            title: "Would a review have caught the bugs that were shipped?",
            scope,
            blocks: self.scores(),
        };
        document.list("Bugs", bugs);
        document.list("Controls", controls);
        document.blocks.extend(unattended::blocks(&self.unattended));
        document.list("Skipped", self.skipped_items());
        if self.has_cases() {
            document.blocks.push(Block::Text(LIMITS.into()));
        }
        document
    }

    fn scores(&self) -> Vec<Block> {
        if self.reviewers.is_empty() {
            return Vec::new();
        }
        let lead = |score: &Score| {
            let words = format!(
                "bugs blocked by {}, which also blocked {} controls",
                score.name,
                share(score.controls_blocked, score.controls)
            );
            (share(score.blocked, score.bugs), words)
        };
        let bar = |score: &Score| {
            (
                score.name.clone(),
                vec![
                    score.blocked,
                    score.found - score.blocked,
                    score.bugs - score.found,
                ],
            )
        };
        let series = vec![
            ("blocked", Tone::Good),
            ("found only", Tone::Likely),
            ("missed", Tone::Faint),
        ];
        let names = [
            "Reviewer",
            "Bugs found",
            "Bugs blocked",
            "Controls blocked",
            "Findings per change",
            "Cost",
            "Time",
        ]
        .map(String::from);
        vec![
            Block::Lead(self.reviewers.iter().map(lead).collect()),
            Block::Chart(Chart {
                title: "Bugs, by reviewer",
                series,
                rows: self.reviewers.iter().map(bar).collect(),
            }),
            Block::Table(
                [names.into()]
                    .into_iter()
                    .chain(self.reviewers.iter().map(Score::row))
                    .collect(),
            ),
        ]
    }

    /// One for each reason.
    fn skipped_items(&self) -> Vec<Item> {
        let mut by_reason: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for Skipped {
            commit,
            reviewer,
            why,
        } in &self.skipped
        {
            by_reason
                .entry((reviewer, why))
                .or_default()
                .push(commit.short());
        }
        let item = |((reviewer, why), commits): ((&Option<String>, &String), Vec<&str>)| {
            let whose = reviewer
                .as_ref()
                .map(|name| format!(", by {name}"))
                .unwrap_or_default();
            Item {
                name: format!("{}{whose}:", count(commits.len(), "commit")),
                url: None,
                text: why.clone(),
                details: vec![some_of(&commits, 8)],
            }
        };
        by_reason.into_iter().map(item).collect()
    }
}

fn item(Tried { case, reviews }: &Tried) -> Item {
    let places: Vec<_> = case
        .lines
        .iter()
        .map(|line| format!("{}:{}", line.path, line.line))
        .collect();
    let day = |time: &Time| time.strftime("%Y-%m-%d").to_string();
    let mut details = Vec::new();
    if let (Some(commit), Some(date), Some(subject)) =
        (&case.fix, &case.fix_date, &case.fix_subject)
    {
        details.push(format!(
            "fixed by {} {subject} ({})",
            commit.short(),
            day(date)
        ));
        details.push(format!("at {}", some_of(&places, 3)));
    }
    details.extend(reviews.iter().map(|review| review.line(case.kind)));
    Item {
        name: case.commit.short().into(),
        url: None,
        text: format!(
            "{} ({}, {})",
            case.subject,
            day(&case.date),
            count(case.size, "line")
        ),
        details,
    }
}
