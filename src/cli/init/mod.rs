//! `review-gate init`.

mod template;
mod test_commands;
mod values;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use self::values::Pinned;
use super::files;
use crate::agents::programs::{self, PROGRAMS, Program};
use crate::git::Local;
use crate::model::{BotName, DEFAULT_PATH};
use crate::system::console;

#[derive(clap::Args)]
pub struct Args {
    /// Have this agent program review each push
    #[arg(long, value_name = "NAME", value_parser = program(), conflicts_with = "source")]
    reviewer: Option<&'static Program>,
    /// With --reviewer: ask this program when that one gives no answer
    #[arg(long, value_name = "NAME", value_parser = program(), requires = "reviewer")]
    fallback: Option<&'static Program>,
    /// Gate on the reviews of this hosted bot
    #[arg(long, value_name = "NAME", value_parser = bot())]
    source: Option<BotName>,
    /// With --reviewer or --source: have an agent fix what blocks [default: the reviewer, or claude]
    #[arg(long, value_name = "NAME", value_parser = program(), num_args = 0..=1, conflicts_with = "enterprise_server")]
    fix: Option<Option<&'static Program>>,
    /// Where the action comes from, in place of OWNER/review-gate@main
    #[arg(long, value_name = "REPOSITORY@REF", value_parser = Pinned::parse)]
    from: Option<Pinned>,
    /// Write only a workflow that other repositories can call
    #[arg(long, conflicts_with_all = ["calls", "forks"])]
    shared: bool,
    /// Call the workflow that `--shared` wrote in that repository. Give the same --reviewer, --fallback, --source or --fix
    #[arg(long, value_name = "REPOSITORY@REF", value_parser = Pinned::parse, conflicts_with = "enterprise_server")]
    calls: Option<Pinned>,
    /// Add a second workflow that posts the status for pull requests from forks
    #[arg(long)]
    forks: bool,
    /// With --reviewer: pass the answer on with the artifact actions that GitHub Enterprise Server runs
    #[arg(long, requires = "reviewer")]
    enterprise_server: bool,
    /// Write a skill that teaches an implementing agent the loop. Alone, write nothing else
    #[arg(long)]
    skill: bool,
}

fn program() -> impl TypedValueParser<Value = &'static Program> {
    let names = PROGRAMS.iter().map(|program| program.name);
    PossibleValuesParser::new(names).try_map(|name| programs::find(&name).ok_or("unknown reviewer"))
}

pub(super) fn bot() -> impl TypedValueParser<Value = BotName> {
    PossibleValuesParser::new(BotName::WORDS)
        .try_map(|name| BotName::parse(&name).ok_or("unknown source"))
}

const CONFIG: &str = include_str!("templates/review-gate.toml");
const WORKFLOW: &str = concat!(
    include_str!("templates/events.yml"),
    include_str!("templates/jobs.yml")
);
const CALLER: &str = concat!(
    include_str!("templates/events.yml"),
    include_str!("templates/call.yml")
);
const SHARED: &str = concat!(
    include_str!("templates/callable.yml"),
    include_str!("templates/jobs.yml")
);
const SHARED_PATH: &str = ".github/workflows/review-gate-shared.yml";
const SHARED_STEPS: &str = include_str!("templates/shared-steps.txt");
const FORKS: &str = include_str!("templates/review-gate-forks.yml");
const FIXER: &str = include_str!("templates/review-gate-fix.yml");
const SKILL: &str = include_str!("templates/SKILL.md");
const STEPS: &str = include_str!("templates/steps.txt");

pub fn run(args: &Args) -> Result<u8> {
    let root = Local::root_of(Path::new("."))?.canonicalize()?;
    let is_own_fallback = args
        .reviewer
        .zip(args.fallback)
        .is_some_and(|(first, second)| first.name == second.name);
    ensure!(
        !is_own_fallback,
        "--fallback needs another program than --reviewer"
    );
    ensure!(
        args.calls.is_none() || args.from.is_none() || args.forks || args.fix.is_some(),
        "the shared workflow says where the action comes from. Leave out --from"
    );
    ensure!(
        args.fix.is_none() || args.reviewer.is_some() || args.source.is_some(),
        "--fix needs --reviewer or --source"
    );
    let writes_gate = args.writes_gate();
    if writes_gate {
        ensure!(
            !root.join(".github").is_symlink(),
            ".github is a symlink, which GitHub does not follow. Put a real folder in its place"
        );
    }
    let planned = plan(args);
    for (name, _) in &planned {
        ensure!(
            stays_inside(&root, name),
            "a symlink on the way to {name} leads out of the repository"
        );
    }

    let values = values::of(args, &root);
    let mut is_another_way = false;
    for (name, template) in planned {
        let differs = !write(&root, &name, &template::fill(template, &values))?;
        is_another_way |=
            differs && name == DEFAULT_PATH && (args.reviewer.is_some() || args.source.is_some());
    }
    if is_another_way {
        console::print(
            "\nThe configuration that was kept decides who reviews. To check it:\n  review-gate doctor\n",
        );
    } else if writes_gate {
        console::print(&template::fill(
            if args.shared { SHARED_STEPS } else { STEPS },
            &values,
        ));
    }
    Ok(0)
}

impl Args {
    /// `--skill` alone writes nothing else.
    fn writes_gate(&self) -> bool {
        !self.skill
            || self.forks
            || self.shared
            || self.calls.is_some()
            || self.from.is_some()
            || self.reviewer.is_some()
            || self.source.is_some()
    }
}

/// Each file's path and template.
fn plan(args: &Args) -> Vec<(String, &'static str)> {
    let mut planned = Vec::new();
    if args.shared {
        planned.push((SHARED_PATH.into(), SHARED));
    } else if args.writes_gate() {
        let workflow = if args.calls.is_some() {
            CALLER
        } else {
            WORKFLOW
        };
        planned.extend([
            (DEFAULT_PATH.into(), CONFIG),
            (".github/workflows/review-gate.yml".into(), workflow),
        ]);
    }
    if args.fix.is_some() && !args.shared {
        planned.push((".github/workflows/review-gate-fix.yml".into(), FIXER));
    }
    if args.forks {
        planned.push((".github/workflows/review-gate-forks.yml".into(), FORKS));
    }
    if args.skill {
        let folders: BTreeSet<_> = PROGRAMS.iter().map(|program| program.skills).collect();
        planned.extend(
            folders
                .iter()
                .map(|folder| (format!("{folder}/review-gate/SKILL.md"), SKILL)),
        );
    }
    planned
}

/// Each file that these options write into an empty repository, by its path.
#[cfg(test)]
pub fn written_by(options: &[&str]) -> Result<Vec<(String, String)>> {
    use clap::{Args as _, FromArgMatches};

    let command = Args::augment_args(clap::Command::new("init")).no_binary_name(true);
    let args = Args::from_arg_matches(&command.try_get_matches_from(options)?)?;
    let values = values::of(&args, tempfile::tempdir()?.path());
    let fill = |(path, template)| (path, template::fill(template, &values));
    Ok(plan(&args).into_iter().map(fill).collect())
}

fn stays_inside(root: &Path, name: &str) -> bool {
    let path = root.join(name);
    let nearest = path
        .ancestors()
        .skip(1)
        .find_map(|folder| folder.canonicalize().ok());
    nearest.is_some_and(|folder| folder.starts_with(root))
}

/// Whether the file now has that text.
fn write(root: &Path, name: &str, text: &str) -> Result<bool> {
    let path = root.join(name);
    if path.symlink_metadata().is_err() {
        files::write(&path, text.as_bytes())?;
        console::print(&format!("Wrote {name}\n"));
    } else if path.is_file() && std::fs::read(&path).is_ok_and(|present| present == text.as_bytes())
    {
        console::print(&format!("Kept {name}, which exists already\n"));
    } else {
        console::print(&format!(
            "Kept {name}, which differs. To get the new one, delete it and run this again\n"
        ));
        return Ok(false);
    }
    Ok(true)
}
