//! What a change's tests prove, for a terminal, a job's summary and a program.

use serde_json::{Value, json};

use super::Palette;
use super::checks::{Annotation, Weight};
use crate::model::words::{count, some_of};
use crate::model::{Loss, Proof, ProofFinding, ProofKind, Severity};
use crate::text::untrusted::{cut, line};
use crate::text::{columns, escape};

/// The rest are counted.
const SHOWN_FINDINGS: usize = 50;

/// `1,231`.
fn grouped(number: usize) -> String {
    match number {
        0..1_000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1_000), number % 1_000),
    }
}

fn agreeing(number: usize, one: &str, several: &str) -> String {
    let words = if number == 1 { one } else { several };
    format!("{} {words}", grouped(number))
}

pub fn headline(proof: &Proof) -> String {
    if !proof.has_report {
        let verb = if proof.passed > 0 { "passes" } else { "fails" };
        return format!(
            "The test command {verb}. It writes no report, so nothing is proven: have it write JUnit XML to {{report}}."
        );
    }
    let passed = agreeing(proof.passed, "test passes", "tests pass");
    let new = agreeing(proof.new, "is new", "are new");
    let rest = match (proof.new, proof.proven, proof.unloaded) {
        (0, ..) => "None is new, so nothing is proven about this change".into(),
        (1, 1, _) => format!("{new}, and it fails without this change"),
        (_, 1.., _) => {
            let proven = agreeing(proof.proven, "of those fails", "of those fail");
            format!("{new}, and {proven} without this change")
        }
        (_, 0, 0) => {
            format!("{new}, but nothing is proven: none was seen to fail without this change")
        }
        (_, 0, unloaded) => {
            let unloaded = grouped(unloaded);
            format!("{new}, but nothing is proven: {unloaded} cannot load without this change")
        }
    };
    format!("{passed}. {rest}.")
}

pub fn title(finding: &ProofFinding) -> String {
    let number = finding.tests.len();
    let pick = |one: &str, several: &str| match number {
        1 => format!("A {one}"),
        _ => format!("{} {several}", grouped(number)),
    };
    let loss = match finding.loss {
        Some(Loss::Skipped) => "now skipped",
        Some(Loss::Deselected) => "no longer run",
        Some(Loss::Removed) | None => "removed",
    };
    match finding.kind {
        ProofKind::Failing => pick("test fails", "tests fail") + " with this change",
        ProofKind::Silenced => {
            let tests = pick(
                "test that this change breaks is",
                "tests that this change breaks are",
            );
            format!("{tests} {loss}")
        }
        ProofKind::Dropped => format!("{} {loss}", pick("test is", "tests are")),
        ProofKind::Vacuous => pick("new test passes", "new tests pass") + " without this change",
        ProofKind::Flaky => pick("new test is flaky", "new tests are flaky"),
        ProofKind::Rewritten if finding.loss.is_some() => {
            pick(
                "test goes with the code that it",
                "tests go with the code that they",
            ) + " tested"
        }
        ProofKind::Rewritten => {
            let verb = if number == 1 { "expects" } else { "expect" };
            format!(
                "This change alters what {} {verb}",
                count(number, "older test")
            )
        }
    }
}

/// What the author is to do.
pub fn remedy(kind: ProofKind) -> &'static str {
    match kind {
        ProofKind::Failing => {
            "Mend the code. If the new behaviour is meant, change the test to expect it."
        }
        ProofKind::Silenced => {
            "Let the test run again, and mend the code. If the new behaviour is meant, change the test to expect it."
        }
        ProofKind::Dropped => "Let the test run again, or say why it is no longer needed.",
        ProofKind::Vacuous => "If this change alters behaviour, add a test that fails without it.",
        ProofKind::Flaky => "Make the test give the same result on each run, and on its own.",
        ProofKind::Rewritten => "Check that the old behaviour was meant to change.",
    }
}

pub fn names(tests: &[String]) -> String {
    let names: Vec<_> = tests.iter().map(|name| cut(&line(name), 100)).collect();
    some_of(&names, 3)
}

fn place(finding: &ProofFinding) -> String {
    let path = line(finding.path.as_deref().unwrap_or_default());
    match finding.line {
        Some(number) => format!("{path}:{number}"),
        None => path,
    }
}

/// What blocks nothing, and is worth knowing.
pub fn notes(proof: &Proof) -> Vec<String> {
    let mut notes = Vec::new();
    for (tests, what) in [
        (&proof.failing_anyway, "Failing on the base too"),
        (&proof.unsteady, "Flaky, and so no evidence"),
    ] {
        if !tests.is_empty() {
            notes.push(format!("{what}: {}.", names(tests)));
        }
    }
    notes
}

fn left_out(proof: &Proof) -> Option<String> {
    let more = proof.findings.len().checked_sub(SHOWN_FINDINGS + 1)? + 1;
    Some(format!("And {more} more, which `--format json` lists."))
}

pub fn terminal(proof: &Proof, palette: Palette) -> String {
    let mut lines = vec![palette.verdict(!proof.blocks(), &headline(proof))];
    let shown = &proof.findings[..proof.findings.len().min(SHOWN_FINDINGS)];
    let widest = |cell: fn(&ProofFinding) -> String| {
        let widths = shown.iter().map(|finding| columns::width(&cell(finding)));
        widths.max().unwrap_or_default()
    };
    let severities = widest(|finding| finding.kind.severity().to_string());
    let titles = widest(title);
    let places = widest(place);
    let indent = " ".repeat(severities + 2);
    for finding in shown {
        lines.push(format!(
            "{}  {}  {}  {}",
            columns::left(finding.kind.severity().word(), severities),
            columns::left(&title(finding), titles),
            columns::left(&place(finding), places),
            names(&finding.tests)
        ));
        if let Some(failure) = &finding.failure {
            lines.push(format!("{indent}{}", cut(&line(gist(failure)), 200)));
        }
    }
    lines.extend(left_out(proof));
    lines.extend(notes(proof));
    if let Some(worst) = proof.findings.first().filter(|_| proof.blocks()) {
        lines.push(format!("Next, the author: {}", remedy(worst.kind)));
    }
    lines.join("\n") + "\n"
}

pub fn markdown(proof: &Proof) -> String {
    let verdict = if proof.blocks() { "blocked" } else { "passed" };
    let mut blocks = vec![
        format!("### review-gate test: {verdict}"),
        escape::text(&headline(proof)),
    ];
    for finding in proof.findings.iter().take(SHOWN_FINDINGS) {
        let severity = finding.kind.severity();
        let mut text = format!("**{severity}** {}: ", title(finding));
        text += &escape::code(&names(&finding.tests));
        if finding.path.is_some() {
            text += &format!(" in {}", escape::code(&place(finding)));
        }
        blocks.push(format!("{text}. {}", remedy(finding.kind)));
        blocks.extend(finding.failure.iter().map(|it| escape::fenced(it, 500)));
    }
    blocks.extend(left_out(proof));
    blocks.extend(notes(proof).iter().map(|note| escape::text(note)));
    blocks.join("\n\n") + "\n"
}

/// Most runners start with the reason. Go's starts with the one word "Failed".
fn gist(failure: &str) -> &str {
    let first = failure.lines().next();
    first
        .filter(|it| it.trim().contains(' '))
        .unwrap_or(failure)
}

pub fn annotations(proof: &Proof) -> Vec<Annotation> {
    let annotation = |finding: &ProofFinding| {
        let line = finding.line.unwrap_or(1) as usize;
        Some(Annotation {
            path: finding.path.clone()?,
            lines: (line, line),
            level: match finding.kind.severity() {
                Severity::High => Weight::Failure,
                Severity::Medium => Weight::Warning,
                _ => Weight::Notice,
            },
            title: title(finding),
            message: format!("{}. {}", names(&finding.tests), remedy(finding.kind)),
        })
    };
    proof.findings.iter().filter_map(annotation).collect()
}

pub fn json(proof: &Proof) -> Value {
    let finding = |finding: &ProofFinding| {
        json!({
            "kind": finding.kind,
            "severity": finding.kind.severity(),
            "title": title(finding),
            "path": finding.path,
            "line": finding.line,
            "tests": finding.tests,
            "failure": finding.failure,
        })
    };
    json!({
        "blocked": proof.blocks(),
        "passed": proof.passed,
        "new": proof.new,
        "proven": proof.proven,
        "findings": Vec::from_iter(proof.findings.iter().map(finding)),
        "failing_on_base": proof.failing_anyway,
        "flaky": proof.unsteady,
    })
}

/// As a review in the findings format. Its titles name the tests, since a finding is known by its title.
pub fn as_findings(proof: &Proof) -> Value {
    let mut each = Vec::new();
    for finding in &proof.findings {
        let tests: Vec<_> = finding
            .tests
            .iter()
            .map(|name| cut(&line(name), 200))
            .collect();
        let mut body = remedy(finding.kind).to_owned();
        if tests.len() > 1 {
            body += &format!("\n\n{}", escape::fenced(&tests.join("\n"), 2_000));
        }
        if let Some(failure) = &finding.failure {
            body += &format!("\n\n{}", escape::fenced(failure, 500));
        }
        each.push(json!({
            "severity": finding.kind.severity(),
            "title": format!("{}: {}", title(finding), names(&finding.tests)),
            "body": body,
            "path": finding.path,
            "line": finding.line,
        }));
    }
    // The rest stand as one finding, so that it still blocks once all others are dismissed.
    if let Some(first) = proof.findings.get(SHOWN_FINDINGS) {
        each.truncate(SHOWN_FINDINGS);
        each.push(json!({
            "severity": first.kind.severity(),
            "title": format!("{} more findings about the tests", proof.findings.len() - SHOWN_FINDINGS),
            "body": "`review-gate test --format json` lists them all.",
        }));
    }
    let summary = [vec![headline(proof)], notes(proof)].concat().join(" ");
    json!({"summary": summary, "findings": each})
}
