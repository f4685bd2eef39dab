//! A reviewer's answer as it is handed in: a file, a panel's folder, or what `review --output` saved.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Result, bail};

use crate::formats::answer::Answer;
use crate::formats::envelope::{self, Envelope};
use crate::formats::panel::Run;
use crate::formats::saved::SavedReview;
use crate::model::words::some_of;
use crate::model::{
    Code, Diagnostic, Format, GateSpec, InvalidAnswer, NoReview, Oid, ReviewScope, limits,
};
use crate::output::prompt;
use crate::system::files;
use crate::text::{Content, Unreadable, untrusted};

/// The file that holds an answer, or the files of a panel's run. Standard input can be read once.
pub enum Input {
    File(String, Content),
    Folder(PathBuf),
}

impl Input {
    pub fn read(path: &Path) -> Result<Self> {
        if path.is_dir() {
            return Ok(Self::Folder(path.into()));
        }
        Ok(Self::File(
            files::name(path),
            files::read_up_to(path, limits::ANSWER_BYTES)?,
        ))
    }

    /// What `review --output` saved here, if anything.
    pub fn saved_reviews(&self) -> Result<Vec<SavedReview>> {
        let contents = match self {
            Self::File(_, content) => vec![content.clone()],
            Self::Folder(folder) => {
                let paths: BTreeSet<_> = fs::read_dir(folder)?
                    .map(|entry| Ok(entry?.path()))
                    .collect::<Result<_>>()?;
                let read = |path: &PathBuf| files::read_up_to(path, limits::ANSWER_BYTES);
                paths
                    .iter()
                    .filter(|path| path.is_file())
                    .map(read)
                    .collect::<Result<_>>()?
            }
        };
        let saved_reviews = contents
            .iter()
            .flatten()
            .filter_map(|source| SavedReview::from_file(source.text()));
        saved_reviews
            .map(|saved| saved.map_err(anyhow::Error::msg))
            .collect()
    }

    /// The gate's review, if `review --output` saved this.
    pub fn saved(&self, spec: &GateSpec) -> Result<Option<SavedReview>> {
        let mut saved_reviews = self.saved_reviews()?;
        saved_reviews.sort_by_key(|saved| saved.gate != spec.name);
        match &saved_reviews[..] {
            [] => Ok(None),
            [first, ..] if first.gate != spec.name => {
                bail!("the saved answer is for {}, not {}", first.gate, spec.name)
            }
            [_, second, ..] if second.gate == spec.name => {
                bail!("{} has several answers here. Name one file", spec.name)
            }
            [first, ..] => match &first.outcome {
                Ok(review) if review.format == spec.format => Ok(Some(first.clone())),
                Ok(_) => bail!(
                    "the saved answer is in another format than {} has",
                    spec.name
                ),
                Err(none) => {
                    bail!("no review was saved: {}", untrusted::line(&none.why))
                }
            },
        }
    }

    /// What the pull request keeps of this, if it is an answer about `commit` that turned out invalid.
    pub fn scope_of_failure(&self, spec: &GateSpec, commit: &Oid, none: &NoReview) -> ReviewScope {
        let mut scope = ReviewScope::of(commit);
        let Self::File(_, Ok(source)) = self else {
            return scope;
        };
        scope.usage = envelope::usage(source.text());
        let mut texts = envelope::refused_drafts(source.text());
        match envelope::open(source.text()) {
            Envelope::Bare => texts.push(source.text().into()),
            Envelope::Answer(text) => texts.push(text),
            Envelope::Failed(_) => {}
        }
        for text in texts {
            if spec.takes_findings() && !text.trim().is_empty() {
                let why = in_brief(&none.diagnostics);
                scope.invalid_answers.push(InvalidAnswer { text, why });
            }
        }
        scope
    }

    pub fn answer(&self, spec: &GateSpec) -> Result<Result<Answer, NoReview>> {
        let gate = &spec.name;
        let answer = match (self, spec.format) {
            (Self::Folder(folder), Format::Panel) => Answer::new(
                spec.format,
                Rc::new(Run::parse(files::read_run(folder)?)),
                &files::name(folder),
            ),
            (Self::File(..), Format::Panel) => {
                bail!("{gate} takes a folder with reviews/<id>.json and synthesis.json")
            }
            (Self::Folder(_), _) => bail!("{gate} takes a file. Only a panel takes a folder"),
            (Self::File(path, content), format) => file(path, content, format),
        };
        Ok(answer.map_err(NoReview::invalid))
    }
}

pub fn file(path: &str, content: &Content, format: Format) -> Result<Answer, Vec<Diagnostic>> {
    let error = match content {
        Ok(source)
            if source.text().contains(prompt::CAUTION)
                && source.text().contains("\n# Your answer\n") =>
        {
            Diagnostic::error(
                Code::AnswerInvalid,
                "this is the prompt, not an answer to it",
            )
        }
        Ok(source) => return Answer::parse(source.clone(), format, path),
        Err(Unreadable::TooLarge) => Diagnostic::error(
            Code::ArtifactTooLarge,
            format!("the answer is over {} MiB", limits::ANSWER_BYTES >> 20),
        ),
        Err(cause) => cause.diagnostic(path),
    };
    Err(vec![error.in_file(path)])
}

/// Errors in a few words, for a failure that is posted.
pub fn in_brief(errors: &[Diagnostic]) -> String {
    let brief = |error: &Diagnostic| {
        error.line.map_or(error.message.clone(), |line| {
            format!("{} (line {line})", error.message)
        })
    };
    let errors: Vec<_> = errors
        .iter()
        .filter(|found| found.is_error())
        .map(brief)
        .collect();
    some_of(&errors, 3)
}
