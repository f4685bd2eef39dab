//! Reviews that are committed to the pull request, and the rules about files: which text is new,
//! who signed it, whose it is, and whether it is still there at the head.
//!
//! Their order comes from the commits' ancestry, never from timestamps. If one commit holds both a correction and a
//! review, the correction came first. A review is known by its JSON and the letters and digits around it, without
//! front matter, and counts once, at the commit that brings it.
//!
//! | After | A new valid file is |
//! |---|---|
//! | nothing, or `resume` | The first review |
//! | a stop, or rounds used up with `"ask"` | Not counted, until a maintainer decides |
//! | the same JSON, with no correction since | An edit: the round and the review's id stay |
//! | a rejection and a correction | The next round |
//! | a rejection alone | That round again, with a new id. It cannot pass the gate |
//! | an approval | The first review of new rounds. In the findings format, only if the code changed |
//! | `CLOSED_WITH_TBR` | An edit if the JSON is the same, and else an error, until `resume` |
//!
//! An approval from a side branch that never saw the rejection never counts. A stop from a side branch always does,
//! and stands whatever the files say later. One fresh approval keeps all of a gate's plans from being stale.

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
