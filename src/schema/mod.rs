//! Whether an object is well formed: by the built-in JSON Schemas, by the user's, and by the API server's own checks.

pub mod api_server;
pub mod builtin;
mod defaults;
mod describe;
mod keywords;
mod numbers;
mod patterns;
mod places;
mod references;
mod user;

use jsonschema::Validator;
use serde_json::Value;

use crate::json::{Field, Instance, Json};
use crate::work;

pub(crate) use patterns::remembering_tries;
pub use references::ReadFile;
pub use user::UserSchema;

/// `jsonschema` holds all its errors at once. Of an object with more values, only the first is asked for.
const ALL_ERRORS_UP_TO: usize = 40_000;
/// The work of one error. Each value may have one.
const ERROR: usize = 3000;

/// One way in which a value misses its schema.
pub struct Mismatch {
    pub field: Field,
    /// The same for the same fault, wherever it sits in a list.
    pub identity: (String, u64),
    /// The field's name is at fault, not its value.
    pub is_unknown_field: bool,
    pub message: String,
    pub help: String,
}

pub struct Schema {
    validator: Validator<Instance>,
    /// The schema with each `$ref` holding its target, so that an error's evaluation path leads through it.
    expanded: Value,
}

impl Schema {
    /// For this program's own schemas: draft 7, with no `$ref`.
    pub fn own(schema: Value) -> Schema {
        let options = jsonschema::options_for::<Instance>().with_draft(jsonschema::Draft::Draft7).offline();
        Schema { validator: options.build(&schema).expect("a built-in schema is valid"), expanded: schema }
    }

    pub fn check(&self, json: &Json, report: impl FnMut(Mismatch)) {
        self.check_saying(json, None, report);
    }

    fn check_saying(&self, json: &Json, message: Option<&str>, mut report: impl FnMut(Mismatch)) {
        if self.validator.is_valid(json) {
            return;
        }
        let values = json.value_count();
        if !work::weigh(values * ERROR) {
            return;
        }
        let mut places = places::Places::new(json, &self.expanded);
        if values <= ALL_ERRORS_UP_TO {
            for error in self.validator.iter_errors(json) {
                describe::mismatches(&error, &mut places, message, &mut report);
            }
        } else if let Err(first) = self.validator.validate(json) {
            // It stands for errors unseen, so any change to the spec may be a new offence.
            let spec = crate::text::digest(json.get("spec"));
            describe::mismatches(&first, &mut places, message, &mut |mut mismatch| {
                mismatch.identity.1 ^= spec;
                report(mismatch);
            });
        }
    }
}

/// The schema of a part of the policy file: draft 7 with no `$ref`, as Helm and editors take it.
pub fn of_type<T: schemars::JsonSchema>() -> Value {
    let settings = schemars::generate::SchemaSettings::draft07().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let settings = settings.with_transform(schemars::transform::RecursiveTransform(admit_null));
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.remove("title");
    schema.to_value()
}

/// `key:` with nothing after it is an absent key.
fn admit_null(schema: &mut schemars::Schema) {
    let properties = schema.get_mut("properties").and_then(Value::as_object_mut);
    for kind in properties.into_iter().flatten().filter_map(|(_, property)| property.get_mut("type")) {
        if kind.is_string() {
            *kind = serde_json::json!([kind, "null"]);
        }
    }
}
