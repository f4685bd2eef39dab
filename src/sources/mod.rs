//! Where reviews come from. A source finds them in plain data, gives them to the rules as events
//! in their order, and then says how things stand at the head.

mod advice;
mod attempts;
mod feed;
pub mod files;
mod given;
pub mod hosted;
mod local;
mod people;
pub mod posted;
mod retired;
mod rule;
mod said;
mod table;
mod test_runs;
mod timeline;

pub use attempts::attempts;
pub use feed::Replayed;
pub use given::GivenReview;
pub use posted::reviewed_commits;
pub use retired::{Retired, retired_gates};
pub use said::said;
pub use table::replay;
