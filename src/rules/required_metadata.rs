use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::prelude::*;
use crate::kinds::KindList;

const LONGEST_NAME: usize = 253;

/// A label or annotation that is missing, or whose value does not match.
///
/// It lets a platform team find the owner of every Ingress.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct RequiredMetadata {
    /// Label keys, each with a regex over the whole value. An empty regex takes any value. `{name}` and `{namespace}`
    /// stand for the object's own, taken literally.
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
        example_policy: r#"rules: {required-metadata: {labels: {team: "[a-z]+"}}}"#,
        fails: "metadata.labels[team]: Blog-Team",
        passes: "metadata.labels[team]: blog",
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
            pattern.check(cx, labels.get(key).as_str(), "label", || Field::label(key), report);
        }
        for (key, pattern) in &self.annotations {
            pattern.check(cx, cx.object.metadata.annotation(key), "annotation", || Field::annotation(key), report);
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
    /// `None` where it has placeholders, and so differs for each object.
    anchored: Option<Regex>,
}

impl TryFrom<String> for WholeValue {
    type Error = String;

    fn try_from(pattern: String) -> Result<Self, String> {
        let pattern = if pattern.is_empty() { "(?s).*".into() } else { pattern };
        // Alone first, so that a stray bracket cannot pair with the anchoring ones.
        let sample = filled(&pattern, "name", "namespace");
        match Regex::new(&sample).and_then(|_| anchored(&sample)) {
            Ok(regex) => Ok(WholeValue { anchored: (sample == pattern).then_some(regex), pattern }),
            Err(error) => {
                let error = error.to_string();
                let reason = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
                Err(format!("{} is not a valid regex: {reason}", Quoted(&pattern)))
            }
        }
    }
}

fn anchored(pattern: &str) -> Result<Regex, regex::Error> {
    Regex::new(&format!("^(?:{pattern})$"))
}

/// A brace behind a backslash starts no placeholder.
fn filled(pattern: &str, name: &str, namespace: &str) -> String {
    static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\\.|\{name(space)?\}").expect("it is valid"));
    let literal = |text| format!("(?:{})", regex::escape(text::clip(text, LONGEST_NAME)));
    let value = |found: &Captures| match &found[0] {
        "{name}" => literal(name),
        "{namespace}" => literal(namespace),
        escape => escape.to_owned(),
    };
    PLACEHOLDER.replace_all(pattern, value).into_owned()
}

impl WholeValue {
    fn check(&self, cx: &Context, value: Option<&str>, what: &str, field: impl FnOnce() -> Field, report: &mut Report) {
        let pattern = || filled(&self.pattern, cx.object.metadata.name_or_prefix(), cx.namespace);
        let matches = |value| match &self.anchored {
            Some(regex) => regex.is_match(value),
            None => anchored(&pattern()).is_ok_and(|regex| regex.is_match(value)),
        };
        let message = match value {
            Some(value) if matches(value) => return,
            Some(_) => format!("this {what}'s value is not allowed"),
            None => format!("this {what} is required"),
        };
        report.add(field(), (what, value), message, format!("Set it to a value that matches {}.", Plain(&pattern())));
    }
}
