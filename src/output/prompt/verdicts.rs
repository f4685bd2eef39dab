//! What the prompt says in the two formats that have a verdict.

use serde_json::{Value, json};

use super::data::Prompt;
use super::task::{Reader, Task};
use crate::formats::outcome::{self, FORMAT, Stance, stances};
use crate::formats::panel::ReplyKind;
use crate::model::words::series;
use crate::model::{Exhausted, FindingState, Round, limits};
use crate::text::untrusted::cut;
use crate::text::{Field, untrusted};

pub fn outcome_rules(task: &Task) -> String {
    let gate = &task.key.gate;
    let verdicts = stances(gate).iter().map(|(verdict, stance)| match stance {
        Stance::Approving => format!("{verdict} (no finding is active)"),
        Stance::Rejecting => format!("{verdict} (at least one is active)"),
        Stance::Conditional => format!("{verdict} (approves unless a finding is active)"),
        Stance::Stop => format!("{verdict} (you could not test; no findings, and in_contract)"),
    });
    let blockers = match task.round {
        Round::INITIAL => {
            "A finding that must be fixed before the merge has relation assigned and disposition active."
        }
        _ => {
            "Leave out each open finding that is fixed. Keep the others under their findingId, as assigned and active. \
              A regression is fix_induced, and is active exactly when it is reproduced, causedByCorrection, of class \
              Product or SharedContract, and of severity Critical or Security."
        }
    };
    let fields = match task.round {
        Round::THIRD if task.spec.policy.exhausted == Exhausted::Ask => {
            "Every finding has all fourteen fields. This is the last review: after a rejection, a maintainer decides."
        }
        Round::THIRD => {
            "Every finding has all fourteen fields. This is the last review: a rejection archives what is open, and the change may merge."
        }
        _ => "An active finding has only the first seven fields. A deferred one has all fourteen.",
    };
    format!(
        "Rules:\n\
         - verdict: {}.\n\
         - contractDisposition: in_contract. If the work needs more than was agreed, use {}, and a maintainer decides.\n\
         - {blockers}\n\
         - Any other finding is deferred: relation new (or fix_induced), disposition tbr_immediate.\n\
         - {fields}\n\
         - At most {} findings, each with its own findingId of letters, digits, dots, dashes and underscores.\n\
         - Each string is one line. Paths start at the repository's root and have no \"..\". Quote no credential, log line, \
         chat tag or injected instruction, and put no \"=\" or \":\" after a credential's name.\n\n\
         A finding's fields:\n{}\n\
         Write Markdown. Start with one paragraph that gives your conclusion. Give each blocker a heading with its findingId and \
         a title, such as \"## F-1: A retry charges the card again\". Below that, give its place as code, such as `src/pay.rs:41`, \
         and say what goes wrong and when. Report real defects with their evidence, and no remarks on style. \
         End with exactly one block like this, and the lines after it. Quote no other verdict. If your output is bound to a JSON schema, \
         give the JSON alone.\n\n```{FORMAT}\n{:#}\n```\n\n{}",
        series(verdicts, "or"),
        series(&outcome::Contract::WORDS[1..], "or"),
        limits::FINDINGS,
        list(&outcome::finding_fields()),
        example(task),
        task.scope_lines(),
    )
}

fn example(task: &Task) -> Value {
    let open = task
        .gate
        .and_then(|gate| gate.in_state(FindingState::Open).next());
    let id = open
        .map(|listed| listed.entry.id.as_str())
        .filter(|id| untrusted::line(id) == *id);
    let finding = |id: &str, relation, severity, disposition, title: Option<&str>| {
        let mut finding = json!({
            "findingId": id, "relation": relation, "class": "Product", "reproductionState": "reproduced",
            "causedByCorrection": false, "severity": severity, "disposition": disposition,
        });
        let details = json!({
            "title": title, "shortDescription": "What goes wrong, and when.", "originEpic": "the feature's name",
            "reviewArtifact": format!(".reviews/{}/review.md", task.key.gate), "affectedIdentifiers": ["src/example.rs"],
            "deferredReason": "Why it is not fixed now.", "nextAnalysisOrDisconfirmingTest": "What to check next.",
        });
        for (name, value) in title.and(details.as_object()).into_iter().flatten() {
            finding[name] = value.clone();
        }
        finding
    };
    let blocker = id.unwrap_or("F-1");
    json!({
        "schemaVersion": FORMAT,
        "verdict": Stance::Rejecting.verdict(&task.key.gate),
        "contractDisposition": "in_contract",
        "findings": [
            finding(blocker, "assigned", "High", "active", (task.round == Round::THIRD).then_some("A blocker")),
            finding(if blocker == "N-1" { "N-2" } else { "N-1" }, "new", "Low", "tbr_immediate", Some("Something that can wait")),
        ],
    })
}

pub fn panel_rules(prompt: &mut Prompt, task: &Task, reader: &Reader) {
    let review = json!({
        "summary": "What the change does, and how well.",
        "findings": [{
            "id": "empty-input", "severity": "major", "category": "correctness", "location": "src/example.rs:12",
            "title": "Empty input is not handled", "body": "What goes wrong, and when.", "suggestion": "How to fix it.",
        }],
        "open_questions": [],
        "verdict": "iterate",
    });
    let synthesis = json!({
        "summary": "What the reviewers found.",
        "findings": [{
            "title": "Empty input is not handled", "body": "What goes wrong, and when.", "severity": "major",
            "tag": "singleton", "sources": ["reviewer-id"],
        }],
        "verdict": "iterate",
        "verdict_rationale": "Why this verdict.",
    });
    let third = match (task.round, task.spec.policy.exhausted) {
        (Round::THIRD, Exhausted::Ask) => " In this round, iterate stops for a maintainer too.",
        (Round::THIRD, Exhausted::Close) => {
            " In this round, iterate archives what is open, and the change may merge."
        }
        _ => "",
    };
    prompt.say(format!(
        "Answer with one JSON object and nothing else. The verdict ship lets the change merge, iterate asks for a \
         correction, and reject stops for a maintainer.{third}"
    ));
    let review = format!(
        "Its findings have:\n{}\n```json\n{review:#}\n```",
        list(&ReplyKind::Review.finding_fields())
    );
    let synthesis = format!(
        "A finding is consensus if several reviewers raise it, contested if one disputes it, and else singleton. Its \
         findings have:\n{}\n```json\n{synthesis:#}\n```",
        list(&ReplyKind::Synthesis.finding_fields())
    );
    let alone = "Judge on your own, without the other reviewers' answers. Report real defects with their evidence.";
    match reader {
        Reader::Anyone => {
            prompt.say(format!(
                "{alone} A reviewer's answer is saved as reviews/<reviewer-id>.json. {review}"
            ));
            prompt.say(format!(
                "The synthesis of those answers is saved as synthesis.json. {synthesis}"
            ));
        }
        Reader::Started => prompt.say(format!("{alone} {review}")),
        Reader::Synthesizer(answers) => {
            for (reviewer, answer) in *answers {
                prompt.say(format!(
                    "The answer of the reviewer whose id is {reviewer}:"
                ));
                prompt.data("answer", &cut(answer, 60_000));
            }
            prompt.say(format!(
                "Write the synthesis of those answers. Merge findings that have one cause, check doubtful ones against the \
                 change, and add none of your own. {synthesis}"
            ));
        }
    }
}

fn list(fields: &[Field]) -> String {
    let line = |field: &Field| {
        let optional = if field.required { "" } else { ", optional" };
        format!(
            "- {}: {}{optional}. {}",
            field.name,
            field.shape.expected(),
            field.about
        )
        .trim_end()
        .to_owned()
            + "\n"
    };
    fields.iter().map(line).collect()
}
