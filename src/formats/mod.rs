//! The review formats, and the forms in which a review is stored. Each format implements `Document`.

pub mod answer;
mod common;
mod document;
pub mod envelope;
pub mod findings;
pub mod fix;
pub mod junit;
mod mentions;
pub mod outcome;
pub mod panel;
mod parse;
pub mod saved;
pub mod scope_lines;
mod seen;
mod stored;
pub mod thread;
mod tidy;

pub use common::{fields_of, unfence};
pub use document::{Artifact, Document, Files, Reading};
pub use parse::parse_file;
pub use stored::Stored;
