//! Every way of showing a report. Whatever came from a pull request stays text in all of them.

pub mod checks;
pub mod comment;
pub mod escape;
pub mod issue;
pub mod json;
mod page;
mod panel;
pub mod prompt;
mod prose;
mod section;
pub mod text;
pub mod wording;

pub use escape::Links;
pub use text::Palette;
