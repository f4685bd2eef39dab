//! Pushes a fix through the git data API, so that GitHub signs it, and starts a workflow.

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::Method;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::{ApiError, Client, PullRequest};
use crate::git::Patch;
use crate::model::{FileContent, Oid};

const IN_NAME: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

pub enum Pushed {
    As(Oid),
    HeadMoved,
    /// By the token's permissions, or by a rule on the branch.
    Refused(String),
}

#[derive(Deserialize)]
struct Object {
    sha: Oid,
}

#[derive(Deserialize)]
struct Reference {
    object: Object,
}

/// One commit on the head that was fixed. Nothing is ever forced.
pub fn push(client: &Client, branch: &str, patch: &Patch, message: &str) -> Result<Pushed> {
    let name = Vec::from_iter(
        branch
            .split('/')
            .map(|step| utf8_percent_encode(step, IN_NAME).to_string()),
    )
    .join("/");
    let tip = || match client.get(&format!("git/ref/heads/{name}")) {
        Ok(Reference { object }) => Ok(Some(object.sha)),
        Err(error) if error.refusal(404).is_some() => Ok(None),
        Err(error) => Err(error),
    };
    let pushed = commit(client, patch, message).and_then(|commit| {
        // If the branch was set back, the commit would be a fast-forward too, and bring back what was dropped.
        if tip()?.as_ref() != Some(&patch.head) {
            return Ok(Pushed::HeadMoved);
        }
        let IgnoredAny = client.write(
            Method::PATCH,
            &format!("git/refs/heads/{name}"),
            &json!({"sha": commit, "force": false}),
        )?;
        Ok(Pushed::As(commit))
    });
    pushed.or_else(|error| {
        let refusal = error.downcast_ref::<ApiError>().and_then(|error| {
            [403, 409, 422]
                .into_iter()
                .find_map(|status| error.refusal(status))
        });
        match refusal {
            Some(_) if tip()?.as_ref() != Some(&patch.head) => Ok(Pushed::HeadMoved),
            Some(message) => Ok(Pushed::Refused(message.into())),
            None => Err(error.context("cannot push the fix")),
        }
    })
}

/// An App's token may be allowed to pass the protection, so GitHub's refusal is not enough.
pub fn is_protected(client: &Client, branch: &str) -> Result<bool> {
    #[derive(Deserialize)]
    struct Branch {
        protected: bool,
    }
    let route = format!("branches/{}", utf8_percent_encode(branch, IN_NAME));
    let Branch { protected } = client
        .get(&route)
        .context("cannot tell whether the branch is protected")?;
    Ok(protected)
}

fn commit(client: &Client, patch: &Patch, message: &str) -> Result<Oid> {
    let create = |route, body: Value| {
        client
            .write(Method::POST, route, &body)
            .map(|Object { sha }| sha)
    };
    let mut entries = Vec::new();
    for file in &patch.files {
        let blob = |FileContent { bytes, .. }: &FileContent| {
            create(
                "git/blobs",
                json!({"content": BASE64_STANDARD.encode(bytes), "encoding": "base64"}),
            )
        };
        let mode = file
            .new
            .as_ref()
            .or(file.old.as_ref())
            .map(FileContent::mode);
        let sha = file.new.as_ref().map(blob).transpose()?;
        entries.push(json!({"path": file.path, "mode": mode, "type": "blob", "sha": sha}));
    }
    let tree = create(
        "git/trees",
        json!({"base_tree": patch.head_tree, "tree": entries}),
    )?;
    ensure!(
        tree == patch.tree,
        "GitHub made another tree of the patch than the one that was judged"
    );
    // With no author, GitHub signs it as the token's account.
    Ok(create(
        "git/commits",
        json!({"message": message, "tree": tree, "parents": [patch.head]}),
    )?)
}

/// Unlike a push by the job's own token, this always starts a run.
pub fn dispatch(client: &Client, workflow: &str, pull: &PullRequest) -> Result<()> {
    let inputs = json!({"pr": pull.number.to_string()});
    dispatch_with(client, workflow, pull, &inputs)
}

/// For a workflow that also takes the input `commit`.
pub fn dispatch_for_head(client: &Client, workflow: &str, pull: &PullRequest) -> Result<()> {
    let inputs = json!({"pr": pull.number.to_string(), "commit": pull.head});
    dispatch_with(client, workflow, pull, &inputs)
}

fn dispatch_with(
    client: &Client,
    workflow: &str,
    pull: &PullRequest,
    inputs: &serde_json::Value,
) -> Result<()> {
    let route = format!(
        "actions/workflows/{}/dispatches",
        utf8_percent_encode(workflow, IN_NAME)
    );
    let body = json!({"ref": pull.default_branch, "inputs": inputs});
    let started = client
        .write(Method::POST, &route, &body)
        .map(|IgnoredAny| ());
    started.with_context(|| format!("cannot start {workflow}, which needs `actions: write`"))
}
