//! Makes one answer in the findings format of the answers of several parts, or reviewers.

use std::rc::Rc;

use serde_json::{Value, json};

use super::checking;
use super::parts::Share;
use crate::formats::findings::REPORTED_BY;
use crate::model::{Earlier, Fate, Finding, Format, NoReview, Review};
use crate::rules::Title;
use crate::text::Node;

/// One valid answer, as it was written and as it reads.
pub struct Answered<'a> {
    share: Rc<Share<'a>>,
    /// Who gave it, if the gate has several reviewers.
    reviewer: Option<String>,
    json: Value,
    review: Review,
}

/// One finding of one answer.
struct Report<'a> {
    finding: &'a Finding,
    title: Title,
    json: &'a Value,
    /// The index of its answer.
    answer: usize,
}

impl<'a> Answered<'a> {
    pub fn read(
        share: Rc<Share<'a>>,
        reviewer: Option<String>,
        text: &str,
    ) -> Result<Self, NoReview> {
        let answer = checking::read(text, Format::Findings)?;
        let json = answer.document.json().and_then(Node::typed);
        let (Some(json), Some(review)) = (json, answer.findings_review()) else {
            return Err(checking::invalid(Vec::new(), text));
        };
        Ok(Self {
            share,
            reviewer,
            json,
            review,
        })
    }

    fn items(&self, key: &str) -> &[Value] {
        self.json[key].as_array().map_or(&[], Vec::as_slice)
    }

    /// The words, with whose they are if there are several reviewers.
    fn signed(&self, words: &str) -> String {
        match &self.reviewer {
            Some(name) => format!("{name}: {words}"),
            None => words.into(),
        }
    }
}

/// `unanswered` are the shares of the jobs that failed.
pub fn join(answers: &[Answered], unanswered: &[Rc<Share>]) -> Value {
    let mut summaries = Vec::new();
    let mut earlier = Vec::new();
    for answer in answers {
        if let Some(summary) = &answer.review.summary {
            summaries.push(answer.signed(summary));
        }
        for (said, json) in answer.review.earlier.iter().zip(answer.items("earlier")) {
            if may_say(&answer.share, said, unanswered) {
                earlier.push(json);
            }
        }
    }
    summaries.dedup();
    json!({
        "summary": summaries.join("\n\n"),
        "findings": findings(answers),
        "earlier": earlier,
        "stop": stop(answers),
    })
}

/// One `accept` answers them all, so the maintainer has to read each reason.
fn stop(answers: &[Answered]) -> Option<Value> {
    let mut stops = Vec::new();
    for answer in answers {
        if let Some(stop) = &answer.review.stop {
            stops.push((stop.kind, stop.label, answer.signed(&stop.reason)));
        }
    }
    stops.dedup();
    let (kind, _, first_reason) = stops.first()?;
    if stops.len() == 1 {
        return Some(json!({"kind": kind, "reason": first_reason}));
    }
    let reasons: Vec<_> = stops
        .iter()
        .map(|(_, label, reason)| format!("{label}: {reason}"))
        .collect();
    Some(json!({"kind": kind, "reason": reasons.join("\n\n")}))
}

/// Any answer can keep a finding open. It is closed only by one that was asked about it, once all
/// those have answered.
fn may_say(share: &Share, said: &Earlier, unanswered: &[Rc<Share>]) -> bool {
    if said.fate == Fate::Open {
        return true;
    }
    let mut known = share.task.gate.iter().flat_map(|gate| &gate.findings);
    let Some(listed) = known.find(|listed| listed.is_named(&said.id)) else {
        // The rules warn of an id that they do not know.
        return true;
    };
    let id = &listed.entry.id;
    share.task.asks_about(id) && !unanswered.iter().any(|share| share.task.asks_about(id))
}

/// Worst first. Reports of one defect by several answers become one finding.
fn findings(answers: &[Answered]) -> Vec<Value> {
    let mut groups: Vec<Vec<Report>> = Vec::new();
    for (index, answer) in answers.iter().enumerate() {
        for (finding, json) in answer.review.findings.iter().zip(answer.items("findings")) {
            let report = Report {
                finding,
                title: Title::new(finding.title.as_deref().unwrap_or_default()),
                json,
                answer: index,
            };
            let may_be_alike = !has_history(answer, finding);
            match groups
                .iter_mut()
                .find(|group| belongs(group, &report, may_be_alike))
            {
                Some(group) => group.push(report),
                None => groups.push(vec![report]),
            }
        }
    }
    for group in &mut groups {
        group.sort_by_key(|report| report.finding.severity);
    }
    groups.sort_by_key(|group| group[0].finding.severity);
    groups.iter().map(|group| as_one(group, answers)).collect()
}

/// Whether the gate already knows a finding in the same file. The title of a report then decides
/// whether it is that finding, perhaps a dismissed one, so it must not be replaced by an alike one.
fn has_history(answer: &Answered, finding: &Finding) -> bool {
    let mut known = answer
        .share
        .task
        .gate
        .iter()
        .flat_map(|gate| &gate.findings);
    known.any(|listed| listed.entry.finding.path() == finding.path())
}

fn belongs(group: &[Report], report: &Report, may_be_alike: bool) -> bool {
    // Two findings of one answer are two, by its own word.
    if group.iter().any(|known| known.answer == report.answer) {
        return false;
    }
    let first = &group[0];
    match (&first.finding.location, &report.finding.location) {
        (Some(here), Some(there)) if may_be_alike && here.overlaps(there) => {
            first.title.likeness(&report.title).is_some()
        }
        (here, there) => here == there && first.title.is_same(&report.title),
    }
}

/// The first report, which is the worst, with all that the others say in other words.
fn as_one(group: &[Report], answers: &[Answered]) -> Value {
    let worst = &group[0];
    let mut body = worst.finding.body.clone().unwrap_or_default();
    for other in &group[1..] {
        let title = other.finding.title.as_deref().unwrap_or_default();
        let explanation = other.finding.body.as_deref().unwrap_or_default();
        if other.finding.title != worst.finding.title || !body.contains(explanation) {
            let title = answers[other.answer].signed(title);
            body += &format!("\n\nAlso reported as: {title}\n\n{explanation}");
        }
        if let Some(lines) = &other.finding.suggestion
            && other.finding.suggestion != worst.finding.suggestion
        {
            let indented = lines.replace('\n', "\n    ");
            body += &format!("\n\nAlso suggested:\n\n    {indented}");
        }
    }
    let mut json = worst.json.clone();
    json["body"] = body.into();
    if group
        .iter()
        .any(|report| report.finding.caused_by_correction)
    {
        json["caused_by_correction"] = true.into();
    }
    let mut reviewers: Vec<_> = group
        .iter()
        .filter_map(|report| answers[report.answer].reviewer.as_deref())
        .collect();
    reviewers.sort_unstable();
    reviewers.dedup();
    if !reviewers.is_empty() {
        json[REPORTED_BY] = reviewers.into();
    }
    json
}
