//! The keyword `pattern` in a user's schema, with its work counted.
//!
//! A pattern with lookaround needs an engine that backtracks, and that engine says only whether it passed a limit. So
//! a value is tried under rising limits, and each try is paid for beforehand.

use std::cell::Cell;

use jsonschema::error::ValidationErrorKind;
use jsonschema::{Keyword, PatternOptions, ValidationError, Validator};
use serde_json::{Value, json};

use crate::json::{Instance, Json};
use crate::text::Plain;
use crate::work::{self, Work};

pub const BACKTRACK_LIMIT: usize = 100_000;
pub const TOO_SLOW: &str = "takes too long to match against the schema's pattern";

thread_local! {
    static HAS_GIVEN_UP: Cell<bool> = const { Cell::new(false) };
}

/// Whether a pattern has given up since the last call. Under `not`, that would otherwise pass for a mismatch.
pub fn take_given_up() -> bool {
    HAS_GIVEN_UP.take()
}

pub struct Pattern {
    text: String,
    /// Each with its limit on backtracking, which is 0 for a pattern that needs none.
    tries: Vec<(usize, Validator<Instance>)>,
}

impl Pattern {
    pub fn compile(pattern: &Value) -> Result<Pattern, ValidationError<'static>> {
        let (schema, options) = (json!({"pattern": pattern}), || jsonschema::options_for::<Instance>().offline());
        let is_linear = options().with_pattern_options(PatternOptions::regex()).build(&schema).is_ok();
        let limits: &[usize] = if is_linear { &[0] } else { &[100, 1000, 10_000, BACKTRACK_LIMIT] };
        let within = |limit: &usize| {
            let engine =
                PatternOptions::fancy_regex().backtrack_limit(if is_linear { BACKTRACK_LIMIT } else { *limit });
            let built = options().with_pattern_options(engine).build(&schema);
            built.map(|validator| (*limit, validator)).map_err(|error| ValidationError::schema(error.to_string()))
        };
        Ok(Pattern {
            text: pattern.as_str().unwrap_or_default().into(),
            tries: limits.iter().map(within).collect::<Result<_, _>>()?,
        })
    }

    pub fn backtracks(&self) -> bool {
        self.tries.len() > 1
    }

    /// `None` if it gave up.
    pub fn matches(&self, value: &Json) -> Option<bool> {
        let Some(length) = value.as_str().map(str::len) else { return Some(true) };
        for (limit, validator) in &self.tries {
            // After each step back, a lookahead may read the rest of the value again.
            if !work::spend(Work::Patterns, 50 + 4 * length + limit * (40 + length / 4)) {
                break;
            }
            match validator.validate(value) {
                Ok(()) => return Some(true),
                Err(error) if matches!(error.kind(), ValidationErrorKind::Pattern { .. }) => return Some(false),
                Err(_) => {}
            }
        }
        HAS_GIVEN_UP.set(true);
        None
    }
}

impl<'i> Keyword<'i, Instance> for Pattern {
    fn validate(&self, value: &'i Json<'i>) -> Result<(), ValidationError<'i>> {
        match self.matches(value) {
            Some(true) => Ok(()),
            Some(false) => Err(ValidationError::custom(format!("must match the pattern {}", Plain(&self.text)))),
            None => Err(ValidationError::custom(TOO_SLOW)),
        }
    }

    fn is_valid(&self, value: &'i Json<'i>) -> bool {
        self.matches(value) == Some(true)
    }
}

/// The keys of every `patternProperties` that backtrack. No keyword of ours can stand in for that one.
pub fn backtracking_on_keys(schema: &Value) -> Vec<Pattern> {
    let own = schema.get("patternProperties").and_then(Value::as_object).into_iter().flat_map(|all| all.keys());
    let own = own.filter_map(|key| Pattern::compile(&key.as_str().into()).ok()).filter(Pattern::backtracks);
    let members = schema.as_object().into_iter().flat_map(|members| members.values());
    own.chain(members.chain(schema.as_array().into_iter().flatten()).flat_map(backtracking_on_keys)).collect()
}

/// Whether the pattern comes to an end on every key in `json`.
pub fn ends_on_each_key(pattern: &Pattern, json: &Json) -> bool {
    let ends = |(key, value): &(_, Json)| {
        pattern.matches(&Json::String(std::borrow::Cow::clone(key))).is_some() && ends_on_each_key(pattern, value)
    };
    json.members().iter().all(ends) && json.items().iter().all(|item| ends_on_each_key(pattern, item))
}
