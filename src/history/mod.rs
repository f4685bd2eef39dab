//! The graph of a pull request's commits, the questions asked of git, and where lines go.

mod anchor;
mod change;
mod commits;
mod earlier_configs;
mod edits;
mod facts;
mod graph;
mod memo;
mod need;
pub mod only_named;
mod real_change;
mod repository;
mod reverts;
mod review_files;

pub use anchor::{Anchor, Anchors, Followed, Hunk, LineChange};
pub use change::{Change, EntryKind, FilePatch, PatchBody, PatchKind, PatchOptions, TreeEntry};
pub use commits::{FormerFiles, History};
pub use earlier_configs::EarlierConfigs;
pub use edits::Reverted;
pub use facts::{PullRequestFacts, PullRequestInfo, ReviewedCode};
pub use graph::{At, Commit, Graph};
pub use memo::Memo;
pub use need::{ChangedFile, Edit, why_required};
pub use real_change::RealChanges;
pub use repository::{Repository, hash_lines, was_made_by};
pub use reverts::{Correction, Reverts};
pub use review_files::{Versions, Watched};
