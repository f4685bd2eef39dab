//! Where one gate's review goes, and whether it can. That is known before a model is paid.

use std::path::{Path, PathBuf, is_separator};

use anyhow::{Result, bail, ensure};

use crate::model::{GateSpec, Key};
use crate::rules::GateReport;
use crate::system::files;
use crate::text::untrusted;

#[derive(Clone, PartialEq)]
pub enum Place {
    /// It is only shown.
    Terminal,
    /// A review file in the work tree.
    Branch,
    PullRequest,
    /// What `--output` names.
    File(PathBuf),
}

/// The file for this gate's answer: `output` itself, or one in that folder.
pub fn file(output: &Path, key: &Key, is_one_of_several: bool) -> PathBuf {
    let is_folder =
        is_one_of_several || output.is_dir() || output.to_string_lossy().ends_with(is_separator);
    if is_folder {
        output.join(format!("{key}.json").replace(' ', "-"))
    } else {
        output.into()
    }
}

/// Proves the file writable, and removes it, so that an earlier run's answer cannot be taken for this one's.
pub fn clear(path: &Path) -> Result<()> {
    let is_special = path
        .symlink_metadata()
        .is_ok_and(|present| !present.is_file());
    ensure!(
        path.as_os_str() != "-" && !is_special,
        "{} is not a regular file. Give --output another path",
        path.display()
    );
    files::write(path, b"")?;
    std::fs::remove_file(path)?;
    Ok(())
}

pub fn ensure_nothing_is_overwritten(gate: Option<&GateReport>) -> Result<()> {
    let Some(gate) = gate.filter(|gate| gate.has_uncommitted_part) else {
        return Ok(());
    };
    let path = untrusted::line(gate.path.as_deref().unwrap_or_default());
    bail!(
        "{path} has the review of a part of this change, and the next would take its place. Commit it first"
    )
}

/// Only a posted gate takes a posted review.
pub fn ensure_posted(spec: &GateSpec) -> Result<()> {
    ensure!(
        spec.is_posted(),
        "{} takes its reviews from \"{}\", so a posted one would not count. Set `source = \"posted\"` for it on the default branch",
        spec.name,
        spec.source.word()
    );
    Ok(())
}
