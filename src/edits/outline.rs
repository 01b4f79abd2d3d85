//! The parts of an object that can be had at any size, as text. The API server writes equal values as equal text.

use std::borrow::Cow;
use std::hash::Hash;

use jiff::Timestamp;

use crate::json::{Budget, Error, Json, Note, Scanner, Within};
use crate::model::LAST_APPLIED;
use crate::text;

/// Past this many, annotations are compared only as a whole.
pub const MAX_ANNOTATIONS: usize = 10_000;
const USUAL_ANNOTATIONS: usize = 8;

#[derive(Default)]
pub struct Outline<'a> {
    /// The whole object.
    pub text: &'a str,
    /// The items of some lists have none.
    pub api_version: &'a str,
    pub name: &'a str,
    pub uid: &'a str,
    /// Zero for an object that is not stored yet.
    pub resource_version: u64,
    /// It has been deleted, and waits for its finalizers.
    pub deleted_at: Option<Timestamp>,
    pub spec: &'a str,
    labels: &'a str,
    managed_fields: &'a str,
    pub(super) annotations: &'a str,
    /// Each key with its value's text.
    pub annotation_members: Vec<(Cow<'a, str>, &'a str)>,
}

impl<'a> Note<'a> for Outline<'a> {
    fn note(&mut self, within: Within, key: Cow<'a, str>, text: &'a str) {
        // The API server allows nothing in these strings that JSON would escape.
        let word = || text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or_default();
        match (within, &*key) {
            (Within::Object, "apiVersion") => self.api_version = word(),
            (Within::Object, "spec") => self.spec = text,
            (Within::Metadata, "name") => self.name = word(),
            (Within::Metadata, "uid") => self.uid = word(),
            (Within::Metadata, "resourceVersion") => self.resource_version = word().parse().unwrap_or(0),
            (Within::Metadata, "deletionTimestamp") => self.deleted_at = word().parse().ok(),
            (Within::Metadata, "labels") => self.labels = text,
            (Within::Metadata, "managedFields") => self.managed_fields = text,
            (Within::Metadata, "annotations") => self.annotations = text,
            (Within::Annotations, _) if self.annotation_members.len() < MAX_ANNOTATIONS => {
                if self.annotation_members.is_empty() {
                    self.annotation_members.reserve(USUAL_ANNOTATIONS);
                }
                self.annotation_members.push((key, text));
            }
            _ => {}
        }
    }
}

impl<'a> Outline<'a> {
    /// What is no object has no parts.
    pub fn of(text: &'a str) -> Outline<'a> {
        Outline::read(&mut Scanner::new(text), None).unwrap_or_default()
    }

    /// Passes over one value. That is quicker where it is much `like` another version.
    pub fn read(scanner: &mut Scanner<'a>, like: Option<&Outline>) -> Result<Outline<'a>, Error> {
        let (start, mut outline) = (scanner.clone(), Outline::default());
        scanner.skip_noted(
            Within::Object,
            &|within, key| like.map_or("", |like| like.long_part(within, key)),
            &mut outline,
        )?;
        Ok(Outline { text: scanner.since(&start), ..outline })
    }

    /// With the value's tree, if that can be read within the budget.
    pub fn read_with_tree(
        scanner: &mut Scanner<'a>,
        budget: &mut Budget,
    ) -> Result<(Outline<'a>, Option<Json<'a>>), Error> {
        let (start, mut outline) = (scanner.clone(), Outline::default());
        if let Ok(tree) = scanner.value_noted(budget, &mut outline) {
            return Ok((Outline { text: scanner.since(&start), ..outline }, Some(tree)));
        }
        *scanner = start;
        Ok((Outline::read(scanner, None)?, None))
    }

    fn long_part(&self, within: Within, key: &str) -> &'a str {
        match (within, key) {
            (Within::Object, "spec") => self.spec,
            (Within::Metadata, "labels") => self.labels,
            (Within::Metadata, "managedFields") => self.managed_fields,
            (Within::Annotations, LAST_APPLIED) => {
                self.annotation_members.iter().take(100).find(|(known, _)| known == key).map_or("", |(_, text)| text)
            }
            _ => "",
        }
    }

    /// The tree of what says where requests go. `None` past the limits of a tree.
    pub fn essentials(&self) -> Option<Json<'a>> {
        let members = self.annotation_members.iter().filter(|(key, _)| key != LAST_APPLIED);
        let members = members.map(|(key, text)| Some((key.clone(), Json::parse_within(text, Budget::of(1)).ok()?)));
        let annotations = match self.annotation_members.len() {
            MAX_ANNOTATIONS => Json::parse(self.annotations).ok()?,
            _ => Json::Object(members.collect::<Option<_>>()?),
        };
        let metadata = vec![("annotations".into(), annotations)];
        let spec = if self.spec.is_empty() { Json::Null } else { Json::parse(self.spec).ok()? };
        Some(Json::Object(vec![("metadata".into(), Json::Object(metadata)), ("spec".into(), spec)]))
    }

    /// What an edit is an edit of.
    pub fn content(&self) -> impl Hash + PartialEq + use<'a> {
        (self.spec, self.annotations)
    }

    pub fn configures_the_same_as(&self, other: &Outline<'a>) -> bool {
        self.content() == other.content() && self.labels == other.labels
    }

    /// Tells writes of one object apart, and is the same in every process. It is short, so that it gives little away.
    pub fn checksum(&self) -> u16 {
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(self.spec.as_bytes());
        hasher.update(self.annotations.as_bytes());
        hasher.finalize() as u16
    }

    /// An object that has the same edits, with a digest for each annotation's value. Only for this process.
    pub fn abridged(&self) -> String {
        let members = self.annotation_members.iter();
        let annotations: serde_json::Map<_, _> =
            members.map(|(key, value)| (key.to_string(), (text::digest(value) as u32).into())).collect();
        let spec = if self.spec.is_empty() { "null" } else { self.spec };
        format!(r#"{{"metadata":{{"annotations":{}}},"spec":{spec}}}"#, serde_json::Value::from(annotations))
    }
}
