//! Findings in the JSON report.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::formats::outcome;
use crate::model::{ArchiveId, FindingId, FindingState, JointFinding, Oid, Severity};
use crate::rules::{ListedFinding, State, Stated};

#[derive(Serialize, JsonSchema)]
pub struct Finding {
    id: FindingId,
    state: FindingState,
    /// In the words of its format.
    severity: &'static str,
    title: Option<String>,
    body: Option<String>,
    path: Option<String>,
    line: Option<u32>,
    end_line: Option<u32>,
    /// The commit in which the path and lines hold.
    commit: Oid,
    url: Option<String>,
    suggestion: Option<String>,
    /// Who reported it, if its gate has several reviewers.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    reported_by: Vec<String>,
    /// What the reviewer or a maintainer said last about it.
    note: Option<String>,
    /// Whether it is `fixed` only because its lines changed and a hosted bot did not repeat it.
    presumed: bool,
    /// The reason of a dispute that no review has heard yet.
    dispute: Option<String>,
    /// Its id in `archived`, if it is there.
    archive_id: Option<ArchiveId>,
    /// What its other reports said, the last first.
    also_reported: Vec<Wording>,
    /// A dismissed finding that it is like, and that does not cover it.
    resembles: Option<FindingId>,
}

#[derive(Serialize, JsonSchema)]
struct Wording {
    title: String,
    body: Option<String>,
}

/// A finding with the fields that its format gives it.
#[derive(Serialize, JsonSchema)]
pub struct Active {
    #[serde(flatten)]
    #[schemars(with = "Fields")]
    fields: Map<String, Value>,
    /// The review file that states it. Where there is none, the file that it is about.
    path: Option<String>,
    line: Option<usize>,
    /// The commit in which the path and line hold.
    commit: Oid,
}

#[derive(Serialize, JsonSchema)]
pub struct Archived {
    id: ArchiveId,
    #[serde(flatten)]
    finding: Active,
    /// Whether a maintainer's `accept` covers it.
    accepted: bool,
}

#[derive(JsonSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "it only describes the fields in the schema")]
enum Fields {
    Outcome(outcome::Finding),
    Panel(JointFinding),
    Reported(Reported),
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Reported {
    finding_id: FindingId,
    severity: Severity,
    title: Option<String>,
    body: Option<String>,
}

impl Finding {
    pub fn of(listed: &ListedFinding) -> Self {
        let entry = &listed.entry;
        let finding = &entry.finding;
        Self {
            id: entry.id.clone(),
            state: entry.state(),
            severity: finding.severity_word(),
            title: finding.title.clone(),
            body: finding.body.clone(),
            path: finding.path().map(Into::into),
            line: finding.lines().map(|(first, _)| first),
            end_line: finding.lines().map(|(_, last)| last),
            commit: entry.commit.clone(),
            url: finding.url.clone(),
            suggestion: finding.suggestion.clone(),
            reported_by: finding.reporters.clone(),
            note: entry.note.clone(),
            presumed: entry.state == State::PresumedFixed,
            dispute: entry.waiting_dispute().cloned(),
            archive_id: listed.is_filed().then(|| entry.archive_id.clone()),
            also_reported: entry
                .other_wordings()
                .map(|other| Wording {
                    title: other.title.text.clone(),
                    body: other.body.clone(),
                })
                .collect(),
            resembles: entry.resembles.clone(),
        }
    }
}

impl Active {
    pub fn of(listed: &ListedFinding) -> Self {
        let entry = &listed.entry;
        let finding = &entry.finding;
        let fields = match &finding.published {
            Some(published) => published.fields.clone(),
            None => crate::formats::fields_of(&Reported {
                finding_id: entry.id.clone(),
                severity: finding.severity,
                title: finding.title.clone(),
                body: finding.body.clone(),
            }),
        };
        match listed.stated.clone() {
            Some(Stated { path, line, commit }) => Self {
                fields,
                path: Some(path),
                line: Some(line),
                commit,
            },
            None => Self {
                fields,
                path: finding.path().map(Into::into),
                line: finding.lines().map(|(first, _)| first as usize),
                commit: entry.commit.clone(),
            },
        }
    }
}

impl Archived {
    pub fn of(listed: &ListedFinding) -> Self {
        Self {
            id: listed.entry.archive_id.clone(),
            finding: Active::of(listed),
            accepted: listed.entry.state == State::Accepted,
        }
    }
}
