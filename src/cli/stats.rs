//! `review-gate stats`.

use std::path::PathBuf;

use anyhow::Result;

use super::figures::{self, Style};
use crate::insights::closed::{Replay, Skipped};
use crate::insights::stats::{Stats, mark_reverted};
use crate::model::{BotName, Time};
use crate::system::console;

#[derive(clap::Args)]
#[command(
    after_help = "It posts nothing. It reads GitHub with GITHUB_TOKEN or GH_TOKEN.\n\
    Exit 2: could not run, or skipped something that another run may be able to read."
)]
pub struct Args {
    /// Pull requests that closed since then: days, weeks or a date
    #[arg(long, value_name = "WHEN", default_value = "30d", value_parser = figures::since)]
    since: Time,
    /// Repeat it for several [default: this repository]
    #[arg(long, value_name = "OWNER/NAME", value_parser = repository)]
    repo: Vec<String>,
    /// What the gate would have said of this hosted bot's reviews
    #[arg(long, value_name = "NAME", value_parser = super::init::bot(), conflicts_with = "config")]
    source: Option<BotName>,
    /// Use this file, not the one on each default branch
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t = Style::Text)]
    format: Style,
}

fn repository(text: &str) -> Result<String, &'static str> {
    let is_name = crate::model::words::regex!(r"^[A-Za-z0-9_.-]+/[A-Za-z0-9_.-]+$").is_match(text);
    is_name
        .then(|| text.into())
        .ok_or("give the account and the repository, such as acme/shop")
}

pub fn run(args: &Args) -> Result<u8> {
    let of_bot = args
        .source
        .map(|bot| format!("[gates.code-review]\nsource = \"{bot}\"\nlate = \"block\"\n"));
    let config = args
        .config
        .as_deref()
        .map(figures::config_text)
        .transpose()?
        .or(of_bot);
    let mut named: Vec<_> = args.repo.iter().map(|name| Some(name.as_str())).collect();
    named.sort_by_key(|name| name.map(str::to_lowercase));
    named.dedup_by_key(|name| name.map(str::to_lowercase));
    named.resize(named.len().max(1), None);
    let mut repositories = Vec::new();
    let mut pulls = Vec::new();
    let mut skipped = Vec::new();
    let mut unread_reverts = None;
    for name in &named {
        let site = figures::site(*name)?;
        let repository = site.repository();
        let url = site.url();
        let replay = Replay {
            site,
            since: args.since,
            config: config.as_deref(),
            only_merged: false,
            is_here: name.is_none(),
        };
        match replay.run() {
            Ok(outcomes) => {
                let first = pulls.len();
                for (_, outcome) in outcomes {
                    match outcome {
                        Ok(pull) => pulls.push(pull),
                        Err(why) => skipped.push(why),
                    }
                }
                if let Err(error) = mark_reverted(&replay.site, &mut pulls[first..]) {
                    unread_reverts = Some(error.to_string());
                }
            }
            Err(error) if named.len() == 1 => return Err(error),
            Err(error) => skipped.push(Skipped {
                repository: repository.clone(),
                number: None,
                url,
                why: format!("{error:#}"),
                may_pass: true,
            }),
        }
        repositories.push(repository);
    }
    let unfinished = skipped
        .iter()
        .find(|skipped| skipped.may_pass)
        .map(|skipped| skipped.why.clone())
        .or(unread_reverts);
    let stats = Stats::new(repositories, args.since, &pulls, skipped);
    args.format.print(&stats, &stats.document());
    let Some(why) = unfinished else { return Ok(0) };
    console::complain(&format!(
        "error: the figures are not complete: {}. Run this again: what was replayed is kept.\n",
        why.trim_end_matches('.')
    ));
    Ok(2)
}
