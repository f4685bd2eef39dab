//! The bots. Each is one file and one line here. `docs/bots.md` says what each rests on.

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
