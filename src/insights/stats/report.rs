//! The figures in words: the answer first, then what merged with a blocker open, then the rest.

use std::collections::BTreeMap;

use super::figures::{Fates, Figures, Spread};
use super::groups::{MergedOpen, Named, Stats};
use crate::insights::closed::Skipped;
use crate::insights::summary::Fate;
use crate::model::words::{count, series, some_of};
use crate::output::document::{Block, Chart, Document, Item, Tone, share};

const FIXED: &[Fate] = &[Fate::Fixed, Fate::Presumed];
const WRONG: &[Fate] = &[Fate::Withdrawn, Fate::Dismissed];
/// In the order of `Fate`.
const TONES: [Tone; Fate::ALL.len()] = [
    Tone::Good,
    Tone::Likely,
    Tone::Neutral,
    Tone::Odd,
    Tone::Faint,
    Tone::Bad,
];

impl Stats {
    pub fn document(&self) -> Document {
        let all = &self.all;
        let pulls = &all.pull_requests;
        let since = self.since.strftime("%Y-%m-%d");
        let scope = format!(
            "{}, since {since}: {} merged, {} closed without a merge",
            some_of(&self.repositories, 5),
            count(pulls.merged, "pull request"),
            pulls.closed
        );
        let mut document = Document {
            title: "What the reviews caught, and what they cost",
            scope,
            blocks: Vec::new(),
        };
        document.blocks.push(match (total(all), pulls.reviewed) {
            (0, _) if self.skipped.is_empty() => Block::Text(
                "No pull request closed in that time. To look further back, give an earlier --since.".into(),
            ),
            (0, _) => Block::Text("No pull request could be replayed.".into()),
            // Its only gates are of people.
            (_, 0) if pulls.needed_person > pulls.overridden => Block::Lead(vec![(
                share(all.unattended.merged, pulls.merged),
                "pull requests merged with no person".into(),
            )]),
            (_, 0) => Block::Text(
                "None of them has a review that this configuration reads. For a hosted bot's, pass --source.".into(),
            ),
            _ => lead(all),
        });
        if let Some(left_out) = self.left_out() {
            document.blocks.push(Block::Text(left_out));
        }
        document.list(
            "Merged with a blocker open",
            self.merged_with_open.iter().map(merged_open).collect(),
        );
        document.list(
            "Merged with no person, and reverted since",
            self.reverted.iter().map(named).collect(),
        );
        if total(all) > 0 {
            document.blocks.extend(pull_requests(all));
            document.blocks.extend(findings(all));
            let splits = [
                ("By reviewer", &self.by_reviewer),
                ("By gate", &self.by_gate),
                ("By repository", &self.by_repository),
            ];
            for (heading, groups) in splits.into_iter().filter(|(_, groups)| groups.len() > 1) {
                document
                    .blocks
                    .extend([Block::Heading(heading), table(groups)]);
            }
            document.blocks.extend([
                Block::Heading("By week"),
                weeks(&self.by_week),
                table(&self.by_week),
            ]);
        }
        document.list("Skipped", self.skipped.iter().map(skipped).collect());
        document
    }

    fn left_out(&self) -> Option<String> {
        let mut parts = Vec::new();
        let pulls = self
            .skipped
            .iter()
            .filter(|skipped| skipped.number.is_some())
            .count();
        if pulls > 0 {
            parts.push(format!(
                "{} that could not be replayed",
                count(pulls, "pull request")
            ));
        }
        for skipped in &self.skipped {
            if skipped.number.is_none() {
                parts.push(format!("all of {}", skipped.repository));
            }
        }
        for (gate, pulls) in &self.unread_gates {
            let pulls = count(*pulls, "pull request");
            parts.push(format!("the findings of an earlier gate {gate} in {pulls}"));
        }
        (!parts.is_empty()).then(|| format!("These figures leave out {}.", series(parts, "and")))
    }
}

fn total(figures: &Figures) -> usize {
    figures.pull_requests.merged + figures.pull_requests.closed
}

/// `None` if nothing says what it cost.
fn cost(figures: &Figures) -> Option<String> {
    let all = figures.reviews + figures.fixes.total;
    let unknown = figures.reviews_without_cost + figures.fixes_without_cost;
    // A run of the tests is known to be free, which says nothing of the reviews beside it.
    let is_known = figures.cost_usd > 0.0 || unknown == 0 && all > 0;
    is_known.then(|| {
        format!(
            "{}${:.2}",
            if unknown > 0 { "over " } else { "" },
            figures.cost_usd
        )
    })
}

fn lead(all: &Figures) -> Block {
    let blockers = &all.blockers;
    let fixed = blockers.sum(FIXED);
    let presumed = match blockers.sum(&[Fate::Presumed]) {
        0 => String::new(),
        presumed => format!(", {presumed} of them presumed so"),
    };
    let unknown = all.reviews_without_cost + all.fixes_without_cost;
    let of_runs = match (all.fixes.total, count(all.reviews, "review")) {
        (0, reviews) => reviews,
        (fixes, reviews) => format!("{reviews} and {}", count(fixes, "fix attempt")),
    };
    let is_partial = unknown > 0 && cost(all).is_some();
    let of_runs = if is_partial {
        format!("{of_runs}, of which {unknown} gave no cost")
    } else {
        of_runs
    };
    let price = match cost(all) {
        None => (
            "Unknown".into(),
            format!("cost: no price was given for {of_runs}"),
        ),
        Some(cost) if fixed == 0 => (cost, format!("in all, for {of_runs}")),
        Some(cost) => (
            format!("${:.2}", all.cost_usd / fixed as f64),
            format!("for each fixed blocker: {cost} for {of_runs}"),
        ),
    };
    Block::Lead(vec![
        (
            share(fixed, blockers.total),
            format!("blockers were fixed before the merge{presumed}"),
        ),
        (
            share(blockers.sum(WRONG), blockers.total),
            "blockers were wrong: withdrawn or dismissed".into(),
        ),
        (
            share(all.pull_requests.needed_person, total(all)),
            "pull requests needed a person".into(),
        ),
        price,
    ])
}

fn merged_open(merged: &MergedOpen) -> Item {
    let details = merged.findings.iter().map(|open| {
        format!(
            "{} {}{}",
            open.severity,
            open.title,
            open.path
                .as_ref()
                .map(|path| format!(" ({path})"))
                .unwrap_or_default()
        )
    });
    Item {
        details: details.collect(),
        ..named(&merged.pull)
    }
}

fn named(pull: &Named) -> Item {
    Item {
        name: format!("{}#{}", pull.repository, pull.number),
        url: Some(pull.url.clone()),
        text: pull.title.clone(),
        details: Vec::new(),
    }
}

fn skipped(skipped: &Skipped) -> Item {
    let Skipped {
        repository,
        number,
        url,
        why,
        ..
    } = skipped;
    let name = number.map_or(repository.clone(), |number| {
        format!("{repository}#{number}")
    });
    Item {
        name,
        url: Some(url.clone()),
        text: why.clone(),
        details: Vec::new(),
    }
}

fn pull_requests(all: &Figures) -> Vec<Block> {
    let pulls = &all.pull_requests;
    let unattended = &all.unattended;
    let reverted = match unattended.reverted {
        Some(reverted) => share(reverted, unattended.merged),
        None => "unknown".into(),
    };
    let shares = [
        ("Reviewed", share(pulls.reviewed, total(all))),
        ("Blocked at least once", share(pulls.blocked, total(all))),
        ("Needed a person", share(pulls.needed_person, total(all))),
        ("Overridden", share(pulls.overridden, total(all))),
        (
            "Merged with a blocker open",
            share(pulls.merged_with_open, pulls.merged),
        ),
        (
            "Merged while a review was due",
            share(pulls.merged_unreviewed, pulls.merged),
        ),
        (
            "Merged with no person",
            share(unattended.merged, pulls.merged),
        ),
        ("Of those, reverted since", reverted),
    ];
    let rows = [("", "Pull requests".into())]
        .into_iter()
        .chain(shares)
        .map(|(name, share)| vec![name.into(), share]);
    let spread = |name: &str, spread: &Spread| {
        let [median, p90] = [spread.median, spread.p90]
            .map(|value| value.map_or("none".into(), |value| value.to_string()));
        vec![name.into(), median, p90, spread.count.to_string()]
    };
    let names = ["", "Median", "90th percentile", "Count"]
        .map(String::from)
        .into();
    let mut blocks = vec![
        Block::Heading("Pull requests"),
        Block::Table(rows.collect()),
        Block::Table(vec![
            names,
            spread("Rounds", &all.rounds),
            spread("Minutes to pass", &all.minutes_to_pass),
        ]),
    ];
    let results = all
        .fixes
        .each
        .iter()
        .rev()
        .filter(|(_, attempts)| **attempts > 0)
        .map(|(result, attempts)| format!("{attempts} {result}"));
    let attempts = count(all.fixes.total, "attempt");
    if all.fixes.total > 0 {
        let results = series(results, "and");
        blocks.push(Block::Text(format!(
            "The fixer made {attempts}: {results}."
        )));
    }
    blocks
}

fn findings(all: &Figures) -> Vec<Block> {
    let each = |fates: &Fates| Vec::from_iter(fates.each.values().copied());
    let rated: Vec<_> = all
        .findings
        .by_severity
        .iter()
        .filter(|(_, fates)| fates.total > 0)
        .map(|(severity, fates)| (severity.word(), fates))
        .collect();
    if rated.is_empty() {
        return Vec::new();
    }
    let row = |(name, fates): (&str, &Fates)| {
        [name.into(), fates.total.to_string()]
            .into_iter()
            .chain(each(fates).iter().map(usize::to_string))
            .collect()
    };
    let names = ["", "total"]
        .iter()
        .chain(Fate::WORDS)
        .map(|name| (*name).into())
        .collect();
    let series = Fate::WORDS.iter().copied().zip(TONES).collect();
    let rows = rated
        .iter()
        .map(|(name, fates)| ((*name).into(), each(fates)));
    vec![
        Block::Heading("Findings"),
        Block::Chart(Chart {
            title: "What became of them, by severity",
            series,
            rows: rows.collect(),
        }),
        Block::Table(
            [names]
                .into_iter()
                .chain(
                    rated
                        .iter()
                        .copied()
                        .chain([("All", &all.findings.all)])
                        .map(row),
                )
                .collect(),
        ),
    ]
}

fn weeks(weeks: &BTreeMap<String, Figures>) -> Block {
    let bar = |(monday, week): (&String, &Figures)| {
        let pulls = &week.pull_requests;
        let others = pulls.reviewed.saturating_sub(pulls.blocked);
        let unreviewed = total(week) - pulls.reviewed.max(pulls.blocked);
        (monday.clone(), vec![pulls.blocked, others, unreviewed])
    };
    let series = vec![
        ("blocked at least once", Tone::Neutral),
        ("never blocked", Tone::Likely),
        ("not reviewed", Tone::Faint),
    ];
    Block::Chart(Chart {
        title: "Pull requests that closed",
        series,
        rows: weeks.iter().map(bar).collect(),
    })
}

fn table(groups: &BTreeMap<String, Figures>) -> Block {
    let names = [
        "",
        "Pull requests",
        "Blocked",
        "Needed a person",
        "Blockers fixed",
        "Blockers wrong",
        "Cost",
    ]
    .map(String::from)
    .into();
    let row = |(name, figures): (&String, &Figures)| {
        let pulls = &figures.pull_requests;
        let blockers = &figures.blockers;
        let counts =
            [total(figures), pulls.blocked, pulls.needed_person].map(|number| number.to_string());
        let shares = [FIXED, WRONG].map(|fates| share(blockers.sum(fates), blockers.total));
        [name.clone()]
            .into_iter()
            .chain(counts)
            .chain(shares)
            .chain([cost(figures).unwrap_or("unknown".into())])
            .collect()
    };
    Block::Table([names].into_iter().chain(groups.iter().map(row)).collect())
}
