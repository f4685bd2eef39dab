//! What the prompt says in the findings format: what counts as a finding, and how to answer.

use serde_json::json;

use super::data::Prompt;
use super::task::{Reader, Task};
use crate::model::words::series;
use crate::model::{FindingState, Late, Severity, limits};

const STANDARDS: &str = "# What to report

Report real defects: what this change gets wrong, or leaves undone, so that users, data or the people who run it would \
come to harm. Look for wrong results, unhandled failures, broken callers, races, lost or exposed data, missing checks, \
and tests that cannot fail.

Before you report one, try to refute it. Read the code around it, and look for the guard, the caller or the test that \
would make it harmless. Keep it only if you can name the input or the sequence of events, and the wrong result.

Leave out:
- style, naming, formatting and taste, and whatever a compiler or a linter would say
- problems that were there before, unless this change makes them worse or newly reachable
- guesses about code that you have not seen, and advice without a defect
- praise

A missing test is a finding only where the change claims a behaviour that no test shows. It is then Low.

One cause is one finding, however many lines it shows on. Report all that you find now: there are few reviews, \
and a later one may come too late. Many changes have no defect. Then an empty list is the right answer, so invent \
nothing to fill it.

# Severity

Rate the harm, and how likely it is. Do not raise a severity to get attention.

- Critical: loses or corrupts data, or takes the product down, in ordinary use.
- Security: a hole with real harm, through which an attacker reads, changes or runs what they should not. It always \
blocks, so rate a mere weakness by its harm, like any other defect.
- High: gives a wrong result or fails in a case that users will meet.
- Medium: fails in a rare case, or has an easy way around it.
- Low: a small real defect with little harm.
- Info: no harm today, but a maintainer should know.";

pub fn standards(prompt: &mut Prompt, task: &Task) {
    prompt.say(STANDARDS);
    let blocking = series(
        Severity::ALL
            .iter()
            .filter(|severity| severity.is_at_least(task.spec.policy.block)),
        "or",
    );
    let mut rules = format!(
        "# What blocks in this round\n\nYou give no verdict. The gate blocks the merge while a {blocking} finding is open, and defers the others."
    );
    if task
        .gate
        .is_some_and(|gate| !gate.rounds.is_empty() && !gate.is_resumed)
    {
        rules += match task.spec.policy.late {
            Late::Defer => {
                " In a file that has not changed since the last review, a new finding blocks only if it is \
                Critical or Security, or if a change since then caused it. Set caused_by_correction for exactly those that one did."
            }
            Late::Block => {
                " Set caused_by_correction for exactly those findings that a change since the last review caused."
            }
        };
    }
    prompt.say(rules);
}

const EARLIER: &str = "  - caused_by_correction: true or false.
- earlier: what became of the findings listed above, each with id, state and a note of one sentence.
";

pub fn answer(prompt: &mut Prompt, task: &Task, reader: &Reader) {
    let around = match reader {
        Reader::Anyone => "then the lines that end this text, and nothing else",
        _ => "and no other words",
    };
    prompt.say(format!(
        "Answer with one JSON object, {around}. The object has these keys:

- summary: what the change does, and what matters most, in at most three sentences.
- findings: {}worst first, at most {}. Each has:
  - severity: {}.
  - title: the defect in one plain line, such as \"A retry charges the card again\".
  - body: the input or events, what goes wrong, and the evidence in the code. A few sentences of Markdown. Never quote a credential.
  - path, line, end_line: where to fix it, from the repository's root, numbered as after the change. Keep the range short. null if it has no place.
  - suggestion: the exact text that replaces those lines, with its indentation, if that is the whole fix. Else null.
{}- stop: null, unless a person has to decide before any fix makes sense. Then give kind and reason. The kinds: scope, \
architecture, acceptance, evidence or threat_model, if the work needs more of that than was agreed, and blocked if you \
could not do the review. Never answer with an empty list for code that you could not read.",
        if task.is_first() { "" } else { "the new ones, " },
        limits::REPORTED_FINDINGS,
        series(Severity::WORDS, "or"),
        if task.is_first() { "" } else { EARLIER },
    ));
    let open = task.findings(FindingState::Open);
    if !open.is_empty() {
        prompt.say(
            "Give every open finding an entry in earlier, after you have checked it against the code as it is now: fixed if \
             the defect is gone, open if it is not, withdrawn if it was never real. One that you leave out stays open. Do not \
             repeat it in findings. List a deferred finding only if it is fixed or was never real.",
        );
    }
    if open
        .iter()
        .any(|listed| listed.entry.waiting_dispute().is_some())
    {
        prompt.say("Weigh each dispute on its evidence, not on its confidence. Withdraw the finding if the author is right, and else say in the note why it stands.");
    }
    let mut example = json!({
        "summary": "What the change does, and what matters most.",
        "findings": [{
            "severity": "High", "title": "The defect in one line", "body": "When it happens, and what goes wrong.",
            "path": "src/example.rs", "line": 12, "end_line": 14, "suggestion": null,
        }],
        "stop": null,
    });
    if !task.is_first() {
        let earlier = open
            .first()
            .map(|listed| json!({"id": listed.entry.id, "state": "open", "note": "The evidence."}));
        example["findings"][0]["caused_by_correction"] = false.into();
        example["earlier"] = earlier.into_iter().collect();
    }
    match reader {
        Reader::Anyone => prompt.say(format!(
            "This shows the shape, and those lines. Leave them out only if your output is bound to a JSON schema.\n\n```json\n{example:#}\n```\n\n{}",
            task.scope_lines()
        )),
        _ => prompt.say(format!("This shows the shape:\n\n```json\n{example:#}\n```")),
    }
}
