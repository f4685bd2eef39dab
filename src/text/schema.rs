//! A shape as a JSON Schema.

use serde_json::{Map, json};

use super::{Object, Shape, Text};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Full,
    /// What structured-output modes take: closed objects, every key required, limits only in words.
    Portable,
    /// For a program that checks the answer afterwards: it takes whatever the gate would.
    Lenient,
}

impl Shape {
    pub fn schema(&self, dialect: Dialect) -> serde_json::Value {
        let full = dialect == Dialect::Full;
        let lenient = dialect == Dialect::Lenient;
        let mut schema = match self {
            Self::Anything => json!({}),
            Self::Flag => json!({"type": "boolean"}),
            Self::Text(_) => json!({"type": "string"}),
            Self::OneOf(words) => json!({"type": "string", "enum": words}),
            Self::Word(_) if lenient => json!({"type": "string"}),
            Self::Word(words) => Self::one_of(words).schema(dialect),
            Self::Between(least, most) => {
                json!({"type": "integer", "minimum": least, "maximum": most})
            }
            Self::Line if lenient => json!({"anyOf": [{"type": "number"}, {"type": "string"}]}),
            Self::Line => json!({"type": "integer"}),
            Self::OneOrMore(item) => {
                json!({"anyOf": [item.schema(dialect), {"type": "array", "items": item.schema(dialect)}]})
            }
            Self::Map(item) => {
                json!({"type": "object", "additionalProperties": item.schema(dialect)})
            }
            Self::List(item, _) => json!({"type": "array", "items": item.schema(dialect)}),
            Self::Object(object) => object.schema(dialect),
            Self::AnyOf(objects) => {
                json!({"anyOf": objects.iter().map(|o| o.schema(dialect)).collect::<Vec<_>>()})
            }
        };
        match self {
            Self::Text(Text {
                most: Some(most),
                pattern,
                ..
            }) if full => {
                schema["minLength"] = 1.into();
                schema["maxLength"] = (*most).into();
                if let Some(pattern) = pattern {
                    schema["pattern"] = (*pattern).into();
                }
            }
            Self::List(_, Some(most)) if full => schema["maxItems"] = (*most).into(),
            _ => {}
        }
        schema
    }
}

impl Object {
    fn schema(&self, dialect: Dialect) -> serde_json::Value {
        let portable = dialect == Dialect::Portable;
        let mut properties = Map::new();
        for field in &self.fields {
            let mut schema = field.shape.schema(dialect);
            if self.takes_blanks && !field.required {
                let blank = json!({"enum": [null, "", [], {}]});
                schema = json!({"anyOf": [schema, if portable { json!({"type": "null"}) } else { blank }]});
            }
            let bounded = matches!(
                field.shape,
                Shape::Text(Text { most: Some(_), .. }) | Shape::List(_, Some(_))
            );
            let is_loosened =
                dialect == Dialect::Lenient && matches!(field.shape, Shape::Word(_) | Shape::Line);
            if dialect != Dialect::Full && bounded || is_loosened {
                let about = format!("{} Use {}.", field.about, field.shape.expected());
                schema["description"] = about.trim_start().into();
            } else if !field.about.is_empty() {
                schema["description"] = field.about.into();
            }
            properties.insert(field.name.into(), schema);
        }
        let required = self
            .fields
            .iter()
            .filter(|field| field.required || portable);
        json!({
            "type": "object",
            "properties": properties,
            "required": required.map(|field| field.name).collect::<Vec<_>>(),
            "additionalProperties": self.takes_unknown_keys && !portable,
        })
    }
}
