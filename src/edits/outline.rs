//! The parts of an object that can be had at any size, as text. The API server writes equal values as equal text.

use std::borrow::Cow;
use std::hash::Hash;

use jiff::Timestamp;

use crate::json::{Error, Scanner};
use crate::text;

/// Past this many, annotations are compared only as a whole.
pub const MAX_ANNOTATIONS: usize = 10_000;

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
    pub(super) annotations: &'a str,
    /// Each key with its value's text.
    pub annotation_members: Vec<(Cow<'a, str>, &'a str)>,
}

impl<'a> Outline<'a> {
    /// What is no object has no parts.
    pub fn of(text: &'a str) -> Outline<'a> {
        Outline::read(&mut Scanner::new(text)).unwrap_or_default()
    }

    /// Passes over one value.
    pub fn read(scanner: &mut Scanner<'a>) -> Result<Outline<'a>, Error> {
        let mut outline = Outline::default();
        outline.text = members_of(scanner, |scanner, key| match &*key {
            "metadata" => members_of(scanner, |scanner, key| outline.read_metadata(scanner, &key)).map(drop),
            "apiVersion" => scanner.text().map(|value| outline.api_version = word(value)),
            "spec" => scanner.text().map(|spec| outline.spec = spec),
            _ => scanner.skip(),
        })?;
        Ok(outline)
    }

    fn read_metadata(&mut self, scanner: &mut Scanner<'a>, key: &str) -> Result<(), Error> {
        if key == "annotations" {
            let members = &mut self.annotation_members;
            self.annotations = members_of(scanner, |scanner, key| {
                let value = scanner.text()?;
                members.extend((members.len() < MAX_ANNOTATIONS).then_some((key, value)));
                Ok(())
            })?;
            return Ok(());
        }
        let value = scanner.text()?;
        match key {
            "name" => self.name = word(value),
            "uid" => self.uid = word(value),
            "resourceVersion" => self.resource_version = word(value).parse().unwrap_or(0),
            "deletionTimestamp" => self.deleted_at = word(value).parse().ok(),
            "labels" => self.labels = value,
            _ => {}
        }
        Ok(())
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

/// For a string in which the API server allows nothing that JSON would escape.
fn word(value: &str) -> &str {
    value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or_default()
}

/// Passes over a value, and returns its text. If it is an object, `each` gets its members.
fn members_of<'a>(
    scanner: &mut Scanner<'a>,
    each: impl FnMut(&mut Scanner<'a>, Cow<'a, str>) -> Result<(), Error>,
) -> Result<&'a str, Error> {
    let start = scanner.clone();
    if scanner.peek()? == b'{' {
        scanner.members(each)?;
    } else {
        scanner.skip()?;
    }
    Ok(scanner.since(&start))
}
