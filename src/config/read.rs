//! From the file's text to a `Config`.

use std::rc::Rc;

use super::document::{Document, invalid, tables};
use super::gate::GateTable;
use super::shape::shape;
use super::{after, fix, gate_check, paths, reviewer};
use crate::model::{Builtin, Code, Config, Diagnostic, Digest, Gate, Reviewer, second_opinions};
use crate::text::{Content, Faults, Node};

/// With errors, the configuration keeps only `[decisions]`, and that only if it is sound, so that a
/// typo elsewhere does not widen who may override.
pub fn parse(path: &str, content: &Content) -> Config {
    let source = match content {
        Ok(source) => source,
        Err(cause) => {
            let error = Diagnostic {
                code: Code::ConfigInvalid,
                ..cause.diagnostic(path)
            };
            return Config {
                errors: vec![error],
                ..Config::absent(path)
            };
        }
    };
    let Document { root, syntax_error } = Document::parse(source.text());
    let mut faults = Faults::new(path, source);
    match syntax_error {
        Some((span, error)) => faults.at(span, error),
        None => check(&root, &mut faults),
    }
    let digest = Digest::of([source.text()]);
    if faults.is_empty() {
        match read(&root) {
            Some(config) => {
                return Config {
                    path: path.into(),
                    digest,
                    ..config
                };
            }
            // A key's type does not fit the values that it takes. Its default must not stand in silently.
            None => faults.at(
                0..0,
                invalid("a value cannot be read", "Report this as a bug."),
            ),
        }
    }
    Config {
        decisions: root
            .get("decisions")
            .and_then(Node::typed)
            .unwrap_or_default(),
        errors: faults.finish(),
        digest,
        ..Config::absent(path)
    }
}

fn check(root: &Node, faults: &mut Faults) {
    shape().check(root, "the configuration", "", Code::ConfigInvalid, faults);
    let reviewers = reviewer::Known::of(root);
    paths::check_first_glob(root, "", "exempt_paths", faults);
    if let Some(table) = root.get("fix") {
        fix::check(table, &reviewers, faults);
    }
    if let Some(table) = root.get("tests") {
        fix::check_tests(table, faults);
    }
    for table in tables(root, "gates") {
        gate_check::check(table, &reviewers, faults);
        paths::check_list(table, faults);
    }
    after::check(root, faults);
    for table in tables(root, "reviewers") {
        reviewer::check(table, faults);
    }
}

fn read(root: &Node) -> Option<Config> {
    let mut config: Config = root.typed()?;
    fix::read_into_tests(root, &mut config);
    for name in gate_names(root) {
        let node = root
            .get("gates")
            .and_then(|gates| gates.get(&name.to_string()));
        let table = match node {
            Some(node) => GateTable::named(node.typed()?),
            None => GateTable::default(),
        };
        let spec = table.spec(name, &config);
        config.gates.push(Rc::new(spec));
    }
    for table in tables(root, "reviewers") {
        config.reviewers.push(Reviewer {
            name: table.key.clone(),
            ..table.node.typed()?
        });
    }
    config.reviewers.sort_by(|a, b| a.name.cmp(&b.name));
    if root.get("ignore").is_none() {
        config.ignore = second_opinions(&config.gates);
    }
    Some(config)
}

/// The built-in gates, then the others by name.
fn gate_names(root: &Node) -> Vec<Gate> {
    let named = tables(root, "gates")
        .iter()
        .filter_map(|table| Gate::parse(&table.key));
    let mut own: Vec<_> = named.filter(|name| name.builtin().is_none()).collect();
    own.sort();
    let built_in = Builtin::ALL.iter().copied().map(Gate::from);
    built_in.chain(own).collect()
}
