//! Lists of names in which `*` stands for any text and `?` for one character.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Deserialize;
use wildmatch::WildMatch;

const WILD: [char; 2] = ['*', '?'];

#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(from = "Vec<String>")]
#[schemars(with = "Vec<String>")]
pub struct Globs {
    written: Vec<String>,
    literal: HashSet<String>,
    wild: Vec<WildMatch>,
}

impl Globs {
    pub fn matches(&self, text: &str) -> bool {
        self.literal.contains(text) || self.wild.iter().any(|glob| glob.matches(text))
    }

    pub fn is_empty(&self) -> bool {
        self.written.is_empty()
    }

    pub fn patterns(&self) -> impl Iterator<Item = &str> {
        self.written.iter().map(String::as_str)
    }

    /// Whatever matches starts with one of these.
    pub fn prefixes(&self) -> Vec<String> {
        self.patterns().filter_map(|pattern| pattern.split(WILD).next()).map(str::to_owned).collect()
    }
}

impl From<Vec<String>> for Globs {
    fn from(written: Vec<String>) -> Self {
        let literal = written.iter().filter(|pattern| !pattern.contains(WILD)).cloned().collect();
        let wild = written.iter().filter(|pattern| pattern.contains(WILD)).map(|pattern| WildMatch::new(pattern));
        Globs { literal, wild: wild.collect(), written }
    }
}
