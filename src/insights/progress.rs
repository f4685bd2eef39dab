//! The bar that a long run shows.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// It is drawn only if standard error is a terminal.
pub fn progress(noun: &'static str, total: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {pos} of {len} {msg} ({elapsed})")
        .expect("a fixed template is valid");
    ProgressBar::new(total as u64)
        .with_style(style)
        .with_message(noun)
        .with_finish(ProgressFinish::AndClear)
}
