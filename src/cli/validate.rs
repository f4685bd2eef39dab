//! `review-gate validate`.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;

use super::{Style, files};
use crate::formats::panel::{Reply, ReplyKind, Run, synthesis_review};
use crate::formats::{Artifact, Document, parse_file, unfence};
use crate::model::words::{count, series};
use crate::model::*;
use crate::output::{json, terminal};
use crate::pull::no_such_gate;
use crate::rules::{phase_alone, status_of};
use crate::system::console;
use crate::text::{Content, untrusted};

#[derive(clap::Args)]
pub struct Args {
    /// Review files or panel run folders; - is standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// [default: the gate that the path belongs to]
    #[arg(long, value_parser = super::gate)]
    gate: Option<Gate>,
    /// [default: the first mode in which the file is valid]
    #[arg(long, value_parser = super::modes())]
    mode: Option<Round>,
    #[arg(long, value_enum, default_value_t = Style::Text)]
    format: Style,
}

/// Its fields are the keys of `--format json`.
#[derive(serde::Serialize)]
pub(super) struct Checked {
    path: String,
    gate: Gate,
    #[serde(rename = "mode")]
    round: Option<Round>,
    /// One panel reviewer's answer yields no status.
    status: Option<Status>,
    diagnostics: Vec<Diagnostic>,
}

pub fn run(args: &Args) -> Result<u8> {
    let config = super::local_config()?;
    let files = args
        .paths
        .iter()
        .map(|path| check(path, args, &config))
        .collect::<Result<Vec<_>>>()?;
    let valid = !files.iter().any(|file| any_error(&file.diagnostics));
    console::print(&match args.format {
        Style::Text => files.iter().map(describe).collect(),
        Style::Json => json::pretty(&json!({"valid": valid, "files": files})),
    });
    Ok(u8::from(!valid))
}

fn check(file: &Path, args: &Args, config: &Config) -> Result<Checked> {
    let path = files::name(file);
    let whole = files::name(&std::path::absolute(file).context("a path is empty")?);
    ensure!(
        file.as_os_str() == "-" || file.symlink_metadata().is_ok(),
        "cannot read {path}: there is no such file"
    );
    let named = args.gate.clone().or_else(|| gate_of(&whole, config));
    let named = named
        .map(|gate| {
            config
                .gate(&gate)
                .with_context(|| no_such_gate(&gate, config))
        })
        .transpose()?;
    if file.is_dir() && !file.is_symlink() {
        ensure!(
            named.is_none_or(|spec| spec.format == Format::Panel),
            "{path} is a folder. Name the review files in it"
        );
        let run = Run::parse(files::read_run(file)?);
        return Ok(check_run(run, named, path, args.mode));
    }
    check_file(files::read(file)?, named, path, &whole, args.mode, config)
}

fn builtin_panel() -> GateSpec {
    GateSpec::new(Builtin::Panel.into(), ReviewSource::files(), None)
}

pub(super) fn check_run(
    run: Run,
    named: Option<&GateSpec>,
    path: String,
    round: Option<Round>,
) -> Checked {
    check_artifact(Rc::new(run), named.unwrap_or(&builtin_panel()), path, round)
}

/// `whole` is the absolute path. With no gate named, the content says which it is for.
pub(super) fn check_file(
    content: Content,
    named: Option<&GateSpec>,
    path: String,
    whole: &str,
    round: Option<Round>,
    config: &Config,
) -> Result<Checked> {
    let reply = Reply::parse(content.clone());
    let spec = match named {
        Some(spec) => Some(spec.clone()),
        None => gate_by_content(&reply, &path, whole, config)?,
    };
    let Some(spec) = spec else {
        return Ok(no_review(path));
    };
    Ok(match spec.format {
        Format::Panel => check_reply(&reply, is_synthesis(whole), &spec, path, round),
        format => check_artifact(parse_file(format, content, &path), &spec, path, round),
    })
}

/// For a file in no gate's folder. `whole` is its absolute path. `None` if it is JSON of another kind.
fn gate_by_content(
    reply: &Reply,
    path: &str,
    whole: &str,
    config: &Config,
) -> Result<Option<GateSpec>> {
    let has_key = |key| {
        reply
            .object()
            .is_some_and(|object| object.get(key).is_some())
    };
    ensure!(
        !has_key("schemaVersion"),
        "{path} is a payload without its Markdown. `review-gate record` takes it"
    );
    let is_json = path.ends_with(".json");
    let is_text = path.ends_with(".txt");
    let is_in_run = is_synthesis(whole) || is_in_reviews(whole) && (is_json || is_text);
    if is_in_run || has_key("open_questions") || has_key("verdict_rationale") {
        return Ok(Some(builtin_panel()));
    }

    // Only in a panel's run may an answer be prose. Elsewhere, what was meant as JSON has to parse.
    let is_meant_as_json = |prose: &str| {
        is_json || prose.is_empty() && is_text || prose[unfence(prose)].starts_with('{')
    };
    if has_key("findings") || has_key("earlier") || reply.prose().is_some_and(is_meant_as_json) {
        let own = config
            .gates()
            .find(|spec| spec.takes_findings() && spec.bot().is_none());
        let usual = || {
            GateSpec::new(
                Builtin::CodeReview.into(),
                ReviewSource::files(),
                Some(Format::Findings),
            )
        };
        return Ok(Some(own.cloned().unwrap_or_else(usual)));
    }
    if is_json && reply.object().is_some() {
        return Ok(None);
    }
    if is_json || is_text {
        return Ok(Some(builtin_panel()));
    }
    let gates = series(config.gates().map(|spec| &spec.name), "or");
    bail!("cannot tell which gate {path} is for. Pass --gate with {gates}")
}

fn no_review(path: String) -> Checked {
    let error = Diagnostic::error(Code::NoReview, "this is no review: it has no `findings`");
    Checked {
        diagnostics: vec![error.in_file(&path)],
        path,
        gate: Builtin::Panel.into(),
        round: None,
        status: Some(Status::Invalid),
    }
}

fn is_synthesis(path: &str) -> bool {
    file_name(path).starts_with("synthesis") && !is_in_reviews(path)
}

fn is_in_reviews(path: &str) -> bool {
    path.ends_with(&format!("/reviews/{}", file_name(path)))
}

/// Without git the repository's root is unknown, so each folder of the path is tried as that.
pub(super) fn gate_of(path: &str, config: &Config) -> Option<Gate> {
    path.rmatch_indices('/')
        .find_map(|(slash, _)| match config.kind_of(&path[slash + 1..]) {
            PathKind::Review(key) => Some(key.gate),
            PathKind::Run { gate, .. } => Some(gate),
            PathKind::Retired(_) | PathKind::Ignored | PathKind::Work => None,
        })
}

fn check_artifact(
    body: Rc<dyn Document>,
    spec: &GateSpec,
    path: String,
    round: Option<Round>,
) -> Checked {
    let artifact = Artifact {
        gate: spec.name.clone(),
        path: path.trim_end_matches('/').into(),
        body,
    };
    let (round, reading) = round.map_or_else(
        || artifact.read_in_any_round(),
        |round| (Some(round), artifact.read(round)),
    );
    let status = match reading.review.as_ref().zip(round) {
        Some((review, round)) => status_of(phase_alone(&spec.policy, review, round)),
        None if any_error(&reading.diagnostics) => Status::Invalid,
        // A panel's run that still lacks its synthesis.
        None => Status::ReviewRequired,
    };
    Checked {
        path,
        gate: artifact.gate,
        round,
        status: Some(status),
        diagnostics: reading.diagnostics,
    }
}

fn check_reply(
    reply: &Reply,
    is_synthesis: bool,
    spec: &GateSpec,
    path: String,
    round: Option<Round>,
) -> Checked {
    let kind = if is_synthesis {
        ReplyKind::Synthesis
    } else {
        ReplyKind::Review
    };
    let mut checked = Checked {
        diagnostics: reply.check(kind, &path),
        path,
        gate: spec.name.clone(),
        round,
        status: None,
    };
    if any_error(&checked.diagnostics) {
        checked.status = Some(Status::Invalid);
    } else if is_synthesis {
        let round = round.unwrap_or(Round::INITIAL);
        let verdict = reply.object().and_then(|object| object.text("verdict"));
        let review = synthesis_review(verdict.and_then(Verdict::parse), "");
        checked.status = Some(status_of(phase_alone(&spec.policy, &review, round)));
        checked.round = Some(round);
    }
    checked
}

pub(super) fn describe(file: &Checked) -> String {
    let palette = console::palette();
    let errors = file
        .diagnostics
        .iter()
        .filter(|found| found.is_error())
        .count();
    let round = file
        .round
        .map(|round| format!(" at {round}"))
        .unwrap_or_default();
    let result = match (errors, file.status) {
        (0, status) => status
            .map(|status| format!(": {status}"))
            .unwrap_or_default(),
        _ => format!(": {}", count(errors, "error")),
    };
    let verdict = palette.verdict(errors == 0, if errors == 0 { "valid" } else { "invalid" });
    let diagnostics = terminal::diagnostics(&file.diagnostics, palette);
    format!(
        "{diagnostics}{}: {verdict} for {}{round}{result}\n",
        untrusted::line(&file.path),
        file.gate
    )
}
