//! Opens a pull request, from a checkout, from GitHub or from both, and has it judged.

pub mod fetch;
pub mod guidelines;
mod link;
mod opened;
mod rule_file;
mod workspace;

pub use link::Link;
pub use opened::{OpenedPullRequest, Uncommitted, no_such_gate, read_config};
pub use workspace::{Wanted, Workspace, draft, users_token};
