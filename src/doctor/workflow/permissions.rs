//! What a job's own token may do.

use std::collections::BTreeMap;

use super::yaml::{Invalid, Yaml};
use crate::model::words::words;
use crate::text::escape::code;

words! {
    Access { None = "none", Read = "read", Write = "write" }
}

words! {
    /// Those that the gate uses, or must not have.
    Scope {
        Contents = "contents",
        Statuses = "statuses",
        Checks = "checks",
        PullRequests = "pull-requests",
        Issues = "issues",
        Actions = "actions",
        IdToken = "id-token",
        CopilotRequests = "copilot-requests",
    }
}

#[derive(Clone)]
pub struct Permissions {
    pub line: usize,
    listed: BTreeMap<Scope, Access>,
    unlisted: Access,
}

impl Permissions {
    pub fn listing(line: usize, listed: impl IntoIterator<Item = (Scope, Access)>) -> Self {
        Self {
            line,
            listed: listed.into_iter().collect(),
            unlisted: Access::None,
        }
    }

    fn all(line: usize, access: Access) -> Self {
        Self {
            line,
            listed: BTreeMap::new(),
            unlisted: access,
        }
    }

    pub(super) fn parse(node: &Yaml) -> Result<Self, Invalid> {
        match node.text() {
            Some("read-all") => return Ok(Self::all(node.line, Access::Read)),
            Some("write-all") => return Ok(Self::all(node.line, Access::Write)),
            None | Some("") if node.items().is_empty() => {}
            _ => {
                return Err(
                    node.invalid("`permissions` must be `read-all`, `write-all` or a mapping")
                );
            }
        }
        let mut listed = Vec::new();
        for (name, value) in node.members() {
            let access = value.text().and_then(Access::parse);
            let access = access.ok_or_else(|| {
                value.invalid(format!("{} must be `read`, `write` or `none`", code(name)))
            })?;
            listed.extend(Scope::parse(name).map(|scope| (scope, access)));
        }
        Ok(Self::listing(node.line, listed))
    }

    pub fn allows(&self, scope: Scope, access: Access) -> bool {
        *self.listed.get(&scope).unwrap_or(&self.unlisted) >= access
    }
}
