//! What a reviewer catches and costs: `backtest` before the gate is on, `stats` after, and `learn` for the next time.

pub mod backtest;
pub mod closed;
pub mod learn;
pub mod stats;
mod summary;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// It is drawn only if standard error is a terminal.
fn progress(noun: &'static str, total: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {pos} of {len} {msg} ({elapsed})")
        .expect("a fixed template is valid");
    ProgressBar::new(total as u64)
        .with_style(style)
        .with_message(noun)
        .with_finish(ProgressFinish::AndClear)
}

/// To a millionth of a dollar. An empty sum is not negative.
fn total(costs: impl Iterator<Item = f64>) -> f64 {
    (costs.fold(0.0, |sum, cost| sum + cost) * 1e6).round() / 1e6
}
