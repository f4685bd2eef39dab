//! The rules, over a pull request in memory. `tests/it` shows that git and GitHub are joined to them.

mod bots;
mod by_hand;
mod comment;
mod counting;
mod decisions;
mod findings;
mod fixing;
mod guesses;
mod ledger;
mod offers;
mod panel;
mod people;
mod policy;
mod promises;
mod properties;
mod random;
mod repo;
mod reviews;
mod tables;
mod threads;
mod world;

use world::{Via, World};

/// A bot cannot say or hear these, so a row for several sources that has one leaves it out.
const NEEDS_A_PROMPT: [&str; 10] = [
    "=1", "old", "@", "~", "!", "+H5", "stop", "cut", "blind", "dispute",
];

/// Plays each row's script through each source, and compares its summary.
#[track_caller]
fn check(sources: &[Via], keys: &str, table: &[(&str, &str)]) {
    check_with(sources, keys, World::summary, table);
}

#[track_caller]
fn check_with(
    sources: &[Via],
    keys: &str,
    show: impl Fn(&World) -> String,
    table: &[(&str, &str)],
) {
    let mut wrong = String::new();
    for (via, (script, expected)) in table
        .iter()
        .flat_map(|row| sources.iter().map(move |via| (via, row)))
    {
        if *via == Via::Bot
            && sources.len() > 1
            && NEEDS_A_PROMPT.iter().any(|word| script.contains(word))
        {
            continue;
        }
        let found = show(World::new(*via, keys).play(script));
        if found != *expected {
            wrong += &format!("\n{via:?}: {script}\n     is {found}\n    not {expected}");
        }
    }
    assert!(wrong.is_empty(), "with {keys:?}:{wrong}");
}
