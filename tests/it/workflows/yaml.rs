//! YAML as JSON, with every scalar a string.

use serde_json::Value;
use yaml_rust2::{Yaml, YamlLoader};

pub fn parse(text: &str) -> Value {
    json(&YamlLoader::load_from_str(text).unwrap()[0])
}

fn json(yaml: &Yaml) -> Value {
    match yaml {
        Yaml::Array(items) => items.iter().map(json).collect(),
        Yaml::Hash(pairs) => pairs
            .iter()
            .map(|(key, value)| (key.as_str().unwrap(), json(value)))
            .collect(),
        Yaml::Boolean(flag) => flag.to_string().into(),
        Yaml::Integer(number) => number.to_string().into(),
        scalar => scalar.as_str().unwrap_or_default().into(),
    }
}
