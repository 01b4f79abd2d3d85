//! An API server's storage and three replicas, with every step between them in the test's hands.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::{holder, overlaps};
use crate::hosts::ledger::{Entry, Keeper, Ledger, Outcome, Plan, Refuse, Request};
use crate::hosts::{Facts, Holder, HostTable, Revision};

pub const TTL: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Object {
    pub holder: Holder,
    uid: String,
    version: u64,
}

/// A write on its way through admission.
pub struct Write {
    object: Object,
    /// `None` if it adds no claim.
    pub request: Option<Request>,
}

pub struct Replica {
    facts: Facts,
    keeper: Keeper,
    /// How many events it has applied.
    applied: usize,
    /// The ledger as it last saw it, with its version.
    last_seen: (Ledger, u64),
    pub clock_offset: Duration,
    /// The resourceVersion of a list whose end has not come yet. The watch waits for it.
    listing: Option<u64>,
}

pub struct World {
    pub objects: BTreeMap<(String, String), Object>,
    /// Each with whether it was a deletion.
    events: Vec<(Object, bool)>,
    version: u64,
    pub ledger: (Ledger, u64),
    pub replicas: Vec<Replica>,
    pub now: Duration,
    pub checks_floor: bool,
    pub table: Arc<HostTable>,
    serial: u64,
}

impl Replica {
    fn new() -> Replica {
        Replica {
            facts: Facts::default(),
            keeper: Keeper::new(TTL),
            applied: 0,
            last_seen: Default::default(),
            clock_offset: Duration::ZERO,
            listing: None,
        }
    }
}

impl World {
    pub fn new() -> World {
        let replicas = (0..3).map(|_| Replica::new()).collect();
        let (objects, events, ledger, table) = Default::default();
        World {
            objects,
            events,
            version: 0,
            ledger,
            replicas,
            now: Duration::ZERO,
            checks_floor: true,
            table,
            serial: 0,
        }
    }

    /// A create, or an update of what is stored now.
    pub fn write(&mut self, namespace: &str, name: &str, routes: &[&str]) -> Write {
        self.serial += 1;
        let (new, old) = (holder(namespace, name, routes), self.objects.get(&(namespace.into(), name.into())));
        let (uid, base) = old.map_or((format!("uid{}", self.serial), 0), |old| (old.uid.clone(), old.version));
        let old = old.map(|old| old.holder.clone());
        let request = Entry::new(self.serial.to_string(), &uid, base, &new, old.as_ref()).map(|entry| Request {
            entry: Arc::new(entry),
            new: new.clone(),
            old,
            table: self.table.clone(),
            refuse: Refuse { hosts: true, wildcards: true },
            dry_run: false,
        });
        Write { object: Object { holder: new, uid, version: base }, request }
    }

    /// Storage's own compare-and-swap.
    pub fn land(&mut self, Write { mut object, .. }: Write) -> bool {
        let key = (object.holder.namespace.to_string(), object.holder.name.to_string());
        if self.objects.get(&key).map_or(0, |stored| stored.version) != object.version {
            return false;
        }
        self.version += 1;
        object.version = self.version;
        self.objects.insert(key, object.clone());
        self.events.push((object, false));
        true
    }

    pub fn delete(&mut self, namespace: &str, name: &str) {
        if let Some(object) = self.objects.remove(&(namespace.into(), name.into())) {
            self.version += 1;
            self.events.push((Object { version: self.version, ..object }, true));
        }
    }

    pub fn deliver(&mut self, replica: usize, most: usize) {
        let replica = &mut self.replicas[replica];
        let (index, now) = (&mut replica.facts.index, self.now + replica.clock_offset);
        if let Some(version) = replica.listing.take() {
            index.finish_list(version, now);
        }
        for (Object { holder, uid, version }, is_deletion) in self.events[replica.applied..].iter().take(most) {
            match is_deletion {
                true => index.delete(&holder.namespace, &holder.name, Revision::new(uid, *version), now),
                false => index.store(holder.clone(), Revision::new(uid, *version)),
            }
            index.cursor = *version;
            index.forget_deletions_before(now.saturating_sub(TTL));
            replica.applied += 1;
        }
    }

    /// The next delivery ends the list.
    pub fn relist(&mut self, replica: usize) {
        let replica = &mut self.replicas[replica];
        replica.facts.index.begin_list();
        for Object { holder, uid, version } in self.objects.values() {
            replica.facts.index.store(holder.clone(), Revision::new(uid, *version));
        }
        replica.listing = Some(self.version);
        replica.applied = self.events.len();
    }

    pub fn restart(&mut self, replica: usize) {
        self.replicas[replica] = Replica::new();
        self.relist(replica);
        self.deliver(replica, 0);
    }

    pub fn read(&mut self, replica: usize) {
        let replica = &mut self.replicas[replica];
        // Through its stored form, so that what is left out of that is tested too.
        replica.last_seen =
            (serde_json::from_str(&serde_json::to_string(&self.ledger.0).unwrap()).unwrap(), self.ledger.1);
        let (ledger, now) = (&replica.last_seen.0, self.now + replica.clock_offset);
        replica.keeper.observe(ledger, &replica.facts.index, now);
        for entry in replica.keeper.expired(ledger, now) {
            let stored = self.objects.get(&(entry.holder.namespace.to_string(), entry.holder.name.to_string()));
            replica.keeper.looked_up(&entry, stored.map(|object| object.version));
        }
    }

    /// From the ledger as the replica last saw it, whose version comes back too.
    pub fn plan(&mut self, replica: usize, batch: &[&Request]) -> Option<(Plan, u64)> {
        let Replica { facts, keeper, last_seen: (ledger, version), clock_offset, .. } = &mut self.replicas[replica];
        let now = self.now + *clock_offset;
        let plan = if self.checks_floor {
            keeper.plan(ledger, facts, batch, now)?
        } else {
            keeper.plan_unchecked(ledger, facts, batch, now)
        };
        Some((plan, *version))
    }

    /// Whether the plan's outcomes hold.
    pub fn commit(&mut self, replica: usize, plan: &Plan, from: u64) -> bool {
        let is_current = self.ledger.1 == from;
        if let Some(next) = plan.write.as_ref().filter(|_| is_current) {
            self.ledger = (next.clone(), from + 1);
            self.replicas[replica].last_seen = self.ledger.clone();
        }
        is_current
    }

    /// A whole round. `None` if the replica is behind the floor.
    pub fn round(&mut self, replica: usize, batch: &[&Request]) -> Option<Vec<Outcome>> {
        self.read(replica);
        let (plan, from) = self.plan(replica, batch)?;
        assert!(self.commit(replica, &plan, from));
        Some(plan.outcomes)
    }

    pub fn duplicate(&self) -> Option<String> {
        let claims: Vec<_> = self
            .objects
            .values()
            .flat_map(|object| object.holder.hosts().map(|claim| (&object.holder.namespace, &claim.host)))
            .collect();
        let clashes = |a: &&(_, &Arc<str>)| claims.iter().any(|b| a.0 != b.0 && (a.1 == b.1 || overlaps(a.1, b.1)));
        claims.iter().find(clashes).map(|(_, host)| host.to_string())
    }
}
