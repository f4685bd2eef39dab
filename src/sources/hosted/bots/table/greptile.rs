//! Greptile.
//!
//! Real: the check `Greptile Review` with `N files reviewed, M comments added`. P1, P2 and security badges. The
//! summary, with the comments that it failed to post. A skip notice.
//!
//! Reported: findings outside the diff, in one comment. `neutral` for a cancel or an error, which is no review.
//! `failure` for low confidence, which is one. The notices of errors, pauses and credits.
//!
//! In doubt: a summary that it writes into the pull request's description is not read, so have it post a comment.
//! P0 and P3 were not seen. If a push races the trigger, the check can sit on the older commit, and the gate waits.

use super::*;

pub const BOT: Bot = Bot {
    title: "Greptile",
    login: "greptile-apps",
    id: 165_735_046,
    status: None,
    check: Some("Greptile Review"),
    speaks_in_comments: true,
    shares_account: false,
    ask: "Comment `@greptileai review`.",
    command: Some("@greptileai review"),
    grammar: Grammar {
        forms: &[
            // It fails when its confidence is below the team's setting.
            Form::new(&[Check], Finished, &[Pattern(r"\Aconclusion: (?:success|failure)$"), ADDED]),
            Form::new(&[Check], Finished, &[Pattern(r"\Aconclusion: failure\ntitle:.*[Cc]onfidence.*[0-5]/5")]),
            Form::new(&[Check], Finished, &[Pattern(r"\Aconclusion: success$")])
                .lacks(&[Pattern(r"(?i-u)skip|cancel|error|fail|unable|limit|trial|credit|paused|\bnot\b|n't")]),
            RUNNING,
            Form::new(&[Review], Part, &[ADDED]),
            Form::new(&[Comment], Part, &[Pattern(r"\A<!-- greptile_outside_diff -->")]),
            Form::new(
                &[Review, Comment],
                Aside,
                &[Pattern(r"^<!-- greptile_(?:summary|comment|failed_comments) -->|\A(?:<h[23]>|#+ )Greptile (?:Summary|Overview)")],
            )
            .may_have(&[Pattern(r"^<sub>.*Last reviewed commit: .*/commit/(?<commit>[0-9a-f]{40})\)")]),
        ],
        notices: &[
            Notice { surfaces: &[Review, Comment], pattern: Pattern(r"\A<!-- greptile-status -->\n?(?<says>.*)") },
            Notice {
                surfaces: &[Review, Comment],
                pattern: Pattern(concat!(
                    r"\A(?<says>(?:Greptile encountered an error|Greptile has paused reviews|Your trial has ended",
                    r"|Too many files changed for review|.*used all [0-9]+ credits).*)"
                )),
            },
            Notice {
                surfaces: &[Check],
                pattern: Pattern(r"^(?:title: )?(?<says>(?:Review was cancelled|0 files reviewed).*)"),
            },
            Notice {
                surfaces: &[Check],
                pattern: Pattern(r"\A(?<says>conclusion: (?:neutral|cancelled|timed_out|skipped)\ntitle:.*)"),
            },
        ],
        lists: &[OUTSIDE_DIFF, FAILED],
        objections: Objections {
            verdict: Some(Pattern(r"\Aconclusion: failure\ntitle: ?(?<verdict>.*)(?:\n(?<why>.*))?")),
            ..Objections::NONE
        },
        style: Style::new(
            &[Pattern(r#"\A(?:<a [^>\n]*>)?<img [^>\n]*?alt="(?<level>[^"\n]*)"[^>\n]*>(?:</a>)?(?:&nbsp;)?"#)],
            Pattern(r#"<img [^>\n]*?alt="(?<level>P[0-9])""#),
            PRIORITIES,
        ),
    },
};

const OUTSIDE_DIFF: List = List::new(
    &[Comment],
    ListKind::Counted,
    Pattern(concat!(
        r"^- (?:(?<level>(?:(?:<a [^>\n]*>)?<img [^>\n]*>(?:</a>)?(?:&nbsp;| )*)*)\*\*(?<title>.+)\*\* ",
        r"`(?<path>[^`\n]+?)(?::(?<line>[0-9]+)(?:-(?<end>[0-9]+))?)?`",
        r#"(?: <a href="[^"\n]*?/blob/(?<commit>[0-9a-f]{40})/)?.*|(?<text>(?:<a [^>\n]*>)?<img ))"#
    )),
)
.under(Pattern(r"^<!-- greptile_outside_diff -->"))
.may_be_empty();

/// In its summary.
const FAILED: List = List::new(
    &[Review, Comment],
    ListKind::Failed,
    Pattern(concat!(
        r"^[0-9]+\. `(?<path>[^`\n]+)`(?:, lines? (?<line>[0-9]+)(?:-(?<end>[0-9]+))?)?",
        r"(?: \(\[link\]\(\S*?/blob/(?:(?<commit>[0-9a-f]{40})/)?.*)?$"
    )),
)
.under(Pattern(r"^<!-- greptile_failed_comments -->"))
.divided_by(Pattern(
    r"<summary>.*Comments Outside Diff \((?<count>[0-9]+)\)",
))
.until(Pattern(r"^<!-- /greptile_failed_comments -->"));

const ADDED: Pattern =
    Pattern(r"^(?:title: |<sub>)?[0-9]+ files? reviewed, (?<new>[0-9]+|no) comments?");
