//! The map in ARCHITECTURE.md, held to the source. The code is read as tokens, so no spelling of a path slips by.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};
use regex::Regex;

use crate::support::project_file;

/// What the layers without input and output may name in `std`, and of other crates that could reach outside.
const PURE_STD: &str =
    "array borrow cell char cmp collections error fmt hash iter mem ops ptr rc slice str sync";
const IMPURE_NAMES: &str = "anstream indicatif octocrab print println eprint eprintln reqwest rustix signal_hook \
    tempfile tokio dirs ZonedDateTime include extern";
const SOURCES_AND_FORMATS: &str = "files posted hosted formats panel";

/// The folders in the order of the map, and how many come before "Input and output".
fn layers() -> (Vec<String>, usize) {
    let (page, row) = (
        project_file("ARCHITECTURE.md"),
        Regex::new(r"(?m)^\| `(\w+)/` \|").unwrap(),
    );
    let names = |text: &str| {
        row.captures_iter(text)
            .map(|found| found[1].to_owned())
            .collect::<Vec<_>>()
    };
    (
        names(&page),
        names(page.split("| **Input and output**").next().unwrap()).len(),
    )
}

fn sources(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let files = entries.filter(|path| !path.ends_with("tests") && !path.ends_with("tests.rs"));
    let files = files.flat_map(|path| {
        if path.is_dir() {
            sources(&path)
        } else {
            vec![path]
        }
    });
    files
        .filter(|path| path.extension().is_some_and(|ending| ending == "rs"))
        .collect()
}

/// Every path in the code, with `a::{b, c::d}` spelt out. A glob ends in `*`, and a renaming in `as`.
fn paths(tokens: TokenStream, prefix: &[String], found: &mut Vec<Vec<String>>) {
    let (mut path, mut colons) = (prefix.to_vec(), 0);
    for token in tokens {
        let word = token.to_string().trim_start_matches("r#").to_owned();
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

/// What the code of a file `depth` modules below the root breaks.
fn breaches(code: &str, layer: &str, depth: usize) -> BTreeSet<String> {
    let (layers, pure) = layers();
    let rank = layers
        .iter()
        .position(|name| name == layer)
        .unwrap_or_else(|| panic!("{layer} is not on the map"));
    let mut found = Vec::new();
    paths(code.parse().unwrap(), &[], &mut found);
    let is_in = |list: &str, name: &str| list.split_whitespace().any(|word| word == name);
    let is_breach = |path: &Vec<String>| {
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
            || layer == "rules"
                && is_in(
                    "ReviewSource Format BotName Bot is_in_files is_posted bot",
                    last,
                )
    };
    found
        .into_iter()
        .filter(is_breach)
        .map(|path| path.join("::"))
        .collect()
}

#[test]
fn the_map_has_every_folder_and_each_keeps_to_its_place() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for file in sources(&root) {
        let steps: Vec<_> = file
            .strip_prefix(&root)
            .unwrap()
            .iter()
            .map(|step| step.to_str().unwrap())
            .collect();
        let [layer, .., name] = steps[..] else {
            continue;
        };
        let code = fs::read_to_string(&file).unwrap();
        let product = code.split("\nmod tests {").next().unwrap();
        let found = breaches(product, layer, steps.len() - usize::from(name == "mod.rs"));
        assert!(found.is_empty(), "{} names {found:?}", file.display());
    }
    assert!(layers().0.iter().all(|layer| root.join(layer).is_dir()));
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
        assert!(!breaches(code, "rules", 2).is_empty(), "{code}");
    }
    assert_eq!(
        breaches("use std::{fmt, rc::Rc}; // std::fs", "rules", 2),
        BTreeSet::new()
    );
}
