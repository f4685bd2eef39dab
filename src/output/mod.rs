//! Every way of showing a report. Whatever came from a pull request stays text in all of them.

pub mod checks;
pub mod comment;
mod decisions;
pub mod document;
mod finding;
pub mod fixes;
pub mod issue;
pub mod json;
pub mod json_v1;
mod opinions;
mod page;
pub mod posted;
pub mod prompt;
pub mod proof;
mod prose;
mod section;
pub mod terminal;
pub mod threads;
mod unread;
mod vocabulary;
pub mod wording;

pub use page::COMMENT_BYTES;
pub use terminal::Palette;
