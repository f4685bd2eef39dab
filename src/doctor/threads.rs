//! Whether the gate's own threads can hold up a pull request that it passes.

use super::facts::Facts;
use super::note::Note;

pub fn check(facts: &Facts) -> Vec<Note> {
    let settings = &facts.settings;
    let config = &facts.setup.config;
    // Rules that cannot be read have their note under `required-status`.
    let (Ok(rulesets), true) = (&settings.rulesets, facts.setup.has_posted_gate()) else {
        return Vec::new();
    };
    match &settings.classic_needs_resolved {
        _ if rulesets.needs_resolved => {}
        Ok(true) => {}
        Err(unseen) if !config.resolve_threads && settings.classic_protection.is_ok() => {
            return vec![unseen.note("whether conversations must be resolved")];
        }
        _ => return Vec::new(),
    }
    // Whether its jobs may is a matter of `permissions`.
    if config.resolve_threads {
        return vec![Note::fine(
            "Conversations must be resolved, and the gate resolves its own once it passes.",
        )];
    }
    let note = Note::problem(
        "Conversations must be resolved before a merge, so the gate's own threads hold up a pull request that it passes.",
        "Set `resolve_threads = true` at the top of the configuration, and give each job that runs the action `contents: write`.",
    );
    vec![note.at(&config.path, None)]
}
