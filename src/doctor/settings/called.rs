//! A reusable workflow in another repository.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;

use super::{segment, unseen};
use crate::doctor::{Seen, Unseen};
use crate::github::Client;
use crate::model::words::regex;
use crate::text::Source;

#[derive(Deserialize)]
struct File {
    content: String,
}

/// `name` is as a job's `uses` has it.
pub fn called_workflow(client: &Client, name: &str) -> Seen<String> {
    let parts = regex!(r"^([\w-]+)/([\w.-]*\w[\w.-]*)/\.github/workflows/([^/@]+\.ya?ml)@(.+)$")
        .captures(name);
    let malformed = || {
        Unseen::new(
            "that names no workflow",
            "Write it as ACCOUNT/REPOSITORY/.github/workflows/FILE@REF.",
        )
    };
    let [owner, repository, file, version] = parts.ok_or_else(malformed)?.extract().1;
    let route = format!(
        "/repos/{owner}/{repository}/contents/.github/workflows/{}?ref={}",
        segment(file),
        segment(version)
    );
    let File { content } = client
        .get(&route)
        .map_err(|error| match error.refusal(404) {
            Some(_) => Unseen::new(
                format!("it does not exist, or the token cannot read {owner}/{repository}"),
                "Check the name and the ref, or run this with a token for both repositories.",
            ),
            None => unseen(&error, "Contents"),
        })?;
    let bytes = BASE64_STANDARD.decode(content.replace('\n', "")).ok();
    let source = bytes.and_then(|bytes| Source::decode(&bytes).ok());
    Ok(source
        .ok_or(Unseen::new("it is not text", "Save it as UTF-8."))?
        .text()
        .into())
}
