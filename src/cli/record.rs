//! `review-gate record`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::options::{Options, Which};
use crate::formats::answer::Answer;
use crate::formats::saved::SavedReview;
use crate::model::words::some_of;
use crate::model::{
    Config, GateSpec, Key, NoReview, NoReviewKind, Oid, PathKind, Plan, Status, file_name,
};
use crate::output::terminal;
use crate::pull::{self, Uncommitted, Workspace};
use crate::review::deliver::{post, record};
use crate::review::input::Input;
use crate::review::invalid::OnLaptop;
use crate::review::{due, place, task};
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
    /// By `review`, which has given it its scope.
    Saved(SavedReview),
}

/// An answer, and what the gate knew when it came.
struct Bound {
    key: Key,
    was: Option<GateReport>,
    saved: SavedReview,
}

pub fn run(args: &Args) -> Result<u8> {
    let input = Input::read(&args.file)?;
    let mut workspace = args.options.wanted(None).open()?;
    // A broken configuration may be why the gate is unknown.
    if !workspace.opened.config.errors.is_empty() {
        return workspace.opened.examine(None, |_, _| Ok(2));
    }
    let spec = workspace.opened.spec(&args.which.gate)?;
    ensure!(
        spec.bot().is_none() || spec.has_agent_behind_bot(),
        "{} is reviewed by a hosted bot, which posts its own reviews",
        spec.name
    );
    ensure!(
        args.post || spec.is_in_files(),
        "{} keeps its reviews on the pull request. Add --pr N --post",
        spec.name
    );
    let on_laptop = OnLaptop::of(&workspace, &spec.name)?;
    let given = match read(&input, spec)? {
        Ok(given) => given,
        Err(none) => {
            let code = refuse(&none);
            let scope = input.scope_of_failure(spec, &workspace.opened.info.head, &none);
            on_laptop
                .append(scope.invalid_answers)
                .context("the invalid answer is not kept for the next review")?;
            return Ok(code);
        }
    };
    // What `review` saved is no answer to `prompt`, which shows the invalid ones.
    let answers_prompt = matches!(given, Given::Answer(_));
    let code = if args.post {
        place::ensure_posted(spec)?;
        post_it(args, &mut workspace, given)?
    } else {
        write_it(args, &workspace, given)?
    };
    if code == 0 && answers_prompt {
        on_laptop.write(Vec::new())?;
    }
    Ok(code)
}

fn read(input: &Input, spec: &GateSpec) -> Result<Result<Given, NoReview>> {
    Ok(match input.saved(spec)? {
        Some(saved) => Ok(Given::Saved(saved)),
        None => input.answer(spec)?.map(Given::Answer),
    })
}

/// Says why nothing was recorded, and returns the exit code.
fn refuse(none: &NoReview) -> u8 {
    if none.kind == NoReviewKind::Known {
        console::print("The pull request has this review already.\n");
        return 0;
    }
    let diagnostics = terminal::diagnostics(&none.diagnostics, console::palette());
    let refusal = none.refusal();
    console::print(&format!(
        "{diagnostics}Nothing was recorded: this {refusal}\n"
    ));
    1
}

fn write_it(args: &Args, workspace: &Workspace, given: Given) -> Result<u8> {
    let root = fs::canonicalize(&workspace.checkout()?.root)?;
    let in_repository = fs::canonicalize(&args.file)
        .ok()
        .and_then(|file| Some(files::name(file.strip_prefix(&root).ok()?)));
    let (snapshot, mut dirty) = workspace.committed_work()?;
    let snapshot = snapshot.context("the branch is not checked out here. Check it out first")?;
    if let Some(answer) = &in_repository {
        dirty.retain(|path| !Path::new(path).starts_with(answer));
    }
    ensure!(
        dirty.is_empty(),
        "a review is of committed work, and this is not committed: {}. Commit what is part of the change, and move the rest out of the repository",
        some_of(&dirty, 5)
    );
    let name = match &given {
        Given::Answer(answer) => own_name(
            answer,
            &files::name(&args.file),
            in_repository.as_deref(),
            &workspace.opened.config,
        ),
        Given::Saved(_) => None,
    };
    let name = name.as_deref();

    let draft = pull::draft(Some(&snapshot), true)?;
    let hint = name.and_then(Plan::of_path);
    let head = &workspace.opened.info.head;
    let Bound { key, was, saved } = match bind(args, workspace, draft.as_ref(), given, hint, head)?
    {
        Ok(bound) => bound,
        Err(none) => return Ok(refuse(&none)),
    };
    let recorded = match saved.outcome {
        Ok(review) => record::record(workspace, snapshot, &key, was.as_ref(), &review, name)?,
        Err(none) => Err(none),
    };
    let gate = match recorded {
        Ok(gate) => gate,
        Err(none) => return Ok(refuse(&none)),
    };
    let warnings = gate.diagnostics_about(gate.path.as_deref().unwrap_or_default());
    console::print(&terminal::diagnostics(&warnings, console::palette()));
    console::print(&recorded_line(workspace, &gate)?);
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

/// Finds the lifecycle and the commit that the answer is about.
fn bind(
    args: &Args,
    workspace: &Workspace,
    draft: Option<&Uncommitted>,
    given: Given,
    hint: Option<Plan>,
    default: &Oid,
) -> Result<Result<Bound, NoReview>> {
    let resolved = match (&workspace.local, &args.commit) {
        (Some(local), Some(name)) => local.first_of(&[name])?.map(|commit| commit.to_string()),
        _ => None,
    };
    let commit = resolved.or(args.commit.clone());
    let spec = workspace.opened.spec(&args.which.gate)?;
    workspace.opened.examine(draft, |pr, report| {
        let key = due::key(spec, &report, args.which.plan.as_ref(), hint)?;
        let was = report.gate(&key).cloned();
        let declared = match &given {
            Given::Answer(answer) => &answer.declared_scope,
            Given::Saved(saved) => &saved.scope,
        };
        let scope = match task::bind(pr, spec, was.as_ref(), declared, commit.as_deref(), default)?
        {
            Ok(scope) => scope,
            Err(none) => return Ok(Err(none)),
        };
        let saved = match given {
            Given::Answer(answer) => SavedReview::of(&answer, &key, scope),
            Given::Saved(saved) => saved,
        };
        Ok(Ok(Bound { key, was, saved }))
    })
}

fn post_it(args: &Args, workspace: &mut Workspace, given: Given) -> Result<u8> {
    // What is checked out is what `prompt` showed.
    let shown = workspace.opened.heads.head.clone();
    workspace.leave_checkout()?;
    let bound = match bind(args, workspace, None, given, None, &shown)? {
        Ok(bound) => bound,
        Err(none) => return Ok(refuse(&none)),
    };
    let link = workspace.link.as_mut().context("--post needs --pr")?;
    let gate = match post::review(link, &mut workspace.opened, &bound.saved)? {
        Ok(gate) => gate,
        Err(unposted) => return Ok(refuse(&unposted.why)),
    };
    let warnings = terminal::diagnostics(&gate.diagnostics, console::palette());
    console::print(&format!(
        "{warnings}Posted the review. {} is {}.\n",
        bound.key, gate.status
    ));
    Ok(0)
}

/// `gate` is as it will be once its new review file is committed.
pub fn recorded_line(workspace: &Workspace, gate: &GateReport) -> Result<String> {
    let file = gate.path.as_deref().unwrap_or_default();
    let path = untrusted::line(file);
    let how = if gate.spec.signers().is_empty() {
        ""
    } else {
        " with a key in `signers`"
    };
    let mut lines = format!(
        "Recorded {path}. Once you commit it{how}, {} is {}.\n",
        gate.key, gate.status
    );
    if gate.status == Status::ChangesRequested && !gate.spec.takes_findings() {
        lines += "Commit it by itself, before any fix: only a later change answers it.\n";
    }
    if workspace.checkout()?.is_outside_sparse(file)? {
        lines += &format!(
            "It is outside the sparse checkout, so add it with: git add --sparse -- {path}\n"
        );
    }
    Ok(lines)
}
