//! The marker that keeps what happens in an attempt on the pull request.
//!
//! Markers are stored for good: a later version adds keys, or takes a new version number.

use serde::{Deserialize, Serialize};

use crate::formats::saved::{pack, unpack};
use crate::model::{Application, AttemptEnd, AttemptStart, MARKER_PREFIX, Oid};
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
    End(Box<AttemptEnd>),
    Apply(Application),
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
            if end.diff.as_ref().is_some_and(|diff| diff.ends_with('…')) {
                end.offer = None;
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

    /// Only the markers that a body starts with count. Whatever follows may quote anything.
    pub fn read(body: &str) -> Vec<Self> {
        let (markers, _) = split_markers(body.trim_start());
        markers.lines().filter_map(Self::read_line).collect()
    }

    fn read_line(line: &str) -> Option<Self> {
        let words = line.trim_end().strip_prefix(MARKER_START)?;
        let packed = words.strip_prefix("v1 ")?.strip_suffix(" -->")?;
        serde_json::from_slice(&unpack(packed)?).ok()
    }

    /// The body with one more marker after those that it starts with. `None` if it has none.
    pub fn add_marker(body: &str, marker: &str) -> Option<String> {
        let (markers, text) = split_markers(body);
        (!markers.is_empty()).then(|| format!("{}\n{marker}\n{text}", markers.trim_end()))
    }
}

fn split_markers(body: &str) -> (&str, &str) {
    let lines = body.split_inclusive('\n');
    let markers = lines.take_while(|line| line.starts_with(MARKER_PREFIX));
    body.split_at(markers.map(str::len).sum())
}
