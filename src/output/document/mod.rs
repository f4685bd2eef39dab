//! A report of figures, which can be shown as text, Markdown or HTML. Every string in it is only text.

mod blocks;
mod chart;
mod html;
mod markdown;
mod text;

pub use blocks::{Block, Chart, Document, Item, Tone, share};
pub use html::html;
pub use markdown::markdown;
pub use text::text;
