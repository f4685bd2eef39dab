//! The review files that each commit holds.

mod parser;
mod versions;
mod watched;

pub use versions::Versions;
pub use watched::Watched;
