//! The panel format: several reviewers' JSON answers, and one synthesis of them.

mod format;
mod opinions;
mod reply;
mod run;
mod writer;

pub use format::ReplyKind;
pub use reply::Reply;
pub use run::{Member, Run, synthesis_review};
pub use writer::{Absence, RunWriter};
