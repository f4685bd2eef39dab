//! Gets a fix: `propose` → `test` → `deliver`. On GitHub each is a job of its own, and trusts nothing of the one before.

mod check;
mod deliver;
mod message;
mod propose;
mod testing;

pub use self::check::{Checked, check};
pub use self::deliver::{Branch, Commit, Delivery, MOVED};
pub use self::propose::{Proposed, Request, propose};
pub use self::testing::Tester;
