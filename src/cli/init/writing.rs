//! Puts a file into the repository, and never over anybody's work.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use super::plan::File;
use crate::system::{console, files};

pub fn ensure_inside(root: &Path, name: &str) -> Result<()> {
    ensure!(
        !name.starts_with(".github/") || !root.join(".github").is_symlink(),
        ".github is a symlink, which GitHub does not follow. Put a real folder in its place"
    );
    let path = root.join(name);
    let mut folders = path.ancestors().skip(1);
    let nearest = folders.find_map(|folder| folder.canonicalize().ok());
    ensure!(
        nearest.is_some_and(|folder| folder.starts_with(root)),
        "a symlink on the way to {name} leads out of the repository"
    );
    Ok(())
}

/// Whether the file now has its text. One that is still one of the `drafts` is replaced.
pub fn write(root: &Path, file: &File, drafts: &[File]) -> Result<bool> {
    let name = &file.path;
    let path = root.join(name);
    let Ok(present) = path.symlink_metadata() else {
        files::write(&path, file.text.as_bytes())?;
        console::print(&format!("Wrote {name}\n"));
        return Ok(true);
    };
    // A checkout on Windows may have changed the line endings.
    let text = if path.is_file() {
        fs::read_to_string(&path)
            .unwrap_or_default()
            .replace("\r\n", "\n")
    } else {
        String::new()
    };
    if text == file.text {
        console::print(&format!("Kept {name}, which exists already\n"));
        return Ok(true);
    }
    let is_draft = drafts
        .iter()
        .any(|draft| draft.path == *name && draft.text == text);
    if is_draft && present.is_file() {
        files::write(&path, file.text.as_bytes())?;
        console::print(&format!(
            "Replaced {name}, which was as `init` had written it\n"
        ));
        return Ok(true);
    }
    console::print(&format!(
        "Kept {name}, which differs. To get the new one, delete it and run this again\n"
    ));
    Ok(false)
}
