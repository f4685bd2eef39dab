//! The tables' keys as a `Shape`, which checks a file and prints the schema.

use super::gate::GateTable;
use super::paths;
use super::reviewer::is_plain_name;
use crate::model::table::{TableKey, Takes};
use crate::model::{Config, Reviewer, Signer};
use crate::text::{Field, Object, Problem, Shape, Text};

pub fn shape() -> Shape {
    let mut keys = Config::keys();
    keys.push(TableKey {
        name: "gates",
        takes: Takes::Named(GateTable::keys()),
        about: "Each gate, by its name.",
    });
    keys.push(TableKey {
        name: "reviewers",
        takes: Takes::Named(Reviewer::keys()),
        about: "Each reviewer that `review-gate review` can run, by its name.",
    });
    shape_of(Takes::Table(keys))
}

fn shape_of(takes: Takes) -> Shape {
    let checked = |rule| Shape::Text(Text { rule, ..Text::ANY });
    match takes {
        Takes::Flag => Shape::Flag,
        Takes::Text => Shape::TEXT,
        Takes::ShortText(most) => Shape::Text(Text {
            most: Some(most),
            ..Text::ANY
        }),
        Takes::Between(least, most) => Shape::Between(least, most),
        Takes::OneOf(words) => Shape::OneOf(words),
        Takes::Glob => checked(|glob| Vec::from_iter(paths::glob_problem(glob))),
        Takes::SignedGlob => checked(|glob| Vec::from_iter(paths::signed_glob_problem(glob))),
        Takes::Area => checked(|glob| Vec::from_iter(paths::area_problem(glob))),
        Takes::Path => checked(|path| Vec::from_iter(paths::path_problem(path))),
        Takes::Login => checked(login_problems),
        Takes::SshKey => checked(signer_problems),
        Takes::List(item) => Shape::list(shape_of(*item)),
        Takes::OneOrMore(item) => Shape::OneOrMore(Box::new(shape_of(*item))),
        Takes::Table(keys) => Shape::Object(Object::closed(keys.into_iter().map(field).collect())),
        Takes::Named(keys) => Shape::Map(Box::new(shape_of(Takes::Table(keys)))),
        Takes::Required(value) => shape_of(*value),
    }
}

fn field(key: TableKey) -> Field {
    Field {
        required: matches!(key.takes, Takes::Required(_)),
        ..Field::optional(key.name, shape_of(key.takes), key.about)
    }
}

/// An owner that nobody can be would leave the gate without a maintainer.
fn login_problems(login: &str) -> Vec<Problem> {
    if is_plain_name(login) {
        return Vec::new();
    }
    let help = "Write it without `@`. For a team, list its members.";
    vec![Problem::new("is not a person's login", help)]
}

fn signer_problems(line: &str) -> Vec<Problem> {
    if Signer::parse(line).is_some() {
        return Vec::new();
    }
    let help = "Use the one line of the key's .pub file, such as \"ssh-ed25519 AAAA… reviewer\".";
    vec![Problem::new("is not an SSH public key", help)]
}
