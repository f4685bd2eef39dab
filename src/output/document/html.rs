//! A document as one HTML file, with no script and nothing to load.

use askama::Template;

use super::blocks::{Block, Document, Item};
use super::chart;
use crate::text::untrusted::line;

const STYLE: &str = include_str!("style.css");

#[derive(Template)]
#[template(path = "page.html", config = "src/askama.toml")]
struct Page<'a> {
    document: &'a Document,
}

pub fn html(document: &Document) -> String {
    format!("{}\n", Page { document })
}

/// Any other scheme could run a script.
fn link(item: &Item) -> Option<String> {
    let url = item.url.as_ref()?;
    let is_web = url.starts_with("https://") || url.starts_with("http://");
    is_web.then(|| line(url))
}
