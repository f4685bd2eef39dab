//! Gemini Code Assist.
//!
//! Real: severity and security badges. Findings in the body when inline comments fail. One notice.
//!
//! Reported: the heading `Code Review`, which finishes a review. The other notices. The consumer version has ended,
//! and the enterprise version still reviews.
//!
//! In doubt: it gives no count, and names no commit. Whether the heading is ever translated, and the words of an
//! internal error.

use super::*;

pub const BOT: Bot = Bot {
    title: "Gemini Code Assist",
    login: "gemini-code-assist",
    id: 176_961_590,
    status: None,
    check: None,
    speaks_in_comments: true,
    shares_account: false,
    ask: "Comment `/gemini review`.",
    command: Some("/gemini review"),
    grammar: Grammar {
        forms: &[
            Form::new(&[Review], Finished, &[Pattern(r"\A## Code Review$")]),
            Form::new(
                &[Review, Comment],
                Aside,
                &[Pattern(r"\A#+ Summary of Changes")],
            ),
        ],
        notices: &[Notice {
            surfaces: &[Review, Comment],
            pattern: Pattern(concat!(
                r"\A(?:## Code Review\n)?(?:\[![A-Z]+\]\n)?(?<says>(?:You have reached your daily quota",
                r"|Gemini is unable to |Gemini encountered an error|The consumer version of Gemini Code Assist.* has been sunset).*)"
            )),
        }],
        lists: &[List::new(
            &[Review],
            ListKind::Extra,
            Pattern(r"^### (?<path>.+) \((?<line>[0-9]+)(?:-(?<end>[0-9]+))?\)$"),
        )
        .under(Pattern(
            r"^<summary>I am having trouble creating individual review comments",
        ))],
        objections: Objections::NONE,
        style: Style::new(
            &[Pattern(r"\A!\[(?<level>[^\]\n]*)\]\([^)\n]*\)")],
            Pattern(r"!\[(?<level>[^\]\n]*)\]\([^)\n]*-priority\.svg\)"),
            WORDS,
        ),
    },
};
