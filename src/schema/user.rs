//! A schema that the policy brings.

use jsonschema::PatternOptions;
use serde_json::Value;

use super::patterns::{self, BACKTRACK_LIMIT, Pattern, TOO_SLOW};
use super::references::{self, Beside, ReadFile};
use super::{Mismatch, Schema, defaults, keywords, numbers};
use crate::json::{Field, Instance, Json};
use crate::kinds::Kind;
use crate::kinds::ingress::Version;

pub struct UserSchema {
    schema: Schema,
    versions: Vec<Version>,
    on_keys: Vec<Pattern>,
    pub warnings: Vec<String>,
}

impl UserSchema {
    pub fn compile(source: &Value, read: ReadFile) -> Result<UserSchema, String> {
        let beside = Beside::new(source, read);
        let validator = jsonschema::options_for::<Instance>()
            .with_base_uri(references::BASE)
            .with_retriever(beside.clone())
            .with_pattern_options(PatternOptions::fancy_regex().backtrack_limit(BACKTRACK_LIMIT))
            .with_keyword("pattern", |_, pattern, _| Ok(Box::new(Pattern::compile(pattern)?)))
            .should_validate_formats(true)
            .build(source)
            .map_err(|error| match error.instance_path().as_str() {
                "" => error.to_string(),
                place => format!("at {place}: {error}"),
            })
            .map_err(|message| message.replace("file:///beside/", ""))?;
        let expanded = references::expand(source, beside).map_err(|error| error.to_string())?;
        let on_keys = patterns::backtracking_on_keys(&expanded);
        // What a `$ref` leads to may lie in another file, and a definition may be unused.
        let mut warnings = keywords::mistyped(source);
        warnings.extend(keywords::mistyped(&expanded));
        warnings.extend(numbers::on_texts(&expanded));
        warnings.sort();
        warnings.dedup();
        Ok(UserSchema { warnings, on_keys, versions: versions(&expanded)?, schema: Schema { validator, expanded } })
    }

    pub fn versions(&self) -> &[Version] {
        &self.versions
    }

    /// `message` is what a mismatch says, where the schema has no `errorMessage` for it.
    pub fn check(&self, json: &Json, message: Option<&str>, mut report: impl FnMut(Mismatch)) {
        let mut is_told = false;
        if self.on_keys.iter().all(|pattern| patterns::ends_on_each_key(pattern, json)) {
            self.schema.check_saying(&json.without_nulls(), message, |mismatch: Mismatch| {
                is_told |= mismatch.message.contains(TOO_SLOW) || mismatch.help.contains(TOO_SLOW);
                report(mismatch);
            });
        }
        if patterns::take_given_up() && !is_told {
            let metadata = json.get("metadata");
            let configuration = [json.get("spec"), metadata.get("labels"), metadata.get("annotations")];
            report(Mismatch {
                field: Field::default(),
                identity: (TOO_SLOW.into(), crate::text::digest(configuration)),
                is_unknown_field: false,
                message: format!("a key or a value {TOO_SLOW}"),
                help: "Shorten it, or have the pattern made simpler.".into(),
            });
        }
    }

    /// The `default` of each field that `json` lacks.
    pub fn defaults(&self, json: &Json, version: Version) -> Vec<(Field, Json<'static>)> {
        if self.versions.contains(&version) { defaults::missing(&self.schema.expanded, json) } else { Vec::new() }
    }
}

fn versions(schema: &Value) -> Result<Vec<Version>, String> {
    const KEYWORD: &str = "x-kubernetes-group-version-kind";
    let Some(kinds) = schema.get(KEYWORD).or(schema["$ref"].get(KEYWORD)) else { return Ok(Version::ALL.to_vec()) };
    let named = |kind: &Value| {
        // Kubernetes 1.6 capitalised these keys.
        let part = |name: &str| kind.as_object()?.iter().find(|(key, _)| key.eq_ignore_ascii_case(name))?.1.as_str();
        Version::of(part("group")?, part("version")?).filter(|_| part("kind") == Some("Ingress"))
    };
    let kinds = kinds.as_array().map_or(std::slice::from_ref(kinds), Vec::as_slice);
    let versions: Vec<Version> = kinds.iter().filter_map(named).collect();
    let names_another =
        |kind: &Value| kind["kind"].as_str().and_then(Kind::named).is_some_and(|kind| !kind.is_ingress());
    match versions.is_empty() && !kinds.iter().any(names_another) {
        true => Err(format!("{KEYWORD} names no version of Ingress")),
        false => Ok(versions),
    }
}
