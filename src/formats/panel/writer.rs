//! Writes a run folder as the format's authors lay it out.

use serde_json::{Value, json};

use super::format::ReplyKind;
use super::reply::Reply;
use super::run::{MANIFEST_FILE, Run};
use crate::model::{Diagnostic, any_error, limits};
use crate::text::{Source, Unreadable};

#[derive(Default)]
pub struct RunWriter {
    files: Vec<(String, String)>,
    manifest: Vec<Value>,
}

/// Why a reviewer has no file in the run.
#[derive(Clone, Copy)]
pub enum Absence {
    Timeout,
    Empty,
    Failed,
    Invalid,
}

impl RunWriter {
    /// Returns the text as it is stored. An invalid answer would spoil the whole run, so it is not added.
    pub fn add_answer(&mut self, reviewer: &str, text: &str) -> Result<String, Vec<Diagnostic>> {
        let content = if text.len() > limits::FILE_BYTES {
            Err(Unreadable::TooLarge)
        } else {
            Source::decode(text.as_bytes())
        };
        let reply = Reply::parse(content);
        let diagnostics = reply.check(ReplyKind::Review, reviewer);
        if any_error(&diagnostics) {
            return Err(diagnostics);
        }
        let text = reply.source().map_or(text, Source::text);
        let ending = if reply.object().is_some() {
            "json"
        } else {
            "txt"
        };
        self.files
            .push((format!("reviews/{reviewer}.{ending}"), text.into()));
        self.manifest.push(json!({"id": reviewer, "status": "ok"}));
        Ok(text.into())
    }

    pub fn add_absence(&mut self, reviewer: &str, absence: Absence, why: &str) {
        let status = match absence {
            Absence::Timeout => "timeout",
            Absence::Empty => "empty_stdout",
            Absence::Failed => "nonzero_exit",
            Absence::Invalid => "invalid_answer",
        };
        self.manifest
            .push(json!({"id": reviewer, "status": status, "failure_reason": why}));
    }

    pub fn finish(mut self, synthesis: &str) -> Run {
        let manifest = format!("{:#}\n", json!({"reviewers": self.manifest}));
        self.files.push(("synthesis.json".into(), synthesis.into()));
        self.files.push((MANIFEST_FILE.into(), manifest));
        let files = self.files.into_iter();
        Run::parse(files.map(|(name, text)| (name, Ok(Source::new(&text).into()))))
    }
}
