//! The schemas, held against the validator by a real JSON Schema validator.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use clap::Parser;
use jsonschema::Validator;
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value, json};

use super::Validated;
use crate::cli::{Cli, Task};
use crate::support::review::{
    active, deferred, in_full, markdown, merged, panel_finding, panel_review, payload, synthesis,
};
use crate::support::{seeded, share_of, text};

const GATES: [&str; 4] = ["critic", "code-review", "security", "qa"];
const MODES: [&str; 3] = ["initial", "review1", "review2"];

fn schema(args: &[&str]) -> Value {
    let cli = Cli::parse_from([&["review-gate", "schema"], args].concat());
    let Task::Schema(args) = cli.command else {
        panic!("not `schema`");
    };
    crate::cli::schema::build(&args).unwrap()
}

/// For a property, which asks for the same few in every case.
fn remembered(args: &[&str]) -> Arc<(Value, Validator)> {
    static KNOWN: Mutex<BTreeMap<String, Arc<(Value, Validator)>>> = Mutex::new(BTreeMap::new());
    let make = || {
        let schema = schema(args);
        Arc::new((schema.clone(), validator(&schema)))
    };
    KNOWN
        .lock()
        .unwrap()
        .entry(args.join(" "))
        .or_insert_with(make)
        .clone()
}

fn validator(schema: &Value) -> Validator {
    jsonschema::meta::validate(schema).unwrap();
    jsonschema::validator_for(schema).unwrap()
}

fn assert_portable(schema: &Value) {
    const KEYWORDS: [&str; 8] = [
        "type",
        "properties",
        "required",
        "additionalProperties",
        "items",
        "enum",
        "anyOf",
        "description",
    ];
    assert!(
        schema
            .as_object()
            .unwrap()
            .keys()
            .all(|key| KEYWORDS.contains(&key.as_str())),
        "{schema}"
    );
    let properties = schema["properties"].as_object();
    if let Some(properties) = properties {
        assert_eq!(
            schema["required"],
            json!(properties.keys().collect::<Vec<_>>())
        );
        assert_eq!(schema["additionalProperties"], false);
    }
    let nested = properties
        .into_iter()
        .flat_map(|properties| properties.values());
    nested
        .chain(schema.get("items"))
        .chain(schema["anyOf"].as_array().into_iter().flatten())
        .for_each(assert_portable);
}

#[test]
fn portable_schemas_keep_to_the_subset() {
    let outcomes = GATES
        .into_iter()
        .flat_map(|gate| MODES.map(|mode| vec!["outcome", "--gate", gate, "--mode", mode]));
    for args in outcomes.chain([vec!["panel-review"], vec!["panel-synthesis"]]) {
        let schema = schema(&[&args[..], &["--portable"]].concat());
        assert_eq!(schema["type"], "object");
        assert_portable(&schema);
    }
    let qa = schema(&["outcome", "--gate", "qa", "--portable"]);
    assert_eq!(
        qa["properties"]["verdict"]["enum"],
        json!(["COMPLETE", "FAILED", "BLOCKED"])
    );
    assert!(!validator(&qa).is_valid(&payload("FAILED", &[in_full("F-1")])));
}

/// A random value that fits a portable schema. Each string is new, and one that the prompt allows.
fn instance(schema: &Value, dice: &mut impl Iterator<Item = (usize, Index)>) -> Value {
    let (serial, die) = dice.next().unwrap();
    match (
        schema["anyOf"].as_array(),
        schema["enum"].as_array(),
        text(&schema["type"]),
    ) {
        (Some(choices), ..) => instance(die.get(choices), dice),
        (_, Some(values), _) => die.get(values).clone(),
        (.., "object") => {
            let members = schema["properties"].as_object().unwrap().iter();
            members
                .map(|(key, schema)| (key.clone(), instance(schema, dice)))
                .collect()
        }
        (.., "array") => (0..die.index(3))
            .map(|_| instance(&schema["items"], dice))
            .collect(),
        (.., "boolean") => json!(die.index(2) == 0),
        (.., "null") => Value::Null,
        _ => json!(format!("text-{serial}")),
    }
}

/// Replaces or removes one value somewhere.
fn mutate(value: &mut Value, path: &[Index], new: &Option<Value>) {
    let Some((die, rest)) = path.split_first() else {
        return *value = new.clone().unwrap_or_default();
    };
    match value {
        Value::Object(members) if rest.is_empty() && new.is_none() => {
            members.remove(
                &members
                    .keys()
                    .nth(die.index(members.len()))
                    .unwrap()
                    .clone(),
            );
        }
        Value::Object(members) => {
            let index = die.index(members.len());
            mutate(members.values_mut().nth(index).unwrap(), rest, new);
        }
        Value::Array(items) if !items.is_empty() => mutate(die.get_mut(items), rest, new),
        _ => mutate(value, &[], new),
    }
}

fn replacement() -> impl Strategy<Value = Option<Value>> {
    let values = json!([
        null,
        true,
        1,
        "",
        "x",
        "Low",
        "new",
        "nit",
        "a/b",
        "APPROVED",
        "😀".repeat(80),
        [],
        ["x"],
        {}
    ]);
    prop::option::of(prop::sample::select(values.as_array().unwrap().clone()))
}

fn is_accepted(gate: &str, mode: &str, payload: &Value) -> bool {
    Validated::given(gate, Some(mode), &markdown("R", payload)).json["status"] != "INVALID"
}

fn is_panel_accepted(name: &str, answer: &Value) -> bool {
    Validated::at(name, &answer.to_string()).is_valid()
}

proptest! {
    #![proptest_config(seeded(share_of(100)))]

    #[test]
    fn whatever_is_accepted_fits_the_full_schemas(
        (is_last, path, new) in (any::<bool>(), prop::collection::vec(any::<Index>(), 1..3), replacement()),
    ) {
        let (mode, blocker) = if is_last { ("review2", in_full("F-1")) } else { ("initial", active("F-1")) };
        let mut answer = payload("REJECTED", &[blocker, deferred("N-1", "Low")]);
        mutate(&mut answer["findings"], &[&path[..1], &path].concat(), &new);
        for args in [&["outcome"][..], &["outcome", "--gate", "security", "--mode", mode]] {
            prop_assert!(remembered(args).1.is_valid(&answer) || !is_accepted("security", mode, &answer));
        }
        for (name, file, mut answer) in [
            ("panel-review", "alpha.json", panel_review("ship", &[panel_finding("nit")])),
            ("panel-synthesis", "synthesis.json", synthesis("ship", &[merged("nit", "singleton", &["alpha"])])),
        ] {
            mutate(&mut answer["findings"][0], &path, &new);
            prop_assert!(remembered(&[name]).1.is_valid(&answer) || !is_panel_accepted(file, &answer));
        }
    }

    #[test]
    fn an_answer_that_follows_the_portable_schema_and_the_prompt_is_accepted(
        (gate, mode) in (prop::sample::select(&GATES[..]), prop::sample::select(&MODES[..])),
        dice in prop::collection::vec(any::<Index>(), 200),
    ) {
        let mut dice = dice.into_iter().enumerate();
        let mut answer = instance(&remembered(&["outcome", "--gate", gate, "--mode", mode, "--portable"]).0, &mut dice);
        // What only the prompt can say: which findings are active, and that the verdict follows them.
        let is_active = |finding: &Value| {
            let is = |key: &str, words: &str| words.split(' ').any(|word| finding[key] == word);
            is("relation", "assigned")
                || is("relation", "fix_induced") && is("class", "Product SharedContract") && is("severity", "Critical Security")
                    && is("reproductionState", "reproduced") && finding["causedByCorrection"] == true
        };
        let findings = answer["findings"].as_array_mut().unwrap();
        findings.retain(|finding| is_active(finding) == (finding["disposition"] == "active"));
        let verdicts = if gate == "qa" { ["COMPLETE", "FAILED"] } else { ["APPROVED", "REJECTED"] };
        answer["verdict"] = verdicts[usize::from(findings.iter().any(is_active))].into();
        prop_assert!(is_accepted(gate, mode, &answer), "{answer:#}");

        for (name, file) in [("panel-review", "alpha.json"), ("panel-synthesis", "synthesis.json")] {
            let answer = instance(&remembered(&[name, "--portable"]).0, &mut dice);
            let lacks_sides = |finding: &Value| finding["tag"] == "contested" && finding["disagreement"].is_null();
            prop_assert!(is_panel_accepted(file, &answer) || answer["findings"].as_array().unwrap().iter().any(lacks_sides));
        }
    }
}
