//! A merge gate for pull requests that AI agents write and review.
//!
//! The interface is the `review-gate` command and its JSON. This library offers only [`main`].

// Pure: no file system, process, environment, clock or network.
mod config;
mod formats;
mod history;
mod judge;
mod model;
mod output;
mod rules;
mod sources;
mod text;

// Input and output.
mod action;
mod agents;
mod bench;
mod cli;
mod doctor;
mod fix;
mod git;
mod github;
mod insights;
mod pull;
mod review;
mod system;

#[cfg(any(test, fuzzing))]
pub mod fuzz;
#[cfg(test)]
mod support;

/// Runs the `review-gate` command with this process's arguments.
pub fn main() -> std::process::ExitCode {
    cli::main()
}
