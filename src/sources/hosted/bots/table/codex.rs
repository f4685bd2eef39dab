//! Codex.
//!
//! Real: a review headed `💡 Codex Review`, its `Reviewed commit` and its badges. The summary's state marker, and
//! its table. Its list of advisories. The notice `To use Codex here`.
//!
//! Reported: the comment `Didn't find any major issues`. Findings in a review's body or in a comment. Security
//! findings, and a security review that is still running, for which the gate waits. An advisory marked `Resolved`,
//! which may then be presumed fixed. The notices of usage limits and errors.
//!
//! In doubt: without the state marker, a table whose every row is `Completed` finishes a review, though it does not
//! say whether there were findings. A 👍 names no commit, and is not read. The summary holds only the latest review,
//! so an earlier clean one that stood only there drops out of the history.

use super::*;

pub const BOT: Bot = Bot {
    title: "Codex",
    login: "chatgpt-codex-connector",
    id: 199_175_422,
    status: None,
    check: None,
    speaks_in_comments: true,
    shares_account: false,
    ask: "Comment `@codex review`.",
    command: Some("@codex review"),
    grammar: Grammar {
        forms: &[
            Form::new(&[Review, Comment], Finished, &[Pattern(r"\A(?:<!--.*\n)*### 💡 Codex Review$")]).may_have(&[
                REVIEWED,
                Pattern(r"\A(?:<!--.*\n)*### .*\nhttps://\S+?/blob/(?<commit>[0-9a-f]{40})/"),
                Pattern(r"^Here are (?<new>some) automated review suggestions"),
            ]),
            Form::new(
                &[Review, Comment],
                Finished,
                &[Pattern(r"\A(?:<!--.*\n)*Codex Review: Didn['’]t find any major issues"), REVIEWED],
            ),
            Form::new(&[Review, Comment], Part, &[Pattern(r"\A(?:<!--.*\n)*### \S+ Codex Security Review")])
                .may_have(&[REVIEWED]),
            Form::new(&[Comment], Continues, &[state!(r#""security_review": ?\{[^{}\n]*"status": ?"running""#)])
                .may_have(&[state!(r#""security_review": ?\{[^{}\n]*"commit_sha": ?"(?<commit>[0-9a-f]{7,64})""#)]),
            Form::new(&[Comment], Continues, &[SUMMARY, row!("Security Review", "")])
                .may_have(&[row!("Security Review", r"[^|\n]*\| *`(?<commit>[0-9a-f]{7,64})`")])
                .lacks(&[row!("Security Review", "(?:Completed|Failed|Skipped|Cancell?ed)")]),
            Form::new(
                &[Comment],
                Finished,
                &[
                    state!(r#""code_review": ?\{[^{}\n]*"status": ?"completed""#),
                    state!(r#""code_review": ?\{[^{}\n]*"commit_sha": ?"(?<commit>[0-9a-f]{7,64})""#),
                ],
            )
            .may_have(&[state!(r#""has_any_findings": ?(?<open>true)"#)]),
            Form::new(&[Comment], Aside, &[state!(r#""code_review": ?\{[^{}\n]*"status": ?(?:"running"|null)"#)]),
            // Without the state marker, the table is all there is.
            Form::new(
                &[Comment],
                Finished,
                &[SUMMARY, row!("Code Review", r"Completed[^|\n]*\| *`(?<commit>[0-9a-f]{7,64})`")],
            )
            .may_have(&[
                Pattern(r"^#+ .*[Ff]indings \((?<listed>[0-9]+)\)"),
                Pattern(r"^- .*#discussion_r[0-9]+\)[^\[\]\n]*\*\*(?<resolved>Resolved)\*\*$"),
            ])
            .lacks(&[row!(r"[^*|\n]+", "(?:[ABD-Z]|C[^o]|Co[^m])")])
            .silent(),
            Form::new(&[Comment], Aside, &[SUMMARY, row!(r"[^*|\n]+", "")]),
        ],
        notices: &[
            Notice {
                surfaces: &[Review, Comment],
                pattern: Pattern(concat!(
                    r"\A(?:<!--.*\n)*(?<says>(?:(?:You have reached your )?Codex usage limits",
                    r"|(?:Codex Review: )?Something went wrong|To use Codex here).*)"
                )),
            },
            Notice {
                surfaces: &[Comment],
                pattern: state!(r#""code_review": ?\{[^{}\n]*"status": ?"(?<says>failed)""#),
            },
            Notice {
                surfaces: &[Comment],
                pattern: Pattern(concat!(
                    r"\A<!-- codex-pull-request-review-summary -->\n(?:.*\n)*?",
                    r"\|[^|\n]*\*\*Code Review\*\* *\|[^A-Za-z|\n]*(?<says>Failed|Cancell?ed)"
                )),
            },
        ],
        lists: &[List::new(
            &[Review, Comment],
            ListKind::Counted,
            Pattern(concat!(
                r"^(?:https://\S+?/blob/(?:(?<commit>[0-9a-f]{40})|[^/\s]+)/(?<url_path>[^#?\s]+)(?:\?[^#\s]*)?",
                r"(?:#L(?<line>[0-9]+)(?:-L(?<end>[0-9]+))?)?\n)?(?<text>(?:\*\*)?(?:<sub>)*!\[[^\]\n]* Badge\])"
            )),
        )],
        objections: Objections::NONE,
        style: Style::new(
            &[
                Pattern(r"\A#+ \S+ Codex Security Review.*"),
                Pattern(r"\A\*\*(?<level>(?: *(?:<sub>)*!\[[^\]\n]*\]\([^)\n]*\)(?:</sub>)*)+)(?<title>.*)\*\*"),
                Pattern(r"\A(?:\*\*)?(?:<sub>)*(?<level>!\[P[0-9] Badge\])\([^)\n]*\)(?:</sub>)*"),
            ],
            Pattern(r"!\[(?<level>P[0-9]) Badge\]"),
            PRIORITIES,
        )
        .second_reviewer(Pattern(r"^<!-- codex-security-review-finding:")),
    },
};

const REVIEWED: Pattern = Pattern(r"^\*\*Reviewed commit:\*\* `?(?<commit>[0-9a-f]{7,64})`?$");

/// Something in the state marker, which only other markers come before.
macro_rules! state {
    ($inside:literal) => {
        Pattern(concat!(
            r"\A(?:<!--.*\n)*<!-- codex-review-state:v1 \{.*?",
            $inside
        ))
    };
}
use state;

const SUMMARY: Pattern = Pattern(r"\A<!-- codex-pull-request-review-summary -->");

/// A row of the summary's table: the review's name, and its status from the first letter on.
macro_rules! row {
    ($name:literal, $status:literal) => {
        Pattern(concat!(
            r"^\|[^|\n]*\*\*",
            $name,
            r"\*\* *\|[^A-Za-z|\n]*",
            $status
        ))
    };
}
use row;
