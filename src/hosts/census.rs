//! Who is on each stored host, and where stored objects conflict. This walks the whole index, so no review asks it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use compact_str::CompactString;
use jiff::Timestamp;
use serde::Serialize;

use super::holders::oldest;
use super::index::{Whose, Zone};
use super::table::Speaker;
use super::view::{Found, Stage};
use super::wildcards::Search;
use super::{Standing, View};
use crate::model::{Claim, Claimant, KindName, Presence, Reach};
use crate::text::digest;

/// One rule with no host can outrank every host there is.
const VICTIMS_OF_ONE_RULE: usize = 100;

/// A host whose requests another namespace can get, with neither the policy's nor its holder's consent.
#[derive(Debug, Serialize, Clone)]
pub struct HostConflict {
    pub host: Arc<str>,
    /// Its holders, oldest first, and then those who outrank them or cancel their TLS options.
    pub namespaces: Vec<CompactString>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Tenancy {
    pub host: Arc<str>,
    /// Oldest first.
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
    /// Where the object has left the host, the end of its hold.
    #[serde(rename = "heldUntil", skip_serializing_if = "Option::is_none")]
    pub held_until: Option<Timestamp>,
}

impl View<'_> {
    pub fn stored_hosts(&self) -> BTreeSet<&Arc<str>> {
        let objects = self.facts.index.all().chain(self.facts.holds.in_force.all());
        objects.flat_map(Claimant::hosts).map(|claim| &claim.host).collect()
    }

    pub fn tenancy(&self, host: &Arc<str>) -> Tenancy {
        let holders = self.holders(host);
        let places: HashMap<&str, usize> = holders.iter().map(|holder| &*holder.namespace).zip(0..).collect();
        let occupant = |object: Found| Occupant {
            namespace: object.namespace.clone(),
            kind: object.kind.as_str().into(),
            name: object.name.clone(),
            guest: !self.holds(&object, host),
            held_until: None,
        };
        let held = self.facts.holds.in_force_on(host).map(|hold| Occupant {
            namespace: hold.namespace.clone(),
            kind: hold.kind.clone(),
            name: hold.name.clone(),
            guest: false,
            held_until: Some(self.facts.holds.end_of(hold)),
        });
        let mut objects: Vec<Occupant> = self.stored_on(host).map(occupant).chain(held).collect();
        objects.sort_by_cached_key(|one| (one.guest, places.get(&*one.namespace).copied(), one.name.clone()));
        Tenancy {
            host: host.clone(),
            holders: holders.iter().map(|holder| holder.namespace.clone()).collect(),
            objects,
            shared_with: self.invitations(host, &holders).map(|(_, invited)| invited.into()).collect(),
            agreed: self.is_agreed(host, &holders),
            entry: self.table.speaker(host, &self.facts.namespaces),
        }
    }

    pub fn objects_on(&self, host: &str) -> impl Iterator<Item = &Claimant> {
        self.stored_on(host).map(|object| object.claimant)
    }

    /// The stored wildcards that cover `host`.
    pub fn stored_wildcards_over(&self, host: &str) -> Vec<Arc<str>> {
        let mut wildcards: Vec<_> = self.wildcards_over(host).iter().map(|theirs| theirs.claim.host.clone()).collect();
        wildcards.dedup();
        wildcards
    }

    /// The stored hosts that a certificate for `name` is good for, each with whoever keeps `namespace` off it.
    pub fn rivals_for_certificate(&self, name: &str, namespace: &str) -> Vec<(Arc<str>, CompactString)> {
        let zones = if name.is_empty() { Vec::new() } else { Zone::reached_by(name, Reach::OneLabel) };
        let under = self.search(&Search::anyone_in(zones, namespace, usize::MAX), |_| true);
        let under: BTreeSet<Arc<str>> = under.iter().map(|theirs| theirs.claim.host.clone()).collect();
        let with_rival = |host: Arc<str>| self.rival(&host, namespace).map(|rival| (host, rival.namespace.clone()));
        [name.into()].into_iter().chain(under).filter_map(with_rival).collect()
    }

    pub fn stored_conflicts(&self) -> Vec<HostConflict> {
        let (mut joint_hosts, mut threatening) = (BTreeSet::new(), Vec::new());
        for object in self.facts.index.all() {
            let contested = object.hosts().filter(|claim| self.is_contested(&claim.host, &object.namespace));
            joint_hosts.extend(contested.map(|claim| &claim.host));
            threatening.extend(object.claims.iter().any(Claim::is_threat).then_some(object));
        }

        let (mut found, mut seen) = (BTreeMap::<Arc<str>, Vec<CompactString>>::new(), HashSet::new());
        let mut add = |host: &Arc<str>, namespace: &CompactString| {
            if seen.insert(digest((host, namespace))) {
                found.entry(host.clone()).or_default().push(namespace.clone());
            }
        };
        for host in joint_hosts {
            let holders = self.holders(host);
            if !self.is_agreed(host, &holders) {
                holders.iter().filter(|holder| is_stored(holder)).for_each(|holder| add(host, &holder.namespace));
            }
            self.differing_tls_options(host).into_iter().flatten().for_each(|namespace| add(host, namespace));
        }
        // Each namespace's rules get the look-ups of one review, so that none can make this last long.
        let mut views = HashMap::new();
        threatening.sort_by_key(|object| (object.created, &object.namespace));
        for object in threatening {
            let view = views.entry(&object.namespace).or_insert_with(|| self.for_one_review());
            for claim in &object.claims {
                let beaten = view.all_beaten_by(object, claim).into_iter();
                let victims = beaten.flat_map(|beats| view.victims(object, claim, beats, VICTIMS_OF_ONE_RULE));
                for victim in victims.filter(|victim| is_stored(&victim.object)) {
                    add(&victim.claim.host, &victim.object.namespace);
                    add(&victim.claim.host, &object.namespace);
                }
            }
        }
        found.into_iter().map(|(host, namespaces)| HostConflict { host, namespaces }).collect()
    }

    fn stored_on(&self, host: &str) -> impl Iterator<Item = Found<'_>> {
        self.on_host(host, Whose::Anyones).filter(is_stored)
    }

    /// Whom the oldest holders invite, each after the namespace that does.
    fn invitations(&self, host: &str, holders: &[Found]) -> impl Iterator<Item = (&str, &str)> {
        let objects = oldest(holders).iter().flat_map(|holder| self.objects_of(*holder, host));
        objects.flat_map(|Found { claimant, .. }| claimant.invited().map(|invited| (&*claimant.namespace, invited)))
    }

    fn is_agreed(&self, host: &str, holders: &[Found]) -> bool {
        let of_others = self.invitations(host, holders).filter(|(inviter, invited)| inviter != invited);
        let invited: BTreeSet<&str> = of_others.map(|(_, invited)| invited).collect();
        let has_consent = |holder: &Found| {
            invited.contains(&*holder.namespace) || self.entitlement(host, &holder.namespace) == Standing::SHARED
        };
        let stored = || holders.iter().filter(|holder| is_stored(holder));
        match stored().filter(|holder| !has_consent(holder)).collect::<Vec<_>>()[..] {
            [] => true,
            // Any of the oldest may be the one that was first.
            [only] => stored().all(|holder| only.age() <= holder.age()),
            _ => false,
        }
    }

    /// A namespace with TLS options on `host`, with each other one whose routes there cancel them.
    fn differing_tls_options(&self, host: &str) -> Vec<[&CompactString; 2]> {
        let mut presences: Vec<(&Claimant, &Presence)> = Vec::new();
        for Found { claimant, .. } in self.stored_on(host) {
            let own = claimant.claim(host).into_iter().flat_map(|claim| claim.serving.presences.iter());
            presences.extend(own.map(|presence| (claimant, presence)));
        }
        let Some(&(owner, set)) = presences.iter().find(|(_, presence)| !presence.tls_options.is_default()) else {
            return Vec::new();
        };
        presences.retain(|(other, presence)| {
            other.namespace != owner.namespace
                && presence.proxy == set.proxy
                && presence.tls_options != set.tls_options
                && !presence.is_plain
                && other.shares_an_entry_point(owner)
        });
        presences.iter().map(|(other, _)| [&owner.namespace, &other.namespace]).collect()
    }
}

/// A hold gets no request, so it is in no conflict.
fn is_stored(found: &Found) -> bool {
    found.stage == Stage::Stored
}
