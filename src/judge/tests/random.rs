//! Random scripts. A failure prints the shortest that proptest finds, which a table can then keep.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestError, TestRunner};

use super::world::{ALL, Via};
use crate::support::share_of;

pub type Script = Vec<String>;

/// A thorough run checks that many cases for each source. `PROPTEST_CASES` asks for more, and `PROPTEST_RNG_SEED` for others.
#[track_caller]
pub fn for_each_source<S: Strategy>(cases: u32, strategy: S, check: impl Fn(Via, S::Value)) {
    let cases =
        std::env::var("PROPTEST_CASES").map_or(share_of(cases), |cases| cases.parse().unwrap());
    let first_seed = if let RngSeed::Fixed(seed) = Config::default().rng_seed {
        seed
    } else {
        0
    };
    let mut failures = String::new();
    for (seed, via) in (0..).zip(ALL) {
        let config = Config {
            cases,
            rng_seed: RngSeed::Fixed(first_seed + seed),
            failure_persistence: None,
            max_shrink_iters: 2_000,
            ..Config::default()
        };
        let outcome = TestRunner::new(config).run(&strategy, |value| {
            check(*via, value);
            Ok(())
        });
        match outcome {
            Err(TestError::Fail(why, case)) => failures += &format!("\n{via:?}: {case:?}\n{why}"),
            other => other.unwrap(),
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

pub fn one_of(words: &'static str) -> impl Strategy<Value = String> + Clone {
    select(words.split(' ').collect::<Vec<_>>()).prop_map(String::from)
}

/// A word of `verbs`, and one of `numbers`.
pub fn numbered(
    verbs: &'static str,
    numbers: &'static str,
) -> impl Strategy<Value = String> + Clone {
    (one_of(verbs), one_of(numbers)).prop_map(|(verb, number)| verb + &number)
}

/// `rare` is what it may say besides findings.
pub fn review(numbers: &'static str, rare: &'static str) -> impl Strategy<Value = String> + Clone {
    let finding = (
        numbered("+H +H +M +S +C", numbers),
        prop::bool::weighted(0.3),
    );
    let part = prop_oneof![
        20 => finding.prop_map(|(found, is_caused)| if is_caused { found + "!" } else { found }),
        25 => numbered("- - ~", numbers),
        1 => one_of(rare),
    ];
    prop::collection::vec(part, 0..5).prop_map(|parts| format!("[{}]", parts.join(",")))
}

/// The base may have fixed a disputed finding, so after a rebase "fixed" closes it. Without one, only "withdrawn" does.
pub fn withdrawing_the_disputed(script: &[String]) -> Script {
    let disputed = || {
        script
            .iter()
            .filter_map(|word| word.strip_prefix("dispute"))
    };
    let reword = |word: String, number| word.replace(&format!("-{number}"), &format!("~{number}"));
    script
        .iter()
        .map(|word| {
            if word.starts_with('[') {
                disputed().fold(word.clone(), reword)
            } else {
                word.clone()
            }
        })
        .collect()
}
