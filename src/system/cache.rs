//! Finished work in the user's cache folder. Deleting it only costs that work again.

use std::path::PathBuf;
use std::sync::Once;

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{console, files};
use crate::model::Digest;

/// One file, named by all that its content depends on.
pub struct Cached(Option<PathBuf>);

impl Cached {
    pub fn at(kind: &str, key: &[&str]) -> Self {
        Self(dirs::cache_dir().map(|folder| {
            folder.join(format!(
                "review-gate/{kind}/{}.json",
                Digest::of(key).hex(40)
            ))
        }))
    }

    /// What cannot be read is done again.
    pub fn read<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_slice(&std::fs::read(self.0.as_ref()?).ok()?).ok()
    }

    pub fn remove(&self) {
        if let Some(file) = &self.0 {
            // It may never have been written.
            let _ = std::fs::remove_file(file);
        }
    }

    pub fn write(&self, value: &impl Serialize) {
        static WARNED: Once = Once::new();
        if let Err(error) = self.try_write(value) {
            WARNED.call_once(|| {
                console::complain(&format!(
                    "warning: nothing is kept for the next run: {error:#}\n"
                ))
            });
        }
    }

    fn try_write(&self, value: &impl Serialize) -> Result<()> {
        let file = self
            .0
            .as_ref()
            .context("there is no cache folder. Set XDG_CACHE_HOME")?;
        // It holds findings in code that may be private.
        let mut builder = std::fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder
            .recursive(true)
            .create(file.parent().unwrap_or(file))
            .with_context(|| format!("cannot write {}", file.display()))?;
        files::write(file, &serde_json::to_vec(value)?)
    }
}
