//! The pull request as a whole: its worst status, and whether that blocks the merge.

use crate::config;
use crate::history::{PullRequestFacts, PullRequestInfo};
use crate::model::words::count;
use crate::model::*;
use crate::rules::{self, Fixer, GateReport, Report, Waiver};
use crate::sources::files;

/// A block that belongs to no gate.
struct Block {
    status: Status,
    next: Next,
}

/// The report of a pull request that cannot be judged. An `override` still lets it merge.
pub fn unjudged(config: &Config, info: &PullRequestInfo, errors: Vec<Diagnostic>) -> Report {
    let why = if config.errors.is_empty() {
        "No review was read."
    } else {
        "No review was read, because the configuration on the default branch has errors. Its repair is blocked too."
    };
    let block = Block {
        status: Status::Invalid,
        next: Next::override_head(&info.head).because(why),
    };
    let report = Report {
        evaluated: false,
        diagnostics: errors,
        ..blank(config, info, Effect::Refused(NotTaken::NothingRead))
    };
    conclude(report, config, Some(block))
}

pub fn exempt(pr: &PullRequestFacts) -> Report {
    let report = blank(pr.config, pr.info, Effect::Refused(NotTaken::ExemptBranch));
    check_and_conclude(
        pr,
        Report {
            waiver: Some(Waiver::ExemptBranch),
            ..report
        },
    )
}

pub fn judged(pr: &PullRequestFacts, gates: Vec<GateReport>, decisions: Vec<Decision>) -> Report {
    let report = blank(pr.config, pr.info, Effect::Pending);
    check_and_conclude(
        pr,
        Report {
            gates,
            decisions,
            diagnostics: files::strays(pr),
            ..report
        },
    )
}

/// `unread` is why no decision but `override` has an effect.
fn blank(config: &Config, info: &PullRequestInfo, unread: Effect) -> Report {
    let mut decisions = info.decisions.clone();
    for decision in &mut decisions {
        if decision
            .in_force()
            .is_some_and(|command| command.verb() != Verb::Override)
        {
            decision.effect = unread;
        }
    }
    Report {
        head: info.head.clone(),
        uncommitted: info.uncommitted,
        base_name: info.base_name.clone(),
        number: info.number,
        is_merged: info.is_merged,
        filing: config.archive.issues.then_some(config.archive.per),
        blocked: true,
        status: Status::Invalid,
        evaluated: true,
        waiver: None,
        gates: Vec::new(),
        diagnostics: Vec::new(),
        next: None,
        decisions,
        searched: files::searched(config),
        fixes: info.attempts.clone(),
        fixer: Fixer::Idle,
        apply: None,
    }
}

fn check_and_conclude(pr: &PullRequestFacts, mut report: Report) -> Report {
    let lost = check_lost_heads(pr, &mut report);
    let broken = check_config(pr, &mut report);
    conclude(report, pr.config, broken.or(lost))
}

fn check_lost_heads(pr: &PullRequestFacts, report: &mut Report) -> Option<Block> {
    if pr.history.lost_heads == 0 {
        return None;
    }
    let blocks = !report.gates.is_empty();
    let message = format!(
        "{} that a force-push replaced cannot be read",
        count(pr.history.lost_heads, "head")
    );
    report
        .diagnostics
        .push(Diagnostic::error(Code::HistoryIncomplete, message).blocking(blocks));
    let next =
        Next::override_head(&report.head).because("A rejection may be missing from the history.");
    blocks.then_some(Block {
        status: Status::UserDecisionRequired,
        next,
    })
}

fn check_config(pr: &PullRequestFacts, report: &mut Report) -> Option<Block> {
    let path = &pr.config.path;
    let content = pr.history.changed.get(path)?;
    let warning = Diagnostic::warning(
        Code::ConfigChanged,
        "this change applies once it is on the default branch",
    );
    report.diagnostics.push(warning.in_file(path));
    let errors = config::parse(path, content.as_ref()?).errors;
    let next = Next::new(
        Actor::Implementer,
        "fix the configuration",
        "Fix each error in the configuration file and commit it.",
    );
    let block = any_error(&errors).then_some(Block {
        status: Status::Invalid,
        next,
    });
    report.diagnostics.extend(errors);
    block
}

fn conclude(mut report: Report, config: &Config, block: Option<Block>) -> Report {
    let statuses = report
        .gates
        .iter()
        .map(|gate| gate.status)
        .chain(block.as_ref().map(|block| block.status));
    report.status = statuses.min().unwrap_or(Status::NoReviews);
    report.next = block.map(|block| block.next);

    let is_overridden = rules::take_overrides(config, &mut report);
    if !report.status.passes() {
        report.waiver = is_overridden
            .then_some(Waiver::Override)
            .or(config.advisory.then_some(Waiver::Advisory));
    }
    report.blocked = !report.status.passes() && report.waiver.is_none();
    report
}
