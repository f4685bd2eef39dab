//! Whether each job's token may do what the gate does with it.

use super::note::or_fine;
use super::roles::{self, StepRole, Use};
use super::{Facts, Note, Setup, Unseen, bots};
use crate::doctor::workflow::{Access, Permissions, Scope};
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
    if facts.setup.config.archive.issues
        && facts
            .settings
            .repository
            .as_ref()
            .is_ok_and(|known| !known.has_issues)
    {
        notes.push(Note::problem(
            "Issues are turned off, so archived findings cannot be filed.",
            "Turn them on in Settings > General, or set `issues = false` under `[archive]` in the configuration.",
        ));
    }
    or_fine(notes, "Each job's token may do what the gate needs.")
}

fn needs(setup: &Setup, found: Use) -> Vec<Need> {
    let (config, is_gate) = (
        &setup.config,
        matches!(found.role, StepRole::Gate | StepRole::FixGate),
    );
    if !is_gate && !found.step.script.contains(" --pr") {
        return Vec::new();
    }
    let files_issues = is_gate
        && config.archive.issues
        && found
            .workflow
            .triggers
            .iter()
            .any(|on| on.is("pull_request"));
    let resolves = is_gate && config.resolve_threads && setup.has_posted_gate();
    let comments = is_gate && found.step.input("comment") != Some("false");
    let reads_signals = bots::hosted(config).any(|bot| bot.status.or(bot.check).is_some());
    // Of those that apply to one scope, the first is the greatest.
    let table = [
        (
            found.step.input("fix").is_some() && found.step.input("push-token").is_none(),
            Scope::Contents,
            Access::Write,
            "push the fix",
        ),
        (resolves, Scope::Contents, Access::Write, "resolve threads"),
        (true, Scope::Contents, Access::Read, "fetch the commits"),
        (is_gate, Scope::Statuses, Access::Write, "post the status"),
        (
            reads_signals,
            Scope::Statuses,
            Access::Read,
            "read a bot's status",
        ),
        (is_gate, Scope::Checks, Access::Write, "post the check runs"),
        (
            reads_signals,
            Scope::Checks,
            Access::Read,
            "read a bot's check run",
        ),
        (
            found.posts_reviews(),
            Scope::PullRequests,
            Access::Write,
            "post the review",
        ),
        (
            comments,
            Scope::PullRequests,
            Access::Write,
            "post the comment",
        ),
        (
            true,
            Scope::PullRequests,
            Access::Read,
            "read the pull request",
        ),
        (
            files_issues,
            Scope::Issues,
            Access::Write,
            "file archived findings",
        ),
        (
            found.step.input("dispatch").is_some(),
            Scope::Actions,
            Access::Write,
            "start the next workflow",
        ),
    ];
    let applying = table.into_iter().filter(|(applies, ..)| *applies);
    let mut needs: Vec<_> = applying
        .map(|(_, scope, access, purpose)| Need {
            scope,
            access,
            purpose,
        })
        .collect();
    needs.dedup_by_key(|need| need.scope);
    needs
}

fn judge(facts: &Facts, found: Use) -> Option<Note> {
    let needs = needs(facts.setup, found);
    if needs.is_empty() {
        return None;
    }
    let (job, all) = (
        found.job_name(),
        spell(&needs.iter().collect::<Vec<_>>(), ""),
    );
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
