//! Finds where an error lies, in the value and in the schema, at a cost that does not grow with either.

use std::collections::HashMap;

use serde_json::Value;

use crate::json::{Field, Json};

/// An object with more members is looked up by hash: an error at each of them would take quadratic time.
const FEW: usize = 16;

pub struct Places<'a> {
    root: &'a Json<'a>,
    expanded: &'a Value,
    members: HashMap<*const Json<'a>, HashMap<&'a str, &'a Json<'a>>>,
    keywords: HashMap<String, (&'a Value, Option<&'a str>)>,
}

impl<'a> Places<'a> {
    pub fn new(root: &'a Json<'a>, expanded: &'a Value) -> Self {
        Places { root, expanded, members: HashMap::new(), keywords: HashMap::new() }
    }

    /// Follows a JSON pointer. The value tells list indexes from numeric keys.
    pub fn value(&mut self, pointer: &str) -> (Field, &'a Json<'a>) {
        pointer.split('/').skip(1).fold((Field::default(), self.root), |(field, value), token| {
            if let Some((index, item)) = token.parse().ok().and_then(|at: usize| Some((at, value.items().get(at)?))) {
                return (field.index(index), item);
            }
            let key = token.replace("~1", "/").replace("~0", "~");
            (field.member(&key), self.member(value, &key))
        })
    }

    fn member(&mut self, object: &'a Json<'a>, key: &str) -> &'a Json<'a> {
        if object.members().len() <= FEW {
            return object.get(key);
        }
        let by_name = || object.members().iter().map(|(name, value)| (&**name, value)).collect();
        self.members.entry(object).or_insert_with(by_name).get(key).copied().unwrap_or_else(|| object.get(key))
    }

    /// The schema that holds the keyword at `location`, and its own message for that keyword.
    pub fn keyword(&mut self, location: &str) -> (&'a Value, Option<&'a str>) {
        *self.keywords.entry(location.to_owned()).or_insert_with(|| {
            let (parent, keyword) = location.rsplit_once('/').unwrap_or_default();
            (self.expanded.pointer(parent).unwrap_or(&Value::Null), own_message(self.expanded, parent, keyword))
        })
    }
}

/// The nearest `errorMessage` at or above the failing keyword: a string, or a map from keyword to string.
fn own_message<'s>(expanded: &'s Value, parent: &str, keyword: &str) -> Option<&'s str> {
    let mut ancestors = std::iter::successors(Some(parent), |path| path.rsplit_once('/').map(|(above, _)| above));
    ancestors.find_map(|path| {
        let message = expanded.pointer(path)?.get("errorMessage")?;
        message.as_str().or_else(|| message[keyword].as_str().filter(|_| path == parent))
    })
}
