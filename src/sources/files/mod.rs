//! Reviews that are committed to the pull request, and the rules about files: which text is new,
//! who signed it, whose it is, and whether it is still there at the head.

mod folders;
mod handoff;
mod head;
mod remedy;
mod replay;
mod subject;
mod track;
mod walk;

pub use folders::{searched, strays};
pub use replay::replay;
