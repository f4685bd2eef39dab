//! Which module has the reviews of a gate.

use std::rc::Rc;

use anyhow::Result;

use super::feed::{Feed, Replayed};
use super::{files, hosted, people, posted, test_runs};
use crate::history::PullRequestFacts;
use crate::model::{Actor, Code, Diagnostic, GateSpec, Key, Next, ReviewSource};
use crate::rules::{Obstacle, ObstacleKind, Request, SourceState};

/// Gives at least one lifecycle for each of these gates.
pub fn replay<'a>(
    pr: &'a PullRequestFacts<'a>,
    gates: &[Rc<GateSpec>],
) -> Result<Vec<Replayed<'a>>> {
    // Review files of all gates are found in one walk of the commits.
    let in_files: Vec<_> = gates.iter().filter(|spec| spec.is_in_files()).collect();
    let mut all = files::replay(pr, &in_files)?;
    for spec in gates {
        all.push(match (&spec.source, &pr.info.conversation) {
            (ReviewSource::Files { .. }, _) => continue,
            (ReviewSource::People { approvals }, _) => people::replay(pr, spec, *approvals)?,
            (_, None) => out_of_sight(pr, spec),
            (ReviewSource::Posted(_), _) => posted::replay(pr, spec)?,
            (ReviewSource::Tests, _) => test_runs::replay(pr, spec)?,
            (ReviewSource::Hosted { .. }, _) => hosted::replay(pr, spec, None)?.0,
        });
    }
    Ok(all)
}

/// For a gate whose reviews are on a pull request that was not read.
fn out_of_sight<'a>(pr: &'a PullRequestFacts<'a>, spec: &Rc<GateSpec>) -> Replayed<'a> {
    let key = Key::of(&spec.name);
    let instruction = "Name the pull request, so that its reviews can be read.";
    let next = Next::new(Actor::Implementer, "check with --pr", instruction)
        .with("review-gate check --pr N");
    let message = format!("cannot see the reviews of {key}: they are on the pull request");

    let mut state = SourceState::new(next.clone(), Request::ByHand, next.clone());
    state.diagnostics = vec![Diagnostic::error(Code::ReviewsUnseen, message)];
    state.obstacle = Some(Obstacle {
        kind: ObstacleKind::Unfinished,
        stage: None,
        next,
    });
    let feed = Feed::new(pr, spec, &key);
    Replayed { feed, state }
}
