//! A run folder: which files count, how they agree, and the review that they make.

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde::Deserialize;

use super::format::{Merged, PanelReview, ReplyKind, Synthesis, Weight};
use super::opinions;
use super::reply::Reply;
use crate::formats::document::{Document, Files, Reading};
use crate::formats::scope_lines;
use crate::model::words::{count, some_of};
use crate::model::*;
use crate::text::untrusted::quoted;
use crate::text::{Content, Faults, Source};

/// Holds the `Reviewed-commit` line that `record` adds to a run.
const SCOPE_FILE: &str = "reviewed-commit.txt";
pub const MANIFEST_FILE: &str = "manifest.json";

/// A file of a run folder that is read. Prompts and logs are not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Member<'a> {
    Review(&'a str),
    Synthesis,
    Manifest,
    Scope,
}

impl<'a> Member<'a> {
    /// `name` is the file's path within the run folder.
    pub fn of(name: &'a str) -> Option<Self> {
        match name {
            "synthesis.json" | "synthesis.md" => Some(Self::Synthesis),
            MANIFEST_FILE => Some(Self::Manifest),
            SCOPE_FILE => Some(Self::Scope),
            _ => {
                let file = name
                    .strip_prefix("reviews/")
                    .filter(|file| !file.contains('/'))?;
                file.strip_suffix(".json")
                    .or(file.strip_suffix(".txt"))
                    .map(Self::Review)
            }
        }
    }
}

#[derive(Debug)]
pub struct Run {
    pub files: BTreeMap<String, Rc<Reply>>,
    /// The reviewers whose file holds a program's error, and that error.
    crashed: BTreeMap<String, String>,
    pub digest: Digest,
    pub payload: Option<Digest>,
}

#[derive(Deserialize)]
struct Manifest {
    reviewers: Vec<Attempt>,
}

#[derive(Deserialize)]
struct Attempt {
    pub id: String,
    pub status: String,
    pub failure_reason: Option<String>,
}

impl Document for Run {
    fn digest(&self) -> Digest {
        self.digest
    }

    fn payload(&self) -> Option<Digest> {
        self.payload
    }

    fn scope(&self) -> ReviewScope {
        scope_lines::read(self.scope_text())
    }

    fn read(&self, folder: &str, _: &Gate, _: Round) -> Reading {
        self.read_in(folder)
    }

    fn is_attempt(&self) -> bool {
        true
    }

    fn check_answer(&self, folder: &str) -> Result<ReviewScope, Vec<Diagnostic>> {
        for (name, reply) in &self.files {
            if let Reply::Unreadable(cause) = **reply {
                return Err(vec![cause.diagnostic(&format!("{folder}/{name}"))]);
            }
        }
        Ok(scope_lines::declared(self.scope_text()))
    }

    fn with_scope(&self, _: &Key, scope: &ReviewScope) -> Files {
        self.rewritten(scope_lines::lines(scope), |reply| {
            reply.source().map(|source| source.text().into())
        })
    }

    fn shortened(&self, _: &Gate, most: usize) -> Option<Files> {
        Some(self.rewritten(self.scope_text().into(), |reply| {
            reply.shortened(most.max(120))
        }))
    }

    fn opinions(&self, path: Option<&str>, is_changed: &dyn Fn(&str) -> bool) -> Option<Opinions> {
        if self.is_over_limit() {
            return None;
        }
        let mut all = match self.synthesis() {
            Some((_, reply)) => opinions::of_synthesis(reply),
            None => Opinions::default(),
        };
        all.path = path.map(Into::into);
        for (id, _, reply) in self.reviews() {
            all.reviewers
                .push(opinions::of_reviewer(id, reply, is_changed));
        }
        for attempt in self.failures() {
            let why = attempt.failure_reason.unwrap_or(attempt.status);
            all.reviewers.push(Opinion::without_review(
                &attempt.id,
                OpinionState::Failed,
                Some(why),
            ));
        }
        Some(all)
    }
}

impl Run {
    /// The run that this document is, if it is one.
    pub fn behind(document: &dyn Document) -> Option<&Self> {
        (document as &dyn Any).downcast_ref()
    }

    pub fn parse(files: impl IntoIterator<Item = (String, Content)>) -> Self {
        Self::new(
            files
                .into_iter()
                .map(|(name, content)| (name, Reply::parse(content).into()))
                .collect(),
        )
    }

    fn scope_text(&self) -> &str {
        self.files
            .get(SCOPE_FILE)
            .and_then(|reply| reply.source())
            .map_or("", Source::text)
    }

    fn rewritten(&self, scope: String, text: impl Fn(&Reply) -> Option<String>) -> Files {
        let files = self
            .files
            .iter()
            .filter_map(|(name, reply)| Some((name.clone(), text(reply)?)));
        Files::Folder(files.chain([(SCOPE_FILE.into(), scope)]).collect())
    }

    pub fn new(files: BTreeMap<String, Rc<Reply>>) -> Self {
        let mut run = Self {
            files,
            crashed: BTreeMap::new(),
            digest: Digest::of([""]),
            payload: None,
        };
        let synthesis = run.synthesis().map(|(_, reply)| reply.digest());
        let scope = run.files.get(SCOPE_FILE).map(|reply| reply.digest());
        let reviews = run
            .reviews()
            .map(|(id, _, reply)| Digest::of([id.as_bytes(), reply.digest().as_ref()]));
        run.digest = Digest::of([
            Digest::of(synthesis),
            Digest::of(scope),
            Digest::of(reviews),
        ]);
        run.crashed = run
            .reviews()
            .filter_map(|(_, name, reply)| Some((name.into(), reply.failure()?)))
            .collect();
        // Losing the last structured review turns `ship` into a stop, which is more than an edit.
        let backed = [u8::from(run.has_structured_review())];
        run.payload = synthesis.map(|synthesis| Digest::of([synthesis.as_ref(), &backed]));
        run
    }

    /// The id, file name and reply of each reviewer who answered.
    fn reviews(&self) -> impl Iterator<Item = (&str, &str, &Reply)> {
        self.files
            .iter()
            .filter_map(|(name, reply)| match Member::of(name)? {
                Member::Review(id) if !self.crashed.contains_key(name) => {
                    Some((id, name.as_str(), &**reply))
                }
                _ => None,
            })
    }

    fn synthesis(&self) -> Option<(&str, &Reply)> {
        let mut files = self.files.iter();
        let (name, reply) = files.find(|(name, _)| Member::of(name) == Some(Member::Synthesis))?;
        Some((name, reply))
    }

    fn has_structured_review(&self) -> bool {
        self.reviews().any(|(.., reply)| reply.object().is_some())
    }

    fn manifest(&self) -> Option<Manifest> {
        self.files.get(MANIFEST_FILE)?.object()?.typed()
    }

    fn failures(&self) -> Vec<Attempt> {
        let attempts = self
            .manifest()
            .map(|manifest| manifest.reviewers)
            .unwrap_or_default();
        let failed = |a: &Attempt| {
            matches!(
                &*a.status,
                "timeout" | "nonzero_exit" | "empty_stdout" | "invalid_answer"
            )
        };
        let mut failures: Vec<_> = attempts
            .into_iter()
            .filter(failed)
            .take(limits::PANEL_REVIEWS)
            .collect();
        for (name, why) in &self.crashed {
            if let Some(Member::Review(id)) = Member::of(name)
                && failures.iter().all(|known| known.id != id)
            {
                failures.push(Attempt {
                    id: id.into(),
                    status: "error".into(),
                    failure_reason: Some(why.clone()),
                });
            }
        }
        failures
    }

    fn is_over_limit(&self) -> bool {
        self.reviews().count() + self.crashed.len() > limits::PANEL_REVIEWS
    }

    fn read_in(&self, folder: &str) -> Reading {
        if self.is_over_limit() {
            let message = format!(
                "the run has more than {} review files",
                limits::PANEL_REVIEWS
            );
            let error =
                Diagnostic::error(Code::ArtifactTooLarge, message).help("Use fewer reviewers.");
            return Reading {
                review: None,
                diagnostics: vec![error.in_file(folder)],
            };
        }
        let mut diagnostics = self.check_files(folder);
        let Some((name, reply)) = self.synthesis() else {
            return Reading {
                review: None,
                diagnostics,
            };
        };
        let path = format!("{folder}/{name}");
        diagnostics.extend(reply.check(ReplyKind::Synthesis, &path));
        if self.reviews().next().is_none() && self.crashed.is_empty() {
            let error = Diagnostic::error(
                Code::PanelSynthesisInvalid,
                "the synthesis has no review beside it",
            );
            diagnostics.push(
                error
                    .help("Add each reviewer's answer as reviews/<id>.json.")
                    .in_file(&path),
            );
        }
        let synthesis = reply
            .object()
            .and_then(|object| object.typed::<Synthesis>());
        let mut lines = Vec::new();
        let mut objection = None;
        if let (Some(synthesis), Reply::Object(source, json)) = (&synthesis, reply) {
            let mut faults = Faults::new(&path, source);
            let nodes = json.root.list("findings").unwrap_or_default();
            lines.extend(
                nodes
                    .iter()
                    .map(|node| (path.clone(), source.line(node.span.start))),
            );
            let reviewers = self.reviews().map(|(id, ..)| id).collect();
            for (index, (finding, node)) in synthesis.findings.iter().zip(nodes).enumerate() {
                for warning in suspect_tags(finding, &reviewers) {
                    faults.at_value(node, &format!("/findings/{index}"), "sources", warning);
                }
            }
            if let Some(warning) = self.shipped_blocker(synthesis) {
                objection = Some("the panel ships over a blocker or a reject");
                faults.at_value(&json.root, "", "verdict", warning);
            }
            diagnostics.extend(faults.finish());
        }
        if any_error(&diagnostics) {
            return Reading {
                review: None,
                diagnostics,
            };
        }
        Reading {
            review: Some(Review {
                objection,
                ..self.review(synthesis, lines)
            }),
            diagnostics,
        }
    }

    fn check_files(&self, folder: &str) -> Vec<Diagnostic> {
        let reviews = self.reviews().flat_map(|(_, name, reply)| {
            reply.check(ReplyKind::Review, &format!("{folder}/{name}"))
        });
        let mut diagnostics: Vec<_> = reviews.collect();
        let manifest = format!("{folder}/{MANIFEST_FILE}");
        if self.files.contains_key(MANIFEST_FILE) && self.manifest().is_none() {
            let message =
                "the manifest is not an object whose `reviewers` each have an `id` and a `status`";
            diagnostics
                .push(Diagnostic::warning(Code::PanelManifestIgnored, message).in_file(&manifest));
        }
        for Attempt { id, status, .. } in self.failures() {
            let message = format!("reviewer {} failed ({status})", quoted(&id));
            let path = if self.files.contains_key(MANIFEST_FILE) {
                &manifest
            } else {
                folder
            };
            diagnostics.push(Diagnostic::warning(Code::PanelReviewerFailed, message).in_file(path));
        }
        if let Some(Reply::Unreadable(cause)) = self.files.get(SCOPE_FILE).map(Rc::as_ref) {
            diagnostics.push(cause.diagnostic(&format!("{folder}/{SCOPE_FILE}")));
        }
        diagnostics
    }

    fn shipped_blocker(&self, synthesis: &Synthesis) -> Option<Diagnostic> {
        let mut objections = Vec::new();
        if synthesis
            .findings
            .iter()
            .any(|finding| finding.severity == Weight::Blocker)
        {
            objections.push("the synthesis has a blocker".into());
        }
        for (id, _, reply) in self.reviews() {
            let Some(review) = reply.object().and_then(|o| o.typed::<PanelReview>()) else {
                continue;
            };
            if review.verdict == Verdict::Reject {
                objections.push(format!("{} said reject", quoted(id)));
            } else if review
                .findings
                .iter()
                .any(|finding| finding.severity == Weight::Blocker)
            {
                objections.push(format!("{} found a blocker", quoted(id)));
            }
        }
        (synthesis.verdict == Verdict::Ship && !objections.is_empty()).then(|| {
            let message = format!("the verdict is ship, although {}", some_of(&objections, 5));
            Diagnostic::warning(Code::PanelBlockerShipped, message)
        })
    }

    fn review(&self, synthesis: Option<Synthesis>, lines: Vec<(String, usize)>) -> Review {
        let Some(synthesis) = synthesis else {
            return synthesis_review(None, "");
        };
        let mut review = synthesis_review(Some(synthesis.verdict), &synthesis.verdict_rationale);
        if !review.rejects() && !self.has_structured_review() {
            let reason = "The synthesis says ship, but no reviewer answered with a review.";
            review.stop = Some(Stop {
                label: "ship without a structured review",
                ..Stop::new(StopKind::Blocked, reason)
            });
        }
        let passes = !review.rejects() && review.stop.is_none();
        let demand = if passes { Demand::Advice } else { Demand::Fix };
        let findings = synthesis
            .findings
            .into_iter()
            .zip(lines)
            .map(|(finding, stated)| finding.into_model(stated, demand));
        Review {
            summary: Some(synthesis.summary),
            findings: findings.collect(),
            ..review
        }
    }
}

/// What a synthesis's verdict says by itself. One in prose has none.
pub fn synthesis_review(verdict: Option<Verdict>, rationale: &str) -> Review {
    let (ruling, stop) = match verdict {
        Some(Verdict::Ship) => (Ruling::Approves, None),
        Some(Verdict::Iterate) => (Ruling::Rejects, None),
        Some(_) => (
            Ruling::Rejects,
            Some(Stop::new(StopKind::Rejected, rationale)),
        ),
        None => {
            let stop = Stop::new(
                StopKind::Blocked,
                "The synthesis is not a JSON object, so it has no verdict.",
            );
            (
                Ruling::Rejects,
                Some(Stop {
                    label: "the synthesis is prose",
                    ..stop
                }),
            )
        }
    };
    Review {
        ruling: Some(ruling),
        silence: if verdict.is_some() {
            Silence::Closes
        } else {
            Silence::NoOpinion
        },
        identity: Identity::Given,
        verdict,
        stop,
        ..Review::default()
    }
}

fn suspect_tags(finding: &Merged, reviewers: &BTreeSet<&str>) -> Vec<Diagnostic> {
    let sources: BTreeSet<&str> = finding.sources.iter().map(String::as_str).collect();
    let fits = match finding.tag {
        Agreement::Consensus => sources.len() >= 2,
        Agreement::Singleton => sources.len() == 1,
        Agreement::Contested => true,
    };
    let strangers: Vec<_> = sources.difference(reviewers).map(|id| quoted(id)).collect();
    let mut warnings = Vec::new();
    if !fits {
        let message = format!(
            "a {} finding has {}",
            finding.tag,
            count(sources.len(), "source")
        );
        warnings.push(Diagnostic::warning(Code::PanelTagSuspect, message));
    }
    if !strangers.is_empty() {
        let message = format!("the run has no review by {}", some_of(&strangers, 5));
        warnings.push(Diagnostic::warning(Code::PanelTagSuspect, message));
    }
    warnings
}
