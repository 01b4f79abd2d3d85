//! A value together with the place of each of its parts.

use super::{Error, Position, Span};
use crate::json::{Field, Json, Step};

const MAX_DUPLICATES: usize = 100;

pub(super) type Node = (Json<'static>, Place);

/// Mirrors a value: one child for each of its members or items, in their order.
#[derive(Clone, Debug)]
pub(super) struct Place {
    /// For an item of a list, and for the root, the same as `value`.
    pub key: Span,
    /// Of a list or mapping, only the start.
    pub value: Span,
    /// The key was written more than once, and this is the last time.
    pub repeated: bool,
    pub children: Box<[Place]>,
}

#[derive(Clone, Debug)]
pub struct Document {
    pub value: Json<'static>,
    place: Place,
    duplicates: Vec<(Field, Position)>,
}

impl Document {
    pub(super) fn new(value: Json<'static>, place: Place, has_duplicates: bool) -> Self {
        let mut duplicates = Vec::new();
        if has_duplicates {
            find_duplicates(&value, &place, &Field::default(), &mut duplicates);
        }
        Document { value, place, duplicates }
    }

    /// Where the value starts, or else its nearest ancestor that exists.
    pub fn position(&self, field: &Field) -> Position {
        self.nearest(field).1.value.position()
    }

    pub fn key_position(&self, field: &Field) -> Position {
        self.nearest(field).1.key.position()
    }

    /// What to underline for `field`: a scalar itself, and the key of anything else.
    pub fn span(&self, field: &Field) -> Span {
        match self.nearest(field) {
            (Json::Null | Json::Array(_) | Json::Object(_), place) => place.key,
            (_, place) => place.value,
        }
    }

    /// The first 100 keys that were written twice, each with the place that counts: the last.
    pub fn duplicate_keys(&self) -> &[(Field, Position)] {
        &self.duplicates
    }

    /// Replaces each key and each string for which the function has something. All keep their places.
    pub fn replace_texts(
        &mut self,
        mut replacement: impl FnMut(&str) -> Result<Option<Json<'static>>, String>,
    ) -> Result<(), Error> {
        let mut open = vec![(&mut self.value, &self.place)];
        let mut replacement = |text: &str, span| replacement(text).map_err(|message| Error::new(message, span));
        while let Some((value, place)) = open.pop() {
            match value {
                Json::String(text) => {
                    if let Some(new) = replacement(text, place.value)? {
                        *value = new;
                    }
                }
                Json::Array(items) => open.extend(items.iter_mut().zip(&place.children)),
                Json::Object(members) => {
                    for ((name, member), place) in members.iter_mut().zip(&place.children) {
                        if let Some(new) = replacement(name, place.value)? {
                            *name = new.as_str().map_or_else(|| new.to_value().to_string(), str::to_owned).into();
                        }
                        open.push((member, place));
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// The member `key` as a document of its own.
    pub fn into_member(self, key: &str) -> Option<Document> {
        let Json::Object(members) = self.value else { return None };
        let ((_, value), place) = members.into_iter().zip(self.place.children).find(|((name, _), _)| name == key)?;
        Some(Document::new(value, place, !self.duplicates.is_empty()))
    }

    /// Each item of a list as a document of its own.
    pub fn into_items(self) -> impl Iterator<Item = Document> {
        let items = if let Json::Array(items) = self.value { items } else { Vec::new() };
        let has_duplicates = !self.duplicates.is_empty();
        items.into_iter().zip(self.place.children).map(move |(item, place)| Document::new(item, place, has_duplicates))
    }

    fn nearest(&self, field: &Field) -> (&Json<'static>, &Place) {
        let (mut value, mut place) = (&self.value, &self.place);
        for step in field.steps() {
            let child = match step {
                Step::Index(index) => value.items().get(*index).zip(place.children.get(*index)),
                Step::Name(key) | Step::Key(key) => {
                    let mut members = value.members().iter().zip(&place.children);
                    members.find(|((name, _), _)| name == key).map(|((_, value), place)| (value, place))
                }
            };
            let Some(child) = child else { break };
            (value, place) = child;
        }
        (value, place)
    }
}

fn find_duplicates(value: &Json, place: &Place, field: &Field, found: &mut Vec<(Field, Position)>) {
    for (index, place) in place.children.iter().enumerate().filter(|(_, place)| holds_duplicate(place)) {
        if found.len() == MAX_DUPLICATES {
            return;
        }
        let (field, child) = match value.members().get(index) {
            Some((key, member)) => (field.clone().member(key), member),
            None => (field.clone().index(index), &value.items()[index]),
        };
        if place.repeated {
            found.push((field.clone(), place.key.position()));
        }
        find_duplicates(child, place, &field, found);
    }
}

fn holds_duplicate(place: &Place) -> bool {
    place.repeated || place.children.iter().any(holds_duplicate)
}
