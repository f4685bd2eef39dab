//! The action's API requests and time, for each source of reviews.

use crate::cast::{CAST, Scene};
use crate::history::{Size, USUAL, build};
use crate::measure::act;
use crate::shapes::{Import, traffic};
use crate::support::Pr;
use crate::support::fake::posts::{Comment, Review, Thread};
use crate::support::findings::{PAY, POSTED, answer, blocker, finding};
use crate::table::{at_most, heading, row};

const RUNS: usize = 5;

/// Twelve, and one for each hundred of a list after its first.
fn budget(listed: usize) -> usize {
    12 + listed.saturating_sub(1) / 100
}

fn api_requests(pr: &Pr, budget: usize) -> String {
    at_most(pr.github().state().api_requests(), budget, 0)
}

pub fn files() {
    heading(&[
        "Four gates with review files",
        "API requests",
        "Git requests",
        "Blobs",
        "KiB fetched",
        "ms",
    ]);
    for (name, size) in [
        (
            "100 commits",
            Size {
                commits: 100,
                ..USUAL
            },
        ),
        ("1,000 commits", USUAL),
        (
            "1,000 commits, 5,000 old reviews",
            Size {
                old_artifacts: 5_000,
                ..USUAL
            },
        ),
    ] {
        let (pr, _) = build(size);
        let acted = act(&pr, RUNS, || pr.pushed());
        acted.report.is("ACCEPTED", "");
        let blobs = pr.blobs_sent();
        let traffic = traffic(&pr);
        let git_requests = at_most(traffic.git_requests, 30, 0);
        row(
            name,
            &[
                &api_requests(&pr, 10),
                &git_requests,
                &blobs,
                &(traffic.bytes / 1024),
                &acted.ms.round(),
            ],
        );
    }
}

fn lengthen(pr: &Pr, commits: usize) {
    let mut import = Import::default();
    import.commit("work", &[&pr.head()], []);
    import.advance("work", commits - 2);
    import.run(pr);
}

pub fn posted() {
    heading(&["Posting a review", "API requests", "Git requests", "ms"]);
    for (name, commits, comments, reviews) in [
        ("3 commits", 3, 0, 0),
        ("1,000 commits", 1_000, 0, 0),
        ("100 comments", 3, 100, 0),
        ("1,000 comments", 3, 1_000, 0),
        ("100 reviews by people", 3, 0, 100),
        ("1,000 reviews by people", 3, 0, 1_000),
    ] {
        let pr = Pr::shop(POSTED);
        lengthen(&pr, commits);
        (0..comments).for_each(|_| pr.github().comment("reader", "Thanks"));
        let commit = pr.head();
        let review = |_| Review {
            post: Comment::by("reader", "Looks fine"),
            commit: commit.clone(),
        };
        pr.github().state().reviews.extend((0..reviews).map(review));
        let acted = act(&pr, RUNS, || pr.answered(answer(&[blocker()])));
        acted.report.is("CHANGES_REQUESTED", "correction1");
        row(
            name,
            &[
                &api_requests(&pr, budget(comments + reviews)),
                &traffic(&pr).git_requests,
                &acted.ms.round(),
            ],
        );
    }
}

/// A run after which everything stands as it did before.
pub fn unchanged() {
    heading(&[
        "A run that changes nothing",
        "API requests",
        "GraphQL points",
    ]);
    let pr = Pr::shop(POSTED);
    let measure = |name: &str, budget: usize| {
        pr.act();
        pr.github().state().requests.clear();
        pr.act();
        let points = pr.github().state().points();
        row(name, &[&api_requests(&pr, budget), &points]);
    };
    let bug = |line| finding("High", &format!("Bug {line}"), PAY, line);
    pr.post(&answer(&Vec::from_iter((1..=25).map(bug))));
    measure("25 threads", 6);
    let reply_to_all = |login, body| {
        for thread in 0..25 {
            pr.github().state().reply(thread, Comment::by(login, body));
        }
    };
    reply_to_all("author", "It has a key");
    measure("A reply in each", 6);
    reply_to_all("maintainer", "/review-gate dismiss It has a key");
    // As for any command, it asks once for its writer's permission.
    measure("A dismissal in each, and the gate's reply", 7);
}

/// The bot has reported its sample blocker in this many files.
pub fn with_threads(bot: &str, commits: usize, threads: usize) -> Scene {
    let mut scene = Scene::new(bot);
    lengthen(&scene.pr, commits);
    scene.finds();
    let first = scene.pr.github().state().threads[0].clone();
    let copy = |index| Thread {
        post: Comment::of(scene.account.clone(), &first.post.body),
        path: format!("src/{index}.rs"),
        ..first.clone()
    };
    scene
        .pr
        .github()
        .state()
        .threads
        .extend((1..threads).map(copy));
    scene
}

pub fn hosted() {
    heading(&[
        "Hosted bot",
        "Commits",
        "Threads",
        "API requests",
        "Git requests",
        "ms",
    ]);
    let larger = [
        ("coderabbit", 1_000, 100),
        ("coderabbit", 3, 200),
        ("coderabbit", 3, 1_000),
    ];
    for (bot, commits, threads) in CAST.iter().map(|bot| (bot.name, 3, 100)).chain(larger) {
        let pr = with_threads(bot, commits, threads).pr;
        let acted = act(&pr, RUNS, || pr.pushed());
        acted.report.is("CHANGES_REQUESTED", "correction1");
        let requests = api_requests(&pr, budget(threads));
        row(
            bot,
            &[
                &commits,
                &threads,
                &requests,
                &traffic(&pr).git_requests,
                &acted.ms.round(),
            ],
        );
        // The action's own report leaves the findings out when they are too many for an output.
        assert_eq!(pr.check().each("findings", "id").len(), threads);
    }
}
