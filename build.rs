//! Tells the program where its source is on GitHub, so that `init` can pin that.
#![allow(clippy::print_stdout, reason = "cargo reads it")]

#[path = "src/system/origin/clone.rs"]
mod clone;

use std::path::Path;

fn main() {
    link_for_a_quick_start();
    name_the_source();
}

/// The tests start a debug build thousands of times, and relocating it is much of each start.
fn link_for_a_quick_start() {
    let is = |name, value| std::env::var(name).is_ok_and(|found| found == value);
    if is("PROFILE", "debug") && is("TARGET", "x86_64-unknown-linux-gnu") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}

fn name_the_source() {
    // A release sets this itself.
    println!("cargo::rerun-if-env-changed=REVIEW_GATE_FROM");
    if std::env::var_os("REVIEW_GATE_FROM").is_some() {
        return;
    }
    let root = Path::new(".");
    let Some(repository) = clone::repository(root, env!("CARGO_PKG_REPOSITORY")) else {
        return;
    };
    for path in clone::watched(root) {
        println!("cargo::rerun-if-changed={}", path.display());
    }
    if let Some(commit) = clone::published_commit(root) {
        println!("cargo::rustc-env=REVIEW_GATE_FROM={repository}@{commit}");
    }
}
