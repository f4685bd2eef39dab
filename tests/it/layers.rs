//! The map in ARCHITECTURE.md, held to the source. The code is read as tokens, so no spelling of a path slips by.

mod circles;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use proc_macro2::{TokenStream, TokenTree};
use regex::Regex;

use crate::support::project_file;

/// What the layers without input and output may name in `std`, and of other crates that could reach outside.
const PURE_STD: &str =
    "any array borrow cell char cmp collections error fmt hash iter mem ops ptr rc slice str sync";
const IMPURE_NAMES: &str = "anstream indicatif octocrab print println eprint eprintln reqwest rustix signal_hook \
    tempfile tokio dirs ZonedDateTime include extern";
const SOURCES_AND_FORMATS: &str = "files posted hosted formats panel";

const SOURCE_AND_FORMAT_TYPES: &str =
    "ReviewSource Format BotName Bot is_in_files is_posted bot takes_findings published";

/// The folders in the order of the map, and how many come before "Input and output".
static LAYERS: LazyLock<(Vec<String>, usize)> = LazyLock::new(|| {
    let page = project_file("ARCHITECTURE.md");
    let row = Regex::new(r"(?m)^\| `(\w+)/` \|").unwrap();
    let names = |text: &str| {
        row.captures_iter(text)
            .map(|found| found[1].to_owned())
            .collect::<Vec<_>>()
    };
    (
        names(&page),
        names(page.split("| **Input and output**").next().unwrap()).len(),
    )
});

/// The product's files, in its folders.
static SOURCES: LazyLock<Vec<Source>> = LazyLock::new(|| {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let read = |file: PathBuf| {
        let path = file.strip_prefix(&root).unwrap().to_str().unwrap();
        Source::new(
            &path.replace('\\', "/"),
            &fs::read_to_string(&file).unwrap(),
        )
    };
    let in_folders = files(&root)
        .into_iter()
        .filter(|file| file.parent() != Some(&root));
    in_folders.map(read).collect()
});

/// A file, without its tests.
struct Source {
    /// From the crate's root.
    module: Vec<String>,
    code: String,
    /// What it uses.
    paths: Vec<Vec<String>>,
    /// What it names in a `pub use`.
    passed_on: Vec<Vec<String>>,
}

impl Source {
    fn new(path: &str, code: &str) -> Self {
        static PUB_USE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?m)^pub\S* use [^;]*;").unwrap());
        let module = path.trim_end_matches(".rs").trim_end_matches("/mod");
        let code = code.split("\nmod tests {").next().unwrap();
        let passed_on: String = PUB_USE
            .find_iter(code)
            .map(|found| found.as_str())
            .collect();
        let paths_in = |code: &str| {
            let mut found = Vec::new();
            paths(code.parse().unwrap(), &[], &mut found);
            found
        };
        Self {
            module: module.split('/').map(Into::into).collect(),
            code: code.into(),
            paths: paths_in(&PUB_USE.replace_all(code, "")),
            passed_on: paths_in(&passed_on),
        }
    }
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut found = Vec::new();
    for path in entries.filter(|path| !path.ends_with("tests") && !path.ends_with("tests.rs")) {
        if path.is_dir() {
            found.extend(files(&path));
        } else if path.extension().is_some_and(|ending| ending == "rs") {
            found.push(path);
        }
    }
    found
}

/// Every path in the code, with `a::{b, c::d}` spelt out. A glob ends in `*`, and a renaming in `as`.
fn paths(tokens: TokenStream, prefix: &[String], found: &mut Vec<Vec<String>>) {
    let mut path = prefix.to_vec();
    let mut colons = 0;
    for token in tokens {
        let word = match &token {
            TokenTree::Group(_) | TokenTree::Literal(_) => String::new(),
            _ => token.to_string().trim_start_matches("r#").to_owned(),
        };
        if colons < 2 && word != ":" && word != "as"
            || path.last().is_some_and(|last| last == "use")
        {
            path = prefix.to_vec();
        }
        colons = if word == ":" { colons + 1 } else { 0 };
        match token {
            TokenTree::Group(group) => paths(group.stream(), &path, found),
            _ if word == ":" || word == "," => {}
            _ => {
                path.push(word);
                found.push(path.clone());
            }
        }
    }
}

/// The paths with which the source leaves its place on the map.
fn breaches(source: &Source) -> BTreeSet<String> {
    let (ref layers, pure) = *LAYERS;
    let layer = source.module[0].as_str();
    let depth = source.module.len();
    let rank = layers
        .iter()
        .position(|name| name == layer)
        .unwrap_or_else(|| panic!("{layer} is not on the map"));
    let is_in = |list: &str, name: &str| list.split_whitespace().any(|word| word == name);
    let is_breach = |path: &&Vec<String>| {
        let ups = path.iter().take_while(|name| *name == "super").count();
        let top = if path[0] == "crate" {
            path.get(1)
        } else {
            path.get(ups).filter(|_| ups >= depth)
        };
        let last = path[path.len() - 1].as_str();
        top.is_some_and(|top| is_in("* as self", top) || layers[rank + 1..].contains(top))
            || rank < pure
                && path[0] == "std"
                && path.get(1).is_some_and(|module| !is_in(PURE_STD, module))
            || rank < pure && (is_in(IMPURE_NAMES, &path[0]) || path.len() > 1 && last == "now")
            || layer == "rules" && path.len() > 1 && is_in(SOURCES_AND_FORMATS, last)
            || layer == "rules" && is_in(SOURCE_AND_FORMAT_TYPES, last)
    };
    let paths = source.paths.iter().chain(&source.passed_on);
    paths
        .filter(is_breach)
        .map(|path| path.join("::"))
        .collect()
}

#[test]
fn the_map_has_every_folder_and_each_keeps_to_its_place() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for source in SOURCES.iter() {
        let found = breaches(source);
        assert!(
            found.is_empty(),
            "{} names {found:?}",
            source.module.join("::")
        );
    }
    assert!(LAYERS.0.iter().all(|layer| root.join(layer).is_dir()));
}

#[test]
fn no_spelling_gets_past_the_check() {
    for code in [
        "use std::{fs, io};",
        "use ::std :: { fmt, r#env::{self} };",
        "use std as s;",
        "use std::*;",
        "fn f() { vec![std::process::id()]; }",
        "use crate::{model::{Oid, Gate}, git::Store};",
        "use super::super::github;",
        "use crate as root;",
        "fn f() { Time::now(); }",
        "use crate::model::Format as Kind;",
        "fn f() { gate.spec.is_posted(); }",
    ] {
        assert!(
            !breaches(&Source::new("rules/a.rs", code)).is_empty(),
            "{code}"
        );
    }
    assert_eq!(
        breaches(&Source::new(
            "rules/a.rs",
            "use std::{fmt, rc::Rc}; // std::fs"
        )),
        BTreeSet::new()
    );
}
