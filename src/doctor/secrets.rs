//! Whether the secrets that the gate's jobs use exist. GitHub gives a missing one as the empty string.

use std::collections::BTreeSet;

use super::facts::{Facts, Settings};
use super::note::{Note, Unseen};
use super::roles::{self, Use};
use super::workflow::SecretUse;
use crate::model::words::series;
use crate::text::escape::code;

pub fn check(facts: &Facts) -> Vec<Note> {
    if !facts.setup.is_legible() {
        return Vec::new();
    }
    let mut notes = Vec::new();
    let mut judged = BTreeSet::new();
    for found in roles::uses(&facts.setup.workflows) {
        for secret in &found.job.secrets {
            let secret = with_alternatives(secret, &found.job.secrets);
            if judged.insert((secret.names.clone(), &found.job.environment)) {
                notes.push(judge(&facts.settings, found, &secret));
            }
        }
    }
    notes
}

/// A program that gets both a key and a subscription's token needs one of them.
fn with_alternatives(secret: &SecretUse, all: &[SecretUse]) -> SecretUse {
    let mut names = secret.names.clone();
    if let Some(program) = secret.program() {
        let logins = all
            .iter()
            .filter(|other| other.program().is_some_and(|its| its.name == program.name));
        names = logins.flat_map(|login| login.names.clone()).collect();
    }
    SecretUse {
        names,
        line: secret.line,
    }
}

fn judge(settings: &Settings, found: Use, secret: &SecretUse) -> Note {
    let environment = found.job.environment.as_ref();
    let computed = Err(Unseen::new(
        "the job's `environment` is an expression",
        "Look in Settings > Environments.",
    ));
    let mut stores = vec![&settings.repository_secrets, &settings.organization_secrets];
    if let Some(name) = environment {
        stores.push(settings.environment_secrets.get(name).unwrap_or(&computed));
    }

    let is_set = |name: &&String| {
        stores
            .iter()
            .copied()
            .flatten()
            .any(|names| names.contains(*name))
    };
    if let Some(name) = secret.names.iter().find(is_set) {
        return Note::fine(format!("The secret {} is set.", code(name)));
    }
    let names = series(secret.names.iter().map(|name| code(name)), "or");
    let note = match stores.iter().find_map(|store| store.as_ref().err()) {
        Some(unseen) => unseen.note(&format!("whether the secret {names} is set")),
        None => {
            let option = environment
                .map(|name| format!(" --env '{}'", name.replace('\'', r"'\''")))
                .unwrap_or_default();
            let command = format!(
                "gh secret set {}{option}",
                secret.names.first().map_or("", String::as_str)
            );
            let message = format!(
                "The job {} uses the secret {names}, which is not set.",
                found.job_name()
            );
            Note::problem(message, format!("Run {}.", code(&command)))
        }
    };
    note.at(&found.job.path, secret.line)
}
