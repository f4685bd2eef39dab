//! A document for an issue or a job's summary.

use super::{Block, Document, Item};
use crate::text::escape::{link, text};

pub fn markdown(document: &Document) -> String {
    let blocks = document.blocks.iter().filter_map(block);
    blocks.fold(
        format!("# {}\n\n{}\n", document.title, text(&document.scope)),
        |all, block| format!("{all}\n{block}"),
    )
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
    format!(
        "| {} |\n",
        Vec::from_iter(cells.iter().map(|cell| text(&cell.replace('|', "¦")))).join(" | ")
    )
}

fn item(
    Item {
        name,
        url,
        text: words,
        details,
    }: &Item,
) -> String {
    let name = url
        .as_ref()
        .map_or(text(name), |url| link(&text(name), url));
    let details: String = details
        .iter()
        .map(|detail| format!("  - {}\n", text(detail)))
        .collect();
    format!("- {name} {}\n{details}", text(words))
}
