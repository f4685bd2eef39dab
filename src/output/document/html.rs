//! A document as one HTML file, with no script and nothing to load.

use super::blocks::{Block, Chart, Document, Item};
use super::chart;
use crate::text::untrusted;

const STYLE: &str = include_str!("style.css");

pub fn html(document: &Document) -> String {
    let Document {
        title,
        scope,
        blocks,
    } = document;
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <title>{title}</title>\n<style>\n{STYLE}</style>\n</head>\n<body>\n<h1>{title}</h1>\n<p class=\"scope\">{}</p>\n{}</body>\n</html>\n",
        escaped(scope),
        String::from_iter(blocks.iter().map(block))
    )
}

fn escaped(text: &str) -> String {
    untrusted::line(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

/// `inside` is HTML.
fn each(tag: &str, inside: impl Iterator<Item = String>) -> String {
    inside
        .map(|inside| format!("<{tag}>{inside}</{tag}>"))
        .collect()
}

fn block(block: &Block) -> String {
    match block {
        Block::Lead(figures) => {
            let cards = figures
                .iter()
                .map(|(figure, words)| format!("<b>{}</b> {}", escaped(figure), escaped(words)));
            format!("<ul class=\"lead\">{}</ul>\n", each("li", cards))
        }
        Block::Heading(words) => format!("<h2>{words}</h2>\n"),
        Block::Text(words) => format!("<p>{}</p>\n", escaped(words)),
        Block::Table(rows) => {
            let cells = |(index, row): (usize, &Vec<String>)| {
                each(
                    if index == 0 { "th" } else { "td" },
                    row.iter().map(|cell| escaped(cell)),
                )
            };
            format!(
                "<div class=\"table\"><table>{}</table></div>\n",
                each("tr", rows.iter().enumerate().map(cells))
            )
        }
        Block::List(items) => format!(
            "<ul class=\"items\">{}</ul>\n",
            each("li", items.iter().map(item))
        ),
        Block::Chart(chart) => figure(chart).unwrap_or_default(),
    }
}

fn item(item: &Item) -> String {
    let Item {
        name,
        url,
        text,
        details,
    } = item;
    let name = match url
        .as_ref()
        .filter(|url| url.starts_with("https://") || url.starts_with("http://"))
    {
        Some(url) => format!("<a href=\"{}\">{}</a>", escaped(url), escaped(name)),
        None => format!("<b>{}</b>", escaped(name)),
    };
    format!(
        "{name} <bdi>{}</bdi>{}",
        escaped(text),
        each("p", details.iter().map(|detail| escaped(detail)))
    )
}

fn figure(chart: &Chart) -> Option<String> {
    let key = chart.series.iter().map(|(name, tone)| {
        format!(
            "<span><i style=\"background:{}\"></i>{name}</span> ",
            chart::css(*tone)
        )
    });
    Some(format!(
        "<figure><figcaption><b>{}</b> {}</figcaption>\n{}</figure>\n",
        chart.title,
        String::from_iter(key),
        chart::svg(chart)?
    ))
}
