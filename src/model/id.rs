//! Identifiers: git's object names, and the digests that ours derive from.

use std::sync::Arc;

use derive_more::Display;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use super::{Gate, Key};

/// The full name of a git object, SHA-1 or SHA-256.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema, Display,
)]
#[serde(try_from = "String")]
pub struct Oid(Arc<str>);

impl Oid {
    pub fn parse(text: &str) -> Option<Self> {
        if !is_hex(text, 40) && !is_hex(text, 64) {
            return None;
        }
        let mut digits = Arc::<str>::from(text);
        Arc::get_mut(&mut digits)?.make_ascii_lowercase();
        Some(Self(digits))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn short(&self) -> &str {
        &self.0[..7]
    }

    /// Git and GitHub write all zeros for "no object".
    pub fn is_null(&self) -> bool {
        self.0.bytes().all(|byte| byte == b'0')
    }
}

impl TryFrom<String> for Oid {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Self::parse(&text).ok_or("not a full git object name")
    }
}

fn is_hex(text: &str, length: usize) -> bool {
    // With no early exit, the compiler tests many bytes at once. A long history has millions.
    let digits = text.bytes().map(|byte| byte.is_ascii_hexdigit());
    text.len() == length && digits.fold(true, |all, is_digit| all & is_digit)
}

/// Users store ids made from digests, so what goes into one can never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Digest([u8; 32]);

impl Digest {
    pub fn of<P: AsRef<[u8]>>(parts: impl IntoIterator<Item = P>) -> Self {
        let mut hasher = Sha256::new();
        for part in parts {
            hasher.update((part.as_ref().len() as u64).to_be_bytes());
            hasher.update(part);
        }
        Self(hasher.finalize().into())
    }

    fn twelve_digits(kind: &str, key: &Key, parts: &[&[u8]]) -> String {
        let key = key.to_string();
        Self::of([kind.as_bytes(), key.as_bytes()].iter().chain(parts)).hex(12)
    }

    pub fn hex(&self, digits: usize) -> String {
        self.0[..digits / 2]
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect()
    }
}

impl AsRef<[u8]> for Digest {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

/// What a decision names a review by.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema, Display)]
pub struct ReviewId(String);

impl ReviewId {
    pub fn new(key: &Key, first_text: Digest) -> Self {
        Self(Digest::twelve_digits("review", key, &[first_text.as_ref()]))
    }

    pub fn parse(text: &str) -> Option<Self> {
        is_hex(text, 12).then(|| Self(text.to_ascii_lowercase()))
    }
}

/// What an archived finding is known by, in reports and in the issue filed for it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema, Display)]
pub struct ArchiveId(String);

impl ArchiveId {
    /// For a finding whose id is ours.
    pub fn of_finding(key: &Key, id: &FindingId) -> Self {
        Self::new(key, id.as_str(), "")
    }

    pub fn new(key: &Key, finding_id: &str, title: &str) -> Self {
        let parts = [finding_id.as_bytes(), title.as_bytes()];
        Self(format!(
            "TBR-{}",
            Digest::twelve_digits("archive", key, &parts)
        ))
    }
}

/// What the ledger knows a finding by. The outcome format's findings keep their `findingId`.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema, Display,
)]
pub struct FindingId(String);

impl FindingId {
    /// Case, spacing and a closing full stop make no new finding.
    pub fn new(gate: &Gate, path: Option<&str>, title: &str) -> Self {
        let title = title
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
            .to_lowercase();
        let digest = Digest::of([
            "finding",
            &gate.to_string(),
            path.unwrap_or_default(),
            title.trim_end_matches('.'),
        ]);
        Self(format!("F-{}", digest.hex(8)))
    }

    /// For another finding with the path and title of this one. `rival` counts those on the same lines.
    pub fn twin(&self, lines: Option<(u32, u32)>, rival: usize) -> Self {
        let (first, last) = lines.unwrap_or_default();
        Self(format!(
            "F-{}",
            Digest::of(["twin", &self.0, &format!("{first} {last} {rival}")]).hex(8)
        ))
    }

    /// An id as a model or a person wrote it. Ours are the same in any case.
    pub fn written(text: &str) -> Self {
        match text.trim().split_once('-') {
            Some((kind, digits)) if digits.len() >= 6 && is_hex(digits, digits.len()) => {
                Self(format!(
                    "{}-{}",
                    kind.to_ascii_uppercase(),
                    digits.to_ascii_lowercase()
                ))
            }
            _ => Self(text.trim().into()),
        }
    }

    /// Only one that `new` could have made.
    pub fn parse(text: &str) -> Option<Self> {
        is_hex(text.strip_prefix("F-")?, 8).then(|| Self::written(text))
    }

    /// Stands for whichever finding a bot reported in the thread at this address. `None` if that is no thread.
    pub fn of_thread(url: &str) -> Option<Self> {
        let (_, anchor) = url.rsplit_once('#')?;
        Some(Self(anchor.into())).filter(Self::is_thread)
    }

    pub fn is_thread(&self) -> bool {
        self.0.starts_with("discussion_r")
    }

    /// The id that a format gave it.
    pub fn own(text: &str) -> Self {
        Self(text.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}
