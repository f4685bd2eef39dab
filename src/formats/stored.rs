//! A review with its scope, as it is kept: in the repository, in a marker or in a job's artifact.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::document::{Artifact, Document, Files};
use super::panel::Run;
use super::parse::parse_file;
use crate::model::{Format, Gate};
use crate::text::Source;

/// In JSON it has one key, which is the format's name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "BTreeMap<Format, Files>", try_from = "BTreeMap<Format, Files>")]
pub struct Stored {
    pub format: Format,
    pub files: Files,
}

impl From<Stored> for BTreeMap<Format, Files> {
    fn from(stored: Stored) -> Self {
        Self::from([(stored.format, stored.files)])
    }
}

impl TryFrom<BTreeMap<Format, Files>> for Stored {
    type Error = &'static str;

    fn try_from(mut keys: BTreeMap<Format, Files>) -> Result<Self, Self::Error> {
        let only = keys.pop_first().filter(|_| keys.is_empty());
        let fitting = only.filter(|(format, files)| {
            (*format == Format::Panel) == matches!(files, Files::Folder(_))
        });
        fitting
            .map(|(format, files)| Self { format, files })
            .ok_or("not one review")
    }
}

/// The lengths to which texts are cut, one after the other, until a review fits.
const CUTS: [usize; 5] = [4_000, 1_000, 300, 120, 40];

impl Stored {
    pub fn document(&self) -> Rc<dyn Document> {
        let content = |text: &str| Ok(Rc::new(Source::new(text)));
        match &self.files {
            Files::One(text) => parse_file(self.format, content(text), ""),
            Files::Folder(files) => Rc::new(Run::parse(
                files
                    .iter()
                    .map(|(name, text)| (name.clone(), content(text))),
            )),
        }
    }

    pub fn artifact(&self, gate: &Gate) -> Artifact {
        Artifact {
            gate: gate.clone(),
            path: "-".into(),
            body: self.document(),
        }
    }

    /// Each file's path and bytes, if the artifact is at `path`.
    pub fn files_at(&self, path: &str) -> Vec<(String, &[u8])> {
        match &self.files {
            Files::One(text) => vec![(path.into(), text.as_bytes())],
            Files::Folder(files) => files
                .iter()
                .map(|(name, text)| (format!("{path}/{name}"), text.as_bytes()))
                .collect(),
        }
    }

    /// Without credentials. A marker is hidden, but anyone can read it.
    pub fn masked(&self, gate: &Gate) -> Self {
        self.shortened(gate, usize::MAX)
    }

    /// Itself, and then ever shorter forms. Each has every finding.
    pub fn ever_shorter(&self, gate: &Gate) -> impl Iterator<Item = Self> {
        std::iter::once(self.clone())
            .chain(CUTS.into_iter().map(move |most| self.shortened(gate, most)))
    }

    fn shortened(&self, gate: &Gate, most: usize) -> Self {
        Self {
            format: self.format,
            files: self
                .document()
                .shortened(gate, most)
                .unwrap_or_else(|| self.files.clone()),
        }
    }
}
