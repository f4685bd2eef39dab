//! How many cases a slow test takes.

/// `.ci/run` sets this, and then the tests take none of their shortcuts.
pub fn is_thorough() -> bool {
    std::env::var_os("THOROUGH").is_some()
}

/// How many of a slow test's cases this run takes.
pub fn share_of(cases: u32) -> u32 {
    if is_thorough() {
        cases
    } else {
        cases.div_ceil(10)
    }
}

/// The rows of a slow table that this run takes: all, or else every third from the first.
pub fn some_rows<T>(rows: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
    rows.into_iter().step_by(if is_thorough() { 1 } else { 3 })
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
