//! Bugbot.
//!
//! Real: a review with `found N potential issues` or `found no new issues`, and its commit. Titles and severities.
//! It overwrites earlier reviews with a stale notice, and their inline comments still count.
//!
//! Reported: the check `Cursor Bugbot`, of which only `success` finishes a review, and the count in its summary.
//! The notices of limits, size and skips.
//!
//! In doubt: other Cursor agents share the account, and their inline comments are findings too.

use super::*;

pub const BOT: Bot = Bot {
    title: "Bugbot",
    login: "cursor",
    id: 206_951_365,
    status: None,
    check: Some("Cursor Bugbot"),
    speaks_in_comments: true,
    shares_account: true,
    ask: "Comment `bugbot run`.",
    command: Some("bugbot run"),
    grammar: Grammar {
        forms: &[
            Form::new(&[Review], Superseded, &[MARKER, Pattern(r"^<!-- BUGBOT_REVIEW_STALE -->")]),
            Form::new(
                &[Review],
                Finished,
                &[MARKER, Pattern(r"\A(?:<!--.*\n)*.*Bugbot .*found (?<new>[0-9]+|no) (?:potential|new) issue")],
            )
            .may_have(&[Pattern(r"^(?:<sup>)?Reviewed by .*Bugbot.* for commit (?<commit>[0-9a-f]{7,64})")]),
            Form::new(&[Check], Finished, &[Pattern(r"\Aconclusion: success$")]).may_have(&[FOUND]),
            // Its count outlasts the review's, which the next run overwrites.
            Form::new(&[Check], Part, &[FOUND]),
            RUNNING,
        ],
        notices: &[
            Notice {
                surfaces: &[Review, Comment],
                pattern: Pattern(concat!(
                    r"\A(?:<!--.*\n)*(?:<h3>|#+ )?",
                    r"(?<says>(?:Bugbot couldn['’]t run|Skipping Bugbot|This PR is too large for Bugbot).*)"
                )),
            },
            Notice { surfaces: &[Check], pattern: Pattern(r"^\*\*Result:\*\* (?<says>Bugbot run cancelled.*)") },
            Notice {
                surfaces: &[Check],
                pattern: Pattern(r"\A(?<says>conclusion: (?:neutral|failure|cancelled|timed_out|skipped)\ntitle:.*)"),
            },
        ],
        objections: Objections::NONE,
        lists: &[],
        style: Style::new(
            &[
                Pattern(r"\A#+ (?<title>.*)\n\*\*(?<level>[A-Za-z]+) Severity\*\*"),
                Pattern(r"\A\*\*(?<level>[A-Za-z]+) Severity\*\*"),
            ],
            Pattern(r"\*\*(?<level>[A-Za-z]+) Severity\*\*"),
            WORDS,
        ),
    },
};

const MARKER: Pattern = Pattern(r"^<!-- BUGBOT_REVIEW -->");
const FOUND: Pattern =
    Pattern(r"^\*\*Final Result:\*\* Bugbot completed review and found (?<new>[0-9]+) potential");
