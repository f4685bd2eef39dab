//! A model's Markdown, written anew with only its code, emphasis and lists left as markup.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use crate::text::escape::{self, Inline};
use crate::text::untrusted::{cut, lines};

const BODY_CHARS: usize = 4_000;

/// As a quote, whose end closes whatever the text left open. `lead` is our own Markdown.
pub fn quote(lead: &str, markdown: &str) -> String {
    let markdown = cut(&lines(markdown), BODY_CHARS);
    let mut writer = Writer {
        prefix: lead.into(),
        ..Writer::default()
    };
    for event in Parser::new(&markdown) {
        writer.take(event);
    }
    writer.end_line();
    let body = writer.blocks.join("\n\n");
    body.lines()
        .map(|line| format!("> {line}").trim_end().to_owned() + "\n")
        .collect::<String>()
        + "\n"
}

#[derive(Default)]
struct Writer {
    blocks: Vec<String>,
    /// What the next line starts with. Nested lists are flattened.
    prefix: String,
    inline: Inline,
    code: Option<String>,
    /// The next number of each open list that has numbers.
    lists: Vec<Option<u64>>,
    addresses: Vec<String>,
}

impl Writer {
    fn take(&mut self, event: Event) {
        match event {
            Event::Text(text) | Event::Html(text) => match &mut self.code {
                Some(code) => *code += &text,
                None => self.inline.words(&text),
            },
            Event::Code(text) | Event::InlineHtml(text) => self.inline.code(&text),
            Event::SoftBreak | Event::HardBreak => self.inline.words(" "),
            Event::Start(Tag::Emphasis) | Event::End(TagEnd::Emphasis) => self.inline.mark("*"),
            Event::Start(Tag::Strong) | Event::End(TagEnd::Strong) => self.inline.mark("**"),
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                self.addresses.push(dest_url.to_string())
            }
            Event::End(TagEnd::Link | TagEnd::Image) => {
                self.inline.words(" ");
                self.inline.code(&self.addresses.pop().unwrap_or_default());
            }
            block => {
                self.end_line();
                self.take_block(block);
            }
        }
    }

    fn take_block(&mut self, event: Event) {
        match event {
            Event::Start(Tag::CodeBlock(_) | Tag::HtmlBlock) => self.code = Some(String::new()),
            Event::End(TagEnd::CodeBlock | TagEnd::HtmlBlock) => {
                if let Some(code) = self.code.take() {
                    let block = escape::fenced(&code, BODY_CHARS);
                    self.blocks.push(block.trim_end().into());
                }
            }
            Event::Start(Tag::List(first)) => self.lists.push(first),
            Event::End(TagEnd::List(_)) => drop(self.lists.pop()),
            Event::Start(Tag::Item) => {
                if self.prefix.starts_with('*') {
                    self.blocks.push(std::mem::take(&mut self.prefix));
                }
                self.prefix = match self.lists.last_mut() {
                    Some(Some(number)) => format!("{}. ", std::mem::replace(number, *number + 1)),
                    _ => "- ".into(),
                };
            }
            _ => {}
        }
    }

    fn end_line(&mut self) {
        let line = std::mem::take(&mut self.inline).finish();
        if !line.is_empty() {
            self.blocks.push(std::mem::take(&mut self.prefix) + &line);
        }
    }
}
