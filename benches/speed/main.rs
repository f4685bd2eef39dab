//! Measures the program against its budgets, on repositories that it builds.
//! `docs/performance.md` has the method and the figures.
#![allow(
    clippy::unwrap_used,
    clippy::print_stdout,
    reason = "a benchmark prints, and fails by panicking"
)]

#[path = "../../tests/it/hosted/cast.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod cast;
#[path = "../../tests/it/scale/past.rs"]
mod past;
#[path = "../../tests/it/scale/shapes.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod shapes;
#[path = "../../tests/it/support/mod.rs"]
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
mod support;

mod check;
mod commands;
mod downloads;
mod figures;
mod fix;
mod history;
mod ledger;
mod measure;
mod requests;
mod review;
mod rounds;
mod table;
mod test;
mod waiting;

const TABLES: &[(&str, fn())] = &[
    ("commands", commands::all),
    ("git", check::against_git),
    ("baseline", check::against_baseline),
    ("growth", check::growth),
    ("rounds", rounds::followed),
    ("findings", ledger::findings),
    ("replays", ledger::replays),
    ("untracked", check::untracked_file),
    ("files", requests::files),
    ("posted", requests::posted),
    ("hosted", requests::hosted),
    ("unchanged", requests::unchanged),
    ("wait", waiting::polls),
    ("bases", downloads::bases),
    ("tangles", downloads::tangles),
    ("review", review::against_archive),
    ("panel", review::panel),
    ("parts", review::parts),
    ("rules", review::rules),
    ("fix", fix::against_worktree),
    ("test", test::against_suite),
    ("stats", figures::stats),
    ("backtest", figures::backtest),
];

/// Arguments choose tables by name.
fn main() {
    let chosen: Vec<_> = std::env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with('-'))
        .collect();
    let names: Vec<_> = TABLES.iter().map(|(name, _)| *name).collect();
    for name in &chosen {
        assert!(
            names.contains(&name.as_str()),
            "there is no table {name}. Use {}",
            names.join(", ")
        );
    }
    for (name, table) in TABLES {
        if chosen.is_empty() || chosen.iter().any(|chosen| chosen == name) {
            table();
        }
    }
}
