//! What the action downloads, when the base is large or the history is tangled.

use crate::measure::{act, review_gate, time};
use crate::shapes::{self, Traffic, traffic};
use crate::support::Pr;
use crate::table::{at_most, heading, row};

fn download(pr: &Pr, runs: usize, status: &str) -> (Traffic, f64) {
    let acted = act(pr, runs, || pr.pushed());
    assert_eq!(acted.report.status(), status);
    (traffic(pr), acted.ms.round())
}

/// As a server keeps it.
fn packed(pr: Pr) -> Pr {
    pr.git(&["repack", "-adq"]);
    pr
}

fn check_ms(pr: &Pr) -> f64 {
    time(&mut [review_gate(pr, &["check", "--head", "work"])], 5)[0].round()
}

pub fn bases() {
    heading(&[
        "3 commits on a base of",
        "Git requests",
        "KiB fetched",
        "Times the first",
        "ms",
        "ms of `check`",
    ]);
    let mut first = None;
    for (name, empty, changing) in [
        ("5,000 commits", 0, 5_000),
        ("50,000 commits", 0, 50_000),
        ("1,000,000 commits", 995_000, 5_000),
    ] {
        let pr = shapes::old_base(empty, changing);
        // Looking for deltas among a million commits would take minutes.
        let pr = if empty == 0 { packed(pr) } else { pr };
        let (
            Traffic {
                git_requests,
                bytes,
                ..
            },
            ms,
        ) = download(&pr, 3, "ACCEPTED");
        let ratio = at_most(bytes as f64 / *first.get_or_insert(bytes) as f64, 1.5, 2);
        row(
            name,
            &[&git_requests, &(bytes / 1024), &ratio, &ms, &check_ms(&pr)],
        );
    }

    heading(&[
        "3 commits on a base of",
        "Git requests",
        "KiB fetched",
        "Times the largest pack",
        "ms",
        "ms of `check`",
    ]);
    let pr = packed(shapes::wide_base(100_000));
    let (
        Traffic {
            git_requests,
            bytes,
            largest_pack,
        },
        ms,
    ) = download(&pr, 3, "ACCEPTED");
    let ratio = at_most(bytes as f64 / largest_pack as f64, 1.1, 2);
    row(
        "100,000 files",
        &[&git_requests, &(bytes / 1024), &ratio, &ms, &check_ms(&pr)],
    );
}

pub fn tangles() {
    heading(&["History", "Git requests", "KiB fetched", "ms"]);
    let tangle = |name: &str, pr: Pr, status: &str| {
        let (traffic, ms) = download(&packed(pr), 3, status);
        row(
            name,
            &[
                &at_most(traffic.git_requests, 30, 0),
                &(traffic.bytes / 1024),
                &ms,
            ],
        );
    };
    tangle(
        "50 rounds of \"Update branch\" that share a lockfile",
        shapes::updated(50, 100, true),
        "ACCEPTED",
    );
    tangle(
        "100 criss-cross merges",
        shapes::criss_crossed(100),
        "ACCEPTED",
    );
    let pr = shapes::long_base(10);
    pr.github().state().replaced.extend(shapes::lost_heads(200));
    tangle("200 lost heads", pr, "USER_DECISION_REQUIRED");
}
