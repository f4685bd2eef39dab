//! A document for an issue or a job's summary.

use super::blocks::{Block, Document, Item};
use crate::text::escape::{link, text};

pub fn markdown(document: &Document) -> String {
    let mut parts = vec![format!(
        "# {}\n\n{}\n",
        document.title,
        text(&document.scope)
    )];
    parts.extend(document.blocks.iter().filter_map(block));
    parts.join("\n")
}

fn block(block: &Block) -> Option<String> {
    Some(match block {
        Block::Lead(figures) => figures
            .iter()
            .map(|(figure, words)| format!("- **{}** {}\n", text(figure), text(words)))
            .collect(),
        Block::Heading(words) => format!("## {words}\n"),
        Block::Text(words) => text(words) + "\n",
        Block::Table(rows) => {
            let (names, rows) = rows.split_first()?;
            let rule = format!("|---|{}\n", "--:|".repeat(names.len().saturating_sub(1)));
            row(names) + &rule + &String::from_iter(rows.iter().map(|cells| row(cells)))
        }
        Block::List(items) => items.iter().map(item).collect(),
        Block::Chart(_) => return None,
    })
}

/// A bar ends a cell even inside a code span, so another character stands in for it.
fn row(cells: &[String]) -> String {
    let cells: Vec<_> = cells
        .iter()
        .map(|cell| text(&cell.replace('|', "¦")))
        .collect();
    format!("| {} |\n", cells.join(" | "))
}

fn item(item: &Item) -> String {
    let name = match &item.url {
        Some(url) => link(&text(&item.name), url),
        None => text(&item.name),
    };
    let mut markdown = format!("- {name} {}\n", text(&item.text));
    for detail in &item.details {
        markdown += &format!("  - {}\n", text(detail));
    }
    markdown
}
