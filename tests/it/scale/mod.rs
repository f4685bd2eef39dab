//! What the action downloads follows the pull request, and changes no verdict.

pub mod past;
pub mod shapes;

use proptest::prelude::*;
use shapes::{Import, Traffic, traffic};

use crate::support::{Pr, sampled};

fn accepted(pr: &Pr) -> Traffic {
    pr.filtered().act().report().is("ACCEPTED", "").codes(&[]);
    traffic(pr)
}

#[test]
#[ignore = "slow"]
fn a_longer_base_costs_no_more() {
    let [short, long] = [300, 3_000].map(|commits| accepted(&shapes::long_base(commits)).bytes);
    assert!(long < short * 11 / 10, "{short} and {long} bytes");
}

#[test]
#[ignore = "slow"]
fn trees_are_downloaded_once() {
    let Traffic {
        bytes,
        largest_pack,
        ..
    } = accepted(&shapes::wide_base(5_000));
    assert!(
        bytes < largest_pack * 11 / 10,
        "{bytes} bytes, of which {largest_pack} in one pack"
    );
}

#[test]
#[ignore = "slow"]
fn rounds_that_share_a_lockfile_take_few_requests() {
    assert!(accepted(&shapes::updated(50, 3, true)).git_requests <= 30);
}

#[test]
#[ignore = "slow"]
fn criss_cross_merges_take_few_requests() {
    assert!(accepted(&shapes::criss_crossed(100)).git_requests <= 30);
}

#[test]
fn lost_heads_take_few_requests_and_hide_no_newer_head() {
    let mut pr = Pr::new();
    pr.github().state().replaced.extend(shapes::lost_heads(200));
    pr.code().expand().start_over().code();
    let report = pr.filtered().act().says("200 heads").report();
    assert_eq!(report.gate()["status"], "USER_DECISION_REQUIRED");
    assert!(traffic(&pr).git_requests <= 30);
}

#[derive(Clone, Copy, Debug)]
enum Step {
    Code,
    Reject,
    Approve,
    Merge,
    Rebase,
    Squash,
    BaseGains(usize),
    BaseIsReviewed,
    /// A branch that forked this many commits ago is merged into the base, the pull request, or both.
    OldBranch {
        age: usize,
        into: &'static [&'static str],
    },
}

fn step() -> impl Strategy<Value = Step> {
    use Step::*;
    let plain = [
        Code,
        Code,
        Reject,
        Approve,
        Approve,
        Merge,
        Rebase,
        Squash,
        BaseGains(3),
        BaseGains(70),
        BaseIsReviewed,
    ];
    let into = prop::sample::select(vec![&["main"][..], &["work"], &["work", "main"]]);
    prop_oneof![
        5 => prop::sample::select(plain.to_vec()),
        1 => (prop::sample::select(vec![2, 60, 150]), into).prop_map(|(age, into)| OldBranch { age, into }),
    ]
}

fn base_gains(pr: &mut Pr, commits: usize) -> &mut Pr {
    let mut import = Import::default();
    import.commit("main", &[&pr.git(&["rev-parse", "main"])], []);
    (1..commits).for_each(|_| import.commit("main", &[], []));
    import.run(pr);
    pr.on_main(Pr::code)
}

fn take(pr: &mut Pr, step: Step) -> &mut Pr {
    match step {
        Step::Code => pr.code(),
        Step::Reject => pr.reject(),
        Step::Approve => pr.approve(),
        Step::Merge => pr.then(&["merge", "--no-edit", "main"]),
        Step::Rebase => {
            pr.force_push(|pr| pr.then(&["rebase", "--strategy-option=theirs", "main"]))
        }
        Step::Squash => pr.squash(),
        Step::BaseGains(commits) => base_gains(pr, commits),
        Step::BaseIsReviewed => pr.on_main(|pr| {
            pr.review_at(
                ".reviews/code-review/001.md",
                &crate::support::review::expansion(),
            )
        }),
        Step::OldBranch { age, into } => {
            pr.then(&["switch", "--force-create", "old", &format!("main~{age}")])
                .code();
            for branch in into {
                pr.then(&["switch", branch])
                    .then(&["merge", "--no-edit", "--no-ff", "old"]);
            }
            pr.then(&["switch", "work"])
        }
    }
}

sampled! {
    cases = 12;

    fn the_actions_verdict_is_that_of_a_full_clone(steps in prop::collection::vec(step(), 4..14)) {
        let mut pr = Pr::with_config("stale = \"block\"");
        base_gains(&mut pr, 700).then(&["reset", "--hard", "main"]).code();
        for step in steps {
            take(&mut pr, step);
        }
        let shallow = pr.filtered().act().report();
        let full = pr.check();
        for part in ["status", "blocked", "gates", "diagnostics"] {
            prop_assert_eq!(&shallow.0[part], &full.0[part]);
        }
    }
}
