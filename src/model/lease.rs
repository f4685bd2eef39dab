//! The promise that one run of a workflow is on a piece of work, so that no other run pays for it too.

use serde::{Deserialize, Serialize};

use super::Time;

/// For a review or an attempt at a fix. It is stored, so its keys can never change.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lease {
    pub until: Time,
    /// Its holder. `None` outside GitHub Actions.
    pub run: Option<WorkflowRun>,
}

/// One try of a workflow run. "Re-run all jobs" keeps the id, and counts `attempt` up.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct WorkflowRun {
    pub id: u64,
    pub attempt: u64,
}

impl Lease {
    pub fn has_expired(&self, now: Time) -> bool {
        self.until < now
    }

    /// Whether `current` is a later try of the holder. A try starts only once all jobs of the one before it have ended.
    pub fn is_abandoned(&self, current: Option<WorkflowRun>) -> bool {
        match (self.run, current) {
            (Some(holder), Some(current)) => {
                holder.id == current.id && holder.attempt < current.attempt
            }
            _ => false,
        }
    }

    /// Whether any try of this run took it.
    pub fn belongs_to(&self, current: Option<WorkflowRun>) -> bool {
        self.run.map(|run| run.id) == current.map(|run| run.id)
    }
}
