//! `review-gate record`: tries the review out on a temporary commit, and writes it only if it counts.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::files;
use super::subject::{Opened, Options, Which};
use crate::artifact::REVIEWED_COMMIT;
use crate::artifact::answer::Answer;
use crate::artifact::panel::STAMP_FILE;
use crate::code::Code;
use crate::config::{Config, Place};
use crate::diagnostic::Diagnostic;
use crate::document::Unreadable;
use crate::gate::{Gate, Key, Plan, Stage, file_name};
use crate::git::Snapshot;
use crate::render::{text, wording};
use crate::report::GateReport;
use crate::words::some_of;
use crate::{console, limits, untrusted};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    which: Which,
    /// The reviewer's answer, or a panel's run folder; - is standard input
    file: PathBuf,
    #[command(flatten)]
    options: Options,
}

enum Input {
    /// With the file name to keep, if it is a whole artifact.
    Answer(Box<Answer>, Option<String>),
    Run(Vec<(String, Vec<u8>)>),
}

pub fn run(args: &Args) -> Result<u8> {
    let input = match read(&args.file, args.which.gate)? {
        Ok(input) => input,
        Err(error) => return Ok(refuse(&[&error], "")),
    };
    let opened = args.options.open(None)?;
    let (config, root) = (&opened.subject.config, fs::canonicalize(&opened.local.root)?);
    let source = fs::canonicalize(&args.file).ok().and_then(|file| Some(files::name(file.strip_prefix(&root).ok()?)));
    let mut snapshot = committed_work(&opened, source.as_deref())?;

    let before = opened.evaluate(Some(&snapshot), true)?;
    let name = if let Input::Answer(_, name) = &input { name.clone() } else { None };
    let key = args.which.key(&before, name.as_deref().and_then(Plan::of_path))?;
    let was = before.gates.iter().find(|gate| gate.key == key);
    let path = destination(&opened, &key, was, name.as_deref())?;
    // A text that did not count would go on blocking beside the new one.
    let replaced =
        was.and_then(|gate| gate.latest_file.clone().filter(|file| Some(file) != gate.path.as_ref() && *file != path));
    let written = match input {
        Input::Answer(answer, _) => {
            vec![(String::new(), answer.into_markdown(&format!("Review: {key}"), &before.head).into_bytes())]
        }
        Input::Run(mut members) => {
            if !members.iter().any(|(name, _)| name == STAMP_FILE) {
                members.push((STAMP_FILE.into(), format!("{REVIEWED_COMMIT} {}\n", before.head).into_bytes()));
            }
            members
        }
    };
    let placed =
        written.iter().map(|(name, bytes)| (format!("{path}/{name}").trim_end_matches('/').into(), &bytes[..]));
    snapshot.replace(
        &[path.clone()].into_iter().chain(replaced.clone()).collect::<Vec<_>>(),
        &placed.collect::<Vec<_>>(),
    )?;

    let after = opened.evaluate(Some(&snapshot), true)?;
    let Some(now) = after.gates.iter().find(|gate| gate.key == key) else {
        return Ok(refuse(&[], "The base has this review already, or the branch is exempt."));
    };
    let is_repeat =
        was.is_some_and(|was| was.review_id == now.review_id && now.next_mode.and_then(Stage::mode).is_some());
    if now.path.as_ref() != Some(&path)
        || now.latest_file.as_ref() != Some(&path) && key.gate == Gate::Panel
        || is_repeat && now.status != crate::gate::Status::Invalid
    {
        let about =
            now.diagnostics.iter().filter(|found| found.path.as_ref().is_some_and(|file| file.starts_with(&path)));
        let about: Vec<_> = about.collect();
        let is_faulty = about.iter().any(|found| found.is_error() && found.line.is_some());
        let next = was.and_then(|was| was.next.as_ref()).or(now.next.as_ref()).filter(|_| !is_faulty);
        let next = next.map(|next| format!("{}: {}", wording::actor(next.actor), next.instruction));
        return Ok(refuse(&about, next.as_deref().unwrap_or("Lines are those of the file that it would have become.")));
    }

    match &written[..] {
        [(name, bytes)] if name.is_empty() => files::write(&root.join(&path), bytes)?,
        // The run's prompt and logs are the user's to keep.
        members if source.as_ref() == Some(&path) => {
            let mut stamp = members.iter().filter(|(name, _)| name == STAMP_FILE);
            stamp.try_for_each(|(name, bytes)| files::write(&root.join(&path).join(name), bytes))?;
        }
        members => files::write_folder(&root.join(&path), members)?,
    }
    replaced.iter().map(|file| root.join(file)).filter(|file| file.is_file()).try_for_each(fs::remove_file)?;
    let how = if config.gate(key.gate).signers.is_empty() { "" } else { " with a key in `signers`" };
    console::print(&format!(
        "Recorded {}. Once you commit it{how}, {key} is {}.\n",
        untrusted::line(&path),
        now.status
    ));
    Ok(0)
}

fn refuse(diagnostics: &[&Diagnostic], why: &str) -> u8 {
    let diagnostics: String = diagnostics.iter().map(|found| text::diagnostic(found, console::palette())).collect();
    console::print(&format!(
        "{diagnostics}{}\n",
        format!("Nothing was recorded: this review would not count. {why}").trim_end()
    ));
    1
}

fn read(file: &Path, gate: Gate) -> Result<Result<Input, Box<Diagnostic>>> {
    let path = files::name(file);
    ensure!(
        file.is_dir() == (gate == Gate::Panel),
        "`--gate panel` takes a run folder, and the other gates take a file"
    );
    if gate == Gate::Panel {
        let members = files::read_run(file)?.into_iter().map(|(name, content)| match content {
            Ok(source) => Ok((name, source.text().into())),
            Err(cause) => Err(Box::new(cause.diagnostic(&format!("{path}/{name}")))),
        });
        return Ok(members.collect::<Result<_, _>>().map(Input::Run));
    }
    let answer = match files::read_up_to(file, limits::ANSWER_BYTES)? {
        Ok(source) => Answer::parse(source),
        Err(Unreadable::TooLarge) => Err(Diagnostic::error(
            Code::ArtifactTooLarge,
            format!("the answer is over {} MiB", limits::ANSWER_BYTES >> 20),
        )
        .into()),
        Err(cause) => Err(cause.diagnostic(&path).into()),
    };
    let answer = match answer {
        Ok(answer) => answer,
        Err(error) => return Ok(Err(error.in_file(&path).into())),
    };
    let name = match &answer {
        Answer::Markdown(_) if path.ends_with(".md") => Some(file_name(&path).into()),
        Answer::Markdown(document) => {
            document.routing.as_ref().and_then(|routing| routing.context_name()).map(Into::into)
        }
        Answer::Payload(_) => None,
    };
    Ok(Ok(Input::Answer(answer.into(), name)))
}

/// The work tree, once it is known to hold no uncommitted work besides the answer itself.
fn committed_work<'a>(opened: &'a Opened, answer: Option<&str>) -> Result<Snapshot<'a>> {
    let mut snapshot = opened.snapshot()?.context("the branch is not checked out here. Check it out first")?;
    let is_work = |path: &str| opened.subject.config.is_work(path);
    let is_answer = |path: &str| answer.is_some_and(|answer| Path::new(path).starts_with(answer));
    let dirty = snapshot.keep_only(|path| !is_work(path))?;
    let dirty: Vec<_> = dirty.iter().filter(|path| !is_answer(path)).collect();
    ensure!(
        dirty.is_empty(),
        "a review is of committed work, and this is not committed: {}. Commit it, or move it out of the repository",
        some_of(&dirty, 5)
    );
    Ok(snapshot)
}

fn destination(opened: &Opened, key: &Key, was: Option<&GateReport>, name: Option<&str>) -> Result<String> {
    let config = &opened.subject.config;
    let latest = was.and_then(|gate| gate.latest_file.clone());
    let branch = opened.branch.as_deref().unwrap_or(opened.subject.facts.head.short());
    let branch: String =
        branch.chars().take(60).map(|c| if c.is_alphanumeric() || c == '_' { c } else { '-' }).collect();
    let stem = key.plan.as_ref().map_or(format!("review-{branch}"), Plan::to_string);
    let fresh = if key.gate == Gate::Panel { stem } else { format!("{stem}.md") };
    let own = [format!(".reviews/{}", key.gate)];
    let folders = || own.iter().chain(config.gate(key.gate).artifacts.roots());
    let within = |name: &str| {
        folders().map(|folder| format!("{folder}/{name}").trim_start_matches('/').to_owned()).collect::<Vec<_>>()
    };
    let candidates = (latest.clone().filter(|latest| name == Some(file_name(latest))).into_iter())
        .chain(name.map(within).unwrap_or_default())
        .chain(latest)
        .chain(within(&fresh))
        .chain(config.gate(key.gate).artifacts.roots().iter().cloned());
    let Some(path) = candidates.into_iter().find(|path| belongs(config, key, path)) else {
        bail!("the `artifacts` of {} match no name that `record` can give. Add \"{}/**\" to them", key.gate, own[0]);
    };
    // The path comes from the pull request, and must not lead out of the repository.
    let mut above = Path::new(&path).ancestors().skip(1).filter(|folder| *folder != "");
    ensure!(
        !above.any(|folder| opened.local.root.join(folder).is_symlink()),
        "{path} is behind a symlink. Put a real folder in its place"
    );
    ensure!(
        !opened.local.would_ignore(&path)?,
        "git ignores {path}, so it would never be committed. Take it out of .gitignore"
    );
    Ok(path)
}

fn belongs(config: &Config, key: &Key, path: &str) -> bool {
    match config.place(path) {
        Place::Review(found) => found == *key,
        Place::Run { name, .. } => key.gate == Gate::Panel && name.is_empty(),
        Place::Ignored | Place::Work => false,
    }
}
