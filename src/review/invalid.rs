//! Answers that stayed invalid. One may name a defect, so each later review is shown them, until one is whole.
//!
//! On a pull request they are in the markers. On a laptop they are in a file under the git directory.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::renamed::Former;
use crate::history::PullRequestFacts;
use crate::model::{Digest, Gate, InvalidAnswer, limits};
use crate::pull::Workspace;
use crate::sources::posted;
use crate::system::{console, files};
use crate::text::{secret, untrusted};

/// Those on the pull request that no whole review has been shown.
pub fn posted(pr: &PullRequestFacts, gate: &Gate) -> Vec<InvalidAnswer> {
    let mut waiting = Vec::new();
    for saved in posted::saved_for(pr.info.reviews(), pr.config, gate) {
        if saved.outcome.is_ok() && saved.scope.failure().is_none() {
            waiting.clear();
        }
        add(&mut waiting, &saved.scope.invalid_answers);
    }
    waiting
}

pub fn add(all: &mut Vec<InvalidAnswer>, more: &[InvalidAnswer]) {
    for answer in more {
        if all.iter().all(|known| known.text != answer.text) {
            all.push(answer.clone());
        }
    }
}

/// Without credentials, and short enough for a marker. A short answer leaves its room to the longer ones.
pub fn redact_and_truncate(mut answers: Vec<InvalidAnswer>) -> Vec<InvalidAnswer> {
    let safe = |text: &str| console::concealed(&secret::mask(text));
    answers.sort_by_key(|answer| answer.text.len());
    let mut room = limits::INVALID_ANSWER_BYTES;
    let count = answers.len();
    for (index, answer) in answers.iter_mut().enumerate() {
        let mut text = safe(&answer.text);
        let share = room / (count - index);
        let end = (0..=share.min(text.len())).rfind(|end| text.is_char_boundary(*end));
        text.truncate(end.unwrap_or(0));
        room -= text.len();
        answer.text = text;
        answer.why = untrusted::cut(&untrusted::line(&safe(&answer.why)), 300);
    }
    answers
}

/// Those of one gate on the branch that is checked out.
pub struct OnLaptop(Option<PathBuf>);

/// It is stored, so its keys can never change.
#[derive(Serialize, Deserialize)]
enum Versioned {
    #[serde(rename = "review-gate-invalid-answers-v1")]
    V1(Vec<InvalidAnswer>),
}

impl OnLaptop {
    pub fn of(workspace: &Workspace, gate: &Gate) -> Result<Self> {
        let (Some(local), true) = (&workspace.local, workspace.is_checked_out) else {
            return Ok(Self(None));
        };
        let file_of = |branch: &str| {
            let name = Digest::of([branch, &gate.to_string()]).hex(32);
            local
                .git_dir
                .join(format!("review-gate/invalid-{name}.json"))
        };
        let head = workspace.opened.info.head.as_str();
        let file = file_of(workspace.branch.as_deref().unwrap_or(head));
        // A copy would come back each time that a whole review has removed it.
        if let Some(former) = Former::find(workspace, file_of)?
            && !former.is_shared
        {
            former.bring_to(&file)?;
        }
        Ok(Self(Some(file)))
    }

    /// Keeps `new` after those that wait already.
    pub fn append(&self, new: Vec<InvalidAnswer>) -> Result<()> {
        let mut waiting = self.read()?;
        add(&mut waiting, &redact_and_truncate(new));
        self.write(waiting)
    }

    pub fn read(&self) -> Result<Vec<InvalidAnswer>> {
        let Some(file) = self.0.as_ref().filter(|file| file.exists()) else {
            return Ok(Vec::new());
        };
        let Versioned::V1(answers) = serde_json::from_slice(&std::fs::read(file)?)
            .with_context(|| format!("cannot read {}. Delete it to go on", file.display()))?;
        Ok(answers)
    }

    pub fn write(&self, answers: Vec<InvalidAnswer>) -> Result<()> {
        let Some(file) = &self.0 else {
            return Ok(());
        };
        if !answers.is_empty() {
            return files::write(file, &serde_json::to_vec(&Versioned::V1(answers))?);
        }
        if file.exists() {
            std::fs::remove_file(file)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stored_form_stays() {
        let stored = r#"{"review-gate-invalid-answers-v1":[{"text":"Broken","why":"no JSON"}]}"#;
        let read: Versioned = serde_json::from_str(stored).unwrap();
        assert_eq!(serde_json::to_string(&read).unwrap(), stored);
    }

    #[test]
    fn a_long_answer_takes_no_room_from_a_short_one() {
        let answer = |text: String| InvalidAnswer {
            text,
            why: String::new(),
        };
        let kept = redact_and_truncate(vec![answer("é ".repeat(50_000)), answer("Broken".into())]);
        assert_eq!(kept[0].text, "Broken");
        assert!((19_000..limits::INVALID_ANSWER_BYTES).contains(&kept[1].text.len()));
    }
}
