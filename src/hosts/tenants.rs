//! The holders of one name or route, by namespace.

use std::collections::{BTreeMap, HashMap, btree_map, hash_map};
use std::hash::Hash;
use std::sync::Arc;

use compact_str::CompactString;

use crate::model::Holder;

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

    /// The holders of every other namespace.
    pub fn beside<'t>(&'t self, namespace: &str) -> impl Iterator<Item = &'t Holder> {
        self.groups().filter(move |group| group[0].namespace != namespace).flatten().map(|holder| &**holder)
    }

    pub fn is_joint(&self) -> bool {
        matches!(self, Tenants::Many(groups) if groups.len() > 1)
    }

    /// Adding one holder twice in a row adds it once.
    fn add(&mut self, holder: &Arc<Holder>) {
        if self.of(&holder.namespace).last().is_some_and(|last| Arc::ptr_eq(last, holder)) {
            return;
        }
        if let Tenants::One(first) = self {
            *self = Tenants::Many(Box::new(BTreeMap::from([(first.namespace.clone(), vec![first.clone()])])));
        }
        if let Tenants::Many(groups) = self {
            groups.entry(holder.namespace.clone()).or_default().push(holder.clone());
        }
    }

    /// Returns whether nobody is left.
    fn remove(&mut self, holder: &Arc<Holder>) -> bool {
        let groups = match self {
            Tenants::One(only) => return Arc::ptr_eq(only, holder),
            Tenants::Many(groups) => groups,
        };
        if let Some(group) = groups.get_mut(&holder.namespace) {
            group.retain(|other| !Arc::ptr_eq(other, holder));
            if group.is_empty() {
                groups.remove(&holder.namespace);
            }
        }
        groups.is_empty()
    }
}

#[derive(Clone, Copy)]
pub enum Change {
    Add,
    Remove,
}

impl Change {
    pub fn in_hashed<K: Hash + Eq>(self, map: &mut HashMap<K, Tenants>, key: K, holder: &Arc<Holder>) {
        match (self, map.entry(key)) {
            (Change::Add, entry) => entry.or_insert_with(|| Tenants::One(holder.clone())).add(holder),
            (Change::Remove, hash_map::Entry::Occupied(mut entry)) => {
                if entry.get_mut().remove(holder) {
                    entry.remove();
                }
            }
            (Change::Remove, hash_map::Entry::Vacant(_)) => {}
        }
    }

    /// Returns whether several namespaces have the key now.
    pub fn in_sorted<K: Ord>(self, map: &mut BTreeMap<K, Tenants>, key: K, holder: &Arc<Holder>) -> bool {
        match (self, map.entry(key)) {
            (Change::Add, entry) => {
                let tenants = entry.or_insert_with(|| Tenants::One(holder.clone()));
                tenants.add(holder);
                tenants.is_joint()
            }
            (Change::Remove, btree_map::Entry::Occupied(mut entry)) => match entry.get_mut().remove(holder) {
                true => entry.remove().is_joint(),
                false => entry.get().is_joint(),
            },
            (Change::Remove, btree_map::Entry::Vacant(_)) => false,
        }
    }
}
