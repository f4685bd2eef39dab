//! Whether the default branch requires the gate's status, and from the App that posts it.

use super::roles::StepRole;
use super::{Facts, Note, RequiredStatus, Settings};
use crate::model::STATUS_NAME;
use crate::text::escape::code;

const WHERE: &str = "In Settings > Rules > Rulesets, or Settings > Branches,";

fn all_required(settings: &Settings) -> impl Iterator<Item = &RequiredStatus> {
    settings
        .protections()
        .into_iter()
        .flatten()
        .flat_map(|protection| &protection.required)
}

fn ours(settings: &Settings) -> impl Iterator<Item = &RequiredStatus> {
    all_required(settings).filter(|status| status.name.eq_ignore_ascii_case(STATUS_NAME))
}

fn unseen(settings: &Settings, what: &str) -> Option<Note> {
    settings
        .protections()
        .into_iter()
        .find_map(|seen| seen.as_ref().err())
        .map(|unseen| unseen.note(what))
}

pub fn required(settings: &Settings) -> Vec<Note> {
    let branch = settings
        .repository
        .as_ref()
        .map_or("the default branch".into(), |known| {
            code(&known.default_branch)
        });
    if ours(settings).next().is_some() {
        return vec![Note::fine(format!(
            "{branch} requires the status `{STATUS_NAME}`."
        ))];
    }
    if let Some(note) = unseen(
        settings,
        &format!("whether {branch} requires the status `{STATUS_NAME}`"),
    ) {
        return vec![note];
    }
    let message = format!(
        "{branch} does not require the status `{STATUS_NAME}`, so a blocked pull request can merge."
    );
    let is_lookalike = |status: &&RequiredStatus| {
        status.name == "evaluate" || status.name.starts_with(STATUS_NAME)
    };
    let fix = if settings
        .rulesets
        .as_ref()
        .is_ok_and(|rules| rules.is_unavailable)
    {
        "On this plan, a private repository cannot require one. Upgrade the plan, or make the repository public.".into()
    } else if let Some(lookalike) = all_required(settings).find(is_lookalike) {
        format!(
            "{WHERE} require `{STATUS_NAME}` in place of {}, which is not the verdict.",
            code(&lookalike.name)
        )
    } else {
        format!(
            "{WHERE} require the status check `{STATUS_NAME}` for {branch}, and choose its source."
        )
    };
    vec![Note::problem(message, fix)]
}

pub fn source(facts: &Facts) -> Vec<Note> {
    let settings = &facts.settings;
    let own_tokens: Vec<_> = facts
        .setup
        .uses(StepRole::Gate)
        .map(|gate| gate.other_token().is_none())
        .collect();
    let (as_actions, as_other) = (own_tokens.contains(&true), own_tokens.contains(&false));
    let poster = if as_other {
        "the App whose token the action gets"
    } else {
        "GitHub Actions"
    };
    let pin = format!("{WHERE} set the source of the required check `{STATUS_NAME}` to {poster}.");

    let apps: Vec<_> = ours(settings).filter_map(|status| status.app).collect();
    let name = |app: u64| {
        if app == settings.actions_app {
            "GitHub Actions".into()
        } else {
            format!("the App {app}")
        }
    };
    // Every rule must be met, so one wrong source is enough to block.
    let is_never_met = |app: &&u64| {
        if **app == settings.actions_app {
            as_other && !as_actions
        } else {
            as_actions && !as_other
        }
    };
    let note = if let Some(app) = apps.iter().find(is_never_met) {
        let message = format!(
            "Only a status from {} counts, but the gate posts as {poster}. Nothing can merge.",
            name(*app)
        );
        Some(Note::problem(message, pin))
    } else if let Some(app) = apps.first() {
        Some(Note::fine(format!(
            "Only a status from {} counts.",
            name(*app)
        )))
    } else if let Some(note) = unseen(settings, "whose status counts") {
        Some(note)
    } else {
        let message = "The status counts from any source, so anyone with write access can post a pass by hand.";
        ours(settings).next().map(|_| Note::problem(message, pin))
    };
    Vec::from_iter(note)
}
