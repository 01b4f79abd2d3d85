//! Finds the call that made a stored change.

use std::ops::Range;

use jiff::{SignedDuration, Timestamp};

use super::changes::StoredChange;
use super::texts::{Detail, Text, Texts};
use crate::admission::Operation;
use crate::audit::read::Record;
use crate::text::digest;

/// How far two replicas' clocks may differ.
const SKEW: SignedDuration = SignedDuration::from_secs(2);
/// From a call until a watch shows its write, at most: the API server's own limit, and then a silent watch.
const LONGEST_DELAY: SignedDuration = SignedDuration::from_secs(60 + super::SILENCE.as_secs());
/// How soon the API server calls again for one write. Users often repeat an update themselves, so that limit is tight.
const RETRY_OF_UPDATE: SignedDuration = SignedDuration::from_millis(50);
const RETRY_OF_DELETE: SignedDuration = SignedDuration::from_millis(500);

/// An admitted write. It may never have been stored.
pub struct Call {
    key: Key,
    pub operation: Operation,
    pub time: Timestamp,
    may_change: bool,
    checksum: Option<u16>,
    api_version: Text,
    replica: Text,
    pub kind: Text,
    pub user: Text,
    /// It passes the filters that are about calls.
    pub is_wanted: bool,
    /// `None` unless it passes those about objects.
    pub detail: Option<Detail>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    /// A digest of the object's uid, and the version that the write would replace.
    Version(u64, u64),
    /// The first two releases recorded neither. A digest of the kind, namespace and name, and the second of the call.
    Name(u64, i64),
}

impl Call {
    pub fn new(
        record: &Record,
        operation: Operation,
        is_wanted: bool,
        detail: Option<Detail>,
        texts: &mut Texts,
    ) -> Call {
        Call {
            key: match record.sequence {
                Some(_) => Key::Version(digest(&record.object_uid), record.old_resource_version.unwrap_or(0)),
                None => Key::Name(super::name_of(record), record.time.as_second()),
            },
            operation,
            time: record.time,
            may_change: super::may_change(record, operation),
            checksum: record.checksum,
            api_version: texts.keep(record.api_version.as_deref()),
            replica: texts.keep(record.replica.as_deref()),
            kind: texts.keep(Some(&record.kind)),
            user: texts.keep(record.user.as_deref()),
            is_wanted,
            detail,
        }
    }

    /// For a call about the right version of the right object.
    fn may_have_made(&self, change: &StoredChange) -> bool {
        let first = &change.witnesses[0];
        // Another version of the API is another text.
        let is_converted = self.api_version != first.api_version;
        let is_alike = self.operation != Operation::Update || self.checksum == Some(first.checksum) || is_converted;
        let is_earlier = match change.witnesses.iter().find(|one| one.replica == self.replica) {
            Some(own) => self.time <= own.time,
            None => self.time.duration_since(first.time) <= SKEW,
        };
        is_alike && is_earlier && first.since - self.time.as_second() <= LONGEST_DELAY.as_secs()
    }

    /// The API server first tries a write on its cached copy of the object. If that was stale, it calls again.
    fn is_retried_by(&self, other: &Call) -> bool {
        let limit = if self.operation == Operation::Delete { RETRY_OF_DELETE } else { RETRY_OF_UPDATE };
        !other.may_change && other.user == self.user && other.time.duration_since(self.time).abs() < limit
    }
}

/// Also drops the repeats of logs that overlap.
pub fn sort(calls: &mut Vec<Call>) {
    calls.sort_unstable_by_key(|call| (call.operation, call.key, call.time));
    calls.dedup_by_key(|call| (call.operation, call.key, call.time, call.user));
}

/// Its place in the sorted `calls`. Of several that would have made the very same change, it is the last: a write that
/// fails afterwards is usually tried again.
pub fn cause_of(change: &StoredChange, calls: &[Call]) -> Option<usize> {
    let first = &change.witnesses[0];
    let among = |keys: Range<Key>| {
        let place = |key| calls.partition_point(|call| (call.operation, call.key) < (change.operation, key));
        place(keys.start)..place(keys.end)
    };
    let version = |version| Key::Version(first.object, version);
    let later = among(version(first.old_version.saturating_add(1))..version(first.version.saturating_add(1)));
    // After a restore of etcd, the versions can run backwards.
    let later = calls.get(later).unwrap_or_default();
    let likelihood = |at: &usize| {
        let call = &calls[*at];
        let came_too_late = later.iter().any(|other| other.key > call.key && call.is_retried_by(other));
        (call.checksum == Some(first.checksum), !came_too_late, call.time <= first.time, call.time)
    };
    let likeliest = |keys, fits: &dyn Fn(&Call) -> bool| {
        among(keys).filter(|at| calls[*at].may_change && fits(&calls[*at])).max_by_key(likelihood)
    };
    let [from, to] = [first.since - LONGEST_DELAY.as_secs(), first.time.as_second() + SKEW.as_secs()];
    likeliest(version(first.old_version)..version(first.version), &|call| call.may_have_made(change))
        .or_else(|| likeliest(Key::Name(first.name, from)..Key::Name(first.name, to), &|_| true))
}
