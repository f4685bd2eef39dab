//! Reads the project's rules from the commit that the configuration comes from, and never from the branch.

use std::collections::{HashSet, VecDeque};

use anyhow::{Result, bail};

use super::rule_file::{self, folder_of, resolve};
use crate::git::CommitTree;
use crate::model::{Config, Globs, Guideline, USUAL_GUIDELINES, globs};
use crate::text::{Content, Unreadable};

const MOST_LINKS: usize = 8;

/// The configuration, knowing the files that guidelines link to or import. The usual ones always
/// count: hosted bots and coding agents obey them, whether or not a gate lists them.
pub fn with_imports<'a>(
    config: &Config,
    tree: &CommitTree,
    changed: impl Iterator<Item = &'a String>,
) -> Result<Config> {
    let mut listed: Vec<_> = config.guidelines().cloned().collect();
    listed.extend(USUAL_GUIDELINES.map(String::from));
    let found = above(tree, &listed, changed)?;
    Ok(Config {
        imported_guidelines: found.into_iter().map(|file| file.real_path).collect(),
        ..config.clone()
    })
}

/// Those of the `listed` files and globs that may apply to these changed files, and what they import.
pub fn above<'a>(
    tree: &CommitTree,
    listed: &[String],
    changed: impl Iterator<Item = &'a String>,
) -> Result<Vec<Guideline>> {
    // Only the folders above a changed file are searched, so the size of the tree costs nothing.
    let mut above = HashSet::from([""]);
    for path in changed {
        above.extend(path.match_indices('/').map(|(end, _)| &path[..=end]));
    }
    let enters = |folder: &str| above.contains(rule_file::folder_ruled(folder));
    gather(tree, listed, enters)
}

/// Reads the files that are listed, and those that they import. `enters` says which folders to search.
pub fn gather(
    tree: &CommitTree,
    listed: &[String],
    enters: impl Fn(&str) -> bool,
) -> Result<Vec<Guideline>> {
    if listed.is_empty() {
        return Ok(Vec::new());
    }
    let found = find(tree, listed, enters)?;
    let paths: Vec<_> = found.iter().map(|file| file.path.as_str()).collect();
    let contents = tree.store.files(tree.commit, &paths)?;
    let mut waiting: VecDeque<_> = found.into_iter().zip(contents).collect();

    let mut guidelines = Vec::new();
    let mut imported = HashSet::new();
    while let Some((mut file, content)) = waiting.pop_front() {
        let text = match follow_links(tree, &mut file.real_path, content)? {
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
            let Some((path, content)) = import(tree, &file, target)? else {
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
fn import(tree: &CommitTree, from: &Guideline, target: &str) -> Result<Option<(String, Content)>> {
    for folder in [folder_of(&from.real_path), &from.folder] {
        if let Some(path) = resolve(folder, target)
            && let Some(content) = tree.store.file(tree.commit, &path)?
        {
            return Ok(Some((path, content)));
        }
    }
    Ok(None)
}

/// With no text yet.
fn find(
    tree: &CommitTree,
    listed: &[String],
    enters: impl Fn(&str) -> bool,
) -> Result<Vec<Guideline>> {
    let names: Vec<_> = listed.iter().map(String::as_str).collect();
    let present = tree.store.files(tree.commit, &names)?;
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
    for path in tree.store.files_in(tree.commit, enters)? {
        if patterns.matches(&path) && !listed.contains(&path) {
            found.push(Guideline::at(&path, rule_file::folder_ruled(&path)));
        }
    }
    Ok(found)
}

/// The text of the file that `path` is or leads to, or why there is none. It moves `path` to that file.
fn follow_links(
    tree: &CommitTree,
    path: &mut String,
    mut content: Option<Content>,
) -> Result<Result<String, String>> {
    for _ in 0..MOST_LINKS {
        let target = match content {
            Some(Ok(source)) => return Ok(Ok(source.text().into())),
            Some(Err(Unreadable::Symlink)) => tree.store.link_target(tree.commit, path)?,
            Some(Err(cause)) => return Ok(Err(cause.diagnostic(path).message)),
            None => None,
        };
        let Some(next) = target.and_then(|target| resolve(folder_of(path), &target)) else {
            break;
        };
        content = tree.store.file(tree.commit, &next)?;
        *path = next;
    }
    Ok(Err(format!(
        "it leads to no file of {}, where the configuration is",
        tree.commit.short()
    )))
}
