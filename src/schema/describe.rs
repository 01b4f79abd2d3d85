//! Says in plain words what a schema expected.

use jsonschema::error::{TypeKind, ValidationErrorKind as Kind};
use jsonschema::{JsonType, ValidationError};
use serde_json::Value;

use super::Mismatch;
use super::patterns::TOO_SLOW;
use super::places::Places;
use crate::json::{Field, Json, Step};
use crate::text::{self, Plain, Quoted};

const CHANGE_IT: &str = "Change it to fit.";

pub fn mismatches(
    error: &ValidationError,
    places: &mut Places,
    fallback: Option<&str>,
    report: &mut impl FnMut(Mismatch),
) {
    let (field, value) = places.value(error.instance_path().as_str());
    let location = error.evaluation_path().as_str();
    let (schema, own_message) = places.keyword(location);
    let own_message = own_message.or(fallback);
    let mut add = |field: Field, value: u64, is_unknown_field: bool, message: String, help: String| {
        let hint = if shows_schema(error.kind()) { CHANGE_IT.into() } else { sentence(&message) };
        let (message, help) = own_message.map_or((message, help), |own| (Plain(own).to_string(), hint));
        report(Mismatch { field, identity: (location.to_owned(), value), is_unknown_field, message, help });
    };
    match error.kind() {
        Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } => {
            for name in unexpected {
                let message = format!("unknown field {}", Quoted(name));
                add(field.clone().member(name), text::digest(name), true, message, unknown_field_help(name, schema));
            }
        }
        Kind::Required { property } => {
            let name = property.as_str().unwrap_or_default();
            let message = format!("{} is required", Quoted(name));
            add(field.member(name), text::digest(name), false, message, format!("Add {}.", Plain(name)));
        }
        Kind::PropertyNames { error } => {
            let message = format!("every key {}", expectation(error.kind(), &schema["propertyNames"]));
            add(field, 0, false, message, "Rename or remove the keys that do not.".into());
        }
        kind => {
            // These change with every write or relabel, which must not make an old finding new.
            let is_volatile = matches!(
                error.instance_path().as_str(),
                "" | "/status" | "/metadata" | "/metadata/labels" | "/metadata/annotations"
            );
            let identity = if is_volatile { 0 } else { text::digest(value) };
            let message = format!("{} {}", subject(&field, value), expectation(kind, schema));
            add(field, identity, false, message, help(kind, value));
        }
    }
}

/// Whether its description repeats a part of the schema, which a message of the author's is there to spare the reader.
fn shows_schema(kind: &Kind) -> bool {
    match kind {
        Kind::PropertyNames { error } => shows_schema(error.kind()),
        Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
            context.iter().filter_map(|errors| errors.first()).any(|error| shows_schema(error.kind()))
        }
        Kind::Constant { expected_value } => expected_value.is_object() || expected_value.is_array(),
        Kind::Contains | Kind::MinContains { .. } | Kind::MaxContains { .. } | Kind::Not { .. } => true,
        // `pattern` is a custom keyword here.
        Kind::Custom { message, .. } => !message.contains(TOO_SLOW),
        Kind::Pattern { .. } => true,
        _ => false,
    }
}

fn sentence(message: &str) -> String {
    format!("Here, {message}.")
}

fn subject(field: &Field, value: &Json) -> String {
    // Annotations can hold credentials, and findings are logged.
    let is_private =
        matches!(field.steps(), [Step::Name(top), Step::Name(map), ..] if top == "metadata" && map == "annotations");
    match value {
        Json::String(text) if !is_private => Quoted(text).to_string(),
        Json::String(_) => "the value".into(),
        Json::Array(_) => "the list".into(),
        Json::Object(_) => "the object".into(),
        scalar => scalar.to_value().to_string(),
    }
}

fn expectation(kind: &Kind, schema: &Value) -> String {
    let items = |limit: &u64, noun| text::count(*limit as usize, noun);
    match kind {
        Kind::Type { kind } => format!("must be {}", text::list(types(kind).into_iter().map(type_name), "or")),
        Kind::Enum { options } => {
            let options = options.as_array().into_iter().flatten().filter(|option| !option.is_null());
            format!("must be {}", text::list(options.take(20).map(literal), "or"))
        }
        Kind::Constant { expected_value } => format!("must be {}", literal(expected_value)),
        Kind::Pattern { pattern } => format!("must match the pattern {}", Plain(pattern)),
        Kind::Format { format } if format == "date-time" => "must be a time such as 2030-01-31T12:00:00Z".into(),
        Kind::Format { format } => format!("must be a valid {}", Plain(format)),
        Kind::Minimum { limit } => format!("must be at least {limit}"),
        Kind::Maximum { limit } => format!("must be at most {limit}"),
        Kind::ExclusiveMinimum { limit } => format!("must be more than {limit}"),
        Kind::ExclusiveMaximum { limit } => format!("must be less than {limit}"),
        Kind::MultipleOf { multiple_of } => format!("must be a multiple of {multiple_of}"),
        Kind::MinLength { limit } => format!("must have at least {}", items(limit, "character")),
        Kind::MaxLength { limit } => format!("must have at most {}", items(limit, "character")),
        Kind::MinItems { limit } => format!("must have at least {}", items(limit, "item")),
        Kind::MaxItems { limit } => format!("must have at most {}", items(limit, "item")),
        Kind::AdditionalItems { limit } => format!("must have at most {}", text::count(*limit, "item")),
        Kind::MinProperties { limit } => format!("must have at least {}", items(limit, "key")),
        Kind::MaxProperties { limit } => format!("must have at most {}", items(limit, "key")),
        Kind::UniqueItems => "must not repeat an item".into(),
        Kind::Contains | Kind::MinContains { .. } => {
            format!("needs an item that fits {}", literal(&schema["contains"]))
        }
        Kind::MaxContains { limit } => {
            format!("may have at most {limit} items that fit {}", literal(&schema["contains"]))
        }
        Kind::FalseSchema | Kind::UnevaluatedItems { .. } => "is not allowed here".into(),
        Kind::Not { schema } => format!("must not fit {}", literal(schema)),
        Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
            let alternatives = context.iter().filter_map(|errors| errors.first()).map(|error| match error.kind() {
                Kind::Required { property } => format!("must have {}", literal(property)),
                kind => expectation(kind, &Value::Null),
            });
            format!("fits none of the allowed forms: it, or a part of it, {}", text::list(alternatives.take(5), "or"))
        }
        Kind::OneOfMultipleValid { .. } => "fits several forms of which only one may be used".into(),
        Kind::Custom { message, .. } => message.clone(),
        other => format!("does not meet the schema's {}", Plain(other.keyword())),
    }
}

fn help(kind: &Kind, value: &Json) -> String {
    match (kind, value) {
        (Kind::Type { kind }, Json::Bool(_) | Json::Number(_)) if types(kind) == [JsonType::String] => match value {
            Json::Bool(_) => "Put it in quotes: YAML reads a bare true, false, yes, no, on or off as a boolean.".into(),
            _ => format!("Put it in quotes: \"{}\".", value.to_value()),
        },
        (Kind::Type { kind }, Json::String(text))
            if types(kind) == [JsonType::Integer] && text.parse::<i32>().is_ok() =>
        {
            format!("Leave out the quotes: {text}.")
        }
        (Kind::Type { kind }, _) if types(kind) == [JsonType::Array] => "Start each item with a dash.".into(),
        (Kind::Enum { options }, Json::String(text))
            if text.parse::<i64>().is_ok_and(|number| options[0] == number) =>
        {
            format!("Leave out the quotes: {text}.")
        }
        (Kind::Enum { options }, Json::String(text)) => {
            let options = options.as_array().into_iter().flatten().filter_map(Value::as_str);
            text::nearest(text, options)
                .map_or("Use one of those.".into(), |name| format!("Did you mean {}?", Quoted(name)))
        }
        (Kind::Enum { .. }, _) => "Use one of those.".into(),
        _ => CHANGE_IT.into(),
    }
}

fn unknown_field_help(name: &str, schema: &Value) -> String {
    let known = || schema["properties"].as_object().into_iter().flatten().map(|(name, _)| name.as_str());
    let renamed = match name {
        "serviceName" => Some(("service", "service.name")),
        "servicePort" => Some(("service", "service.port.number or service.port.name")),
        "backend" => Some(("defaultBackend", "defaultBackend")),
        _ => None,
    };
    if let Some((_, new)) = renamed.filter(|(sibling, _)| known().any(|name| name == *sibling)) {
        return format!("That is the v1beta1 name. In networking.k8s.io/v1 it is {new}.");
    }
    match text::nearest(name, known()) {
        Some(nearest) => format!("Did you mean {}?", Quoted(nearest)),
        None if known().next().is_some() => {
            format!("The fields here are {}.", text::list(known().take(30).map(Plain), "and"))
        }
        None => "Remove it.".into(),
    }
}

/// Without `null`, which only means that the field may be left out.
fn types(kind: &TypeKind) -> Vec<JsonType> {
    match kind {
        TypeKind::Single(single) => vec![*single],
        TypeKind::Multiple(set) => set.iter().filter(|kind| *kind != JsonType::Null).collect(),
    }
}

fn type_name(kind: JsonType) -> &'static str {
    match kind {
        JsonType::Array => "a list",
        JsonType::Boolean => "true or false",
        JsonType::Integer => "a whole number",
        JsonType::Null => "absent",
        JsonType::Number => "a number",
        JsonType::Object => "an object",
        JsonType::String => "a string",
    }
}

fn literal(value: &Value) -> String {
    Plain(&value.to_string()).to_string()
}
