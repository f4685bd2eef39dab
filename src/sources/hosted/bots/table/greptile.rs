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
            Form::new(&[Check], Finished, &[Pattern(r"\Aconclusion: success$")])
                .lacks(&[Pattern(r"(?i-u)skip|cancel|error|fail|unable|limit|trial|credit|paused|\bnot\b|n't")]),
            RUNNING,
            Form::new(&[Review], Part, &[ADDED]),
            Form::new(&[Comment], Part, &[Pattern(r"\A<!-- greptile_outside_diff -->")]),
            Form::new(
                &[Review, Comment],
                Aside,
                &[Pattern(r"^<!-- greptile_(?:summary|comment) -->|\A(?:<h[23]>|#+ )Greptile (?:Summary|Overview)")],
            ),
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
        lists: &[List::new(
            &[Comment],
            ListKind::Counted,
            Pattern(concat!(
                r"^- (?:(?<level>(?:(?:<a [^>\n]*>)?<img [^>\n]*>(?:</a>)?(?:&nbsp;| )*)*)\*\*(?<title>.+)\*\* ",
                r"`(?<path>[^`\n]+?)(?::(?<line>[0-9]+)(?:-(?<end>[0-9]+))?)?`",
                r#"(?: <a href="[^"\n]*?/blob/(?<commit>[0-9a-f]{40})/)?.*|(?<text>(?:<a [^>\n]*>)?<img ))"#
            )),
        )
        .under(Pattern(r"^<!-- greptile_outside_diff -->"))
        .may_be_empty()],
        style: Style::new(
            &[Pattern(r#"\A(?:<a [^>\n]*>)?<img [^>\n]*?alt="(?<level>[^"\n]*)"[^>\n]*>(?:</a>)?(?:&nbsp;)?"#)],
            Pattern(r#"<img [^>\n]*?alt="(?<level>P[0-9])""#),
            PRIORITIES,
        ),
    },
};

const ADDED: Pattern =
    Pattern(r"^(?:title: |<sub>)?[0-9]+ files? reviewed, (?<new>[0-9]+|no) comments?");
