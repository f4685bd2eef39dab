//! Where a recorded review goes.

use std::path::Path;

use anyhow::{Result, bail, ensure};

use crate::formats::parse_file;
use crate::git::Local;
use crate::model::{Config, Format, GateSpec, Key, PathKind, file_name};
use crate::pull::Workspace;
use crate::system::files;

/// The first that belongs to the lifecycle and holds nothing but a review: the answer's own `name`,
/// the latest file, a new one.
pub fn choose(
    workspace: &Workspace,
    key: &Key,
    latest: Option<&str>,
    name: Option<&str>,
) -> Result<String> {
    let config = &workspace.opened.config;
    let spec = workspace.opened.spec(&key.gate)?;
    let local = workspace.checkout()?;
    let stem = match &key.plan {
        Some(plan) => plan.to_string(),
        None => format!("review-{}", branch_as_file_name(workspace)),
    };
    let is_free = |path: &str| {
        local.root.join(path).symlink_metadata().is_err() || holds_review(local, spec, path)
    };
    let chosen = candidates(spec, &stem, latest, name)
        .into_iter()
        .find(|path| belongs(config, key, path) && is_free(path));
    let Some(path) = chosen else {
        bail!(
            "the `artifacts` of {0} match no free name that `record` can give. Add \".reviews/{0}/**\" to them",
            key.gate
        );
    };
    ensure_committable(local, &path)?;
    Ok(path)
}

fn branch_as_file_name(workspace: &Workspace) -> String {
    let head = workspace.opened.info.head.short();
    let branch = workspace.branch.as_deref().unwrap_or(head);
    let plain = |c: char| {
        if c.is_alphanumeric() || c == '_' {
            c
        } else {
            '-'
        }
    };
    branch.chars().take(60).map(plain).collect()
}

/// The best first. A new file is named after `stem`.
fn candidates(
    spec: &GateSpec,
    stem: &str,
    latest: Option<&str>,
    name: Option<&str>,
) -> Vec<String> {
    let ending = match spec.format {
        Format::Outcome => ".md",
        Format::Findings => ".json",
        Format::Panel => "",
    };
    let mut folders = vec![format!(".reviews/{}", spec.name)];
    folders.extend_from_slice(spec.artifacts.roots());
    let in_each_folder = |name: &str| -> Vec<String> {
        let path = |folder| format!("{folder}/{name}").trim_start_matches('/').into();
        folders.iter().map(path).collect()
    };

    let mut candidates = Vec::new();
    if let Some(name) = name {
        if let Some(latest) = latest.filter(|latest| file_name(latest) == name) {
            candidates.push(latest.into());
        }
        candidates.extend(in_each_folder(name));
    }
    candidates.extend(latest.map(String::from));
    candidates.extend(in_each_folder(&format!("{stem}{ending}")));
    // `artifacts` may name one file.
    candidates.extend_from_slice(spec.artifacts.roots());
    for number in 2..10 {
        candidates.extend(in_each_folder(&format!("{stem}-{number}{ending}")));
    }
    candidates
}

fn ensure_committable(local: &Local, path: &str) -> Result<()> {
    // The path comes from the pull request, and must not lead out of the repository.
    let mut above = Path::new(path)
        .ancestors()
        .skip(1)
        .filter(|folder| !folder.as_os_str().is_empty());
    ensure!(
        !above.any(|folder| local.root.join(folder).is_symlink()),
        "{path} is behind a symlink. Put a real folder in its place"
    );
    ensure!(
        !local.would_ignore(path)?,
        "git ignores {path}, so it would never be committed. Take it out of .gitignore"
    );
    Ok(())
}

/// Whether what is at `path` is a review or an attempt at one, and not somebody's notes.
pub fn holds_review(local: &Local, spec: &GateSpec, path: &str) -> bool {
    let file = local.root.join(path);
    if spec.format == Format::Panel {
        return file.is_dir() && !file.is_symlink();
    }
    files::read(&file).is_ok_and(|content| parse_file(spec.format, content, path).is_attempt())
}

fn belongs(config: &Config, key: &Key, path: &str) -> bool {
    match config.kind_of(path) {
        PathKind::Review(found) => found == *key,
        PathKind::Run { gate, name, .. } => gate == key.gate && name.is_empty(),
        PathKind::Retired(_) | PathKind::Ignored | PathKind::Work => false,
    }
}
