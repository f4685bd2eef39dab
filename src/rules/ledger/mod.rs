//! Every finding of a lifecycle, and what reviews and maintainers do to it.
//!
//! `answers` takes a review. It has `reports` enter the findings, for which `restating` says which
//! earlier one each is. `closing` says how long a closing holds, and `presuming` what silence closes.

mod answers;
mod book;
mod closing;
mod entry;
mod fixer_commits;
mod presuming;
mod reports;
mod restating;
mod setting_aside;
mod terms;
mod title;

pub use answers::Warning;
pub use book::Ledger;
pub use entry::{Dispute, State, TrackedFinding};
pub use terms::{MayClose, Statement, Terms};
pub use title::Title;
