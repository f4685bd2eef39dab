//! Reads the project's rules from the commit that the configuration comes from, and never from the branch.

use std::collections::{HashSet, VecDeque};

use anyhow::{Result, bail};

use crate::model::words::regex;
use crate::model::{Globs, Guideline, globs};
use crate::pull::OpenedPullRequest;
use crate::system::console;
use crate::text::{Content, Unreadable, untrusted};

/// What is in this folder is about the whole repository.
const EVERYWHERE: &str = ".github/";
const MOST_LINKS: usize = 8;

/// Those of the `listed` files and globs that may apply to these changed files.
pub fn read<'a>(
    opened: &OpenedPullRequest,
    listed: &[String],
    changed: impl Iterator<Item = &'a String>,
) -> Result<Vec<Guideline>> {
    // Only the folders above a changed file are searched, so the size of the tree costs nothing.
    let above: HashSet<_> = changed
        .flat_map(|path| path.match_indices('/').map(|(end, _)| &path[..=end]))
        .collect();
    let mut guidelines = gather(opened, listed, |folder| {
        above.contains(folder) || folder.starts_with(EVERYWHERE)
    })?;
    guidelines.retain(|guideline| !guideline.text.is_empty());
    Ok(guidelines)
}

/// Every file that the rules of any folder come from, through links and imports too.
pub fn all_paths(opened: &OpenedPullRequest, listed: &[String]) -> Result<Vec<String>> {
    Ok(gather(opened, listed, |_| true)?
        .into_iter()
        .map(|guideline| guideline.real_path)
        .collect())
}

fn gather(
    opened: &OpenedPullRequest,
    listed: &[String],
    enters: impl Fn(&str) -> bool,
) -> Result<Vec<Guideline>> {
    if listed.is_empty() {
        return Ok(Vec::new());
    }
    let found = find(opened, listed, enters)?;
    let contents = opened.store.files(
        &opened.trusted,
        &Vec::from_iter(found.iter().map(|file| file.path.as_str())),
    )?;
    let mut waiting: VecDeque<_> = found.into_iter().zip(contents).collect();
    let (mut guidelines, mut imported) = (Vec::new(), HashSet::new());
    while let Some((file, content)) = waiting.pop_front() {
        let (real_path, text) = match follow_links(opened, &file.path, content)? {
            Ok(found) => found,
            Err(why) if file.is_named => bail!("cannot use the guideline {}: {why}", file.path),
            Err(why) => {
                console::complain(&format!(
                    "warning: the guideline {} is left out: {why}\n",
                    untrusted::line(&file.path)
                ));
                continue;
            }
        };
        // A reviewer that opened an import itself would get the branch's version.
        let mut kept = String::new();
        for line in without_front_matter(&text).split_inclusive('\n') {
            let path = line
                .trim()
                .strip_prefix('@')
                .and_then(|target| resolve(&real_path, target));
            let content = path
                .as_ref()
                .map(|path| opened.store.file(&opened.trusted, path))
                .transpose()?
                .flatten();
            let (Some(path), Some(_)) = (path, &content) else {
                kept += line;
                continue;
            };
            if imported.insert((file.folder.clone(), path.clone())) {
                waiting.push_back((
                    Guideline {
                        path,
                        is_named: false,
                        ..file.clone()
                    },
                    content,
                ));
            }
        }
        guidelines.push(Guideline {
            text: kept.trim().into(),
            real_path,
            ..file
        });
    }
    Ok(guidelines)
}

/// With no text yet.
fn find(
    opened: &OpenedPullRequest,
    listed: &[String],
    enters: impl Fn(&str) -> bool,
) -> Result<Vec<Guideline>> {
    let guideline = |path: &str, folder: &str, is_named| Guideline {
        path: path.into(),
        real_path: path.into(),
        folder: folder.into(),
        is_named,
        text: String::new(),
    };
    // A file may have brackets in its name.
    let present = opened.store.files(
        &opened.trusted,
        &Vec::from_iter(listed.iter().map(String::as_str)),
    )?;
    let (named, patterns): (Vec<_>, Vec<_>) = listed
        .iter()
        .zip(present)
        .partition(|(name, file)| file.is_some() || !globs::is_glob(name));
    let mut found: Vec<_> = named
        .iter()
        .map(|(name, _)| guideline(name, "", true))
        .collect();
    if patterns.is_empty() {
        return Ok(found);
    }
    let patterns = Globs::new(
        patterns
            .into_iter()
            .map(|(pattern, _)| pattern.clone())
            .collect(),
    );
    let files = opened.store.files_in(&opened.trusted, enters)?;
    for path in files
        .iter()
        .filter(|path| patterns.matches(path) && !listed.contains(path))
    {
        found.push(guideline(
            path,
            if path.starts_with(EVERYWHERE) {
                ""
            } else {
                folder_of(path)
            },
            false,
        ));
    }
    Ok(found)
}

fn folder_of(path: &str) -> &str {
    path.rfind('/').map_or("", |end| &path[..=end])
}

/// The path and the text of the file that it is or leads to, or why there is none.
fn follow_links(
    opened: &OpenedPullRequest,
    path: &str,
    mut content: Option<Content>,
) -> Result<Result<(String, String), String>> {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        let target = match content {
            Some(Ok(source)) => return Ok(Ok((path, source.text().into()))),
            Some(Err(Unreadable::Symlink)) => opened.store.link_target(&opened.trusted, &path)?,
            Some(Err(cause)) => return Ok(Err(cause.diagnostic(&path).message)),
            None => None,
        };
        let Some(next) = target.and_then(|target| resolve(&path, &target)) else {
            break;
        };
        (content, path) = (opened.store.file(&opened.trusted, &next)?, next);
    }
    Ok(Err(format!(
        "it leads to no file of {}, where the configuration is",
        opened.trusted.short()
    )))
}

/// `target` as seen from the file at `path`. `None` if it leaves the repository.
fn resolve(path: &str, target: &str) -> Option<String> {
    let mut names: Vec<_> = folder_of(path).split_terminator('/').collect();
    for name in target.split('/') {
        match name {
            "" => return None,
            "." => {}
            ".." => drop(names.pop()?),
            _ => names.push(name),
        }
    }
    Some(names.join("/"))
}

/// A rule between two horizontal lines is no front matter, so that must start with a key.
fn without_front_matter(text: &str) -> &str {
    let front_matter = regex!(r"(?s)\A---[ \t]*\n(?:[\w-]+:.*?\n)?---[ \t]*(?:\n|\z)").find(text);
    &text[front_matter.map_or(0, |found| found.end())..]
}
