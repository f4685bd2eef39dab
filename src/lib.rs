//! A merge gate for pull requests that AI agents write and review.
//!
//! The interface is the `review-gate` command and its JSON. This library offers only [`main`].

// Pure: no file system, process, environment, clock or network.
mod artifact;
mod code;
mod command;
mod config;
mod diagnostic;
mod document;
mod gate;
mod history;
mod id;
mod lifecycle;
mod limits;
mod render;
mod report;
mod secret;
mod signature;
mod untrusted;
mod words;

// Input and output.
mod cli;
mod console;
mod engine;
mod git;
mod github;
mod patience;

#[cfg(fuzzing)]
pub mod fuzz;

/// Runs the `review-gate` command with this process's arguments.
pub fn main() -> std::process::ExitCode {
    cli::main()
}
