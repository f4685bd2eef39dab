//! The JSON report. Programs read it, so a key here, or in a type that it includes, is never renamed or removed.

mod findings;

use findings::{Active, Archived, Finding};
use schemars::JsonSchema;
use serde::Serialize;

use crate::model::words::words;
use crate::model::{
    Attempt, Author, Claim, Diagnostic, FindingId, FixResult, Format, Next, Oid, Opinions,
    ReviewId, Status, Stop, Usage, Verb, Verdict,
};
use crate::rules::Request;
use crate::rules::Waiver;
use crate::{model, rules};

words! {
    Schema { V1 = "review-gate-report-v1" }
}

words! {
    /// Who could have written the review.
    Assurance {
        /// Anyone who can push.
        SelfReported = "self_reported",
        /// The holder of a key in `signers`.
        Signed = "signed",
        /// Any workflow of the repository, on any branch.
        AnyWorkflow = "any_workflow",
        /// The holder of a dedicated account in `posters`.
        DedicatedPoster = "dedicated_poster",
        HostedBot = "hosted_bot",
        /// The holder of that account.
        Person = "person",
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Report {
    schema: Schema,
    head: Oid,
    /// Whether uncommitted work was judged as one more commit after `head`.
    uncommitted: bool,
    blocked: bool,
    /// Whether nothing blocks but reviews that come by themselves.
    pending: bool,
    status: Status,
    /// False when a broken configuration or a limit kept the reviews from being read.
    evaluated: bool,
    /// Why the pull request may merge whatever its reviews say.
    waiver: Option<Waiver>,
    gates: Vec<GateReport>,
    diagnostics: Vec<Diagnostic>,
    /// The way out of a block that belongs to no gate.
    next: Option<Next>,
    decisions: Vec<Decision>,
    /// The fixer's attempts, oldest first.
    fixes: Vec<Fix>,
    /// The globs in which reviews were looked for.
    searched: Vec<String>,
    /// True only in the action's output, when details were left out to fit GitHub's limit.
    truncated: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct GateReport {
    gate: String,
    plan: Option<String>,
    /// `files`, `posted` or a hosted bot's name.
    source: &'static str,
    format: Format,
    status: Status,
    /// `initial`, `correction1`, `review1`, `correction2`, `review2` and so on.
    next_mode: Option<String>,
    next: Option<Next>,
    /// Whether this is a posted gate whose review should run now.
    due: bool,
    review_id: Option<ReviewId>,
    /// Who could have written the latest review.
    assurance: Option<Assurance>,
    /// Where the latest counted review stands at the head.
    path: Option<String>,
    rounds: Vec<Round>,
    /// Rejections that may still come before the gate is exhausted.
    rounds_left: usize,
    summary: Option<String>,
    /// Why a review asks for a maintainer.
    stop: Option<Stop>,
    /// The ledger.
    findings: Vec<Finding>,
    /// What is open.
    active: Vec<Active>,
    /// What would be filed on merge.
    archived: Vec<Archived>,
    diagnostics: Vec<Diagnostic>,
    panel: Option<Opinions>,
    /// Only a `people` gate has this.
    #[serde(skip_serializing_if = "Option::is_none")]
    approvals: Option<Approvals>,
}

#[derive(Serialize, JsonSchema)]
struct Approvals {
    /// Why a person is needed. `null` if only a request for changes holds the gate.
    why: Option<String>,
    /// How many more it takes.
    missing: usize,
    /// Those whose approval holds for the head.
    approved_by: Vec<String>,
    changes_requested_by: Vec<String>,
}

impl Approvals {
    fn of(approvals: &model::Approvals) -> Self {
        Self {
            why: approvals.need.as_ref().map(ToString::to_string),
            missing: approvals.missing(),
            approved_by: approvals.approved.clone(),
            changes_requested_by: approvals.objecting.clone(),
        }
    }
}

#[derive(Serialize, JsonSchema)]
struct Round {
    /// `initial`, `review1`, `review2` and so on.
    mode: String,
    /// `null` for a synthesis in prose, and where reviews give no verdict.
    verdict: Option<Verdict>,
    status: Status,
    /// Where the review was first counted.
    commit: Oid,
    /// `null` unless the review is a file.
    path: Option<String>,
    /// `null` unless the review is on the pull request.
    url: Option<String>,
    review_id: ReviewId,
    /// Why it stopped for a maintainer.
    stop: Option<&'static str>,
    /// `null` unless a key in `signers` vouches for it.
    signed_by: Option<String>,
    posted_by: Option<String>,
    /// What a maintainer last decided on it.
    decision: Option<Verb>,
    /// Who wrote it and what it cost, summed over its parts. `null` if nothing is known.
    usage: Option<Usage>,
}

/// A command, who gave it, and whether it was taken.
#[derive(Serialize, JsonSchema)]
struct Decision {
    /// `null` for a deleted account.
    by: Option<String>,
    url: String,
    /// `null` if the line is no command that the gate knows.
    command: Option<Order>,
    /// Why it has no effect. `null` if it was taken.
    not_taken: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Order {
    verb: Verb,
    /// Only `accept` and `resume` name one.
    review_id: Option<ReviewId>,
    /// Only `dismiss` and `dispute` name one.
    finding_id: Option<FindingId>,
    /// The head that the maintainer saw. `accept`, `resume` and `override` always name it.
    commit: Option<Oid>,
    reason: Option<String>,
}

impl Report {
    pub fn of(report: &rules::Report) -> Self {
        Self {
            schema: Schema::V1,
            head: report.head.clone(),
            uncommitted: report.uncommitted,
            blocked: report.blocked,
            pending: report.is_pending(),
            status: report.status,
            evaluated: report.evaluated,
            waiver: report.waiver,
            gates: report.gates.iter().map(GateReport::of).collect(),
            diagnostics: report.diagnostics.clone(),
            next: report.next.clone(),
            decisions: report.decisions.iter().map(Decision::of).collect(),
            fixes: report
                .fixes
                .iter()
                .map(|attempt| Fix::of(attempt, report))
                .collect(),
            searched: report.searched.clone(),
            truncated: false,
        }
    }

    /// Only the statuses, of the worst hundred gates.
    pub fn truncated(mut self) -> Self {
        self.gates.sort_by_key(|gate| gate.status);
        self.gates.truncate(100);
        for gate in &mut self.gates {
            (gate.next, gate.path, gate.summary, gate.stop, gate.panel) = Default::default();
            (
                gate.rounds,
                gate.findings,
                gate.active,
                gate.archived,
                gate.diagnostics,
            ) = Default::default();
        }
        Self {
            truncated: true,
            diagnostics: Vec::new(),
            decisions: Vec::new(),
            fixes: Vec::new(),
            ..self
        }
    }
}

impl GateReport {
    pub fn of(gate: &rules::GateReport) -> Self {
        let assurance = |round: &model::CountedReview| match round.origin.author {
            Author::Nobody => Assurance::SelfReported,
            Author::Signer(_) => Assurance::Signed,
            Author::AnyWorkflow(_) => Assurance::AnyWorkflow,
            Author::Poster(_) => Assurance::DedicatedPoster,
            Author::HostedBot(_) => Assurance::HostedBot,
            Author::Person(_) => Assurance::Person,
        };
        Self {
            gate: gate.key.gate.to_string(),
            plan: gate.key.plan.as_ref().map(ToString::to_string),
            source: gate.spec.source.word(),
            format: gate.spec.format,
            status: gate.status,
            next_mode: gate.next_mode.map(|stage| stage.to_string()),
            next: gate.next.clone(),
            due: gate.request == Request::Due,
            review_id: gate.review_id().cloned(),
            assurance: gate.rounds.last().map(assurance),
            path: gate.path.clone(),
            rounds: gate.rounds.iter().map(Round::of).collect(),
            rounds_left: gate.rounds_left,
            summary: gate.summary.clone(),
            stop: gate.stop.clone(),
            findings: gate.findings.iter().map(Finding::of).collect(),
            active: gate
                .findings
                .iter()
                .filter(|listed| listed.is_active())
                .map(Active::of)
                .collect(),
            archived: gate.filed().map(Archived::of).collect(),
            diagnostics: gate.diagnostics.clone(),
            panel: gate.details.opinions.clone(),
            approvals: gate.details.approvals.as_ref().map(Approvals::of),
        }
    }
}

impl Round {
    fn of(round: &model::CountedReview) -> Self {
        let (signed_by, posted_by) = match round.origin.author.clone() {
            Author::Nobody => (None, None),
            Author::Signer(key) => (Some(key), None),
            Author::AnyWorkflow(login)
            | Author::Poster(login)
            | Author::HostedBot(login)
            | Author::Person(login) => (None, Some(login)),
        };
        Self {
            mode: round.number.to_string(),
            verdict: round.verdict,
            status: if round.is_partial && round.phase.passes() {
                Status::ReviewRequired
            } else {
                rules::status_of(round.phase)
            },
            commit: round.commit.clone(),
            path: round.origin.path.clone(),
            url: round.origin.url.clone(),
            review_id: round.review_id.clone(),
            stop: round.stop.as_ref().map(|stop| stop.label),
            signed_by,
            posted_by,
            decision: round.decision,
            usage: round.usage.clone(),
        }
    }
}

impl Decision {
    fn of(decision: &model::Decision) -> Self {
        let order = |order: &model::Command| Order {
            verb: order.verb(),
            review_id: order.review().cloned(),
            finding_id: order.finding().cloned(),
            commit: order.commit().cloned(),
            reason: decision.reason.clone(),
        };
        Self {
            by: decision.by.clone(),
            url: decision.url.clone(),
            command: decision.command.as_ref().map(order),
            not_taken: decision.not_taken().map(|why| why.to_string()),
        }
    }
}

#[derive(Serialize, JsonSchema)]
struct Fix {
    /// From 1.
    attempt: usize,
    /// The commit that it was to fix.
    head: Oid,
    /// `null` while it runs.
    result: Option<FixResult>,
    /// Why it was not pushed.
    reason: Option<String>,
    /// What it pushed.
    commit: Option<Oid>,
    findings: Vec<Claim>,
    usage: Option<Usage>,
    url: Option<String>,
    /// Only for the last attempt, while it offers a patch for the head.
    patch: Option<OfferedPatch>,
}

#[derive(Serialize, JsonSchema)]
struct OfferedPatch {
    /// For `git apply`, as it is shown at `url`.
    diff: String,
    /// If false, all of it is `diff` in the artifact `fix` of the attempt's run.
    whole: bool,
    /// The comment by which a maintainer has it pushed. `null` if the gate may not push it.
    apply: Option<String>,
}

impl Fix {
    fn of(attempt: &Attempt, report: &rules::Report) -> Self {
        let end = attempt.end.as_ref();
        let is_on_offer = attempt.result() == Some(FixResult::Offered)
            && attempt.head == report.head
            && report
                .fixes
                .last()
                .is_some_and(|last| last.number == attempt.number);
        let diff = end.and_then(|end| end.diff.clone()).filter(|_| is_on_offer);
        Self {
            attempt: attempt.number,
            head: attempt.head.clone(),
            result: attempt.result(),
            reason: end.and_then(|end| end.why.clone()),
            commit: end.and_then(|end| end.commit.clone()),
            findings: end.map(|end| end.findings.clone()).unwrap_or_default(),
            usage: end.and_then(|end| end.usage.clone()),
            url: attempt.url.clone(),
            patch: diff.map(|diff| OfferedPatch {
                whole: !diff.ends_with('…'),
                apply: report.apply.as_ref().map(ToString::to_string),
                diff,
            }),
        }
    }
}
