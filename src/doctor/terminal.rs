//! A diagnosis of the set-up, for a terminal.

use super::diagnosis::{Check, Diagnosis};
use super::note::{Note, Outcome};
use crate::model::words::count;
use crate::output::Palette;
use crate::text::columns;
use crate::text::escape::code;
use crate::text::untrusted::line;

/// What needs attention comes last, where a terminal leaves it in view.
pub fn text(diagnosis: &Diagnosis, palette: Palette) -> String {
    let mut text = match &diagnosis.branch {
        Some(branch) => format!("Checking the files on {}.\n", code(branch)),
        None => "Checking the files in the work tree.\n".into(),
    };
    if diagnosis.count(Outcome::Fine) > 0 {
        text.push('\n');
    }
    for outcome in Outcome::ALL {
        for (check, note) in diagnosis.with(*outcome) {
            text += &entry(*check, note, palette);
        }
    }
    let is_fine = diagnosis.outcome() == Outcome::Fine;
    format!(
        "{text}\n{}\n",
        palette.verdict(is_fine, &summary(diagnosis))
    )
}

fn entry(check: Check, note: &Note, palette: Palette) -> String {
    let is_fine = note.outcome == Outcome::Fine;
    let label = palette.verdict(is_fine, &columns::left(note.outcome.word(), 7));
    let mut text = format!("{label}  {check}: {}\n", line(&note.message));
    if let Some(path) = &note.path {
        let number = note.line.map(|number| format!(":{number}"));
        text += &format!("     at  {}{}\n", line(path), number.unwrap_or_default());
    }
    match &note.fix {
        Some(fix) => format!("\n{text}    fix  {}\n", line(fix)),
        None => text,
    }
}

fn summary(diagnosis: &Diagnosis) -> String {
    let counted = |outcome, noun| {
        let number = diagnosis.count(outcome);
        (number > 0).then(|| count(number, noun))
    };
    let problems = counted(Outcome::Problem, "problem");
    let unseen = counted(Outcome::Unseen, "thing");
    match (problems, unseen) {
        (Some(problems), Some(unseen)) => format!("{problems}, and {unseen} could not be seen."),
        (Some(problems), None) => format!("{problems}."),
        (None, Some(unseen)) => {
            format!("Incomplete: {unseen} could not be seen. The rest shows no problem.")
        }
        (None, None) => match counted(Outcome::Warning, "warning") {
            Some(warnings) => format!("No problem, and {warnings}."),
            None => "Every check is fine.".into(),
        },
    }
}
