//! What a maintainer is shown of a run. The JSON report has it as it is, so no field is ever renamed.

use schemars::JsonSchema;
use serde::Serialize;

use super::format::{PanelReview, Synthesis};
use super::{Merged, PanelFinding, Reply, Run};
use crate::model::words::words;
use crate::model::{Location, Verdict};

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "Panel")]
pub struct PanelView {
    /// `None` for a run that was posted.
    pub path: Option<String>,
    pub verdict: Option<Verdict>,
    pub summary: Option<String>,
    pub verdict_rationale: Option<String>,
    /// The synthesis, when it is not a JSON object.
    pub unstructured: Option<String>,
    pub findings: Vec<Merged>,
    pub reviewers: Vec<Seat>,
}

words! {
    SeatState { Answered = "ok", Unstructured = "unstructured", Invalid = "invalid", Failed = "failed" }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Seat {
    pub id: String,
    pub status: SeatState,
    pub verdict: Option<Verdict>,
    /// The summary, the unstructured answer or the reason for the failure, as `status` says.
    pub text: Option<String>,
    pub findings: Vec<Placed>,
    pub open_questions: Vec<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Placed {
    #[serde(flatten)]
    pub finding: PanelFinding,
    /// The lines that `location` names, if that file is in the pull request.
    pub place: Option<PanelPlace>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct PanelPlace {
    pub path: String,
    pub from: usize,
    pub to: usize,
}

impl Seat {
    fn without_review(id: &str, status: SeatState, text: Option<String>) -> Self {
        Self {
            id: id.into(),
            status,
            verdict: None,
            text,
            findings: Vec::new(),
            open_questions: Vec::new(),
        }
    }

    fn new(id: &str, reply: &Reply, is_changed: &impl Fn(&str) -> bool) -> Self {
        let Some(review) = reply
            .object()
            .and_then(|object| object.typed::<PanelReview>())
        else {
            let prose = reply.prose();
            let status = if prose.is_some() {
                SeatState::Unstructured
            } else {
                SeatState::Invalid
            };
            return Self::without_review(id, status, prose.map(Into::into));
        };
        let place = |finding: PanelFinding| {
            let place = finding.location.as_deref().and_then(Location::parse);
            let place = place.and_then(|Location { path, lines }| {
                lines.map(|(from, to)| PanelPlace {
                    path,
                    from: from as usize,
                    to: to as usize,
                })
            });
            Placed {
                place: place.filter(|place| is_changed(&place.path)),
                finding,
            }
        };
        Self {
            id: id.into(),
            status: SeatState::Answered,
            verdict: Some(review.verdict),
            text: Some(review.summary),
            findings: review.findings.into_iter().map(place).collect(),
            open_questions: review.open_questions,
        }
    }
}

impl PanelView {
    pub fn new(run: &Run, path: Option<&str>, is_changed: impl Fn(&str) -> bool) -> Self {
        let reply = run.synthesis().map(|(_, reply)| reply);
        let synthesis = reply.and_then(|reply| reply.object()?.typed::<Synthesis>());
        let answered = run
            .reviews()
            .map(|(id, _, reply)| Seat::new(id, reply, &is_changed));
        let failed = run.failures().into_iter().map(|attempt| {
            let why = attempt.failure_reason.unwrap_or(attempt.status);
            Seat::without_review(&attempt.id, SeatState::Failed, Some(why))
        });
        Self {
            path: path.map(Into::into),
            verdict: synthesis.as_ref().map(|synthesis| synthesis.verdict),
            summary: synthesis
                .as_ref()
                .map(|synthesis| synthesis.summary.clone()),
            verdict_rationale: synthesis
                .as_ref()
                .map(|synthesis| synthesis.verdict_rationale.clone()),
            findings: synthesis
                .map(|synthesis| synthesis.findings)
                .unwrap_or_default(),
            unstructured: reply.and_then(Reply::prose).map(Into::into),
            reviewers: answered.chain(failed).collect(),
        }
    }
}
