//! Gets a fix: `propose` → `test` → `deliver`. On GitHub each is a job of its own, and trusts nothing of the one before.

mod check;
mod deliver;
mod propose;
mod testing;

pub use self::check::{Checked, check, open_ids};
pub use self::deliver::{Branch, Commit, MOVED, deliver};
pub use self::propose::{Proposed, propose};
pub use self::testing::test;
