//! Every bound on input, in one place. `docs/limits.md` lists those that a user may meet.

use derive_more::{Display, Error};

pub const FILE_BYTES: usize = 512 * 1024;
pub const PAYLOAD_BYTES: usize = 128 * 1024;
pub const FINDINGS: usize = 20;
/// In the findings format, for each part. `FINDINGS` is the outcome format's.
pub const REPORTED_FINDINGS: usize = 100;
/// The rest are counted.
pub const ERRORS_PER_FILE: usize = 500;
pub const PANEL_REVIEWS: usize = 200;
/// A reviewer tool's envelope also holds usage figures and the answer a second time.
pub const ANSWER_BYTES: usize = 4 * 1024 * 1024;

/// Of diff in a prompt: the whole change, and the change since the last review.
pub const PROMPT_DIFF_BYTES: usize = 300 * 1024;
pub const PROMPT_CORRECTION_BYTES: usize = 150 * 1024;
/// Of the guidelines in one prompt. Those that the configuration names are given even past it.
pub const GUIDELINE_BYTES: usize = 64 * 1024;
/// Of the invalid answers of one review, as they are kept for the next.
pub const INVALID_ANSWER_BYTES: usize = 20_000;
/// The most that `max_parts` can be.
pub const PARTS: usize = 100;
pub const PARTS_AT_ONCE: usize = 4;
/// A marker, unpacked.
pub const POSTED_BYTES: usize = 1024 * 1024;
/// Added and removed. A longer patch is offered, and not pushed.
pub const PATCH_LINES: usize = 500;
/// The files that a patch changes, and their new content. Past either, the attempt fails.
pub const PATCH_FILES: usize = 1_000;
pub const PATCH_BYTES: usize = 16 * 1024 * 1024;
/// The file that has them in Base64, and their diff.
pub const PROPOSAL_BYTES: usize = 8 * PATCH_BYTES;
/// Of the reports of one run of the tests.
pub const REPORT_BYTES: u64 = 256 * 1024 * 1024;
pub const REPORTED_TESTS: usize = 1_000_000;
/// A command that prints more is stopped, and has failed.
pub const TEST_OUTPUT_BYTES: u64 = 1024 * 1024 * 1024;
/// Of the user's ignored files, where they have to be copied for the tests.
pub const IGNORED_BYTES: u64 = 4 * 1024 * 1024 * 1024;
/// The most that one attempt is given.
pub const FINDINGS_TO_FIX: usize = 10;
pub const INLINE_COMMENTS: usize = 25;

/// Summed over the head and every replaced head.
pub const COMMITS: usize = 100_000;
pub const ARTIFACT_VERSIONS: usize = 10_000;
pub const ARTIFACT_BYTES: usize = 64 * 1024 * 1024;
/// Parsed, a value can take fifty times its bytes.
pub const JSON_VALUES: usize = 1_000_000;
pub const DIAGNOSTICS: usize = 50_000;
/// Files of a lifecycle, summed over the commits that change that lifecycle.
pub const ARTIFACT_STATES: usize = 2_000_000;
pub const CHANGED_FILES: usize = 1_000_000;
pub const FORCE_PUSHES: usize = 1_000;
pub const COMMENTS: usize = 3_000;
/// Pull request reviews, and threads.
pub const REVIEWS: usize = 3_000;
/// The gate answers this many refused commands of one writer in their threads. Its comment has the others.
pub const REFUSALS_PER_WRITER: usize = 10;
/// The rest are not read.
pub const COMMANDS_PER_COMMENT: usize = 100;
pub const COMMAND_AUTHORS: usize = 100;
/// Those that changed since a merge, among which the archive's own are looked for. Past it, nothing is filed.
pub const ISSUES: usize = 10_000;
/// The changed files that are searched for a finding's lines, in case they only moved. Past it, none is presumed fixed.
pub const MOVED_FILES: usize = 300;

/// A pull request that is too large to judge. Trying again cannot help, so `override` applies.
#[derive(Debug, Display, Error)]
#[display("the pull request has more than {limit} {what}")]
pub struct Exceeded {
    pub limit: usize,
    pub what: &'static str,
}

impl Exceeded {
    pub fn check(found: usize, limit: usize, what: &'static str) -> Result<(), Self> {
        if found > limit {
            Err(Self { limit, what })
        } else {
            Ok(())
        }
    }
}
