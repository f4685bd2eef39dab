//! The settings under which a review was made.

use serde::{Deserialize, Serialize};

use super::finding::Severity;
use super::policy::Late;

/// It is stored with the review, so that a later configuration cannot undo what blocked. Its keys
/// can never change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    pub block: Severity,
    pub late: Late,
    /// The gate's `paths`. The reviewer was not asked about other files.
    pub paths: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub owners: Vec<String>,
}
