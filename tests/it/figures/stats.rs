//! Closed pull requests, replayed.

use serde_json::{Value, json};

use crate::hosted::cast::Scene;
use crate::scale::past::closed_pulls;
use crate::support::fake::{Comment, Fault, Injection};
use crate::support::findings::{PAY, POSTED, answer, blocker, closing, finding};
use crate::support::fixes::ID;
use crate::support::markdown::render;
use crate::support::{Pr, Ran, text};

fn stats(pr: &Pr, options: &[&str]) -> Ran {
    pr.in_lab(&[&["stats", "--since", "2026-01-01"], options].concat())
}

fn figures(pr: &Pr, options: &[&str], code: i32) -> Value {
    stats(pr, &[&["--format", "json"], options].concat())
        .exits(code)
        .json()
}

#[test]
fn each_way_that_a_pull_request_ends_is_counted_once_and_nothing_is_posted() {
    let mut pr = Pr::shop(POSTED);
    let rejected = |pr: &mut Pr| {
        drop(pr.touch(PAY).post(&answer(&[
            blocker(),
            finding("Medium", "A slow loop", PAY, 20),
        ])))
    };
    rejected(&mut pr);
    pr.touch(PAY).post(&closing(ID, "fixed", &[]));
    rejected(pr.put_away(true));
    rejected(
        pr.comment(&format!("/review-gate dismiss {ID} It is keyed"))
            .put_away(true),
    );
    rejected(pr.decide("override").put_away(true));
    pr.put_away(false).touch(PAY).put_away(true);
    // What is said after the closing changes nothing.
    pr.github().state().closed[2]
        .pull
        .comments
        .push(Comment::by(
            "maintainer",
            &format!("/review-gate dismiss {ID} Too late"),
        ));
    pr.github().state().requests.clear();

    let found = figures(&pr, &[], 0);
    let pulls = json!({"merged": 4, "closed": 1, "reviewed": 4, "blocked": 4, "needed_person": 2, "overridden": 1, "merged_with_open": 1, "merged_unreviewed": 1});
    assert_eq!(
        (
            &found["pull_requests"],
            &found["by_gate"]["code-review"]["pull_requests"]
        ),
        (&pulls, &pulls)
    );
    let fates = |of: &Value| {
        json!(
            [
                "total",
                "fixed",
                "presumed",
                "withdrawn",
                "dismissed",
                "deferred",
                "open"
            ]
            .map(|key| &of[key])
        )
    };
    assert_eq!(
        [
            fates(&found["findings"]),
            fates(&found["findings"]["by_severity"]["High"])
        ],
        [json!([8, 1, 0, 0, 1, 4, 2]), json!([4, 1, 0, 0, 1, 0, 2])]
    );
    assert_eq!(
        (&found["rounds"], &found["minutes_to_pass"]["count"]),
        (&json!({"median": 1.0, "p90": 2.0, "count": 4}), &json!(2))
    );
    assert_eq!(
        json!([
            found["cost_usd"],
            found["reviews_without_cost"],
            found["merged_with_open"][0]["number"]
        ]),
        json!([0.0, 5, 4])
    );
    assert!(
        pr.github()
            .state()
            .requests
            .iter()
            .all(|request| request.method == "GET" || request.is_git() || request.is_graphql())
    );
    stats(&pr, &[])
        .exits(0)
        .says("1 of 3 (33%) blockers were fixed before the merge")
        .says("/acme/shop/pull/4");

    pr.write(
        "../strict.toml",
        format!("\u{feff}{POSTED}block = \"Medium\"\r\n"),
    );
    assert_eq!(
        figures(&pr, &["--config", "../strict.toml"], 0)["pull_requests"]["merged_with_open"],
        3
    );
    stats(
        pr.write("../strict.toml", "blok = 1"),
        &["--config", "../strict.toml"],
    )
    .exits(2)
    .says("on line 1");
}

#[test]
fn a_bot_is_judged_where_the_gate_was_never_installed() {
    let mut it = Scene::on(Pr::shop(""), "coderabbit");
    it.finds().change(10).passes().pr.put_away(true).touch(PAY);
    it.finds().pr.put_away(true);
    stats(&it.pr, &[]).exits(0).says("pass --source");
    let found = figures(&it.pr, &["--source", "coderabbit"], 0);
    let bots = &found["by_reviewer"]["coderabbit"];
    assert_eq!(
        json!([
            bots["findings"]["presumed"],
            bots["findings"]["open"],
            bots["pull_requests"]["merged_with_open"]
        ]),
        json!([1, 1, 1])
    );
}

#[test]
fn a_second_run_reads_only_what_has_changed_and_the_groups_sum_to_the_whole() {
    let pr = closed_pulls(4);
    pr.github().state().page_size = 3;
    let first = figures(&pr, &[], 0);
    assert!(pr.github().state().api_requests() <= 5 * 4);
    for group in ["by_repository", "by_gate", "by_reviewer", "by_week"] {
        let sum = |pointer| {
            first[group]
                .as_object()
                .unwrap()
                .values()
                .map(|part| part.pointer(pointer).unwrap().as_f64().unwrap())
                .sum::<f64>()
        };
        assert!(
            sum("/pull_requests/merged") == 4.0
                && (sum("/cost_usd") - first["cost_usd"].as_f64().unwrap()).abs() < 1e-6,
            "{group}"
        );
    }
    assert_eq!(
        (
            &first["cost_usd"],
            &first["by_week"]["2026-01-05"]["pull_requests"]["merged"]
        ),
        (&json!(1.05), &json!(1))
    );
    pr.github().state().requests.clear();
    assert_eq!(
        (figures(&pr, &[], 0), pr.github().state().requests.len()),
        (first, 3)
    );
    pr.github().state().closed[0].times[2] += 1;
    stats(&pr, &[]).says("4 pull requests, 1 to replay");
    pr.in_lab(&["stats", "--since", "2026-01-06"])
        .says("3 pull requests merged");
    pr.in_lab(&["stats", "--since", "0d"])
        .exits(0)
        .says("No pull request closed");
    pr.in_lab(&["stats", "--since", "lately"])
        .exits(2)
        .says("30d");
}

#[test]
fn an_expired_token_or_a_rate_limit_stops_it_and_what_was_finished_is_kept() {
    for (fault, words) in [
        (Fault::Unauthorized, "may have expired"),
        (Fault::NoneRemaining, "rate limit"),
    ] {
        let pr = closed_pulls(3);
        let last = pr.github().state().closed.pop().unwrap();
        figures(&pr, &[], 0);
        pr.github().state().closed.push(last);
        pr.github().state().requests.clear();
        pr.github().state().injection = Some(Injection {
            fault,
            request: 1,
            lasts: true,
        });
        let ran = stats(&pr, &[])
            .exits(2)
            .says(words)
            .says("2 pull requests merged")
            .says("acme/shop#4");
        ran.says("These figures leave out 1 pull request that could not be replayed");
        stats(&pr, &[])
            .exits(2)
            .says("cannot list the pull requests of acme/shop")
            .says(words);
        pr.github().state().injection = None;
        stats(&pr, &[])
            .exits(0)
            .says("3 pull requests, 1 to replay");
    }
}

#[test]
fn a_pull_request_or_a_repository_that_cannot_be_read_is_named() {
    let pr = closed_pulls(2);
    pr.github().state().closed[1].pull.head = "f".repeat(40);
    let found = figures(&pr, &[], 0);
    assert_eq!(
        (
            &found["pull_requests"]["merged"],
            text(&found["skipped"][0]["why"])
        ),
        (&json!(1), "GitHub no longer has its commits")
    );
    stats(
        &pr,
        &[
            "--repo",
            "acme/shop",
            "--repo",
            "acme/gone",
            "--repo",
            "acme/shop",
        ],
    )
    .exits(2)
    .says("and all of acme/gone")
    .says("1 pull request merged");
}

#[test]
fn a_title_stays_text_and_the_page_loads_nothing() {
    let pr = closed_pulls(1);
    pr.github().state().closed[0].pull.title =
        "<script src=x></script>\n| @all [a](http://a.invalid) \"&\u{1b}[2J".into();
    let html = stats(&pr, &["--format", "html"])
        .exits(0)
        .says("&lt;script src=x&gt;")
        .says("<svg")
        .stdout;
    assert!(
        ["<script", "<img", "<link", "url(", "@import", "\u{1b}"]
            .iter()
            .all(|words| !html.contains(words))
    );
    let page = render(&stats(&pr, &["--format", "markdown"]).exits(0).stdout);
    assert!(
        page.html.is_empty()
            && page.links == ["https://github.invalid/acme/shop/pull/2"]
            && !page.prose.concat().contains('@'),
        "{page:?}"
    );
    assert!(!stats(&pr, &[]).stdout.contains('\u{1b}'));
}

#[test]
fn the_fixers_attempts_are_counted() {
    let mut pr = crate::fixing::delivery::blocked("");
    assert!(pr.claim());
    pr.delivery("").run().exits(0);
    let found = figures(pr.put_away(false), &[], 0);
    assert_eq!(
        found["fixes"],
        json!({"total": 1, "dropped": 0, "failed": 1, "declined": 0, "offered": 0, "pushed": 0})
    );
}

#[test]
fn a_merge_over_a_rejecting_verdict_had_a_blocker_open() {
    let mut pr = Pr::new();
    pr.code().reject().put_away(true);
    assert_eq!(figures(&pr, &[], 0)["pull_requests"]["merged_with_open"], 1);
}

#[test]
fn a_pull_request_costs_the_points_of_its_own_size_and_a_large_one_is_read_whole() {
    // Bugbot's check runs are the dearest thing to ask for.
    let mut it = Scene::new("bugbot");
    it.finds().change(10).pr.squash();
    it.passes().pr.put_away(true);
    let replay = |pr: &Pr| {
        pr.github().state().requests.clear();
        let found = figures(pr, &[], 0);
        let points = pr.github().state().points_of("query PullRequest");
        (found["findings"].clone(), points)
    };
    let (findings, points) = replay(&it.pr);
    assert_eq!(json!([findings["presumed"], points]), json!([1, 1]));

    it.change(20).finds().change(30).pr.squash().squash();
    it.pr.touch(PAY).touch(PAY);
    let report = it.check();
    for _ in 0..150 {
        it.pr.comment("Thanks");
    }
    let dismissal = format!("/review-gate dismiss {} It is keyed", report.id(0));
    it.pr.comment(&dismissal).put_away(true);
    let (findings, _) = replay(&it.pr);
    assert_eq!(
        json!([findings["total"], findings["dismissed"]]),
        json!([2, 1])
    );
}

#[test]
fn a_gate_of_tests_has_findings_and_costs_nothing() {
    let mut pr = crate::proving::gated("");
    pr.silence_a_test().github();
    crate::proving::post_result(&pr);
    crate::proving::post_result(pr.prove_a_change());
    let found = figures(pr.put_away(true), &[], 0);
    let tests = &found["by_reviewer"]["tests"];
    assert_eq!(
        json!([tests["blockers"]["fixed"], tests["reviews_without_cost"]]),
        json!([1, 0]),
        "{found}"
    );
}

#[test]
fn what_merged_with_no_person_is_counted_with_its_reverts() {
    let mut pr = Pr::with_config("[gates.large]\nsource = 'people'\nmin_lines = 3\n");
    pr.github();
    pr.file("undone.py", "a\n").put_away(true);
    let undone = pr.head();
    pr.file("kept.py", "a\n").put_away(true);
    for (name, code) in [("read.py", "a\n"), ("large.py", "a\nb\nc\n")] {
        pr.file(name, code);
        pr.github().state().vote("maintainer", "APPROVED");
        pr.put_away(true);
    }
    pr.file("bypassed.py", "a\nb\nc\n").put_away(true);
    let before = figures(&pr, &[], 0);
    assert_eq!(before["unattended"], json!({"merged": 2, "reverted": 0}));
    assert_eq!(
        json!([
            before["pull_requests"]["needed_person"],
            before["reviews"],
            before["pull_requests"]["merged_unreviewed"]
        ]),
        json!([2, 0, 1]),
        "{before}"
    );

    pr.on_main(|pr| pr.then(&["revert", "--no-edit", &undone]));
    let after = figures(&pr, &[], 0);
    assert_eq!(after["unattended"], json!({"merged": 2, "reverted": 1}));
    assert_eq!(after["reverted"][0]["number"], 2);
    stats(&pr, &[]).says("2 of 5 (40%)").says("1 of 2 (50%)");
}

#[test]
fn a_command_in_a_thread_counts() {
    let mut pr = Pr::shop(POSTED);
    pr.post(&answer(&[blocker()]));
    let thread = pr.github().state().threads[0].post.id();
    let reply = Comment::by("maintainer", "/review-gate dismiss It is keyed");
    pr.github().state().replies.push((thread, reply));
    let found = figures(pr.put_away(true), &[], 0);
    assert_eq!(
        json!([
            found["blockers"]["dismissed"],
            found["unattended"]["merged"]
        ]),
        json!([1, 0])
    );
}

#[test]
fn pull_requests_that_share_a_store_give_the_figures_of_their_own() {
    let pr = closed_pulls(9);
    let apart = figures(pr.filtered(), &["--repo", "acme/shop"], 0);
    // This clone has only the base, so each pull request is fetched into a store that others used.
    let origin = format!("file://{}", pr.root().display());
    pr.git(&[
        "clone",
        "--single-branch",
        "--branch=main",
        &origin,
        "../clone",
    ]);
    std::fs::remove_dir_all(pr.outside("cache")).unwrap();
    assert_eq!(figures(&pr, &["-C", "../clone"], 0), apart);
}
