//! Review files and run folders on disk.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::signals::uninterrupted;
use crate::formats::panel::Member;
use crate::model::limits;
use crate::text::{Content, Source, Unreadable};

pub fn name(path: &Path) -> String {
    path.to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}

/// Reads no more than `most` bytes and one. `-` is standard input.
pub fn read_up_to(path: &Path, most: usize) -> Result<Content> {
    let read = || {
        let from: Box<dyn Read> = if path.as_os_str() == "-" {
            Box::new(std::io::stdin())
        } else {
            Box::new(File::open(path)?)
        };
        let mut bytes = Vec::new();
        from.take(most as u64 + 1).read_to_end(&mut bytes)?;
        std::io::Result::Ok(bytes)
    };
    let bytes = read().with_context(|| format!("cannot read {}", path.display()))?;
    Ok(if bytes.len() > most {
        Err(Unreadable::TooLarge)
    } else {
        Source::decode(&bytes)
    })
}

/// A file as git would see it.
pub fn read(path: &Path) -> Result<Content> {
    if path.is_symlink() {
        Ok(Err(Unreadable::Symlink))
    } else {
        read_up_to(path, limits::FILE_BYTES)
    }
}

/// The files of a run folder that count, by their path within it. Stops just past the limit.
fn list_run(folder: &Path) -> Result<Vec<(String, PathBuf)>> {
    let mut files = Vec::new();
    for (inner, most) in [("", usize::MAX), ("reviews/", limits::PANEL_REVIEWS + 1)] {
        let path = folder.join(inner.trim_end_matches('/'));
        if !path.is_dir() || path.is_symlink() {
            continue;
        }
        let entries = fs::read_dir(&path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let entries = entries.with_context(|| format!("cannot read {}", path.display()))?;
        let named = entries.iter().map(|entry| {
            (
                format!("{inner}{}", entry.file_name().to_string_lossy()),
                entry.path(),
            )
        });
        files.extend(
            named
                .filter(|(name, path)| Member::of(name).is_some() && !path.is_dir())
                .take(most),
        );
    }
    Ok(files)
}

pub fn read_run(folder: &Path) -> Result<BTreeMap<String, Content>> {
    let files = list_run(folder)?
        .into_iter()
        .map(|(name, path)| Ok((name, read(&path)?)));
    let files = files.collect::<Result<BTreeMap<_, _>>>()?;
    ensure!(
        !files.is_empty(),
        "{} is no panel run: it has neither reviews/<id>.json nor synthesis.json. For other gates, name the files",
        folder.display()
    );
    Ok(files)
}

/// Writes under a temporary name and then renames, so that no reader sees half of the file.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        let folder = path.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        file.write_all(bytes)?;
        file.persist(path).map(drop).map_err(|error| error.error)
    };
    uninterrupted(write).with_context(|| format!("cannot write {}", path.display()))
}

/// Puts these files in place of a panel's run. Its prompt, logs and notes stay.
pub fn write_run(folder: &Path, files: &BTreeMap<String, String>) -> Result<()> {
    let old = if folder.is_dir() {
        list_run(folder)?
    } else {
        Vec::new()
    };
    for (name, text) in files {
        ensure!(
            !folder.join("reviews").is_symlink() && !folder.is_symlink(),
            "{} is behind a symlink",
            folder.display()
        );
        write(&folder.join(name), text.as_bytes())?;
    }
    for (name, path) in &old {
        if !files.contains_key(name) {
            fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
    }
    Ok(())
}

/// Without links. Windows would give one with a prefix that few programs take.
pub fn real_path(path: &Path) -> std::io::Result<PathBuf> {
    if cfg!(unix) {
        path.canonicalize()
    } else {
        std::path::absolute(path)
    }
}

/// Makes a symbolic link at `path`.
pub fn link(target: &Path, path: &Path) -> std::io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, path);
    #[cfg(windows)]
    return std::os::windows::fs::symlink_dir(target, path);
}

/// Removes whatever is at `path`, if anything. It follows no link.
pub fn remove(path: &Path) -> Result<()> {
    let removed = match path.symlink_metadata() {
        Err(_) => Ok(()),
        Ok(about) if about.is_dir() => fs::remove_dir_all(path).or_else(|_| {
            unlock(path);
            fs::remove_dir_all(path)
        }),
        Ok(_) => fs::remove_file(path),
    };
    removed.with_context(|| format!("cannot remove {}", path.display()))
}

/// Go's modules and the kernel's overlays are in folders that their owner may not write to.
fn unlock(folder: &Path) {
    #[cfg(unix)]
    let _ = fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700));
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            unlock(&entry.path());
        }
    }
}
