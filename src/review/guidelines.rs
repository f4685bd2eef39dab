//! The project's rules for a prompt, and a warning of those that it lacks.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::model::words::some_of;
use crate::model::{Guideline, limits};
use crate::output::prompt::Task;
use crate::pull::{OpenedPullRequest, guidelines};
use crate::system::console;
use crate::text::untrusted;

/// Of the guidelines that a review names as left out.
const MOST_NAMED: usize = 20;

/// Those of the `listed` files and globs that may apply to these changed files.
pub fn read<'a>(
    opened: &OpenedPullRequest,
    listed: &[String],
    changed: impl Iterator<Item = &'a String>,
) -> Result<Vec<Guideline>> {
    let mut guidelines = guidelines::above(&opened.trusted_tree(), listed, changed)?;
    guidelines.retain(|guideline| !guideline.text.is_empty() || guideline.fault.is_some());
    Ok(guidelines)
}

/// Every file that the rules of any folder come from, through links and imports too.
pub fn all_paths(opened: &OpenedPullRequest, listed: &[String]) -> Result<Vec<String>> {
    let all = guidelines::gather(&opened.trusted_tree(), listed, |_| true)?;
    Ok(all
        .into_iter()
        .map(|guideline| guideline.real_path)
        .collect())
}

/// Warns of the guidelines that apply to one of these prompts and are not in it, and returns their paths.
pub fn warn_of_left_out<'a>(tasks: impl Iterator<Item = &'a Task<'a>>) -> Vec<String> {
    let mut unreadable = BTreeSet::new();
    let mut too_long = BTreeSet::new();
    for task in tasks {
        for guideline in task.rules().left_out {
            let path = untrusted::line(&guideline.path);
            match &guideline.fault {
                Some(why) => unreadable.insert((path, why)),
                None => too_long.insert(path),
            };
        }
    }
    for (path, why) in &unreadable {
        console::complain(&format!(
            "warning: the guideline {path} is left out: {why}\n"
        ));
    }
    let too_long = Vec::from_iter(too_long);
    if !too_long.is_empty() {
        console::complain(&format!(
            "warning: the guidelines come to more than {} KiB, so these are left out: {}\n",
            limits::GUIDELINE_BYTES >> 10,
            some_of(&too_long, MOST_NAMED)
        ));
    }
    let paths = unreadable.into_iter().map(|(path, _)| path).chain(too_long);
    paths.take(MOST_NAMED).collect()
}
