//! The words that the terminal, the comment and the status share.

use super::vocabulary::Vocabulary;
use crate::model::words::{count, series};
use crate::model::{
    Actor, Attempt, Author, Claim, Code, Command, CountedReview, Decision, Diagnostic, Evidence,
    Finding, FindingState, FixOutcome, FixResult, Key, Next, Oid, Phase, Round, Status, Usage,
    Verb,
};
use crate::rules::{Dispute, GateReport, Report, Request, Waiver};
use crate::text::untrusted::{cut, line};

/// May it merge, and why.
pub fn headline(report: &Report) -> String {
    let headline = verdict(report);
    if report.blocked || !report.rests_on_author() {
        return headline;
    }
    format!("{headline}, on the author's own word")
}

fn verdict(report: &Report) -> String {
    let why = reason(report);
    // They did not block, and a reader must not take the pass for a clean review.
    let findings = report.gates.iter().flat_map(|gate| &gate.findings);
    let why = match findings.filter(|listed| listed.is_late).count() {
        0 => why,
        late => format!(
            "{why}, and {} deferred for being in code that was reviewed before",
            count(late, "late blocker")
        ),
    };
    match report.waiver {
        _ if report.is_merged => format!("Merged: {}", left_behind(report)),
        _ if report.blocked => format!("Merge blocked: {why}"),
        Some(Waiver::Override) => {
            "Merge allowed: a maintainer overrode the gate for this commit".into()
        }
        Some(Waiver::Advisory) => format!("Merge allowed in advisory mode, but {why}"),
        Some(Waiver::ExemptBranch) => "Merge allowed: this branch is exempt".into(),
        None => format!("Merge allowed: {why}"),
    }
}

fn reason(report: &Report) -> String {
    if !report.evaluated {
        return "the gate could not read this pull request".into();
    }
    if report.next.is_none()
        && let Some((gate, _)) = report.by_urgency().first()
    {
        return state(gate, findings_to_fix(&report.gates));
    }
    let last_rounds = report.gates.iter().filter_map(|gate| gate.rounds.last());
    let decided: Vec<_> = last_rounds.filter_map(|round| round.decision).collect();
    match report.status {
        Status::ClosedWithTbr => {
            let filed = report.gates.iter().map(|gate| gate.filed().count()).sum();
            format!(
                "the rounds are used up, with {} to be filed",
                count(filed, "finding")
            )
        }
        Status::Accepted if decided.contains(&Verb::Accept) => "a maintainer let it pass".into(),
        Status::Accepted if !decided.is_empty() => closed(report),
        Status::Accepted => {
            let mut subjects = Vec::new();
            for gate in &report.gates {
                let subject = Vocabulary::of(&gate.spec).subject;
                if !subjects.contains(&subject) {
                    subjects.push(subject);
                }
            }
            format!("{} passed", series(subjects, "and"))
        }
        other => status(other).into(),
    }
}

/// Such as "1 finding fixed and 2 dismissed".
fn closed(report: &Report) -> String {
    let mut parts = Vec::new();
    for state in [
        FindingState::Fixed,
        FindingState::Withdrawn,
        FindingState::Dismissed,
    ] {
        let number = report
            .gates
            .iter()
            .flat_map(|gate| gate.in_state(state))
            .count();
        match (number, parts.is_empty()) {
            (0, _) => {}
            (_, true) => parts.push(format!("{} {state}", count(number, "finding"))),
            (_, false) => parts.push(format!("{number} {state}")),
        }
    }
    series(parts, "and")
}

/// Where one gate stands, in a clause.
pub fn gate_state(gate: &GateReport) -> String {
    state(gate, findings_to_fix(std::slice::from_ref(gate)))
}

fn findings_to_fix(gates: &[GateReport]) -> usize {
    let open = gates
        .iter()
        .flat_map(|gate| gate.in_state(FindingState::Open));
    open.count()
}

fn state(gate: &GateReport, open: usize) -> String {
    if let Request::Failed(_) = gate.request {
        return Vocabulary::of(&gate.spec).failed.into();
    }
    let next = gate.next.as_ref();
    if let Some(headline) = next.and_then(|next| next.headline.as_ref()) {
        return line(headline);
    }
    let findings = count(open, "finding");
    match gate.status {
        _ if next.is_some_and(|next| next.actor == Actor::Fixer) => {
            format!("the fixer is on {findings}")
        }
        Status::ChangesRequested if open > 0 => format!("{findings} to fix"),
        Status::ReviewRequired if gate.is_pending() => "waiting for the review".into(),
        Status::Accepted => "passed".into(),
        other => status(other).into(),
    }
}

fn left_behind(report: &Report) -> String {
    let findings = report.gates.iter().flat_map(|gate| &gate.findings);
    let filed: Vec<_> = findings.filter(|listed| listed.is_filed()).collect();
    let left = filed.len();
    let open = filed.iter().filter(|listed| listed.entry.is_open()).count();
    let still_open = if open > 0 {
        format!(", {open} of them open")
    } else {
        String::new()
    };
    match (left, report.filing) {
        (0, _) if report.status.passes() => "nothing is left to file".into(),
        (0, _) => "the gate had not passed".into(),
        (_, Some(_)) => format!("{} filed{still_open}", count(left, "finding")),
        (_, None) => format!("{} left unfixed{still_open}", count(left, "finding")),
    }
}

/// What becomes of a finding that is not fixed before the merge.
pub fn filing(report: &Report) -> &'static str {
    match (report.filing, report.is_merged) {
        (None, _) => "left unfixed",
        (Some(_), false) => "to be filed on merge",
        (Some(_), true) => "filed",
    }
}

/// Nobody has to act on a pull request that is merged, or that a maintainer has let through.
pub fn has_next_step(report: &Report) -> bool {
    !report.is_merged && report.waiver != Some(Waiver::Override)
}

/// Whose step it is. Nobody has to take one that comes by itself.
pub fn whose_step(gate: Option<&GateReport>, next: &Next) -> Option<&'static str> {
    let comes_by_itself = gate.is_some_and(|gate| gate.is_pending() || gate.spec.runs_tests());
    match next.actor {
        Actor::Reviewer if comes_by_itself => None,
        other => Some(actor(other)),
    }
}

/// The instruction, after the name of whoever has to follow it.
pub fn step(gate: Option<&GateReport>, next: &Next) -> String {
    match whose_step(gate, next) {
        None => next.instruction.clone(),
        Some(actor) => format!("{actor}: {}", next.instruction),
    }
}

/// A push after an approval blocks until it is reviewed, but nothing has gone wrong.
pub fn is_routine(found: &Diagnostic) -> bool {
    found.code == Code::Stale
}

/// How a command is introduced.
pub fn label(decision: &Decision, report: &Report) -> &'static str {
    match decision.in_force() {
        None => "Not taken",
        Some(Command::Dispute(id)) => match report.finding(id) {
            Some((_, listed)) if listed.entry.dispute == Dispute::Refused => "Refused",
            Some((_, listed)) if listed.entry.dispute == Dispute::Granted => "Granted",
            _ => "Asked",
        },
        Some(command) if command.verb().decides() => "Decided",
        Some(_) => "Asked",
    }
}

/// A status in plain words.
fn status(status: Status) -> &'static str {
    match status {
        Status::Invalid => "there are errors to fix",
        Status::UserDecisionRequired => "a maintainer has to decide",
        Status::ChangesRequested => "a fix is due",
        Status::ReadyForReview => "another review is due",
        Status::ReviewRequired => "a review is due",
        Status::ClosedWithTbr => "closed, with findings to be revisited",
        Status::Accepted => "accepted",
        Status::NoReviews => "no review is required",
    }
}

pub fn key(key: &Key) -> String {
    key.plan.as_ref().map_or(key.gate.to_string(), |plan| {
        format!("{}, plan {plan}", key.gate)
    })
}

pub fn gate(gate: &GateReport) -> String {
    key(&gate.key)
        + if gate.spec.policy.is_retired {
            ", as it was configured before"
        } else {
            ""
        }
}

/// Who could have written a review. A name is between backticks.
pub fn author(author: &Author) -> String {
    match author {
        Author::Nobody => "self-reported".into(),
        Author::Person(login) => format!("by `{login}`"),
        Author::Signer(key) => format!("signed by `{}`", key.replace('`', "'")),
        Author::AnyWorkflow(login) | Author::Poster(login) | Author::HostedBot(login) => {
            format!("posted by `{login}`")
        }
    }
}

/// `rejected → corrected → approved`. A long story keeps its end.
pub fn story(gate: &GateReport) -> String {
    const MOST: usize = 8;
    let mut steps = Vec::new();
    let mut is_complete = true;
    for round in &gate.rounds {
        steps.extend(self::steps(gate, round, is_complete));
        is_complete = !round.is_partial;
    }
    if gate.status == Status::ReadyForReview && is_complete {
        let is_disputed = gate
            .findings
            .iter()
            .any(|listed| listed.entry.waiting_dispute().is_some());
        steps.push(if is_disputed { "disputed" } else { "corrected" });
    }
    if steps.len() > MOST {
        steps.splice(..=steps.len() - MOST, ["…"]);
    }
    steps.join(" → ")
}

/// Where a review left its gate.
pub fn outcome(gate: &GateReport, round: &CountedReview) -> &'static str {
    let words = Vocabulary::of(&gate.spec);
    match round.phase {
        Phase::Accepted | Phase::Rejected if round.is_partial => "reviewed in part",
        Phase::Accepted => words.passed,
        Phase::Closed => "closed",
        _ => round
            .stop
            .as_ref()
            .map_or(words.rejected, |stop| stop.label),
    }
}

fn steps(
    gate: &GateReport,
    round: &CountedReview,
    follows_whole_review: bool,
) -> Vec<&'static str> {
    let mut steps = Vec::new();
    if round.number != Round::INITIAL && follows_whole_review {
        steps.push(if round.follows_dispute {
            "disputed"
        } else {
            "corrected"
        });
    }
    steps.push(outcome(gate, round));
    if let Some(verb) = round.decision {
        steps.push(match verb {
            Verb::Resume => "resumed",
            Verb::Dismiss => "dismissed by a maintainer",
            Verb::Fixed => "called fixed by a maintainer",
            _ => "accepted by a maintainer",
        });
    }
    steps
}

/// `$0.42, 91000 tokens in, 2100 out, 64 s`, as far as it is known.
pub fn cost(usage: &Usage) -> String {
    let figures = [
        usage.cost_usd.map(|dollars| format!("${dollars:.2}")),
        usage
            .input_tokens
            .map(|tokens| format!("{tokens} tokens in")),
        usage.output_tokens.map(|tokens| format!("{tokens} out")),
        usage.seconds.map(|seconds| format!("{seconds:.0} s")),
    ];
    figures.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// `By claude (opus): $0.42, …`. The names may come from a file of the pull request.
pub fn usage(usage: &Usage) -> String {
    let name = |name: &Option<String>| {
        name.as_ref()
            .map(|name| format!("`{}`", cut(&line(name), 200).replace('`', "'")))
    };
    let who = match (name(&usage.reviewer), name(&usage.model)) {
        (Some(reviewer), Some(model)) => Some(format!("By {reviewer} with {model}")),
        (reviewer, model) => reviewer.or(model).map(|name| format!("By {name}")),
    };
    let parts = who
        .into_iter()
        .chain(Some(cost(usage)).filter(|cost| !cost.is_empty()));
    parts.collect::<Vec<_>>().join(": ")
}

fn actor(actor: Actor) -> &'static str {
    match actor {
        Actor::Planner => "Planner",
        Actor::Implementer => "Implementer",
        Actor::Reviewer => "Reviewer",
        Actor::Maintainer => "Maintainer",
        Actor::Fixer => "Fixer",
    }
}

/// Who gave the command, and what it names.
pub fn decision(decision: &Decision) -> String {
    let by = decision
        .by
        .as_ref()
        .map_or("a deleted account".into(), |login| format!("`{login}`"));
    let Some(command) = &decision.command else {
        return format!("a command by {by}");
    };
    let parts = [
        Some(format!("`{}`", command.verb())),
        command.review().map(|id| format!("of `{id}`")),
        command
            .finding()
            .map(|id| format!("of `{}`", id.as_str().replace('`', "'"))),
        command
            .commit()
            .map(|commit| format!("at `{}`", commit.short())),
        Some(format!("by {by}")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

/// Why it was not taken, or else its writer's reason.
pub fn why(decision: &Decision) -> Option<String> {
    decision
        .not_taken()
        .map(|why| why.to_string())
        .or(decision.reason.clone())
}

/// `path:line:column`, as far as it is known.
pub fn position(diagnostic: &Diagnostic) -> Option<String> {
    let numbers: String = [diagnostic.line, diagnostic.column]
        .iter()
        .flatten()
        .map(|number| format!(":{number}"))
        .collect();
    Some(format!("{}{numbers}", diagnostic.path.as_ref()?))
}

/// What became of an attempt. The reason may quote the pull request.
pub fn attempt(attempt: &Attempt) -> String {
    let Some(end) = &attempt.end else {
        return "is under way".into();
    };
    let why = end.why.as_deref().unwrap_or_default().trim_end_matches('.');
    match (end.result, &end.commit) {
        (FixResult::Pushed, commit) => {
            let verb = if !attempt.applications.is_empty() {
                "had its patch applied as"
            } else if attempt.start.is_some() {
                "pushed"
            } else {
                "committed"
            };
            let rest = if why.is_empty() { "" } else { ". " };
            format!(
                "{verb} `{}`{rest}{why}",
                commit.as_ref().map_or("", Oid::short)
            )
        }
        (FixResult::Offered, _) => match attempt.why_not_applied() {
            Some(refusal) => format!("offers a patch that `apply` could not push, since {refusal}"),
            None => format!("offers a patch for a person to read, since {why}"),
        },
        (FixResult::Dropped, _) => format!("dropped its work, since {why}"),
        (FixResult::Declined, _) => format!("declined: {why}"),
        (FixResult::Failed, _) => format!("failed: {why}"),
    }
}

/// What the tests show about the fixer's word on one finding.
pub fn evidence(claim: &Claim) -> &'static str {
    match claim.evidence {
        Some(Evidence::Reproduced) => "Its test failed before the fix, and passes now",
        Some(Evidence::Passing) if claim.passed_before => {
            "The tests pass, but its test passed before the fix too"
        }
        Some(Evidence::Passing) => "The tests pass, but none shows the bug",
        Some(Evidence::Untested) => "No test backs the fix",
        None if claim.outcome == FixOutcome::Fixed => "Called fixed, with no patch",
        None if claim.is_dispute() => "Called wrong, and its test passes on the unchanged code",
        None if claim.outcome == FixOutcome::Wrong => "Called wrong, with no test that shows it",
        None => "Left to a person",
    }
}

/// Such as "by claude and codex", if the finding's gate has several reviewers.
pub fn reporters(finding: &Finding) -> Option<String> {
    let names = crate::model::words::series(&finding.reporters, "and");
    let by = crate::text::untrusted::line(&format!("by {names}"));
    (!finding.reporters.is_empty()).then_some(by)
}
