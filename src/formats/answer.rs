//! What a reviewer gave, and what is stored of it.

use std::rc::Rc;

use super::document::Document;
use super::envelope::{self, Envelope};
use super::parse::parse_file;
use super::stored::Stored;
use super::tidy::tidy;
use crate::model::{Builtin, Code, Diagnostic, Format, Key, Review, ReviewScope, limits};
use crate::text::Source;

pub struct Answer {
    format: Format,
    pub document: Rc<dyn Document>,
    /// What it says itself about the code that it reviewed.
    pub declared_scope: ReviewScope,
}

fn refusal(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::AnswerInvalid, message)
}

impl Answer {
    /// `path` is for errors.
    pub fn new(
        format: Format,
        document: Rc<dyn Document>,
        path: &str,
    ) -> Result<Self, Vec<Diagnostic>> {
        // What it cost is for the program to say, and not for the model.
        let declared_scope = ReviewScope {
            usage: None,
            ..document.check_answer(path)?
        };
        Ok(Self {
            format,
            declared_scope,
            document,
        })
    }

    /// The findings of several answers, each of which has been checked.
    pub fn joined(json: &serde_json::Value) -> Self {
        let document = parse_file(
            Format::Findings,
            Ok(Source::new(&json.to_string()).into()),
            "",
        );
        Self {
            format: Format::Findings,
            document,
            declared_scope: ReviewScope::default(),
        }
    }

    /// A review that is one file, bare or inside what an agent program prints.
    pub fn parse(source: Rc<Source>, format: Format, path: &str) -> Result<Self, Vec<Diagnostic>> {
        let usage = envelope::usage(source.text());
        let source = match envelope::open(source.text()) {
            Envelope::Bare => source,
            Envelope::Answer(text) => Rc::new(Source::new(&text)),
            Envelope::Failed(why) => return Err(vec![refusal(why).in_file(path)]),
        };
        if source.text().trim().is_empty() {
            return Err(vec![refusal("the answer is empty").in_file(path)]);
        }
        let tidied = (format == Format::Findings)
            .then(|| tidy(source.text()))
            .flatten();
        let source = tidied.map_or(source, |text| Rc::new(Source::new(&text)));
        let mut answer = Self::new(format, parse_file(format, Ok(source), path), path)?;
        answer.declared_scope.usage = usage;
        Ok(answer)
    }

    /// What an answer in the findings format says, which is the same for every gate and round.
    pub fn findings_review(&self) -> Option<Review> {
        self.document.review("", &Builtin::CodeReview.into())
    }

    pub fn with_scope(&self, key: &Key, scope: &ReviewScope) -> Stored {
        let whole = Stored {
            format: self.format,
            files: self.document.with_scope(key, scope),
        };
        let fits = |form: &Stored| {
            form.files_at("")
                .iter()
                .all(|(_, bytes)| bytes.len() <= limits::FILE_BYTES)
        };
        // The published formats are stored as they were written, or not at all.
        if self.format != Format::Findings {
            return whole;
        }
        let fitting = whole.ever_shorter(&key.gate).find(fits);
        fitting.unwrap_or(whole)
    }
}
