//! What can be wrong in a gate's table, beyond each key's own values.

use serde_json::{Map, Value, json};

use super::document::invalid;
use super::gate::GateTable;
use super::reviewer::Known;
use crate::model::words::{count, nearest};
use crate::model::{Builtin, Config, Diagnostic, Format, Gate, GateSpec};
use crate::text::untrusted::quoted;
use crate::text::{Faults, Member, Node, pointer_to};

pub fn check(gate: &Member, reviewers: &Known, faults: &mut Faults) {
    let pointer = pointer_to("/gates", &gate.key);
    let name = match name_of(gate) {
        Ok(name) => name,
        Err(error) => return faults.at_pointer(gate.key_span.clone(), &pointer, *error),
    };
    let table = readable_part(&gate.node);
    let spec = table.clone().spec(name, &Config::default());
    for member in gate.node.members() {
        let errors = match misfit(&member.key, &spec) {
            Some(why) => vec![invalid(
                format!("`{}` cannot apply to {}: {why}", member.key, spec.name),
                "Remove it, or change the gate's `source` or `format`.",
            )],
            None if member.key == "approvals" => Vec::from_iter(too_few_owners(&table)),
            None => wrong_names(&member.key, &table, reviewers),
        };
        for error in errors {
            let pointer = pointer_to(&pointer, &member.key);
            faults.at_pointer(member.key_span.clone(), &pointer, error);
        }
    }
}

fn name_of(gate: &Member) -> Result<Gate, Box<Diagnostic>> {
    let guess = match nearest(&gate.key, Builtin::WORDS.iter().copied()) {
        Some(meant) => format!("Did you mean `{meant}`? "),
        None => String::new(),
    };
    let written = quoted(&gate.key);
    let Some(name) = Gate::parse(&gate.key) else {
        return Err(Box::new(invalid(
            format!("{written} is no name for a gate"),
            format!("{guess}Rename it: {}.", Gate::RULE),
        )));
    };
    let is_described = gate.node.get("format").is_some() || gate.node.get("source").is_some();
    if name.builtin().is_none() && !is_described {
        return Err(Box::new(invalid(
            format!("unknown key {written}: no gate of this name is built in"),
            format!("{guess}For a gate of your own, add `format` or `source`."),
        )));
    }
    Ok(name)
}

/// The table without its wrong values, which have errors of their own.
fn readable_part(node: &Node) -> GateTable {
    if let Some(whole) = node.typed() {
        return whole;
    }
    let read = serde_json::from_value::<GateTable>;
    let mut values: Map<String, Value> = node.typed().unwrap_or_default();
    values.retain(|key, value| read(json!({ key: value })).is_ok());
    read(values.into()).unwrap_or_default()
}

fn too_few_owners(table: &GateTable) -> Option<Diagnostic> {
    let owners = table.owners.0.len();
    (owners > 0 && owners < table.approvals).then(|| {
        let message = format!(
            "{} cannot give {} approvals",
            count(owners, "owner"),
            table.approvals
        );
        invalid(message, "Name more `owners`, or lower `approvals`.")
    })
}

/// Each reviewer that this key names must exist, and be asked only once.
fn wrong_names(key: &str, table: &GateTable, reviewers: &Known) -> Vec<Diagnostic> {
    let (names, asked_before) = match key {
        "reviewer" => (table.reviewer.all(), &[][..]),
        "fallback" => (&table.fallback[..], table.reviewer.all()),
        "synthesizer" => (table.synthesizer.as_slice(), &[][..]),
        _ => return Vec::new(),
    };
    let mut errors = Vec::new();
    for (index, name) in names.iter().enumerate() {
        if let Some(error) = reviewers.unknown("reviewer", name) {
            errors.push(error);
        } else if names[..index].contains(name) || asked_before.contains(name) {
            let message = format!("{} is named twice", quoted(name));
            errors.push(invalid(message, "Name each reviewer once."));
        }
    }
    errors
}

/// Why this key means nothing for this gate.
fn misfit(key: &str, spec: &GateSpec) -> Option<&'static str> {
    let is_hosted = spec.bot().is_some();
    let is_panel = spec.format == Format::Panel;
    Some(match key {
        "format" | "instructions" | "guidelines" | "reviewer" | "fallback" | "max_parts"
        | "synthesizer" | "late" | "rounds" | "exhausted" | "block" | "stale"
            if spec.needs_people() =>
        {
            "it counts people's approvals, each of which holds only for its code"
        }
        "approvals" if !spec.needs_people() => "only people approve",
        "format" | "instructions" | "guidelines" | "reviewer" | "fallback" | "max_parts"
        | "synthesizer" | "late" | "rounds" | "exhausted"
            if spec.runs_tests() =>
        {
            "it runs the tests, with no model and no end of rounds"
        }
        "after" if is_hosted => "a hosted bot runs by itself, and waits for no gate",
        "format" if is_hosted && !spec.takes_findings() => "a hosted bot writes in its own format",
        "reviewer" if is_hosted => {
            "its reviewer is the hosted bot. An agent behind that goes in `fallback`"
        }
        "instructions" | "guidelines" | "max_parts"
            if is_hosted && !spec.has_agent_behind_bot() =>
        {
            "a hosted bot runs by itself, and takes no prompt from the gate"
        }
        "block" | "late" | "rounds" | "max_parts" if !is_hosted && !spec.takes_findings() => {
            "it belongs to the findings format. The outcome format and the panel have their own rules"
        }
        "unrated" if !is_hosted => "only a hosted bot's findings can lack a severity",
        "artifacts" | "handoffs" | "signers" if !spec.is_in_files() => "its reviews are not files",
        "fallback" if is_panel => "a panel goes on without a reviewer that fails",
        "synthesizer" if !is_panel => "only a panel has a synthesis",
        "reviewer" if spec.format == Format::Outcome && spec.reviewers().len() > 1 => {
            "the outcome format has one reviewer"
        }
        _ => return None,
    })
}
