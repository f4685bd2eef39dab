//! Rust: each workspace, and each crate that is in none.

use std::path::Path;

use super::project::{Project, at, folder_of, inner_folders, join, strings_at};
use super::suite::{Found, Suite, Tool};

/// `cargo test` writes no JUnit on a stable toolchain.
const NEXTEST: Tool = Tool {
    program: "cargo-nextest",
    install: "cargo +stable install --locked cargo-nextest",
};

/// Nextest takes the report's path only from a file. The project's own settings for it still hold.
const COMMAND: &str = r#"printf '[profile.review-gate.junit]\npath = "%s"\n' "{report}" >"$TMPDIR/nextest.toml" &&
cargo nextest run --workspace --no-fail-fast --profile review-gate --tool-config-file "review-gate:$TMPDIR/nextest.toml""#;

/// Nextest runs none of these, so they count by the exit code.
const DOCTESTS: &str = " &&\ncargo test --workspace --doc";

pub fn find(project: &Project, tasks: &str, found: &mut Found) {
    let manifests = project.manifests(&["Cargo.toml"]);
    // Cargo refuses a crate below a workspace that is neither a member nor excluded.
    let mut in_a_workspace = Vec::new();
    for manifest in &manifests {
        let folder = folder_of(manifest);
        let cargo = match project.toml(folder, "Cargo.toml") {
            Ok(cargo) => cargo,
            Err(why) => {
                found.leave_out(manifest, &why);
                continue;
            }
        };
        let mut crates = vec![folder.to_owned()];
        if at(&cargo, "workspace").is_some() {
            let excluded = strings_at(&cargo, "workspace.exclude");
            for inner in inner_folders(manifest, &manifests) {
                if !excluded
                    .iter()
                    .any(|start| Path::new(inner).starts_with(start))
                {
                    crates.push(join(folder, inner));
                }
            }
        } else if in_a_workspace.contains(&crates[0]) {
            continue;
        }
        let mut suite = Suite::new(manifest, COMMAND);
        // `--doc` is an error where there is no library.
        if crates
            .iter()
            .any(|folder| project.has(folder, "src/lib.rs"))
        {
            suite.command += DOCTESTS;
        }
        suite.set_up_with("cargo fetch");
        if tasks.contains("clippy") {
            suite.lint_with("cargo clippy --workspace --all-targets -- -D warnings");
        }
        suite.tool = Some(NEXTEST);
        found.suites.push(suite);
        in_a_workspace.extend(crates);
    }
}
