//! The ROUTING comment that agents end a file with, and its agreement with the payload.

use super::payload::{Payload, Stance, stances};
use crate::model::words::series;
use crate::model::{Code, Diagnostic, Gate, Round, file_name};
use crate::text::untrusted::quoted;
use crate::text::{Faults, Span};

#[derive(Debug)]
pub struct Routing {
    verdict: RoutingLine,
    route_to: Option<RoutingLine>,
    context_file: Option<RoutingLine>,
}

#[derive(Debug)]
struct RoutingLine {
    value: String,
    span: Span,
}

/// The last ROUTING that has a verdict. One inside a fence is an example, and does not count.
pub fn last(text: &str, fences: &[Span]) -> Option<Routing> {
    let mut comments = text.rmatch_indices("<!--").map(|(at, _)| at + "<!--".len());
    let mut limit = text.len();
    comments.find_map(|start| {
        // Stopping at the next comment keeps a file of nothing but openers linear.
        let comment = &text[start..limit];
        let end = std::mem::replace(&mut limit, start - "<!--".len());
        let body = comment.trim_start().strip_prefix("ROUTING")?;
        let fence = fences.get(fences.partition_point(|fence| fence.end <= start));
        if body.starts_with(char::is_alphanumeric) || fence.is_some_and(|f| f.contains(&start)) {
            return None;
        }
        match body.trim_start().strip_prefix("-->") {
            Some(lines) => parse(lines, end - lines.len()),
            None => parse(body.split("-->").next()?, end - body.len()),
        }
    })
}

fn parse(lines: &str, offset: usize) -> Option<Routing> {
    let entry = |wanted: &str| {
        let mut end = offset;
        let entries = lines.split_inclusive('\n').filter_map(|line| {
            end += line.len();
            let (_, value) = line
                .split_once(':')
                .filter(|(key, _)| key.trim().eq_ignore_ascii_case(wanted))?;
            let start = end - value.trim_start().len();
            Some(RoutingLine {
                value: value.trim().into(),
                span: start..start + value.trim().len(),
            })
        });
        entries.last().filter(|entry| !entry.value.is_empty())
    };
    Some(Routing {
        verdict: entry("verdict")?,
        route_to: entry("route_to"),
        context_file: entry("context_file"),
    })
}

impl Routing {
    /// The name of the file that it says it stands in.
    pub fn context_name(&self) -> Option<&str> {
        self.context_file.as_ref()?.value.rsplit(['/', '\\']).next()
    }

    pub(super) fn has_verdict_in(&self, span: &Span) -> bool {
        span.contains(&self.verdict.span.start)
    }

    pub(super) fn check_review(
        &self,
        payload: &Payload,
        path: &str,
        gate: &Gate,
        round: Round,
        faults: &mut Faults,
    ) {
        let mismatch = |message: String| Diagnostic::error(Code::RoutingMismatch, message);
        let said = quoted(&self.verdict.value);
        let right = match payload.verdict {
            Some((verdict, _)) => verdict.to_string(),
            None => series(stances(gate).iter().map(|(verdict, _)| verdict), "or"),
        };
        let column =
            Stance::of(&self.verdict.value, gate).map(|(_, s)| s.settled(payload.any_active));
        let problem = match (column, payload.stance()) {
            (None, _) => Some(format!("ROUTING's verdict {said} is not one of {gate}")),
            (Some(Some(routed)), Some(stance)) if routed != stance => Some(format!(
                "ROUTING's verdict {said} contradicts the payload's {right}"
            )),
            _ => None,
        };
        if let Some(problem) = problem {
            let help = format!("Make ROUTING's verdict {right}, as in the payload.");
            faults.at(self.verdict.span.clone(), mismatch(problem).help(help));
        }

        // Standard input has no name to compare.
        let name = file_name(path);
        if let Some(entry) = &self.context_file
            && path != "-"
            && self.context_name() != Some(name)
        {
            let message = format!(
                "`context_file` names {}, which is not this file",
                quoted(self.context_name().unwrap_or_default())
            );
            faults.at(
                entry.span.clone(),
                mismatch(message).help(format!("Set it to {path}.")),
            );
        }
        if payload.rejects() && round != Round::THIRD {
            self.check_route(&[gate.corrector().word()], Code::RouteMismatch, faults);
        }
    }

    /// A correction is complete, and goes back to one of these reviewers.
    pub fn check_handoff(&self, reviewers: &[&str], faults: &mut Faults) {
        if self.verdict.value != "COMPLETE" {
            let message = format!(
                "a correction's verdict is COMPLETE, not {}",
                quoted(&self.verdict.value)
            );
            let help = "Set it to COMPLETE, even if findings remain. The reviewer judges them.";
            faults.at(
                self.verdict.span.clone(),
                Diagnostic::error(Code::CorrectionRouting, message).help(help),
            );
        }
        self.check_route(reviewers, Code::CorrectionRouting, faults);
    }

    fn check_route(&self, endings: &[&str], code: Code, faults: &mut Faults) {
        let (span, message) = match &self.route_to {
            Some(route) if endings.iter().any(|ending| route.value.ends_with(ending)) => return,
            Some(route) => (
                &route.span,
                format!("`route_to` is {}", quoted(&route.value)),
            ),
            None => (&self.verdict.span, "ROUTING has no `route_to`".into()),
        };
        let help = format!(
            "Set `route_to` to a name that ends in {}.",
            series(endings, "or")
        );
        faults.at(span.clone(), Diagnostic::error(code, message).help(help));
    }
}
