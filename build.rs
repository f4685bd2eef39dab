//! Tells the program where its source is on GitHub, so that `init` can pin that.

#[path = "src/system/origin/clone.rs"]
mod clone;

use std::path::Path;

#[allow(clippy::print_stdout, reason = "cargo reads it")]
fn main() {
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
