//! Makes one answer in the findings format of the answers of several parts.

use serde_json::{Value, json};

use crate::model::{Earlier, Fate, Finding, Review};
use crate::output::prompt::Task;
use crate::rules::Title;

/// One part's valid answer, as it was written and as it reads.
pub struct Answered<'a> {
    pub task: &'a Task<'a>,
    pub json: Value,
    pub review: Review,
}

struct Report<'a> {
    finding: &'a Finding,
    title: Title,
    json: Value,
    /// The last part that reported it.
    part: usize,
}

/// `failed` are the tasks of the other parts.
pub fn join(answers: &[Answered], failed: &[&Task]) -> Value {
    let mut summaries: Vec<_> = answers
        .iter()
        .filter_map(|answer| answer.review.summary.as_deref())
        .collect();
    summaries.dedup();
    let mut earlier = Vec::new();
    for answer in answers {
        let said = answer
            .review
            .earlier
            .iter()
            .zip(items(&answer.json, "earlier"));
        earlier.extend(
            said.filter(|(said, _)| may_say(answer.task, said, failed))
                .map(|(_, json)| json),
        );
    }
    json!({"summary": summaries.join("\n\n"), "findings": findings(answers), "earlier": earlier, "stop": stop(answers)})
}

/// One `accept` answers them all, so the maintainer has to read each reason.
fn stop(answers: &[Answered]) -> Option<Value> {
    let mut stops: Vec<_> = answers
        .iter()
        .filter_map(|answer| answer.review.stop.as_ref())
        .collect();
    stops.dedup();
    let reason = match stops[..] {
        [only] => only.reason.clone(),
        _ => Vec::from_iter(
            stops
                .iter()
                .map(|stop| format!("{}: {}", stop.label, stop.reason)),
        )
        .join("\n\n"),
    };
    Some(json!({"kind": stops.first()?.kind, "reason": reason}))
}

fn items<'a>(json: &'a Value, key: &str) -> &'a [Value] {
    json[key].as_array().map_or(&[], Vec::as_slice)
}

/// Any part can keep a finding open. It is closed only by one that was asked about it, once all those have answered.
fn may_say(task: &Task, said: &Earlier, failed: &[&Task]) -> bool {
    let mut entries = task
        .gate
        .iter()
        .flat_map(|gate| &gate.findings)
        .map(|listed| &listed.entry);
    let Some(entry) = entries.find(|entry| entry.id == said.id || entry.aliases.contains(&said.id))
    else {
        return true;
    };
    let was_asked = |task: &Task| {
        task.part
            .as_ref()
            .is_some_and(|part| part.findings.contains(&entry.id))
    };
    said.fate == Fate::Open || was_asked(task) && !failed.iter().any(|task| was_asked(task))
}

/// A defect that two parts report is one finding, in the words of the worse report.
fn findings(answers: &[Answered]) -> Vec<Value> {
    let mut kept: Vec<Report> = Vec::new();
    for (part, answer) in answers.iter().enumerate() {
        for (finding, json) in answer
            .review
            .findings
            .iter()
            .zip(items(&answer.json, "findings"))
        {
            let title = Title::new(finding.title.as_deref().unwrap_or_default());
            let report = Report {
                finding,
                title,
                json: json.clone(),
                part,
            };
            let Some(known) = kept
                .iter_mut()
                .find(|known| known.part != part && is_same(known, &report))
            else {
                kept.push(report);
                continue;
            };
            let is_caused =
                finding.caused_by_correction || known.json["caused_by_correction"] == true;
            if finding.severity.is_worse_than(known.finding.severity) {
                *known = report;
            }
            (known.part, known.json["caused_by_correction"]) = (part, is_caused.into());
        }
    }
    kept.sort_by_key(|report| report.finding.severity);
    kept.into_iter().map(|report| report.json).collect()
}

fn is_same(a: &Report, b: &Report) -> bool {
    match (&a.finding.location, &b.finding.location) {
        (Some(here), Some(there)) if here.overlaps(there) => a.title.likeness(&b.title).is_some(),
        (here, there) => here == there && a.title.is_same(&b.title),
    }
}
