//! Where an Ingress's claims run into another namespace's. The rules and the ledger both ask here.

use std::sync::Arc;

use compact_str::CompactString;
use serde::Serialize;

use super::holder::Claim;
use super::tenants::Tenants;
use super::{Facts, Holder, HostTable, Index, Route, Standing};
use crate::ingress::names;

#[derive(Clone, Debug, PartialEq)]
pub struct Conflict {
    pub host: Arc<str>,
    pub kind: ConflictKind,
    /// The other namespace.
    pub namespace: CompactString,
    /// Its write was admitted, but has not been seen stored.
    pub pending: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ConflictKind {
    Host,
    Route(Route),
    /// With the other side's wildcard, or its host under ours.
    Wildcard(Arc<str>),
}

/// A host stored in several namespaces, with neither the policy's nor its oldest holder's consent.
#[derive(Debug, Serialize)]
pub struct HostConflict {
    pub host: Arc<str>,
    /// Oldest holder first.
    pub namespaces: Vec<CompactString>,
}

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub facts: &'a Facts,
    pub table: &'a HostTable,
    /// Unsettled reservations, where the ledger is being consulted.
    pub pending: Option<&'a Index>,
}

/// One namespace on one host.
struct Party<'a> {
    holders: &'a [Arc<Holder>],
    standing: Standing,
    pending: bool,
}

impl Party<'_> {
    fn namespace(&self) -> &CompactString {
        &self.holders[0].namespace
    }

    fn age(&self) -> (bool, i64) {
        (self.pending, self.holders.iter().map(|holder| holder.created).min().unwrap_or_default())
    }

    fn shares_with(&self, namespace: &str) -> bool {
        self.holders.iter().any(|holder| holder.shares_with(namespace))
    }
}

impl<'a> View<'a> {
    pub fn standing(&self, claim: &Claim, namespace: &str) -> Standing {
        self.table.standing(claim, namespace, &self.facts.namespaces)
    }

    pub fn conflicts(&self, holder: &Holder) -> Vec<Conflict> {
        let mut found = Vec::new();
        for claim in holder.hosts() {
            let mut add = |kind, other: &CompactString, pending| {
                found.push(Conflict { host: claim.host.clone(), kind, namespace: other.clone(), pending });
            };
            let is_contested = self.others(holder, |index| index.on_host(&claim.host)).next().is_some();
            let standing = self.standing(claim, &holder.namespace);
            let is_guest = standing == Standing::Guest;
            if is_contested
                && !is_guest
                && let Some(rival) = self.rival(holder, claim, standing)
            {
                add(ConflictKind::Host, rival.namespace(), rival.pending);
            } else if is_contested {
                for route in &claim.routes {
                    let mut others = self.others(holder, |index| index.on_route(&claim.host, &holder.class, route));
                    if let Some((others, pending)) = others.next() {
                        add(ConflictKind::Route(route.clone()), &others[0].namespace, pending);
                    }
                }
            }
            if !is_guest && let Some((other, name, pending)) = self.overlap(holder, &claim.host) {
                add(ConflictKind::Wildcard(name.clone()), &other.namespace, pending);
            }
        }
        found
    }

    pub fn stored_conflicts(&self) -> Vec<HostConflict> {
        let conflict = |host: &Arc<str>| {
            let mut parties = self.parties(host);
            parties.sort_by_key(Party::age);
            let has_consent = |party: &Party| {
                party.standing == Standing::Granted { shared: true } || is_invited(&parties, party.namespace())
            };
            // Creation times have one-second steps, so any of the oldest may be the one that was first.
            let mut uninvited = parties.iter().filter(|party| !has_consent(party));
            let in_order =
                uninvited.next().is_none_or(|first| first.age() == parties[0].age()) && uninvited.next().is_none();
            let namespaces = parties.iter().map(|party| party.namespace().clone()).collect();
            (!in_order).then(|| HostConflict { host: host.clone(), namespaces })
        };
        let mut conflicts: Vec<_> = self.facts.index.joint_hosts().filter_map(conflict).collect();
        conflicts.sort_by(|a, b| a.host.cmp(&b.host));
        conflicts
    }

    /// The namespace that keeps `holder` off the claim's host.
    fn rival(&self, holder: &Holder, claim: &Claim, standing: Standing) -> Option<Party<'a>> {
        let mut parties = self.parties(&claim.host);
        if matches!(standing, Standing::Granted { .. }) {
            // The policy outranks whoever was stored against it.
            parties.retain(|party| party.pending || party.standing != Standing::Excluded);
        }
        // Holding a host is no licence against a newcomer in flight: the index may still show an Ingress
        // that has been deleted. Both sides need their own reason to be there.
        let belongs = |namespace: &str, standing: Standing| {
            standing == Standing::Granted { shared: true }
                || parties.iter().any(|party| !party.pending && party.namespace() == namespace)
                || is_invited(&parties, namespace)
        };
        let first_in_flight = parties.iter().min_by_key(|party| party.age()).filter(|party| party.pending);
        let belongs = |namespace: &str, standing| {
            belongs(namespace, standing) || first_in_flight.is_some_and(|party| party.namespace() == namespace)
        };
        let we_belong = belongs(&holder.namespace, standing);
        let rivals = parties.iter().enumerate().filter(|(_, party)| {
            *party.namespace() != holder.namespace
                && !(we_belong && (!party.pending || belongs(party.namespace(), party.standing)))
        });
        let (oldest, _) = rivals.min_by_key(|(_, party)| party.age())?;
        Some(parties.swap_remove(oldest))
    }

    /// Everyone who holds `host`. Guests do not.
    fn parties(&self, host: &str) -> Vec<Party<'a>> {
        let party = |(holders, pending): (&'a [Arc<Holder>], bool)| {
            let mut standings =
                holders.iter().filter_map(|other| Some(self.standing(other.claim(host)?, &other.namespace)));
            standings.find(|standing| *standing != Standing::Guest).map(|standing| Party { holders, standing, pending })
        };
        self.groups(|index| index.on_host(host)).filter_map(party).collect()
    }

    /// Another namespace's wildcard over `host`, or its host under the wildcard `host`.
    fn overlap(&self, holder: &Holder, host: &str) -> Option<(&'a Holder, &'a Arc<str>, bool)> {
        let wildcard = names::wildcard_base(host);
        let above = names::covering_base(host).map(|domain| compact_str::format_compact!("*.{domain}"));
        let lookup = |index: &'a Index| match wildcard {
            Some(domain) => index.under(domain),
            None => index.on_host(above.as_ref()?),
        };
        let overlaps = |name: &str| match wildcard {
            Some(_) => names::covering_base(name) == wildcard,
            None => above.as_deref() == Some(name),
        };
        // Whoever holds the wildcard may invite others under it; whoever holds a host may accept one over it.
        let mut candidates =
            self.others(holder, lookup).flat_map(|(others, pending)| others.iter().map(move |other| (other, pending)));
        candidates.find_map(|(other, pending)| {
            let has_consent = other.shares_with(&holder.namespace)
                || (wildcard.is_some() && holder.shares_with(&other.namespace) && self.holds(holder, host));
            let mut claims = other.hosts().filter(|claim| !has_consent && overlaps(&claim.host));
            let claim = claims.find(|claim| self.standing(claim, &other.namespace) != Standing::Guest)?;
            Some((&**other, &claim.host, pending))
        })
    }

    fn holds(&self, holder: &Holder, host: &str) -> bool {
        self.facts.index.on_host(host).is_some_and(|tenants| !tenants.of(&holder.namespace).is_empty())
    }

    /// Stored holders and then pending ones, one group a namespace.
    fn groups(
        &self,
        lookup: impl Fn(&'a Index) -> Option<&'a Tenants>,
    ) -> impl Iterator<Item = (&'a [Arc<Holder>], bool)> {
        let sources = [(lookup(&self.facts.index), false), (self.pending.and_then(&lookup), true)];
        sources.into_iter().flat_map(|(tenants, pending)| {
            tenants.into_iter().flat_map(Tenants::groups).map(move |group| (group, pending))
        })
    }

    fn others(
        &self,
        holder: &Holder,
        lookup: impl Fn(&'a Index) -> Option<&'a Tenants>,
    ) -> impl Iterator<Item = (&'a [Arc<Holder>], bool)> {
        self.groups(lookup).filter(|(group, _)| group[0].namespace != holder.namespace)
    }
}

/// Whether the oldest holder lists `namespace` in `share-with`.
fn is_invited(parties: &[Party], namespace: &str) -> bool {
    let oldest = parties.iter().map(Party::age).min();
    parties
        .iter()
        .any(|party| party.namespace() != namespace && party.shares_with(namespace) && Some(party.age()) == oldest)
}
