//! Posts the commit status, the check runs and the comment.

use anyhow::Result;
use http::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::postable::postable;
use super::site::variable;
use super::{ApiError, Client, Glance, PullRequest};
use crate::model::Oid;
use crate::output::checks::{Annotation, CheckRun, State};

pub const CONTEXT: &str = crate::model::STATUS_NAME;
/// A status belongs to a commit. Under one name, a pass against any base would count for all.
pub const UNPROTECTED_CONTEXT: &str = "review-gate (unprotected base)";

pub fn status(
    client: &Client,
    commit: &Oid,
    context: &str,
    state: State,
    description: &str,
) -> Result<(), ApiError> {
    let mut body = json!({"state": state, "context": context, "description": description});
    if let Some(run) = variable("GITHUB_RUN_ID") {
        body["target_url"] = format!("{}/actions/runs/{run}", client.site.url()).into();
    }
    client
        .write(Method::POST, &format!("statuses/{commit}"), &body)
        .map(|IgnoredAny| ())
}

pub fn check_run(client: &Client, head: &Oid, run: &CheckRun) -> Result<(), ApiError> {
    #[derive(Deserialize)]
    struct Created {
        id: u64,
    }
    // One that is in progress stays so for good: a newer one does not end it, and its head may be replaced first.
    let Some(conclusion) = run.conclusion else {
        return Ok(());
    };
    let mut batches = run.annotations.chunks(50);
    let output = |batch: &[Annotation]| {
        let annotations: Vec<_> = batch.iter().map(annotation).collect();
        json!({"title": run.title, "summary": postable(&run.summary), "annotations": annotations})
    };
    let body = json!({
        "name": run.name,
        "head_sha": head,
        "status": "completed",
        "conclusion": conclusion,
        "output": output(batches.next().unwrap_or_default()),
    });
    let Created { id } = client.write(Method::POST, "check-runs", &body)?;
    for batch in batches {
        let body = json!({"output": output(batch)});
        let IgnoredAny = client.write(Method::PATCH, &format!("check-runs/{id}"), &body)?;
    }
    Ok(())
}

fn annotation(annotation: &Annotation) -> serde_json::Value {
    let (start, end) = annotation.lines;
    json!({
        "path": annotation.path,
        "start_line": start,
        "end_line": end,
        "annotation_level": annotation.level,
        "title": annotation.title,
        "message": annotation.message,
    })
}

/// Makes the gate's comment say `text`. `may_start`: whether to write one if there is none.
pub fn comment(client: &Client, pull: &PullRequest, text: &str, may_start: bool) -> Result<()> {
    let text = postable(text);
    let body = json!({"body": text});
    let mut ours = pull.our_comments().next().cloned();
    if ours.is_none() {
        if !may_start {
            return Ok(());
        }
        // Meanwhile the head may have moved, or another run may have commented.
        let live = Glance::at(client, pull)?;
        if *live.head() != pull.head {
            return Ok(());
        }
        ours = live.our_comment().cloned();
    }
    match ours {
        Some(ours) if ours.body.trim_end() == text.trim_end() => Ok(()),
        Some(ours) => Ok(client
            .write(
                Method::PATCH,
                &format!("issues/comments/{}", ours.id),
                &body,
            )
            .map(|IgnoredAny| ())?),
        None => client.create(&format!("issues/{}/comments", pull.number), &body, || {
            Ok(Glance::at(client, pull)?.our_comment().is_some())
        }),
    }
}

/// After a race. Every run keeps the oldest.
pub fn delete_extra_comments(client: &Client, pull: &PullRequest) -> Result<(), ApiError> {
    for extra in pull.our_comments().skip(1) {
        match client.delete(&format!("issues/comments/{}", extra.id)) {
            Err(error) if error.refusal(404).is_none() => return Err(error),
            _ => {}
        }
    }
    Ok(())
}
