//! Stored claims, looked up by host, wildcard, route, rank and internal name.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use super::tenants::{Change, Tenants};
use crate::model::{Claim, Claimant, KindName, Proxy, Route, Routed, Signature, names};
use crate::text::digest;
use crate::work;

/// The work of looking at one stored claim.
pub(super) const LOOK_UP: usize = 200;

#[derive(Clone, Copy, Hash, PartialEq, Eq, PartialOrd, Ord)]
pub struct ObjectId<'a> {
    pub kind: &'a str,
    pub namespace: &'a str,
    pub name: &'a str,
}

impl<'a> From<&'a Claimant> for ObjectId<'a> {
    fn from(claimant: &'a Claimant) -> Self {
        ObjectId { kind: &claimant.kind, namespace: &claimant.namespace, name: &claimant.name }
    }
}

/// A stored version of an object.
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
    claimant: Arc<Claimant>,
    revision: Revision,
    /// The list that last showed it.
    listing: u32,
}

/// One kind's watch. ResourceVersions compare only within one.
#[derive(Default)]
struct Stream {
    /// Everything up to this resourceVersion has been applied.
    cursor: u64,
    listing: u32,
    objects: usize,
}

/// A host that sorts by its last byte first, so that all names under a domain lie together.
#[derive(PartialEq, Eq)]
struct Backwards(Arc<str>);

impl Ord for Backwards {
    fn cmp(&self, other: &Self) -> Ordering {
        let (mut ours, mut theirs) = (self.0.as_bytes(), other.0.as_bytes());
        // Eight bytes at a time, since most names share a long ending.
        while let (Some((our_rest, our_end)), Some((their_rest, their_end))) =
            (ours.split_last_chunk(), theirs.split_last_chunk())
        {
            if our_end != their_end {
                return u64::from_le_bytes(*our_end).cmp(&u64::from_le_bytes(*their_end));
            }
            (ours, theirs) = (our_rest, their_rest);
        }
        ours.iter().rev().cmp(theirs.iter().rev())
    }
}

impl PartialOrd for Backwards {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[derive(Default)]
pub struct Index {
    /// The kinds that are followed.
    streams: BTreeMap<KindName, Stream>,
    /// Floors of kinds that the API server has since refused to list.
    excused: BTreeMap<KindName, u64>,
    /// By the digest of their id.
    objects: HashMap<u64, Slot>,
    hosts: BTreeMap<Backwards, Tenants>,
    /// By the digest of the domain.
    wildcards: HashMap<u64, Tenants>,
    /// By the digest of host and route.
    routes: HashMap<u64, Tenants>,
    /// By the rank of each host's weakest route.
    ranks: BTreeMap<(Proxy, i32), Tenants>,
    /// Those that can outrank other hosts or lift a rank, by the digest of their namespace.
    threats: HashMap<u64, Tenants>,
    joined: HashMap<u64, Tenants>,
    groups: HashMap<Proxy, Tenants>,
    /// The few that hold hosts by a digest alone.
    digested: Vec<Arc<Claimant>>,
    /// Hosts with holders in several namespaces.
    joint: HashSet<Arc<str>>,
    /// The last resourceVersion of deleted objects, by uid, and when each went.
    deleted: HashMap<u64, u64>,
    deletions: VecDeque<(Duration, u64)>,
}

/// Following the cluster.
impl Index {
    /// Adds a holder, in place of any with its id.
    pub fn insert(&mut self, claimant: Claimant) {
        self.store(claimant, Revision::default());
    }

    pub fn store(&mut self, claimant: Claimant, revision: Revision) {
        let key = digest(ObjectId::from(&claimant));
        let old = self.objects.remove(&key).map(|slot| slot.claimant);
        let stream = self.follow(&claimant.kind);
        stream.objects += usize::from(old.is_none());
        let listing = stream.listing;
        let claimant = match old {
            Some(old) if *old == claimant => old,
            old => {
                old.inspect(|old| self.relink(old, Change::Remove));
                let claimant = Arc::new(claimant);
                self.relink(&claimant, Change::Add);
                claimant
            }
        };
        self.objects.insert(key, Slot { claimant, revision, listing });
    }

    /// `now` is the replica's monotonic clock.
    pub fn delete(&mut self, id: ObjectId, revision: Revision, now: Duration) {
        if let Some(slot) = self.objects.remove(&digest(id)) {
            self.relink(&slot.claimant, Change::Remove);
            self.follow(id.kind).objects -= 1;
        }
        self.deleted.insert(revision.uid, revision.resource_version);
        self.deletions.push_back((now, revision.uid));
    }

    pub fn forget_deletions_before(&mut self, time: Duration) {
        while let Some((_, uid)) = self.deletions.pop_front_if(|(when, _)| *when < time) {
            self.deleted.remove(&uid);
        }
    }

    fn follow(&mut self, kind: &str) -> &mut Stream {
        self.streams.entry(kind.into()).or_default()
    }

    /// A list updates the index in place, so that it needs no second copy. Meanwhile each object is at
    /// least as new as the cursor says, but a deleted one may stand beside its successor: see [`Self::is_confirmed`].
    pub fn begin_list(&mut self, kind: &str) {
        let stream = self.follow(kind);
        stream.listing = stream.listing.wrapping_add(1);
    }

    /// Drops the objects of this kind that the list did not show.
    pub fn finish_list(&mut self, kind: &str, resource_version: u64, now: Duration) {
        let listing = self.follow(kind).listing;
        let gone = self.objects.values().filter(|slot| slot.claimant.kind == kind && slot.listing != listing);
        for (claimant, revision) in gone.map(|slot| (slot.claimant.clone(), slot.revision)).collect::<Vec<_>>() {
            self.delete(ObjectId::from(&*claimant), revision, now);
        }
        self.set_cursor(kind, resource_version);
        self.excused.remove(kind);
    }

    pub fn set_cursor(&mut self, kind: &str, resource_version: u64) {
        self.follow(kind).cursor = resource_version;
    }

    /// Forgets how far the kind has been followed, and keeps its objects until the next list.
    pub fn rewind(&mut self, kind: &str) {
        self.excused.remove(kind);
        if let Some(stream) = self.streams.get_mut(kind) {
            stream.cursor = 0;
        }
    }

    /// Lets writes go on though the kind, which cannot be listed, has this floor.
    pub fn excuse(&mut self, kind: &str, floor: u64) {
        self.excused.insert(kind.into(), floor);
    }

    /// Drops a kind that is no longer judged, with its objects.
    pub fn unfollow(&mut self, kind: &str, now: Duration) {
        if self.follows(kind) {
            self.begin_list(kind);
            self.finish_list(kind, 0, now);
            self.streams.remove(kind);
        }
    }

    fn relink(&mut self, claimant: &Arc<Claimant>, change: Change) {
        for claim in &claimant.claims {
            for route in &claim.routes {
                change.in_hashed(&mut self.routes, digest((&claim.host, route)), claimant);
            }
        }
        for claim in claimant.hosts() {
            if change.in_sorted(&mut self.hosts, Backwards(claim.host.clone()), claimant) {
                self.joint.insert(claim.host.clone());
            } else {
                self.joint.remove(&claim.host);
            }
            if let Some(domain) = names::wildcard_base(&claim.host) {
                change.in_hashed(&mut self.wildcards, digest(domain), claimant);
            }
            for presence in &claim.serving.presences {
                change.in_sorted(&mut self.ranks, (presence.proxy, presence.lowest), claimant);
            }
        }
        if claimant.detail.lifts.is_some() || claimant.claims.iter().any(Claim::is_threat) {
            change.in_hashed(&mut self.threats, digest(claimant.namespace.as_str()), claimant);
        }
        match change {
            _ if claimant.detail.digested.is_empty() => {}
            Change::Add => self.digested.push(claimant.clone()),
            Change::Remove => self.digested.retain(|other| !Arc::ptr_eq(other, claimant)),
        }
        for name in &claimant.detail.joined {
            change.in_hashed(&mut self.joined, name.key, claimant);
        }
        if let Some(membership) = &claimant.detail.membership {
            change.in_hashed(&mut self.groups, membership.group, claimant);
        }
    }
}

/// How far it has followed.
impl Index {
    pub fn cursor(&self, kind: &str) -> u64 {
        self.streams.get(kind).map(|stream| stream.cursor).max(self.excused.get(kind).copied()).unwrap_or(0)
    }

    pub fn follows(&self, kind: &str) -> bool {
        self.streams.contains_key(kind)
    }

    /// `false` for what a list in progress has not shown yet, which may be long gone.
    pub(super) fn is_confirmed(&self, claimant: &Claimant) -> bool {
        let listing = self.streams.get(&claimant.kind).map(|stream| stream.listing);
        self.objects.get(&digest(ObjectId::from(claimant))).is_some_and(|slot| Some(slot.listing) == listing)
    }

    pub(super) fn resource_version(&self, id: ObjectId) -> Option<u64> {
        self.objects.get(&digest(id)).map(|slot| slot.revision.resource_version)
    }

    /// What this very revision of the object holds, if it is the one that the index has.
    pub fn at_revision(&self, id: ObjectId, revision: Revision) -> Option<&Claimant> {
        self.objects.get(&digest(id)).filter(|slot| slot.revision == revision).map(|slot| &*slot.claimant)
    }

    /// The last resourceVersion seen of the object with this uid.
    pub fn seen(&self, id: ObjectId, uid: &str) -> Option<u64> {
        let uid = digest(uid);
        let stored = self.objects.get(&digest(id)).filter(|slot| slot.revision.uid == uid);
        stored.map(|slot| slot.revision.resource_version).or_else(|| self.deleted.get(&uid).copied())
    }

    /// For each kind with objects, the resourceVersion of the most recently written one.
    pub fn newest(&self) -> BTreeMap<KindName, u64> {
        let mut newest = BTreeMap::new();
        for slot in self.objects.values() {
            let known = newest.entry(slot.claimant.kind.clone()).or_default();
            *known = slot.revision.resource_version.max(*known);
        }
        newest
    }

    pub fn count_of(&self, kind: &str) -> usize {
        self.streams.get(kind).map_or(0, |stream| stream.objects)
    }

    pub fn object_count(&self) -> usize {
        self.objects.len()
    }

    pub fn host_count(&self) -> usize {
        self.hosts.len()
    }
}

/// Look-ups.
impl Index {
    pub(super) fn on_host(&self, host: &Arc<str>) -> Option<&Tenants> {
        self.hosts.get(&Backwards(host.clone()))
    }

    /// Those that hold `host` by its digest alone.
    pub(super) fn with_digest_of(&self, host: &str) -> impl Iterator<Item = &Claimant> + use<'_> {
        let key = if self.digested.is_empty() { 0 } else { digest(host) };
        let all = self.digested.iter().take_while(|_| work::weigh(LOOK_UP)).map(|claimant| &**claimant);
        all.filter(move |claimant| claimant.detail.digested.binary_search(&key).is_ok())
    }

    /// Every host that ends in `.DOMAIN`, at any depth.
    pub(super) fn under<'i>(&'i self, domain: &str) -> impl Iterator<Item = (&'i Arc<str>, &'i Tenants)> + use<'i> {
        let suffix: Arc<str> = format!(".{domain}").into();
        let from_suffix = self.hosts.range(Backwards(suffix.clone())..).map(|(host, tenants)| (&host.0, tenants));
        from_suffix.take_while(move |(host, _)| host.ends_with(&*suffix) && work::weigh(LOOK_UP))
    }

    pub(super) fn all_hosts(&self) -> impl Iterator<Item = &Arc<str>> {
        self.hosts.keys().map(|host| &host.0)
    }

    pub(super) fn has_wildcards(&self) -> bool {
        !self.wildcards.is_empty()
    }

    pub(super) fn with_wildcard_on(&self, domain: &str) -> Option<&Tenants> {
        self.wildcards.get(&digest(domain))
    }

    pub(super) fn on_route(&self, host: &str, route: &Route) -> Option<&Tenants> {
        self.routes.get(&digest((host, route)))
    }

    /// From the lowest rank.
    pub(super) fn ranked_up_to(&self, proxy: Proxy, rank: i32) -> impl Iterator<Item = (i32, &Tenants)> {
        self.ranks.range((proxy, i32::MIN)..=(proxy, rank)).map(|((_, rank), tenants)| (*rank, tenants))
    }

    pub(super) fn threats_of(&self, namespace: &str) -> &[Arc<Claimant>] {
        self.threats.get(&digest(namespace)).map_or(&[], |tenants| tenants.of(namespace))
    }

    pub(super) fn threats(&self) -> impl Iterator<Item = &Arc<Claimant>> {
        self.threats.values().flat_map(Tenants::groups).flatten()
    }

    pub(super) fn with_name(&self, key: u64) -> Option<&Tenants> {
        self.joined.get(&key)
    }

    pub(super) fn joint_hosts(&self) -> impl Iterator<Item = &Arc<str>> {
        self.joint.iter()
    }

    /// The objects that have this very route, in any namespace.
    pub fn with_route(&self, host: &str, route: &Route) -> impl Iterator<Item = &Arc<Claimant>> + use<'_> {
        self.on_route(host, route).into_iter().flat_map(Tenants::groups).flatten()
    }

    pub fn members_of(&self, group: Proxy) -> impl Iterator<Item = &Arc<Claimant>> {
        self.groups.get(&group).into_iter().flat_map(Tenants::groups).flatten()
    }

    /// Another object of the same namespace and kind that takes the very same requests, canaries aside.
    pub fn sibling_on_route(&self, claimant: &Claimant, host: &str, path: &Routed) -> Option<&Claimant> {
        let is_twin = |other: &&Claimant| match path.signature {
            None => other.class == claimant.class,
            Some(signature) => other.has_signature(Signature::of_match(signature)) && other.shares_a_parent(claimant),
        };
        let siblings = self.on_route(host, &path.route)?.of(&claimant.namespace).iter().map(|other| &**other);
        siblings
            .filter(|other| other.kind == claimant.kind && other.name != claimant.name && !other.detail.is_canary)
            .find(is_twin)
    }
}
