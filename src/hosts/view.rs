//! The cluster as one decision sees it: what is stored, what is in flight, and what the policy gives to whom.

use std::iter;

use super::tenants::Tenants;
use super::{Facts, HostTable, Index, Standing};
use crate::model::{Claim, Claimant};

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub facts: &'a Facts,
    pub table: &'a HostTable,
    /// Unsettled reservations, where the ledger is being consulted.
    pub pending: Option<&'a Index>,
}

/// An object of another namespace.
#[derive(Clone, Copy)]
pub(super) struct Other<'a> {
    pub claimant: &'a Claimant,
    /// Its write was admitted, but has not been seen stored.
    pub pending: bool,
}

impl<'a> View<'a> {
    pub fn standing(&self, claim: &Claim, namespace: &str) -> Standing {
        if self.is_guest(claim, namespace) { Standing::Guest } else { self.entitlement(&claim.host, namespace) }
    }

    /// What the policy says of the namespace on this host, guests' paths aside.
    pub fn entitlement(&self, host: &str, namespace: &str) -> Standing {
        let is_stored_there =
            || self.facts.index.on_host(&host.into()).is_some_and(|all| !all.of(namespace).is_empty());
        match self.table.entitlement(host, namespace, &self.facts.namespaces) {
            // A grant on another Namespace evicts nobody.
            Standing::Excluded if !self.table.names(host) && is_stored_there() => Standing::Unlisted,
            standing => standing,
        }
    }

    /// Whether the policy gives `host` to `namespace`, and not to `other`. Its word is final.
    pub(super) fn overrules(&self, host: &str, namespace: &str, other: &str) -> bool {
        matches!(self.entitlement(host, namespace), Standing::Granted { .. })
            && self.entitlement(host, other) == Standing::Excluded
    }

    /// Whether the policy lets `namespace` onto `host` whatever `holder` says.
    pub(super) fn needs_no_consent(&self, host: &str, namespace: &str, claimant: &str) -> bool {
        self.entitlement(host, namespace) == (Standing::Granted { shared: true })
            || self.overrules(host, namespace, claimant)
    }

    pub fn guest_paths(&self, host: &str, namespace: &str) -> Vec<&'a str> {
        self.table.guest_paths(host, namespace, &self.facts.namespaces)
    }

    pub(super) fn is_guest(&self, claim: &Claim, namespace: &str) -> bool {
        self.table.is_guest(claim, &claim.host, namespace, &self.facts.namespaces)
    }

    /// What is stored and then what is pending, each with whether it is pending.
    pub(super) fn indexes(&self) -> impl Iterator<Item = (&'a Index, bool)> + use<'a> {
        iter::once((&self.facts.index, false)).chain(self.pending.map(|index| (index, true)))
    }

    /// The objects that `look_up` finds outside `namespace`, stored ones first.
    pub(super) fn others(
        &self,
        namespace: &str,
        look_up: impl Fn(&'a Index) -> Option<&'a Tenants>,
    ) -> impl Iterator<Item = Other<'a>> {
        self.indexes().flat_map(move |(index, pending)| {
            let holders = look_up(index).into_iter().flat_map(move |tenants| tenants.beside(namespace));
            holders.map(move |claimant| Other { claimant, pending })
        })
    }
}
