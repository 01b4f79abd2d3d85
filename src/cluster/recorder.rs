//! Turns what one kind's watch and lists show into the records of `--audit-stored`.

use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::Mutex;

use super::copies::{Abridged, Copies};
use crate::admission::Operation;
use crate::audit::journal::{Journal, Stored};
use crate::edits::{Edits, Outline};
use crate::json::{Budget, Scanner};
use crate::kinds::{Kind, Type};
use crate::model::Claimant;
use crate::text;

/// One version of an object.
pub struct Sighting {
    uid: Arc<str>,
    resource_version: u64,
    deleted_at: Option<Timestamp>,
    /// Of the API, as a place among the kind's versions.
    api_version: u8,
    claimant: Arc<Claimant>,
    /// Unlike the checksum, nobody can make two of these agree.
    digest: u64,
    checksum: u16,
    copy: Option<Arc<Abridged>>,
}

/// How a change has come to be known.
#[derive(Clone, Copy)]
enum Source {
    Watch,
    /// After a gap that began then.
    List(Timestamp),
}

impl Source {
    fn gap(self) -> Option<Timestamp> {
        match self {
            Source::Watch => None,
            Source::List(since) => Some(since),
        }
    }
}

struct Seen {
    /// By uid. `None` before the first list, which is no change.
    objects: Option<HashMap<Arc<str>, Sighting>>,
    /// Up to here, nothing has been missed that is not recorded as a gap.
    complete_until: Timestamp,
    /// The cluster served the kind, or a gap has been recorded that is still open.
    may_miss_changes: bool,
}

impl Seen {
    fn nothing() -> Seen {
        Seen { objects: None, complete_until: Timestamp::now(), may_miss_changes: false }
    }
}

pub struct Recorder {
    kind: &'static Kind,
    api_versions: Vec<String>,
    journal: Journal,
    copies: Copies,
    seen: Mutex<Seen>,
}

impl Recorder {
    pub fn new(kind: &'static Kind, journal: Journal, copies: Copies) -> Recorder {
        let api_versions = kind.versions.iter().map(|version| kind.api_version(version)).collect();
        Recorder { kind, api_versions, journal, copies, seen: Mutex::new(Seen::nothing()) }
    }

    pub fn sight(&self, text: &str, claimant: Arc<Claimant>) -> Sighting {
        let outline = Outline::of(text);
        let digest = text::digest(outline.content());
        let known = self.seen.lock().objects.as_ref().and_then(|objects| {
            objects.get(outline.uid).filter(|known| known.digest == digest).and_then(|known| known.copy.clone())
        });
        Sighting {
            uid: outline.uid.into(),
            resource_version: outline.resource_version,
            deleted_at: outline.deleted_at,
            api_version: self.api_versions.iter().position(|one| one == outline.api_version).unwrap_or(0) as u8,
            digest,
            checksum: outline.checksum(),
            copy: known.or_else(|| self.copies.keep(&claimant.namespace, outline.abridged()).map(Arc::new)),
            claimant,
        }
    }

    pub fn stored(&self, new: Sighting) {
        let mut seen = self.seen.lock();
        let objects = seen.objects.get_or_insert_default();
        self.record_if_changed(objects.get(&new.uid), &new, Source::Watch);
        objects.insert(new.uid.clone(), new);
    }

    pub fn deleted(&self, last: Sighting) {
        let old = self.seen.lock().objects.get_or_insert_default().remove(&last.uid);
        let record = self.record_of_delete(old.as_ref().unwrap_or(&last), Source::Watch);
        self.journal.stored(Stored { resource_version: Some(last.resource_version), ..record });
    }

    /// The watch has shown an event or a bookmark.
    pub fn advanced(&self) {
        self.seen.lock().complete_until = Timestamp::now();
    }

    /// The object may name other hosts under a new policy.
    pub fn read_again(&self, again: Sighting) {
        let mut seen = self.seen.lock();
        let known = seen.objects.as_mut().and_then(|objects| objects.get_mut(&again.uid));
        if let Some(known) = known.filter(|known| known.resource_version == again.resource_version) {
            *known = again;
        }
    }

    /// `is_served` is false where the kind has no CRD, and so no objects.
    pub fn listed(&self, listed: impl Iterator<Item = Sighting>, is_served: bool) {
        let listed: HashMap<_, _> = listed.map(|one| (one.uid.clone(), one)).collect();
        let mut seen = self.seen.lock();
        if seen.may_miss_changes || (seen.objects.is_some() && !listed.is_empty()) {
            self.journal.gap(self.kind.name, seen.complete_until);
        }
        if let Some(known) = &seen.objects {
            let source = Source::List(seen.complete_until);
            for gone in known.values().filter(|old| !listed.contains_key(&old.uid)) {
                self.journal.stored(self.record_of_delete(gone, source));
            }
            listed.values().for_each(|new| self.record_if_changed(known.get(&new.uid), new, source));
        }
        *seen = Seen { objects: Some(listed), complete_until: Timestamp::now(), may_miss_changes: is_served };
    }

    pub fn is_recent(&self) -> bool {
        Timestamp::now().duration_since(self.seen.lock().complete_until).as_secs() < 2
    }

    /// The kind is not being watched, though it should be.
    pub fn record_open_gap(&self) {
        let mut seen = self.seen.lock();
        self.journal.gap(self.kind.name, seen.complete_until);
        seen.may_miss_changes = true;
    }

    /// The kind is followed from now on, or no longer.
    pub fn start_over(&self) {
        *self.seen.lock() = Seen::nothing();
    }

    fn record_if_changed(&self, old: Option<&Sighting>, new: &Sighting, source: Source) {
        if old.is_some_and(|old| old.digest == new.digest) {
            return;
        }
        let removed = old.into_iter().flat_map(|old| old.claimant.hosts_not_in(&new.claimant));
        self.journal.stored(Stored {
            operation: if old.is_some() { Operation::Update } else { Operation::Create },
            old_resource_version: old.map_or(0, |old| old.resource_version),
            removed_hosts: removed.cloned().collect(),
            edits: self.edits(old, new),
            ..self.record_of(new, source)
        });
    }

    fn edits(&self, old: Option<&Sighting>, new: &Sighting) -> Option<Edits> {
        let old = match old {
            Some(old) => Outline::of(&old.copy.as_ref()?.text),
            None => Outline::default(),
        };
        let new = &new.copy.as_ref()?.text;
        let ((new, tree), old_tree) =
            (Outline::read_with_tree(&mut Scanner::new(new), &mut { Budget::OBJECT }).ok()?, old.essentials());
        Some(Edits::between(Type::listed(self.kind), &old, &new, &tree?, || old_tree.as_ref()))
    }

    fn record_of_delete<'a>(&'a self, old: &'a Sighting, source: Source) -> Stored<'a> {
        Stored {
            operation: Operation::Delete,
            resource_version: None,
            // An object with finalizers was deleted at some earlier version.
            old_resource_version: if old.deleted_at.is_some() { 0 } else { old.resource_version },
            since: old.deleted_at.or(source.gap()),
            ..self.record_of(old, source)
        }
    }

    fn record_of<'a>(&'a self, object: &'a Sighting, source: Source) -> Stored<'a> {
        Stored {
            operation: Operation::Other,
            api_version: &self.api_versions[usize::from(object.api_version)],
            claimant: &object.claimant,
            object_uid: &object.uid,
            resource_version: Some(object.resource_version),
            old_resource_version: 0,
            checksum: object.checksum,
            after_gap: source.gap().is_some(),
            since: source.gap(),
            removed_hosts: Vec::new(),
            edits: None,
        }
    }
}
