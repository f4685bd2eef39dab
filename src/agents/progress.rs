//! Who is at work, and for how long. It is drawn only if standard error is a terminal, and a log gets the notes.

use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

use super::job::Job;
use crate::system::console;
use crate::text::untrusted;

pub struct Progress(MultiProgress);

fn prefix(job: &Job) -> String {
    job.label
        .as_ref()
        .map(|label| format!("{label}: "))
        .unwrap_or_default()
}

impl Progress {
    pub fn new() -> Self {
        Self(MultiProgress::new())
    }

    /// The line goes away when it is dropped.
    pub fn show(&self, job: &Job) -> ProgressBar {
        let style = ProgressStyle::with_template("{spinner} {prefix}{msg} ({elapsed_precise})");
        let line = ProgressBar::hidden()
            .with_style(style.expect("a fixed template is valid"))
            .with_prefix(prefix(job))
            .with_finish(ProgressFinish::AndClear);
        let line = self.0.add(line);
        if !self.0.is_hidden() {
            line.enable_steady_tick(Duration::from_millis(120));
        }
        line
    }

    /// A line that stays.
    pub fn note(&self, job: &Job, words: &str) {
        self.0
            .suspend(|| console::complain(&format!("{}{}\n", prefix(job), untrusted::line(words))));
    }
}
