//! Merge keys and repeated keys. For kubectl the last value of a key counts, even if a merge brought it.

use std::borrow::Cow;
use std::collections::HashMap;

use super::Error;
use super::document::{Node, Place};
use crate::json::Json;

pub struct Member {
    pub key: Cow<'static, str>,
    pub node: Node,
    pub merged: bool,
}

/// The object, with each key once, and the places of its members.
pub fn finish(entries: Vec<Member>) -> (Json<'static>, Box<[Place]>) {
    let entries = if may_repeat(&entries) { last_of_each(entries) } else { entries };
    let (mut members, mut places) = (Vec::with_capacity(entries.len()), Vec::with_capacity(entries.len()));
    for Member { key, node: (value, place), .. } in entries {
        members.push((key, value));
        places.push(place);
    }
    (Json::Object(members), places.into())
}

fn last_of_each(entries: Vec<Member>) -> Vec<Member> {
    let mut kept: Vec<Member> = Vec::with_capacity(entries.len());
    let mut seen: HashMap<Cow<str>, usize> = HashMap::with_capacity(entries.len());
    for mut entry in entries {
        let index = *seen.entry(entry.key.clone()).or_insert(kept.len());
        match kept.get_mut(index) {
            Some(earlier) => {
                entry.node.1.repeated = !earlier.merged && !entry.merged;
                *earlier = entry;
            }
            None => kept.push(entry),
        }
    }
    kept
}

/// Spares the usual small mapping a hash table.
fn may_repeat(entries: &[Member]) -> bool {
    let repeats = |(index, entry): (usize, &Member)| entries[..index].iter().any(|earlier| earlier.key == entry.key);
    entries.len() > 16 || entries.iter().enumerate().any(repeats)
}

/// Adds what the value of a `<<` brings.
pub fn merge((value, place): Node, entries: &mut Vec<Member>) -> Result<(), Error> {
    let sources = match value {
        Json::Array(items) => items.into_iter().zip(place.children).collect(),
        value => vec![(value, place)],
    };
    // Of several mappings the first wins, so it goes in last.
    for (value, place) in sources.into_iter().rev() {
        let Json::Object(members) = value else {
            return Err(Error::new("<< takes a mapping or a list of mappings", place.value));
        };
        let members = members.into_iter().zip(place.children);
        entries.extend(members.map(|((key, value), place)| Member { key, node: (value, place), merged: true }));
    }
    Ok(())
}
