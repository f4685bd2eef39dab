//! The real binary, on real repositories, against a fake GitHub.
#![allow(clippy::unwrap_used, clippy::print_stdout, reason = "a test fails by panicking")]

mod support;

mod action;
mod archive;
mod counting;
mod decisions;
mod examples;
mod policy;
mod rewrites;
