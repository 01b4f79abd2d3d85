//! Namespace labels, and selectors over them.

use std::collections::{BTreeMap, HashMap};

use compact_str::CompactString;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::json::Json;

/// The API server sets it on every Namespace.
const NAME_LABEL: &str = "kubernetes.io/metadata.name";

#[derive(Default)]
pub struct Namespaces(HashMap<CompactString, Box<[(CompactString, CompactString)]>>);

impl Namespaces {
    pub fn set<K: AsRef<str>, V: AsRef<str>>(&mut self, name: &str, labels: impl IntoIterator<Item = (K, V)>) {
        let labels = labels.into_iter().map(|(key, value)| (key.as_ref().into(), value.as_ref().into()));
        self.0.insert(name.into(), labels.collect());
    }

    /// From a Namespace object.
    pub fn store(&mut self, object: &Json) {
        let metadata = object.get("metadata");
        let labels = metadata.get("labels").members().iter().map(|(key, value)| (key, value.text()));
        self.set(metadata.get("name").text(), labels);
    }

    pub fn remove(&mut self, name: &str) {
        self.0.remove(name);
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(CompactString::as_str)
    }

    /// Each as `key=value`.
    pub fn labels(&self, namespace: &str) -> Vec<String> {
        let stored = self.0.get(namespace).into_iter().flatten().map(|(key, value)| format!("{key}={value}"));
        stored.chain([format!("{NAME_LABEL}={namespace}")]).collect()
    }

    fn label<'a>(&'a self, namespace: &'a str, key: &str) -> Option<&'a str> {
        if key == NAME_LABEL {
            return Some(namespace);
        }
        self.0.get(namespace)?.iter().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }
}

/// A Kubernetes label selector over Namespaces.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Selector {
    match_labels: BTreeMap<String, String>,
    match_expressions: Vec<Expression>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "Requirement")]
#[schemars(with = "Requirement")]
struct Expression(Requirement);

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Requirement {
    key: String,
    operator: Operator,
    #[serde(default)]
    values: Vec<String>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

impl TryFrom<Requirement> for Expression {
    type Error = &'static str;

    fn try_from(requirement: Requirement) -> Result<Self, Self::Error> {
        match (requirement.operator, requirement.values.is_empty()) {
            (Operator::In | Operator::NotIn, true) => Err("In and NotIn need values"),
            (Operator::Exists | Operator::DoesNotExist, false) => Err("Exists and DoesNotExist take no values"),
            _ => Ok(Expression(requirement)),
        }
    }
}

impl Selector {
    /// Labels, as `key=value`, of which a namespace must have one.
    pub fn required_labels(&self) -> Option<Vec<String>> {
        let mut requirements = self.match_expressions.iter().map(|expression| &expression.0);
        let listed = requirements.find(|one| matches!(one.operator, Operator::In));
        let listed = listed.map(|one| one.values.iter().map(|value| format!("{}={value}", one.key)).collect());
        self.match_labels.first_key_value().map(|(key, value)| vec![format!("{key}={value}")]).or(listed)
    }

    pub fn matches(&self, namespace: &str, namespaces: &Namespaces) -> bool {
        let label = |key: &str| namespaces.label(namespace, key);
        self.match_labels.iter().all(|(key, value)| label(key) == Some(value))
            && self.match_expressions.iter().all(|Expression(Requirement { key, operator, values })| {
                let is_listed = label(key).is_some_and(|value| values.iter().any(|listed| listed == value));
                match operator {
                    Operator::In => is_listed,
                    Operator::NotIn => !is_listed,
                    Operator::Exists => label(key).is_some(),
                    Operator::DoesNotExist => label(key).is_none(),
                }
            })
    }
}
