//! The real binary, on real repositories, against a fake GitHub.
#![allow(
    clippy::unwrap_used,
    clippy::print_stdout,
    reason = "a test fails by panicking"
)]

mod support;

mod accidents;
mod action;
mod anchors;
mod archive;
mod broken_inputs;
mod checkouts;
mod comparisons;
mod counting;
mod decisions;
mod docs;
mod doctor;
mod examples;
mod exemptions;
mod faults;
mod figures;
mod findings;
mod fixing;
mod golden;
mod hosted;
mod hostile;
mod input;
mod layers;
mod merged;
mod network;
mod outcome;
mod panel;
mod people;
mod platform;
mod policy;
mod posted;
mod projects;
mod prompts;
mod properties;
mod proving;
mod races;
mod real;
mod record;
mod release;
mod reverts;
mod rewrites;
mod running;
mod scale;
mod schema;
mod seen;
mod setup;
mod signing;
mod snapshots;
mod system;
mod threads;
mod wording;
mod workflows;
