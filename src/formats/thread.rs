//! The markers in a finding's thread. They are stored for good, so they can never change.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::model::{FindingId, Logins, Post};

const FINDING_START: &str = "<!-- review-gate:finding ";
const REPLY_START: &str = "<!-- review-gate:reply ";

/// Starts an inline comment, so that the gate finds the thread of a finding again.
pub fn finding_marker(id: &FindingId) -> String {
    format!("{FINDING_START}{} -->", BASE64_STANDARD.encode(id.as_str()))
}

/// The finding that one of `posters` has started a thread for.
pub fn finding_of(first: &Post, posters: &Logins) -> Option<FindingId> {
    marked_finding(&first.body).filter(|_| is_by(first, posters))
}

pub fn marked_finding(body: &str) -> Option<FindingId> {
    let (packed, _) = body.strip_prefix(FINDING_START)?.split_once(" -->")?;
    let id = String::from_utf8(BASE64_STANDARD.decode(packed).ok()?).ok()?;
    Some(FindingId::own(&id))
}

fn is_by(post: &Post, posters: &Logins) -> bool {
    let author = post.author.as_ref();
    author.is_some_and(|author| posters.contains(&author.login))
}

/// What a reply of the gate's has told its thread. No verdict rests on it: it only keeps the next
/// run from saying that again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Told {
    Closed,
    Reopened,
    /// The reviewer has heard a dispute, and keeps the finding.
    Upheld,
    /// Why a command in the comment with this id was not taken.
    Refused(u64),
}

impl Told {
    pub fn marker(self) -> String {
        let words = match self {
            Self::Closed => "closed".into(),
            Self::Reopened => "reopened".into(),
            Self::Upheld => "upheld".into(),
            Self::Refused(comment) => format!("refused {comment}"),
        };
        format!("{REPLY_START}{words} -->")
    }

    /// Anyone can copy a marker, so only the gate's accounts are believed.
    pub fn read(reply: &Post, posters: &Logins) -> Option<Self> {
        if !reply.is_ours && !is_by(reply, posters) {
            return None;
        }
        let (words, _) = reply.body.strip_prefix(REPLY_START)?.split_once(" -->")?;
        Some(match words {
            "closed" => Self::Closed,
            "reopened" => Self::Reopened,
            "upheld" => Self::Upheld,
            _ => Self::Refused(words.strip_prefix("refused ")?.parse().ok()?),
        })
    }
}
