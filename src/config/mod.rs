//! The configuration's TOML file, with each error on its line.
//!
//! Each table is one struct, declared with `table!`: `Config` and those under it in `model`, and `GateTable` here.

mod after;
mod document;
mod fix;
mod gate;
mod gate_check;
mod paths;
mod read;
mod reviewer;
mod shape;
#[cfg(test)]
mod tests;
mod tree;

pub use document::line_of;
pub use read::parse;
pub use shape::shape;
pub use tree::{Tree, parse_in};
