//! Stored claims, looked up by host, by wildcard and by route in constant time.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use super::tenants::Tenants;
use super::{Holder, Route};
use crate::ingress::names;
use crate::text::digest;

/// A stored version of an Ingress.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Revision {
    uid: u64,
    pub resource_version: u64,
}

impl Revision {
    pub fn new(uid: &str, resource_version: u64) -> Self {
        Revision { uid: digest(uid), resource_version }
    }
}

struct Slot {
    holder: Arc<Holder>,
    revision: Revision,
    /// The list that last showed it.
    listing: u32,
}

#[derive(Default)]
pub struct Index {
    /// By the digest of namespace and name.
    objects: HashMap<u64, Slot>,
    hosts: HashMap<Arc<str>, Tenants>,
    /// Those with a host directly under a domain, by its digest: whom a wildcard there would cover.
    domains: HashMap<u64, Tenants>,
    routes: HashMap<u64, Tenants>,
    /// Hosts with holders in several namespaces.
    joint: HashSet<Arc<str>>,
    /// The last resourceVersion of deleted objects, by uid, and when each went.
    deleted: HashMap<u64, u64>,
    deletions: VecDeque<(Duration, u64)>,
    listing: u32,
    /// Everything up to this resourceVersion has been applied.
    pub cursor: u64,
}

impl Index {
    /// Adds a holder, in place of any with its namespace and name.
    pub fn insert(&mut self, holder: Holder) {
        self.store(holder, Revision::default());
    }

    pub fn store(&mut self, holder: Holder, revision: Revision) {
        let key = object_key(&holder.namespace, &holder.name);
        let holder = match self.objects.remove(&key) {
            Some(old) if *old.holder == holder => old.holder,
            old => {
                old.inspect(|old| self.unlink(&old.holder));
                let holder = Arc::new(holder);
                self.link(&holder);
                holder
            }
        };
        self.objects.insert(key, Slot { holder, revision, listing: self.listing });
    }

    /// `now` is the replica's monotonic clock.
    pub fn delete(&mut self, namespace: &str, name: &str, revision: Revision, now: Duration) {
        if let Some(slot) = self.objects.remove(&object_key(namespace, name)) {
            self.unlink(&slot.holder);
        }
        self.deleted.insert(revision.uid, revision.resource_version);
        self.deletions.push_back((now, revision.uid));
    }

    pub fn forget_deletions_before(&mut self, time: Duration) {
        while let Some((_, uid)) = self.deletions.pop_front_if(|(when, _)| *when < time) {
            self.deleted.remove(&uid);
        }
    }

    /// A list updates the index in place, so that it needs no second copy. Meanwhile each object is at
    /// least as new as `cursor` says, but a deleted one may stand beside its successor: see [`Self::is_confirmed`].
    pub fn begin_list(&mut self) {
        self.listing = self.listing.wrapping_add(1);
    }

    /// `false` for what a list in progress has not shown yet, which may be long gone.
    pub(super) fn is_confirmed(&self, holder: &Holder) -> bool {
        self.objects.get(&object_key(&holder.namespace, &holder.name)).is_some_and(|slot| slot.listing == self.listing)
    }

    /// Drops what the list did not show.
    pub fn finish_list(&mut self, resource_version: u64, now: Duration) {
        let gone = self.objects.values().filter(|slot| slot.listing != self.listing);
        for (holder, revision) in gone.map(|slot| (slot.holder.clone(), slot.revision)).collect::<Vec<_>>() {
            self.delete(&holder.namespace, &holder.name, revision, now);
        }
        self.cursor = resource_version;
    }

    /// The last resourceVersion seen of the object with this uid.
    pub fn seen(&self, namespace: &str, name: &str, uid: &str) -> Option<u64> {
        let uid = digest(uid);
        let stored = self.objects.get(&object_key(namespace, name)).filter(|slot| slot.revision.uid == uid);
        stored.map(|slot| slot.revision.resource_version).or_else(|| self.deleted.get(&uid).copied())
    }

    /// The resourceVersion of the most recently written Ingress.
    pub fn newest(&self) -> u64 {
        self.objects.values().map(|slot| slot.revision.resource_version).max().unwrap_or(0)
    }

    pub fn ingress_count(&self) -> usize {
        self.objects.len()
    }

    pub fn host_count(&self) -> usize {
        self.hosts.len()
    }

    pub(super) fn on_host(&self, host: &str) -> Option<&Tenants> {
        self.hosts.get(host)
    }

    pub(super) fn under(&self, domain: &str) -> Option<&Tenants> {
        self.domains.get(&digest(domain))
    }

    pub(super) fn on_route(&self, host: &str, class: &str, route: &Route) -> Option<&Tenants> {
        self.routes.get(&route_key(host, class, route))
    }

    pub(super) fn joint_hosts(&self) -> impl Iterator<Item = &Arc<str>> {
        self.joint.iter()
    }

    /// Another Ingress of the same namespace that has this route, canaries aside.
    pub fn sibling_on_route(&self, holder: &Holder, host: &str, route: &Route) -> Option<&Holder> {
        let siblings = self.on_route(host, &holder.class, route)?.of(&holder.namespace);
        siblings.iter().map(|other| &**other).find(|other| other.name != holder.name && !other.canary)
    }

    fn link(&mut self, holder: &Arc<Holder>) {
        self.relink(holder, Tenants::add, Tenants::add);
    }

    fn unlink(&mut self, holder: &Arc<Holder>) {
        self.relink(holder, Tenants::remove, Tenants::remove);
    }

    fn relink(&mut self, holder: &Arc<Holder>, by_name: Change<Arc<str>>, by_digest: Change<u64>) {
        for claim in &holder.claims {
            for route in &claim.routes {
                by_digest(&mut self.routes, route_key(&claim.host, &holder.class, route), holder);
            }
        }
        for host in holder.hosts().map(|claim| &claim.host) {
            by_name(&mut self.hosts, host.clone(), holder);
            if let Some(domain) = names::covering_base(host) {
                by_digest(&mut self.domains, digest(domain), holder);
            }
            if self.hosts.get(host).is_some_and(Tenants::is_joint) {
                self.joint.insert(host.clone());
            } else {
                self.joint.remove(host);
            }
        }
    }
}

type Change<K> = fn(&mut HashMap<K, Tenants>, K, &Arc<Holder>);

fn object_key(namespace: &str, name: &str) -> u64 {
    digest((namespace, name))
}

fn route_key(host: &str, class: &str, route: &Route) -> u64 {
    digest((host, class, route))
}
