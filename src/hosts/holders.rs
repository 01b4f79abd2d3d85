//! Who holds a host, and who has the right to join them.

use std::collections::{HashMap, HashSet};

use super::index::{Rarity, Whose};
use super::view::Found;
use super::{Standing, View};
use crate::text::digest;
use crate::work;

/// Whether a namespace may hold a host.
pub(super) enum Access<'a> {
    /// Nobody is in its way.
    Open,
    /// Others hold the host too.
    Joint(Right<'a>),
    RefusedBy(Found<'a>),
}

/// Why a namespace may be on a host beside others.
pub(super) enum Right<'a> {
    /// It holds the host already, by this object.
    Holds(Found<'a>),
    /// The oldest holder lists it in `share-with`, on this object.
    InvitedBy(Found<'a>),
    /// Nothing is stored there, and its write was the first to be admitted.
    FirstInFlight,
}

impl Found<'_> {
    /// Less is older. Whatever is stored is older than whatever is pending.
    pub fn age(&self) -> (bool, i64) {
        (self.is_pending(), self.created)
    }
}

impl View<'_> {
    pub(super) fn access(&self, host: &str, namespace: &str) -> Access<'_> {
        if self.entitlement(host, namespace) == Standing::SHARED {
            return Access::Open;
        }
        let holders = self.holders_against(host, namespace);
        let others = || holders.iter().copied().filter(|holder| holder.namespace != namespace);
        let Some(first_other) = others().next() else { return Access::Open };
        let Some(right) = self.right(host, namespace, &holders) else { return Access::RefusedBy(first_other) };

        // A newcomer with no right was admitted because the host was free. So the object that gives us ours has been
        // deleted, though the index still shows it.
        match others().find(|other| other.is_pending() && self.right(host, &other.namespace, &holders).is_none()) {
            Some(newcomer) => Access::RefusedBy(newcomer),
            None => Access::Joint(right),
        }
    }

    /// The holder that keeps `namespace` off `host`.
    pub(super) fn rival(&self, host: &str, namespace: &str) -> Option<Found<'_>> {
        if let Access::RefusedBy(holder) = self.access(host, namespace) { Some(holder) } else { None }
    }

    /// Whether another namespace is on `host`, if only as a guest.
    pub(super) fn is_contested(&self, host: &str, namespace: &str) -> bool {
        self.on_host(host, Whose::AllBut(namespace)).next().is_some()
    }

    /// The first object by which each namespace holds `host`, oldest first. A guest holds none.
    /// A namespace with a stored and a pending claim comes twice.
    pub(super) fn holders(&self, host: &str) -> Vec<Found<'_>> {
        let mut holders = Vec::new();
        for first in self.on_host(host, Whose::OneOfEach) {
            if self.holds(&first, host) {
                holders.push(first);
            } else {
                holders.extend(self.objects_of(first, host).find(|later| self.holds(later, host)));
            }
        }
        if self.facts.holds.bytes() > 0 {
            self.give_back_ages(host, &mut holders);
        }
        holders.sort_by_key(|holder| (holder.age(), &holder.claimant.namespace));
        holders
    }

    /// A namespace that has come back to a host is as old there as it was, and comes once.
    fn give_back_ages(&self, host: &str, holders: &mut Vec<Found>) {
        let mut seen = HashSet::new();
        holders.retain(|holder| holder.is_pending() || seen.insert(&holder.claimant.namespace));
        for holder in holders.iter_mut().filter(|holder| !holder.is_pending()) {
            let holds = self.allowance.limit(self.facts.holds.of(host, &holder.claimant.namespace), work::LOOK_UP);
            holder.created = holds.map(|hold| hold.created).fold(holder.created, i64::min);
        }
    }

    /// Those of the holders that count against `namespace`. The policy outranks whoever was stored against it.
    pub(super) fn holders_against(&self, host: &str, namespace: &str) -> Vec<Found<'_>> {
        let mut holders = self.holders(host);
        holders.retain(|holder| !self.overrules(host, namespace, &holder.namespace));
        holders
    }

    /// The stored objects and holds of the same namespace on `host`, or the pending ones if `one` is pending.
    pub(super) fn objects_of(&self, one: Found, host: &str) -> impl Iterator<Item = Found<'_>> + use<'_> {
        let is_pending = one.is_pending();
        self.on_host(host, Whose::Only(&one.namespace)).filter(move |found| found.is_pending() == is_pending)
    }

    fn right(&self, host: &str, namespace: &str, holders: &[Found]) -> Option<Right<'_>> {
        let is_a_holder = holders.iter().any(|holder| holder.namespace == namespace);
        if is_a_holder && let Some(own) = self.holding(host, namespace) {
            return Some(Right::Holds(own));
        }
        if let Some(inviter) = self.invitation(host, namespace, holders) {
            return Some(Right::InvitedBy(inviter));
        }
        (holders[0].is_pending() && holders[0].namespace == namespace).then_some(Right::FirstInFlight)
    }

    /// A stored object, or else a hold, by which `namespace` holds `host`.
    pub(super) fn holding(&self, host: &str, namespace: &str) -> Option<Found<'_>> {
        self.objects_and_holds(host, namespace).find(|own| self.holds(own, host))
    }

    /// The object on which the oldest holder lists `namespace`.
    pub(super) fn invitation(&self, host: &str, namespace: &str, holders: &[Found]) -> Option<Found<'_>> {
        let mut inviters = oldest(holders).iter().filter(|holder| holder.namespace != namespace);
        inviters.find_map(|holder| match holder.is_pending() {
            true => self.objects_of(*holder, host).find(|object| object.shares_with(namespace)),
            false => self.objects_and_holds(host, &holder.namespace).find(|object| object.shares_with(namespace)),
        })
    }

    /// Whoever of `objects`, which hold `host` by its digest alone, keeps `namespace` off it.
    pub(super) fn rival_among<'f>(&self, objects: &[Found<'f>], host: &str, namespace: &str) -> Option<Found<'f>> {
        let lets_it_in =
            |other: &Found| other.shares_with(namespace) || self.needs_no_consent(host, namespace, &other.namespace);
        objects.iter().copied().find(|other| !lets_it_in(other)).filter(|_| self.holding(host, namespace).is_none())
    }

    /// The stored objects that hold any of `hosts` by a digest alone, by that digest.
    pub(super) fn holding_by_digest<'h>(&self, hosts: impl Iterator<Item = &'h str>) -> HashMap<u64, Vec<Found<'_>>> {
        let (mut found, objects) = (HashMap::<_, Vec<_>>::new(), self.with_rarity(Rarity::Digested, Whose::Anyones));
        let objects: Vec<Found> = objects.collect();
        let mut ours: Vec<u64> = hosts.take_while(|_| !objects.is_empty()).map(digest).collect();
        ours.sort_unstable();
        for object in objects {
            let theirs = &*object.claimant.detail.digested;
            let (shorter, longer) = if ours.len() < theirs.len() { (&*ours, theirs) } else { (theirs, &*ours) };
            // Comparing is not paid from the allowance, or one tenant's aliases would use up another's.
            if !work::weigh(shorter.len() * work::LOOK_UP) {
                break;
            }
            for key in shorter.iter().filter(|key| longer.binary_search(key).is_ok()) {
                found.entry(*key).or_default().push(object);
            }
        }
        found
    }
}

/// Creation times have one-second steps, so several holders may be the oldest.
pub(super) fn oldest<'h, 'a>(holders: &'h [Found<'a>]) -> &'h [Found<'a>] {
    &holders[..holders.partition_point(|holder| holder.age() == holders[0].age())]
}
