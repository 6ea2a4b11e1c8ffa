//! The pieces that JSON Schemas are built from.
//!
//! The schemas are for an editor's completion and hints. They are strict about keys and lenient about
//! values, since hallsim reads names in any letter case and judges values far better when it runs.

use serde_json::{Value, json};

/// A key, what it means, and what it holds.
pub type Key<'a> = (&'a str, &'a str, Value);

pub fn document(title: &str, body: Value) -> String {
    let head = json!({ "$schema": "http://json-schema.org/draft-07/schema#", "title": title });
    format!("{:#}\n", with(head, body))
}

/// `schema` with the keywords of `more` too.
pub fn with(mut schema: Value, more: Value) -> Value {
    if let (Some(schema), Value::Object(more)) = (schema.as_object_mut(), more) {
        schema.extend(more);
    }
    schema
}

/// These keys and no others.
pub fn keys<'a>(keys: impl IntoIterator<Item = Key<'a>>) -> Value {
    let described =
        |(key, meaning, schema): Key| (key.to_owned(), with(json!({ "description": meaning }), schema));
    let properties: Value = keys.into_iter().map(described).collect();
    json!({ "type": ["object", "null"], "properties": properties, "additionalProperties": false })
}

/// Keys of the user's choosing.
pub fn named(value: Value) -> Value {
    json!({ "type": ["object", "null"], "additionalProperties": value })
}

pub fn list(item: Value) -> Value {
    json!({ "type": "array", "items": item })
}

pub fn one_or_more(item: Value) -> Value {
    either([list(item.clone()), item])
}

pub fn either(forms: impl IntoIterator<Item = Value>) -> Value {
    json!({ "anyOf": forms.into_iter().collect::<Value>() })
}

/// Any single value, with some to offer. YAML may take `on` for a boolean and `0x20` for a number.
pub fn like(examples: &[&str]) -> Value {
    let schema = json!({ "type": ["string", "number", "boolean", "null"] });
    if examples.is_empty() { schema } else { with(schema, json!({ "examples": examples })) }
}

pub fn text() -> Value {
    like(&[])
}

/// A number and a unit.
pub fn quantity(example: &str) -> Value {
    json!({ "type": "string", "pattern": r"^\s*[-+]?[0-9.]+([eE][-+]?[0-9]+)?\s*[^-+0-9.\s]+\s*$", "examples": [example] })
}

pub fn or_none(schema: Value) -> Value {
    either([schema, json!({ "enum": ["none", "None", "NONE", null, 0] })])
}

pub fn number(examples: &[u32]) -> Value {
    json!({ "type": ["integer", "string"], "examples": examples })
}

pub fn flag() -> Value {
    json!({ "type": ["boolean", "string"] })
}

pub fn square() -> Value {
    json!({ "type": "string", "pattern": "^[a-hA-H][1-8]$" })
}
