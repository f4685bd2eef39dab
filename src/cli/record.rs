//! `review-gate record`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::options::{Options, Which};
use crate::formats::answer::Answer;
use crate::formats::saved::{Delivery, SavedReview};
use crate::model::words::some_of;
use crate::model::{Config, Key, Oid, PathKind, Plan, Status, file_name};
use crate::output::terminal;
use crate::pull::{self, Workspace};
use crate::review::deliver::record::{self, Recorded};
use crate::review::deliver::{Refused, post};
use crate::review::input::Input;
use crate::review::{due, task};
use crate::rules::GateReport;
use crate::system::{console, files};
use crate::text::untrusted;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    which: Which,
    /// The reviewer's answer, a panel's run folder, or what `review --output` saved; - is standard input
    file: PathBuf,
    /// The commit that the reviewer read [default: the one that the answer names, else HEAD]
    #[arg(long, value_name = "SHA")]
    commit: Option<String>,
    /// Post the review on the pull request, for a gate with `source = "posted"`
    #[arg(long, requires = "pr")]
    post: bool,
    #[command(flatten)]
    options: Options,
}

enum Given {
    Answer(Answer),
    /// By `review`, which has stamped it.
    Saved(SavedReview),
}

/// An answer, and what the gate knew when it came.
struct Bound {
    key: Key,
    was: Option<GateReport>,
    saved: SavedReview,
}

pub fn run(args: &Args) -> Result<u8> {
    record(args).or_else(|error| {
        let refused: Refused = error.downcast()?;
        let diagnostics = terminal::diagnostics(&refused.diagnostics, console::palette());
        console::print(&format!(
            "{diagnostics}Nothing was recorded: this {refused}\n"
        ));
        Ok(1)
    })
}

fn record(args: &Args) -> Result<u8> {
    let input = Input::read(&args.file)?;
    let mut workspace = args.options.wanted(None).open()?;
    // A broken configuration may be why the gate is unknown.
    if !workspace.opened.config.errors.is_empty() {
        return workspace.opened.examine(None, |_, _| Ok(2));
    }
    let spec = workspace.opened.spec(&args.which.gate)?;
    ensure!(
        spec.bot().is_none(),
        "{} is reviewed by a hosted bot, which posts its own reviews",
        spec.name
    );
    ensure!(
        args.post || spec.is_in_files(),
        "{} keeps its reviews on the pull request. Add --pr N --post",
        spec.name
    );
    let answer = match input.saved(spec)? {
        Some(saved) => Given::Saved(saved),
        None => Given::Answer(input.answer(spec)?),
    };
    if args.post {
        post::ensure_posted(spec)?;
        return post_it(args, &mut workspace, answer);
    }

    let local = workspace.checkout()?;
    let root = fs::canonicalize(&local.root)?;
    let source = fs::canonicalize(&args.file)
        .ok()
        .and_then(|file| Some(files::name(file.strip_prefix(&root).ok()?)));
    let (snapshot, mut dirty) = workspace.committed_work()?;
    let snapshot = snapshot.context("the branch is not checked out here. Check it out first")?;
    dirty.retain(|path| {
        source
            .as_ref()
            .is_none_or(|answer| !Path::new(path).starts_with(answer))
    });
    ensure!(
        dirty.is_empty(),
        "a review is of committed work, and this is not committed: {}. Commit what is part of the change, and move the rest out of the repository",
        some_of(&dirty, 5)
    );
    let name = match &answer {
        Given::Answer(answer) => own_name(
            answer,
            &files::name(&args.file),
            source.as_deref(),
            &workspace.opened.config,
        ),
        Given::Saved(_) => None,
    };
    let draft = pull::draft(Some(&snapshot), true)?;
    let (hint, head) = (
        name.as_deref().and_then(Plan::of_path),
        &workspace.opened.info.head,
    );
    let Bound { key, was, saved } = bind(args, &workspace, draft.as_ref(), answer, hint, head)?;
    let Delivery::Review(review) = &saved.outcome else {
        return Ok(1);
    };
    let recorded = record::record(
        &workspace,
        snapshot,
        &key,
        was.as_ref(),
        review,
        name.as_deref(),
    )?;
    let warnings = terminal::diagnostics(
        &record::about(&recorded.gate, &recorded.path),
        console::palette(),
    );
    console::print(&(warnings + &recorded_line(&recorded)));
    Ok(0)
}

/// The file name that the answer keeps. A name such as `answer.md` would be every branch's.
fn own_name(
    answer: &Answer,
    path: &str,
    in_repository: Option<&str>,
    config: &Config,
) -> Option<String> {
    let name = file_name(path);
    let is_in_place =
        in_repository.is_some_and(|path| matches!(config.kind_of(path), PathKind::Review(_)));
    let is_meant = Plan::of_path(name).is_some() || answer.document.own_name().is_some();
    if is_in_place || answer.document.is_markdown() && name.ends_with(".md") && is_meant {
        return Some(name.into());
    }
    answer.document.own_name().map(Into::into)
}

fn bind(
    args: &Args,
    workspace: &Workspace,
    draft: Option<&crate::pull::Uncommitted>,
    answer: Given,
    hint: Option<Plan>,
    default: &Oid,
) -> Result<Bound> {
    let resolved = match (&workspace.local, &args.commit) {
        (Some(local), Some(name)) => local.first_of(&[name])?.map(|commit| commit.to_string()),
        _ => None,
    };
    let (spec, given) = (
        workspace.opened.spec(&args.which.gate)?,
        resolved.or(args.commit.clone()),
    );
    workspace.opened.examine(draft, |pr, report| {
        let key = due::key(spec, &report, args.which.plan.as_ref(), hint)?;
        let was = report.gate(&key).cloned();
        let bind = |declared_scope| {
            task::bind(
                pr,
                spec,
                was.as_ref(),
                declared_scope,
                given.as_deref(),
                default,
            )
        };
        let saved = match &answer {
            Given::Answer(answer) => {
                let scope = bind(&answer.declared_scope)?;
                SavedReview {
                    gate: key.gate.clone(),
                    outcome: Delivery::Review(answer.with_scope(&key, &scope)),
                    scope,
                }
            }
            Given::Saved(saved) => bind(&saved.scope).map(|_| saved.clone())?,
        };
        Ok(Bound { saved, key, was })
    })
}

fn post_it(args: &Args, workspace: &mut Workspace, answer: Given) -> Result<u8> {
    // What is checked out is what `prompt` showed.
    let shown = workspace.opened.heads.head.clone();
    workspace.leave_checkout()?;
    let Bound { key, saved, .. } = bind(args, workspace, None, answer, None, &shown)?;
    let link = workspace.link.as_mut().context("--post needs --pr")?;
    let Some(gate) = post::review(link, &mut workspace.opened, &saved)?.into_result()? else {
        console::print("The pull request has this review already.\n");
        return Ok(0);
    };
    let warnings = terminal::diagnostics(&gate.diagnostics, console::palette());
    console::print(&format!(
        "{warnings}Posted the review. {key} is {}.\n",
        gate.status
    ));
    Ok(0)
}

pub fn recorded_line(
    Recorded {
        path,
        gate,
        is_outside_sparse,
    }: &Recorded,
) -> String {
    let how = if gate.spec.signers().is_empty() {
        ""
    } else {
        " with a key in `signers`"
    };
    let path = untrusted::line(path);
    let sparse = if *is_outside_sparse {
        format!("It is outside the sparse checkout, so add it with: git add --sparse -- {path}\n")
    } else {
        String::new()
    };
    let is_rejection = gate.status == Status::ChangesRequested && !gate.spec.policy.keeps_ledger();
    let order = if is_rejection {
        "Commit it by itself, before any fix: only a later change answers it.\n"
    } else {
        ""
    };
    format!(
        "Recorded {path}. Once you commit it{how}, {} is {}.\n{order}{sparse}",
        gate.key, gate.status
    )
}
