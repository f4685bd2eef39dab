//! The settings that let more merge than their defaults would.

use super::note::{Note, distinct};
use super::setup::Setup;
use crate::config;
use crate::model::words::series;
use crate::model::{
    Config, Exhausted, GateSpec, Late, ReviewSource, Severity, Stale, UPDATERS, globs,
    review_folders,
};
use crate::text::escape::code;

/// A key, with the tables that it is in, and what its value lets through.
type Lax = (Vec<String>, String);

pub fn check(setup: &Setup) -> Vec<Note> {
    let config = &setup.config;
    let Some(text) = setup.texts.get(&config.path) else {
        return Vec::new();
    };
    if !config.errors.is_empty() {
        return Vec::new();
    }
    let mut found = top_level(config);
    found.extend(config.gates().flat_map(of_gate));

    let mut notes = Vec::new();
    for (keys, effect) in found {
        let mut keys: Vec<_> = keys.iter().map(String::as_str).collect();
        // A gate inherits this one.
        if keys.ends_with(&["stale"]) && config::line_of(text, &keys).is_none() {
            keys = vec!["stale"];
        }
        let Some(line) = config::line_of(text, &keys) else {
            continue;
        };
        let message = format!(
            "{} is laxer than its default: {effect}.",
            code(&keys.join("."))
        );
        let note = Note::warning(message, "Delete that setting, unless you mean it.");
        notes.push(note.at(&config.path, line));
    }
    distinct(notes)
}

fn top_level(config: &Config) -> Vec<Lax> {
    let default = Config::absent(&config.path);
    let mut found = Vec::new();
    let mut warn = |key: &str, effect: &str| {
        found.push((key.split('.').map(String::from).collect(), effect.into()));
    };
    if config.advisory {
        warn("advisory", "nothing is blocked");
    }
    let unheld = default
        .hold
        .iter()
        .filter(|word| !config.hold.contains(word));
    if let Some(unheld) = listed(unheld, "or") {
        warn(
            "hold",
            &format!("a deferred {unheld} finding merges without a maintainer"),
        );
    }
    let is_updater = |login: &str| {
        UPDATERS
            .iter()
            .any(|known| known.eq_ignore_ascii_case(login))
    };
    let authors = config
        .exempt_authors
        .0
        .iter()
        .filter(|login| !is_updater(login));
    if let Some(authors) = listed(authors, "and") {
        warn(
            "exempt_authors",
            &format!("{authors} can change `exempt_paths` with no review"),
        );
    }
    // Read as a path, a glob that is narrower than the default is matched by it.
    let is_manifest = |glob: &String| {
        default.exempt_paths.patterns().contains(glob) || default.exempt_paths.matches(glob)
    };
    let exempt = config.exempt_paths.patterns().iter();
    let beyond = exempt.filter(|glob| !glob.starts_with('!') && !is_manifest(glob));
    if let Some(beyond) = listed(beyond, "and") {
        warn(
            "exempt_paths",
            &format!("an exempt author can change {beyond} with no review"),
        );
    }
    if let Some(branches) = listed(config.exempt_branches.patterns(), "or") {
        warn(
            "exempt_branches",
            &format!("a pull request from {branches} is not judged"),
        );
    }
    let folders = review_folders(&config.gates);
    let is_inside = |root: &String| folders.iter().any(|folder| globs::is_within(root, folder));
    if !config.ignore.roots().iter().all(is_inside) {
        warn(
            "ignore",
            "files outside the review folders can change with no review",
        );
    }
    if config.decisions.allow_author == Some(true) {
        let effect = "an author, or an agent with their token, can dismiss their own blockers";
        warn("decisions.allow_author", effect);
    }
    if config.decisions.allow_apps {
        warn(
            "decisions.allow_apps",
            "an agent that comments in a maintainer's name decides",
        );
    }
    found
}

fn of_gate(spec: &GateSpec) -> Vec<Lax> {
    let default = GateSpec::new(spec.name.clone(), spec.source.clone(), Some(spec.format)).policy;
    let policy = &spec.policy;
    let mut found = Vec::new();
    let mut warn = |key: &str, effect: &str| {
        found.push((
            vec!["gates".into(), spec.name.to_string(), key.into()],
            effect.into(),
        ));
    };
    if !policy.required {
        warn("required", "a change merges without this review");
    }
    if policy.stale != Stale::Block && default.stale == Stale::Block {
        warn(
            "stale",
            "code that changes after an approval merges with no review",
        );
    }
    if policy.block.is_worse_than(default.block) {
        warn(
            "block",
            &format!("a `{}` finding does not block", default.block),
        );
    }
    if policy.late == Late::Defer {
        warn(
            "late",
            "a new blocker in a file that was reviewed before does not block",
        );
    }
    if policy.exhausted == Exhausted::Close && default.exhausted == Exhausted::Ask {
        warn(
            "exhausted",
            "once the rounds are used up, open blockers merge",
        );
    }
    if let ReviewSource::Hosted { unrated, .. } = spec.source
        && Severity::High.is_worse_than(unrated)
    {
        warn(
            "unrated",
            &format!("a finding that the bot does not rate is only `{unrated}`"),
        );
    }
    if spec.guidelines().is_empty() {
        warn(
            "guidelines",
            "the reviewer is told none of the project's rules",
        );
    }
    found
}

/// `None` if there are none.
fn listed<'a>(words: impl IntoIterator<Item = &'a String>, last: &str) -> Option<String> {
    let text = series(words.into_iter().map(|word| code(word)), last);
    (!text.is_empty()).then_some(text)
}
