//! The reservation protocol, as a pure state machine. `docs/ownership.md` gives the steps.
//!
//! Invariant: every stored claim is in `pending`, or was stored at a resourceVersion up to `floor`.
//! So a replica whose cursor has reached `floor` sees every claim that it could collide with.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Conflict, ConflictKind, Facts, Holder, HostTable, Index, View};

pub const FORMAT: u32 = 1;
/// A settled entry stays this long, so that raising `floor` does not stall a replica that lags a little.
const GRACE: Duration = Duration::from_secs(1);
/// Unsettled entries of one namespace, so that its failed creates cannot fill the ledger.
const NAMESPACE_BYTES: usize = 256 * 1024;
/// A ConfigMap holds 1 MiB.
const LEDGER_BYTES: usize = 900 * 1024;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    pub version: u32,
    /// The ConfigMap's own uid. Another one means that this was copied from some other cluster.
    pub uid: String,
    pub floor: u64,
    pub pending: Vec<Arc<Entry>>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub id: String,
    /// The Ingress's uid.
    pub uid: String,
    /// The resourceVersion that the write replaces; 0 for a create.
    pub base: u64,
    /// The size of this entry as JSON.
    pub bytes: usize,
    /// Only the claims that the write adds.
    #[serde(flatten)]
    pub holder: Holder,
}

/// A write that adds claims.
pub struct Request {
    pub entry: Arc<Entry>,
    pub new: Holder,
    pub old: Option<Holder>,
    pub table: Arc<HostTable>,
    pub refuse: Refuse,
    pub dry_run: bool,
}

/// The conflicts that deny. Others are reported, and the claims reserved all the same.
#[derive(Clone, Copy, Debug)]
pub struct Refuse {
    pub hosts: bool,
    pub wildcards: bool,
}

#[derive(Debug, PartialEq)]
pub enum Outcome {
    Granted(Vec<Conflict>),
    Refused(Vec<Conflict>),
    /// The entry alone is over a namespace's share of the ledger.
    TooLarge,
    Full,
}

pub struct Plan {
    /// To be written with compare-and-swap. A grant holds only once that has succeeded.
    pub write: Option<Ledger>,
    /// One for each request.
    pub outcomes: Vec<Outcome>,
}

impl Entry {
    /// `None` for a write that adds no claim, and so needs no reservation.
    pub fn new(id: String, uid: &str, base: u64, new: &Holder, old: Option<&Holder>) -> Option<Entry> {
        let claims: Box<[_]> = new.added_since(old).into();
        if claims.is_empty() {
            return None;
        }
        let holder = Holder {
            namespace: new.namespace.clone(),
            name: new.name.clone(),
            class: new.class.clone(),
            share_with: new.share_with.clone(),
            claims,
            ..Holder::default()
        };
        let mut entry = Entry { id, uid: uid.into(), base, bytes: 0, holder };
        entry.bytes = serde_json::to_vec(&entry).map_or(usize::MAX, |json| json.len() + 8);
        Some(entry)
    }

    /// The resourceVersion at which the index shows that this write has landed, or never will.
    fn settled_at(&self, index: &Index) -> Option<u64> {
        index.seen(&self.holder.namespace, &self.holder.name, &self.uid).filter(|seen| *seen > self.base)
    }
}

impl Request {
    /// Conflicts that the stored object has too are not this write's doing.
    fn judge(&self, view: View) -> Outcome {
        let mut conflicts = view.conflicts(&self.new);
        if let Some(old) = self.old.as_ref().filter(|old| !conflicts.is_empty() && old.class == self.new.class) {
            let known: HashSet<_> =
                view.conflicts(old).into_iter().map(|conflict| (conflict.host, conflict.kind)).collect();
            conflicts.retain(|conflict| !known.contains(&(conflict.host.clone(), conflict.kind.clone())));
        }
        let denies = |conflict: &Conflict| match conflict.kind {
            ConflictKind::Wildcard(_) => self.refuse.wildcards,
            ConflictKind::Host | ConflictKind::Route(_) => self.refuse.hosts,
        };
        if conflicts.iter().any(denies) { Outcome::Refused(conflicts) } else { Outcome::Granted(conflicts) }
    }
}

/// What one replica knows of an entry. Times are on its own monotonic clock, and never shared.
struct Sighting {
    first: Duration,
    /// When, and at which resourceVersion.
    settled: Option<(Duration, u64)>,
    /// After it expired: its Ingress's resourceVersion, or 0 if there is none.
    looked_up: Option<u64>,
}

/// One replica's side of the protocol.
pub struct Keeper {
    ttl: Duration,
    sightings: HashMap<String, Sighting>,
}

impl Keeper {
    pub fn new(ttl: Duration) -> Self {
        Keeper { ttl, sightings: HashMap::new() }
    }

    pub fn observe(&mut self, ledger: &Ledger, index: &Index, now: Duration) {
        let mut before = std::mem::take(&mut self.sightings);
        for entry in &ledger.pending {
            let fresh = || (entry.id.clone(), Sighting { first: now, settled: None, looked_up: None });
            let (id, mut sighting) = before.remove_entry(&entry.id).unwrap_or_else(fresh);
            sighting.settled = sighting.settled.or_else(|| entry.settled_at(index).map(|at| (now, at)));
            self.sightings.insert(id, sighting);
        }
    }

    /// Entries whose write has landed by now or never will. Each must be looked up before it can go.
    pub fn expired(&self, ledger: &Ledger, now: Duration) -> Vec<Arc<Entry>> {
        let is_due =
            |seen: &Sighting| seen.settled.is_none() && seen.looked_up.is_none() && now >= seen.first + self.ttl;
        ledger.pending.iter().filter(|entry| self.sightings.get(&entry.id).is_some_and(is_due)).cloned().collect()
    }

    pub fn looked_up(&mut self, entry: &Entry, resource_version: Option<u64>) {
        if let Some(sighting) = self.sightings.get_mut(&entry.id) {
            sighting.looked_up = Some(resource_version.unwrap_or(0));
        }
    }

    /// `None` while the index is behind the ledger's floor.
    pub fn plan(&mut self, ledger: &Ledger, facts: &Facts, batch: &[&Request], now: Duration) -> Option<Plan> {
        (facts.index.cursor >= ledger.floor).then(|| self.plan_unchecked(ledger, facts, batch, now))
    }

    pub(super) fn plan_unchecked(&mut self, ledger: &Ledger, facts: &Facts, batch: &[&Request], now: Duration) -> Plan {
        self.observe(ledger, &facts.index, now);
        let is_crowded = ledger.pending.iter().map(|entry| entry.bytes).sum::<usize>() > LEDGER_BYTES / 2;
        let mut next = Ledger { pending: Vec::new(), uid: ledger.uid.clone(), ..*ledger };
        let mut in_flight = InFlight::default();
        for entry in &ledger.pending {
            let sighting = &self.sightings[&entry.id];
            // An expired entry may turn out to be stored beyond our cursor, so it counts for this round.
            if sighting.settled.is_none() {
                in_flight.add(entry);
            }
            let settled = sighting.settled.filter(|(since, _)| is_crowded || now >= *since + GRACE);
            match settled.map(|(_, at)| at).or(sighting.looked_up) {
                Some(resource_version) => next.floor = next.floor.max(resource_version),
                None => next.pending.push(entry.clone()),
            }
        }
        let mut is_changed = next.pending.len() < ledger.pending.len();
        let mut total: usize = next.pending.iter().map(|entry| entry.bytes).sum();
        let outcomes = batch.iter().map(|request| {
            let entry = &request.entry;
            let outcome = request.judge(View { facts, table: &request.table, pending: Some(&in_flight.index) });
            // A write that seemed to fail may have gone through, and left this very entry.
            let is_written = self.sightings.contains_key(&entry.id);
            match outcome {
                Outcome::Refused(_) => outcome,
                _ if entry.bytes > NAMESPACE_BYTES => Outcome::TooLarge,
                _ if request.dry_run || is_written => outcome,
                _ if in_flight.bytes_of(entry) + entry.bytes > NAMESPACE_BYTES
                    || total + entry.bytes > LEDGER_BYTES =>
                {
                    Outcome::Full
                }
                _ => {
                    total += entry.bytes;
                    is_changed = true;
                    in_flight.add(entry);
                    next.pending.push(entry.clone());
                    outcome
                }
            }
        });
        let outcomes = outcomes.collect();
        Plan { outcomes, write: is_changed.then_some(next) }
    }
}

#[derive(Default)]
struct InFlight {
    index: Index,
    bytes: HashMap<compact_str::CompactString, usize>,
}

impl InFlight {
    fn add(&mut self, entry: &Entry) {
        *self.bytes.entry(entry.holder.namespace.clone()).or_default() += entry.bytes;
        // Named by id: one Ingress can have several writes in flight.
        let created = self.index.ingress_count() as i64;
        self.index.insert(Holder { name: entry.id.as_str().into(), created, ..entry.holder.clone() });
    }

    fn bytes_of(&self, entry: &Entry) -> usize {
        self.bytes.get(&entry.holder.namespace).copied().unwrap_or(0)
    }
}
