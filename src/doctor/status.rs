//! Whether the default branch requires the gate's status, and from the App that posts it.

use super::facts::{Facts, RequiredStatus, Settings};
use super::note::Note;
use super::roles::StepRole;
use crate::model::STATUS_NAME;
use crate::text::escape::code;

const WHERE: &str = "Settings > Rules > Rulesets, or Settings > Branches";

/// The rules that require the gate's status.
pub fn ours(settings: &Settings) -> impl Iterator<Item = &RequiredStatus> {
    let required = settings.required_statuses();
    required.filter(|status| status.name.eq_ignore_ascii_case(STATUS_NAME))
}

fn unseen(settings: &Settings, what: &str) -> Option<Note> {
    settings
        .protections()
        .into_iter()
        .find_map(|seen| seen.as_ref().err())
        .map(|unseen| unseen.note(what))
}

pub fn required(settings: &Settings) -> Vec<Note> {
    let branch = match &settings.repository {
        Ok(repository) => code(&repository.default_branch),
        Err(_) => "the default branch".into(),
    };
    let requires = format!("{branch} requires the status `{STATUS_NAME}`");
    if ours(settings).next().is_some() {
        return vec![Note::fine(format!("{requires}."))];
    }
    if let Some(note) = unseen(settings, &format!("whether {requires}")) {
        return vec![note];
    }
    let message = format!(
        "{branch} does not require the status `{STATUS_NAME}`, so a blocked pull request can merge."
    );
    vec![Note::problem(message, how_to_require(settings, &branch))]
}

fn how_to_require(settings: &Settings, branch: &str) -> String {
    if settings
        .rulesets
        .as_ref()
        .is_ok_and(|rules| rules.is_unavailable)
    {
        return "On this plan, a private repository cannot require one. Upgrade the plan, or make the repository public.".into();
    }
    let mut names = settings.required_statuses().map(|status| &status.name);
    if let Some(lookalike) = names.find(|name| *name == "evaluate" || name.starts_with(STATUS_NAME))
    {
        let lookalike = code(lookalike);
        return format!(
            "In {WHERE}, require `{STATUS_NAME}` in place of {lookalike}, which is not the verdict."
        );
    }
    format!(
        "Run `review-gate doctor --fix`. Or in {WHERE}, require the status check `{STATUS_NAME}` for {branch}, and choose its source."
    )
}

pub fn source(facts: &Facts) -> Vec<Note> {
    let settings = &facts.settings;
    let gates = || facts.setup.uses(StepRole::Gate);
    let posts_as_actions = gates().any(|gate| gate.other_token().is_none());
    let posts_as_other = gates().any(|gate| gate.other_token().is_some());
    let poster = if posts_as_other {
        "the App whose token the action gets"
    } else {
        "GitHub Actions"
    };
    let pin =
        format!("In {WHERE}, set the source of the required check `{STATUS_NAME}` to {poster}.");
    let name = |app: u64| {
        if app == settings.actions_app {
            "GitHub Actions".into()
        } else {
            format!("the App {app}")
        }
    };
    let is_never_met = |app: &u64| {
        if *app == settings.actions_app {
            posts_as_other && !posts_as_actions
        } else {
            posts_as_actions && !posts_as_other
        }
    };

    let apps = || ours(settings).filter_map(|status| status.app);
    // Every rule must be met, so one wrong source is enough to block.
    if let Some(app) = apps().find(is_never_met) {
        let message = format!(
            "Only a status from {} counts, but the gate posts as {poster}. Nothing can merge.",
            name(app)
        );
        return vec![Note::problem(message, pin)];
    }
    if let Some(app) = apps().next() {
        return vec![Note::fine(format!(
            "Only a status from {} counts.",
            name(app)
        ))];
    }
    if let Some(note) = unseen(settings, "whose status counts") {
        return vec![note];
    }
    if ours(settings).next().is_none() {
        return Vec::new();
    }
    let message =
        "The status counts from any source, so anyone with write access can post a pass by hand.";
    let shortcut = if posts_as_other {
        ""
    } else {
        " Or run `review-gate doctor --fix`."
    };
    vec![Note::problem(message, pin + shortcut)]
}
