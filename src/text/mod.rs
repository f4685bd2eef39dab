//! Text with positions, JSON and TOML as one tree, shapes to check it against, masking and escaping.

pub mod bot_commands;
pub mod columns;
pub mod escape;
mod faults;
pub mod hunks;
mod json;
mod node;
mod schema;
pub mod secret;
mod shape;
mod source;
pub mod untrusted;

pub use faults::Faults;
pub use json::{Parsed, SyntaxError, parse_json};
pub use node::{Member, Node, Value, pointer_to};
pub use schema::Dialect;
pub use shape::{Field, Object, Problem, Shape, Text, spelled};
pub use source::{Content, Source, Span, Unreadable};
