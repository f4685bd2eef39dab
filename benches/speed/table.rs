//! Prints Markdown tables.

use std::fmt::Display;

pub fn heading(columns: &[&str]) {
    println!(
        "\n| {} |\n|{}",
        columns.join(" | "),
        "---|".repeat(columns.len())
    );
}

pub fn row(name: &str, cells: &[&dyn Display]) {
    let cells: Vec<_> = cells.iter().map(ToString::to_string).collect();
    println!("| {name} | {} |", cells.join(" | "));
}

/// A figure beside its budget. A miss is shown and does not stop the run, since a busy machine can cause one.
pub fn at_most<T: PartialOrd + Display>(figure: T, budget: T, decimals: usize) -> String {
    let verdict = if figure <= budget { "" } else { " **missed**" };
    format!("{figure:.decimals$} (at most {budget:.decimals$}){verdict}")
}
