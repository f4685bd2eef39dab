//! Reads Markdown back as GitHub would.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

#[derive(Debug, Default)]
pub struct Rendered {
    /// Each run of text outside code, in which GitHub would look for mentions and addresses.
    pub prose: Vec<String>,
    pub links: Vec<String>,
    pub images: usize,
    pub html: Vec<String>,
    pub cells: usize,
    pub headings: usize,
    /// The info string and text of each fenced block.
    pub fences: Vec<(String, String)>,
}

pub fn render(markdown: &str) -> Rendered {
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_MATH;
    let mut page = Rendered::default();
    let mut words = String::new();
    let mut in_code = false;
    for event in Parser::new_ext(
        markdown,
        options | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_GFM,
    ) {
        if !matches!(event, Event::Text(_)) && !words.is_empty() {
            page.prose.push(std::mem::take(&mut words));
        }
        match event {
            Event::Text(text) if in_code => page.fences.last_mut().unwrap().1 += &text,
            Event::Text(text) => words += &text,
            Event::Start(Tag::CodeBlock(kind)) => {
                let info = if let CodeBlockKind::Fenced(info) = kind {
                    info.into_string()
                } else {
                    String::new()
                };
                page.fences.push((info, String::new()));
                in_code = true;
            }
            Event::End(TagEnd::CodeBlock) => in_code = false,
            Event::Start(Tag::Link { dest_url, .. }) => page.links.push(dest_url.into_string()),
            Event::Start(Tag::Image { .. }) => page.images += 1,
            Event::Start(Tag::TableCell) => page.cells += 1,
            Event::Start(Tag::Heading { .. }) => page.headings += 1,
            Event::Html(html)
            | Event::InlineHtml(html)
            | Event::InlineMath(html)
            | Event::DisplayMath(html) => {
                page.html.push(html.trim().into());
            }
            Event::FootnoteReference(name) => page.links.push(name.into_string()),
            _ => {}
        }
    }
    page
}
