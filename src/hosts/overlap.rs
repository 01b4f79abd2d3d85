//! A wildcard and a host under it, in different namespaces.

use super::view::Other;
use super::{Conflict, ConflictKind, View};
use crate::model::{Claim, Claimant, names};

impl<'a> View<'a> {
    pub(super) fn overlap(&self, claimant: &Claimant, claim: &Claim) -> Option<Conflict> {
        let (other, theirs) = self.wildcard_over(claimant, claim).or_else(|| self.host_under(claimant, claim))?;
        Some(other.conflict(&claim.host, ConflictKind::Wildcard(theirs.host.clone())))
    }

    /// Whoever holds a wildcard may invite others under it.
    fn wildcard_over(&self, claimant: &Claimant, claim: &Claim) -> Option<(Other<'a>, &'a Claim)> {
        if !self.indexes().any(|(index, _)| index.has_wildcards()) {
            return None;
        }
        let host = &*claim.host;
        let domains = host.match_indices('.').map(|(dot, _)| &host[dot + 1..]);
        let wildcards = domains.flat_map(|domain| {
            let others = self.others(&claimant.namespace, move |index| index.with_wildcard_on(domain));
            others.filter_map(move |other| Some((other, other.claimant.wildcard_on(domain)?)))
        });
        wildcards
            .filter(|(_, theirs)| theirs.covers(host))
            .find(|(other, theirs)| self.objects(other, theirs, claimant, claim))
    }

    /// Whoever holds a host may accept a wildcard over it.
    fn host_under(&self, claimant: &Claimant, claim: &Claim) -> Option<(Other<'a>, &'a Claim)> {
        names::wildcard_base(&claim.host)?;
        // A host that came by our invitation does not turn against us.
        let held_it_before = !self.facts.is_order_unknown
            && self.facts.index.on_host(&claim.host).is_some_and(|tenants| !tenants.of(&claimant.namespace).is_empty());
        let was_invited = |other: &Other| held_it_before && claimant.shares_with(&other.claimant.namespace);
        self.covered(&claimant.namespace, claim)
            .find(|(other, theirs)| self.objects(other, theirs, claimant, claim) && !was_invited(other))
    }

    fn objects(&self, other: &Other, theirs: &Claim, claimant: &Claimant, ours: &Claim) -> bool {
        !other.claimant.shares_with(&claimant.namespace)
            && !self.is_guest(theirs, &other.claimant.namespace)
            && !self.overrules(&ours.host, &claimant.namespace, &other.claimant.namespace)
    }

    /// The claims of other namespaces that the wildcard `claim` covers.
    pub(super) fn covered(&self, namespace: &str, claim: &Claim) -> impl Iterator<Item = (Other<'a>, &'a Claim)> {
        let domain = names::wildcard_base(&claim.host).unwrap_or_default();
        self.indexes().flat_map(move |(index, pending)| {
            let hosts = index.under(domain).filter(|(host, _)| claim.covers(host));
            hosts.flat_map(move |(host, tenants)| {
                tenants
                    .beside(namespace)
                    .filter_map(move |claimant| Some((Other { claimant, pending }, claimant.claim(host)?)))
            })
        })
    }
}
