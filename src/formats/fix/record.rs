//! The marker that keeps the start or the end of an attempt on the pull request.
//!
//! Markers are stored for good: a later version adds keys, or takes a new version number.

use serde::{Deserialize, Serialize};

use crate::formats::saved::{pack, unpack};
use crate::model::{AttemptEnd, AttemptStart, Oid};
use crate::text::untrusted::cut;

const MARKER_START: &str = "<!-- review-gate:fix ";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AttemptRecord {
    pub attempt: usize,
    pub head: Oid,
    #[serde(flatten)]
    pub event: AttemptEvent,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AttemptEvent {
    Start(AttemptStart),
    End(AttemptEnd),
}

impl AttemptRecord {
    /// Its texts are cut until it fits.
    pub fn marker_within(mut self, most_bytes: usize) -> String {
        for most_chars in [8_000, 2_000, 100, 0] {
            let fits = self.marker().len() <= most_bytes;
            let (false, AttemptEvent::End(end)) = (fits, &mut self.event) else {
                break;
            };
            let notes = end
                .findings
                .iter_mut()
                .flat_map(|claim| [Some(&mut claim.note), claim.test.as_mut()]);
            for text in notes.chain([end.diff.as_mut(), end.log.as_mut()]).flatten() {
                *text = cut(text, most_chars);
            }
        }
        self.marker()
    }

    fn marker(&self) -> String {
        format!(
            "{MARKER_START}v1 {} -->",
            pack(&serde_json::to_string(self).unwrap_or_default())
        )
    }

    /// Only the start of a body counts.
    pub fn read(body: &str) -> Option<Self> {
        let line = body
            .trim_start()
            .strip_prefix(MARKER_START)?
            .lines()
            .next()?;
        serde_json::from_slice(&unpack(
            line.trim_end().strip_prefix("v1 ")?.strip_suffix(" -->")?,
        )?)
        .ok()
    }
}
