//! Judges a repository's set-up: facts in, and for each check what is fine, wrong or unseen.
//!
//! `gather` reads the `facts`, `diagnosis` runs one module for each check, and `repair` says what `--fix` may do.

mod bots;
mod calls;
mod default_branch;
mod diagnosis;
mod events;
mod facts;
mod files;
mod fixer;
mod gather;
pub mod json_v1;
mod laxness;
mod note;
mod permissions;
mod platform;
mod posters;
mod repair;
mod reviewers;
mod roles;
mod secrets;
mod settings;
mod setup;
mod status;
pub mod terminal;
mod test_gate;
#[cfg(test)]
mod tests;
mod threads;
mod trees;
mod workflow;

pub use gather::Doctor;
pub use note::Outcome;
pub use repair::Repair;
