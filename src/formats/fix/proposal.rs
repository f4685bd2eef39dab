//! The file that `fix --output` writes. Whoever reads it trusts nothing in it.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::model::{Claim, Oid, Usage};

const FILE_KEY: &str = "review-gate-fix";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Proposal {
    pub head: Oid,
    /// Why there is no patch.
    pub failure: Option<String>,
    /// Whether that was an outage or a spent quota.
    #[serde(default)]
    pub is_outage: bool,
    pub findings: Vec<Claim>,
    pub edits: Vec<Edit>,
    pub usage: Option<Usage>,
}

/// One file's new content.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    pub path: String,
    /// `None` deletes it.
    #[serde(serialize_with = "encode", deserialize_with = "decode")]
    pub content: Option<Vec<u8>>,
    /// Whether the agent made it so. Otherwise it keeps the mode that the head gives it.
    #[serde(default)]
    pub is_executable: bool,
}

fn encode<S: Serializer>(content: &Option<Vec<u8>>, to: S) -> Result<S::Ok, S::Error> {
    content
        .as_ref()
        .map(|bytes| BASE64_STANDARD.encode(bytes))
        .serialize(to)
}

fn decode<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Vec<u8>>, D::Error> {
    Option::<String>::deserialize(from)?
        .map(|text| BASE64_STANDARD.decode(text).map_err(D::Error::custom))
        .transpose()
}

impl Proposal {
    pub fn empty(head: &Oid) -> Self {
        Self {
            head: head.clone(),
            failure: None,
            is_outage: false,
            findings: Vec::new(),
            edits: Vec::new(),
            usage: None,
        }
    }

    /// `diff` is for a person who downloads the file, and is never read back.
    pub fn file(&self, diff: &str) -> String {
        format!("{:#}\n", json!({FILE_KEY: {"v1": self}, "diff": diff}))
    }

    pub fn from_file(bytes: &[u8]) -> Option<Self> {
        Self::deserialize(&serde_json::from_slice::<serde_json::Value>(bytes).ok()?[FILE_KEY]["v1"])
            .ok()
    }
}

/// As `sha256sum` prints it.
pub fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes)
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}
