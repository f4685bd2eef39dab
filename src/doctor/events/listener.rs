//! A step that runs the gate, and an event that starts its workflow.

use crate::doctor::note::Note;
use crate::doctor::roles::Use;
use crate::doctor::workflow::Trigger;

pub struct Listener<'a> {
    pub gate: Use<'a>,
    pub trigger: &'a Trigger,
}

impl Listener<'_> {
    pub fn locate(&self, note: Note) -> Note {
        note.at(&self.gate.workflow.path, self.trigger.line)
    }
}

pub fn listeners<'a>(gates: &[Use<'a>], event: &str) -> Vec<Listener<'a>> {
    let all = gates.iter().flat_map(|gate| {
        gate.workflow.triggers.iter().map(|trigger| Listener {
            gate: *gate,
            trigger,
        })
    });
    all.filter(|listener| listener.trigger.is(event)).collect()
}
