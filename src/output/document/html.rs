//! A document as one HTML file, with no script and nothing to load.

use std::fmt;

use askama::Template;
use askama::filters::Escaper;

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

/// Writes `&lt;` where askama's own escaper writes `&#60;`, so that the file stays readable as text.
/// An apostrophe needs none: the template puts every attribute in double quotes.
#[derive(Clone, Copy)]
struct NamedEntities;

impl Escaper for NamedEntities {
    fn write_escaped_str<W: fmt::Write>(&self, mut out: W, text: &str) -> fmt::Result {
        text.chars().try_for_each(|character| match character {
            '&' => out.write_str("&amp;"),
            '<' => out.write_str("&lt;"),
            '>' => out.write_str("&gt;"),
            '"' => out.write_str("&quot;"),
            other => out.write_char(other),
        })
    }
}
