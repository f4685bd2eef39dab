//! JSON that is safe to print in a log.

use serde::Serialize;
use serde_json::Value;

use crate::text::{secret, untrusted};

pub fn pretty(value: &impl Serialize) -> String {
    inert(&format!("{:#}\n", masked(value)))
}

pub fn compact(value: &impl Serialize) -> String {
    inert(&masked(value).to_string())
}

fn masked(value: &impl Serialize) -> Value {
    let mut value = serde_json::to_value(value).unwrap_or_default();
    mask(&mut value);
    value
}

fn mask(value: &mut Value) {
    match value {
        Value::String(text) => *text = secret::mask(text).into_owned(),
        Value::Array(items) => items.iter_mut().for_each(mask),
        Value::Object(members) => members.values_mut().for_each(mask),
        _ => {}
    }
}

/// These can only stand inside strings, where an escape means the same.
fn inert(json: &str) -> String {
    let mut safe = String::with_capacity(json.len());
    for c in json.replace("##[", "##\\u005b").chars() {
        if untrusted::is_hazard(c) {
            safe += &format!("\\u{:04x}", c as u32)
        } else {
            safe.push(c)
        }
    }
    safe
}
