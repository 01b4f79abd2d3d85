//! The place of a value in an object, written as the API server writes it.

use std::borrow::Cow;
use std::fmt;

use serde::{Serialize, Serializer};

use crate::text::Plain;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// A field of a struct: `.host`.
    Name(Cow<'static, str>),
    /// A key of a map: `[example.com/team]`.
    Key(Cow<'static, str>),
    Index(usize),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Field(Vec<Step>);

impl Field {
    /// A chain of struct fields, such as `spec.rules`.
    pub fn new(dotted: &'static str) -> Self {
        Field::default().then(dotted)
    }

    pub fn annotation(key: &str) -> Self {
        Field::new("metadata.annotations").member(key)
    }

    pub fn label(key: &str) -> Self {
        Field::new("metadata.labels").member(key)
    }

    pub fn then(mut self, dotted: &'static str) -> Self {
        self.0.extend(dotted.split('.').map(|name| Step::Name(name.into())));
        self
    }

    pub fn index(mut self, index: usize) -> Self {
        self.0.push(Step::Index(index));
        self
    }

    /// A member whose name comes from the input.
    pub fn member(mut self, key: &str) -> Self {
        let in_map = matches!(self.0.last(), Some(Step::Name(map)) if map == "labels" || map == "annotations");
        let is_word = !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        let key = key.to_owned().into();
        self.0.push(if is_word && !in_map { Step::Name(key) } else { Step::Key(key) });
        self
    }

    pub fn steps(&self) -> &[Step] {
        &self.0
    }

    /// The first `len` steps.
    pub fn prefix(&self, len: usize) -> Field {
        Field(self.0.iter().take(len).cloned().collect())
    }

    pub fn starts_with(&self, prefix: &Field) -> bool {
        self.0.starts_with(&prefix.0)
    }

    pub fn pointer(&self) -> String {
        let token = |step: &Step| match step {
            Step::Name(key) | Step::Key(key) => format!("/{}", key.replace('~', "~0").replace('/', "~1")),
            Step::Index(index) => format!("/{index}"),
        };
        self.0.iter().map(token).collect()
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.0.is_empty() {
            return f.write_str("(root)");
        }
        self.0.iter().enumerate().try_for_each(|(position, step)| match step {
            Step::Name(name) if position == 0 => write!(f, "{}", Plain(name)),
            Step::Name(name) => write!(f, ".{}", Plain(name)),
            Step::Key(key) => write!(f, "[{}]", Plain(key)),
            Step::Index(index) => write!(f, "[{index}]"),
        })
    }
}

impl Serialize for Field {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
