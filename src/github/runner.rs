//! The Actions runner: inputs, outputs, the step summary and log annotations.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::event::Event;
pub use super::site::variable;
use crate::model::{DEFAULT_PATH, Gate, Oid, WorkflowRun};
use crate::output::checks::{self, Annotation, Weight};
use crate::output::{comment, json, json_v1};
use crate::rules::Report;
use crate::system::{console, files};
use crate::text::escape::Links;
use crate::text::untrusted;

/// A job's outputs may hold 1 MB, which GitHub counts in UTF-16.
const OUTPUT_BYTES: usize = 400_000;

pub struct Inputs {
    pub token: String,
    pub config: String,
    pub comment: bool,
    pub claim: bool,
    /// How many seconds to wait for a hosted bot.
    pub wait: u64,
    pub answer: Option<PathBuf>,
    pub gate: Option<Gate>,
    pub commit: Option<Oid>,
    pub claim_fix: bool,
    pub fix: Option<FixInputs>,
    /// The workflow to start if the loop goes on.
    pub dispatch: Option<String>,
    /// The one to start if a review is due.
    pub dispatch_review: Option<String>,
    /// The one to start if the tests are due. `None` after a push, which starts that by itself.
    pub dispatch_tests: Option<String>,
    pub event: Event,
}

/// What the job that delivers a fix is given. A job that died has left its part out.
pub struct FixInputs {
    pub proposal: PathBuf,
    pub sha256: Option<String>,
    pub tests: Option<PathBuf>,
    pub push_token: Option<String>,
}

impl Inputs {
    pub fn read() -> Result<Self> {
        let token = variable("INPUT_TOKEN")
            .context("the `token` input is empty. Leave it out, or pass ${{ github.token }}")?;
        let flag = |name| {
            input(name, "true or false", |text| {
                text.to_lowercase().parse().ok()
            })
        };
        let number = input("pr", "a pull request's number", |text| {
            text.parse::<u32>().ok()
        })?;
        let answer = variable("INPUT_ANSWER").map(PathBuf::from);
        let gate = input("gate", "a gate's name", Gate::parse)?;
        ensure!(
            answer.is_some() || gate.is_none(),
            "the `gate` input has no `answer` to go with. Give the path of the answer's file, even if it may be missing"
        );
        let fix = variable("INPUT_FIX").map(|path| FixInputs {
            proposal: path.into(),
            sha256: variable("INPUT_FIX-SHA256"),
            tests: variable("INPUT_FIX-TESTS").map(PathBuf::from),
            push_token: variable("INPUT_PUSH-TOKEN"),
        });
        let claim_fix = flag("claim-fix")?.unwrap_or(false);
        ensure!(
            !claim_fix || fix.is_none(),
            "`claim-fix` starts an attempt and `fix` ends one. Give each a job of its own"
        );
        let required = |name| {
            variable(name).with_context(|| {
                format!("{name} is not set. Outside a workflow, use `review-gate check`")
            })
        };
        let name = required("GITHUB_EVENT_NAME")?;
        let path = required("GITHUB_EVENT_PATH")?;
        let event = || {
            Event::parse(
                &name,
                &serde_json::from_slice(&std::fs::read(&path)?)?,
                number.map(Into::into),
            )
        };
        let config = variable("INPUT_CONFIG").map_or(DEFAULT_PATH.into(), |path| {
            path.trim_start_matches("./").into()
        });
        Ok(Self {
            token,
            config,
            comment: flag("comment")?.unwrap_or(true),
            claim: flag("claim")?.unwrap_or(false),
            wait: input("wait", "a number of seconds up to 21600", |text| {
                text.parse().ok().filter(|wait| *wait <= 21_600)
            })?
            .unwrap_or(0),
            answer,
            gate,
            commit: input("commit", "a commit's full sha", Oid::parse)?,
            claim_fix,
            fix,
            dispatch: variable("INPUT_DISPATCH"),
            dispatch_review: variable("INPUT_DISPATCH-REVIEW"),
            dispatch_tests: variable("INPUT_DISPATCH-TESTS")
                .filter(|_| ["workflow_dispatch", "issue_comment"].contains(&name.as_str())),
            event: event().with_context(|| format!("cannot use the {name} event"))?,
        })
    }
}

fn input<T>(name: &str, expected: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
    let value = variable(&format!("INPUT_{}", name.to_uppercase()));
    value
        .map(|text| parse(&text).with_context(|| format!("the `{name}` input must be {expected}")))
        .transpose()
}

/// The run that this job is part of.
pub fn current_run() -> Option<WorkflowRun> {
    let number = |name| variable(name)?.parse().ok();
    Some(WorkflowRun {
        id: number("GITHUB_RUN_ID")?,
        attempt: number("GITHUB_RUN_ATTEMPT").unwrap_or(1),
    })
}

fn append(file: &str, text: &str) -> Result<()> {
    let Some(path) = variable(file) else {
        return Ok(());
    };
    let written = OpenOptions::new()
        .append(true)
        .create(true)
        .open(path)
        .and_then(|mut file| file.write_all(console::concealed(text).as_bytes()));
    written.with_context(|| format!("cannot write to {file}"))
}

/// What this run hands out to later jobs.
pub struct Due<'a> {
    pub reviews: &'a [Gate],
    pub fix: bool,
    pub apply: bool,
}

pub fn publish(report: &Report, due: &Due, links: &Links) -> Result<()> {
    let &Due {
        reviews: due,
        fix,
        apply,
    } = due;
    let Report {
        status,
        blocked,
        head,
        ..
    } = report;
    let pr = report.number.unwrap_or_default();
    let whole = json::compact(&json_v1::Report::of(report));
    let output = if whole.len() <= OUTPUT_BYTES {
        whole.clone()
    } else {
        json::compact(&json_v1::Report::of(report).truncated())
    };
    let due = json::compact(&due);
    append(
        "GITHUB_OUTPUT",
        &format!(
            "status={status}\nblocked={blocked}\nhead={head}\npr={pr}\ndue={due}\nfix-due={fix}\napply-due={apply}\nreport={output}\n"
        ),
    )?;
    append("GITHUB_STEP_SUMMARY", &comment::summary(report, links))?;
    match report_folder() {
        Some((ours, theirs)) => {
            let name = format!("review-gate-report-{pr}.json");
            files::write(&ours.join(&name), console::concealed(&whole).as_bytes())?;
            append(
                "GITHUB_OUTPUT",
                &format!("report-file={}\n", theirs.join(name).display()),
            )
        }
        None => Ok(()),
    }
}

/// A folder outside the checkout, as this process sees it and as later steps do. The runner mounts a
/// container's home from its temporary folder, and rewrites an input that starts with that folder's
/// path. So `action.yml` passes the path after a prefix.
fn report_folder() -> Option<(PathBuf, PathBuf)> {
    let on_host = variable("INPUT_RUNNER-TEMP")
        .and_then(|input| Some(PathBuf::from(input.strip_prefix("host:")?)));
    match (variable("HOME"), on_host) {
        (Some(home), Some(temp)) if home.ends_with("/github/home") => {
            Some((home.into(), temp.join("_github_home")))
        }
        _ => {
            let beside_outputs =
                || Some(Path::new(&variable("GITHUB_OUTPUT")?).parent()?.join("."));
            let folder = std::path::absolute(
                variable("RUNNER_TEMP")
                    .map(PathBuf::from)
                    .or_else(beside_outputs)?,
            )
            .ok()?;
            Some((folder.clone(), folder))
        }
    }
}

/// For an event that concerns no pull request. A later job can then rely on `due` being a list.
pub fn publish_nothing() -> Result<()> {
    append("GITHUB_OUTPUT", "due=[]\nfix-due=false\napply-due=false\n")
}

/// For a run that ends in an error, so that no later step takes silence for a pass.
pub fn publish_failure(error: &anyhow::Error) {
    let cause = format!("{error:#}");
    log(Weight::Failure, &[], &cause);
    let _ = append(
        "GITHUB_OUTPUT",
        "blocked=true\ndue=[]\nfix-due=false\napply-due=false\n",
    );
    let _ = append(
        "GITHUB_STEP_SUMMARY",
        &format!(
            "\n### review-gate failed\n\n{}",
            crate::text::escape::fenced(&cause, 4_000)
        ),
    );
}

/// What the check runs would have shown. A step shows ten of each level.
pub fn annotate(report: &Report) {
    let of_gates = report
        .gates
        .iter()
        .flat_map(|gate| checks::annotations(gate, report));
    let all: Vec<_> = report
        .diagnostics
        .iter()
        .filter_map(Annotation::of)
        .chain(of_gates)
        .collect();
    log_annotations(&all);
}

/// Adds to the job's summary, if there is one.
pub fn summarize(markdown: &str) -> Result<()> {
    append("GITHUB_STEP_SUMMARY", markdown)
}

pub fn log_annotations(all: &[Annotation]) {
    for level in Weight::ALL {
        for found in all.iter().filter(|found| found.level == *level).take(10) {
            let line = found.lines.0.to_string();
            let end = found.lines.1.to_string();
            log(
                *level,
                &[
                    ("file", &found.path),
                    ("line", &line),
                    ("endLine", &end),
                    ("title", &found.title),
                ],
                &found.message,
            );
        }
    }
}

pub fn warn(message: &str) {
    log(Weight::Warning, &[], message);
}

fn log(level: Weight, properties: &[(&str, &str)], message: &str) {
    let data = |text: &str| untrusted::line(text).replace('%', "%25");
    let property = |(name, value): &(&str, &str)| {
        format!(
            "{name}={}",
            data(value).replace(':', "%3A").replace(',', "%2C")
        )
    };
    let properties = properties
        .iter()
        .map(property)
        .collect::<Vec<_>>()
        .join(",");
    let command = format!(
        "{} {properties}",
        if level == Weight::Failure {
            "error"
        } else {
            level.word()
        }
    );
    console::workflow_command(&format!("::{}::{}\n", command.trim_end(), data(message)));
}
