//! `review-gate check`.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::options::Options;
use crate::action::POLL_SECONDS;
use crate::model::words::{series, some_of};
use crate::model::{Code, Diagnostic, PathKind};
use crate::output::{comment, json, json_v1, terminal, wording};
use crate::pull::{self, Link, Workspace};
use crate::rules::Report;
use crate::system::console;
use crate::text::untrusted;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    judged: Judged,
    /// `markdown` is the pull request's comment
    #[arg(long, value_enum, default_value_t = Style::Text)]
    format: Style,
}

/// What `check` and `brief` judge.
#[derive(clap::Args)]
pub struct Judged {
    #[command(flatten)]
    options: Options,
    /// The commit to judge [default: HEAD, and uncommitted work as one more commit]
    #[arg(long, value_name = "REV")]
    head: Option<String>,
    /// Judge the pull request as it is pushed, once no review or fix is due or running, or after this long
    #[arg(long, value_name = "SECONDS", requires = "pr", conflicts_with = "head", num_args = 0..=1, default_missing_value = "3600")]
    wait: Option<u32>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Style {
    Text,
    Json,
    Markdown,
}

pub fn run(args: &Args) -> Result<u8> {
    let (workspace, mut report) = args.judged.report()?;
    report.diagnostics.extend(git_ignored(&workspace, &report)?);
    console::print(&match args.format {
        Style::Text => terminal::report(&report, console::palette()),
        Style::Json => json::pretty(&json_v1::Report::of(&report)),
        Style::Markdown => comment::comment(&report, &workspace.links()),
    });
    if let (Some(error), true) = (report.failure(), report.blocked) {
        let place = wording::position(error)
            .map(|place| format!("{place}: "))
            .unwrap_or_default();
        console::complain(&format!(
            "error: {place}{}. {}\n",
            error.message.trim_end_matches('.'),
            error.help
        ));
    }
    Ok(report.exit_code())
}

impl Judged {
    pub fn report(&self) -> Result<(Workspace, Report)> {
        let Some(seconds) = self.wait else {
            let workspace = self.options.wanted(self.head.as_deref()).open()?;
            let report = with_uncommitted_work(&workspace)?;
            return Ok((workspace, report));
        };
        let deadline = Instant::now() + Duration::from_secs(seconds.into());
        loop {
            let mut workspace = self.options.wanted(None).open()?;
            let local_head = workspace.opened.heads.head.clone();
            workspace.leave_checkout()?;
            let report = workspace.opened.evaluate(None)?;
            if local_head != report.head {
                console::complain(
                    "warning: the checkout is not at the pull request's head, which is what is judged\n",
                );
            }
            let reviews =
                report
                    .gates
                    .iter()
                    .filter(|gate| gate.is_awaited())
                    .map(|gate| match gate.spec.runs_tests() {
                        true => "the tests".into(),
                        false => format!("the review of {}", gate.key),
                    });
            let awaited: Vec<_> = reviews
                .chain(report.is_being_fixed().then(|| "the fixer".into()))
                .collect();
            if awaited.is_empty()
                || !wait_for_change(workspace.leave_checkout()?, &awaited, deadline)?
            {
                return Ok((workspace, report));
            }
        }
    }
}

pub(super) fn with_uncommitted_work(workspace: &Workspace) -> Result<Report> {
    let snapshot = workspace.snapshot()?;
    let draft = pull::draft(snapshot.as_ref(), false)?;
    if let (Some(snapshot), Some(_)) = (&snapshot, &draft) {
        let mut paths: Vec<_> = snapshot
            .changes()?
            .into_iter()
            .map(|change| change.path)
            .collect();
        paths.retain(|path| workspace.opened.config.is_work(path));
        if !paths.is_empty() {
            let paths = untrusted::line(&some_of(&paths, 5));
            console::complain(&format!(
                "note: this counts as committed, unless you pass `--head HEAD`: {paths}\n"
            ));
        }
    }
    workspace.opened.evaluate(draft.as_ref())
}

/// False if the time ran out first.
fn wait_for_change(link: &mut Link, awaited: &[String], deadline: Instant) -> Result<bool> {
    let awaited = series(awaited, "and");
    console::complain(&format!("Waiting for {awaited}.\n"));
    while Instant::now() < deadline {
        link.client.site.retry.pause(POLL_SECONDS);
        if link.poll()? {
            return Ok(true);
        }
    }
    console::complain(&format!(
        "warning: the time is up, and it still waits for {awaited}. Look at the pull request's checks\n"
    ));
    Ok(false)
}

fn git_ignored(workspace: &Workspace, report: &Report) -> Result<Option<Diagnostic>> {
    let has_reviews = report
        .gates
        .iter()
        .any(|gate| gate.details.latest_file.is_some());
    let (Some(local), true) = (
        &workspace.local,
        workspace.is_checked_out && report.evaluated && !has_reviews,
    ) else {
        return Ok(None);
    };
    let config = &workspace.opened.config;
    let ignored = local.ignored(&config.artifact_roots())?;
    let newest = ignored
        .iter()
        .rev()
        .find_map(|path| match config.kind_of(path) {
            PathKind::Review(key) => Some((key.gate, path.as_str())),
            PathKind::Run { gate, folder, name } if !name.is_empty() => Some((gate, folder)),
            _ => None,
        });
    Ok(newest.map(|(gate, path)| {
        let warning = Diagnostic::warning(
            Code::GitIgnored,
            "git ignores this review, so the gate cannot see it",
        );
        warning.in_file(path).help(format!(
            "Bring it into git with `review-gate record --gate {gate} PATH`."
        ))
    }))
}
