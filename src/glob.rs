//! Lists of names in which `*` stands for any text and `?` for one character.

use schemars::JsonSchema;
use serde::Deserialize;
use wildmatch::WildMatch;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(from = "Vec<String>")]
#[schemars(with = "Vec<String>")]
pub struct Globs(Vec<WildMatch>);

impl Globs {
    pub fn matches(&self, text: &str) -> bool {
        self.0.iter().any(|glob| glob.matches(text))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn patterns(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(WildMatch::pattern)
    }
}

impl From<Vec<String>> for Globs {
    fn from(patterns: Vec<String>) -> Self {
        Globs(patterns.iter().map(|pattern| WildMatch::new(pattern)).collect())
    }
}
