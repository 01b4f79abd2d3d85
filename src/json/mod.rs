//! A JSON tree that borrows from its input, and paths into it.

mod field;
mod fills;
mod instance;
mod parse;
mod patch;
mod scanner;
mod walk;

use std::borrow::Cow;

use serde::{Serialize, Serializer};

pub use field::{Field, Step};
pub use fills::{Fill, take_harmless};
pub use instance::Instance;
pub use parse::{Budget, MAX_DEPTH, Note, Within};
pub use patch::{PatchOp, diff};
pub use scanner::{Error, Scanner};
pub use walk::Trail;

pub type Member<'a> = (Cow<'a, str>, Json<'a>);

/// Members keep their order. Of a repeated key the last one counts, as in Go.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
// With a tag of one byte, each move of a value is an unaligned copy.
#[repr(u64)]
pub enum Json<'a> {
    #[default]
    Null,
    Bool(bool),
    Number(serde_json::Number),
    String(Cow<'a, str>),
    Array(Vec<Json<'a>>),
    Object(Vec<Member<'a>>),
}

static NULL: Json<'static> = Json::Null;

impl<'a> Json<'a> {
    /// The member `key`, or `Null`: Kubernetes makes no difference between null and absent.
    pub fn get(&self, key: &str) -> &Json<'a> {
        self.members().iter().rfind(|(name, _)| name == key).map_or(&NULL, |(_, value)| value)
    }

    pub fn at(&self, field: &Field) -> &Json<'a> {
        field.steps().iter().fold(self, |value, step| match step {
            Step::Name(key) | Step::Key(key) => value.get(key),
            Step::Index(index) => value.items().get(*index).unwrap_or(&NULL),
        })
    }

    /// Empty unless this is an object.
    pub fn members(&self) -> &[Member<'a>] {
        match self {
            Json::Object(members) => members,
            _ => &[],
        }
    }

    /// Empty unless this is an array.
    pub fn items(&self) -> &[Json<'a>] {
        match self {
            Json::Array(items) => items,
            _ => &[],
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Json::String(text) => Some(text),
            _ => None,
        }
    }

    /// A number without its fraction.
    pub fn as_i64(&self) -> Option<i64> {
        match self {
            Json::Number(number) => number.as_i64().or(number.as_f64().map(|number| number as i64)),
            _ => None,
        }
    }

    /// A string that is not empty.
    pub fn as_word(&self) -> Option<&str> {
        self.as_str().filter(|text| !text.is_empty())
    }

    /// Empty unless this is a string.
    pub fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Json::Null)
    }

    pub fn is_object(&self) -> bool {
        matches!(self, Json::Object(_))
    }

    /// Stores `value` at `field`, creating missing objects on the way.
    /// Does nothing where the way leads through a scalar or past the end of a list.
    pub fn set(&mut self, field: &Field, value: Json<'a>) {
        if let Some(slot) = field.steps().iter().try_fold(self, Json::slot) {
            *slot = value;
        }
    }

    pub fn remove(&mut self, field: &Field) {
        if let Some((Step::Name(key) | Step::Key(key), parents)) = field.steps().split_last()
            && !self.at(field).is_null()
            && let Some(Json::Object(members)) = parents.iter().try_fold(self, Json::slot)
        {
            members.retain(|(name, _)| name != key);
        }
    }

    fn slot(&mut self, step: &Step) -> Option<&mut Json<'a>> {
        if self.is_null() && !matches!(step, Step::Index(_)) {
            *self = Json::Object(Vec::new());
        }
        match (self, step) {
            (Json::Array(items), Step::Index(index)) => items.get_mut(*index),
            (Json::Object(members), Step::Name(key) | Step::Key(key)) => {
                let index = members.iter().rposition(|(name, _)| name == key).unwrap_or_else(|| {
                    members.push((key.clone(), Json::Null));
                    members.len() - 1
                });
                Some(&mut members[index].1)
            }
            _ => None,
        }
    }

    /// The same value with its null members left out.
    pub fn without_nulls(&self) -> Cow<'_, Json<'a>> {
        if !self.has_null_member() {
            return Cow::Borrowed(self);
        }
        let pruned = |value: &Json<'a>| value.without_nulls().into_owned();
        Cow::Owned(match self {
            Json::Array(items) => Json::Array(items.iter().map(pruned).collect()),
            _ => {
                let present = self.members().iter().filter(|(_, value)| !value.is_null());
                Json::Object(present.map(|(key, value)| (key.clone(), pruned(value))).collect())
            }
        })
    }

    fn has_null_member(&self) -> bool {
        self.items().iter().any(Json::has_null_member)
            || self.members().iter().any(|(_, value)| value.is_null() || value.has_null_member())
    }

    pub fn value_count(&self) -> usize {
        1 + self
            .items()
            .iter()
            .chain(self.members().iter().map(|(_, value)| value))
            .map(Json::value_count)
            .sum::<usize>()
    }

    pub fn to_value(&self) -> serde_json::Value {
        serde_json::to_value(self).expect("every key is a string")
    }
}

impl From<&serde_json::Value> for Json<'static> {
    fn from(value: &serde_json::Value) -> Self {
        use serde_json::Value;
        match value {
            Value::Null => Json::Null,
            Value::Bool(flag) => Json::Bool(*flag),
            Value::Number(number) => Json::Number(number.clone()),
            Value::String(text) => text.clone().into(),
            Value::Array(items) => Json::Array(items.iter().map(Json::from).collect()),
            Value::Object(members) => {
                Json::Object(members.iter().map(|(key, value)| (key.clone().into(), value.into())).collect())
            }
        }
    }
}

impl From<String> for Json<'_> {
    fn from(text: String) -> Self {
        Json::String(text.into())
    }
}

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Json::Null => serializer.serialize_unit(),
            Json::Bool(flag) => serializer.serialize_bool(*flag),
            Json::Number(number) => number.serialize(serializer),
            Json::String(text) => serializer.serialize_str(text),
            Json::Array(items) => serializer.collect_seq(items),
            Json::Object(members) => serializer.collect_map(members.iter().map(|(k, v)| (k, v))),
        }
    }
}
