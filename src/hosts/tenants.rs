//! The holders of one name or route, by namespace.

use std::collections::BTreeMap;
use std::collections::hash_map::{Entry, HashMap};
use std::hash::Hash;
use std::sync::Arc;

use compact_str::CompactString;

use super::Holder;

/// Nearly every name has one holder, which takes no allocation.
#[expect(clippy::box_collection, reason = "keeps the common variant at 16 bytes")]
pub enum Tenants {
    One(Arc<Holder>),
    Many(Box<BTreeMap<CompactString, Vec<Arc<Holder>>>>),
}

impl Tenants {
    pub fn of(&self, namespace: &str) -> &[Arc<Holder>] {
        match self {
            Tenants::One(holder) if holder.namespace == namespace => std::slice::from_ref(holder),
            Tenants::One(_) => &[],
            Tenants::Many(groups) => groups.get(namespace).map_or(&[], Vec::as_slice),
        }
    }

    /// One group a namespace, never empty.
    pub fn groups(&self) -> impl Iterator<Item = &[Arc<Holder>]> {
        let (one, many) = match self {
            Tenants::One(holder) => (Some(std::slice::from_ref(holder)), None),
            Tenants::Many(groups) => (None, Some(groups.values().map(Vec::as_slice))),
        };
        one.into_iter().chain(many.into_iter().flatten())
    }

    pub fn is_joint(&self) -> bool {
        matches!(self, Tenants::Many(groups) if groups.len() > 1)
    }

    /// Adding one holder twice in a row adds it once.
    pub fn add<K: Hash + Eq>(map: &mut HashMap<K, Tenants>, key: K, holder: &Arc<Holder>) {
        let tenants = map.entry(key).or_insert_with(|| Tenants::One(holder.clone()));
        if tenants.of(&holder.namespace).last().is_some_and(|last| Arc::ptr_eq(last, holder)) {
            return;
        }
        if let Tenants::One(first) = tenants {
            *tenants = Tenants::Many(Box::new(BTreeMap::from([(first.namespace.clone(), vec![first.clone()])])));
        }
        if let Tenants::Many(groups) = tenants {
            groups.entry(holder.namespace.clone()).or_default().push(holder.clone());
        }
    }

    pub fn remove<K: Hash + Eq>(map: &mut HashMap<K, Tenants>, key: K, holder: &Arc<Holder>) {
        let Entry::Occupied(mut entry) = map.entry(key) else { return };
        let is_empty = match entry.get_mut() {
            Tenants::One(only) => Arc::ptr_eq(only, holder),
            Tenants::Many(groups) => {
                if let Some(group) = groups.get_mut(&holder.namespace) {
                    group.retain(|other| !Arc::ptr_eq(other, holder));
                    if group.is_empty() {
                        groups.remove(&holder.namespace);
                    }
                }
                groups.is_empty()
            }
        };
        if is_empty {
            entry.remove();
        }
    }
}
