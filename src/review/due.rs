//! Which lifecycle a command is about, and whether its review is due.

use anyhow::{Result, bail, ensure};

use super::request::{Destination, ReviewRequest};
use crate::history::PullRequestFacts;
use crate::model::words::{count, series};
use crate::model::{Format, GateSpec, Key, Oid, Plan, Round};
use crate::output::wording;
use crate::rules::Request;
use crate::rules::{GateReport, Report, Waiver};
use crate::text::untrusted;

/// The round of the review that is due. A gate that is not in the report has had none.
pub fn round(gate: Option<&GateReport>) -> Option<Round> {
    match gate {
        Some(gate) if gate.request == Request::Waiting => None,
        Some(gate) => gate.due(),
        None => Some(Round::INITIAL),
    }
}

/// The gate's lifecycles on this branch: one for each plan.
pub fn keys_of<'a>(spec: &GateSpec, report: &'a Report) -> Vec<&'a Key> {
    let keys = report.current().map(|gate| &gate.key);
    keys.filter(|key| key.gate == spec.name).collect()
}

/// Who acts next and how, or nothing.
pub fn next_step(gate: &GateReport) -> String {
    let step = gate
        .next
        .as_ref()
        .map(|next| wording::step(Some(gate), next));
    step.unwrap_or_default()
}

/// `hint` is the plan that the answer's own file name gives.
pub fn key(
    spec: &GateSpec,
    report: &Report,
    plan: Option<&Plan>,
    hint: Option<Plan>,
) -> Result<Key> {
    ensure!(
        spec.bot().is_none() || spec.has_agent_behind_bot(),
        "{} is reviewed by a hosted bot, which runs by itself",
        spec.name
    );
    ensure!(
        !spec.needs_people(),
        "{} is approved by people, in a review on GitHub",
        spec.name
    );
    if spec.format == Format::Panel || !spec.is_in_files() {
        ensure!(
            plan.is_none(),
            "{} has no plans. Leave out --plan",
            spec.name
        );
        return Ok(Key::of(&spec.name));
    }
    let known = keys_of(spec, report);
    match (plan.cloned().or(hint), &known[..]) {
        (None, [key]) => Ok((*key).clone()),
        // The one without a number has no other name than no `--plan`.
        (None, [first, _, ..]) if first.plan.is_some() => {
            bail!(
                "this branch has {}. Choose one with --plan",
                series(known, "and")
            )
        }
        (plan, _) => Ok(Key {
            gate: spec.name.clone(),
            plan,
        }),
    }
}

/// Why no review of this gate is due.
pub fn not_due(gate: &GateReport) -> String {
    let cause = match &gate.request {
        Request::Failed(error) => format!(
            ", and {}",
            untrusted::line(error.message.trim_end_matches('.'))
        ),
        _ => String::new(),
    };
    let next = next_step(gate);
    let sentences = format!("{} is {}{cause}. {next}", gate.key, gate.status);
    sentences.trim_end().into()
}

/// Why no review is due, if the head is no longer the commit that a job was started for.
pub fn moved_on(expected: Option<&Oid>, report: &Report) -> Option<String> {
    let has_moved = expected.is_some_and(|commit| *commit != report.head);
    has_moved.then(|| format!("the head has moved on to {}.", report.head.short()))
}

/// The round of the review, or why none is due.
pub fn for_request(
    request: &ReviewRequest,
    pr: &PullRequestFacts,
    report: &Report,
    spec: &GateSpec,
    key: &Key,
) -> Result<Round, String> {
    if let Some(why) = moved_on(request.commit, report) {
        return Err(why);
    }
    // What has merged can still be reviewed by hand, but no workflow pays for that.
    let is_by_hand = request.destination == Destination::Here && request.commit.is_none();
    let may_review_merged = pr.info.is_merged && is_by_hand;
    if pr.info.is_closed && !may_review_merged {
        return Err("the pull request is closed.".into());
    }
    if report.waiver == Some(Waiver::ExemptBranch) {
        return Err("this branch is exempt.".into());
    }
    // A review for the pull request waits until the gate asks for it. Tests cost nothing.
    let waits_for_gate =
        request.destination != Destination::Here && spec.is_posted() && !spec.runs_tests();
    if let Some(gate) = report.gate(key) {
        if waits_for_gate && gate.request != Request::Due {
            return Err(not_due(gate));
        }
        if let Some(due) = round(Some(gate)) {
            return Ok(due);
        }
        // Whoever runs it by hand may ask again about a finding that the last review overlooked.
        let may_repeat = gate.has_overlooked && !waits_for_gate;
        return match gate.rounds.last() {
            Some(last) if may_repeat => Ok(last.number),
            _ => Err(not_due(gate)),
        };
    }

    // The gate is not required here, and has had no review.
    let mut changed = pr.history.changed.keys();
    if !changed.any(|path| pr.config.is_reviewable(spec, path)) {
        return Err(format!(
            "this branch has no committed change for {} to review, against {}. --base names another base.",
            spec.name,
            untrusted::line(report.base_name.as_deref().unwrap_or("its base"))
        ));
    }
    if let (Some(limit), None) = (spec.min_lines, request.gate) {
        return Err(format!(
            "{0} is required only from {1} of code. --gate {0} asks for it all the same.",
            spec.name,
            count(limit, "line")
        ));
    }
    let may_start = request.gate.is_some() && !pr.info.needs_consent;
    if waits_for_gate && !may_start {
        return Err(format!("{} is not required here.", spec.name));
    }
    Ok(Round::INITIAL)
}
