//! Finds the distinct changes among what all replicas have seen.

use jiff::Timestamp;

use super::texts::{Detail, Text, Texts};
use crate::admission::Operation;
use crate::audit::read::Record;
use crate::text::digest;

/// One replica's stored record.
pub struct Witness {
    /// A digest of the object's uid.
    pub object: u64,
    /// A digest of its kind, namespace and name.
    pub name: u64,
    operation: Operation,
    /// The highest of all, for a delete that only a list has shown.
    pub version: u64,
    pub old_version: u64,
    pub checksum: u16,
    pub is_listed: bool,
    pub time: Timestamp,
    /// The write was made at about this time, or later. In seconds.
    pub since: i64,
    pub api_version: Text,
    pub replica: Text,
    /// `None` unless it passes the filters.
    pub detail: Option<Detail>,
}

impl Witness {
    pub fn new(record: &Record, operation: Operation, detail: Option<Detail>, texts: &mut Texts) -> Witness {
        Witness {
            object: digest(&record.object_uid),
            name: super::name_of(record),
            operation,
            version: record.resource_version.unwrap_or(u64::MAX),
            old_version: record.old_resource_version.unwrap_or(0),
            checksum: record.checksum.unwrap_or(0),
            is_listed: record.after_gap,
            time: record.time,
            since: record.since.unwrap_or(record.time).as_second(),
            api_version: texts.keep(record.api_version.as_deref()),
            replica: texts.keep(record.replica.as_deref()),
            detail,
        }
    }

    pub fn resource_version(&self) -> Option<u64> {
        Some(self.version).filter(|version| *version != u64::MAX)
    }

    /// After a restore of etcd, a list can show an older version than the one that was known.
    fn is_undone(&self) -> bool {
        self.version <= self.old_version
    }

    fn change(&self) -> (bool, u64, Option<u16>) {
        match self.operation {
            Operation::Delete => (true, 0, None),
            _ => (self.is_undone(), self.version, Some(self.checksum)),
        }
    }
}

pub struct StoredChange<'a> {
    pub operation: Operation,
    /// The first is the earliest that a watch has made, if there is one.
    pub witnesses: &'a [Witness],
}

pub fn of(witnesses: &mut [Witness]) -> impl Iterator<Item = StoredChange<'_>> {
    witnesses.sort_unstable_by_key(|one| (one.object, one.change(), one.is_listed, one.time));
    witnesses.chunk_by(|a, b| a.object == b.object).flat_map(|of_object| {
        let mut before: Option<&Witness> = None;
        of_object.chunk_by(|a, b| a.change() == b.change()).filter_map(move |witnesses| {
            let first = &witnesses[0];
            let operation = match (before.replace(first), first.operation) {
                (_, operation @ Operation::Delete) => operation,
                // A list shows what another replica has seen happen, or what has happened since.
                (Some(before), _) if first.is_listed && !first.is_undone() => {
                    let is_known = before.checksum == first.checksum && before.version > first.old_version;
                    (!is_known).then_some(Operation::Update)?
                }
                (_, operation) => operation,
            };
            Some(StoredChange { operation, witnesses })
        })
    })
}
