//! The review formats, and the forms in which a review is stored. Each format implements `Document`.

pub mod answer;
mod document;
pub mod envelope;
pub mod findings;
pub mod fix;
pub mod junit;
pub mod outcome;
pub mod panel;
pub mod saved;
pub mod scope_lines;
mod stored;

pub use document::{Artifact, Document, Reading, parse_file};
pub use stored::{Files, Stored};

/// What is left of prose once a formatter can no longer change it.
fn letters_and_digits(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).collect()
}

/// A finding's fields, as its format names them.
pub fn fields_of(finding: &impl serde::Serialize) -> serde_json::Map<String, serde_json::Value> {
    match serde_json::to_value(finding) {
        Ok(serde_json::Value::Object(fields)) => fields,
        _ => serde_json::Map::new(),
    }
}
