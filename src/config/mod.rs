//! The configuration's TOML file, with each error on its line.

mod fix;
mod gate;
mod keys;
mod paths;
#[cfg(test)]
mod tests;
mod tree;

use std::collections::BTreeMap;

pub use fix::names_a_test;
pub use keys::shape;
use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue};
pub use tree::{Tree, parse_in};

use crate::model::{
    Builtin, Code, Config, Diagnostic, Digest, Gate, Globs, Logins, Per, ProgramName, Reviewer,
    Severity, Stale, second_opinions,
};
use crate::text::untrusted::quoted;
use crate::text::{Content, Faults, Member, Node, Source, Value, pointer_to};

#[derive(Default, Deserialize)]
#[serde(default)]
struct File {
    stale: Option<Stale>,
    hold: Option<Vec<String>>,
    signers: Vec<String>,
    advisory: bool,
    exempt_authors: Vec<String>,
    exempt_paths: Option<Vec<String>>,
    branches: Vec<String>,
    exempt_branches: Vec<String>,
    ignore: Option<Vec<String>>,
    posters: Option<Vec<String>>,
    resolve_threads: bool,
    archive: Archive,
    reviewers: BTreeMap<String, ReviewerTable>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Decisions {
    users: Vec<String>,
    allow_author: Option<bool>,
    allow_apps: Option<bool>,
}

#[derive(Default, Deserialize)]
struct Archive {
    issues: Option<bool>,
    per: Option<Per>,
    label: Option<String>,
    minimum: Option<Severity>,
}

#[derive(Deserialize)]
struct ReviewerTable {
    command: Option<Vec<String>>,
    model: Option<String>,
    timeout: Option<u64>,
    retry: Option<u64>,
    part_kib: Option<usize>,
}

/// With errors, the configuration keeps only `[decisions]`, and that only if it is sound, so that a
/// typo elsewhere does not widen who may override.
pub fn parse(path: &str, content: &Content) -> Config {
    let mut config = Config::absent(path);
    let source = match content {
        Ok(source) => source,
        Err(cause) => {
            config.errors.push(Diagnostic {
                code: Code::ConfigInvalid,
                ..cause.diagnostic(path)
            });
            return config;
        }
    };
    config.digest = Digest::of([source.text()]);
    let mut faults = Faults::new(path, source);
    let (table, errors) = DeTable::parse_recoverable(source.text());
    let root = convert(&Spanned::new(
        table.span(),
        DeValue::Table(table.into_inner()),
    ));
    // What follows a syntax error is mostly its echo.
    if let Some(error) = errors
        .iter()
        .min_by_key(|error| error.span().map(|span| span.start))
    {
        let message = format!("this is not TOML: {}", error.message());
        let help =
            "Write each key once as key = value, with strings in quotes and lists in brackets.";
        faults.at(
            error.span().unwrap_or(0..0),
            Diagnostic::error(Code::ConfigInvalid, message).help(help),
        );
    } else {
        check(&root, &mut faults);
    }
    let decisions: Decisions = root
        .get("decisions")
        .and_then(Node::typed)
        .unwrap_or_default();
    config.deciders = Logins(decisions.users);
    config.allow_author = decisions.allow_author;
    config.allow_apps = decisions.allow_apps.unwrap_or(config.allow_apps);
    config.errors = faults.finish();
    if config.errors.is_empty() {
        apply(&root, config)
    } else {
        config
    }
}

fn tables<'a>(root: &'a Node, key: &str) -> &'a [Member] {
    root.get(key).map(Node::members).unwrap_or_default()
}

fn check(root: &Node, faults: &mut Faults) {
    shape().check(root, "the configuration", "", Code::ConfigInvalid, faults);
    let defined: Vec<_> = tables(root, "reviewers")
        .iter()
        .map(|reviewer| reviewer.key.as_str())
        .collect();
    check_first_glob(root, "", "exempt_paths", faults);
    if let Some(table) = root.get("fix") {
        fix::check(table, &defined, faults);
    }
    for table in tables(root, "gates") {
        gate::check(table, &defined, faults);
        check_first_glob(
            &table.node,
            &pointer_to("/gates", &table.key),
            "paths",
            faults,
        );
        paths::check_list(table, faults);
    }
    for table in tables(root, "reviewers") {
        if let Some((message, help)) = reviewer_problem(table) {
            let error = Diagnostic::error(
                Code::ConfigInvalid,
                format!("the reviewer {} {message}", quoted(&table.key)),
            );
            faults.at_pointer(
                table.key_span.clone(),
                &pointer_to("/reviewers", &table.key),
                error.help(help),
            );
        }
    }
}

/// `["!docs/**"]` reads like "all but the docs", and would match nothing.
fn check_first_glob(table: &Node, pointer: &str, key: &str, faults: &mut Faults) {
    let Some(first) = table.list(key).and_then(<[Node]>::first) else {
        return;
    };
    if matches!(&first.value, Value::Text(glob) if glob.starts_with('!')) {
        let error = Diagnostic::error(
            Code::ConfigInvalid,
            format!("`{key}` starts with a `!` glob, which has nothing to take out"),
        );
        faults.at_pointer(
            first.span.clone(),
            &format!("{pointer}/{key}/0"),
            error.help("Put \"**\" before it."),
        );
    }
}

fn reviewer_problem(Member { key, node, .. }: &Member) -> Option<(&'static str, &'static str)> {
    const ADD_COMMAND: &str = "Give it a `command`: a list of the program and its arguments.";
    // The name becomes a file's in a panel's run.
    let is_name = !key.is_empty()
        && key
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    Some(match node.list("command") {
        _ if !is_name => (
            "has an odd name",
            "Use ASCII letters, digits, dashes and underscores.",
        ),
        None if ProgramName::parse(key).is_none() && node.get("command").is_none() => {
            ("is not built in", ADD_COMMAND)
        }
        Some([]) => ("has an empty `command`", ADD_COMMAND),
        Some(_) if node.get("model").is_some() => (
            "has both `command` and `model`",
            "Remove `model`, and name the model among the command's arguments.",
        ),
        _ => return None,
    })
}

fn apply(root: &Node, default: Config) -> Config {
    let file: File = root.typed().unwrap_or_default();
    let inherited = gate::Inherited {
        stale: file.stale,
        signers: &file.signers,
    };
    let mut own: Vec<_> = tables(root, "gates")
        .iter()
        .filter_map(|table| Gate::parse(&table.key))
        .collect();
    own.retain(|name| name.builtin().is_none());
    own.sort();
    let names = Builtin::ALL
        .iter()
        .map(|builtin| Gate::from(*builtin))
        .chain(own);
    let spec = |name: Gate| {
        let table = root
            .get("gates")
            .and_then(|gates| gates.get(&name.to_string()));
        gate::spec(name, table, &inherited).into()
    };
    let reviewer = |(name, table): (String, ReviewerTable)| {
        let default = Reviewer::named(&name);
        Reviewer {
            command: table.command,
            model: table.model,
            timeout: table.timeout.unwrap_or(default.timeout),
            retry: table.retry.unwrap_or(default.retry),
            part_bytes: table.part_kib.map_or(default.part_bytes, |kib| kib << 10),
            ..default
        }
    };
    let gates: Vec<_> = names.map(spec).collect();
    let ignore = file
        .ignore
        .map_or_else(|| second_opinions(&gates), Globs::new);
    Config {
        gates,
        reviewers: file.reviewers.into_iter().map(reviewer).collect(),
        hold: file.hold.unwrap_or(default.hold),
        fix: root.get("fix").and_then(fix::settings),
        advisory: file.advisory,
        exempt_authors: Logins(file.exempt_authors),
        exempt_paths: file.exempt_paths.map_or(default.exempt_paths, Globs::new),
        branches: Globs::new(file.branches),
        exempt_branches: Globs::new(file.exempt_branches),
        ignore,
        posters: file.posters.map_or(default.posters, Logins),
        resolve_threads: file.resolve_threads,
        file_issues: file.archive.issues.unwrap_or(default.file_issues),
        issue_per: file.archive.per.unwrap_or(default.issue_per),
        label: file.archive.label.unwrap_or(default.label),
        filing_minimum: file.archive.minimum.unwrap_or(default.filing_minimum),
        ..default
    }
}

/// The file's values. Of one that is not TOML, those that can be read.
fn root_of(text: &str) -> Node {
    let table = DeTable::parse_recoverable(text).0;
    convert(&Spanned::new(
        table.span(),
        DeValue::Table(table.into_inner()),
    ))
}

/// The line that states a key, given with the tables that it is in.
pub fn line_of(text: &str, keys: &[&str]) -> Option<usize> {
    let root = root_of(text);
    let value = keys.iter().try_fold(&root, |table, key| table.get(key))?;
    Some(Source::new(text).line(value.span.start))
}

fn convert(spanned: &Spanned<DeValue>) -> Node {
    let value = match spanned.get_ref() {
        DeValue::Boolean(flag) => Value::Flag(*flag),
        DeValue::String(text) => Value::Text(text.to_string()),
        DeValue::Array(items) => Value::List(items.iter().map(convert).collect()),
        DeValue::Table(table) => {
            let members = table.iter().map(|(key, value)| Member {
                key: key.get_ref().to_string(),
                key_span: key.span(),
                node: convert(value),
            });
            Value::Object(members.collect())
        }
        DeValue::Integer(number) => Value::Number(
            i64::from_str_radix(number.as_str(), number.radix())
                .map(|n| n.to_string())
                .unwrap_or_default(),
        ),
        DeValue::Float(_) | DeValue::Datetime(_) => Value::Number(String::new()),
    };
    Node {
        span: spanned.span(),
        value,
    }
}
