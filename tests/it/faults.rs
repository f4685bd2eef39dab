//! Each kind of request of the action, git's included, goes wrong in each way.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::support::action::Job;
use crate::support::fake::http::Request;
use crate::support::fake::{Fault, Injection};
use crate::support::findings::{POSTED, answer, blocker};
use crate::support::review::{deferred, payload};
use crate::support::{Pr, is_thorough, text};

/// A pull request, and the job to run on it.
type Scene = (Pr, fn(&Pr) -> Job);

/// Blocked only by a stop that a force-push hid, and a `resume`: losing either would pass it.
fn blocked() -> Scene {
    let mut pr = Pr::new();
    pr.code()
        .expand()
        .start_over()
        .code()
        .approve()
        .decide("resume");
    (pr, Pr::pushed)
}

fn merged() -> Scene {
    let mut pr = Pr::new();
    pr.code()
        .review(&payload(
            "APPROVED",
            &[deferred("N-1", "Low"), deferred("N-2", "Low")],
        ))
        .land("squash");
    (pr, Pr::closed)
}

/// Its first review is a rejection, which the job has to post.
fn answered() -> Scene {
    (Pr::shop(POSTED), |pr| pr.answered(answer(&[blocker()])))
}

/// For the faults of the API, where git's requests only take time.
fn in_one_fetch(scene: Scene) -> Scene {
    scene.0.github().state().filters = false;
    scene
}

fn is_for_the_api(request: &Request) -> bool {
    !request.is_git()
}

/// The last status, our comments, and the issues or reviews.
fn posted(pr: &Pr) -> (Option<String>, Vec<String>, Vec<String>) {
    let mut created: Vec<_> = pr
        .github()
        .state()
        .issues
        .iter()
        .map(|issue| text(&issue["title"]).into())
        .collect();
    created.extend(
        pr.github()
            .state()
            .reviews
            .iter()
            .map(|review| review.post.body.clone()),
    );
    // A thread that is posted again has a new address.
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"discussion_r\d+").unwrap());
    let comments = pr
        .github()
        .our_comments()
        .into_iter()
        .map(|body| ADDRESS.replace_all(&body, "").into())
        .collect();
    (pr.github().states().pop(), comments, created)
}

fn cause(fault: Fault) -> &'static str {
    use Fault::*;
    match fault {
        ErrorBefore => "502",
        ErrorAfter => "500",
        RetryAfter | NoneRemaining | SecondaryLimit | GraphqlLimit => "rate limit",
        Unauthorized => "401",
        Forbidden => "403",
        NotFound => "404",
        DropBefore | DropAfter | CutOff => "connection broke",
        Hang => "no answer",
        PartialData => "incomplete",
    }
}

/// Requests of one kind are sent, and their failures handled, by the same code.
fn kind(request: &Request) -> String {
    if request.is_git() {
        let is_for_commits = String::from_utf8_lossy(&request.body).contains("filter tree:0");
        return format!("{} {is_for_commits}", request.path);
    }
    let body = request.json();
    if request.is_graphql() {
        return body.to_string();
    }
    format!("{} {} {}", request.method, request.path, body["state"])
}

/// Each fault, passing and lasting, at the first request of each kind that `is_wanted`.
fn cases(requests: &[Request], is_wanted: fn(&Request) -> bool) -> Vec<Injection> {
    let mut kinds = HashSet::new();
    let mut cases = Vec::new();
    for (index, request) in requests.iter().enumerate() {
        if !is_wanted(request) || !kinds.insert(kind(request)) {
            continue;
        }
        for fault in Fault::ALL.into_iter().filter(|fault| fault.fits(request)) {
            cases.extend([false, true].map(|lasts| Injection {
                fault,
                request: index,
                lasts,
            }));
        }
    }
    cases
}

fn inject(scene: fn() -> Scene, is_wanted: fn(&Request) -> bool) {
    let (pr, job) = scene();
    job(&pr).run().exits(0);
    let requests = pr.github().state().requests.clone();
    // A prime, so that a sample meets another fault at each request.
    let stride = if is_thorough() { 1 } else { 37 };
    let cases = cases(&requests, is_wanted).into_iter().step_by(stride);
    let cases: Vec<_> = cases.collect();
    // A hang is mostly waiting, so those run beside the rest, each share on a fake of its own.
    let (hangs, rest): (Vec<_>, Vec<_>) = cases
        .iter()
        .copied()
        .partition(|case| case.fault == Fault::Hang);
    std::thread::scope(|scope| {
        for share in hangs.chunks(6).chain(rest.chunks(250)) {
            scope.spawn(move || survives(scene(), share));
        }
    });
    println!(
        "{} fault cases over {} requests",
        cases.len(),
        requests.len()
    );
}

/// All that a run left on GitHub for the next one to read, and the status that the next one replaces.
fn left_behind(pr: &Pr) -> String {
    let posted = posted(pr);
    let state = pr.github().state();
    let threads: Vec<_> = state
        .threads
        .iter()
        .map(|thread| (&thread.post.body, thread.is_resolved))
        .collect();
    let edits: Vec<_> = state
        .comments
        .iter()
        .map(|comment| comment.edits.len())
        .collect();
    format!(
        "{posted:?} {threads:?} {edits:?} {:?} {:?}",
        state.issues, state.check_runs
    )
}

fn survives((pr, job): Scene, cases: &[Injection]) {
    job(&pr).run().exits(0);
    let clean = posted(&pr);
    let requests = pr.github().state().requests.clone();
    let mut mended = HashSet::new();
    for case in cases {
        let request = &requests[case.request];
        pr.github().state().reset();
        pr.github().state().injection = Some(*case);
        let timeout = if case.fault == Fault::Hang { "1" } else { "60" };
        let ran = job(&pr).env("REVIEW_GATE_TIMEOUT", timeout).run().ran;
        let about = format!(
            "{case:?} on {} {}:\n{}",
            request.method,
            request.path,
            ran.both()
        );

        assert!(!pr.github().states().contains(&"success".into()), "{about}");
        assert!(
            pr.github().state().requests.len() <= 4 * requests.len(),
            "retries are bounded: {about}"
        );
        if ran.code != 0 || posted(&pr) != clean {
            assert!(ran.both().contains(cause(case.fault)), "{about}");
        }
        let is_refusal = matches!(
            case.fault,
            Fault::Unauthorized | Fault::Forbidden | Fault::NotFound
        );
        assert!(
            case.lasts || is_refusal || (ran.code, posted(&pr)) == (0, clean.clone()),
            "it recovers: {about}"
        );
        assert!(
            ran.code != 0 || (&posted(&pr).0, &posted(&pr).2) == (&clean.0, &clean.2),
            "exit 0 is true: {about}"
        );

        // Most faults leave the same as an earlier one, so the re-run would be the same too.
        if mended.insert(left_behind(&pr)) {
            pr.github().state().injection = None;
            job(&pr).run().exits(0);
            assert_eq!(posted(&pr), clean, "after a clean re-run: {about}");
        }
    }
}

#[test]
fn faults_while_downloading() {
    let filtered = || {
        let (pr, job) = blocked();
        pr.filtered();
        (pr, job)
    };
    inject(filtered, Request::is_git);
}

#[test]
fn faults_on_an_open_pull_request() {
    inject(|| in_one_fetch(blocked()), is_for_the_api);
}

#[test]
fn faults_while_posting() {
    inject(|| in_one_fetch(answered()), is_for_the_api);
}

#[test]
fn faults_on_a_merged_one() {
    inject(|| in_one_fetch(merged()), is_for_the_api);
}

#[test]
fn an_old_success_is_gone_even_if_the_run_fails_at_once() {
    let mut pr = Pr::new();
    pr.approve().act();
    let request = pr.github().state().requests.len();
    pr.github().state().injection = Some(Injection {
        fault: Fault::ErrorBefore,
        request,
        lasts: true,
    });
    pr.pushed().run().exits(2);
    assert_eq!(pr.github().states(), ["pending", "success", "error"]);
}
