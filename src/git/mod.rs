//! Reads a repository through the `git` program: plumbing only, in batches.

mod ancestry;
mod applying;
mod attributes;
mod bases;
mod commits;
mod committing;
mod compare;
mod contested;
mod copy;
mod correction;
mod default_base;
pub mod diff;
mod download;
mod edited;
mod filters;
mod graft;
mod hunks;
mod inherited;
mod joins;
mod lender;
mod lines;
mod load;
mod local;
mod merge;
mod merged;
mod own;
mod past;
mod patch;
mod process;
mod remote;
mod snapshot;
mod store;
#[cfg(all(test, unix))]
mod tests;
mod tree;
mod worktree;

pub use commits::Heads;
pub use copy::{TreeCopy, Trust};
pub use edited::Patch;
pub use filters::Filters;
pub use lender::Lender;
pub use load::load;
pub use local::Local;
pub use past::{BlamedLine, PastCommit};
pub use process::Run;
pub use remote::{Remote, is_gone};
pub use snapshot::Snapshot;
pub use store::Store;
pub use tree::CommitTree;
pub use worktree::{StoredObjects, Worktree};
#[cfg(any(test, fuzzing))]
pub use {commits::parse_commits, store::read_header};
