//! Who is on a host, and who has the right to join them.

use std::sync::Arc;

use compact_str::CompactString;

use super::{Standing, View};
use crate::model::{Claimant, names};

/// One namespace that holds one host. Guests do not.
#[derive(Clone, Copy)]
pub(super) struct Party<'a> {
    pub holders: &'a [Arc<Claimant>],
    pub standing: Standing,
    pub pending: bool,
    /// Less is older. Whatever is stored is older than whatever is pending.
    pub age: (bool, i64),
}

impl<'a> Party<'a> {
    pub fn namespace(&self) -> &'a CompactString {
        &self.holders[0].namespace
    }
}

/// Why a namespace may be on a host beside others.
pub(super) enum Right<'a> {
    /// It holds the host already, by this object.
    Holds(&'a Claimant),
    /// The oldest holder lists it in `share-with`, on this object.
    InvitedBy(&'a Claimant),
    /// Nothing is stored there, and its write was the first to be admitted.
    FirstInFlight,
}

impl<'a> View<'a> {
    /// Oldest first.
    pub(super) fn parties(&self, host: &Arc<str>) -> Vec<Party<'a>> {
        let mut parties = Vec::new();
        for (index, pending) in self.indexes() {
            for holders in index.on_host(host).into_iter().flat_map(|tenants| tenants.groups()) {
                if holders.iter().any(|claimant| self.is_held_by(host, claimant)) {
                    let created = holders.iter().map(|claimant| claimant.created).min().unwrap_or_default();
                    let standing = self.entitlement(host, &holders[0].namespace);
                    parties.push(Party { holders, standing, pending, age: (pending, created) });
                }
            }
        }
        parties.sort_by_key(|party| party.age);
        parties
    }

    fn is_held_by(&self, host: &str, claimant: &Claimant) -> bool {
        claimant.claim(host).is_some_and(|claim| !self.is_guest(claim, &claimant.namespace))
    }

    /// A stored object by which `namespace` holds `host`.
    pub(super) fn holding(&self, host: &Arc<str>, namespace: &str) -> Option<&'a Claimant> {
        let index = Some(&self.facts.index).filter(|_| !self.facts.is_order_unknown)?;
        let mut own =
            index.on_host(host).into_iter().flat_map(|tenants| tenants.of(namespace)).map(|claimant| &**claimant);
        let by_digest = || index.with_digest_of(host).find(|claimant| claimant.namespace == namespace);
        own.find(|claimant| index.is_confirmed(claimant) && self.is_held_by(host, claimant)).or_else(by_digest)
    }

    pub(super) fn right(&self, host: &Arc<str>, namespace: &str, parties: &[Party<'a>]) -> Option<Right<'a>> {
        if self.facts.is_order_unknown {
            return None;
        }
        let is_first_in_flight = parties.first().is_some_and(|first| first.pending && first.namespace() == namespace);
        (self.holding(host, namespace).map(Right::Holds))
            .or_else(|| invitation(parties, namespace).map(Right::InvitedBy))
            .or(is_first_in_flight.then_some(Right::FirstInFlight))
    }

    /// The parties that count against `namespace`. The policy outranks whoever was stored against it.
    pub(super) fn parties_before(&self, host: &Arc<str>, entitlement: Standing) -> Vec<Party<'a>> {
        let mut parties = self.parties(host);
        if matches!(entitlement, Standing::Granted { .. }) {
            parties.retain(|party| party.standing != Standing::Excluded);
        }
        parties
    }

    /// The party that keeps `namespace` from holding `host`.
    pub(super) fn rival(&self, host: &Arc<str>, namespace: &str) -> Option<Party<'a>> {
        let entitlement = self.entitlement(host, namespace);
        // The usual reasons to be on a joint host take no walk over all who are there.
        let is_awaited = self.pending.is_some_and(|pending| pending.on_host(host).is_some());
        if entitlement == (Standing::Granted { shared: true })
            || (!is_awaited && self.holding(host, namespace).is_some())
        {
            return None;
        }
        let parties = self.parties_before(host, entitlement);
        let mut others = parties.iter().filter(|party| party.namespace() != namespace);
        if self.right(host, namespace, &parties).is_none() {
            return others.next().copied();
        }
        // A newcomer with no right of its own was admitted because the host was free. So the object that gives us
        // ours has been deleted, though the index still shows it.
        others.find(|party| party.pending && self.right(host, party.namespace(), &parties).is_none()).copied()
    }

    /// Like [`Self::rival`], among those that hold `host` by a digest alone.
    pub(super) fn digested_rival(&self, host: &Arc<str>, namespace: &str) -> Option<&'a Claimant> {
        let objects = |other: &&Claimant| {
            other.namespace != namespace
                && !other.shares_with(namespace)
                && !self.needs_no_consent(host, namespace, &other.namespace)
        };
        self.facts.index.with_digest_of(host).find(objects).filter(|_| self.holding(host, namespace).is_none())
    }

    /// The stored hosts that a certificate for `name` is good for, each with whoever keeps `namespace` off it.
    pub fn kept_hosts_named_by(&self, name: &str, namespace: &str) -> Vec<(Arc<str>, CompactString)> {
        let under = names::wildcard_base(name).into_iter().flat_map(|base| {
            let hosts = self.facts.index.under(base).map(|(host, _)| host.clone());
            hosts.filter(move |host| names::covering_base(host) == Some(base))
        });
        let hosts = [name.into()].into_iter().chain(under);
        hosts.filter_map(|host| self.keeper(&host, namespace).map(|keeper| (host, keeper))).collect()
    }

    /// The namespace that would keep `namespace` off `host`, if it came as more than a guest.
    pub fn keeper(&self, host: &Arc<str>, namespace: &str) -> Option<CompactString> {
        self.rival(host, namespace).map(|party| party.namespace().clone())
    }
}

/// The object on which the oldest holder lists `namespace`. Creation times have one-second steps, so several
/// parties may be the oldest.
pub(super) fn invitation<'a>(parties: &[Party<'a>], namespace: &str) -> Option<&'a Claimant> {
    let oldest = parties.iter().take_while(|party| party.age == parties[0].age);
    let holders = oldest.filter(|party| party.namespace() != namespace).flat_map(|party| party.holders);
    holders.map(|claimant| &**claimant).find(|claimant| claimant.shares_with(namespace))
}
