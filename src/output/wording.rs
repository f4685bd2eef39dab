//! The words that the terminal, the comment and the status share.

use crate::model::words::count;
use crate::model::{
    Actor, Attempt, Author, Claim, Code, Command, CountedReview, Decision, Diagnostic, Evidence,
    Finding, FindingState, FixOutcome, FixResult, Key, Next, Oid, Phase, Round, Status, Usage,
    Verb,
};
use crate::rules::{GateReport, Report, Waiver};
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
    let open = report
        .gates
        .iter()
        .map(|gate| gate.in_state(FindingState::Open).count())
        .sum();
    let filed = report.gates.iter().map(|gate| gate.filed().count()).sum();
    let is_decided = |gate: &GateReport| {
        gate.rounds
            .last()
            .is_some_and(|round| round.decision.is_some())
    };
    let why = match report.status {
        _ if !report.evaluated => "the gate could not read this pull request".into(),
        _ if report.failure().is_some() => "the reviewer failed".into(),
        Status::ChangesRequested if report.is_being_fixed() => {
            format!("the fixer is on {}", count(open, "finding"))
        }
        Status::ChangesRequested if open > 0 => format!("{} to fix", count(open, "finding")),
        Status::ReviewRequired if report.is_pending() => "waiting for the review".into(),
        Status::ClosedWithTbr => format!(
            "the rounds are used up, with {} to be filed",
            count(filed, "finding")
        ),
        Status::Accepted if report.gates.iter().any(is_decided) => {
            "a maintainer let it pass".into()
        }
        Status::Accepted => "the review passed".into(),
        other => status(other).into(),
    };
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

/// Who does what, without the names that only the JSON report has for rounds.
pub fn next_step(next: &Next) -> String {
    let action = next
        .action
        .split(" (")
        .next()
        .unwrap_or_default()
        .replace("correction", "fix");
    format!("{}: {action}", actor(next.actor))
}

/// A push after an approval blocks until it is reviewed, but nothing has gone wrong.
pub fn is_routine(found: &Diagnostic) -> bool {
    found.code == Code::Stale
}

/// How a command is introduced.
pub fn label(decision: &Decision) -> &'static str {
    match decision.in_force().map(Command::verb) {
        None => "Not taken",
        Some(Verb::Dispute | Verb::Review | Verb::Fix) => "Asked",
        Some(_) => "Decided",
    }
}

/// A status in plain words.
pub fn status(status: Status) -> &'static str {
    match status {
        Status::Invalid => "there are errors to fix",
        Status::UserDecisionRequired => "a maintainer has to decide",
        Status::ChangesRequested => "a fix is due",
        Status::ReadyForReview => "another review is due",
        Status::ReviewRequired => "a review is due",
        Status::ClosedWithTbr => "closed, with findings to be revisited",
        Status::Accepted => "accepted",
        Status::NoReviews => "there are no reviews, and none is required",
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
        steps.extend(self::steps(round, is_complete));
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
pub fn outcome(round: &CountedReview) -> &'static str {
    match round.phase {
        Phase::Accepted | Phase::Rejected if round.is_partial => "reviewed in part",
        Phase::Accepted => "approved",
        Phase::Closed => "closed",
        _ => round.stop.as_ref().map_or("rejected", |stop| stop.label),
    }
}

fn steps(round: &CountedReview, follows_whole_review: bool) -> Vec<&'static str> {
    let mut steps = Vec::new();
    if round.number != Round::INITIAL && follows_whole_review {
        steps.push(if round.follows_dispute {
            "disputed"
        } else {
            "corrected"
        });
    }
    steps.push(outcome(round));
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

pub fn actor(actor: Actor) -> &'static str {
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
        command.review().map(|id| format!("of review `{id}`")),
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
            let verb = if attempt.start.is_some() {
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
        (FixResult::Offered, _) => format!("offers a patch for a person to read, since {why}"),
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
        None => "Needs a person",
    }
}

/// Such as "by claude and codex", if the finding's gate has several reviewers.
pub fn reporters(finding: &Finding) -> Option<String> {
    let names = crate::model::words::series(&finding.reporters, "and");
    let by = crate::text::untrusted::line(&format!("by {names}"));
    (!finding.reporters.is_empty()).then_some(by)
}
