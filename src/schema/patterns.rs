//! The keyword `pattern` in a user's schema, with its work counted.
//!
//! A pattern with lookaround needs an engine that backtracks, and that engine says only whether it passed a limit. So
//! a value is tried under rising limits, and each try is paid for beforehand.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;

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
    static TRIED: RefCell<Option<HashMap<Try, Option<bool>>>> = const { RefCell::new(None) };
}

#[derive(PartialEq, Eq, Hash)]
struct Try {
    pattern: Arc<str>,
    limit: usize,
    value: Box<str>,
}

/// Within `task`, no try of a pattern that backtracks runs twice. Each is still paid for, so no verdict changes.
pub fn remembering_tries<T>(task: impl FnOnce() -> T) -> T {
    TRIED.set(Some(HashMap::new()));
    let _forget = work::OnDrop(|| TRIED.set(None));
    task()
}

/// Whether a pattern has given up since the last call. Under `not`, that would otherwise pass for a mismatch.
pub fn take_given_up() -> bool {
    HAS_GIVEN_UP.take()
}

pub struct Pattern {
    text: Arc<str>,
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
        let Some(text) = value.as_str() else { return Some(true) };
        for (limit, validator) in &self.tries {
            // After each step back, a lookahead may read the rest of the value again.
            if !work::spend(Work::Patterns, 50 + 4 * text.len() + limit * (40 + text.len() / 4)) {
                break;
            }
            let run = || match validator.validate(value) {
                Ok(()) => Some(true),
                Err(error) if matches!(error.kind(), ValidationErrorKind::Pattern { .. }) => Some(false),
                Err(_) => None,
            };
            let outcome = TRIED.with_borrow_mut(|tried| match tried {
                Some(tried) if self.backtracks() => {
                    let key = Try { pattern: self.text.clone(), limit: *limit, value: text.into() };
                    *tried.entry(key).or_insert_with(run)
                }
                _ => run(),
            });
            if outcome.is_some() {
                return outcome;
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::work::Meter;

    #[test]
    fn a_remembered_try_has_the_same_outcome_and_price() {
        let patterns = ["^([a-z]+(?=.))*$", "^(?!b)"].map(|text| Pattern::compile(&text.into()).unwrap());
        let values = ["a".repeat(30) + "-", "b".into(), "a".repeat(8) + "-"].map(|text| Json::String(text.into()));
        let once = || patterns.each_ref().map(|pattern| values.each_ref().map(|value| pattern.matches(value)));
        let until_spent = || Meter::default().run(|| (0..30).map(|_| once()).collect::<Vec<_>>());

        let outcomes = until_spent();
        assert_eq!(outcomes[0], [[None, Some(false), Some(false)], [Some(true), Some(false), Some(true)]]);
        assert_eq!(outcomes[29], [[None; 3]; 2]);
        remembering_tries(|| {
            assert_eq!(until_spent(), outcomes);
            // Only what is remembered can give this answer.
            TRIED.with_borrow_mut(|tried| tried.as_mut().unwrap().values_mut().for_each(|one| *one = Some(true)));
            assert_eq!(once(), [[Some(true); 3]; 2]);
        });
        assert!(TRIED.with_borrow(Option::is_none));
    }
}
