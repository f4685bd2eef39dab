//! Whether each gate's reviewer can start: its program, and the variable with its key.

use super::facts::Facts;
use super::note::{Note, Unseen, or_fine};
use super::posters;
use super::roles::{StepRole, Use};
use super::setup::is_script;
use crate::agents::programs::{self, Program};
use crate::model::GateSpec;
use crate::model::words::{regex, series};
use crate::text::escape::code;

/// What a `command` usually starts with, and every GitHub-hosted runner has.
const ON_EVERY_RUNNER: [&str; 8] = [
    "bash", "sh", "env", "node", "npx", "python", "python3", "pipx",
];

enum Start<'a> {
    BuiltIn(&'static Program),
    /// A file of the repository.
    Script,
    Command(&'a str),
}

pub fn check(facts: &Facts) -> Vec<Note> {
    if !facts.setup.is_legible() {
        return Vec::new();
    }
    let gates = facts
        .setup
        .config
        .gates()
        .filter(|gate| gate.reviewing().is_some());
    gates.flat_map(|gate| check_gate(facts, gate)).collect()
}

fn check_gate(facts: &Facts, gate: &GateSpec) -> Vec<Note> {
    let is_posted = gate.is_posted();
    let serves = |step: &Use| match &step.option_values("--gate")[..] {
        [] => is_posted || !gate.reviewers().is_empty(),
        named => named.contains(&gate.name.to_string().as_str()),
    };
    let steps: Vec<_> = facts.setup.uses(StepRole::Review).filter(serves).collect();
    let mut notes = Vec::new();
    for step in &steps {
        let names = reviewers(gate, step.option_values("--reviewer"));
        if names.is_empty() {
            let message = format!(
                "The job {} reviews for {}, which has no `reviewer`.",
                step.job_name(),
                gate.name
            );
            let fix = format!(
                "Under `[gates.{}]`, set one, such as `reviewer = \"claude\"`.",
                gate.name
            );
            notes.push(step.locate(Note::problem(message, fix)));
        }
        notes.extend(names.iter().flat_map(|name| in_job(facts, *step, name)));
    }
    if !steps.is_empty() {
        let jobs = series(steps.iter().map(Use::job_name), "and");
        return or_fine(
            notes,
            format!("The job {jobs} can start the reviewer of {}.", gate.name),
        );
    }

    let names = reviewers(gate, Vec::new());
    let Some(first) = names.first() else {
        return notes;
    };
    if is_posted && posters::nobody_posts(facts.setup) {
        let key = gate.bot().map_or("reviewer", |_| "fallback");
        let message = format!(
            "{} has a `{key}`, but no workflow runs `review-gate review` for it.",
            gate.name
        );
        let program = programs::find(first).map_or("NAME", |program| program.name);
        let option = match gate.bot() {
            Some(bot) => format!("--source {bot} --fallback"),
            None => "--reviewer".into(),
        };
        return vec![Note::problem(
            message,
            format!("Delete the workflow, and run `review-gate init {option} {program}`."),
        )];
    }
    notes.extend(names.iter().filter_map(|name| on_this_machine(facts, name)));
    or_fine(
        notes,
        format!(
            "No workflow runs the reviewer of {}. This machine has its program.",
            gate.name
        ),
    )
}

/// `chosen` takes the place of the gate's `reviewer`.
fn reviewers<'a>(gate: &'a GateSpec, chosen: Vec<&'a str>) -> Vec<&'a str> {
    let Some(reviewing) = gate.reviewing() else {
        return chosen;
    };
    let mut names = chosen;
    if names.is_empty() {
        names.extend(reviewing.reviewers.iter().map(String::as_str));
        names.extend(reviewing.fallback.iter().map(String::as_str));
    }
    if let Some(synthesizer) = reviewing.synthesizer.as_deref()
        && !names.contains(&synthesizer)
    {
        names.push(synthesizer);
    }
    names
}

fn start<'a>(facts: &'a Facts, name: &str) -> Result<Start<'a>, Note> {
    let mut configured = facts.setup.config.reviewers.iter();
    let reviewer = configured.find(|reviewer| reviewer.name == name);
    match reviewer.and_then(|reviewer| reviewer.command.as_ref()?.first()) {
        Some(script) if is_script(script) => start_script(facts, name, script),
        Some(program) => Ok(Start::Command(program)),
        None => programs::find(name).map(Start::BuiltIn).ok_or_else(|| {
            let fix = "Correct `--reviewer`, or give it a `command` under `[reviewers]`.";
            Note::problem(format!("There is no reviewer {}.", code(name)), fix)
        }),
    }
}

fn start_script(facts: &Facts, name: &str, script: &str) -> Result<Start<'static>, Note> {
    let problem = |fault: &str, fix: &str| {
        let message = format!(
            "The reviewer {} starts {}, which is {fault}.",
            code(name),
            code(script)
        );
        Err(Note::problem(message, fix).at(&facts.setup.config.path, None))
    };
    match facts.setup.scripts.get(script) {
        Some(true) => Ok(Start::Script),
        Some(false) => {
            let command = code(&format!("chmod +x {script}"));
            problem(
                "not executable",
                &format!("Run {command}, and commit that."),
            )
        }
        None => problem("not there", "Commit that file, or correct the `command`."),
    }
}

fn on_this_machine(facts: &Facts, name: &str) -> Option<Note> {
    let (program, fix) = match start(facts, name) {
        Ok(Start::BuiltIn(program)) => (
            program.name,
            format!("Run `{}`.", program.install_command()),
        ),
        Ok(Start::Script) => return None,
        Ok(Start::Command(program)) => (program, "Install it, or correct the `command`.".into()),
        Err(note) => return Some(note),
    };
    let message = format!(
        "No workflow runs the reviewer {}, and {} is not on this machine's PATH.",
        code(name),
        code(program)
    );
    (!facts.installed.contains(program)).then(|| Note::problem(message, fix))
}

pub(super) fn in_job(facts: &Facts, step: Use, name: &str) -> Vec<Note> {
    let notes = match start(facts, name) {
        Ok(Start::BuiltIn(program)) => [uninstalled(step, program), keyless(step, program)],
        Ok(Start::Command(program)) => [unknown_command(step, program), None],
        Ok(Start::Script) => [None, None],
        Err(note) if note.path.is_some() => return vec![note],
        Err(note) => [Some(note), None],
    };
    notes
        .into_iter()
        .flatten()
        .map(|note| step.locate(note))
        .collect()
}

/// Whether a step up to this one names the program, as one that installs it would.
fn is_named_before(review: Use, program: &str) -> bool {
    let earlier = review
        .job
        .steps
        .iter()
        .take_while(|step| !std::ptr::eq(*step, review.step));
    let own = review.step.script.split("review-gate ").next();
    let mut texts = earlier
        .flat_map(|step| [step.uses.as_deref(), Some(&step.script)])
        .chain([own])
        .flatten();
    texts.any(|text| text.contains(program))
}

fn uninstalled(step: Use, program: &Program) -> Option<Note> {
    if is_named_before(step, program.name) {
        return None;
    }
    let job = step.job_name();
    let fix = format!(
        "Before this step, add `- run: {}`.",
        program.install_command()
    );
    let is_stock = step
        .job
        .runner
        .iter()
        .all(|label| regex!(r"^(?:ubuntu|macos|windows)-").is_match(label));
    let has_own_action = step.job.steps.iter().any(|step| {
        step.uses
            .as_ref()
            .is_some_and(|action| action.starts_with("./"))
    });
    Some(if is_stock && !step.job.has_container && !has_own_action {
        Note::problem(
            format!("The job {job} does not install {}.", program.title),
            fix,
        )
    } else {
        let why =
            "no step names it, but the runner, a container or an action of yours may bring it";
        Unseen::new(why, fix).note(&format!("whether the job {job} has {}", program.title))
    })
}

fn unknown_command(step: Use, program: &str) -> Option<Note> {
    let name = program.rsplit('/').next().unwrap_or(program);
    if ON_EVERY_RUNNER.contains(&name) || is_named_before(step, name) {
        return None;
    }
    let unseen = Unseen::new(
        "no step names it",
        "Unless the runner has it, install it in an earlier step.",
    );
    Some(unseen.note(&format!(
        "whether the job {} has {}",
        step.job_name(),
        code(program)
    )))
}

fn keyless(step: Use, program: &Program) -> Option<Note> {
    let key = program.secret;
    let title = program.title;
    if program
        .secrets()
        .any(|name| step.variable(name).is_some_and(|value| !value.is_empty()))
    {
        return None;
    }
    let fix = match program.permission {
        Some(permission) => format!(
            "In this step's `env`, add `{key}: ${{{{ github.token }}}}`, and give the job `{permission}: write`."
        ),
        None => format!("In this step's `env`, add `{key}: ${{{{ secrets.{key} }}}}`."),
    };
    // Such as CLAUDE_CODE_USE_BEDROCK: these programs have other ways to log in.
    let prefixes = [program.name.to_uppercase(), key.replace("_API_KEY", "")];
    let mut variables = step.step.variables.keys().chain(step.job.variables.keys());
    let is_other_login =
        |name: &&String| *name != key && prefixes.iter().any(|prefix| name.starts_with(prefix));
    if let Some(other) = variables.find(is_other_login) {
        let why = format!(
            "it gets no `{key}`, and {} may or may not do instead",
            code(other)
        );
        return Some(Unseen::new(why, fix).note(&format!("whether {title} can log in")));
    }
    let message = format!("The job {} gives {title} no key.", step.job_name());
    Some(Note::problem(message, fix))
}
