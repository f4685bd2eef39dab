//! One `[gates.NAME]` table, and the keys that cannot apply to it.

use serde::Deserialize;

use crate::model::words::{nearest, series};
use crate::model::*;
use crate::text::untrusted::quoted;
use crate::text::{Faults, Member, Node, pointer_to};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Table {
    required: Option<bool>,
    paths: Option<Vec<String>>,
    owners: Vec<String>,
    artifacts: Option<Vec<String>>,
    handoffs: Option<Vec<String>>,
    stale: Option<Stale>,
    signers: Option<Vec<String>>,
    block: Option<Severity>,
    late: Option<Late>,
    rounds: Option<usize>,
    exhausted: Option<Exhausted>,
    unrated: Option<Severity>,
    instructions: String,
    guidelines: Option<Vec<String>>,
    fallback: Vec<String>,
    max_parts: Option<usize>,
    synthesizer: Option<String>,
}

/// The top-level keys that every gate inherits.
pub struct Inherited<'a> {
    pub stale: Option<Stale>,
    pub signers: &'a [String],
}

pub fn spec(name: Gate, node: Option<&Node>, inherited: &Inherited) -> GateSpec {
    let table: Table = node.and_then(Node::typed).unwrap_or_default();
    let reviewers = node.and_then(|node| node.get("reviewer"));
    let reviewing = Reviewing {
        instructions: table.instructions,
        guidelines: table.guidelines.unwrap_or(Reviewing::default().guidelines),
        reviewers: reviewers
            .and_then(|node| node.typed().or(node.typed().map(|one| vec![one])))
            .unwrap_or_default(),
        fallback: table.fallback,
        max_parts: table.max_parts.unwrap_or(Reviewing::default().max_parts),
        synthesizer: table.synthesizer,
    };
    let signers = table
        .signers
        .as_deref()
        .unwrap_or(inherited.signers)
        .iter()
        .filter_map(|line| Signer::parse(line));
    let word = node
        .and_then(|node| node.text("source"))
        .unwrap_or_default();
    let source = match BotName::parse(word) {
        Some(bot) => ReviewSource::Hosted {
            bot,
            unrated: table.unrated.unwrap_or(Severity::High),
        },
        None if word == "posted" => ReviewSource::Posted(reviewing),
        None => ReviewSource::Files {
            reviewing,
            signers: signers.collect(),
        },
    };
    let default = GateSpec::new(
        name,
        source,
        node.and_then(|node| Format::parse(node.text("format")?)),
    );
    let inherited_stale = if default.policy.stale == Stale::Ignore {
        None
    } else {
        inherited.stale
    };
    let policy = Policy {
        required: table.required.unwrap_or(node.is_some()),
        stale: table
            .stale
            .or(inherited_stale)
            .unwrap_or(default.policy.stale),
        block: table.block.unwrap_or(default.policy.block),
        late: table.late.unwrap_or(default.policy.late),
        rounds: table.rounds.unwrap_or(default.policy.rounds),
        exhausted: table.exhausted.unwrap_or(default.policy.exhausted),
        ..default.policy
    };
    GateSpec {
        is_named: node.is_some(),
        policy,
        paths: table.paths.map_or(default.paths, Globs::new),
        owners: Logins(table.owners),
        artifacts: table.artifacts.map_or(default.artifacts, Globs::new),
        handoffs: table.handoffs.map_or(default.handoffs, Globs::new),
        ..default
    }
}

/// `defined` are the names under `[reviewers]`.
pub fn check(gate: &Member, defined: &[&str], faults: &mut Faults) {
    let pointer = pointer_to("/gates", &gate.key);
    let mut report = |member: &Member, pointer: &str, message: String, help: String| {
        faults.at_pointer(
            member.key_span.clone(),
            pointer,
            Diagnostic::error(Code::ConfigInvalid, message).help(help),
        );
    };
    let guess = nearest(&gate.key, Builtin::WORDS.iter().copied());
    let guess = guess
        .map(|meant| format!("Did you mean `{meant}`? "))
        .unwrap_or_default();
    let Some(name) = Gate::parse(&gate.key) else {
        return report(
            gate,
            &pointer,
            format!("{} is no name for a gate", quoted(&gate.key)),
            format!("{guess}Rename it: {}.", Gate::RULE),
        );
    };
    if name.builtin().is_none()
        && gate.node.get("format").is_none()
        && gate.node.get("source").is_none()
    {
        let help = format!("{guess}For a gate of your own, add `format` or `source`.");
        return report(
            gate,
            &pointer,
            format!(
                "unknown key {}: no gate of this name is built in",
                quoted(&gate.key)
            ),
            help,
        );
    }
    let spec = spec(
        name,
        Some(&gate.node),
        &Inherited {
            stale: None,
            signers: &[],
        },
    );
    for member in gate.node.members() {
        let pointer = pointer_to(&pointer, &member.key);
        if let Some(why) = misfit(&member.key, &spec) {
            let message = format!("`{}` cannot apply to {}: {why}", member.key, spec.name);
            report(
                member,
                &pointer,
                message,
                "Remove it, or change the gate's `source` or `format`.".into(),
            );
            continue;
        }
        let named = match member.key.as_str() {
            "reviewer" => spec.reviewers(),
            "fallback" => spec
                .reviewing()
                .map_or(&[][..], |reviewing| &reviewing.fallback),
            "synthesizer" => spec
                .reviewing()
                .map_or(&[][..], |reviewing| reviewing.synthesizer.as_slice()),
            _ => &[],
        };
        for (index, name) in named.iter().enumerate() {
            if ProgramName::parse(name).is_none() && !defined.contains(&name.as_str()) {
                let built_in = series(ProgramName::WORDS, "or");
                let help = format!("Use {built_in}, or give it a `command` under [reviewers].");
                report(
                    member,
                    &pointer,
                    format!("there is no reviewer {}", quoted(name)),
                    help,
                );
            } else if named[..index].contains(name)
                || member.key == "fallback" && spec.reviewers().contains(name)
            {
                report(
                    member,
                    &pointer,
                    format!("{} is named twice", quoted(name)),
                    "Name each reviewer once.".into(),
                );
            }
        }
    }
}

/// Why this key means nothing for this gate.
fn misfit(key: &str, spec: &GateSpec) -> Option<&'static str> {
    let (is_hosted, is_panel) = (spec.bot().is_some(), spec.format == Format::Panel);
    Some(match key {
        "format" if is_hosted && !spec.policy.keeps_ledger() => {
            "a hosted bot writes in its own format"
        }
        "instructions" | "guidelines" | "reviewer" | "fallback" | "max_parts" | "synthesizer"
            if is_hosted =>
        {
            "a hosted bot runs by itself, and takes no prompt from the gate"
        }
        "block" | "late" | "rounds" | "max_parts" if !is_hosted && !spec.policy.keeps_ledger() => {
            "it belongs to the findings format. The outcome format and the panel have their own rules"
        }
        "unrated" if !is_hosted => "only a hosted bot's findings can lack a severity",
        "artifacts" | "handoffs" | "signers" if !spec.is_in_files() => "its reviews are not files",
        "fallback" if is_panel => "a panel goes on without a reviewer that fails",
        "synthesizer" if !is_panel => "only a panel has a synthesis",
        "reviewer" if !is_panel && spec.reviewers().len() > 1 => {
            "only a panel has several reviewers"
        }
        _ => return None,
    })
}
