//! What makes it doubtful that the block is the reviewer's last word: reasoning, and other verdicts.

use super::block::Block;
use super::payload::Stance;
use super::routing::Routing;
use crate::model::Verdict;
use crate::model::words::regex;
use crate::text::Span;

/// Where the block may be a draft: inside a model's reasoning, or before reasoning that never ends.
pub fn reasoning(text: &str, block: &Block, fences: &[Span]) -> Option<(Span, &'static str)> {
    // Spares most reviews the cost of compiling the pattern.
    let lower = text.to_ascii_lowercase();
    if ![
        "think",
        "thought",
        "reasoning",
        "scratchpad",
        "analysis",
        "reflection",
    ]
    .iter()
    .any(|tag| lower.contains(tag))
    {
        return None;
    }
    let tags = regex!(concat!(
        r"(?im)^[ \t]*(?:<(?:think|thinking|thoughts?|reasoning|scratchpad|analysis|reflection)(?:\s[^<>]*)?>|\[think\])",
        r"|(</(?:think|thinking|thoughts?|reasoning|scratchpad|analysis|reflection)>|\[/think\])"
    ));
    let mut open = None;
    for found in tags.captures_iter(text) {
        let span = found.get(0)?.range();
        let fence = fences.get(fences.partition_point(|fence| fence.end <= span.start));
        let is_quoted = text[..span.start].ends_with('`') && !text[..span.start].ends_with("```");
        if is_quoted || fence.is_some_and(|fence| fence.contains(&span.start)) {
            continue;
        }
        if found.get(1).is_none() {
            open.get_or_insert(span);
            continue;
        }
        // Some models print no opening tag, so their reasoning starts with the text.
        let start = open.take().map_or(0, |open| open.start);
        if (start..span.start).contains(&block.opening.start) {
            return Some((
                span,
                "the outcome block stands inside the model's reasoning, so it may be a draft",
            ));
        }
    }
    open.map(|span| {
        (
            span,
            "the model's reasoning never ends, so the outcome block may be a draft",
        )
    })
}

/// A later verdict that HTML hides from a Markdown reader, as a closing tag on the line above does.
pub fn swallowed(text: &str, block: &Block) -> Option<(Span, &'static str)> {
    let later: Vec<_> = in_json(text, block)
        .map(|(span, _)| span)
        .filter(|span| span.start >= block.end)
        .collect();
    if later.is_empty() {
        return None;
    }
    let mut hidden = super::block::html(text)
        .filter(|html| !text[html.clone()].trim_start().starts_with("<!--"));
    let span = hidden.find_map(|html| {
        later
            .get(later.partition_point(|span| span.start < html.start))
            .filter(|span| span.start < html.end)
    })?;
    Some((
        span.clone(),
        "HTML hides a second verdict after the outcome block",
    ))
}

/// Each verdict that is written as JSON, or as something like it, outside the block.
fn in_json<'a>(text: &'a str, block: &'a Block) -> impl Iterator<Item = (Span, Verdict)> {
    let parts = [0..block.opening.start, block.body.end..text.len()];
    let parts = parts
        .into_iter()
        .filter(|part| text[part.clone()].to_ascii_lowercase().contains("verdict"));
    parts.flat_map(move |part| {
        let key = regex!(r#"(?i)["'“”]verdict\\?["'“”]\s*:\s*\\?["'“”]([a-z_]+)"#);
        key.captures_iter(&text[part.clone()])
            .filter_map(move |found| {
                let span = found.get(0)?.range();
                Some((
                    span.start + part.start..span.end + part.start,
                    verdict(&found[1])?,
                ))
            })
    })
}

fn verdict(word: &str) -> Option<Verdict> {
    let word = word.to_uppercase();
    let word = match word.as_str() {
        "APPROVE" => "APPROVED",
        "REJECT" | "CHANGES" | "CHANGES_REQUESTED" | "REQUEST" | "NOT" => "REJECTED",
        "FAIL" => "FAILED",
        word => word,
    };
    Verdict::parse(word)
}

/// A second verdict in an answer: any in JSON, or one in prose that differs from the block's.
pub fn second_verdict(
    text: &str,
    block: &Block,
    own: Option<&str>,
    routing: Option<&Routing>,
) -> Option<Span> {
    if let Some((span, _)) = in_json(text, block).next() {
        return Some(span);
    }
    let own = Stance::of_any(verdict(own?)?);
    let prose = regex!(
        r"(?im)^[^\w\n]*(?:(?:final|overall|revised|my) )*(?:verdict|decision)[\W_]*([a-z]+(?:_[a-z]+)*)"
    );
    let mut verdicts = prose
        .captures_iter(text)
        .filter_map(|found| Some((found.get(0)?.range(), verdict(&found[1])?)));
    let rival = verdicts.find(|(span, verdict)| {
        let differs = match (own, Stance::of_any(*verdict)) {
            (Stance::Approving | Stance::Conditional, other) => {
                matches!(other, Stance::Rejecting | Stance::Stop)
            }
            (_, other) => other == Stance::Approving,
        };
        // The validator has a better message for ROUTING.
        let in_routing = routing.is_some_and(|routing| routing.has_verdict_in(span));
        differs && !block.body.contains(&span.start) && !in_routing
    });
    rival.map(|(span, _)| span)
}
