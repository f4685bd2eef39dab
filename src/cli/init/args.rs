//! The options of `init`.

use std::mem::take;

use anyhow::{Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::agents::programs::{self, PROGRAMS, Program};
use crate::model::BotName;
use crate::system::origin::Pinned;

#[derive(clap::Args, Clone, Default)]
pub struct Args {
    /// Gate on what each push's tests prove, with no model. A --reviewer then waits for them
    #[arg(long, conflicts_with_all = ["shared", "calls", "enterprise_server"])]
    pub tests: bool,
    /// Have this agent program review each push
    #[arg(long, value_name = "NAME", value_parser = program(), conflicts_with = "source")]
    pub reviewer: Option<&'static Program>,
    /// With --reviewer or --source: ask this program when that one gives no answer
    #[arg(long, value_name = "NAME", value_parser = program())]
    pub fallback: Option<&'static Program>,
    /// Gate on the reviews of this hosted bot
    #[arg(long, value_name = "NAME", value_parser = bot())]
    pub source: Option<BotName>,
    /// Have a person approve each large change, once the other gates pass
    #[arg(long)]
    pub people: bool,
    /// With --reviewer or --source: have an agent fix what blocks [default: the reviewer, or claude]
    #[arg(long, value_name = "NAME", value_parser = program(), num_args = 0..=1, conflicts_with = "enterprise_server")]
    pub fix: Option<Option<&'static Program>>,
    /// Where the action comes from [default: the clone or the release that this program was built from]
    #[arg(long, value_name = "REPOSITORY@REF", value_parser = Pinned::parse)]
    pub from: Option<Pinned>,
    /// Write only a workflow that other repositories can call
    #[arg(long, conflicts_with_all = ["calls", "forks"])]
    pub shared: bool,
    /// Call the workflow that `--shared` wrote in that repository. Give the same --reviewer, --fallback, --source or --fix
    #[arg(long, value_name = "REPOSITORY@REF", value_parser = Pinned::parse, conflicts_with = "enterprise_server")]
    pub calls: Option<Pinned>,
    /// Post the status for pull requests from forks also where only review files decide. With --tests, take their results
    #[arg(long)]
    pub forks: bool,
    /// With --reviewer: pass the answer on with the artifact actions that GitHub Enterprise Server runs
    #[arg(long, requires = "reviewer")]
    pub enterprise_server: bool,
    /// Write a skill that teaches an implementing agent the loop. Alone, write nothing else
    #[arg(long)]
    pub skill: bool,
}

fn program() -> impl TypedValueParser<Value = &'static Program> {
    let names = PROGRAMS.iter().map(|program| program.name);
    PossibleValuesParser::new(names).try_map(|name| programs::find(&name).ok_or("unknown reviewer"))
}

pub fn bot() -> impl TypedValueParser<Value = BotName> {
    PossibleValuesParser::new(BotName::WORDS)
        .try_map(|name| BotName::parse(&name).ok_or("unknown source"))
}

impl Args {
    /// What clap cannot check.
    pub fn ensure_valid(&self) -> Result<()> {
        ensure!(
            self.fallback.is_none() || self.reviewer.is_some() || self.source.is_some(),
            "--fallback needs --reviewer or --source"
        );
        if let Some((first, second)) = self.reviewer.zip(self.fallback) {
            ensure!(
                first.name != second.name,
                "--fallback needs another program than --reviewer"
            );
        }
        ensure!(
            self.from.is_none() || self.names_the_action(),
            "the shared workflow says where the action comes from. Leave out --from"
        );
        ensure!(
            self.fix.is_none() || self.has_findings(),
            "--fix needs --tests, --reviewer or --source"
        );
        Ok(())
    }

    /// Whether anything but review files is to decide.
    pub fn chooses_reviewer(&self) -> bool {
        self.has_findings() || self.people
    }

    /// Whether a gate reports findings on the pull request.
    fn has_findings(&self) -> bool {
        self.reviewer.is_some() || self.source.is_some() || self.tests
    }

    /// Whether a second workflow posts for forks. A review's event there can post nothing itself.
    pub fn writes_relay(&self) -> bool {
        !self.shared && (self.forks || self.chooses_reviewer())
    }

    /// These options, and the same without each set of them.
    pub fn subsets(&self) -> Vec<Self> {
        // Each says whether the option was there.
        let omissions: [fn(&mut Self) -> bool; 9] = [
            |args| take(&mut args.tests),
            |args| args.reviewer.take().is_some(),
            |args| args.fallback.take().is_some(),
            |args| args.source.take().is_some(),
            |args| take(&mut args.people),
            |args| args.fix.take().is_some(),
            |args| args.calls.take().is_some(),
            |args| take(&mut args.forks),
            |args| take(&mut args.enterprise_server),
        ];
        let mut subsets = vec![self.clone()];
        for omit in omissions {
            for mut args in subsets.clone() {
                if omit(&mut args) {
                    subsets.push(args);
                }
            }
        }
        subsets
    }

    /// Whether a workflow that this writes uses the action itself, and not only through a shared one.
    pub fn names_the_action(&self) -> bool {
        self.calls.is_none() || self.writes_relay() || self.fix.is_some()
    }

    /// `--skill` alone writes nothing else.
    pub fn writes_gate(&self) -> bool {
        !self.skill
            || self.forks
            || self.shared
            || self.calls.is_some()
            || self.from.is_some()
            || self.chooses_reviewer()
    }

    pub fn fixer(&self) -> Option<&'static Program> {
        let chosen = self.fix?;
        Some(chosen.or(self.reviewer).unwrap_or(&PROGRAMS[0]))
    }
}
