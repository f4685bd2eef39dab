//! How a gate is judged, whatever its source and its format.

use super::Severity;
use super::words::words;

words! {
    Stale { Block = "block", Warn = "warn", Ignore = "ignore" }
}

words! {
    /// What happens when the rounds are used up.
    Exhausted { Ask = "ask", Close = "close" }
}

words! {
    /// What becomes of a blocker in a file that the last review was shown, and that has not changed.
    Late { Defer = "defer", Block = "block" }
}

#[derive(Clone, Debug)]
pub struct Policy {
    pub required: bool,
    pub stale: Stale,
    /// This severity or a worse one blocks.
    pub block: Severity,
    pub late: Late,
    /// Rejections in a row before the gate is exhausted.
    pub rounds: usize,
    pub exhausted: Exhausted,
    /// Whether a review still counts once the rounds are used up, since it comes in any case.
    pub hears_past_last_round: bool,
    /// What the report calls the rejection that exhausts it, if not the usual.
    pub exhaustion_label: Option<&'static str>,
    /// Whether the configuration no longer takes these reviews. Then only what they left open matters.
    pub is_retired: bool,
    /// Whether an admin may decide in place of its owners.
    pub admins_decide: bool,
    /// Whether the pull request's author cannot `override` it, unless `allow_author` says so.
    pub binds_author: bool,
}

impl Policy {
    /// For `rounds`, where reviews cost nothing, or are only shown and no maintainer could be asked.
    pub const ENDLESS: usize = 1_000_000;
}
