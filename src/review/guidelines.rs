//! Reads the project's rules from the commit that the configuration comes from, and never from the branch.

use std::collections::{BTreeSet, HashSet, VecDeque};

use anyhow::{Result, bail};

use super::rule_file::{self, folder_of, resolve};
use crate::model::words::some_of;
use crate::model::{Globs, Guideline, globs, limits};
use crate::output::prompt::Task;
use crate::pull::OpenedPullRequest;
use crate::system::console;
use crate::text::{Content, Unreadable, untrusted};

const MOST_LINKS: usize = 8;
/// Of the guidelines that a review names as left out.
const MOST_NAMED: usize = 20;

/// Those of the `listed` files and globs that may apply to these changed files.
pub fn read<'a>(
    opened: &OpenedPullRequest,
    listed: &[String],
    changed: impl Iterator<Item = &'a String>,
) -> Result<Vec<Guideline>> {
    // Only the folders above a changed file are searched, so the size of the tree costs nothing.
    let mut above = HashSet::from([""]);
    for path in changed {
        above.extend(path.match_indices('/').map(|(end, _)| &path[..=end]));
    }
    let enters = |folder: &str| above.contains(rule_file::folder_ruled(folder));
    let mut guidelines = gather(opened, listed, enters)?;
    guidelines.retain(|guideline| !guideline.text.is_empty() || guideline.fault.is_some());
    Ok(guidelines)
}

/// Every file that the rules of any folder come from, through links and imports too.
pub fn all_paths(opened: &OpenedPullRequest, listed: &[String]) -> Result<Vec<String>> {
    let all = gather(opened, listed, |_| true)?;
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

/// Reads the files that are listed, and those that they import. `enters` says which folders to search.
fn gather(
    opened: &OpenedPullRequest,
    listed: &[String],
    enters: impl Fn(&str) -> bool,
) -> Result<Vec<Guideline>> {
    if listed.is_empty() {
        return Ok(Vec::new());
    }
    let found = find(opened, listed, enters)?;
    let paths: Vec<_> = found.iter().map(|file| file.path.as_str()).collect();
    let contents = opened.store.files(&opened.trusted, &paths)?;
    let mut waiting: VecDeque<_> = found.into_iter().zip(contents).collect();

    let mut guidelines = Vec::new();
    let mut imported = HashSet::new();
    while let Some((mut file, content)) = waiting.pop_front() {
        let text = match follow_links(opened, &mut file.real_path, content)? {
            Ok(text) => text,
            Err(why) if file.is_named => bail!("cannot use the guideline {}: {why}", file.path),
            Err(why) => {
                file.fault = Some(why);
                guidelines.push(file);
                continue;
            }
        };
        let (front_matter, body) = rule_file::split_front_matter(&text);
        if !file.is_named
            && let Some(globs) = rule_file::globs(front_matter)
        {
            file.globs = Some(globs);
        }
        // A reviewer that opened an import itself would get the branch's version.
        let mut followed = HashSet::new();
        for target in rule_file::imports(body) {
            let Some((path, content)) = import(opened, &file, target)? else {
                continue;
            };
            followed.insert(target);
            if imported.insert((file.area(), path.clone())) {
                let import = Guideline {
                    globs: file.globs.clone(),
                    ..Guideline::at(&path, &file.folder)
                };
                waiting.push_back((import, Some(content)));
            }
        }
        file.text = rule_file::without_import_lines(body, &followed);
        guidelines.push(file);
    }
    Ok(guidelines)
}

/// The file that `@target` means: beside the importing file, or else in the folder that that one rules.
fn import(
    opened: &OpenedPullRequest,
    from: &Guideline,
    target: &str,
) -> Result<Option<(String, Content)>> {
    for folder in [folder_of(&from.real_path), &from.folder] {
        if let Some(path) = resolve(folder, target)
            && let Some(content) = opened.store.file(&opened.trusted, &path)?
        {
            return Ok(Some((path, content)));
        }
    }
    Ok(None)
}

/// With no text yet.
fn find(
    opened: &OpenedPullRequest,
    listed: &[String],
    enters: impl Fn(&str) -> bool,
) -> Result<Vec<Guideline>> {
    let names: Vec<_> = listed.iter().map(String::as_str).collect();
    let present = opened.store.files(&opened.trusted, &names)?;
    let mut found = Vec::new();
    let mut patterns = Vec::new();
    for (name, file) in listed.iter().zip(present) {
        // A file may have brackets in its name.
        if file.is_none() && globs::is_glob(name) {
            patterns.push(name.clone());
        } else {
            found.push(Guideline {
                is_named: true,
                ..Guideline::at(name, "")
            });
        }
    }
    if patterns.is_empty() {
        return Ok(found);
    }
    let patterns = Globs::new(patterns);
    for path in opened.store.files_in(&opened.trusted, enters)? {
        if patterns.matches(&path) && !listed.contains(&path) {
            found.push(Guideline::at(&path, rule_file::folder_ruled(&path)));
        }
    }
    Ok(found)
}

/// The text of the file that `path` is or leads to, or why there is none. It moves `path` to that file.
fn follow_links(
    opened: &OpenedPullRequest,
    path: &mut String,
    mut content: Option<Content>,
) -> Result<Result<String, String>> {
    for _ in 0..MOST_LINKS {
        let target = match content {
            Some(Ok(source)) => return Ok(Ok(source.text().into())),
            Some(Err(Unreadable::Symlink)) => opened.store.link_target(&opened.trusted, path)?,
            Some(Err(cause)) => return Ok(Err(cause.diagnostic(path).message)),
            None => None,
        };
        let Some(next) = target.and_then(|target| resolve(folder_of(path), &target)) else {
            break;
        };
        content = opened.store.file(&opened.trusted, &next)?;
        *path = next;
    }
    Ok(Err(format!(
        "it leads to no file of {}, where the configuration is",
        opened.trusted.short()
    )))
}
