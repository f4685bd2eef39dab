//! What reviews and decisions do to a gate. The rules know no source and no format.
//!
//! Read `event` first, then `table`, `apply`, `admitting` and `counting`. `ledger` holds the
//! findings. `head` and `head_state` turn a lifecycle into its report.

mod admitting;
mod apply;
pub mod commands;
mod counting;
mod coverage;
pub mod deciders;
mod deciding;
pub mod docket;
mod due;
mod event;
mod fixer;
mod head;
mod head_state;
mod ledger;
mod lifecycle;
mod listing;
pub mod offers;
mod overriding;
mod owners;
pub mod patch_rules;
pub mod proof;
pub mod protected;
mod rejections;
mod report;
mod source_state;
mod staleness;
mod table;
pub mod trial;

pub use event::{Admission, CandidateReview, Event, Refusal, Step, Timing};
pub use fixer::with_fixer;
pub use head::reports;
pub use head_state::status_of;
pub use ledger::{Dispute, State, Title, TrackedFinding};
pub use lifecycle::Lifecycle;
pub use listing::add_excerpts;
pub use overriding::take_overrides;
pub use report::*;
pub use source_state::{Obstacle, ObstacleKind, Request, SourceDetails, SourceState};
pub use table::phase_alone;
