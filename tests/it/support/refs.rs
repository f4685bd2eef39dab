//! The commit that a name stands for. A plain branch is read from its file, which saves starting git.

use std::path::Path;

use super::{clean, run};

pub fn resolve(repository: &Path, name: &str) -> String {
    if name.len() == 40 && name.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return name.into();
    }
    let file = if name == "HEAD" {
        name.into()
    } else {
        format!("refs/heads/{name}")
    };
    read(repository, &file).unwrap_or_else(|| {
        run(
            clean("git")
                .current_dir(repository)
                .args(["rev-parse", name]),
            "",
        )
        .exits(0)
        .stdout
        .trim_end()
        .into()
    })
}

fn read(repository: &Path, file: &str) -> Option<String> {
    let text = std::fs::read_to_string(repository.join(".git").join(file)).ok()?;
    match text.trim_end().strip_prefix("ref: ") {
        Some(target) => read(repository, target),
        None => Some(text.trim_end().into()),
    }
}
