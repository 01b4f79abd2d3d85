//! The entries of a drafted policy's `hosts`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use compact_str::CompactString;

use super::Wishes;
use crate::hosts::{Tenancy, View};
use crate::model::names;

/// Names, by the namespaces that may use them.
pub type Names = BTreeMap<Vec<CompactString>, Vec<Arc<str>>>;

/// In each, the oldest holder comes first.
#[derive(Default)]
pub struct Entries {
    pub conflicts: Names,
    pub agreed: Names,
    /// Of one namespace each.
    pub owned: Names,
}

impl Entries {
    pub fn of(view: &View, wishes: &Wishes) -> Entries {
        // No entry can spell any other name, so an override has to admit those.
        let hosts = view.stored_hosts().into_iter().filter(|host| names::is_subdomain_or_wildcard(host));
        // An entry for a wildcard would make its holder the owner of the domain. Under `isolated`, few deserve that.
        let hosts = hosts.filter(|host| !(wishes.isolates() && host.starts_with('*')));
        let hosts: Vec<Tenancy> = hosts.map(|host| view.tenancy(host)).collect();
        let is_wanted = |host: &Tenancy| {
            (wishes.pin || host.holders.len() > 1)
                && wishes.only.is_none_or(|only| host.holders.iter().any(|one| one == only))
        };
        let wildcards: BTreeSet<&str> =
            hosts.iter().filter(|host| is_wanted(host)).filter_map(|host| names::wildcard_base(&host.host)).collect();
        // An entry for a wildcard also speaks for the hosts under it.
        let is_covered = |host: &Tenancy| names::covering_base(&host.host).is_some_and(|base| wildcards.contains(base));

        let mut entries = Entries::default();
        for host in hosts.iter().filter(|host| is_wanted(host) || is_covered(host)) {
            // An invitation opens no name that the policy gives to others, so the entry has to repeat it.
            let invited = host.shared_with.iter().filter(|name| !host.holders.contains(name));
            let namespaces: Vec<CompactString> = host.holders.iter().chain(invited).cloned().collect();
            let sort = match namespaces.len() {
                1 => &mut entries.owned,
                _ if host.agreed => &mut entries.agreed,
                _ => &mut entries.conflicts,
            };
            sort.entry(namespaces).or_default().push(host.host.clone());
        }
        entries
    }
}
