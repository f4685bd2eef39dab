//! How much of each list the query of a pull request asks for.
//!
//! GitHub charges a point for each hundred lists that a query could need, whatever the pull request has.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::nodes::{Count, Nodes};

#[derive(Clone, Copy, PartialEq)]
pub struct Sizes {
    /// A page of each. What does not fit comes with the next request.
    pub(super) comments: usize,
    pub(super) reviews: usize,
    pub(super) threads: usize,
    /// Of the commits with their writers. With 0, those are not read.
    pub(super) written: usize,
    /// On how many commits, replaced heads, and commits of each of those, statuses and checks are read.
    pub(super) commits: usize,
    pub(super) replaced_heads: usize,
    pub(super) replaced_commits: usize,
    /// Whether it asks who made each edit.
    pub(super) with_edits: bool,
}

/// What the list of closed pull requests says of one.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Lengths {
    comments: Count,
    reviews: Count,
    review_threads: Count,
    commits: Count,
    /// No more than `Sizes::WHOLE` reads.
    force_pushes: Nodes<IgnoredAny>,
}

impl Sizes {
    pub(super) const WHOLE: Self = Self {
        comments: 100,
        reviews: 100,
        threads: 100,
        written: 100,
        commits: 50,
        replaced_heads: 8,
        replaced_commits: 10,
        with_edits: true,
    };

    /// With statuses and checks only where a bot may still be at work.
    pub(super) const GLANCE: Self = Self {
        written: 0,
        commits: 2,
        replaced_heads: 1,
        replaced_commits: 1,
        with_edits: false,
        ..Self::WHOLE
    };

    /// The least that reads as much of this pull request as `WHOLE` does.
    pub(super) fn fitting(lengths: &Lengths) -> Self {
        let whole = Self::WHOLE;
        let force_pushes = lengths.force_pushes.nodes.len();
        // GitHub takes no size of 0.
        Self {
            comments: lengths.comments.total_count.clamp(1, whole.comments),
            reviews: lengths.reviews.total_count.clamp(1, whole.reviews),
            threads: lengths.review_threads.total_count.clamp(1, whole.threads),
            written: lengths.commits.total_count.clamp(1, whole.written),
            commits: lengths.commits.total_count.clamp(1, whole.commits),
            replaced_heads: force_pushes.clamp(1, whole.replaced_heads),
            replaced_commits: match force_pushes {
                0 => 1,
                _ => whole.replaced_commits,
            },
            ..whole
        }
    }
}
