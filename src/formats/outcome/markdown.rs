//! A review file in this format, and what it says.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::rc::Rc;

use super::block::{self, Block, FORMAT};
use super::prose::Outline;
use super::routing::{self, Routing};
use super::{answer, payload, rival};
use crate::formats::common::{cut_strings, letters_and_digits};
use crate::formats::document::{Document, Files, Reading};
use crate::formats::scope_lines;
use crate::model::words::regex;
use crate::model::{
    Code, Diagnostic, Digest, FindingId, Gate, Key, Review, ReviewScope, Round, Rounds, limits,
};
use crate::text::{Faults, Node, Parsed, Source, Span, SyntaxError, parse_json, secret, untrusted};

/// A file, parsed as far as that goes without knowing its gate, mode or path.
#[derive(Debug)]
pub struct Markdown {
    pub source: Rc<Source>,
    pub digest: Digest,
    pub payload: Option<Digest>,
    pub routing: Option<Routing>,
    blocks: Vec<Block>,
    /// Why its one block may not be the reviewer's last word, and where that shows.
    doubt: Option<(Span, &'static str)>,
    outline: OnceCell<Outline>,
    /// The JSON of the last block, if it is closed and within the limit.
    json: Option<Result<Parsed, SyntaxError>>,
}

impl Markdown {
    pub fn parse(source: Rc<Source>) -> Self {
        let whole = source.text();
        let (blocks, code) = block::find(whole);
        let last = blocks
            .last()
            .filter(|b| b.closed && b.body.len() <= limits::PAYLOAD_BYTES);
        let json = last.map(|block| parse_json(whole, block.body.clone()));
        let payload = match &json {
            Some(Ok(json)) if blocks.len() == 1 && !json.has_repeats() => Some(json.root.digest()),
            _ => None,
        };
        let first_block = blocks
            .first()
            .map_or(whole.len(), |block| block.opening.start);
        let start = block::front_matter_end(&whole[..first_block]);
        let digest = match (payload, last) {
            (Some(payload), Some(block)) => {
                let prose = [&whole[start..block.body.start], &whole[block.body.end..]].concat();
                Digest::of([payload.as_ref(), letters_and_digits(&prose).as_bytes()])
            }
            _ => Digest::of([letters_and_digits(&whole[start..])]),
        };
        let routing = routing::last(whole, &code);
        let doubt = match &blocks[..] {
            [block] => {
                rival::reasoning(whole, block, &code).or_else(|| rival::swallowed(whole, block))
            }
            _ => None,
        };
        Self {
            source,
            digest,
            payload,
            routing,
            blocks,
            doubt,
            outline: OnceCell::new(),
            json,
        }
    }

    /// The opening fence of each outcome block.
    pub fn fences(&self) -> impl Iterator<Item = Span> {
        self.blocks.iter().map(|block| block.opening.clone())
    }

    fn second_verdict(&self) -> Option<Span> {
        let [block] = &self.blocks[..] else {
            return None;
        };
        let own = self.json().and_then(|json| json.text("verdict"));
        rival::second_verdict(self.source.text(), block, own, self.routing.as_ref())
    }

    fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| Outline::of(self.source.text()))
    }

    /// The Markdown without the block, the scope and comments such as ROUTING.
    pub fn prose(&self) -> String {
        let text = scope_lines::strip(self.source.text());
        let around = |block: &Block| {
            Some(
                [
                    text.get(..block.opening.start)?,
                    text.get(block.end..).unwrap_or(""),
                ]
                .concat(),
            )
        };
        let prose = self.blocks.last().and_then(around).unwrap_or(text.into());
        regex!(r"(?s)<!--.*?(?:-->|\z)")
            .replace_all(&prose, "")
            .trim()
            .into()
    }
}

impl Document for Markdown {
    fn digest(&self) -> Digest {
        self.digest
    }

    fn payload(&self) -> Option<Digest> {
        self.payload
    }

    fn scope(&self) -> ReviewScope {
        scope_lines::read(self.source.text())
    }

    fn read(&self, path: &str, gate: &Gate, round: Round) -> Reading {
        let mut faults = Faults::new(path, &self.source);
        block::check(self.source.text(), &self.blocks, &mut faults);
        let payload = match &self.json {
            Some(Ok(json)) => {
                json.report_repeats(Code::OutcomeParse, &mut faults);
                payload::check(&json.root, gate, round, &mut faults)
            }
            Some(Err(error)) => {
                let message = format!("the block is not strict JSON: {}", error.message);
                let diagnostic = Diagnostic::error(Code::OutcomeParse, message).help(error.help);
                faults.at(error.span.clone(), diagnostic);
                payload::Payload::default()
            }
            None => payload::Payload::default(),
        };
        if let Some(routing) = &self.routing {
            routing.check_review(&payload, path, gate, round, &mut faults);
        }
        if let Some((span, why)) = &self.doubt {
            let help = "Keep only the final answer: remove the reasoning and any draft, or run the reviewer again.";
            faults.at(
                span.clone(),
                Diagnostic::error(Code::OutcomeDuplicate, *why).help(help),
            );
        }
        let review = if faults.is_empty() {
            self.json()
                .and_then(|json| payload.review(json, &self.source, self.outline(), path))
        } else {
            None
        };
        Reading {
            review,
            diagnostics: faults.finish(),
        }
    }

    /// The third review has rules of its own, since what it leaves active is filed.
    fn review(&self, path: &str, gate: &Gate) -> Option<Review> {
        let early = self.read(path, gate, Round::INITIAL).review;
        let third = self.read(path, gate, Round::THIRD).review;
        let valid_in = match (&early, &third) {
            (Some(_), Some(_)) => Rounds::Any,
            (Some(_), None) => Rounds::AllBut(Round::THIRD),
            (None, _) => Rounds::Only(Round::THIRD),
        };
        Some(Review {
            valid_in,
            ..early.or(third)?
        })
    }

    /// After the first round, only a finding of the round before may call itself `assigned`.
    fn check_round(&self, path: &str, round: Round, open: &HashSet<FindingId>) -> Vec<Diagnostic> {
        let findings = self.json().and_then(|root| root.list("findings"));
        let findings = findings.filter(|_| round != Round::INITIAL);
        let mut warnings = Vec::new();
        for (index, node) in findings.unwrap_or_default().iter().enumerate() {
            let id = node.text("findingId").unwrap_or_default();
            if node.text("relation") != Some("assigned") || open.contains(&FindingId::own(id)) {
                continue;
            }
            let id = untrusted::quoted(id);
            let message = format!("{id} is `assigned`, but was not active in the round before");
            warnings.push(Diagnostic {
                line: Some(self.source.line(node.span.start)),
                pointer: Some(format!("/findings/{index}")),
                ..Diagnostic::warning(Code::FindingNotAssigned, message).in_file(path)
            });
        }
        warnings
    }

    fn is_attempt(&self) -> bool {
        !self.blocks.is_empty() || block::near_miss(self.source.text()).is_some()
    }

    fn check_answer(&self, path: &str) -> Result<ReviewScope, Vec<Diagnostic>> {
        let shown = answer::Shown {
            second_verdict: self.second_verdict(),
            has_block: !self.blocks.is_empty(),
            is_note: self.is_note(path),
        };
        answer::check(&self.source, shown).map_err(|error| vec![error.in_file(path)])
    }

    fn with_scope(&self, key: &Key, scope: &ReviewScope) -> Files {
        Files::One(format!(
            "{}\n\n{}",
            answer::as_markdown(self.source.text(), key),
            scope_lines::lines(scope)
        ))
    }

    fn shortened(&self, _: &Gate, most: usize) -> Option<Files> {
        let text = self.source.text();
        let mut payload = self.json()?.typed::<serde_json::Value>()?;
        if most == usize::MAX {
            // The wider patterns may also fit the payload, which has to stay as it is.
            let masked = secret::mask(text);
            let is_intact = Self::parse(Source::new(&masked).into()).payload == self.payload;
            return Some(Files::One(
                if is_intact {
                    masked
                } else {
                    secret::mask_tokens(text)
                }
                .into(),
            ));
        }
        cut_strings(&mut payload, most.max(120), &|text| text.into());
        // The block goes first, where no cut in the prose can hide it.
        let prose = untrusted::cut(&self.prose(), most * 8);
        let scope = scope_lines::lines(&self.scope());
        Some(Files::One(format!(
            "```{FORMAT}\n{payload}\n```\n\n{prose}\n\n{scope}"
        )))
    }

    fn is_note(&self, _: &str) -> bool {
        !self.is_attempt() && self.routing.is_none()
    }

    fn json(&self) -> Option<&Node> {
        Some(&self.json.as_ref()?.as_ref().ok()?.root)
    }

    fn is_markdown(&self) -> bool {
        !self.blocks.is_empty() || self.routing.is_some()
    }

    fn own_name(&self) -> Option<&str> {
        self.routing.as_ref()?.context_name()
    }
}
