//! The marker that keeps a hosted bot's blockers on the pull request, whatever becomes of the bot's own posts.
//!
//! Markers are stored for good: a later version adds keys, or takes a new version number.

use super::saved::{pack, unpack};
use crate::model::Seen;

const MARKER_START: &str = "<!-- review-gate:seen ";

impl Seen {
    pub fn marker(&self) -> String {
        let json = serde_json::to_string(self).unwrap_or_default();
        format!("{MARKER_START}v1 {} -->", pack(&json))
    }

    /// Only the start of a body counts.
    pub fn is_marker(body: &str) -> bool {
        body.trim_start().starts_with(MARKER_START)
    }

    pub fn read(body: &str) -> Option<Self> {
        let line = body.trim_start().lines().next()?.trim_end();
        let rest = line.strip_prefix(MARKER_START)?;
        let packed = rest.strip_prefix("v1 ")?.strip_suffix(" -->")?;
        serde_json::from_slice(&unpack(packed)?).ok()
    }
}
