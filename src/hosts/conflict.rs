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

    /// Whether an update only adds routes, on hosts that no other namespace is on or invited to.
    pub fn adds_only_private_routes(&self, new: &Holder, old: &Holder) -> bool {
        let is_private = |claim: &Claim| {
            matches!(self.standing(claim, &new.namespace), Standing::Unlisted | Standing::Granted { shared: false })
        };
        let is_alone = |host: &str| self.others(new, |index| index.on_host(host)).next().is_none();
        new.share_with.is_empty()
            && new
                .added_since(Some(old))
                .iter()
                .all(|added| old.claim(&added.host).is_some_and(is_private) && is_alone(&added.host))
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
        let holds = |namespace: &str| {
            let stored = self.facts.index.on_host(&claim.host).map_or(&[][..], |tenants| tenants.of(namespace));
            stored.iter().any(|other| {
                self.facts.index.is_confirmed(other)
                    && other.claim(&claim.host).is_some_and(|claim| self.standing(claim, namespace) != Standing::Guest)
            })
        };
        // The usual reasons to be on a joint host take no walk over all who are there.
        let is_awaited = self.pending.is_some_and(|pending| pending.on_host(&claim.host).is_some());
        if standing == (Standing::Granted { shared: true }) || (!is_awaited && holds(&holder.namespace)) {
            return None;
        }
        let mut parties = self.parties(&claim.host);
        if matches!(standing, Standing::Granted { .. }) {
            // The policy outranks whoever was stored against it.
            parties.retain(|party| party.pending || party.standing != Standing::Excluded);
        }
        // Holding a host is no licence against a newcomer in flight: the index may still show an Ingress
        // that has been deleted. Both sides need their own reason to be there.
        let first_in_flight = parties.iter().min_by_key(|party| party.age()).filter(|party| party.pending);
        let belongs = |namespace: &str| {
            holds(namespace)
                || is_invited(&parties, namespace)
                || first_in_flight.is_some_and(|party| party.namespace() == namespace)
        };
        let we_belong = belongs(&holder.namespace);
        let rivals = parties.iter().enumerate().filter(|(_, party)| {
            *party.namespace() != holder.namespace && !(we_belong && (!party.pending || belongs(party.namespace())))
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
        // Whoever holds the wildcard may invite others under it; whoever holds a host may accept one over it.
        let mut candidates =
            self.others(holder, lookup).flat_map(|(others, pending)| others.iter().map(move |other| (other, pending)));
        candidates.find_map(|(other, pending)| {
            let has_consent = other.shares_with(&holder.namespace)
                || (wildcard.is_some() && holder.shares_with(&other.namespace) && self.holds(holder, host));
            let theirs = above.as_ref().and_then(|above| other.claim(above)).into_iter();
            let mut theirs = theirs
                .chain(wildcard.into_iter().flat_map(|domain| other.claims_under(domain)))
                .take_while(|_| !has_consent);
            let claim = theirs.find(|claim| self.standing(claim, &other.namespace) != Standing::Guest)?;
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
