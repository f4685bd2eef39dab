//! A document for a terminal.

use super::{Block, Document, Item};
use crate::text::untrusted::line;

pub fn text(document: &Document) -> String {
    let blocks = document.blocks.iter().filter_map(block);
    blocks.fold(
        format!("{}\n{}\n", document.title, line(&document.scope)),
        |all, block| format!("{all}\n{block}"),
    )
}

fn block(block: &Block) -> Option<String> {
    Some(match block {
        Block::Lead(figures) => figures
            .iter()
            .map(|(figure, words)| format!("  {} {}\n", line(figure), line(words)))
            .collect(),
        Block::Heading(words) => format!("{words}\n{}\n", "-".repeat(words.len())),
        Block::Text(words) => line(words) + "\n",
        Block::Table(rows) => table(rows),
        Block::List(items) => items.iter().map(item).collect(),
        Block::Chart(_) => return None,
    })
}

fn item(
    Item {
        name,
        url,
        text,
        details,
    }: &Item,
) -> String {
    let details: String = url
        .iter()
        .chain(details)
        .map(|detail| format!("    {}\n", line(detail)))
        .collect();
    format!("  {} {}\n{details}", line(name), line(text))
}

fn table(rows: &[Vec<String>]) -> String {
    let rows: Vec<Vec<_>> = rows
        .iter()
        .map(|row| row.iter().map(|cell| line(cell)).collect())
        .collect();
    let width = |column: usize| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell| cell.chars().count())
            .max()
            .unwrap_or(0)
    };
    let widths: Vec<_> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    let cell = |(column, (cell, width)): (usize, (&String, &usize))| match column {
        0 => format!("  {cell:<width$}"),
        _ => format!("  {cell:>width$}"),
    };
    rows.iter()
        .map(|row| String::from_iter(row.iter().zip(&widths).enumerate().map(cell)) + "\n")
        .collect()
}
