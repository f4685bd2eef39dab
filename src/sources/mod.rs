//! Where reviews come from. Each source finds them in plain data, offers them to the fold in their
//! order, and then says how things stand at the head.

mod attempts;
mod files;
mod fold;
pub mod hosted;
pub mod posted;
mod retired;
mod state;
mod timeline;

use std::rc::Rc;

use anyhow::Result;
pub use attempts::attempts;
pub use files::strays;
pub use fold::{Admission, Admitted, CandidateReview, Fold, Progress, Refusal, Step, Timing};
use hosted::bots::Bot;
pub use posted::reviewed_commits;
pub use retired::retired_gates;
pub use state::{Obstacle, ObstacleKind, Request, SourceDetails, SourceState};

use crate::history::PullRequestFacts;
use crate::model::{Config, GateSpec, Key, ReviewSource};

/// Gives at least one `SourceState` for each of these gates.
pub fn replay(
    pr: &PullRequestFacts,
    gates: &[Rc<GateSpec>],
    fold: &mut dyn Fold,
) -> Result<Vec<SourceState>> {
    // Review files of all gates are found in one walk of the commits.
    let in_files: Vec<_> = gates
        .iter()
        .filter(|spec| spec.is_in_files())
        .map(|spec| &spec.name)
        .collect();
    let mut states = files::replay(pr, &in_files, fold)?;
    for spec in gates {
        states.push(match (&spec.source, &pr.info.conversation) {
            (ReviewSource::Files { .. }, _) => continue,
            (_, None) => SourceState::out_of_sight(Key::of(&spec.name)),
            (ReviewSource::Posted(_), Some(conversation)) => {
                posted::replay(pr, spec, conversation, fold)?
            }
            (ReviewSource::Hosted { bot, unrated }, Some(conversation)) => hosted::replay(
                pr,
                &Key::of(&spec.name),
                Bot::named(*bot),
                *unrated,
                conversation,
                fold,
            )?,
        });
    }
    Ok(states)
}

/// The globs in which reviews are looked for.
pub fn searched(config: &Config) -> Vec<String> {
    config
        .gates()
        .filter(|spec| spec.is_in_files())
        .flat_map(|spec| spec.artifacts.patterns())
        .cloned()
        .collect()
}
