//! What did the gate, or a bot, do on the closed pull requests?

mod figures;
mod groups;
mod report;

pub use groups::Stats;
