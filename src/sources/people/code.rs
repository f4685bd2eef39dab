//! Which code a person's review was of, and what has changed since.

use anyhow::Result;

use crate::history::{At, PullRequestFacts, was_made_by};
use crate::model::{GateSpec, PullReview, Steering, Time};
use crate::sources::hosted::Commits;

/// Each commit that it may have been of. Empty if that cannot be told.
///
/// GitHub moves an approval to the new head after a rebase or a merge of the base, and has been seen
/// to do so where the change was not the same. So the commit that it names is believed only if the
/// branch can have had it at the time, and the head that the branch had then always counts too.
pub fn reviewed(pr: &PullRequestFacts, review: &PullReview) -> Result<Vec<At>> {
    let time = review.post.created;
    let conversation = pr.info.conversation.as_ref();
    let commits = Commits {
        graph: &pr.history.graph,
        repository: pr.repository,
        force_pushes: conversation.map_or(&[], |all| &all.force_pushes),
    };
    let Some(named) = commits.find(review.commit.as_ref()) else {
        return Ok(Vec::new());
    };
    let tip = match commits.force_pushes.iter().find(|push| push.time >= time) {
        Some(push) => commits.find(push.before.as_ref()),
        None => Some(named),
    };
    let Some(then) = newest_by(pr, tip, time)? else {
        return Ok(Vec::new());
    };
    let mut all = Vec::from_iter(commits.of_review(None, &[], review)?);
    if all != [then] {
        all.push(then);
    }
    Ok(all)
}

/// The last of the pull request's commits up to `tip` that had been made by then.
fn newest_by(pr: &PullRequestFacts, tip: Option<At>, time: Time) -> Result<Option<At>> {
    let graph = &pr.history.graph;
    let is_own = |at: &At| !graph.commit(*at).on_base || graph.has_landed(*at);
    let mut next = tip;
    while let Some(at) = next.filter(is_own) {
        if was_made_by(pr.repository, pr.oid(at), time)? {
            return Ok(Some(at));
        }
        next = graph.parents(at).first().copied();
    }
    Ok(None)
}

/// The files of this gate in which the head's change is not the one that the review saw at `at`.
pub fn changed_since(
    pr: &PullRequestFacts,
    spec: &GateSpec,
    review: &PullReview,
    at: At,
) -> Result<Vec<String>> {
    let own_bases = pr.lost_bases(at, &review.post.created);
    let steering = Steering::new(pr.config, &pr.config.imported_guidelines);
    let mut changed = pr.unseen(at, &own_bases, pr.history.head)?;
    changed.retain(|path| pr.config.is_reviewable(spec, path) || steering.of(path).is_some());
    Ok(changed.into_iter().collect())
}
