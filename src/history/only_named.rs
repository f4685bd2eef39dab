//! The files that no reviewer reads.

use super::change::{FilePatch, PatchBody};
use crate::model::file_name;

#[rustfmt::skip]
const LOCKFILES: [&str; 27] = [
    "Cargo.lock", "package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock", "deno.lock",
    "Gemfile.lock", "poetry.lock", "Pipfile.lock", "uv.lock", "pdm.lock", "pixi.lock", "composer.lock", "go.sum",
    "go.work.sum", "flake.lock", "mix.lock", "pubspec.lock", "Podfile.lock", "Package.resolved", "packages.lock.json",
    "gradle.lockfile", "conan.lock", "renv.lock", ".terraform.lock.hcl", "MODULE.bazel.lock",
];

pub const LOCKFILE: &str = "a lockfile";
pub const GENERATED: &str = "generated";

pub fn is_lockfile(path: &str) -> bool {
    LOCKFILES.contains(&file_name(path))
}

/// Why its name is all that a reviewer gets of a file, whatever room there is.
pub fn only_named(patch: &FilePatch) -> Option<&'static str> {
    match &patch.body {
        _ if patch.paths().all(|path| is_lockfile(path)) => Some(LOCKFILE),
        PatchBody::Binary => Some("binary"),
        PatchBody::Generated => Some(GENERATED),
        PatchBody::Hunks(_) | PatchBody::TooLarge => None,
    }
}
