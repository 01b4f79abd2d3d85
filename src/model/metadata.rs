//! The `metadata` that every kind has.

use std::ops::Deref;

use crate::json::Json;

/// kubectl's copy of the manifest, which changes with everything else.
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

#[derive(Clone, Copy)]
pub struct Metadata<'a>(&'a Json<'a>);

impl<'a> Metadata<'a> {
    pub fn of(object: &'a Json<'a>) -> Self {
        Metadata(object.get("metadata"))
    }

    /// Empty before the API server has made one from `generateName`.
    pub fn name(self) -> &'a str {
        self.0.get("name").text()
    }

    /// Its `generateName`, where it has no name yet.
    pub fn name_or_prefix(self) -> &'a str {
        Some(self.name()).filter(|name| !name.is_empty()).unwrap_or(self.generate_name())
    }

    pub fn generate_name(self) -> &'a str {
        self.0.get("generateName").text()
    }

    pub fn namespace(self) -> &'a str {
        self.0.get("namespace").text()
    }

    pub fn uid(self) -> &'a str {
        self.0.get("uid").text()
    }

    /// Zero for an object that is not stored yet.
    pub fn resource_version(self) -> u64 {
        self.0.get("resourceVersion").text().parse().unwrap_or(0)
    }

    /// When the API server stored it, in Unix seconds.
    pub fn created(self) -> Option<i64> {
        self.0.get("creationTimestamp").text().parse().ok().map(jiff::Timestamp::as_second)
    }

    pub fn is_terminating(self) -> bool {
        !self.0.get("deletionTimestamp").is_null()
    }

    /// The annotations that have a value; most controllers take an empty one for absent.
    pub fn annotations(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let members = self.0.get("annotations").members().iter();
        members.map(|(key, value)| (&**key, value.text())).filter(|(_, value)| !value.is_empty())
    }

    pub fn annotation(self, key: &str) -> Option<&'a str> {
        self.0.get("annotations").get(key).as_str().filter(|value| !value.is_empty())
    }

    pub fn has_the_labels_and_annotations_of(self, other: Metadata) -> bool {
        let same = |key| self.0.get(key).members() == other.0.get(key).members();
        same("labels") && same("annotations")
    }
}

impl<'a> Deref for Metadata<'a> {
    type Target = &'a Json<'a>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}
