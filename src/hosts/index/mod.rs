//! The stored objects, and how far the watch of each kind has come.
//!
//! For each kind, it is exactly what the API server had at that kind's cursor. A list takes effect whole, so a deleted
//! object never stands beside one of its kind that came after it.

mod rows;
mod tables;

use std::collections::{BTreeMap, HashSet};
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use crate::model::{Claimant, KindName, ObjectId};
use crate::shared_map::SharedMap;
use crate::text::digest;
use crate::work::Allowance;

pub(super) use rows::{Rows, Whose};
pub use tables::bytes_of;
pub(super) use tables::{Rarity, Tables, Tag, Zone, hint};

/// A stored version of an object.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Revision {
    uid: u64,
    pub resource_version: u64,
}

impl Revision {
    pub fn new(uid: &str, resource_version: u64) -> Self {
        Revision { uid: digest(uid), resource_version }
    }
}

/// One kind's watch. ResourceVersions compare only within one.
#[derive(Clone, Default)]
struct Stream {
    cursor: u64,
    objects: usize,
}

/// What one namespace has in the index.
#[derive(Clone, Copy, Default)]
struct Usage {
    /// It stands for the namespace in the tables. No namespace has 0.
    number: u32,
    bytes: usize,
}

#[derive(Clone, Default)]
pub struct Index {
    /// The kinds that are followed.
    streams: BTreeMap<KindName, Stream>,
    /// Each object's number, by the digest of its id. The numbers are given out in order.
    numbers: SharedMap<u64, u32>,
    last_number: u32,
    objects: SharedMap<u32, (Arc<Claimant>, Revision)>,
    /// By the digest of the name.
    namespaces: SharedMap<u64, Usage>,
    pub(super) tables: Tables,
    /// The last resourceVersion of deleted objects, by uid, and when each went.
    deleted: SharedMap<u64, u64>,
    deletions: SharedMap<(Duration, u64), ()>,
}

/// Following the cluster. `now` is the replica's monotonic clock.
impl Index {
    /// For an object that no API server has stored.
    pub fn insert(&mut self, claimant: Claimant) {
        self.store(claimant.into(), Revision::default());
    }

    /// Adds an object, in place of any with its id.
    pub fn store(&mut self, claimant: Arc<Claimant>, revision: Revision) {
        let id = digest(claimant.id());
        let number = self.numbers.get(&id).copied().unwrap_or_else(|| {
            self.last_number += 1;
            self.numbers.insert(id, self.last_number);
            self.stream(&claimant.kind).objects += 1;
            self.last_number
        });
        let known = self.objects.get(&number).cloned();
        if known.as_ref().is_some_and(|known| known.0 == claimant && known.1 == revision) {
            return;
        }
        if known.as_ref().is_none_or(|(known, _)| *known != claimant) {
            known.inspect(|(known, _)| self.unfile(known, number));
            self.file(&claimant, number);
        }
        self.objects.insert(number, (claimant, revision));
    }

    pub(super) fn remove(&mut self, id: ObjectId) {
        if let Some(number) = self.numbers.remove(&digest(id))
            && let Some((claimant, _)) = self.objects.remove(&number)
        {
            self.unfile(&claimant, number);
            self.stream(id.kind).objects -= 1;
        }
    }

    /// Removes the object, and remembers that it did.
    pub fn delete(&mut self, id: ObjectId, revision: Revision, now: Duration) {
        self.remove(id);
        self.deleted.insert(revision.uid, revision.resource_version);
        self.deletions.insert((now, revision.uid), ());
    }

    /// Makes `listed` the only objects of their kind.
    pub fn replace(&mut self, kind: &str, listed: Vec<(Arc<Claimant>, Revision)>, cursor: u64, now: Duration) {
        if self.count_of(kind) > 0 {
            let kept: HashSet<u64> = listed.iter().map(|(claimant, _)| digest(claimant.id())).collect();
            for (_, (claimant, revision)) in self.objects.clone().iter() {
                if claimant.kind == kind && !kept.contains(&digest(claimant.id())) {
                    self.delete(claimant.id(), *revision, now);
                }
            }
        }
        listed.into_iter().for_each(|(claimant, revision)| self.store(claimant, revision));
        self.set_cursor(kind, cursor);
    }

    /// Drops a kind, with its objects.
    pub fn unfollow(&mut self, kind: &str, now: Duration) {
        if self.follows(kind) {
            self.replace(kind, Vec::new(), 0, now);
            self.streams.remove(kind);
        }
    }

    pub fn set_cursor(&mut self, kind: &str, resource_version: u64) {
        self.stream(kind).cursor = resource_version;
    }

    pub fn forget_deletions_before(&mut self, time: Duration) {
        while let Some(&((when, uid), ())) = self.deletions.iter().next().filter(|((when, _), ())| *when < time) {
            self.deletions.remove(&(when, uid));
            self.deleted.remove(&uid);
        }
    }

    fn stream(&mut self, kind: &str) -> &mut Stream {
        self.streams.entry(kind.into()).or_default()
    }

    fn file(&mut self, claimant: &Claimant, number: u32) {
        let mut usage = self.usage(&claimant.namespace);
        if usage.bytes == 0 {
            // No other namespace can have the number of one of this one's objects.
            usage.number = number;
        }
        usage.bytes += bytes_of(claimant);
        self.namespaces.insert(digest(&*claimant.namespace), usage);
        self.tables.file(claimant, usage.number, number, true);
    }

    fn unfile(&mut self, claimant: &Claimant, number: u32) {
        let mut usage = self.usage(&claimant.namespace);
        usage.bytes -= bytes_of(claimant);
        match usage.bytes {
            0 => _ = self.namespaces.remove(&digest(&*claimant.namespace)),
            _ => self.namespaces.insert(digest(&*claimant.namespace), usage),
        }
        self.tables.file(claimant, usage.number, number, false);
    }
}

/// Reading.
impl Index {
    /// Everything of the kind up to this resourceVersion has been applied.
    pub fn cursor(&self, kind: &str) -> u64 {
        self.streams.get(kind).map_or(0, |stream| stream.cursor)
    }

    pub fn follows(&self, kind: &str) -> bool {
        self.streams.contains_key(kind)
    }

    pub fn get(&self, id: ObjectId) -> Option<&(Arc<Claimant>, Revision)> {
        self.objects.get(self.numbers.get(&digest(id))?)
    }

    /// The last resourceVersion seen of the object with this uid.
    pub fn seen(&self, id: ObjectId, uid: &str) -> Option<u64> {
        let uid = digest(uid);
        let stored = self.get(id).filter(|(_, revision)| revision.uid == uid);
        stored.map(|(_, revision)| revision.resource_version).or_else(|| self.deleted.get(&uid).copied())
    }

    /// For each kind with objects, the resourceVersion of the most recently written one.
    pub fn newest(&self) -> BTreeMap<KindName, u64> {
        let mut newest = BTreeMap::new();
        for (_, (claimant, revision)) in self.objects.iter() {
            let known = newest.entry(claimant.kind.as_str().into()).or_default();
            *known = revision.resource_version.max(*known);
        }
        newest
    }

    pub fn count_of(&self, kind: &str) -> usize {
        self.streams.get(kind).map_or(0, |stream| stream.objects)
    }

    pub fn object_count(&self) -> usize {
        self.streams.values().map(|stream| stream.objects).sum()
    }

    pub fn host_count(&self) -> usize {
        self.tables.host_count
    }

    /// The sum of [`bytes_of`] its objects.
    pub fn bytes_in(&self, namespace: &str) -> usize {
        self.usage(namespace).bytes
    }

    fn usage(&self, namespace: &str) -> Usage {
        self.namespaces.get(&digest(namespace)).copied().unwrap_or_default()
    }

    pub fn all(&self) -> impl Iterator<Item = &Claimant> {
        self.objects.iter().map(|(_, (claimant, _))| &**claimant)
    }

    /// The objects that one of its tables has under `keys`, for as long as `allowance` lasts.
    pub(super) fn find<'i, K: Ord + Copy, A: Ord + Copy>(
        &'i self,
        table: &'i Rows<K, A>,
        keys: RangeInclusive<K>,
        whose: Whose<&str>,
        allowance: &'i Allowance,
    ) -> impl Iterator<Item = &'i Claimant> + use<'i, K, A> {
        let numbers = table.find(keys, whose, &|namespace| self.usage(namespace).number, allowance);
        numbers.filter_map(|number| Some(&*self.objects.get(&number)?.0))
    }
}
