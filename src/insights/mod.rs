//! What a reviewer catches and costs: `backtest` before the gate is on, `stats` after, and `learn` for the next time.

pub mod backtest;
pub mod closed;
pub mod learn;
mod progress;
pub mod stats;
mod summary;
mod sums;
