//! Where a recorded review goes.

use std::path::Path;

use anyhow::{Result, bail, ensure};

use crate::formats::parse_file;
use crate::git::Local;
use crate::model::{Config, Format, GateSpec, Key, PathKind, Plan, file_name};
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
    let (config, spec) = (&workspace.opened.config, workspace.opened.spec(&key.gate)?);
    let local = workspace.checkout()?;
    let branch = workspace
        .branch
        .as_deref()
        .unwrap_or(workspace.opened.info.head.short());
    let branch: String = branch
        .chars()
        .take(60)
        .map(|c| {
            if c.is_alphanumeric() || c == '_' {
                c
            } else {
                '-'
            }
        })
        .collect();
    let stem = key
        .plan
        .as_ref()
        .map_or(format!("review-{branch}"), Plan::to_string);
    let ending = match spec.format {
        Format::Outcome => ".md",
        Format::Findings => ".json",
        Format::Panel => "",
    };
    let own = format!(".reviews/{}", key.gate);
    let within = |name: &str| {
        let folders = [&own].into_iter().chain(spec.artifacts.roots());
        folders
            .map(|folder| {
                format!("{folder}/{name}")
                    .trim_start_matches('/')
                    .to_owned()
            })
            .collect::<Vec<_>>()
    };
    let mut candidates = Vec::from_iter(
        latest
            .filter(|latest| name == Some(file_name(latest)))
            .map(String::from),
    );
    candidates.extend(name.map(within).unwrap_or_default());
    candidates.extend(latest.map(String::from));
    candidates.extend(within(&format!("{stem}{ending}")));
    candidates.extend(spec.artifacts.roots().iter().cloned());
    candidates.extend((2..10).flat_map(|number| within(&format!("{stem}-{number}{ending}"))));
    let is_free = |path: &str| {
        local.root.join(path).symlink_metadata().is_err() || holds_review(local, spec, path)
    };
    let Some(path) = candidates
        .into_iter()
        .find(|path| belongs(config, key, path) && is_free(path))
    else {
        bail!(
            "the `artifacts` of {} match no free name that `record` can give. Add \"{own}/**\" to them",
            key.gate
        );
    };
    // The path comes from the pull request, and must not lead out of the repository.
    let mut above = Path::new(&path)
        .ancestors()
        .skip(1)
        .filter(|folder| !folder.as_os_str().is_empty());
    ensure!(
        !above.any(|folder| local.root.join(folder).is_symlink()),
        "{path} is behind a symlink. Put a real folder in its place"
    );
    ensure!(
        !local.would_ignore(&path)?,
        "git ignores {path}, so it would never be committed. Take it out of .gitignore"
    );
    Ok(path)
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
