//! What several bots say in the same way.

use super::super::grammar::{Form, Meaning::Aside, Surface::Check};
use super::super::pattern::Pattern;
use crate::model::Severity::{self, *};

pub const PRIORITIES: &[(&str, Severity)] =
    &[("p0", Critical), ("p1", High), ("p2", Medium), ("p3", Low)];
pub const WORDS: &[(&str, Severity)] = &[
    ("critical", Critical),
    ("high", High),
    ("medium", Medium),
    ("low", Low),
];

pub const RUNNING: Form = Form::new(&[Check], Aside, &[Pattern(r"\Aconclusion: running$")]);
