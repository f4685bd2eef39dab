use super::*;
use crate::model::Severity::{self, *};
use crate::model::{BotName, Check, CommitStatus, Oid, Time};

const COMMIT: &str = "abcdef0123456789abcdef0123456789abcdef01";

/// A bot's model-written texts, by name.
fn samples(bot: &str) -> Vec<(String, String)> {
    let file = std::fs::read_to_string(format!(
        "{}/tests/data/bots/{bot}.txt",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap();
    let file = file
        .replace("{commit}", COMMIT)
        .replace("{short}", &COMMIT[..10])
        .replace("{thread}", "77");
    let named = file
        .split("\n=== ")
        .skip(1)
        .map(|sample| sample.split_once('\n').unwrap());
    named
        .map(|(name, text)| (name.into(), text.trim_end().into()))
        .collect()
}

fn sample(bot: &str, name: &str) -> String {
    samples(bot)
        .into_iter()
        .find(|(found, _)| found == name)
        .unwrap()
        .1
}

/// A status or a check run is written as its state, its title and its text, on a line each.
fn read(bot: &str, surface: Surface, text: &str) -> Reading {
    let bot = named(bot);
    let commit = Oid::parse(COMMIT).unwrap();
    let mut parts = text.splitn(3, '\n').map(String::from);
    let [state, title, rest] = [(); 3].map(|()| parts.next().unwrap_or_default());
    let name = String::new();
    let time = Time::default();
    match surface {
        Surface::Review | Surface::Comment => bot.read(surface, text),
        Surface::Status => bot.read_status(&CommitStatus {
            commit,
            name,
            creator: None,
            state,
            description: title,
            time,
        }),
        Surface::Check => {
            let (app, summary, url) = Default::default();
            bot.read_check(&Check {
                commit,
                name,
                app,
                conclusion: Some(state),
                title,
                summary,
                text: rest,
                url,
                time,
            })
        }
    }
}

fn brief(remark: &Remark) -> String {
    let severity = remark.severity.map_or("unrated", Severity::word);
    let location = remark
        .location
        .as_ref()
        .map(|location| format!(" @ {location}"))
        .unwrap_or_default();
    format!("{severity}: {}{location}", remark.title)
}

fn inline(bot: &str, text: &str) -> Vec<String> {
    named(bot)
        .read_inline(text)
        .remarks
        .iter()
        .map(brief)
        .collect()
}

#[test]
fn every_pattern_compiles() {
    for bot in BotName::WORDS.iter().map(|word| named(word)) {
        let Grammar {
            forms,
            notices,
            lists,
            style,
            objections,
        } = &bot.grammar;
        let forms = forms
            .iter()
            .flat_map(|form| [form.needs, form.may_have, form.lacks].concat());
        let lists = lists
            .iter()
            .flat_map(|list| {
                [
                    list.heading,
                    list.subheading,
                    list.end,
                    list.file,
                    Some(list.entry),
                ]
            })
            .flatten();
        let notices = notices
            .iter()
            .map(|notice| notice.pattern)
            .chain([style.badge]);
        for pattern in forms
            .chain(lists)
            .chain(notices)
            .chain(style.addressed)
            .chain(style.second_reviewer)
            .chain(
                [
                    objections.verdict,
                    objections.pass,
                    objections.heading,
                    objections.mark,
                ]
                .into_iter()
                .flatten(),
            )
        {
            assert!(!pattern.is_in(""), "{}", pattern.0);
        }
        for opening in style.openings {
            assert!(
                opening.0.starts_with(r"\A") && !opening.is_in(""),
                "{}",
                opening.0
            );
        }
    }
}

#[test]
fn each_form_gives_its_meaning_count_and_commit() {
    use Meaning::*;
    use Surface::{Check, Comment, Review};
    let none = Counts::default();
    let new = |count| Counts {
        new: Some(count),
        ..Counts::default()
    };
    let open = |count| Counts {
        open: Some(count),
        ..none
    };
    let serious = |count| Counts {
        serious: Some(count),
        ..none
    };
    for (bot, name, surface, meaning, counts, names_commit) in [
        ("copilot", "found", Review, Finished, new(1), false),
        ("copilot", "clean", Review, Finished, new(0), false),
        ("copilot", "details", Review, Finished, new(7), false),
        ("copilot", "overview", Review, Finished, open(1), false),
        (
            "copilot",
            "overview clean",
            Review,
            Finished,
            open(0),
            false,
        ),
        ("copilot", "missed", Review, Finished, open(0), false),
        ("codex", "found", Review, Finished, new(1), true),
        ("codex", "clean", Comment, Finished, none, true),
        ("codex", "listed", Comment, Finished, none, true),
        ("codex", "state completed", Comment, Finished, none, true),
        ("codex", "state found", Comment, Finished, open(1), true),
        ("codex", "state running", Comment, Aside, none, false),
        ("codex", "state security", Comment, Continues, none, true),
        ("codex", "table completed", Comment, Finished, none, true),
        ("codex", "table running", Comment, Aside, none, false),
        ("codex", "table security", Comment, Continues, none, true),
        ("copilot", "nested", Review, Finished, new(0), false),
        ("coderabbit", "outside", Review, Finished, none, true),
        ("coderabbit", "found", Review, Finished, new(1), true),
        ("coderabbit", "listed", Review, Finished, none, true),
        ("coderabbit", "summary", Comment, Summary, none, false),
        ("coderabbit", "summary clean", Comment, Summary, none, true),
        ("bugbot", "found", Review, Finished, new(1), true),
        ("bugbot", "clean", Review, Finished, new(0), true),
        ("bugbot", "stale", Review, Superseded, none, false),
        ("bugbot", "check found", Check, Part, new(1), false),
        ("bugbot", "check clean", Check, Finished, none, false),
        ("greptile", "check found", Check, Finished, new(1), false),
        ("greptile", "emptied", Comment, Part, none, false),
        ("greptile", "summary", Comment, Aside, none, false),
        ("gemini", "clean", Review, Finished, none, false),
        ("gemini", "summary", Comment, Aside, none, false),
        ("claude", "found", Review, Part, none, false),
        ("claude", "check found", Check, Finished, serious(1), false),
        ("claude", "check clean", Check, Finished, serious(0), false),
    ] {
        for text in [sample(bot, name), sample(bot, name).replace('\n', "\r\n")] {
            let reading = read(bot, surface, &text);
            let is_named = reading
                .commit
                .as_ref()
                .is_some_and(|commit| COMMIT.starts_with(commit));
            let found = (
                reading.meaning,
                reading.counts,
                is_named,
                reading.listed.unread,
            );
            assert_eq!(
                found,
                (Some(meaning), counts, names_commit, 0),
                "{bot}: {name}"
            );
        }
    }
}

#[test]
fn a_notice_gives_its_words_and_finishes_nothing() {
    for word in BotName::WORDS {
        let mut notices = 0;
        for (name, text) in samples(word) {
            let Some((surface, words)) = name
                .strip_prefix("notice ")
                .and_then(|name| name.split_once(": "))
            else {
                continue;
            };
            let surfaces = [
                Surface::Review,
                Surface::Comment,
                Surface::Status,
                Surface::Check,
            ];
            let surface = surfaces
                .into_iter()
                .find(|known| format!("{known:?}").eq_ignore_ascii_case(surface))
                .unwrap();
            let reading = read(word, surface, &text);
            assert!(
                reading
                    .notice
                    .as_ref()
                    .is_some_and(|says| says.contains(words)),
                "{name}: {reading:?}"
            );
            assert!(
                matches!(
                    reading.meaning,
                    None | Some(Meaning::Aside | Meaning::Summary)
                ),
                "{name}"
            );
            assert_eq!(reading.commit, None, "{name}");
            notices += 1;
        }
        assert!(notices > 0, "{}", word);
    }
}

#[test]
fn an_inline_comment_gives_a_severity_a_title_and_its_prose() {
    for (word, bot) in BotName::WORDS.iter().map(|word| (word, named(word))) {
        let [remark] = &bot.read_inline(&sample(word, "blocker")).remarks[..] else {
            panic!("{}", word)
        };
        assert_eq!(
            remark.severity,
            (*word != "copilot").then_some(High),
            "{}",
            word
        );
        assert_eq!(
            remark.title.trim_end_matches('.'),
            "A retry charges the card again"
        );
        assert!(
            remark.body.contains("The key is made anew") && !remark.body.contains(['<', '🔴']),
            "{remark:?}"
        );
    }
    let remarks = named("coderabbit")
        .read_inline(&sample("coderabbit", "blocker"))
        .remarks;
    assert_eq!(remarks[0].body, "The key is made anew on each attempt.");
    assert_eq!(
        remarks[0].suggestion.as_deref(),
        Some("    charge(order.key);")
    );
}

#[test]
fn badges_and_labels_before_a_title_are_skipped_in_any_language() {
    for (bot, expected) in [
        ("codex", "Critical: Security: 토큰이 로그에 남습니다"),
        ("coderabbit", "Critical: トークンがログに残ります。"),
        ("greptile", "Critical: Le jeton reste dans le journal"),
        ("gemini", "Critical: 令牌被写入日志"),
    ] {
        assert_eq!(inline(bot, &sample(bot, "security")), [expected]);
    }
    let two = inline("coderabbit", &sample("coderabbit", "two"));
    assert_eq!(
        two,
        [
            "Low: Name the constant.",
            "Critical: Refunds skip the ledger."
        ]
    );
    for (bot, text, expected) in [
        (
            "coderabbit",
            "_⚠️ Potential issue_\n\n**Major rework of `a**b`.**",
            "unrated: Major rework of `a**b`.",
        ),
        (
            "coderabbit",
            "**🔒 Security & Privacy** | **🟡 Minor** | **⚡ Quick win**\n**Pin it**",
            "Medium: Pin it",
        ),
        (
            "coderabbit",
            "_🎯 Functional Correctness_ | _🟤 Severe_\n\n**Pin it**",
            "unrated: Pin it",
        ),
        (
            "coderabbit",
            "_🔒 Privacy_ | _🟠 Major_\n**Leak (CWE-200):** Exposure\n**Pin it**",
            "High: Pin it",
        ),
        (
            "gemini",
            "![new](n.svg) ![medium](m.svg)\n空です。直してください。",
            "Medium: 空です。",
        ),
        (
            "gemini",
            "Use `Vec<T>` or Box<T>. See ![low](l.svg)",
            "unrated: Use `Vec<T>` or Box<T>.",
        ),
        (
            "greptile",
            "<img alt=\"new\" src=\"n.svg\"> <img alt=\"P2\" src=\"p.svg\"> **Pin it**",
            "Medium: Pin it",
        ),
        (
            "greptile",
            "**logic:** The loop never ends. Add a bound.",
            "unrated: logic: The loop never ends.",
        ),
        (
            "bugbot",
            "### Pin it\n\nIt moves.\n\n**Low Severity**",
            "unrated: Pin it",
        ),
        (
            "claude",
            "🟡 nit (optional): `a. b` is [unused](https://example.invalid). So.",
            "Low: `a. b` is unused.",
        ),
        (
            "claude",
            "🟣 It was there before",
            "Medium: It was there before",
        ),
        (
            "claude",
            "The mark 🟡 is no rating",
            "unrated: The mark 🟡 is no rating",
        ),
        ("claude", "> 🟡 Quoted\n\nIt breaks", "unrated: It breaks"),
        (
            "copilot",
            "[nitpick] Rename it, e.g. to `total`. So.",
            "Low: Rename it, e.g. to `total`.",
        ),
        (
            "copilot",
            "```suggestion\nlet a = 1;\n```\nIt is unset.",
            "unrated: It is unset.",
        ),
        (
            "copilot",
            "<details>\n<summary>Why</summary>\n\nIt is unset.",
            "unrated: Why",
        ),
        ("copilot", " \n", "unrated: A comment without words"),
    ] {
        assert_eq!(inline(bot, text), [expected], "{text}");
    }
}

#[test]
fn findings_in_a_text_are_listed() {
    let listed = |bot, surface, name| {
        let listed = read(bot, surface, &sample(bot, name)).listed;
        assert_eq!(
            (listed.unread, &listed.stray[..]),
            (0, &[][..]),
            "{bot}: {name}"
        );
        listed.remarks.iter().map(brief).collect::<Vec<_>>()
    };
    let review = |bot, name| listed(bot, Surface::Review, name);
    assert_eq!(
        review("copilot", "suppressed"),
        [
            "Low: The name `amt` is unclear. @ src/pay.rs:12",
            "Low: Die Überschrift fehlt. @ docs/a b.md:3"
        ]
    );
    assert_eq!(
        review("copilot", "details"),
        ["Low: The total may overflow. @ src/pay.rs:12"]
    );
    assert_eq!(
        review("copilot", "nested"),
        [
            "Low: The total may overflow. @ src/pay.rs:12",
            "Low: Refunds skip the ledger. @ src/pay.rs:30"
        ]
    );
    assert_eq!(
        review("coderabbit", "outside"),
        ["High: Refunds skip the ledger. @ src/pay.rs:30-32"]
    );
    assert_eq!(
        review("copilot", "missed"),
        ["High: Refunds skip the ledger @ src/pay.rs:30"]
    );
    assert_eq!(
        review("codex", "listed"),
        [
            "High: Refunds skip the ledger @ src/café.rs:4-6",
            "Low: Name the constant"
        ]
    );
    assert_eq!(
        review("coderabbit", "listed"),
        [
            "High: Refunds skip the ledger. @ src/pay.rs:30-32",
            "Low: Name the constant. @ src/coupon.rs:4",
            "Low: Sort the imports @ src/coupon.rs:7-8",
            "Medium: The page names the old flag. @ docs/pay.md:1-2",
        ]
    );
    assert_eq!(
        review("coderabbit", "failed to post"),
        ["Critical: Refunds skip the ledger. @ src/pay.rs:5-6"]
    );
    assert_eq!(
        review("coderabbit", "duplicate"),
        ["High: A retry charges the card again. @ src/pay.rs:10"]
    );
    assert_eq!(
        listed("greptile", Surface::Comment, "listed"),
        ["High: Refunds skip the `ledger` @ src/pay.rs:10"]
    );
    assert_eq!(
        review("gemini", "listed"),
        [
            "Critical: Refunds skip the ledger. @ src/pay.rs:30-32",
            "Low: Name the constant. @ src/coupon.rs:4"
        ]
    );
    assert_eq!(
        review("claude", "listed"),
        ["Medium: Refunds skip the ledger. @ src/pay.rs:30"]
    );
    assert_eq!(
        listed("claude", Surface::Check, "check found"),
        ["High: Retries are not keyed @ src/pay.rs:10"]
    );
}

#[test]
fn only_open_threads_are_linked() {
    let links = |bot, name| read(bot, Surface::Review, &sample(bot, name)).listed.links;
    let title = Some("Key the retry by `order[0]`".into());
    assert_eq!(
        links("copilot", "overview"),
        [Link {
            thread: 77,
            severity: Some(Medium),
            title
        }]
    );
    assert_eq!(links("copilot", "missed"), []);
    assert_eq!(
        links("claude", "still open"),
        [Link {
            thread: 77,
            severity: Some(High),
            title: None
        }]
    );
}

#[test]
fn entries_that_cannot_be_read_are_counted() {
    for (bot, name, from, to, unread) in [
        ("coderabbit", "duplicate", "`10-10`:", "Line ten:", 1),
        (
            "coderabbit",
            "listed",
            "---",
            "<summary>🔇 Additional comments (1)</summary>",
            1,
        ),
        ("copilot", "missed", "`src/", "`` src/", 1),
        ("gemini", "listed", "### src", "#### src", 1),
        ("claude", "listed", "🟣", "Old:", 1),
    ] {
        assert_eq!(
            read(bot, Surface::Review, &sample(bot, name).replace(from, to))
                .listed
                .unread,
            unread,
            "{bot}"
        );
    }
}

#[test]
fn a_badge_is_stray_unless_an_entry_has_it_or_it_only_looks_like_one() {
    let stray = |bot, text: &str| {
        Vec::from_iter(
            read(bot, Surface::Review, text)
                .listed
                .stray
                .iter()
                .map(|badge| badge.severity),
        )
    };
    // The last entry of a known list runs on to the end of the text.
    assert_eq!(
        stray(
            "coderabbit",
            &(sample("coderabbit", "duplicate") + "\n### New\n_🔴 Critical_ It leaks")
        ),
        [Critical]
    );
    assert_eq!(
        stray(
            "claude",
            &sample("claude", "listed").replace("written.", "written.\n<summary>🔴 It leaks")
        ),
        [High]
    );
    for (bot, text) in [
        ("coderabbit", "**Merge Risk:** _🔴 Critical_"),
        ("coderabbit", "It prints `🟠 Major`.\n```\n_🟠 Major_\n```"),
        (
            "copilot",
            r#"**Findings:** 1 <picture><img alt="High severity"></picture>"#,
        ),
        ("copilot", &sample("copilot", "overview")),
        (
            "claude",
            "Findings marked 🔴 block.\n**Still open from earlier reviews** (1):\n- 🔴 It leaks",
        ),
    ] {
        assert_eq!(stray(bot, text), [], "{text}");
    }
}

#[test]
fn only_a_table_with_every_row_completed_finishes() {
    let meaning = |text: String| read("codex", Surface::Comment, &text).meaning;
    let table = |status| sample("codex", "table security").replace("Running", status);
    assert_eq!(meaning(table("Queued")), Some(Meaning::Continues));
    assert_eq!(meaning(table("Failed")), Some(Meaning::Aside));
    assert_eq!(
        meaning(table("Completed").replace("Code Review", "Style Review")),
        Some(Meaning::Aside)
    );
    assert_eq!(meaning(format!("Look:\n{}", table("Completed"))), None);
}

#[test]
fn a_broken_fence_hides_no_finding_and_finishes_nothing() {
    let text = sample("coderabbit", "listed")
        .replace("<details>\n<summary><picture>", "```\n<summary><picture>");
    let text = text.replace("```\n`9-9`: **Not a finding**", "```text");
    assert_eq!(
        read("coderabbit", Surface::Review, &text)
            .listed
            .remarks
            .len(),
        4
    );
    let text = format!("It quotes:\n```\n{}", sample("copilot", "clean"));
    assert_eq!(read("copilot", Surface::Review, &text).meaning, None);
}

#[test]
fn quoted_markers_change_no_count_commit_or_meaning() {
    let other = |bot, name| sample(bot, name).replace(&COMMIT[..10], "1234567890");
    for (bot, found, clean) in [
        ("copilot", "found", "clean"),
        ("codex", "found", "clean"),
        ("bugbot", "found", "stale"),
    ] {
        let plain = read(bot, Surface::Review, &sample(bot, found));
        let quoting = format!(
            "{}\n\n````\n{}\n````",
            sample(bot, found),
            other(bot, clean)
        );
        assert_eq!(read(bot, Surface::Review, &quoting), plain);
    }
    // Even outside a fence.
    let both = |bot, first, second| format!("{}\n\n{}", sample(bot, first), other(bot, second));
    assert_eq!(
        read(
            "copilot",
            Surface::Review,
            &both("copilot", "found", "clean")
        )
        .counts
        .new,
        Some(1)
    );
    assert_eq!(
        read("codex", Surface::Review, &both("codex", "found", "clean")).commit,
        None
    );
    let forged = both("codex", "state running", "state completed");
    assert_eq!(
        read("codex", Surface::Comment, &forged).meaning,
        Some(Meaning::Aside)
    );
    assert_eq!(
        read(
            "gemini",
            Surface::Review,
            &both("gemini", "summary", "clean")
        )
        .meaning,
        Some(Meaning::Aside)
    );
    assert_eq!(
        read(
            "claude",
            Surface::Check,
            &both("claude", "check clean", "check found")
        )
        .counts
        .serious,
        Some(1)
    );
    let forged = sample("coderabbit", "summary")
        .replace("## Walkthrough", &sample("coderabbit", "summary clean"));
    assert_eq!(read("coderabbit", Surface::Comment, &forged).commit, None);
}

#[test]
fn only_a_mark_at_the_end_says_addressed() {
    let addressed = |text: String| named("coderabbit").read_inline(&text).addressed;
    let comment = sample("coderabbit", "blocker");
    let mark = "✅ Addressed in commits 1111111 to 2222222";
    let footer = comment.lines().last().unwrap();
    assert_eq!(
        addressed(format!("{comment}\n\n{mark}")).as_deref(),
        Some("2222222")
    );
    assert_eq!(
        addressed(format!("{comment}\n\n{mark}\n\n{footer}")).as_deref(),
        Some("2222222")
    );
    assert_eq!(
        addressed(format!("{comment}\n\n✅ Confirmed as addressed by @author")),
        None
    );
    assert_eq!(
        addressed(comment.replace("The key is made anew on each attempt.", mark)),
        None
    );
    assert_eq!(addressed(format!("{comment}\n```\n{mark}")), None);
}

#[test]
fn unknown_words_are_reported() {
    for bot in BotName::WORDS.iter().map(|word| named(word)) {
        let reading = bot.read(
            Surface::Review,
            "<!-- v3 -->\n## All **good**\n\nShip it.\n\nReally.",
        );
        assert_eq!(
            (reading.meaning, reading.unrecognised.as_deref()),
            (None, Some("All good Ship it."))
        );
        assert_eq!(bot.read(Surface::Review, " \n"), Reading::default());
    }
    let reading = read("coderabbit", Surface::Status, "success\nReview postponed");
    assert_eq!(
        reading.unrecognised.as_deref(),
        Some("success: Review postponed")
    );
    assert_eq!(
        read("greptile", Surface::Check, "success\nReview not run").meaning,
        None
    );
    assert_eq!(
        read("greptile", Surface::Check, "failure\nSomething broke").meaning,
        None
    );
    assert_eq!(
        read(
            "claude",
            Surface::Check,
            "neutral\nCode review found no issues"
        )
        .meaning,
        None
    );
}

#[test]
fn mutated_samples_keep_the_invariants() {
    let texts: Vec<_> = BotName::WORDS
        .iter()
        .flat_map(|bot| samples(bot))
        .map(|(_, text)| text.into_bytes())
        .collect();
    let mut seed = 0x9e37_79b9_7f4a_7c15_u64;
    let mut below = |bound: usize| {
        seed = seed
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (seed >> 33) as usize % bound
    };
    let pieces = [
        "\n",
        "\r",
        "\n```\n",
        "\n> ",
        "**",
        "`",
        "<details>",
        "<!--",
        "-->",
        "99999999999999999999",
        "\u{1b}",
    ];
    for round in 0..crate::support::share_of(240) as usize {
        let mut text = texts[round % texts.len()].clone();
        for _ in 0..below(4) {
            let start = below(text.len() + 1);
            let end = text.len().min(start + below(20));
            let other = &texts[below(texts.len())];
            let piece = if below(3) == 0 {
                &other[below(other.len())..]
            } else {
                pieces[below(pieces.len())].as_bytes()
            };
            text.splice(start..end, piece.iter().copied());
        }
        fuzz(&text);
    }
}

#[test]
fn greptiles_failed_comments_are_findings_with_a_place() {
    let text = sample("greptile", "failed comments");
    let listed = read("greptile", Surface::Comment, &text).listed;
    assert_eq!(
        Vec::from_iter(listed.remarks.iter().map(brief)),
        [
            "High: Refunds skip the ledger @ src/pay.rs:30-32",
            "unrated: The total is rounded twice @ src/pay.rs:10"
        ]
    );
    assert_eq!(
        listed.remarks[1].body,
        "Once for each line, and again for the sum."
    );
    assert_eq!(listed.remarks[1].commit.as_deref(), Some(COMMIT));
    assert_eq!((listed.unread, listed.stray.len()), (0, 0));
    let changed = text.replace("2. `src/pay.rs`, line 10", "2) pay.rs");
    assert_eq!(
        read("greptile", Surface::Comment, &changed).listed.unread,
        1
    );
}

#[test]
fn only_a_known_pass_is_no_rejection() {
    for (heading, is_rejection) in [
        ("🟢 Approval recommended", false),
        ("Looks good", false),
        ("🟡 Changes recommended", true),
        ("🔵 Needs a closer look", true),
        ("🟣 Something new", true),
        ("Not approved", true),
    ] {
        let text = sample("copilot", "overview clean").replace("🟢 Approval recommended", heading);
        let rejection = read("copilot", Surface::Review, &text).rejection;
        assert_eq!(rejection.is_some(), is_rejection, "{heading}");
    }
}

#[test]
fn a_section_column_or_mark_that_names_a_defect_is_mentioned() {
    let mentions = |text: &str| -> Vec<_> {
        let mentions = read("copilot", Surface::Review, text).listed.mentions;
        mentions.into_iter().map(|mention| mention.words).collect()
    };
    let table = "| File | Summary | Findings |\n|---|---|---|\n| `a.rs` | Adds a cart | None |\n| `b.rs` | Pays |";
    for (text, expected) in [
        (
            &*format!("{table} It pays twice |"),
            &["`b.rs`: Pays: It pays twice"][..],
        ),
        (&format!("{table} — |"), &[]),
        (&format!("{table} No issues found. |"), &[]),
        (
            &format!("{table} No bound on the amount |"),
            &["`b.rs`: Pays: No bound on the amount"],
        ),
        (
            "| File | Notes |\n|-|-|\n| a.rs | **Moderate (2 votes):** it leaks |",
            &["a.rs: Moderate (2 votes): it leaks"],
        ),
        (
            "### Security concerns\n\n- It leaks\n  Badly.\n- It hangs\n\n### Changes\n- A cart",
            &["It leaks", "It hangs"],
        ),
        (
            "<details>\n<summary><strong>Worth a look (1)</strong></summary>\n\nIt leaks\n</details>\n- Tip",
            &["It leaks"],
        ),
        ("### Issues found\n\nNone.", &[]),
        ("### Bug fixes\n\n- Carts no longer leak", &[]),
        ("### Related issues\n\n- A ticket", &[]),
        ("It prints `(2 votes)`.\n```\n### Findings\n- One\n```", &[]),
    ] {
        assert_eq!(mentions(text), expected, "{text}");
    }
    let after_a_list = sample("copilot", "suppressed") + "\n\n**Review findings:**\n- It leaks";
    assert_eq!(mentions(&after_a_list), ["It leaks"]);
}

#[test]
fn no_layout_that_can_be_read_leaves_a_mention() {
    for bot in BotName::WORDS {
        for (name, text) in samples(bot) {
            let surface = match &*name {
                "findings column" => continue,
                _ if name.starts_with("check") => Surface::Check,
                _ if *bot == "greptile" => Surface::Comment,
                _ => Surface::Review,
            };
            let reading = read(bot, surface, &text);
            if reading.meaning.is_some() {
                assert_eq!(reading.listed.mentions, [], "{bot}: {name}");
            }
        }
    }
}

fn named(word: &str) -> &'static Bot {
    Bot::named(BotName::parse(word).unwrap())
}
