//! What did the gate, or a bot, do on the closed pull requests?

mod figures;
mod groups;
mod report;
mod reverts;

pub use groups::Stats;
pub use reverts::mark_reverted;
