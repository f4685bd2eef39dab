//! Text from a pull request stays text, in every output.

use std::sync::LazyLock;

use proptest::prelude::*;
use regex::Regex;
use serde_json::{Value, json};

use crate::support::findings::{PAY, POSTED, answer, blocker, closing};
use crate::support::markdown::render;
use crate::support::review::{
    self, deferred, merged, panel_finding, panel_review, payload, synthesis, with,
};
use crate::support::{Pr, sampled, text};

const CREDENTIAL: &str = "Zq9Zq9Zq9Zq9Zq9Zq9";

#[rustfmt::skip]
const PIECES: [&str; 56] = [
    "@evil", "&#64;evil", "@", "evil", "#12", "GH-12", "evil/repo#3", "https://evil.example", "www.evil.example",
    "a@evil.example", "[a](//evil.example)", "![a](//evil.example)", "[a]: //evil.example", "[a]", "[^1]", "<//evil>",
    "<img src=evil>", "</details>", "<!--", "-->", "<script>", "|", "| a | b |\n|-|-|", "`", "``", "```", "~~~", "\\",
    "*", "**", "_", "$", "$$", "# ", "> ", "- ", "1. ", "===", "[!NOTE]", "\n", "\n\n", "\r", " ", "    ", "\u{1b}[31m",
    "\u{9b}", "\u{202e}", "\u{2028}", "\n::error::evil", "##[error]", "\n/review-gate check", "%0A", "é😀", "x",
    " ghp_Zq9Zq9Zq9Zq9Zq9Zq9 ", " password: Zq9Zq9Zq9Zq9Zq9Zq9\n",
];

fn hostile() -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(&PIECES[..]), 1..9)
        .prop_map(|pieces| pieces.concat())
}

/// Each text in every place that a pull request controls.
fn attacked(texts: &[String]) -> Pr {
    let mut texts = texts.iter().cycle();
    let mut next = || format!("{}.", texts.next().unwrap());
    let name = |text: String| {
        format!(
            "1-{}",
            text.replace('/', "_").chars().take(60).collect::<String>()
        )
    };
    // A finding that holds one of these is refused, and would show nothing.
    let allowed = |text: String| {
        text.replace(|c: char| c.is_ascii_control(), "")
            .replace("ghp_", "")
            .replace(CREDENTIAL, "")
            .replace("password", "")
    };
    let short = |text: String| allowed(text).chars().take(80).collect::<String>();
    let mut pr = Pr::with_config("stale = \"block\"\nhold = [\"Low\"]");
    let finding = json!({"title": short(next()), "shortDescription": allowed(next()), "originEpic": short(next())});
    let review = payload("APPROVED", &[with(deferred("N-1", "Low"), finding)]);
    pr.review_at(&format!(".reviews/security/{}.md", name(next())), &review);
    let invalid = with(payload(&next(), &[]), json!({next(): next()}));
    pr.file(
        ".reviews/qa/1.md",
        review::markdown("QA", &invalid) + &review::routing(&next(), &next()),
    );

    let id = name(next());
    let source = name(next());
    let words = json!({"title": next(), "body": next(), "suggestion": next(), "location": format!("{source}:1")});
    let findings = [
        with(panel_finding("major"), words),
        with(panel_finding("nit"), json!({"id": "b", "location": next()})),
    ];
    let review = with(
        panel_review("iterate", &findings),
        json!({"summary": next(), "open_questions": [next()]}),
    );
    let words = json!({"title": next(), "body": next(), "disagreement": next()});
    let contested = with(merged("major", "contested", &[&id, &next()]), words);
    let synthesis = with(
        synthesis("iterate", &[contested]),
        json!({"summary": next(), "verdict_rationale": next()}),
    );
    let manifest =
        json!({"reviewers": [{"id": next(), "status": "timeout", "failure_reason": next()}]});
    pr.write(source, "x").write(
        format!(".reviews/panel/1/reviews/{id}.json"),
        review.to_string(),
    );
    pr.write(".reviews/panel/1/reviews/prose.txt", next())
        .write(".reviews/panel/1/manifest.json", manifest.to_string());
    pr.file(".reviews/panel/1/synthesis.json", synthesis.to_string());

    let head = pr.head();
    let id = pr.check().gates().last().unwrap()["review_id"].clone();
    pr.comment(&format!(
        "/review-gate accept {} {head} ok {}",
        text(&id),
        next()
    ))
    .comment(&format!("/review-gate {}", next()));
    pr
}

static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    let acts = r"@\w|#[0-9]|(?i:gh)-[0-9]|://|www\.";
    let ours =
        r"^(<!-- review-gate:[^<>]* -->|<details><summary>[^<>]*</summary>|</details>|</?sub>)$";
    let our_links = r"^(http://127\.0\.0\.1:\d+|https://github\.invalid)/acme/shop/(blob|pull)/";
    [acts, ours, our_links].map(|pattern| Regex::new(pattern).unwrap())
});

#[track_caller]
fn assert_inert_markdown(markdown: &str, cells: usize) {
    let page = render(markdown);
    let [acts, ours, our_links] = &*PATTERNS;
    assert_eq!(
        page.prose
            .iter()
            .find(|run| acts.is_match(run.trim_start_matches("#1 merged"))),
        None,
        "{markdown}"
    );
    assert_eq!(
        page.html.iter().find(|html| !ours.is_match(html)),
        None,
        "{markdown}"
    );
    assert_eq!(
        page.links.iter().find(|link| !our_links.is_match(link)),
        None,
        "{markdown}"
    );
    let count = |tag| {
        page.html
            .iter()
            .filter(|html| html.starts_with(tag))
            .count()
    };
    assert_eq!(
        (page.images, page.cells, count("<details>")),
        (0, cells, count("</details>")),
        "{markdown}"
    );
    assert!(!markdown.contains(CREDENTIAL), "{markdown}");
}

#[track_caller]
fn assert_inert_log(log: &str, is_annotated: bool) {
    let is_ours = |line: &str| {
        is_annotated
            && ["::error ", "::warning", "::notice "]
                .iter()
                .any(|ours| line.starts_with(ours))
    };
    for line in log.lines() {
        let is_command =
            line.contains("##[") || line.trim_start().starts_with("::") && !is_ours(line);
        let has_hazard =
            line.contains(|c: char| c.is_control() || ['\u{202e}', '\u{2028}'].contains(&c));
        assert!(
            !is_command && !has_hazard && !line.contains(CREDENTIAL),
            "{line:?}"
        );
    }
}

sampled! {
    cases = 30;

    fn no_output_can_be_made_to_act(texts in prop::collection::vec(hostile(), 24)) {
        let mut pr = attacked(&texts);
        let job = pr.pushed().env("RUST_LOG", "review_gate=debug").run().exits(0);
        let comment = &pr.github().our_comments()[0];
        assert_inert_markdown(comment, 12);
        prop_assert_eq!(render(comment).html.pop(), Some("</sub>".into()), "nothing swallows the end");
        assert_inert_markdown(&job.summary, 12);
        let check_runs = pr.github().state().check_runs.clone();
        check_runs.iter().for_each(|run| assert_inert_markdown(text(&run["output"]["summary"]), 0));
        prop_assert!(check_runs.len() == 3 && !Value::from(check_runs).to_string().contains(CREDENTIAL));
        assert_inert_log(&(job.ran.both() + &job.outputs["report"]), false);
        for args in [&["check"][..], &["check", "--format", "json"], &["prompt", "--gate", "panel"]] {
            assert_inert_log(&pr.code().run(args).both(), false);
        }
        assert_inert_log(&pr.run(&["validate", ".reviews/qa/1.md", ".reviews/panel/1"]).both(), false);

        pr.github().state().is_read_only = true;
        assert_inert_log(&pr.pushed().run().ran.both(), true);
        pr.github().state().is_read_only = false;
        pr.land("merge").closed().run().exits(0).says("Filed 3 issues");
        for issue in &pr.github().state().issues {
            assert_inert_markdown(text(&issue["body"]), 0);
            prop_assert!(!text(&issue["title"]).contains(['@', '#', '\n']) && !text(&issue["title"]).contains(CREDENTIAL));
        }
    }
}

sampled! {
    cases = 15;

    fn no_posted_review_can_be_made_to_act(texts in prop::collection::vec(hostile(), 16)) {
        let mut texts = texts.iter().cycle();
        let mut next = || format!("{}.", texts.next().unwrap());
        let mut pr = Pr::shop(POSTED);
        let path = format!("1-{}", next().replace(['/', '\\'], "_").chars().take(60).collect::<String>());
        pr.file(&path, "x\n");
        let mut finding = |severity: &str, path: &str| {
            let words = json!({"title": next(), "body": next(), "suggestion": next()});
            with(blocker(), with(words, json!({"severity": severity, "path": path, "line": 1})))
        };
        let findings = [finding("High", PAY), finding("High", &path), finding("Medium", "nowhere")];
        let first = pr.answered(with(answer(&findings), json!({"summary": next()}))).run().exits(0);
        let id = first.report().id(0);
        let mut log = first.ran.both() + &pr.informed(&["brief"], "").both();
        let mut pages = pr.github().our_comments();

        pr.comment(&format!("/review-gate dispute {id} no {}", next())).touch(PAY);
        log += &pr.informed(&["prompt", "--gate", "code-review"], "").exits(0).both();
        let earlier = json!([{"id": id, "state": "fixed", "note": next()}, {"id": next(), "state": "open"}]);
        let words = json!({"earlier": earlier, "stop": {"kind": "scope", "reason": next()}});
        log += &pr.answered(with(closing(&id, "fixed", &[]), words)).run().exits(0).ran.both();
        log += &pr.informed(&["check"], "").both();
        pr.decide("accept").land("merge").closed().run().exits(0).says("Filed 2 issues");

        assert_inert_log(&log, false);
        pages.extend(pr.github().our_comments());
        let state = pr.github().state();
        pages.extend(state.reviews.iter().map(|review| review.post.body.clone()));
        pages.extend(state.threads.iter().map(|thread| thread.post.body.clone()));
        pages.extend(state.check_runs.iter().map(|run| text(&run["output"]["summary"]).into()));
        pages.extend(state.issues.iter().map(|issue| text(&issue["body"]).into()));
        pages.iter().for_each(|page| assert_inert_markdown(page, 0));
    }
}

#[test]
#[ignore = "slow"]
fn a_report_of_any_size_fits_with_its_verdict() {
    let mut pr = Pr::new();
    let long = json!({"title": "😀".repeat(120), "shortDescription": "<".repeat(500)});
    let findings: Vec<_> = (0..20)
        .map(|id| with(deferred(&format!("N-{id}"), "Critical"), long.clone()))
        .collect();
    for plan in 1..=120 {
        pr.write(
            format!(".reviews/code-review/{plan}.md"),
            review::markdown("Fine", &payload("APPROVED", &findings)),
        );
    }
    let wordy = with(
        merged("major", "contested", &["a"]),
        json!({"body": "|".repeat(9_000), "disagreement": "x"}),
    );
    pr.write(".reviews/panel/1/reviews/a.txt", "😀".repeat(100_000));
    pr.file(
        ".reviews/panel/1/synthesis.json",
        synthesis("reject", &vec![wordy; 50]).to_string(),
    );
    let job = pr.act();
    let comment = &pr.github().our_comments()[0];
    assert!(
        comment.contains("### Merge blocked: a maintainer has to decide")
            && comment.contains("/review-gate accept")
    );
    assert!(comment.contains("did not fit") && job.summary.len() <= 1 << 20);
    assert_inert_markdown(comment, 3 * 42);
    assert_eq!(pr.github().state().check_runs.len(), 2);
    assert_eq!(
        job.report().is("USER_DECISION_REQUIRED", "").0["truncated"],
        true
    );
}
