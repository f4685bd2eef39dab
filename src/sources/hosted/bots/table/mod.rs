//! The bots. Each is one file and one line here. `docs/bots.md` says what each rests on.

mod bugbot;
mod claude;
mod coderabbit;
mod codex;
mod copilot;
mod gemini;
mod greptile;

use super::Bot;
use super::grammar::Meaning::*;
use super::grammar::Surface::*;
use super::grammar::{Form, Grammar, List, ListKind, Notice, Style};
use super::pattern::Pattern;
use crate::model::BotName;
use crate::model::Severity::{self, *};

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

const PRIORITIES: &[(&str, Severity)] =
    &[("p0", Critical), ("p1", High), ("p2", Medium), ("p3", Low)];
const WORDS: &[(&str, Severity)] = &[
    ("critical", Critical),
    ("high", High),
    ("medium", Medium),
    ("low", Low),
];

const RUNNING: Form = Form::new(&[Check], Aside, &[Pattern(r"\Aconclusion: running$")]);
