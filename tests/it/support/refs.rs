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

pub fn read(repository: &Path, file: &str) -> Option<String> {
    let text = std::fs::read_to_string(repository.join(".git").join(file)).ok()?;
    match text.trim_end().strip_prefix("ref: ") {
        Some(target) => read(repository, target),
        None => Some(text.trim_end().into()),
    }
}

/// Renames it into place, since the fake may be reading it.
pub fn write(repository: &Path, file: &str, content: &str) {
    let file = repository.join(".git").join(file);
    let lock = repository.join(".git/new-ref.lock");
    std::fs::create_dir_all(file.parent().unwrap()).unwrap();
    std::fs::write(&lock, format!("{content}\n")).unwrap();
    std::fs::rename(lock, file).unwrap();
}
