//! Where an object's claims run into another namespace's. The rules and the ledger both ask here.

use std::sync::Arc;

use compact_str::CompactString;

use super::view::Other;
use super::{ObjectId, Standing, View};
use crate::model::{Claim, Claimant, JoinedName, Presence, Proxy, Route};

#[derive(Clone, Debug, PartialEq)]
pub struct Conflict {
    /// Ours. Empty for a rule with no host, and where no host is at fault.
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
    /// Our route would cancel the TLS options that they have on the host.
    TlsOptions,
    /// With their wildcard, or their host under ours.
    Wildcard(Arc<str>),
    /// Our wildcard, or our rule with no host, would win requests for their host.
    Outranks {
        theirs: Arc<str>,
        bar: Option<Bar>,
    },
    /// We would lift a rule of the named object, in our own namespace, over their host.
    Lifts {
        theirs: Arc<str>,
        sibling: CompactString,
    },
    Name(JoinedName),
}

/// The least rank that outranks them. With no bar, any of our routes may.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bar {
    pub proxy: Proxy,
    pub rank: i32,
}

/// The sorts of conflict that a policy may treat differently. One rule reports each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Guard {
    Hosts,
    Wildcards,
    Names,
}

impl ConflictKind {
    pub fn guard(&self) -> Guard {
        match self {
            ConflictKind::Wildcard(_) => Guard::Wildcards,
            ConflictKind::Name(_) => Guard::Names,
            _ => Guard::Hosts,
        }
    }
}

impl Other<'_> {
    pub(super) fn conflict(self, host: &Arc<str>, kind: ConflictKind) -> Conflict {
        Conflict { host: host.clone(), kind, namespace: self.claimant.namespace.clone(), pending: self.pending }
    }
}

impl<'a> View<'a> {
    pub fn conflicts(&self, claimant: &Claimant) -> Vec<Conflict> {
        let mut found = Vec::new();
        for claim in claimant.hosts() {
            let is_guest = self.is_guest(claim, &claimant.namespace);
            if !is_guest && let Some(rival) = self.digested_rival(&claim.host, &claimant.namespace) {
                found.push(Other { claimant: rival, pending: false }.conflict(&claim.host, ConflictKind::Host));
            } else if self.is_contested(&claim.host, &claimant.namespace) {
                self.on_contested_host(claimant, claim, is_guest, &mut found);
            }
            if !is_guest {
                found.extend(self.overlap(claimant, claim));
            }
        }
        self.outranking(claimant, &mut found);
        found.extend(claimant.detail.joined.iter().filter_map(|name| self.collision(claimant, *name)));
        found
    }

    pub(super) fn is_contested(&self, host: &Arc<str>, namespace: &str) -> bool {
        self.others(namespace, |index| index.on_host(host)).next().is_some()
    }

    fn on_contested_host(&self, claimant: &Claimant, claim: &Claim, is_guest: bool, found: &mut Vec<Conflict>) {
        let host = &claim.host;
        if !is_guest && let Some(rival) = self.rival(host, &claimant.namespace) {
            found
                .push(Other { claimant: &rival.holders[0], pending: rival.pending }.conflict(host, ConflictKind::Host));
            return;
        }
        for route in &claim.routes {
            let owner = match claimant.detail.diverts {
                true => route.spellings().find_map(|spelling| self.route_owner(claimant, host, &spelling)),
                false => self.route_owner(claimant, host, route),
            };
            found.extend(owner.map(|owner| owner.conflict(host, ConflictKind::Route(route.clone()))));
        }
        found.extend(claim.serving.presences.iter().find_map(|presence| self.cancelled_tls(claimant, host, presence)));
    }

    fn route_owner(&self, claimant: &Claimant, host: &str, route: &Route) -> Option<Other<'a>> {
        let (ours, index) = (&*claimant.namespace, &self.facts.index);
        let is_ours_stored = || index.on_route(host, route).is_some_and(|tenants| !tenants.of(ours).is_empty());
        let objects = |other: &Other| {
            let theirs = &*other.claimant.namespace;
            let is_guest = other.claimant.claim(host).is_some_and(|claim| self.is_guest(claim, theirs));
            // A namespace that came by our invitation does not turn against us.
            let is_our_invitee =
                claimant.shares_routes_with(theirs) && !self.facts.is_order_unknown && is_ours_stored();
            other.claimant.meets(claimant)
                && (is_guest || !self.overrules(host, ours, theirs))
                && !self.table.shares_routes(host, [ours, theirs], &self.facts.namespaces)
                && !is_our_invitee
                && !self.on_its_host(other.claimant, host).any(|consent| consent.shares_routes_with(ours))
        };
        self.others(ours, |index| index.on_route(host, route)).find(objects)
    }

    /// `holder`, and the other objects by which its namespace is on `host`.
    pub(super) fn on_its_host(
        &self,
        claimant: &'a Claimant,
        host: &str,
    ) -> impl Iterator<Item = &'a Claimant> + use<'a> {
        let tenants = self.facts.index.on_host(&host.into()).filter(|_| !self.facts.is_order_unknown);
        let siblings = tenants.into_iter().flat_map(|tenants| tenants.of(&claimant.namespace));
        std::iter::once(claimant).chain(siblings.map(|sibling| &**sibling))
    }

    /// Another namespace's TLS options on `host` that differ from ours. Only a later holder's count for nothing,
    /// or a newcomer could keep the owner from adding routes.
    pub fn cancelled_tls(&self, claimant: &Claimant, host: &Arc<str>, ours: &Presence) -> Option<Conflict> {
        let is_cancelled = |other: &Other| {
            let Some(claim) = other.claimant.claim(host) else { return false };
            let theirs = claim.presence(ours.proxy).map(|presence| presence.tls_options).unwrap_or_default();
            !theirs.is_default()
                && theirs != ours.tls_options
                && other.claimant.shares_an_entry_point(claimant)
                && !self.is_guest(claim, &other.claimant.namespace)
        };
        let other = self.others(&claimant.namespace, |index| index.on_host(host)).find(is_cancelled)?;
        let parties = self.parties_before(host, self.entitlement(host, &claimant.namespace));
        let age_of = |namespace| parties.iter().find(|party| party.namespace() == namespace).map(|party| party.age);
        let their_age = age_of(&other.claimant.namespace)?;
        let is_ours_older =
            !self.facts.is_order_unknown && age_of(&claimant.namespace).is_some_and(|ours| ours < their_age);
        (!is_ours_older).then(|| other.conflict(host, ConflictKind::TlsOptions))
    }

    fn collision(&self, claimant: &Claimant, name: JoinedName) -> Option<Conflict> {
        let means_another = |other: &Other| {
            let theirs = &other.claimant.detail.joined;
            let same_key = theirs[theirs.partition_point(|their| their.key < name.key)..].iter();
            same_key.take_while(|their| their.key == name.key).any(|their| their.source != name.source)
        };
        let other = self.others(&claimant.namespace, |index| index.with_name(name.key)).find(means_another)?;
        Some(other.conflict(&"".into(), ConflictKind::Name(name)))
    }

    /// Whether another object than `own` makes regexes of the paths on `host`.
    pub fn has_regexes_beside(&self, own: &Claimant, host: &Arc<str>) -> bool {
        let holders = self.facts.index.on_host(host).into_iter().flat_map(|tenants| tenants.groups()).flatten();
        let mut others = holders.filter(|claimant| ObjectId::from(&***claimant) != ObjectId::from(own));
        others.any(|claimant| claimant.claim(host).is_some_and(|claim| claim.serving.makes_regexes))
    }

    /// Another namespace that routes this very wildcard, and has not let `namespace` join it.
    pub fn router_of_wildcard(&self, wildcard: &Arc<str>, namespace: &str) -> Option<CompactString> {
        let routes_it = |other: &Other| other.claimant.claim(wildcard).is_some_and(|claim| !claim.routes.is_empty());
        let other = self.others(namespace, |index| index.on_host(wildcard)).find(routes_it)?;
        self.rival(wildcard, namespace).map(|_| other.claimant.namespace.clone())
    }

    /// The conflicts that a write could have with another in flight. With none, it can do without the ledger.
    pub fn open_to_a_race(&self, new: &Claimant, old: Option<&Claimant>) -> Vec<Guard> {
        let is_private = |added: &Claim| {
            let (host, namespace) = (&added.host, &*new.namespace);
            let own = self.facts.index.on_host(host).map_or(&[][..], |tenants| tenants.of(namespace));
            old.is_some_and(|old| old.claim(host).is_some_and(|claim| !self.is_guest(claim, namespace)))
                && matches!(
                    self.entitlement(host, namespace),
                    Standing::Unlisted | Standing::Annotated | Standing::Granted { shared: false }
                )
                && new.share_with.is_empty()
                && own.iter().all(|sibling| sibling.share_with.is_empty())
                && !self.is_contested(host, namespace)
                && !self.table.invites_guests_to(host, &added.routes)
        };
        // A rule with no host that races with a host is no worse than one that was stored first.
        let mut guards = Vec::new();
        if !new.claims_added_since(old).iter().filter(|claim| !claim.host.is_empty()).all(is_private) {
            guards.extend([Guard::Hosts, Guard::Wildcards]);
        }
        if !new.names_added_since(old).is_empty() && self.has_kin(&new.namespace) {
            guards.push(Guard::Names);
        }
        guards
    }

    /// Whether another namespace's name, joined to others by dashes, can give the same text as this one's.
    fn has_kin(&self, namespace: &str) -> bool {
        fn words(name: &str) -> impl Iterator<Item = &str> {
            name.split('-').filter(|word| !word.is_empty())
        }
        let mut others = self.facts.namespaces.names().filter(|other| *other != namespace);
        others.any(|other| words(other).zip(words(namespace)).all(|(theirs, ours)| theirs == ours))
    }
}
