//! What several commands take as arguments, and the configuration that those are checked against.

use std::path::Path;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::model::{Config, DEFAULT_PATH, Gate, Oid, Plan, Round};
use crate::system::files;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Style {
    Text,
    Json,
}

pub fn gate(name: &str) -> Result<Gate, &'static str> {
    Gate::parse(name).ok_or(Gate::RULE)
}

pub fn plan(digits: &str) -> Result<Plan, &'static str> {
    Plan::parse(digits).ok_or("a plan is a number")
}

pub fn full_sha(text: &str) -> Result<Oid, &'static str> {
    Oid::parse(text).ok_or("give the full sha")
}

pub fn modes() -> impl TypedValueParser<Value = Round> {
    let find = |word: String| {
        Round::FIRST_THREE
            .into_iter()
            .find(|round| round.to_string() == word)
            .ok_or("unknown mode")
    };
    PossibleValuesParser::new(["initial", "review1", "review2"]).try_map(find)
}

/// The work tree's configuration, for the commands that need no git.
pub fn local_config() -> Result<Config> {
    let file = Path::new(".")
        .canonicalize()?
        .ancestors()
        .map(|folder| folder.join(DEFAULT_PATH))
        .find(|file| file.is_file());
    Ok(match file {
        Some(file) => crate::config::parse(DEFAULT_PATH, &files::read(&file)?),
        None => Config::absent(DEFAULT_PATH),
    })
}
