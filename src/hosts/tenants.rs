//! The holders of one name or route, by namespace.

use std::collections::{BTreeMap, HashMap, btree_map, hash_map};
use std::hash::Hash;
use std::sync::Arc;

use compact_str::CompactString;

use crate::model::Claimant;

/// Nearly every name has one holder, which takes no allocation.
#[expect(clippy::box_collection, reason = "keeps the common variant at 16 bytes")]
pub enum Tenants {
    One(Arc<Claimant>),
    Many(Box<BTreeMap<CompactString, Vec<Arc<Claimant>>>>),
}

impl Tenants {
    pub fn of(&self, namespace: &str) -> &[Arc<Claimant>] {
        match self {
            Tenants::One(claimant) if claimant.namespace == namespace => std::slice::from_ref(claimant),
            Tenants::One(_) => &[],
            Tenants::Many(groups) => groups.get(namespace).map_or(&[], Vec::as_slice),
        }
    }

    /// One group a namespace, never empty.
    pub fn groups(&self) -> impl Iterator<Item = &[Arc<Claimant>]> {
        let (one, many) = match self {
            Tenants::One(claimant) => (Some(std::slice::from_ref(claimant)), None),
            Tenants::Many(groups) => (None, Some(groups.values().map(Vec::as_slice))),
        };
        one.into_iter().chain(many.into_iter().flatten())
    }

    /// The holders of every other namespace.
    pub fn beside<'t>(&'t self, namespace: &str) -> impl Iterator<Item = &'t Claimant> {
        self.groups().filter(move |group| group[0].namespace != namespace).flatten().map(|claimant| &**claimant)
    }

    pub fn is_joint(&self) -> bool {
        matches!(self, Tenants::Many(groups) if groups.len() > 1)
    }

    /// Adding one holder twice in a row adds it once.
    fn add(&mut self, claimant: &Arc<Claimant>) {
        if self.of(&claimant.namespace).last().is_some_and(|last| Arc::ptr_eq(last, claimant)) {
            return;
        }
        if let Tenants::One(first) = self {
            *self = Tenants::Many(Box::new(BTreeMap::from([(first.namespace.clone(), vec![first.clone()])])));
        }
        if let Tenants::Many(groups) = self {
            groups.entry(claimant.namespace.clone()).or_default().push(claimant.clone());
        }
    }

    /// Returns whether nobody is left.
    fn remove(&mut self, claimant: &Arc<Claimant>) -> bool {
        let groups = match self {
            Tenants::One(only) => return Arc::ptr_eq(only, claimant),
            Tenants::Many(groups) => groups,
        };
        if let Some(group) = groups.get_mut(&claimant.namespace) {
            group.retain(|other| !Arc::ptr_eq(other, claimant));
            if group.is_empty() {
                groups.remove(&claimant.namespace);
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
    pub fn in_hashed<K: Hash + Eq>(self, map: &mut HashMap<K, Tenants>, key: K, claimant: &Arc<Claimant>) {
        match (self, map.entry(key)) {
            (Change::Add, entry) => entry.or_insert_with(|| Tenants::One(claimant.clone())).add(claimant),
            (Change::Remove, hash_map::Entry::Occupied(mut entry)) => {
                if entry.get_mut().remove(claimant) {
                    entry.remove();
                }
            }
            (Change::Remove, hash_map::Entry::Vacant(_)) => {}
        }
    }

    /// Returns whether several namespaces have the key now.
    pub fn in_sorted<K: Ord>(self, map: &mut BTreeMap<K, Tenants>, key: K, claimant: &Arc<Claimant>) -> bool {
        match (self, map.entry(key)) {
            (Change::Add, entry) => {
                let tenants = entry.or_insert_with(|| Tenants::One(claimant.clone()));
                tenants.add(claimant);
                tenants.is_joint()
            }
            (Change::Remove, btree_map::Entry::Occupied(mut entry)) => match entry.get_mut().remove(claimant) {
                true => entry.remove().is_joint(),
                false => entry.get().is_joint(),
            },
            (Change::Remove, btree_map::Entry::Vacant(_)) => false,
        }
    }
}
