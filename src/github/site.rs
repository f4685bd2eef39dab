//! Which GitHub, which repository, and with which token.

use anyhow::{Context, Result, ensure};

use crate::git::Remote;
use crate::model::Advised;
use crate::system::retry::RetryPolicy;
use crate::text::escape::Links;

#[derive(Clone)]
pub struct Site {
    server: String,
    pub api: String,
    pub graphql: String,
    pub owner: String,
    pub name: String,
    pub token: String,
    pub retry: RetryPolicy,
}

/// The runner passes an omitted input as an empty variable.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name)
        .ok()
        .map(|value| value.trim().to_owned())
        .filter(|value| !value.is_empty())
}

pub fn token() -> Option<String> {
    variable("GITHUB_TOKEN").or(variable("GH_TOKEN"))
}

impl Site {
    /// `remote` is the address of a clone's remote, which names the repository outside a workflow.
    pub fn from_env(token: String, remote: Option<&str>) -> Result<Self> {
        Self::named(token, None, remote)
    }

    /// `repository` comes before the one that the environment or the remote names.
    pub fn named(token: String, repository: Option<&str>, remote: Option<&str>) -> Result<Self> {
        crate::system::console::conceal(&token);
        ensure!(
            token.bytes().all(|byte| byte.is_ascii_graphic()),
            "the token has a space or a character that no token has"
        );
        let url = |name| variable(name).map(|url| url.trim_end_matches('/').to_owned());
        let server = url("GITHUB_SERVER_URL").unwrap_or("https://github.com".into());
        let api = url("GITHUB_API_URL").unwrap_or(match server.as_str() {
            "https://github.com" => "https://api.github.com".into(),
            enterprise => format!("{enterprise}/api/v3"),
        });
        let graphql =
            url("GITHUB_GRAPHQL_URL").unwrap_or(format!("{}/graphql", api.trim_end_matches("/v3")));
        let repository = repository
            .map(String::from)
            .or(variable("GITHUB_REPOSITORY"))
            .or_else(|| repository_on(&server, remote?));
        let is_name = |name: &str| {
            !name.is_empty()
                && name
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let (owner, name) = repository
            .as_deref()
            .and_then(|repository| repository.split_once('/'))
            .filter(|(owner, name)| is_name(owner) && is_name(name))
            .with_context(|| Advised {
                why: format!("cannot tell which repository on {server} this is"),
                fix: "Set GITHUB_REPOSITORY to owner/name",
            })?;
        Ok(Self {
            owner: owner.into(),
            name: name.into(),
            server,
            api,
            graphql,
            token,
            retry: RetryPolicy::from_env()?,
        })
    }

    /// As `owner/name`.
    pub fn repository(&self) -> String {
        format!("{}/{}", self.owner, self.name)
    }

    pub fn url(&self) -> String {
        format!("{}/{}/{}", self.server, self.owner, self.name)
    }

    pub fn links(&self) -> Links {
        Links {
            repository: Some(self.url()),
        }
    }

    pub fn remote(&self) -> Remote {
        Remote::new(format!("{}.git", self.url()), &self.token, self.retry)
    }
}

/// The token goes only to `server`, so a remote on another host names nothing.
fn repository_on(server: &str, remote: &str) -> Option<String> {
    let host = server.split_once("://")?.1;
    let (before, path) = remote.split_once(host)?;
    let path = path
        .strip_prefix([':', '/'])
        .filter(|_| before.ends_with(['/', '@']))?
        .trim_end_matches('/');
    Some(path.strip_suffix(".git").unwrap_or(path).into())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_remote_names_a_repository_only_on_the_same_host() {
        let on = |remote| super::repository_on("https://github.com", remote);
        for remote in [
            "https://github.com/a/b.git",
            "git@github.com:a/b",
            "ssh://git@github.com/a/b.git/",
        ] {
            assert_eq!(on(remote).as_deref(), Some("a/b"));
        }
        for remote in [
            "https://notgithub.com/a/b",
            "https://github.com.example/a/b",
            "../a/b",
        ] {
            assert_eq!(on(remote), None);
        }
    }
}
