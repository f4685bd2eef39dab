//! Where on GitHub this program comes from.

#[cfg(test)]
mod clone;

use crate::model::words::regex;

/// A repository at a branch, a tag or a commit.
#[derive(Clone)]
pub struct Pinned {
    pub repository: String,
    pub version: String,
}

impl Pinned {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let form = regex!(r"^([A-Za-z0-9_-]+/[A-Za-z0-9_.-]+)@([A-Za-z0-9_][A-Za-z0-9_./+-]*)$");
        let found = form.captures(text).ok_or(
            "give the account, the repository and a commit, tag or branch, such as acme/tools@v1",
        )?;
        Ok(Self {
            repository: found[1].into(),
            version: found[2].into(),
        })
    }
}

/// `REVIEW_GATE_FROM` as it is now, or else as it was for the build: `build.rs` or the release sets it.
pub fn known() -> Option<Pinned> {
    let now = std::env::var("REVIEW_GATE_FROM").ok();
    let text = now.as_deref().or(option_env!("REVIEW_GATE_FROM"))?;
    Pinned::parse(text).ok()
}
