//! Where review files are looked for, and those that lie elsewhere.

use crate::formats::outcome;
use crate::history::PullRequestFacts;
use crate::model::{Code, Config, Diagnostic};

/// The globs in which reviews are looked for.
pub fn searched(config: &Config) -> Vec<String> {
    let gates = config.gates().filter(|spec| spec.is_in_files());
    let globs = gates.flat_map(|spec| spec.artifacts.patterns());
    globs.cloned().collect()
}

/// Warnings for verdicts in files that no gate watches.
pub fn strays(pr: &PullRequestFacts) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for (path, content) in &pr.history.changed {
        if let Some(Ok(source)) = content
            && pr.config.is_stray(path)
            && let Some(fence) = outcome::Markdown::parse(source.clone()).fences().next()
        {
            let message = "this file holds a review, but belongs to no gate";
            let warning = Diagnostic::warning(Code::Unwatched, message).in_file(path);
            warnings.push(source.locate(warning, fence));
        }
    }
    warnings
}
