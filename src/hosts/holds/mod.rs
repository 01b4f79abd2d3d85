//! A hold keeps a host for a while after its object has left it.
//!
//! Each replica makes the same holds from its own watches, in the very change that takes the claim out of the index.
//! So replicas need to exchange them only for what a watch has not shown, and can merge them in any order.

mod hold;
mod records;

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use compact_str::CompactString;
use jiff::Timestamp;

use super::holders::oldest;
use super::index::Whose;
use super::view::{Found, Stage};
use super::{Facts, HostTable, Index, Standing, View};
use crate::model::{Claimant, ObjectId};
use records::Records;

pub use hold::{Hold, SavedHolds};

#[derive(Clone, Default)]
pub struct Holds {
    /// How long each lasts.
    seconds: i64,
    /// Also those that are no longer in force. Such a one still gives its namespace's age.
    records: Records,
    /// Those in force, as claimants.
    pub(super) in_force: Index,
}

/// All that decides which holds are in force, beside the facts.
#[derive(Clone, Copy)]
pub struct Terms<'a> {
    pub table: &'a HostTable,
    /// How long a hold lasts. With 0, there are none.
    pub seconds: i64,
    pub now: Timestamp,
}

impl Terms<'_> {
    fn has_lapsed(&self, hold: &Hold) -> bool {
        self.seconds == 0 || hold.since.saturating_add(self.seconds) <= self.now.as_second()
    }
}

impl Holds {
    pub fn to_saved(&self) -> SavedHolds {
        SavedHolds::new(self.seconds, self.records.all().cloned().collect())
    }

    /// It changes whenever [`Self::to_saved`] does.
    pub fn edition(&self) -> (u64, i64) {
        (self.records.edition, self.seconds)
    }

    pub fn bytes(&self) -> usize {
        self.records.bytes
    }

    pub fn count_in_force(&self) -> usize {
        self.in_force.object_count()
    }

    pub(super) fn in_force_on<'h>(&'h self, host: &'h str) -> impl Iterator<Item = &'h Arc<Hold>> {
        self.records.on(host).filter(|hold| self.is_in_force(hold))
    }

    pub(super) fn end_of(&self, hold: &Hold) -> Timestamp {
        Timestamp::from_second(hold.since.saturating_add(self.seconds)).unwrap_or(Timestamp::MAX)
    }

    /// When the namespace's last hold on `host` ends.
    pub(super) fn last_end(&self, host: &str, namespace: &str) -> Timestamp {
        self.of(host, namespace).map(|hold| self.end_of(hold)).max().unwrap_or_default()
    }

    pub(super) fn of<'h>(&'h self, host: &'h str, namespace: &'h str) -> impl Iterator<Item = &'h Arc<Hold>> {
        self.records.on_from(host, namespace).take_while(move |hold| hold.namespace == namespace)
    }

    fn is_in_force(&self, hold: &Hold) -> bool {
        self.in_force.get(ObjectId { name: &hold.label(), ..hold.object() }).is_some()
    }

    fn set_in_force(&mut self, hold: &Hold, is_in_force: bool) {
        match (self.is_in_force(hold), is_in_force) {
            (false, true) => self.in_force.insert(hold.claimant()),
            (true, false) => self.in_force.remove(ObjectId { name: &hold.label(), ..hold.object() }),
            _ => {}
        }
    }
}

impl Facts {
    /// What the stored object with this id leaves behind if it goes, or if `next` replaces it. It was there up to the
    /// resourceVersion `until`.
    pub fn left_by(&self, id: ObjectId, next: Option<&Claimant>, until: u64, terms: Terms) -> Vec<Arc<Hold>> {
        let Some((object, _)) = self.index.get(id).filter(|_| terms.seconds > 0) else { return Vec::new() };
        let view = View::new(self, terms.table);
        let left = object.hosts().filter(|claim| {
            next.is_none_or(|next| next.claim(&claim.host).is_none())
                && view.holds(object, &claim.host)
                && view.is_welcome(&claim.host, &object.namespace)
        });
        let holds = left.map(|claim| {
            let mut hold = Hold::of(object, claim);
            (hold.resource_version, hold.since) = (until, terms.now.as_second() + 1);
            let holders = if view.is_open_to(&hold) { Vec::new() } else { view.holders(&claim.host) };
            for holder in holders {
                if holder.namespace == object.namespace {
                    hold.created = holder.created;
                } else if view.was_there_by(until, &claim.host, &holder.namespace) {
                    hold.beside.push(holder.namespace.clone());
                }
            }
            hold.beside.sort_unstable();
            Arc::new(hold)
        });
        holds.collect()
    }

    /// Returns for how many of them there was no room.
    pub fn add_holds(&mut self, holds: &[Arc<Hold>], terms: Terms) -> usize {
        self.holds.seconds = terms.seconds;
        let (mut hosts, mut refused) = (BTreeSet::new(), 0);
        for hold in holds {
            let merged = self.holds.records.merged(hold);
            let Some(merged) = merged.filter(|merged| View::new(self, terms.table).has_a_use_for(merged, terms)) else {
                continue;
            };
            match self.holds.records.add(merged) {
                Some(gone) => gone.iter().for_each(|one| self.holds.set_in_force(one, false)),
                None => refused += 1,
            }
            hosts.insert(&*hold.host);
        }
        self.settle_holds(hosts, terms);
        refused
    }

    /// After the objects on these hosts have changed.
    pub fn settle_holds<'h>(&mut self, hosts: impl IntoIterator<Item = &'h str>, terms: Terms) {
        if self.holds.bytes() == 0 {
            return;
        }
        for host in hosts {
            for (hold, is_in_force) in View::new(self, terms.table).holds_on(host, terms) {
                self.holds.set_in_force(&hold, is_in_force);
            }
        }
    }

    /// Whether time alone has changed any hold.
    pub fn has_lapsed_holds(&self, terms: Terms) -> bool {
        let (view, holds) = (View::new(self, terms.table), &self.holds);
        let mut lapsed = holds.records.all().filter(|hold| terms.has_lapsed(hold));
        holds.seconds != terms.seconds || lapsed.any(|hold| holds.is_in_force(hold) || !view.has_a_use_for(hold, terms))
    }

    /// Settles them all, and forgets those that are of no more use.
    pub fn review_holds(&mut self, terms: Terms) {
        self.holds.seconds = terms.seconds;
        let records = self.holds.records.clone();
        self.settle_holds(records.all().map(|hold| &*hold.host).collect::<BTreeSet<_>>(), terms);
        for hold in records.all() {
            if !View::new(self, terms.table).has_a_use_for(hold, terms) {
                self.holds.records.remove(hold);
            }
        }
    }
}

impl View<'_> {
    /// Each hold on `host`, and whether it is in force.
    fn holds_on(&self, host: &str, terms: Terms) -> Vec<(Arc<Hold>, bool)> {
        let all: Vec<&Arc<Hold>> = self.facts.holds.records.on(host).collect();
        let (holders, mut settled) = (LazyCell::new(|| self.holders(host)), Vec::new());
        for own in all.chunk_by(|a, b| a.namespace == b.namespace) {
            let is_overtaken = !self.is_open_to(own[0]) && self.has_gone_to_a_stranger(own, &all, &holders);
            let is_in_force = |hold: &Hold| !is_overtaken && !terms.has_lapsed(hold) && !self.is_back(hold);
            settled.extend(own.iter().map(|hold| (Arc::clone(hold), is_in_force(hold))));
        }
        settled
    }

    /// A watch that is behind shows a deletion after what came in its place. Kinds share their resourceVersions unless
    /// they are kept in different etcds, and there is no better order.
    fn was_there_by(&self, resource_version: u64, host: &str, namespace: &str) -> bool {
        let stored = self.on_host(host, Whose::Only(namespace)).filter_map(|found| self.facts.index.get(found.id()));
        let held = self.facts.holds.of(host, namespace).filter(|hold| self.facts.holds.is_in_force(hold));
        let versions = stored.map(|(_, revision)| revision.resource_version);
        versions.chain(held.map(|hold| hold.resource_version)).any(|version| version <= resource_version)
    }

    /// Whether a later version of its object has the host again.
    fn is_back(&self, hold: &Hold) -> bool {
        self.facts.index.get(hold.object()).is_some_and(|(object, revision)| {
            revision.resource_version > hold.resource_version && object.claim(&hold.host).is_some()
        })
    }

    /// Whether the policy lets its namespace onto the host, whoever else is there.
    fn is_open_to(&self, hold: &Hold) -> bool {
        self.entitlement(&hold.host, &hold.namespace) == Standing::SHARED
    }

    /// One that has lapsed is still needed for its age, where its namespace is back beside others.
    fn has_a_use_for(&self, hold: &Hold, terms: Terms) -> bool {
        let gives_an_age = || {
            let first = self.on_host(&hold.host, Whose::Only(&hold.namespace)).next();
            first.is_some_and(|own| own.stage == Stage::Stored && hold.created < own.created)
                && self.is_contested(&hold.host, &hold.namespace)
                && !self.is_open_to(hold)
        };
        !terms.has_lapsed(hold) || (terms.seconds > 0 && gives_an_age())
    }

    /// A stranger can get a held host under a lenient mode, or through a replica without the hold. To let the namespace
    /// of the `own` holds back in would then make two holders. `all` are the holds on that host.
    fn has_gone_to_a_stranger(&self, own: &[&Arc<Hold>], all: &[&Arc<Hold>], holders: &[Found]) -> bool {
        let (Hold { host, namespace, .. }, left) = (&**own[0], own.iter().map(|hold| hold.resource_version).max());
        let stored = || holders.iter().filter(|holder| holder.stage == Stage::Stored).map(|holder| &holder.namespace);
        let held_later = all.iter().filter(|other| Some(other.resource_version) >= left).map(|other| &other.namespace);
        let is_a_stranger = |other: &CompactString| {
            other != namespace
                && !own.iter().any(|hold| hold.knows(other))
                && self.invitation(host, other, holders).is_none()
        };
        !stored().any(|holder| holder == namespace) && stored().chain(held_later).any(is_a_stranger)
    }

    /// Whoever is on a host against its owner's will gets no hold, so that to delete its object evicts it.
    fn is_welcome(&self, host: &str, namespace: &str) -> bool {
        let has_consent = || {
            let holders = self.holders_against(host, namespace);
            oldest(&holders).iter().any(|holder| holder.namespace == namespace)
                || self.invitation(host, namespace, &holders).is_some()
        };
        self.entitlement(host, namespace) == Standing::SHARED || has_consent()
    }
}
