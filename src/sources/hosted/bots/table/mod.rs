//! The bots. Each is one file and one line here.
//!
//! Each file says what its patterns rest on. *Real* is output that public repositories have committed, read in
//! December 2026. *Reported* is the bot's docs, or another project's test data or account.
//!
//! `grammar` explains the terms. A new bot's samples go in `tests/data/bots`, and its steps in `tests/it/hosted/cast.rs`.

mod bugbot;
mod claude;
mod coderabbit;
mod codex;
mod common;
mod copilot;
mod gemini;
mod greptile;

use super::Bot;
use super::grammar::Meaning::*;
use super::grammar::Surface::*;
use super::grammar::{Form, Grammar, List, ListKind, Notice, Objections, Style};
use super::pattern::Pattern;
use crate::model::BotName;
use crate::model::Severity::{self, *};

pub use common::{PRIORITIES, RUNNING, WORDS};

impl Bot {
    pub fn named(name: BotName) -> &'static Self {
        match name {
            BotName::Copilot => &copilot::BOT,
            BotName::Codex => &codex::BOT,
            BotName::CodeRabbit => &coderabbit::BOT,
            BotName::Bugbot => &bugbot::BOT,
            BotName::Greptile => &greptile::BOT,
            BotName::Gemini => &gemini::BOT,
            BotName::Claude => &claude::BOT,
        }
    }
}
