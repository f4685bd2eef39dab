//! The gate passes only if every changed line was in the prompt of a review that counted, or a maintainer accepted it.

use std::collections::HashSet;

use proptest::prelude::*;
use regex::Regex;

use super::parts::{POST, config, prompts, reviewer};
use crate::support::findings::{FILES, POSTED, answer, finding};
use crate::support::reviewers::prints;
use crate::support::{Pr, sampled};

const NAMES: [&str; 5] = ["a", "b", "c", "d", "e"];

#[derive(Clone, Debug)]
enum Step {
    /// Adds this many lines to a file.
    Push(usize, usize),
    Rename(usize),
    Rebase,
    /// The parts with these files fail, or stop, or report a defect that does not block.
    Review(Vec<(usize, usize)>),
    Decide(&'static str),
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        3 => (0..NAMES.len(), prop::sample::select(vec![1, 40, 130])).prop_map(|(file, lines)| Step::Push(file, lines)),
        1 => (0..NAMES.len()).prop_map(Step::Rename),
        1 => Just(Step::Rebase),
        6 => prop::collection::vec((0..NAMES.len(), 0..6_usize), 0..2).prop_map(Step::Review),
        1 => prop::sample::select(vec!["accept", "resume"]).prop_map(Step::Decide),
    ]
}

/// Every line of the change is unlike any other.
fn push(pr: &mut Pr, path: &str, lines: usize, written: &mut HashSet<String>) {
    let step = pr.step();
    let new: Vec<_> = (0..lines)
        .map(|line| format!("step {step} line {line};"))
        .collect();
    let before = std::fs::read_to_string(pr.root().join(path)).unwrap_or_default();
    pr.file(path, before + &new.join("\n") + "\n");
    written.extend(new);
}

/// The lines that a review has covered by this run: those of each part that answered, unless one stopped.
fn review(pr: &mut Pr, is_posted: bool, troubles: &[(&str, usize)]) -> Vec<String> {
    let stop =
        r#"{"summary": "", "findings": [], "stop": {"kind": "scope", "reason": "Too much."}}"#;
    let shell = |(file, kind): &(&str, usize)| match kind {
        0 => format!("touch \"$LAB/prompts/stopped\"\n{}", prints(stop)),
        1 => prints(answer(&[finding("Low", "A typo", file, 1)])),
        _ => "rm \"$p\"; exit 1".into(),
    };
    reviewer(
        pr,
        &Vec::from_iter(troubles.iter().map(|trouble| (trouble.0, shell(trouble)))),
    );
    if is_posted {
        pr.comment("/review-gate review").ask(&POST);
    } else {
        pr.ask(&["--pr", "1"]);
        pr.commit();
    }
    let has_stopped = std::fs::remove_file(pr.outside("prompts/stopped")).is_ok();
    let shown = prompts(pr).concat();
    let lines = Regex::new(r"step \d+ line \d+;").unwrap();
    lines
        .find_iter(if has_stopped { "" } else { &shown })
        .map(|line| line.as_str().into())
        .collect()
}

sampled! {
    cases = 20;

    fn no_line_passes_unseen(is_posted: bool, steps in prop::collection::vec(step(), 4..10)) {
        let mut pr = Pr::with_config(&config(if is_posted { POSTED } else { FILES }, "max_parts = 4"));
        let mut paths = NAMES.map(String::from);
        let mut written = HashSet::new();
        let mut seen = HashSet::new();
        paths[..3].iter().for_each(|path| push(&mut pr, path, 40, &mut written));
        pr.github();
        for step in steps {
            match step {
                Step::Push(file, lines) => push(&mut pr, &paths[file], lines, &mut written),
                Step::Rename(file) if pr.root().join(&paths[file]).exists() => {
                    pr.then(&["mv", &paths[file], &format!("{}x", paths[file])]).commit();
                    paths[file].push('x');
                }
                Step::Rename(_) | Step::Rebase => drop(pr.rebase()),
                Step::Review(troubles) => {
                    let troubles = Vec::from_iter(troubles.iter().map(|(file, kind)| (paths[*file].as_str(), *kind)));
                    seen.extend(review(&mut pr, is_posted, &troubles));
                }
                Step::Decide(verb) => {
                    if let Some(command) = pr.check().offer(verb) {
                        pr.comment(&command);
                        seen.extend(written.iter().filter(|_| verb == "accept").cloned());
                    }
                }
            }
            prop_assert!(pr.check().is_blocked() || written.is_subset(&seen), "{:?}", written.difference(&seen).next());
        }
    }
}
