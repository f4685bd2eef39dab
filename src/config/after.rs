//! Each name in an `after` is a gate, and none leads back to its own.

use std::collections::BTreeSet;

use super::document::{invalid, tables};
use crate::model::Builtin;
use crate::text::untrusted::quoted;
use crate::text::{Faults, Node, pointer_to};

pub fn check(root: &Node, faults: &mut Faults) {
    let gates = tables(root, "gates");
    let is_gate =
        |name: &str| Builtin::parse(name).is_some() || gates.iter().any(|gate| gate.key == name);
    for gate in gates {
        let mut members = gate.node.members().iter();
        let Some(member) = members.find(|member| member.key == "after") else {
            continue;
        };
        let names = named_by(root, &gate.key);
        let error = match names.iter().find(|name| !is_gate(name)) {
            Some(name) => invalid(
                format!("`after` names {}, which is no gate", quoted(name)),
                "Correct the name, or add that gate.",
            ),
            None if waits_for_itself(root, &gate.key) => invalid(
                format!(
                    "`after` makes a circle: {} waits for itself",
                    quoted(&gate.key)
                ),
                "Take one of its gates out of `after`.",
            ),
            None => continue,
        };
        let pointer = pointer_to(&pointer_to("/gates", &gate.key), "after");
        faults.at_pointer(member.key_span.clone(), &pointer, error);
    }
}

fn named_by(root: &Node, gate: &str) -> Vec<String> {
    let list = || root.get("gates")?.get(gate)?.get("after")?.typed();
    list().unwrap_or_default()
}

fn waits_for_itself(root: &Node, gate: &str) -> bool {
    let mut seen = BTreeSet::new();
    let mut left = named_by(root, gate);
    while let Some(name) = left.pop() {
        if seen.insert(name.clone()) {
            left.extend(named_by(root, &name));
        }
    }
    seen.contains(gate)
}

#[cfg(test)]
mod tests {
    use crate::config::parse;
    use crate::text::Source;

    #[test]
    fn after_names_other_gates_and_makes_no_circle() {
        let errors = |first: &str, second: &str| {
            let text = format!(
                "[gates.tests]\nsource = \"tests\"\nafter = [{first}]\n\
                 [gates.code-review]\nsource = \"posted\"\nafter = [{second}]\n"
            );
            let config = parse("gate.toml", &Source::decode(text.as_bytes()));
            Vec::from_iter(config.errors.into_iter().map(|error| error.message)).join("\n")
        };
        assert_eq!(errors("", "'tests', 'security'"), "");
        assert!(errors("", "'test'").contains("which is no gate"));
        assert!(errors("'tests'", "").contains("makes a circle"));
        assert!(errors("'code-review'", "'tests'").contains("makes a circle"));
    }
}
