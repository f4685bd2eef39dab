//! A diagnosis of the set-up, for a terminal.

use crate::doctor::{Check, Diagnosis, Note, Outcome};
use crate::model::words::count;
use crate::output::Palette;
use crate::text::escape::code;
use crate::text::untrusted::line;

/// What needs attention comes last, where a terminal leaves it in view.
pub fn text(diagnosis: &Diagnosis, palette: Palette) -> String {
    let place = diagnosis
        .branch
        .as_ref()
        .map_or("in the work tree".into(), |branch| {
            format!("on {}", code(branch))
        });
    let mut text = format!("Checking the files {place}.\n");
    if diagnosis.count(Outcome::Fine) > 0 {
        text.push('\n');
    }
    for outcome in Outcome::ALL {
        for (check, note) in diagnosis
            .notes
            .iter()
            .filter(|(_, note)| note.outcome == *outcome)
        {
            text += &entry(*check, note, palette);
        }
    }
    format!(
        "{text}\n{}\n",
        palette.verdict(diagnosis.outcome() == Outcome::Fine, &summary(diagnosis))
    )
}

fn entry(check: Check, note: &Note, palette: Palette) -> String {
    let label = palette.verdict(
        note.outcome == Outcome::Fine,
        &crate::text::columns::left(note.outcome.word(), 7),
    );
    let mut text = format!("{label}  {check}: {}\n", line(&note.message));
    if let Some(path) = &note.path {
        text += &format!(
            "     at  {}{}\n",
            line(path),
            note.line
                .map(|number| format!(":{number}"))
                .unwrap_or_default()
        );
    }
    match &note.fix {
        Some(fix) => format!("\n{text}    fix  {}\n", line(fix)),
        None => text,
    }
}

fn summary(diagnosis: &Diagnosis) -> String {
    let warnings = diagnosis.count(Outcome::Warning);
    match (
        diagnosis.count(Outcome::Problem),
        diagnosis.count(Outcome::Unseen),
    ) {
        (0, 0) if warnings > 0 => format!("No problem, and {}.", count(warnings, "warning")),
        (0, 0) => "Every check is fine.".into(),
        (0, unseen) => format!(
            "Incomplete: {} could not be seen. The rest shows no problem.",
            count(unseen, "thing")
        ),
        (problems, 0) => format!("{}.", count(problems, "problem")),
        (problems, unseen) => {
            format!(
                "{}, and {} could not be seen.",
                count(problems, "problem"),
                count(unseen, "thing")
            )
        }
    }
}
