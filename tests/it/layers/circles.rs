//! No folder holds a circle of imports among its members: its files, its sub-folders and its `mod.rs`.
//! A name that `mod.rs` only passes on counts as the member's that defines it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

use super::{SOURCES, Source};

const PARENT: &str = "mod.rs";

/// For each member, those that it imports from, with one of the names.
type Imports = BTreeMap<String, BTreeMap<String, String>>;

/// The member of `folder` that holds this source, if one does.
fn member<'a>(source: &'a Source, folder: &[String]) -> Option<&'a str> {
    let below = source.module.strip_prefix(folder)?;
    Some(below.first().map_or(PARENT, String::as_str))
}

fn definitions(source: &Source) -> impl Iterator<Item = &str> {
    // A macro's types are indented.
    static ITEM: LazyLock<Regex> = LazyLock::new(|| {
        let any = r"(?:pub\S* )?(?:const fn|const|static|fn|struct|enum|trait|type)";
        Regex::new(&format!(r"(?m)^(?:{any}| +pub (?:struct|enum)) (\w+)")).unwrap()
    });
    let items = ITEM.captures_iter(&source.code);
    items.map(|item| item.get(1).unwrap().as_str())
}

/// The path from the crate's root. One that starts with a name is taken as the module's own.
fn absolute(source: &Source, path: &[String]) -> Vec<String> {
    match path[0].as_str() {
        "crate" => path[1..].to_vec(),
        "self" => [&source.module[..], &path[1..]].concat(),
        _ => {
            let ups = path.iter().take_while(|name| *name == "super").count();
            [&source.module[..source.module.len() - ups], &path[ups..]].concat()
        }
    }
}

/// The member that each name in the folder's own namespace comes from.
fn homes<'a>(sources: &'a [Source], parent: &'a Source) -> BTreeMap<&'a str, &'a str> {
    let folder = &parent.module;
    let mut homes = BTreeMap::new();
    for source in sources {
        let Some(member) = member(source, folder) else {
            continue;
        };
        homes.insert(member, member);
        for path in &parent.passed_on {
            match &path[..] {
                [first, last] if first == member && last == "*" => {
                    homes.extend(definitions(source).map(|name| (name, member)));
                }
                [first, .., last] if first == member => {
                    homes.entry(last).or_insert(member);
                }
                _ => {}
            }
        }
    }
    homes.extend(definitions(parent).map(|name| (name, PARENT)));
    homes
}

/// The names in the folder's namespace that the source uses.
fn used(source: &Source, folder: &[String]) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    let mut sees_all = source.module == folder;
    for path in &source.paths {
        // A single name may be a variable's.
        if path.len() > 1
            && let Some([name, ..]) = absolute(source, path).strip_prefix(folder)
        {
            sees_all |= name == "*";
            names.insert(name.clone());
        }
    }
    if sees_all {
        let is_type_or_constant = |name: &&String| name.starts_with(char::is_uppercase);
        let firsts = source.paths.iter().map(|path| &path[0]);
        names.extend(firsts.filter(is_type_or_constant).cloned());
        for own in definitions(source) {
            names.remove(own);
        }
    }
    names
}

fn imports(sources: &[Source], parent: &Source) -> Imports {
    let homes = homes(sources, parent);
    let mut imports = Imports::new();
    for source in sources {
        let Some(from) = member(source, &parent.module) else {
            continue;
        };
        for name in used(source, &parent.module) {
            if let Some(to) = homes.get(name.as_str()).filter(|to| **to != from) {
                let targets = imports.entry(from.into()).or_default();
                targets.entry(to.to_string()).or_insert(name);
            }
        }
    }
    imports
}

fn reaches(imports: &Imports, from: &str, goal: &str) -> bool {
    let mut seen = BTreeSet::new();
    let mut next = vec![from];
    while let Some(member) = next.pop() {
        if seen.insert(member) {
            let targets = imports.get(member).into_iter().flat_map(BTreeMap::keys);
            next.extend(targets.map(String::as_str));
        }
    }
    seen.contains(goal)
}

/// Each import that is part of a circle.
fn circles(sources: &[Source]) -> Vec<String> {
    let mut found = Vec::new();
    let has_members = |parent: &&Source| {
        let mut members = sources
            .iter()
            .filter_map(|source| member(source, &parent.module));
        members.any(|member| member != PARENT)
    };
    for parent in sources.iter().filter(has_members) {
        let folder = parent.module.join("/");
        let imports = imports(sources, parent);
        for (from, targets) in &imports {
            for (to, name) in targets {
                if reaches(&imports, to, from) {
                    found.push(format!("{folder}: {from} takes {name} from {to}"));
                }
            }
        }
    }
    found
}

#[test]
fn no_folder_holds_one() {
    let found = circles(&SOURCES);
    assert!(found.is_empty(), "\n{}", found.join("\n"));
}

#[test]
fn a_circle_is_found_however_it_is_spelt() {
    let count = |parent: &str, a: &str, b: &str| {
        let files = [("f/mod.rs", parent), ("f/a.rs", a), ("f/b/c.rs", b)];
        circles(&files.map(|(path, code)| Source::new(path, code))).len()
    };
    assert_eq!(count("", "use super::b::B;", "use crate::f::a::A;"), 2);
    assert_eq!(
        count("", "use super::b::B;", "fn f() { super::super::a::g() }"),
        2
    );
    assert_eq!(
        count("pub use b::c::B;", "use super::B;", "use crate::f::{a};"),
        2
    );
    let globs = "pub use a::*;\npub use b::*;";
    let holding = |own, other| format!("use crate::f::*;\npub struct {own}({other});");
    assert_eq!(count(globs, &holding("A", "B"), &holding("B", "A")), 2);
    assert_eq!(count(globs, &holding("A", "B"), &holding("B", "u8")), 0);
    assert_eq!(
        count("struct P;\nfn f() { a::g() }", "use super::P;", ""),
        2
    );
    assert_eq!(count("pub use a::A;\nstruct P(A);", "use super::P;", ""), 2);
    assert_eq!(
        count("mod a;\npub use a::A;\nstruct P;", "use super::P;", ""),
        0
    );
}
