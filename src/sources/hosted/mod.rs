//! Reviews by a hosted bot. `bots` reads its words, and this makes reviews of them.

pub mod bots;
mod candidates;
mod commits;
mod coverage;
mod fallback;
mod groups;
mod items;
mod memory;
mod objection;
mod replay;
mod reported;
mod status_signals;
mod stray;
mod unverifiable;
mod warnings;

pub use commits::Commits;
pub use memory::Memory;
pub use replay::replay;
