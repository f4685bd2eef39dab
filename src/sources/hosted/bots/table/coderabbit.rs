//! CodeRabbit.
//!
//! Its status reads `Review completed` on the Free plan too, which only summarises. So where its summary comment
//! exists, the status counts only if a review or that comment's "No actionable comments" names the commit.
//!
//! Real: `Actionable comments posted: N`. Four layouts of a finding's header. The sections of findings outside the
//! diff, duplicates, nitpicks, major and minor comments, and those that failed to post. `✅ Addressed in commit`.
//! The clean summary. The Free plan's notice.
//!
//! Reported: the status and its descriptions, and `Review completed` after a rate limit. The notices of limits,
//! skips, pauses and failures. A review in several batches. The heading `Outside the diff`. The files that it
//! skipped. Two findings in one comment.
//!
//! In doubt: with no summary comment, as after its deletion, the status alone counts. Ticking one of its checkboxes
//! is an edit by someone else, and so a stop if the review rests on that text: use its commands. `Confirmed as
//! addressed` follows the author's own word, and closes nothing. Its docs name a check run, which was not seen and
//! is not read.

use super::*;

pub const BOT: Bot = Bot {
    title: "CodeRabbit",
    login: "coderabbitai",
    id: 136_622_811,
    status: Some("CodeRabbit"),
    check: None,
    speaks_in_comments: true,
    shares_account: false,
    ask: "Comment `@coderabbitai review`, or `@coderabbitai full review` if it says that it has reviewed this commit.",
    command: Some("@coderabbitai review"),
    grammar: Grammar {
        forms: FORMS,
        notices: NOTICES,
        lists: LISTS,
        style: STYLE,
        objections: Objections::NONE,
    },
};

const FORMS: &[Form] = &[
    // One of several batches. The status says when the last is there.
    Form::new(
        &[Review],
        Part,
        &[Pattern(r"^<!-- coderabbit-review-publication v1 .* batch=[0-9]+/(?:[2-9]|[0-9]{2,}) -->\z")],
    )
    .may_have(&[POSTED, RANGE]),
    Form::new(&[Review], Finished, &[POSTED]).may_have(&[RANGE]),
    // With nothing inline, there is no count.
    Form::new(&[Review], Finished, &[FOOTER]).may_have(&[RANGE]).with_a_list(),
    // The Free plan, which only summarises, gives this status too.
    Form::new(&[Status], StatusSignal, &[Pattern(r"\Astate: success\ndescription: Review (?:completed|approved)\.?\z")]),
    Form::new(&[Status], Aside, &[Pattern(r"\Astate: pending$")]),
    Form::new(&[Comment], Summary, &[Pattern(r"\A(?:<!--.*\n)*<!-- This is an auto-generated comment: .* by coderabbit\.ai -->")])
        // The block must come before the walkthrough, which is about the pull request's text.
        .may_have(&[Pattern(concat!(
            r"\A(?:(?:<!-- (?:This is an|end of) auto-generated |<!-- [a-v]|<a |\x{fffc}).*\n)*<!-- recent_review_start -->\n",
            r"No actionable comments were generated.*\n(?:(?:[^<\n]|<[^!\n]).*\n)*?",
            r"Reviewing files that changed from .* and (?<commit>[0-9a-f]{40,64})\.?$"
        ))]),
    Form::new(&[Comment], Aside, &[Pattern(r"^<!-- This is an auto-generated reply by CodeRabbit -->")]),
];

const POSTED: Pattern =
    Pattern(r"\A(?:<!--.*\n)*\*\*Actionable comments posted: (?<new>[0-9]+)\*\*");
const FOOTER: Pattern = Pattern(
    r"^<!-- This is an auto-generated comment by CodeRabbit for review status -->(?:\n<!--.*)*\z",
);
const RANGE: Pattern = Pattern(
    r"^Reviewing files that changed from .* between [0-9a-f]+ and (?<commit>[0-9a-f]{7,64})\.?$",
);

const NOTICES: &[Notice] = &[
    Notice {
        surfaces: &[Status],
        pattern: Pattern(r"^description: (?<says>Review (?:rate limited|paused|skipped|failed).*)"),
    },
    Notice {
        surfaces: &[Comment],
        pattern: Pattern(concat!(
            r"^<!-- This is an auto-generated comment: (?:rate limited|skip review|review paused|failure) by coderabbit\.ai -->\n",
            r"(?:\[![A-Z]+\]\n)?(?<says>.*)"
        )),
    },
    Notice {
        surfaces: &[Comment],
        pattern: Pattern(r"^<summary>.*(?<says>Summarized by CodeRabbit Free)"),
    },
    Notice {
        surfaces: &[Comment],
        pattern: Pattern(r"^(?:#+ )?(?<says>Review (?:rate limited|limit reached|skipped))\.?$"),
    },
];

/// A heading that ends in `comments` and a count. A path before it would be a file's.
macro_rules! heading {
    ($kind:literal) => {
        Pattern(concat!(
            r"^(?:<summary>|\*\*)(?:<[^>]*>|[^<A-Za-z0-9/])*",
            $kind,
            r" comments(?: not posted| failed to post)?(?: \(|: )(?<count>[0-9]+)\)?(?:</|\*\*$)"
        ))
    };
}

const fn list(role: ListKind, heading: Pattern) -> List {
    List::new(&[Review], role, ENTRY)
        .by_file(FILE)
        .under(heading)
}

const LISTS: &[List] = &[
    list(ListKind::Ignored, heading!("Additional")),
    list(ListKind::Extra, heading!("Nitpick")).rated(Low),
    list(ListKind::Extra, heading!("Minor")).rated(Medium),
    list(ListKind::Extra, heading!("Major")).rated(High),
    list(ListKind::Extra, heading!("Critical")).rated(Critical),
    list(
        ListKind::Extra,
        Pattern(
            r"^(?:<summary>|\*\*|#+ )(?:<[^>]*>|[^<A-Za-z0-9/])*Outside (?:of )?(?:the )?diff(?: \(|: )(?<count>[0-9]+)",
        ),
    ),
    // Outside the diff range, duplicates, and whatever it thinks of next.
    list(ListKind::Extra, heading!("[A-Z][a-z ,]*")),
    List::new(
        &[Review],
        ListKind::Counted,
        Pattern(r"^`?(?<line>[0-9]+)(?:-(?<end>[0-9]+))?`?: "),
    )
    .by_file(FILE)
    .under(Pattern(
        r"^<summary>.*Comments failed to post(?: \(|: )(?<count>[0-9]+)",
    )),
    List::new(
        &[Review, Comment],
        ListKind::SkippedFiles,
        Pattern(r"^[*-] (?<waived>)`?(?<path>[^`\n]+?)`?(?: is excluded by .*| \([0-9]+ hunks?\))?$"),
    )
    .under(Pattern(r"^<summary>.*Files (?:skipped from review due to trivial changes|ignored due to path filters)")),
    List::new(&[Review, Comment], ListKind::SkippedFiles,
        Pattern(r"^[*-] `?(?<path>[^`\n]+?)`?(?: \([0-9]+ hunks?\))?$"),
    )
    .under(Pattern(
        r"^<summary>.*Files (?:not reviewed|not processed|skipped from review|ignored) due to ",
    )),
];

const FILE: Pattern = Pattern(
    r"^<summary>(?<path>[^<\n]+?)(?:-[0-9]+-[0-9]+)?(?: \([0-9]+\)|: [0-9]+)</summary>(?:<blockquote>)?$",
);
/// Lines and a colon, or a path and lines below a summary.
const ENTRY: Pattern = Pattern(concat!(
    r"^(?:(?:<blockquote>|<dl>|<dd>|<br>|<summary>.*)\n`(?<path>[^`\n]+):|(?:Line range hint )?`)",
    r"(?<line>[0-9]+)(?:-(?<end>[0-9]+))?`(?::|$)"
));

const STYLE: Style = Style {
    openings: &[
        // Fields in italics or bold, which may hold pictures.
        Pattern(concat!(
            r"\A(?<level>(?:_(?:<[^>\n]*>|[^_<\n])+_|\*\*[^*\n]+\*\*)",
            r"(?: *[|·] *(?:_(?:<[^>\n]*>|[^_<\n])+_|\*\*[^*\n]+\*\*))+)"
        )),
        Pattern(
            r"\A(?<level>_[^_\n]+_|\*\*(?:<[^>\n]*>|[^A-Za-z<\n])+(?:Critical|Major|Minor|Trivial)\*\*)$",
        ),
        // A security finding's class and ratings.
        Pattern(r"\A(?:\*\*.*\n)?\*\*Reachability:\*\*.*"),
        Pattern(r"\A\*\*(?:Exploitability|CWE|[^*\n]*\(CWE-[0-9]+\)):\*\*.*"),
    ],
    // The summary rates the risk of the whole change in the same way.
    badge: Pattern(
        r"^\W*Merge Risk.*|(?:🔴|🟠|🟡|🔵|</picture>) ?(?:\*\*|_)?(?<level>Critical|Major|Minor|Trivial)",
    ),
    levels: &[
        ("critical", Critical),
        ("major", High),
        ("minor", Medium),
        ("trivial", Low),
        ("nitpick", Low),
        ("info", Info),
    ],
    has_several: true,
    second_reviewer: None,
    // "Confirmed as addressed" only repeats what the author replied.
    addressed: Some(Pattern(concat!(
        r"^✅ Addressed in commits? (?:[0-9a-f]+ to )?(?<commit>[0-9a-f]{7,64})",
        r"(?:\n✅ .*|\n<!-- This is an auto-generated (?:comment|reply) by CodeRabbit -->)*\z"
    ))),
};
