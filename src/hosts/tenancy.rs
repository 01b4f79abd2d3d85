//! Who is on each stored host, for people to read.

use std::collections::BTreeSet;
use std::sync::Arc;

use compact_str::CompactString;
use serde::Serialize;

use super::View;
use super::parties::Party;
use super::table::Speaker;
use crate::model::{Claimant, KindName};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Tenancy {
    pub host: Arc<str>,
    /// The namespaces that hold it, oldest first.
    pub holders: Vec<CompactString>,
    /// Those of the holders in that order, and then those of guests.
    pub objects: Vec<Occupant>,
    /// The namespaces that the oldest holder invites.
    pub shared_with: BTreeSet<CompactString>,
    /// Whether everyone but the first holder is there by the policy or by invitation.
    pub agreed: bool,
    pub entry: Option<Speaker>,
}

#[derive(Serialize)]
pub struct Occupant {
    pub namespace: CompactString,
    pub kind: KindName,
    pub name: CompactString,
    pub guest: bool,
}

impl View<'_> {
    /// In the order of their names.
    pub fn stored_hosts(&self) -> Vec<&Arc<str>> {
        let mut hosts: Vec<_> = self.facts.index.all_hosts().collect();
        hosts.sort_unstable();
        hosts
    }

    pub fn tenancy(&self, host: &Arc<str>) -> Tenancy {
        let parties = self.parties(host);
        let occupant = |claimant: &Arc<Claimant>| Occupant {
            namespace: claimant.namespace.clone(),
            kind: claimant.kind.clone(),
            name: claimant.name.clone(),
            guest: claimant.claim(host).is_some_and(|claim| self.is_guest(claim, &claimant.namespace)),
        };
        let holders: Vec<CompactString> = parties.iter().map(Party::namespace).cloned().collect();
        let everyone = self.facts.index.on_host(host).into_iter().flat_map(|tenants| tenants.groups()).flatten();
        let mut objects: Vec<Occupant> = everyone.map(occupant).collect();
        objects.sort_by_cached_key(|one| {
            (one.guest, holders.iter().position(|claimant| *claimant == one.namespace), one.name.clone())
        });
        let oldest = parties.iter().take_while(|party| party.age == parties[0].age);
        Tenancy {
            host: host.clone(),
            shared_with: oldest
                .flat_map(|party| party.holders)
                .flat_map(|claimant| claimant.invited())
                .map(Into::into)
                .collect(),
            agreed: super::stored::is_agreed(&parties),
            entry: self.table.speaker(host, &self.facts.namespaces),
            holders,
            objects,
        }
    }

    /// The stored wildcards that cover `host`.
    pub fn wildcards_over(&self, host: &str) -> Vec<Arc<str>> {
        let wildcard_on = |domain| {
            let mut holders = self.facts.index.with_wildcard_on(domain)?.groups().flatten();
            holders.find_map(|claimant| claimant.wildcard_on(domain).filter(|claim| claim.covers(host)))
        };
        let domains = host.match_indices('.').map(|(dot, _)| &host[dot + 1..]);
        domains.filter_map(wildcard_on).map(|claim| claim.host.clone()).collect()
    }
}
