//! Claude Code Review.
//!
//! Real: one inline comment.
//!
//! Reported: the check `Claude Code Review`, whose last line holds the counts and finishes a review. Its table of
//! findings. The list of findings that are still open. `Additional findings`. The notices of failures, timeouts,
//! skips and spending.
//!
//! In doubt: the raw markup of the table and of `Additional findings`. While it counts a 🔴 that it does not list,
//! nothing is presumed fixed. claude-code-action shares the account: its inline comments are findings, and it
//! finishes no review.

use super::*;

pub const BOT: Bot = Bot {
    title: "Claude Code Review",
    login: "claude",
    id: 209_825_114,
    status: None,
    check: Some("Claude Code Review"),
    speaks_in_comments: true,
    shares_account: true,
    ask: "Comment `@claude review`, from an account with write access.",
    command: Some("@claude review"),
    grammar: Grammar {
        forms: &[
            // Only the last line is the count. Those above it can hold the names of files.
            Form::new(
                &[Check],
                Finished,
                &[
                    Pattern(r"\Aconclusion: (?:neutral|success)$"),
                    Pattern(r#"^<!-- bughunter-severity: \{[^{}\n]*"normal": ?(?<serious>[0-9]+)[^{}\n]*\} -->\z"#),
                ],
            ),
            RUNNING,
            Form::new(&[Review], Part, &[Pattern(r"^<!-- bhrv:[0-9a-f]+ -->\z")]),
        ],
        notices: &[
            Notice {
                surfaces: &[Check],
                pattern: Pattern(concat!(
                    r"\A.*\ntitle: (?<says>Code review ",
                    r"(?:failed|timed out|declined|skipped|not repeated|encountered an error).*)"
                )),
            },
            Notice {
                surfaces: &[Review, Comment],
                pattern: Pattern(r"\A[^A-Za-z\n]*(?<says>(?:Code review skipped|No review was started).*)"),
            },
        ],
        lists: &[
            // The table also has the findings that GitHub refused inline.
            List::new(
                &[Check],
                ListKind::Echo,
                Pattern(concat!(
                    r"^\| *(?<level>(?:🔴|🟡|🟣)[^|\n]*)\| *\[?`?(?<path>[^`|\n]+?)(?::(?<line>[0-9]+)(?:-(?<end>[0-9]+))?)?",
                    r"`?(?:\]\([^)\n]*\))? *\|(?<title>.*)\|$"
                )),
            ),
            // The marker below links the same findings.
            List::new(&[Review], ListKind::Ignored, Pattern(r"^[-*] (?:🔴|🟡|🟣).*"))
                .under(Pattern(r"^(?:#+ |\*\*)Still open from earlier reviews")),
            List::new(&[Review], ListKind::Links, Pattern(r"^r(?<thread>[0-9]+) (?<level>[a-z_]+) "))
                .under(Pattern(r"^<!-- bughunter:open-items:v1")),
            List::new(
                &[Review],
                ListKind::Echo,
                Pattern(concat!(
                    r"^(?:[-*] |[0-9]+\. |#+ )?(?<level>🔴|🟡|🟣) *",
                    r"(?:(?:\*\*)?`(?<path>[^`\n]+):(?<line>[0-9]+)(?:-(?<end>[0-9]+))?`(?:\*\*)?[ :—–-]*)?"
                )),
            )
            .under(Pattern(r"^(?:#+ |\*\*|<summary>)?Additional findings(?:[ :(*<]|$)")),
        ],
        objections: Objections::NONE,
        style: Style::new(
            &[Pattern(concat!(
                r"\A(?<level>🔴|🟡|🟣) *(?:\(optional\)|(?:[Nn]it(?: \(optional\))?|Important|Pre-existing):",
                r"|\*\*(?:Nit|Important|Pre-existing):?\*\*[ :—–-]*)?"
            ))],
            Pattern(r"^(?:[-*] |[0-9]+\. |#+ |<summary>)?(?:\*\*)?(?<level>🔴|🟡|🟣)"),
            &[("🔴", High), ("normal", High), ("🟣", Medium), ("pre_existing", Medium), ("🟡", Low), ("nit", Low)],
        ),
    },
};
