//! What the tests share: the binary, a repository builder, sample reviews and a fake GitHub.

pub mod action;
pub mod fake;
pub mod findings;
pub mod fixes;
pub mod markdown;
#[cfg(unix)]
mod plain_commit;
mod pr;
mod refs;
pub mod review;
pub mod reviewers;
mod run;

pub use pr::{Pr, REVIEW};
pub use run::{Ran, Report, binary, clean, run, text, validate};

/// A file of this project.
pub fn project_file(path: &str) -> String {
    std::fs::read_to_string(format!("{}/{path}", env!("CARGO_MANIFEST_DIR")))
        .unwrap()
        .replace("\r\n", "\n")
}

/// `.ci/run` sets this, and then the tests take none of their shortcuts.
pub fn is_thorough() -> bool {
    std::env::var_os("THOROUGH").is_some()
}

/// How many of a slow test's cases this run takes.
pub fn share_of(cases: u32) -> u32 {
    if is_thorough() {
        cases
    } else {
        cases.div_ceil(5)
    }
}

/// The same cases on every run. `PROPTEST_CASES` asks for more.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases: std::env::var("PROPTEST_CASES").map_or(cases, |cases| cases.parse().unwrap()),
        rng_seed: proptest::test_runner::RngSeed::Fixed(2026),
        failure_persistence: None,
        max_shrink_iters: 100,
        ..Default::default()
    }
}

/// Properties whose cases start programs. Only a thorough run goes past the first fifth of them.
#[allow(unused_macros, reason = "the benchmark has no properties")]
macro_rules! sampled {
    (cases = $cases:expr; $(fn $name:ident($($inputs:tt)*) $body:block)+) => {
        proptest::proptest! {
            #![proptest_config($crate::support::seeded($crate::support::share_of($cases)))]
            $(
                #[test]
                fn $name($($inputs)*) $body
            )+
        }
    };
}
pub(crate) use sampled;
