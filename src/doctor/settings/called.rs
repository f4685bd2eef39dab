//! A reusable workflow in another repository.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;

use super::request::{segment, unseen};
use crate::doctor::note::{Seen, Unseen};
use crate::github::Client;
use crate::model::words::regex;
use crate::text::Source;

#[derive(Deserialize)]
struct File {
    content: String,
}

/// `name` is as a job's `uses` has it.
pub fn called_workflow(client: &Client, name: &str) -> Seen<String> {
    let form = regex!(r"^([\w-]+)/([\w.-]*\w[\w.-]*)/\.github/workflows/([^/@]+\.ya?ml)@(.+)$");
    let Some(parts) = form.captures(name) else {
        let fix = "Write it as ACCOUNT/REPOSITORY/.github/workflows/FILE@REF.";
        return Err(Unseen::new("that names no workflow", fix));
    };
    let (_, [owner, repository, file, version]) = parts.extract();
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
    match bytes.and_then(|bytes| Source::decode(&bytes).ok()) {
        Some(source) => Ok(source.text().into()),
        None => Err(Unseen::new("it is not text", "Save it as UTF-8.")),
    }
}
