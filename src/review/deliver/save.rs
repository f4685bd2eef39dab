//! The files that `--output` names.

use std::path::{Path, PathBuf, is_separator};

use anyhow::{Result, ensure};

use crate::model::Key;
use crate::system::files;

/// The file for this gate's answer. It is proved writable before a model is paid, and then removed,
/// so that an earlier run's answer cannot be taken for this one's.
pub fn clear(output: &Path, key: &Key, is_one_of_several: bool) -> Result<PathBuf> {
    let is_folder =
        is_one_of_several || output.is_dir() || output.to_string_lossy().ends_with(is_separator);
    let path = if is_folder {
        output.join(format!("{key}.json").replace(' ', "-"))
    } else {
        output.into()
    };
    ensure!(
        path.as_os_str() != "-"
            && !path
                .symlink_metadata()
                .is_ok_and(|present| !present.is_file()),
        "{} is not a regular file. Give --output another path",
        path.display()
    );
    files::write(&path, b"")?;
    std::fs::remove_file(&path)?;
    Ok(path)
}
