//! Namespaces' labels and annotations, and selectors over the labels.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use compact_str::CompactString;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::grants::Grants;
use crate::json::Json;

/// The API server sets it on every Namespace.
const NAME_LABEL: &str = "kubernetes.io/metadata.name";
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

type Pairs = Box<[(CompactString, CompactString)]>;

/// Longer annotations are not kept. A grant of this length has over a thousand names.
const LONGEST_ANNOTATION: usize = 32 * 1024;

#[derive(Default)]
pub struct Namespaces {
    labels: HashMap<CompactString, Pairs>,
    /// Any of them may be named by a later policy.
    annotations: HashMap<CompactString, Pairs>,
    /// By annotation key. Each is made when it is first asked for.
    grants: Mutex<HashMap<String, Arc<Grants>>>,
}

impl Namespaces {
    /// From a Namespace object.
    pub fn store(&mut self, object: &Json) {
        let metadata = object.get("metadata");
        let pairs = |key| -> Pairs {
            let members = metadata.get(key).members().iter().map(|(key, value)| (&**key, value.text()));
            let kept = members.filter(|(key, value)| *key != LAST_APPLIED && value.len() <= LONGEST_ANNOTATION);
            kept.map(|(key, value)| (key.into(), value.into())).collect()
        };
        let (name, annotations) = (metadata.get("name").text(), pairs("annotations"));
        self.labels.insert(name.into(), pairs("labels"));
        if self.annotations.get(name).map_or(&[][..], |known| known) != &*annotations {
            self.annotations.insert(name.into(), annotations);
            self.grants.get_mut().clear();
        }
    }

    pub fn remove(&mut self, name: &str) {
        self.labels.remove(name);
        if self.annotations.remove(name).is_some() {
            self.grants.get_mut().clear();
        }
    }

    pub(super) fn grants(&self, key: &str) -> Arc<Grants> {
        let values = self.annotations.iter().filter_map(|(namespace, pairs)| Some((namespace, value_of(pairs, key)?)));
        self.grants.lock().entry(key.to_owned()).or_insert_with(|| Arc::new(Grants::new(values))).clone()
    }

    pub fn contains(&self, name: &str) -> bool {
        self.labels.contains_key(name)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.labels.keys().map(CompactString::as_str)
    }

    /// Each as `key=value`.
    pub fn labels(&self, namespace: &str) -> Vec<String> {
        let stored = self.labels.get(namespace).into_iter().flatten().map(|(key, value)| format!("{key}={value}"));
        stored.chain([format!("{NAME_LABEL}={namespace}")]).collect()
    }

    pub fn label<'a>(&'a self, namespace: &'a str, key: &str) -> Option<&'a str> {
        if key == NAME_LABEL {
            return Some(namespace);
        }
        value_of(self.labels.get(namespace)?, key)
    }
}

fn value_of<'a>(pairs: &'a Pairs, key: &str) -> Option<&'a str> {
    pairs.iter().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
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
