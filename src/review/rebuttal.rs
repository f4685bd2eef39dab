//! What the user says on a laptop against a finding of a remembered review.

use serde::{Deserialize, Serialize};

use crate::model::words::words;
use crate::model::{Command, Decision, Effect, FindingId, Standing, Time};

words! {
    RebuttalKind { Dismiss = "dismiss", Dispute = "dispute" }
}

/// It is stored, so its keys can never change.
#[derive(Clone, Serialize, Deserialize)]
pub struct Rebuttal {
    pub verb: RebuttalKind,
    pub finding: FindingId,
    pub reason: String,
    pub time: Time,
}

impl Rebuttal {
    /// As the rules take it.
    pub fn decision(&self) -> Decision {
        let finding = self.finding.clone();
        Decision {
            // A review names the commands that came before it by this. No comment's id is as large.
            comment: self.time.as_microsecond().unsigned_abs(),
            thread: None,
            time: self.time,
            by: Some("you".into()),
            standing: Standing {
                is_local: true,
                ..Standing::default()
            },
            url: String::new(),
            command: Some(match self.verb {
                RebuttalKind::Dismiss => Command::Dismiss(finding),
                RebuttalKind::Dispute => Command::Dispute(finding),
            }),
            reason: Some(self.reason.clone()),
            effect: Effect::Pending,
        }
    }
}
