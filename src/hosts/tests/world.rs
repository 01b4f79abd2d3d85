//! An API server's storage and three replicas, with every step between them in the test's hands.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use super::replica::Replica;
use super::{KINDS, claimant, kind_and_name, overlaps};
use crate::hosts::ledger::{Ledger, Outcome, Plan, Request, Reservation, Witness};
use crate::hosts::{Guard, HostTable, ObjectId};
use crate::model::Claimant;

pub const TTL: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Object {
    pub claimant: Claimant,
    pub uid: String,
    pub version: u64,
}

/// A write on its way through admission.
pub struct Write {
    object: Object,
    /// `None` if it adds no claim.
    pub request: Option<Request>,
}

#[derive(Clone, Default)]
pub struct Storage {
    pub objects: BTreeMap<[String; 3], Object>,
    /// Each with whether it was a deletion.
    pub events: Vec<(Object, bool)>,
    pub version: u64,
    pub ledger: (Ledger, u64),
    /// The kinds whose CRD is not installed.
    pub missing: BTreeSet<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Safeguard {
    Floors,
    Witnesses,
    /// Following the kinds that only other replicas' policies list.
    Borrowing,
    ListingAfterRestore,
}

pub struct World {
    pub storage: Storage,
    pub replicas: Vec<Replica>,
    pub now: Duration,
    pub without: Option<Safeguard>,
    pub table: Arc<HostTable>,
    serial: u64,
}

fn key(id: ObjectId) -> [String; 3] {
    [id.kind, id.namespace, id.name].map(str::to_owned)
}

impl World {
    pub fn new() -> World {
        let storage = Storage::default();
        let replicas = (0..3).map(|_| Replica::start(&KINDS, &storage)).collect();
        World { storage, replicas, now: Duration::ZERO, without: None, table: Arc::default(), serial: 0 }
    }

    /// A create, or an update of what is stored now.
    pub fn write(&mut self, namespace: &str, name: &str, routes: &[&str]) -> Write {
        self.serial += 1;
        let new = claimant(namespace, name, routes);
        let old = self.storage.objects.get(&key((&new).into()));
        let (uid, base) = old.map_or((format!("uid{}", self.serial), 0), |old| (old.uid.clone(), old.version));
        let old = old.map(|old| old.claimant.clone());
        let reservation = Reservation::new(self.serial.to_string(), &uid, base, &new, old.as_ref());
        let request = reservation.map(|reservation| Request {
            reservation: Arc::new(reservation),
            new: new.clone(),
            old,
            table: self.table.clone(),
            refuses: vec![Guard::Hosts, Guard::Wildcards, Guard::Names],
            excused: Default::default(),
            dry_run: false,
        });
        Write { object: Object { claimant: new, uid, version: base }, request }
    }

    /// Storage's own compare-and-swap.
    pub fn land(&mut self, Write { mut object, .. }: Write) -> bool {
        let (storage, key) = (&mut self.storage, key((&object.claimant).into()));
        let is_current = storage.objects.get(&key).map_or(0, |stored| stored.version) == object.version;
        if !is_current || storage.missing.contains(&*object.claimant.kind) {
            return false;
        }
        storage.version += 1;
        object.version = storage.version;
        storage.objects.insert(key, object.clone());
        storage.events.push((object, false));
        true
    }

    pub fn delete(&mut self, namespace: &str, name: &str) {
        let (storage, (kind, name)) = (&mut self.storage, kind_and_name(name));
        if let Some(object) = storage.objects.remove(&key(ObjectId { kind, namespace, name })) {
            storage.version += 1;
            storage.events.push((Object { version: storage.version, ..object }, true));
        }
    }

    /// Its objects go with it.
    pub fn remove_crd(&mut self, kind: &'static str) {
        let keys: Vec<_> = self.storage.objects.keys().filter(|[own, ..]| own == kind).cloned().collect();
        keys.iter().for_each(|[_, namespace, name]| self.delete(namespace, &format!("{kind}/{name}")));
        self.storage.missing.insert(kind);
    }

    pub fn restore(&mut self, backup: Storage) {
        self.storage = backup;
        for replica in 0..3 {
            self.read(replica);
            if self.without != Some(Safeguard::ListingAfterRestore) {
                self.replicas[replica].start_over(&self.storage, self.now);
            }
        }
    }

    fn clock(&self, replica: usize) -> Duration {
        self.now + self.replicas[replica].clock_offset
    }

    pub fn deliver(&mut self, replica: usize, kind: &'static str, most: usize) {
        let now = self.clock(replica);
        self.replicas[replica].deliver(kind, most, &self.storage, now);
    }

    pub fn relist(&mut self, replica: usize, kind: &'static str) {
        let now = self.clock(replica);
        self.replicas[replica].relist(kind, &self.storage, now);
    }

    pub fn restart(&mut self, replica: usize, kinds: &[&'static str]) {
        self.replicas[replica] = Replica::start(kinds, &self.storage);
        self.read(replica);
    }

    fn stored_version(&self, id: ObjectId) -> Option<u64> {
        self.storage.objects.get(&key(id)).map(|object| object.version)
    }

    pub fn read(&mut self, index: usize) {
        let (now, (stored, version)) = (self.clock(index), &self.storage.ledger);
        // Through its stored form, so that what is left out of that is tested too.
        let ledger = Ledger::from_texts(&stored.to_texts(), &stored.uid, BTreeMap::new).unwrap();
        let replica = &mut self.replicas[index];
        if self.without != Some(Safeguard::Borrowing) {
            replica.watchlist.observe(&ledger, now);
        }
        replica.planner.observe(&ledger, &replica.facts.index, now);
        let overdue = replica.planner.overdue(&ledger, now);
        replica.last_seen = (ledger, *version);
        for reservation in overdue {
            let found = self.stored_version((&reservation.claimant).into());
            self.replicas[index].planner.looked_up(&reservation, found);
        }
    }

    /// From the ledger as the replica last saw it, whose version comes back too. `None` if it is behind a floor.
    pub fn plan(&mut self, replica: usize, batch: &[&Request]) -> Option<(Plan, u64)> {
        let now = self.clock(replica);
        if self.replicas[replica].is_behind(now) && self.without != Some(Safeguard::Floors) {
            return None;
        }
        let is_confirmed = |witness: &Witness| {
            self.without == Some(Safeguard::Witnesses)
                || self.stored_version(witness.id()) == Some(witness.resource_version)
        };
        let witnesses = batch.iter().flat_map(|request| request.witnesses(&self.replicas[replica].facts));
        let confirmed: Vec<Witness> = witnesses.filter(is_confirmed).collect();
        let Replica { facts, planner, last_seen: (ledger, version), .. } = &mut self.replicas[replica];
        Some((planner.plan(ledger, facts, batch, &confirmed, now), *version))
    }

    /// Whether the plan's outcomes hold.
    pub fn commit(&mut self, replica: usize, plan: &Plan, from: u64) -> bool {
        let is_current = self.storage.ledger.1 == from;
        if let Some(next) = plan.write.as_ref().filter(|_| is_current) {
            self.storage.ledger = (next.clone(), from + 1);
            self.replicas[replica].last_seen = self.storage.ledger.clone();
        }
        is_current
    }

    /// A whole round. `None` if the replica is behind a floor.
    pub fn round(&mut self, replica: usize, batch: &[&Request]) -> Option<Vec<Outcome>> {
        self.read(replica);
        let (plan, from) = self.plan(replica, batch)?;
        assert!(self.commit(replica, &plan, from));
        Some(plan.outcomes)
    }

    pub fn duplicate(&self) -> Option<String> {
        let holders = self.storage.objects.values().map(|object| &object.claimant);
        let claims: Vec<_> =
            holders.flat_map(|claimant| claimant.hosts().map(|claim| (&claimant.namespace, &claim.host))).collect();
        let clashes = |a: &&(_, &Arc<str>)| claims.iter().any(|b| a.0 != b.0 && (a.1 == b.1 || overlaps(a.1, b.1)));
        claims.iter().find(clashes).map(|(_, host)| host.to_string())
    }
}
