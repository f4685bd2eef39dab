//! Partial fetches from GitHub: first commits alone, then only the trees and blobs that are needed.

use std::process::Command;

use anyhow::Result;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use derive_more::{Display, Error};

use super::Store;
use super::process::{self, Run};
use super::store::Fetch;
use crate::model::{Advised, Oid};
use crate::system::retry::{ATTEMPTS, RetryPolicy, Tried};

pub(super) const FETCH: [&str; 6] = [
    "fetch",
    "--quiet",
    "--no-tags",
    "--no-write-fetch-head",
    "--recurse-submodules=no",
    "--stdin",
];

pub(super) fn lines(oids: &[&Oid]) -> Vec<u8> {
    oids.iter()
        .flat_map(|oid| format!("{oid}\n").into_bytes())
        .collect()
}

#[derive(Clone, Copy)]
pub(super) enum Wanted {
    /// Commits, without their trees.
    History(Depth),
    /// Blobs, and trees without their blobs.
    Objects,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Depth {
    Commits(u32),
    Whole,
}

/// An object that the server does not have.
#[derive(Debug, Display, Error)]
#[display("{_0} is gone")]
pub(super) struct Gone(#[error(not(source))] pub String);

impl Gone {
    fn named_in(said: &str) -> Option<Self> {
        let (_, rest) = said.split_once("not our ref ")?;
        Some(Self(
            rest.chars().take_while(char::is_ascii_hexdigit).collect(),
        ))
    }
}

#[derive(Clone)]
pub struct Remote {
    url: String,
    header: String,
    retry: RetryPolicy,
}

impl Remote {
    pub fn new(url: String, token: &str, retry: RetryPolicy) -> Self {
        let credentials = BASE64_STANDARD.encode(format!("x-access-token:{token}"));
        crate::system::console::conceal(&credentials);
        Self {
            url,
            header: format!("Authorization: Basic {credentials}"),
            retry,
        }
    }

    /// If the server lacks one of `oids`, the error holds a `Gone`.
    pub(super) fn fetch(&self, store: &Store, oids: &[&Oid], wanted: Wanted) -> Result<()> {
        let mut git = self.fetch_command(store, wanted)?;
        self.retry.repeat(|attempt| {
            let output = git.attempt(&lines(oids))?;
            if output.status.success() && store.missing(oids.iter().copied())?.is_empty() {
                return Ok(Tried::Done(()));
            }
            let failure = process::failure(&output.stderr);
            if process::is_out_of_room(&String::from_utf8_lossy(&output.stderr)) {
                return Err(failure);
            }
            let said = failure.to_string();
            let next = match Cause::of(&said) {
                Cause::Limited if attempt < ATTEMPTS => Tried::AgainAfter { seconds: 60 },
                // If it is a rate limit, the next GET says so.
                Cause::Refused if attempt == 1 => Tried::back_off(attempt),
                Cause::Silent | Cause::Server | Cause::Other if attempt < ATTEMPTS => {
                    Tried::back_off(attempt)
                }
                cause => return Err(self.explain(cause, &said)),
            };
            tracing::info!("fetching again after {said}");
            Ok(next)
        })
    }

    fn explain(&self, cause: Cause, said: &str) -> anyhow::Error {
        let (what, advice) = cause.explanation();
        let message = Advised {
            why: format!("cannot fetch {}: {what}. {said}", self.url),
            fix: advice,
        };
        match Gone::named_in(said) {
            Some(gone) => anyhow::Error::new(gone).context(message),
            None => message.into(),
        }
    }

    fn fetch_command(&self, store: &Store, wanted: Wanted) -> Result<Command> {
        let (filter, negotiation) = match wanted {
            Wanted::History(_) => ("tree:0", "default"),
            Wanted::Objects => ("blob:none", "noop"),
        };
        // Git fetches lazily only from a promisor in its configuration. Naming ours for this one
        // command keeps every other command off the network.
        let settings = [
            ("remote.origin.url", self.url.as_str()),
            ("remote.origin.promisor", "true"),
            ("remote.origin.partialCloneFilter", filter),
            ("fetch.negotiationAlgorithm", negotiation),
            ("http.extraHeader", &self.header),
            ("http.lowSpeedLimit", "1"),
            (
                "http.lowSpeedTime",
                &self.retry.timeout.as_secs().max(1).to_string(),
            ),
        ];
        let mut git = store.git();
        git.args(FETCH)
            .args(["origin", &format!("--filter={filter}")]);
        let depth = match wanted {
            Wanted::History(Depth::Commits(depth)) => Some(depth),
            // Git's own number for "no limit". Without one it would keep the cuts.
            Wanted::History(Depth::Whole) if !store.cuts()?.is_empty() => Some(0x7fff_ffff),
            _ => None,
        };
        git.args(depth.map(|depth| format!("--depth={depth}")));
        git.env("GIT_CONFIG_COUNT", settings.len().to_string());
        for (index, (key, value)) in settings.iter().enumerate() {
            git.env(format!("GIT_CONFIG_KEY_{index}"), key)
                .env(format!("GIT_CONFIG_VALUE_{index}"), value);
        }
        if std::env::var_os("GIT_SSL_CAINFO").is_none() {
            git.envs(std::env::var_os("SSL_CERT_FILE").map(|file| ("GIT_SSL_CAINFO", file)));
        }
        Ok(git)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Cause {
    Token,
    Access,
    /// A 403 to the POST, though the same token was allowed the GET before it.
    Refused,
    Limited,
    Gone,
    Silent,
    Server,
    Other,
}

impl Cause {
    /// Git's words are all there is to go by. It shows no header, and no body of a refused POST.
    fn of(said: &str) -> Self {
        let signs: [(&[&str], _); 7] = [
            (
                &[
                    "could not read Username",
                    "Authentication failed",
                    "returned error: 401",
                ],
                Self::Token,
            ),
            (&["returned error: 429", "rate limit"], Self::Limited),
            (&["RPC failed; HTTP 403"], Self::Refused),
            (
                &["returned error: 403", "returned error: 404", "' not found"],
                Self::Access,
            ),
            (&["not our ref"], Self::Gone),
            (&["too slow", "timed out"], Self::Silent),
            (&["returned error: 5"], Self::Server),
        ];
        let found = signs
            .into_iter()
            .find(|(signs, _)| signs.iter().any(|sign| said.contains(sign)));
        found.map_or(Self::Other, |(_, cause)| cause)
    }

    /// What happened, and what to do.
    fn explanation(self) -> (&'static str, &'static str) {
        const AGAIN: &str = "Run the job again";
        match self {
            Self::Token => ("the token was refused (401)", "Check that it is valid"),
            Self::Access => (
                "access was refused (403 or 404)",
                "The token needs `contents: read`",
            ),
            Self::Refused => (
                "the download was refused (403), and git does not show why",
                "Check that the token has `contents: read`. If it has, this may be a rate limit: run the job again later",
            ),
            Self::Limited => (
                "it seems to have hit GitHub's rate limit",
                "Run the job again later",
            ),
            Self::Gone => (
                "the server does not have a commit of the pull request",
                AGAIN,
            ),
            Self::Silent => ("no answer came in time", AGAIN),
            Self::Server => ("the server failed", AGAIN),
            Self::Other => ("the connection broke, or git failed", AGAIN),
        }
    }
}

impl Fetch for Remote {
    fn objects(&self, store: &Store, missing: &[&Oid]) -> Result<()> {
        self.fetch(store, missing, Wanted::Objects)
    }

    fn history(&self, store: &Store, commits: &[&Oid]) -> Result<()> {
        self.fetch(store, commits, Wanted::History(Depth::Whole))
    }
}

/// Whether a download failed because the server no longer has a commit.
pub fn is_gone(error: &anyhow::Error) -> bool {
    error.is::<Gone>()
}

#[cfg(test)]
mod tests {
    use super::Cause;

    #[test]
    fn a_count_of_bytes_is_not_an_http_status() {
        for (number, cause) in [
            (401, Cause::Token),
            (403, Cause::Access),
            (404, Cause::Access),
            (429, Cause::Limited),
            (502, Cause::Server),
        ] {
            assert_eq!(
                Cause::of(&format!("The requested URL returned error: {number}")),
                cause
            );
            assert_eq!(
                Cause::of(&format!("error: {number} bytes of body are still expected")),
                Cause::Other
            );
        }
    }
}
