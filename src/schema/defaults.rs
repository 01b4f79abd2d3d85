//! Finds the `default` keywords that apply to an object.
//!
//! They are followed through `properties`, `items`, `$ref` and `allOf`. Under `anyOf`, `oneOf` and
//! `if` it is not certain that they apply, so they do not.

use serde_json::Value;

use crate::json::{Field, Json};

pub fn missing(schema: &Value, json: &Json) -> Vec<(Field, Json<'static>)> {
    let mut found = Vec::new();
    collect(schema, json, &Field::default(), &mut found);
    found
}

fn collect(schema: &Value, json: &Json, field: &Field, found: &mut Vec<(Field, Json<'static>)>) {
    if json.is_null() && !schema["default"].is_null() {
        leaves(Json::from(&schema["default"]).without_nulls().into_owned(), field.clone(), found);
    }
    if json.is_null() || json.is_object() {
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            collect(property, json.get(name), &field.clone().member(name), found);
        }
    }
    let leading = schema["prefixItems"].as_array().or(schema["items"].as_array());
    for (index, item) in json.items().iter().enumerate() {
        let schema = leading.and_then(|schemas| schemas.get(index)).unwrap_or(&schema["items"]);
        if schema.is_object() {
            collect(schema, item, &field.clone().index(index), found);
        }
    }
    for part in schema.get("$ref").into_iter().chain(schema["allOf"].as_array().into_iter().flatten()) {
        collect(part, json, field, found);
    }
}

/// An object default is filled member by member, so that each meets the checks on a single default.
fn leaves(value: Json<'static>, field: Field, found: &mut Vec<(Field, Json<'static>)>) {
    match value {
        Json::Object(members) if !members.is_empty() => {
            members.into_iter().for_each(|(key, value)| leaves(value, field.clone().member(&key), found));
        }
        leaf => found.push((field, leaf)),
    }
}
