//! A replica in a simulated cluster, with a watch of its own for each kind.

use std::collections::BTreeMap;
use std::time::Duration;

use super::KINDS;
use super::world::{Storage, TTL};
use crate::hosts::ledger::{Ledger, Planner, Watchlist};
use crate::hosts::{Facts, Revision};

enum Watch {
    /// The list has been applied, but not its end. It was at this resourceVersion.
    Listing(u64),
    /// It has applied the events up to this resourceVersion.
    Following(u64),
    /// The API server said that there is no such kind.
    Missing,
}

pub struct Replica {
    pub facts: Facts,
    pub planner: Planner,
    pub watchlist: Watchlist,
    watches: BTreeMap<&'static str, Watch>,
    /// The ledger as it last saw it, with its version.
    pub last_seen: (Ledger, u64),
    pub clock_offset: Duration,
}

impl Replica {
    pub fn start(kinds: &[&'static str], storage: &Storage) -> Replica {
        let mut replica = Replica {
            facts: Facts::default(),
            planner: Planner::new(TTL),
            watchlist: Watchlist::default(),
            watches: BTreeMap::new(),
            last_seen: Default::default(),
            clock_offset: Duration::ZERO,
        };
        replica.watchlist.set_policy(kinds.iter().map(|kind| (*kind).into()).collect());
        for kind in kinds {
            replica.relist(kind, storage, Duration::ZERO);
            replica.deliver(kind, 0, storage, Duration::ZERO);
        }
        replica
    }

    /// The next delivery ends the list.
    pub fn relist(&mut self, kind: &'static str, storage: &Storage, now: Duration) {
        if !self.watchlist.has(kind, now) {
            return;
        }
        let index = &mut self.facts.index;
        index.begin_list(kind);
        if storage.missing.contains(kind) {
            index.finish_list(kind, index.cursor(kind), now);
            index.excuse(kind, self.last_seen.0.floor(kind));
            self.watches.insert(kind, Watch::Missing);
            return;
        }
        for object in storage.objects.values().filter(|object| object.claimant.kind == kind) {
            index.store(object.claimant.clone(), Revision::new(&object.uid, object.version));
        }
        self.watches.insert(kind, Watch::Listing(storage.version));
    }

    pub fn deliver(&mut self, kind: &'static str, most: usize, storage: &Storage, now: Duration) {
        let index = &mut self.facts.index;
        let mut applied = match self.watches.get(kind) {
            None | Some(Watch::Missing) => return self.relist(kind, storage, now),
            Some(Watch::Following(version)) => *version,
            Some(Watch::Listing(version)) => {
                index.finish_list(kind, *version, now);
                *version
            }
        };
        let from = applied;
        let events = storage.events.iter().filter(|(object, _)| object.claimant.kind == kind && object.version > from);
        for (object, is_deletion) in events.take(most) {
            let revision = Revision::new(&object.uid, object.version);
            match is_deletion {
                true => index.delete((&object.claimant).into(), revision, now),
                false => index.store(object.claimant.clone(), revision),
            }
            index.set_cursor(kind, object.version);
            index.forget_deletions_before(now.saturating_sub(TTL));
            applied = object.version;
        }
        self.watches.insert(kind, Watch::Following(applied));
    }

    /// What it does on finding that etcd has been restored.
    pub fn start_over(&mut self, storage: &Storage, now: Duration) {
        for kind in KINDS {
            self.facts.index.rewind(kind);
            self.relist(kind, storage, now);
        }
    }

    pub fn is_behind(&self, now: Duration) -> bool {
        self.last_seen.0.ahead_of(&self.facts.index).any(|(kind, _)| self.watchlist.has(kind, now))
    }
}
