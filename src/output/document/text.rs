//! A document for a terminal.

use super::blocks::{Block, Document, Item};
use crate::text::columns;
use crate::text::untrusted::line;

pub fn text(document: &Document) -> String {
    let mut parts = vec![format!("{}\n{}\n", document.title, line(&document.scope))];
    parts.extend(document.blocks.iter().filter_map(block));
    parts.join("\n")
}

fn block(block: &Block) -> Option<String> {
    Some(match block {
        Block::Lead(figures) => figures
            .iter()
            .map(|(figure, words)| format!("  {} {}\n", line(figure), line(words)))
            .collect(),
        Block::Heading(words) => format!("{words}\n{}\n", "-".repeat(columns::width(words))),
        Block::Text(words) => line(words) + "\n",
        Block::Table(rows) => table(rows),
        Block::List(items) => items.iter().map(item).collect(),
        Block::Chart(_) => return None,
    })
}

fn item(item: &Item) -> String {
    let mut text = format!("  {} {}\n", line(&item.name), line(&item.text));
    for detail in item.url.iter().chain(&item.details) {
        text += &format!("    {}\n", line(detail));
    }
    text
}

fn table(rows: &[Vec<String>]) -> String {
    let rows: Vec<Vec<_>> = rows
        .iter()
        .map(|row| row.iter().map(|cell| line(cell)).collect())
        .collect();
    let width = |column: usize| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell| columns::width(cell))
            .max()
            .unwrap_or(0)
    };
    let widths: Vec<_> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    let mut text = String::new();
    for row in &rows {
        for (column, (cell, width)) in row.iter().zip(&widths).enumerate() {
            let align = if column == 0 {
                columns::left
            } else {
                columns::right
            };
            text += &format!("  {}", align(cell, *width));
        }
        text.push('\n');
    }
    text
}

#[cfg(test)]
mod tests {
    #[test]
    fn columns_line_up_whatever_their_script() {
        let rows = [["gate", "n"], ["支払い", "10"], ["cafe\u{301}", "2"]];
        let rows = rows.map(|row| row.map(String::from).to_vec());
        assert_eq!(
            super::table(&rows),
            "  gate     n\n  支払い  10\n  cafe\u{301}     2\n"
        );
    }
}
