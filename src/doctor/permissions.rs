//! Whether each job's token may do what the gate does with it.

use super::bots;
use super::facts::Facts;
use super::note::{Note, Unseen, or_fine};
use super::roles::{self, StepRole, Use};
use super::setup::Setup;
use super::workflow::{Access, Permissions, Scope};
use crate::agents::programs::PROGRAMS;
use crate::model::words::{regex, series};

struct Need {
    scope: Scope,
    access: Access,
    /// Completes "to".
    purpose: &'static str,
}

pub fn check(facts: &Facts) -> Vec<Note> {
    if !facts.setup.is_legible() {
        return Vec::new();
    }
    let mut notes: Vec<_> = roles::uses(&facts.setup.workflows)
        .filter_map(|found| judge(facts, found))
        .collect();
    notes.dedup();
    let repository = facts.settings.repository.as_ref();
    if facts.setup.config.archive.issues && repository.is_ok_and(|known| !known.has_issues) {
        notes.push(Note::problem(
            "Issues are turned off, so archived findings cannot be filed.",
            "Turn them on in Settings > General, or set `issues = false` under `[archive]` in the configuration.",
        ));
    }
    or_fine(notes, "Each job's token may do what the gate needs.")
}

fn needs(setup: &Setup, found: Use) -> Vec<Need> {
    let config = &setup.config;
    let is_gate = matches!(found.role, StepRole::Gate | StepRole::FixGate);
    if !is_gate && !found.step.script.contains(" --pr") {
        return Vec::new();
    }
    let has_input = |name| found.step.input(name).is_some();
    let reads_signals = bots::hosted(config).any(|bot| bot.status.or(bot.check).is_some());
    let hears_merges = found
        .workflow
        .triggers
        .iter()
        .any(|on| on.is("pull_request"));

    let mut needs = Vec::new();
    let mut need = |scope, access, purpose| {
        needs.push(Need {
            scope,
            access,
            purpose,
        })
    };
    if has_input("fix") && !has_input("push-token") {
        need(Scope::Contents, Access::Write, "push the fix");
    } else if is_gate && config.resolve_threads && setup.has_posted_gate() {
        need(Scope::Contents, Access::Write, "resolve threads");
    } else {
        need(Scope::Contents, Access::Read, "fetch the commits");
    }
    if is_gate {
        need(Scope::Statuses, Access::Write, "post the status");
        need(Scope::Checks, Access::Write, "post the check runs");
    } else if reads_signals {
        need(Scope::Statuses, Access::Read, "read a bot's status");
        need(Scope::Checks, Access::Read, "read a bot's check run");
    }
    if found.posts_reviews() {
        need(Scope::PullRequests, Access::Write, "post the review");
    } else if is_gate && found.step.input("comment") != Some("false") {
        need(Scope::PullRequests, Access::Write, "post the comment");
    } else {
        need(Scope::PullRequests, Access::Read, "read the pull request");
    }
    if is_gate && config.archive.issues && hears_merges {
        need(Scope::Issues, Access::Write, "file archived findings");
    }
    if has_input("dispatch") || has_input("dispatch-review") || has_input("dispatch-tests") {
        need(Scope::Actions, Access::Write, "start the next workflow");
    }
    for program in PROGRAMS {
        if let Some(scope) = program.permission.and_then(Scope::parse)
            && found
                .variable(program.secret)
                .is_some_and(roles::is_own_token)
        {
            need(scope, Access::Write, "ask the model");
        }
    }
    needs
}

fn judge(facts: &Facts, found: Use) -> Option<Note> {
    let needs = needs(facts.setup, found);
    if needs.is_empty() {
        return None;
    }
    let job = found.job_name();
    let all = spell(&Vec::from_iter(&needs), "");
    if let Some(token) = found.other_token() {
        let Some(asked) = asked_of_app(found, token) else {
            let fix = format!(
                "Check that it has {all}. An App's token can list them, as its `permission-` inputs."
            );
            let unseen = Unseen::new("it is not the job's own", fix);
            return Some(
                found.locate(unseen.note(&format!("what the token in the job {job} may do"))),
            );
        };
        return shortfall(found, &needs, &asked, |lacking| {
            format!(
                "Add {} to the inputs of the step that makes the token.",
                spell(lacking, "permission-")
            )
        });
    }
    let state_all = format!("Give the job `permissions` with {all}.");
    match (&found.job.permissions, &facts.settings.default_access) {
        (Some(stated), _) => shortfall(found, &needs, stated, |lacking| {
            format!("Set {} in these `permissions`.", spell(lacking, ""))
        }),
        (None, Ok(Access::Write)) => None,
        (None, Ok(_)) => {
            let restricted =
                Permissions::listing(found.job.line, [(Scope::Contents, Access::Read)]);
            shortfall(found, &needs, &restricted, |_| state_all)
        }
        (None, Err(unseen)) => {
            let note = Unseen::new(&unseen.why, state_all).note(&format!(
                "the default permissions, which the job {job} relies on"
            ));
            Some(note.at(&found.job.path, found.job.line))
        }
    }
}

fn shortfall(
    found: Use,
    needs: &[Need],
    granted: &Permissions,
    fix: impl FnOnce(&[&Need]) -> String,
) -> Option<Note> {
    let lacking: Vec<_> = needs
        .iter()
        .filter(|need| !granted.allows(need.scope, need.access))
        .collect();
    if lacking.is_empty() {
        return None;
    }
    let message = format!(
        "The job {} may not {}.",
        found.job_name(),
        series(lacking.iter().map(|need| need.purpose), "or")
    );
    Some(Note::problem(message, fix(&lacking)).at(&found.job.path, granted.line))
}

/// actions/create-github-app-token makes a token with just its `permission-` inputs, or fails.
fn asked_of_app(found: Use, token: &str) -> Option<Permissions> {
    let id = regex!(r"steps\.([\w-]+)\.outputs\.token")
        .captures(token)?
        .get(1)?
        .as_str();
    let maker = found
        .job
        .steps
        .iter()
        .find(|step| step.id.as_deref() == Some(id))?;
    let asked = |scope: &Scope| {
        Some((
            *scope,
            Access::parse(maker.input(&format!("permission-{scope}"))?)?,
        ))
    };
    let asked: Vec<_> = Scope::ALL.iter().filter_map(asked).collect();
    (!asked.is_empty()).then(|| Permissions::listing(maker.line, asked))
}

fn spell(needs: &[&Need], prefix: &str) -> String {
    series(
        needs
            .iter()
            .map(|need| format!("`{prefix}{}: {}`", need.scope, need.access)),
        "and",
    )
}
