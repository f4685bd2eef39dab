//! One model's raw output: a JSON object, or unstructured text that is kept and never mined.

use std::rc::Rc;

use serde::de::DeserializeOwned;

use super::format::ReplyKind;
use crate::formats::common::{cut_strings, letters_and_digits, unfence};
use crate::formats::envelope::{self, Envelope};
use crate::model::{Code, Diagnostic, Digest};
use crate::text::{
    Content, Faults, Node, Parsed, Source, Span, Unreadable, parse_json, secret, untrusted,
};

#[derive(Debug)]
pub enum Reply {
    Object(Rc<Source>, Parsed),
    /// With where and why it is not a JSON object.
    Unstructured(Rc<Source>, Span, String),
    Unreadable(Unreadable),
}

impl Reply {
    pub fn parse(content: Content) -> Self {
        let source = match content {
            Ok(source) => source,
            Err(cause) => return Self::Unreadable(cause),
        };
        match parse_json(source.text(), unfence(source.text())) {
            Ok(json) if json.root.is_object() => Self::Object(source, json),
            Ok(json) => {
                Self::Unstructured(source, json.root.span, "it is another JSON value".into())
            }
            Err(error) => Self::Unstructured(source, error.span, error.message),
        }
    }

    pub fn object(&self) -> Option<&Node> {
        match self {
            Self::Object(_, json) => Some(&json.root),
            _ => None,
        }
    }

    pub(super) fn typed<T: DeserializeOwned>(&self) -> Option<T> {
        self.object()?.typed()
    }

    /// Without credentials, and with each text cut. An object with a key twice stays, so that the repeat still shows.
    pub fn shortened(&self, most: usize) -> Option<String> {
        match self {
            Self::Object(_, json) if !json.has_repeats() => {
                let mut json = json.root.typed()?;
                cut_strings(&mut json, most, &|text| secret::mask(text).into());
                Some(json.to_string())
            }
            Self::Unstructured(source, ..) => Some(untrusted::cut(
                &secret::mask(source.text()),
                most.saturating_mul(4),
            )),
            _ => Some(self.source()?.text().into()),
        }
    }

    /// Why the run failed, if this is an agent program's error in place of an answer.
    pub fn failure(&self) -> Option<String> {
        match envelope::open(self.source()?.text()) {
            Envelope::Failed(why) => Some(why),
            Envelope::Bare | Envelope::Answer(_) => None,
        }
    }

    pub fn source(&self) -> Option<&Source> {
        match self {
            Self::Object(source, _) | Self::Unstructured(source, ..) => Some(source),
            Self::Unreadable(_) => None,
        }
    }

    pub fn prose(&self) -> Option<&str> {
        match self {
            Self::Unstructured(source, ..) => Some(source.text().trim()),
            _ => None,
        }
    }

    pub fn digest(&self) -> Digest {
        match self {
            Self::Object(_, json) if !json.has_repeats() => json.root.digest(),
            _ => Digest::of(
                self.source()
                    .map(|source| letters_and_digits(source.text())),
            ),
        }
    }

    pub fn check(&self, role: ReplyKind, path: &str) -> Vec<Diagnostic> {
        match self {
            Self::Unreadable(cause) => vec![cause.diagnostic(path)],
            Self::Unstructured(source, span, why) => {
                let message = format!("{} is not one JSON object ({why})", role.name());
                let warning = Diagnostic::warning(Code::PanelUnstructured, message).in_file(path);
                vec![source.locate(warning, span.clone())]
            }
            Self::Object(source, json) => {
                let mut faults = Faults::new(path, source);
                json.report_repeats(role.code(), &mut faults);
                role.check(&json.root, &mut faults);
                faults.finish()
            }
        }
    }
}
