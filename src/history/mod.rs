//! The graph of a pull request's commits, the questions asked of git, and where lines go.

mod anchor;
mod change;
mod commits;
mod facts;
mod graph;
pub mod only_named;
mod repository;
mod review_files;

pub use anchor::{Anchor, Anchors, Hunk, LineChange, MARGIN};
pub use change::{Change, EntryKind, FilePatch, PatchBody, PatchKind, PatchOptions, TreeEntry};
pub use commits::History;
pub use facts::{PullRequestFacts, PullRequestInfo, ReviewedCode};
pub use graph::{At, Commit, Graph};
pub use repository::{Repository, hash_lines};
pub use review_files::{Versions, Watched};
