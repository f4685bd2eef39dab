//! What each reviewer of a run said, and its synthesis, in the terms that the outputs use.

use super::format::{Merged, PanelFinding, PanelReview, Synthesis};
use super::reply::Reply;
use crate::model::{
    JointFinding, Location, NamedLines, Opinion, OpinionState, Opinions, OwnFinding,
};

/// With no reviewers yet.
pub fn of_synthesis(reply: &Reply) -> Opinions {
    let Some(synthesis) = reply.typed::<Synthesis>() else {
        return Opinions {
            unstructured: reply.prose().map(Into::into),
            ..Opinions::default()
        };
    };
    Opinions {
        verdict: Some(synthesis.verdict),
        summary: Some(synthesis.summary),
        verdict_rationale: Some(synthesis.verdict_rationale),
        findings: synthesis.findings.into_iter().map(joint).collect(),
        ..Opinions::default()
    }
}

pub fn of_reviewer(id: &str, reply: &Reply, is_changed: &dyn Fn(&str) -> bool) -> Opinion {
    if let Some(prose) = reply.prose() {
        return Opinion::without_review(id, OpinionState::Unstructured, Some(prose.into()));
    }
    let Some(review) = reply.typed::<PanelReview>() else {
        return Opinion::without_review(id, OpinionState::Invalid, None);
    };
    let findings = review.findings.into_iter();
    Opinion {
        id: id.into(),
        status: OpinionState::Answered,
        verdict: Some(review.verdict),
        text: Some(review.summary),
        findings: findings.map(|finding| own(finding, is_changed)).collect(),
        open_questions: review.open_questions,
    }
}

fn joint(finding: Merged) -> JointFinding {
    JointFinding {
        title: finding.title,
        body: finding.body,
        severity: finding.severity.rating(),
        tag: finding.tag,
        sources: finding.sources,
        disagreement: finding.disagreement,
    }
}

fn own(finding: PanelFinding, is_changed: &dyn Fn(&str) -> bool) -> OwnFinding {
    let place = finding.location.as_deref().and_then(lines_named);
    OwnFinding {
        id: finding.id,
        severity: finding.severity.rating(),
        category: finding.category.word(),
        location: finding.location,
        title: finding.title,
        body: finding.body,
        suggestion: finding.suggestion,
        place: place.filter(|place| is_changed(&place.path)),
    }
}

fn lines_named(location: &str) -> Option<NamedLines> {
    let Location { path, lines } = Location::parse(location)?;
    let (from, to) = lines?;
    Some(NamedLines {
        path,
        from: from as usize,
        to: to as usize,
    })
}
