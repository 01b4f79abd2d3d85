use std::collections::BTreeMap;

use regex::Regex;

use super::prelude::*;
use crate::kinds::KindList;

/// A label or annotation that is missing, or whose value does not match.
///
/// It lets a platform team find the owner of every Ingress.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct RequiredMetadata {
    /// Label keys, each with a regex over the whole value. An empty regex takes any value.
    labels: BTreeMap<String, WholeValue>,
    /// Annotation keys, in the same way.
    annotations: BTreeMap<String, WholeValue>,
    /// The kinds to judge, such as `HTTPRoute`. By default, Ingress alone.
    kinds: KindList,
}

impl Rule for RequiredMetadata {
    const ABOUT: About = About {
        id: "required-metadata",
        group: Group::Convention,
        baseline: Ignore,
        strict: Ignore,
        example: Example {
            policy: r#"rules: {required-metadata: {labels: {team: "[a-z]+"}}}"#,
            fails: "metadata.labels[team]: Blog-Team",
            passes: "metadata.labels[team]: blog",
        },
        relaxing_options: &["kinds"],
        ..About::PLAIN
    };
}

impl Check for RequiredMetadata {
    fn check(&self, cx: &Context, report: &mut Report) {
        if !self.kinds.has(cx.object.kind) {
            return;
        }
        let labels = cx.object.metadata.get("labels");
        for (key, pattern) in &self.labels {
            pattern.check(labels.get(key).as_str(), "label", || Field::label(key), report);
        }
        for (key, pattern) in &self.annotations {
            pattern.check(cx.object.metadata.annotation(key), "annotation", || Field::annotation(key), report);
        }
    }

    fn missing_option(&self) -> Option<&'static str> {
        (self.labels.is_empty() && self.annotations.is_empty()).then_some("labels or annotations")
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
struct WholeValue {
    pattern: String,
    anchored: Regex,
}

impl TryFrom<String> for WholeValue {
    type Error = String;

    fn try_from(pattern: String) -> Result<Self, String> {
        let pattern = if pattern.is_empty() { "(?s).*".into() } else { pattern };
        // Alone first, so that a stray bracket cannot pair with the anchoring ones.
        match Regex::new(&pattern).and_then(|_| Regex::new(&format!("^(?:{pattern})$"))) {
            Ok(anchored) => Ok(WholeValue { pattern, anchored }),
            Err(error) => {
                let error = error.to_string();
                let reason = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
                Err(format!("{} is not a valid regex: {reason}", Quoted(&pattern)))
            }
        }
    }
}

impl WholeValue {
    fn check(&self, value: Option<&str>, what: &str, field: impl FnOnce() -> Field, report: &mut Report) {
        let message = match value {
            Some(value) if self.anchored.is_match(value) => return,
            Some(_) => format!("this {what}'s value is not allowed"),
            None => format!("this {what} is required"),
        };
        report.add(
            field(),
            (what, value),
            message,
            format!("Set it to a value that matches {}.", Plain(&self.pattern)),
        );
    }
}
