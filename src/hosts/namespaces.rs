//! Namespaces' labels and annotations, and selectors over the labels.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use compact_str::CompactString;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::grants::Grants;
use crate::json::Json;
use crate::model::{JoinedName, LAST_APPLIED, names};
use crate::shared_map::SharedMap;

/// The API server sets it on every Namespace.
const NAME_LABEL: &str = "kubernetes.io/metadata.name";

type Pairs = Box<[(CompactString, CompactString)]>;

/// Longer annotations are not kept. A grant of this length has over a thousand names.
const LONGEST_ANNOTATION: usize = 32 * 1024;

pub struct Namespace {
    pub name: CompactString,
    labels: Pairs,
    /// Any of them may be named by a later policy.
    annotations: Pairs,
}

impl Namespace {
    pub fn read(object: &Json) -> Namespace {
        let metadata = object.get("metadata");
        let pairs = |key| -> Pairs {
            let members = metadata.get(key).members().iter().map(|(key, value)| (&**key, value.text()));
            let kept = members.filter(|(key, value)| *key != LAST_APPLIED && value.len() <= LONGEST_ANNOTATION);
            kept.map(|(key, value)| (key.into(), value.into())).collect()
        };
        Namespace {
            name: metadata.get("name").text().into(),
            labels: pairs("labels"),
            annotations: pairs("annotations"),
        }
    }
}

#[derive(Clone, Default)]
pub struct Namespaces {
    all: SharedMap<CompactString, Arc<Namespace>>,
    /// The [`JoinedName::source_of`] each.
    sources: SharedMap<u32, ()>,
    /// Each name after its [`names::words`].
    by_words: SharedMap<(CompactString, CompactString), ()>,
    /// By annotation key. Each is made when it is first asked for, and lasts until an annotation changes.
    grants: Arc<Mutex<HashMap<String, Arc<Grants>>>>,
}

impl Namespaces {
    /// From a Namespace object.
    pub fn store(&mut self, object: &Json) {
        self.insert(Namespace::read(object));
    }

    pub fn insert(&mut self, namespace: Namespace) {
        if self.all.get(&namespace.name).map_or(&[][..], |known| &known.annotations) != &*namespace.annotations {
            self.grants = Arc::default();
        }
        self.sources.insert(JoinedName::source_of(&namespace.name), ());
        self.by_words.insert((names::words([&*namespace.name]), namespace.name.clone()), ());
        self.all.insert(namespace.name.clone(), Arc::new(namespace));
    }

    pub fn remove(&mut self, name: &str) {
        self.by_words.remove(&(names::words([name]), name.into()));
        self.sources.remove(&JoinedName::source_of(name));
        if self.all.remove(name).is_some_and(|gone| !gone.annotations.is_empty()) {
            self.grants = Arc::default();
        }
    }

    pub(super) fn grants(&self, key: &str) -> Arc<Grants> {
        let values = self.all.iter().filter_map(|(name, one)| Some((name, value_of(&one.annotations, key)?)));
        self.grants.lock().entry(key.to_owned()).or_insert_with(|| Arc::new(Grants::new(values))).clone()
    }

    pub fn contains(&self, name: &str) -> bool {
        self.all.get(name).is_some()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.all.iter().map(|(name, _)| name.as_str())
    }

    pub(super) fn has_source(&self, source: u32) -> bool {
        self.sources.get(&source).is_some()
    }

    /// The namespaces whose words start with `words`, which [`names::words`] has made, each after its own.
    pub fn continuing(&self, words: &str) -> impl Iterator<Item = (&str, &str)> {
        let from_first = self.by_words.skipping(|(known, _)| known.as_str() < words);
        from_first.map(|((known, name), ())| (&**known, &**name)).take_while(move |(known, _)| known.starts_with(words))
    }

    /// A namespace that passes `counts`, and whose words are the start of `words` or start with them.
    pub fn reading_as<'n>(&'n self, words: &'n str, counts: impl Fn(&str) -> bool) -> Option<&'n str> {
        let starts = words.match_indices('-').map(|(dash, _)| &words[..=dash]);
        let shorter = starts.flat_map(|start| self.continuing(start).take_while(move |(known, _)| *known == start));
        shorter.chain(self.continuing(words)).map(|(_, name)| name).find(|name| counts(name))
    }

    /// Whether another namespace's name, joined to others by dashes, can give the same text as this one's.
    pub(super) fn has_kin(&self, namespace: &str) -> bool {
        self.reading_as(&names::words([namespace]), |other| other != namespace).is_some()
    }

    /// Each as `key=value`.
    pub fn labels(&self, namespace: &str) -> Vec<String> {
        let stored = self.all.get(namespace).into_iter().flat_map(|one| &one.labels);
        stored.map(|(key, value)| format!("{key}={value}")).chain([format!("{NAME_LABEL}={namespace}")]).collect()
    }

    pub fn label<'a>(&'a self, namespace: &'a str, key: &str) -> Option<&'a str> {
        if key == NAME_LABEL {
            return Some(namespace);
        }
        value_of(&self.all.get(namespace)?.labels, key)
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
        self.selects(|key| namespaces.label(namespace, key))
    }

    /// `label` gives the value of a key.
    pub fn selects<'l>(&self, label: impl Fn(&str) -> Option<&'l str>) -> bool {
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
