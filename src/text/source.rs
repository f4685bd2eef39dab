//! A file's bytes as text, and positions in that text.

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

use crate::model::words::regex;
use crate::model::{Code, Diagnostic, Snippet, limits};
use crate::text::{secret, untrusted};

pub type Span = Range<usize>;
pub type Content = Result<Rc<Source>, Unreadable>;

/// Decoded text. Lines end in LF, whatever the file had.
#[derive(Debug)]
pub struct Source {
    text: String,
    line_starts: OnceCell<Vec<usize>>,
    masked: OnceCell<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unreadable {
    Undecodable,
    Binary,
    Symlink,
    Submodule,
    LfsPointer,
    TooLarge,
}

impl Unreadable {
    pub fn diagnostic(self, path: &str) -> Diagnostic {
        let unreadable = |message, help| Diagnostic::error(Code::Unreadable, message).help(help);
        match self {
            Self::Undecodable => unreadable(
                "the file is neither UTF-8 nor UTF-16 with a byte order mark",
                "Save it as UTF-8.",
            ),
            Self::Binary => unreadable(
                "the file holds NUL bytes: it is binary, or UTF-16 without a byte order mark",
                "Save it as UTF-8 text.",
            ),
            Self::Symlink => unreadable("this is a symlink", "Put the file itself in its place."),
            Self::Submodule => {
                unreadable("this is a submodule", "Put the file itself in its place.")
            }
            Self::LfsPointer => unreadable(
                "the file is a Git LFS pointer",
                "Take its path out of LFS in .gitattributes, then commit the file again.",
            ),
            Self::TooLarge => Diagnostic::error(
                Code::ArtifactTooLarge,
                format!("the file is over {} KiB", limits::FILE_BYTES / 1024),
            )
            .help("Shorten it: leave out logs and pasted source."),
        }
        .in_file(path)
    }
}

impl Source {
    pub fn new(text: &str) -> Self {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        Self {
            text,
            line_starts: OnceCell::new(),
            masked: OnceCell::new(),
        }
    }

    pub fn decode(bytes: &[u8]) -> Content {
        let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
        if malformed {
            Err(Unreadable::Undecodable)
        } else if text.contains('\0') {
            Err(Unreadable::Binary)
        } else if text.starts_with("version https://git-lfs.github.com/spec/") {
            Err(Unreadable::LfsPointer)
        } else {
            Ok(Rc::new(Self::new(&text)))
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The number of the line that holds this byte, from 1.
    pub fn line(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|start| *start <= offset)
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let after_breaks = self.text.match_indices('\n').map(|(at, _)| at + 1);
            std::iter::once(0).chain(after_breaks).collect()
        })
    }

    /// Gives the diagnostic the position and the snippet of `span`.
    pub fn locate(&self, diagnostic: Diagnostic, span: Span) -> Diagnostic {
        let start = self.boundary(span.start);
        let line = self.line(start);
        let line_start = self.line_starts()[line - 1];
        let line_end = self
            .line_starts()
            .get(line)
            .map_or(self.text.len(), |next| next - 1);
        let end = self.boundary(span.end.clamp(start, line_end));
        Diagnostic {
            line: Some(line),
            column: Some(self.text[line_start..start].chars().count() + 1),
            snippet: self.snippet(line_start..line_end, start..end),
            ..diagnostic
        }
    }

    fn boundary(&self, offset: usize) -> usize {
        let mut candidates = (0..=offset.min(self.text.len())).rev();
        candidates
            .find(|at| self.text.is_char_boundary(*at))
            .unwrap_or(0)
    }

    fn snippet(&self, line: Span, mark: Span) -> Option<Snippet> {
        const AROUND: usize = 50;
        // An escape can spell a credential that masking the raw line would miss.
        let raw = &self.text[line.clone()];
        if raw.contains('\\') && regex!(r"\\(?:u00[0-9a-fA-F]{2}|[tnr])").is_match(raw) {
            return None;
        }
        let masked = self
            .masked
            .get_or_init(|| secret::mask_in_place(&self.text).into());
        let shown = |text: &str| {
            text.replace('\t', " ")
                .replace(untrusted::is_hazard, "\u{fffd}")
        };
        let before = &masked[line.start..mark.start];
        let mut text = match before.char_indices().rev().nth(AROUND) {
            Some((from, _)) => format!("…{}", shown(&before[from..])),
            None => shown(before),
        };
        let start = text.len();
        text += &shown(&untrusted::cut(&masked[mark.clone()], 2 * AROUND));
        let marked = start..text.len();
        text += &shown(&untrusted::cut(&masked[mark.end..line.end], AROUND));
        Some(Snippet { text, mark: marked })
    }
}
