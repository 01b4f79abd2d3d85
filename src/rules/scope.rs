//! Sorts an object's hosts into groups, and says to which group a finding belongs.

use std::collections::HashMap;

use super::Context;
use crate::json::Field;
use crate::model::Place;

/// The group of whatever is about no host, or about hosts of several groups.
const NO_GROUP: usize = 0;

pub struct HostGroups {
    by_host: HashMap<String, usize>,
    by_field: HashMap<Field, usize>,
}

impl HostGroups {
    /// A host that `by_host` leaves out is in [`NO_GROUP`].
    pub fn new(cx: &Context, by_host: HashMap<String, usize>) -> HostGroups {
        let mut by_field = HashMap::new();
        // An annotation can hold more than the names that were read from it.
        for mention in cx.reading.mentions.iter().filter(|mention| !matches!(mention.place, Place::Annotation(_))) {
            let (own, group) = (mention.place.field(), by_host.get(&*mention.name).copied().unwrap_or(NO_GROUP));
            // All of an Ingress's rule is about its host.
            let rule =
                (cx.object.kind.is_ingress() && own.starts_with(&Field::new("spec.rules"))).then(|| own.prefix(3));
            for field in mention.paths.iter().map(|path| path.place.field()).chain(rule).chain([own]) {
                by_field
                    .entry(field)
                    .and_modify(|known| *known = if *known == group { group } else { NO_GROUP })
                    .or_insert(group);
            }
        }
        HostGroups { by_host, by_field }
    }

    /// `host` is what the rule says that the finding is about. Otherwise its field tells.
    pub fn of(&self, host: Option<&str>, field: &Field) -> usize {
        let of_field = || (1..=field.steps().len()).rev().find_map(|length| self.by_field.get(&field.prefix(length)));
        host.map_or_else(of_field, |host| self.by_host.get(host)).copied().unwrap_or(NO_GROUP)
    }
}
