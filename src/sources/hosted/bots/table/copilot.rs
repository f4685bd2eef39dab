//! Copilot.
//!
//! Real: a review finishes with `generated N comments`, or with the overview's `N open findings` or `Findings:`.
//! The overview's severities and links. Suppressed comments, with `Previously missed` among them. The files that it
//! skipped. The verdicts, and findings with votes in its table of files. Inline comments have no rating, so without
//! an overview they are `unrated`.
//!
//! Reported: `Comments generated: N`. `No open issues`. Findings under `Previously missed`. A column `Findings`.
//! The notices of quota, errors, size and no files to review.
//!
//! In doubt: whether resolving a thread by hand lists it under `Resolved since last review`, so that section closes
//! nothing. Whether there is a critical badge.

use super::*;

pub const BOT: Bot = Bot {
    title: "Copilot",
    login: "copilot-pull-request-reviewer",
    id: 175_728_472,
    status: None,
    // Its check run belongs to `github-actions`, and ends before the review arrives.
    check: None,
    speaks_in_comments: false,
    shares_account: false,
    ask: "Request Copilot as a reviewer.",
    command: None,
    grammar: Grammar {
        forms: &[
            Form::new(&[Review], Finished, &[Pattern(r"\A(?:#.*\n)?<!-- ccr-overview-v2 -->"), OPEN])
                .may_have(&[FINDINGS, OUT_OF, FRACTION]),
            Form::new(&[Review], Finished, &[Pattern(r"\A(?:#.*\n)?<!-- ccr-overview-v2 -->"), FINDINGS]).may_have(FILES),
            Form::new(
                &[Review],
                Finished,
                &[Pattern(r"^Copilot reviewed [^.\n]* generated (?<new>[0-9]+|no) (?:new )?comments?(?:\.|$)")],
            )
            .may_have(FILES),
            Form::new(&[Review], Finished, &[Pattern(r"^- \*\*Comments generated:\*\* (?<new>[0-9]+)")]).may_have(FILES),
            // A rejection needs no count to be one.
            Form::new(&[Review], Finished, &[Pattern(r"\A(?:<!--.*\n|## Copilot.*\n)*### (?:🔴|🟠|🟡|🔵)")]).may_have(FILES),
        ],
        notices: &[Notice {
            surfaces: &[Review, Comment],
            pattern: Pattern(concat!(
                r"\A(?:#.*\n|<!--.*\n)*(?<says>Copilot (?:[a-z ]*(?:unable|n['’]t able) to review",
                r"|reviewed 0 out of|[a-z ]* quota).*)"
            )),
        }],
        lists: &[
            List::new(&[Review], ListKind::Links, LINK),
            List::new(&[Review], ListKind::Links, LINK)
                .under(Pattern(r"^<summary>(?:<strong>)?(?:Open \([0-9]+\)|[0-9]+ open )")),
            // Resolving a thread by hand may be enough to put it here.
            List::new(&[Review], ListKind::Ignored, LINK)
                .under(Pattern(r"^(?:<summary>(?:<strong>)?|#+ |\*\*)(?:[0-9]+ r|R)esolved since last review")),
            List::new(&[Review], ListKind::Extra, MISSED)
                .under(Pattern(r"^(?:<summary>(?:<strong>)?|#+ |\*\*)Previously missed \((?<count>[0-9]+)\)")),
            List::new(&[Review], ListKind::Extra, MISSED)
                .under(Pattern(r"^(?:<summary>(?:<strong>)?|#+ |\*\*)(?<count>[0-9]+) previously missed ")),
            List::new(&[Review], ListKind::Extra, SUPPRESSED).rated(Low).under(Pattern(
                r"^(?:<summary>|#+ )(?:Comments suppressed due to low confidence|Suppressed comments) \((?<count>[0-9]+)\)",
            ))
            .divided_by(Pattern(r"^\*\*Previously missed \("))
            .until(Pattern(r"^</details>$")),
            List::new(&[Review], ListKind::SkippedFiles, SKIPPED)
                .under(Pattern(r"^<summary>Files not reviewed \(")),
            List::new(&[Review], ListKind::ReadFiles, Pattern(r"^\| *`?(?<path>[^`|\n]+?)`? *\|"))
                .under(Pattern(r"^<summary>(?:Show a summary per file|File summaries)</summary>")),
        ],
        style: Style::new(&[Pattern(r"\A\[(?<level>nitpick)\]")], BADGE, LEVELS),
        objections: Objections {
            verdict: Some(Pattern(concat!(
                r"\A(?:<!--.*\n|## Copilot.*\n)*### (?<verdict>.*)",
                r"(?:\n<!--.*)*(?:\n(?<why>[^#<*|\-\x{fffc}\n].*))?"
            ))),
            pass: Some(Pattern(r"\A(?:🟢|(?:✅ )?(?:Approval recommended|Approved|Ready to approve|Looks good)\z)")),
            // Each section that it counts holds findings, but for the files that it skipped.
            heading: Some(Pattern(r"^(?:<details[^>]*> *)?<summary>(?:<strong>)?(?:[0-9]+ [a-z]|[A-Z][^<]* \([0-9]+\)<)")),
            mark: Some(Pattern(r"\([0-9]+ votes?(?: each)?\)")),
        },
    },
};

const LEVELS: &[(&str, Severity)] = &[
    ("critical", Critical),
    ("high", High),
    ("medium", Medium),
    ("low", Low),
    ("nitpick", Low),
];

const OPEN: Pattern = Pattern(
    r"^(?:<summary>)?(?:<strong>|\*\*|#+ )?(?<open>[0-9]+|No) open (?:issue|finding)s?(?:$|[.:*<])",
);
const FINDINGS: Pattern = Pattern(r"^\*\*Findings:\*\* (?<open>[0-9]+|None)");

const FILES: &[Pattern] = &[OUT_OF, FRACTION];
const OUT_OF: Pattern =
    Pattern(r"^Copilot reviewed (?<read>[0-9]+) out of (?<changed>[0-9]+) changed file");
const FRACTION: Pattern =
    Pattern(r"^(?:- )?\*\*Files reviewed:\*\* (?<read>[0-9]+)/(?<changed>[0-9]+)");

/// The line that counts the findings has a badge for each severity among them.
const BADGE: Pattern = Pattern(r#"^\*\*Findings:\*\*.*|alt="(?<level>[A-Za-z]+) severity""#);

const LINK: Pattern = Pattern(concat!(
    r#"^(?:[^\[\n]*?alt="(?<level>[A-Za-z]+) severity")?[^\[\n]*"#,
    r"\[(?<title>.*)\]\([^()\s]*#discussion_r(?<thread>[0-9]+)\)"
));
const MISSED: Pattern = Pattern(concat!(
    r#"^<summary>(?:.*?alt="(?<level>[A-Za-z]+) severity"[^>\n]*>)?(?<title>.*)</summary>\n"#,
    r"`(?<path>[^`\n]+?)(?::(?<line>[0-9]+)(?:-(?<end>[0-9]+))?)?`$"
));
const SKIPPED: Pattern = Pattern(r"^[*-] \*\*(?<path>.+?)\*\*(?<waived>: Evaluated as low risk$)?");
const SUPPRESSED: Pattern =
    Pattern(r"^\*\*(?<path>.+?)(?::(?<line>[0-9]+)(?:-(?<end>[0-9]+))?)?\*\*\n[*-] ");
