//! A review on its way to the pull request, and the marker that keeps it there.
//!
//! Markers are stored for good: a later version adds keys, or takes a new version number.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::answer::Answer;
use super::stored::Stored;
use crate::model::{Digest, Gate, Key, NoReview, Oid, ReviewScope, limits};

const MARKER_START: &str = "<!-- review-gate:review ";
const VERSION: &str = "v1";
const FILE_KEY: &str = "review-gate-answer";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedReview {
    pub gate: Gate,
    #[serde(rename = "stamp")]
    pub scope: ReviewScope,
    #[serde(flatten, with = "stored_outcome")]
    pub outcome: Result<Stored, NoReview>,
}

/// Of a `NoReview`, only its reason is stored, and whether a reviewer was asked.
mod stored_outcome {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use crate::formats::stored::Stored;
    use crate::model::{NoReview, NoReviewKind};

    #[derive(Serialize, Deserialize)]
    #[serde(rename_all = "snake_case")]
    enum Keys<R> {
        Review(R),
        Failure(String),
        /// It is never posted.
        Skipped(String),
    }

    pub fn serialize<S: Serializer>(
        outcome: &Result<Stored, NoReview>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        use NoReviewKind::{Failed, Invalid, Known, NotDue, OutOfTurn};
        let keys = match outcome {
            Ok(review) => Keys::Review(review),
            Err(none) => match none.kind {
                NotDue | Known => Keys::Skipped(none.why.clone()),
                Failed | Invalid | OutOfTurn => Keys::Failure(none.why.clone()),
            },
        };
        keys.serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Result<Stored, NoReview>, D::Error> {
        Ok(match Keys::deserialize(deserializer)? {
            Keys::Review(review) => Ok(review),
            Keys::Failure(why) => Err(NoReview::failed(why)),
            Keys::Skipped(why) => Err(NoReview::not_due(why)),
        })
    }
}

/// What the body of a pull request review holds.
#[derive(Debug, PartialEq)]
pub enum Marker {
    Absent,
    Unreadable,
    LaterVersion,
    /// With the digest of its bytes, which also have the keys that only a later version knows.
    Found(Box<SavedReview>, Digest),
}

impl SavedReview {
    pub fn of(answer: &Answer, key: &Key, scope: ReviewScope) -> Self {
        Self {
            gate: key.gate.clone(),
            outcome: Ok(answer.with_scope(key, &scope)),
            scope,
        }
    }

    pub fn commit(&self) -> Option<Oid> {
        Oid::parse(self.scope.commit.as_deref()?)
    }

    pub fn digest(&self) -> Digest {
        Digest::of([self.json()])
    }

    fn json(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    pub fn marker(&self) -> String {
        format!("{MARKER_START}{VERSION} {} -->", pack(&self.json()))
    }

    /// The file that `review --output` writes.
    pub fn file(&self) -> String {
        format!("{:#}\n", json!({FILE_KEY: {VERSION: self}}))
    }

    /// `None` if the text is not such a file, and an error if it is one that cannot be read.
    pub fn from_file(text: &str) -> Option<Result<Self, &'static str>> {
        let json: serde_json::Value = serde_json::from_str(text).ok()?;
        let saved = Self::deserialize(&json.get(FILE_KEY)?[VERSION])
            .ok()
            .filter(|saved| saved.commit().is_some());
        Some(saved.ok_or("the saved answer is damaged, or another version of review-gate wrote it"))
    }
}

impl Marker {
    /// Only the start of a body counts. Whatever follows is for people, and may quote anything.
    pub fn read(body: &str) -> Self {
        let Some(rest) = body.trim_start().strip_prefix(MARKER_START) else {
            return Self::Absent;
        };
        let words = rest
            .lines()
            .next()
            .and_then(|line| line.trim_end().strip_suffix(" -->")?.split_once(' '));
        match words {
            Some((VERSION, packed)) => found(packed).unwrap_or(Self::Unreadable),
            Some((version, _)) if version.starts_with('v') => Self::LaterVersion,
            _ => Self::Unreadable,
        }
    }
}

/// Base64 has no `-`, `<` or `>`, so no text of a model's can end a marker or start one.
pub(super) fn pack(json: &str) -> String {
    BASE64_STANDARD.encode(miniz_oxide::deflate::compress_to_vec_zlib(
        json.as_bytes(),
        9,
    ))
}

pub(super) fn unpack(packed: &str) -> Option<Vec<u8>> {
    let packed = BASE64_STANDARD.decode(packed).ok()?;
    miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(&packed, limits::POSTED_BYTES).ok()
}

fn found(packed: &str) -> Option<Marker> {
    let json = unpack(packed)?;
    let saved: SavedReview = serde_json::from_slice(&json).ok()?;
    saved
        .commit()
        .map(|_| Marker::Found(saved.into(), Digest::of([json])))
}

pub fn has_marker(body: &str) -> bool {
    body.contains(MARKER_START)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_keys_for_what_a_review_lacks_stay() {
        let stored = concat!(
            r#"{"gate":"code-review","stamp":{"commit":"abc1234","answered_by":["claude"],"#,
            r#""guidelines_left_out":["AGENTS.md"],"invalid_answers":[{"text":"Broken","why":"no JSON"}]},"#,
            r#""review":{"findings":"{\"summary\":\"\",\"findings\":[{\"severity\":\"Low\",\"title\":\"t\","#,
            r#"\"body\":\"\",\"reported_by\":[\"claude\"]}]}"}}"#
        );
        let saved: SavedReview = serde_json::from_str(stored).unwrap();
        assert_eq!(saved.json(), stored);
        let review = saved
            .outcome
            .unwrap()
            .artifact(&saved.gate)
            .review()
            .unwrap();
        assert_eq!(review.findings[0].reporters, ["claude"]);
    }
}
