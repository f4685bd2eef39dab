//! `stats` against the fake, and the search of `backtest`.

use std::process::Command;

use crate::measure::{peak_mebibytes, review_gate, time};
use crate::past::{closed_pulls, history};
use crate::support::{Pr, run};
use crate::table::{at_most, heading, row};

/// With `--repo` it borrows no clone, and so downloads every pull request.
fn replay(pr: &Pr, cache: &str) -> Command {
    let mut stats = review_gate(
        pr,
        &[
            "stats",
            "--since",
            "2026-01-01",
            "--repo",
            "acme/shop",
            "--format",
            "json",
        ],
    );
    stats
        .envs(pr.github().variables())
        .env("XDG_CACHE_HOME", pr.outside(cache));
    stats
}

/// Seconds and API requests.
fn timed(pr: &Pr) -> (f64, usize) {
    pr.github().state().requests.clear();
    let ms = time(&mut [replay(pr, "cache")], 1)[0];
    (ms / 1e3, pr.github().state().api_requests())
}

pub fn stats() {
    let pr = closed_pulls(200);
    let (first, requests) = timed(&pr);
    let points = pr.github().state().points() as f64 / 200.0;
    let (second, again) = timed(&pr);
    assert_eq!(
        run(&mut replay(&pr, "cache"), "").json()["pull_requests"]["reviewed"],
        200
    );
    heading(&[
        "`stats`",
        "Seconds",
        "API requests",
        "Points for each",
        "MiB",
    ]);
    row(
        "200 pull requests",
        &[
            &at_most(first, 60.0, 1),
            &at_most(requests, 1_000, 0),
            &at_most(points, 2.0, 2),
            &at_most(peak_mebibytes(&replay(&pr, "other")), 150.0, 0),
        ],
    );
    row(
        "The same again",
        &[&at_most(second, 2.0, 2), &at_most(again, 5, 0), &"", &""],
    );
    let (seconds, requests) = timed(&closed_pulls(2_000));
    row(
        "2,000 pull requests",
        &[
            &at_most(seconds, 12.0 * first, 1),
            &at_most(requests, 10_000, 0),
            &"",
            &"",
        ],
    );
}

pub fn backtest() {
    heading(&["`backtest --list` on 5,000 commits", "Seconds", "Cases"]);
    for (name, one_in) in [
        ("Every fix has a test", 1),
        ("One fix in 200 has, so it reads them all", 200),
    ] {
        let pr = history(5_000, one_in);
        let mut list = review_gate(&pr, &["backtest", "--list", "--format", "json"]);
        let cases = run(&mut list, "").exits(0).json()["cases"]
            .as_array()
            .unwrap()
            .len();
        row(
            name,
            &[&at_most(time(&mut [list], 3)[0] / 1e3, 5.0, 1), &cases],
        );
    }
}
