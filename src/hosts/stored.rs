//! Conflicts among what is stored: those from before the guard, and those that no write was denied for.

use std::collections::BTreeMap;
use std::sync::Arc;

use compact_str::CompactString;
use serde::Serialize;

use super::parties::{Party, invitation};
use super::{Standing, View};

/// One rule with no host can outrank every host there is.
const VICTIMS_OF_ONE_RULE: usize = 100;

/// A host whose requests another namespace can get, with neither the policy's nor its holder's consent.
#[derive(Debug, Serialize, Clone)]
pub struct HostConflict {
    pub host: Arc<str>,
    /// Its holders, oldest first, and then those who outrank them or cancel their TLS options.
    pub namespaces: Vec<CompactString>,
}

impl View<'_> {
    pub fn stored_conflicts(&self) -> Vec<HostConflict> {
        let mut found: BTreeMap<Arc<str>, Vec<CompactString>> = BTreeMap::new();
        let mut add = |host: &Arc<str>, namespaces: &[&CompactString]| {
            let known = found.entry(host.clone()).or_default();
            for namespace in namespaces {
                if !known.contains(namespace) {
                    known.push((*namespace).clone());
                }
            }
        };
        let index = &self.facts.index;
        for host in index.joint_hosts() {
            let parties = self.parties(host);
            if !is_agreed(&parties) {
                add(host, &parties.iter().map(Party::namespace).collect::<Vec<_>>());
            }
            for (owner, other) in self.differing_tls_options(host) {
                add(host, &[owner, other]);
            }
        }
        let mut threats: Vec<_> = index.threats().collect();
        threats.sort_by_key(|claimant| (claimant.created, &claimant.namespace));
        for claimant in threats {
            for claim in claimant.claims.iter().filter(|claim| claim.is_threat()) {
                for victim in self.victims(claimant, claim).take(VICTIMS_OF_ONE_RULE) {
                    add(&victim.claim.host, &[&victim.other.claimant.namespace, &claimant.namespace]);
                }
            }
        }
        found.into_iter().map(|(host, namespaces)| HostConflict { host, namespaces }).collect()
    }

    /// A namespace with TLS options on `host`, with each other one whose routes there cancel them.
    fn differing_tls_options(&self, host: &Arc<str>) -> Vec<(&CompactString, &CompactString)> {
        let holders = || self.facts.index.on_host(host).into_iter().flat_map(|tenants| tenants.groups()).flatten();
        let presences = || {
            holders().flat_map(|claimant| {
                claimant
                    .claim(host)
                    .into_iter()
                    .flat_map(|claim| &claim.serving.presences)
                    .map(move |one| (claimant, one))
            })
        };
        let Some((owner, set)) = presences().find(|(_, presence)| !presence.tls_options.is_default()) else {
            return Vec::new();
        };
        let differing = presences().filter(|(other, presence)| {
            other.namespace != owner.namespace
                && presence.proxy == set.proxy
                && presence.tls_options != set.tls_options
                && other.shares_an_entry_point(owner)
        });
        differing.map(|(other, _)| (&owner.namespace, &other.namespace)).collect()
    }
}

/// Whether everyone but the first holder is there by the policy or by invitation.
pub(super) fn is_agreed(parties: &[Party]) -> bool {
    let has_consent = |party: &&Party| {
        party.standing == Standing::Granted { shared: true } || invitation(parties, party.namespace()).is_some()
    };
    match parties.iter().filter(|party| !has_consent(party)).collect::<Vec<_>>()[..] {
        [] => true,
        // Creation times have one-second steps, so any of the oldest may be the one that was first.
        [only] => only.age == parties[0].age,
        _ => false,
    }
}
