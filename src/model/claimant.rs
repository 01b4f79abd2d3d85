//! The claims of one object: all that the index and the ledger keep of it.

use std::sync::Arc;

use compact_str::{CompactString, format_compact};
use serde::{Deserialize, Serialize};

use super::proxy::is_default;
use super::{JoinedName, Membership, Presence, Proxy, Route, names};
use crate::text::digest;

const BARE_NAMES_KEPT: usize = 256;

/// An object's `kind`, such as `HTTPRoute`.
pub type KindName = CompactString;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Claimant {
    pub kind: KindName,
    pub namespace: CompactString,
    pub name: CompactString,
    /// Orders holders by age. Unix seconds, for a stored object.
    pub created: i64,
    /// What the object is attached to: an Ingress's class, or a hash of a route's parents.
    pub class: CompactString,
    /// The namespaces that it invites, and a [`route_invitation`] for those that may have its very routes. Sorted.
    pub share_with: Box<[CompactString]>,
    /// Sorted by domain, then by first label.
    pub claims: Box<[Claim]>,
    pub detail: Detail,
}

/// What its controller makes of an object. Stored in the ledger.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Detail {
    /// Routes of two objects can clash only on a proxy that they share.
    #[serde(skip_serializing_if = "is_default")]
    pub proxies: Box<[Proxy]>,
    /// The proxy's ports that it is confined to. Empty for all of them.
    #[serde(skip_serializing_if = "is_default")]
    pub entry_points: Box<[CompactString]>,
    /// Sorted.
    #[serde(skip_serializing_if = "is_default")]
    pub joined: Box<[JoinedName]>,
    /// Digests of its parents and of its whole matches, sorted. Empty for an Ingress.
    #[serde(skip)]
    pub signatures: Box<[Signature]>,
    /// The hosts that a stored object holds beyond its claims: see [`Claimant::digested`]. Sorted.
    #[serde(skip)]
    pub digested: Box<[u64]>,
    /// Digests of the hosts and prefixes that it writes with a final slash, where its controller minds. Sorted.
    #[serde(skip)]
    pub slashed: Box<[u64]>,
    #[serde(skip)]
    pub membership: Option<Box<Membership>>,
    /// It is meant to repeat a route of its own namespace.
    #[serde(skip)]
    pub is_canary: bool,
    /// It draws requests from whichever route has its path, of any type.
    #[serde(skip)]
    pub diverts: bool,
    /// On this proxy, it can raise the rank of its namespace's other routes without bound.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lifts: Option<Proxy>,
}

/// A digest, whose top bit says of what. Parents sort first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Signature(u64);

impl Signature {
    const MATCH: u64 = 1 << 63;

    pub fn of_parent(digest: u64) -> Signature {
        Signature(digest & !Signature::MATCH)
    }

    pub fn of_match(digest: u64) -> Signature {
        Signature(digest | Signature::MATCH)
    }

    fn is_parent(self) -> bool {
        self.0 & Signature::MATCH == 0
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Claim {
    /// Empty for rules with no host, which have routes but hold nothing.
    pub host: Arc<str>,
    /// It reaches beyond its routes, as an alias or a default backend does, or it has none.
    pub whole: bool,
    /// Sorted.
    pub routes: Box<[Route]>,
    pub serving: Serving,
}

/// How a claim is served. Stored in the ledger.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Serving {
    #[serde(skip_serializing_if = "is_default")]
    pub reach: Reach,
    /// A wildcard that may win over any name under it, whatever serves that name.
    #[serde(skip_serializing_if = "is_default")]
    pub outranks_all: bool,
    /// It makes a regex of every path on the host.
    #[serde(skip_serializing_if = "is_default")]
    pub makes_regexes: bool,
    /// One for each proxy whose ranking is known.
    #[serde(skip_serializing_if = "is_default")]
    pub presences: Box<[Presence]>,
}

/// How much a wildcard stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Reach {
    #[default]
    OneLabel,
    AnyDepth,
}

impl Claim {
    /// Whether this is a wildcard with `host` under it. `host` may be another wildcard.
    pub fn covers(&self, host: &str) -> bool {
        let Some(suffix) = self.host.strip_prefix('*').filter(|suffix| suffix.starts_with('.')) else { return false };
        host.strip_suffix(suffix).is_some_and(|labels| match self.serving.reach {
            _ if labels == "*" => false,
            Reach::OneLabel => !labels.contains('.'),
            Reach::AnyDepth => true,
        })
    }

    pub fn presence(&self, proxy: Proxy) -> Option<&Presence> {
        self.serving.presences.iter().find(|presence| presence.proxy == proxy)
    }

    /// Whether it can win requests for hosts other than its own.
    pub fn is_threat(&self) -> bool {
        self.serving.outranks_all || self.serving.presences.iter().any(|presence| presence.threat.is_some())
    }

    /// Whether it can take more from others than `before` could, on the same routes.
    fn is_stronger_than(&self, before: &Claim) -> bool {
        let threat_before = |proxy| before.presence(proxy).and_then(|presence| presence.threat);
        (self.whole && !before.whole)
            || self.serving.reach > before.serving.reach
            || (self.serving.outranks_all && !before.serving.outranks_all)
            || self.serving.presences.iter().any(|presence| presence.threat > threat_before(presence.proxy))
    }
}

/// No namespace has such a name, so the first release reads past it in the ledger.
pub(super) fn route_invitation(namespace: &str) -> CompactString {
    format_compact!("={namespace}")
}

pub(super) fn sort_key(host: &str) -> (&str, &str) {
    names::split_at(host, b'.').map_or(("", host), |(label, domain)| (domain, label))
}

impl Claimant {
    /// For the index. Names with no route of their own cost an object so few bytes that it can have 100,000. Of
    /// those past the first few hundred, only a digest is kept, which still holds the name.
    pub fn digested(mut self) -> Claimant {
        if self.claims.len() <= BARE_NAMES_KEPT {
            return self;
        }
        let (mut claims, mut bare_names) = (self.claims.into_vec(), 0);
        let is_past_the_limit = |claim: &mut Claim| {
            bare_names += usize::from(claim.routes.is_empty());
            claim.routes.is_empty() && bare_names > BARE_NAMES_KEPT
        };
        let mut digests: Vec<u64> =
            claims.extract_if(.., is_past_the_limit).map(|claim| digest(&*claim.host)).collect();
        digests.sort_unstable();
        (self.claims, self.detail.digested) = (claims.into(), digests.into());
        self
    }

    pub fn claim(&self, host: &str) -> Option<&Claim> {
        self.find(sort_key(host))
    }

    pub fn wildcard_on(&self, domain: &str) -> Option<&Claim> {
        self.find((domain, "*"))
    }

    fn find(&self, key: (&str, &str)) -> Option<&Claim> {
        let found = self.claims.binary_search_by_key(&key, |claim| sort_key(&claim.host));
        found.ok().map(|index| &self.claims[index])
    }

    /// The claims that name a host.
    pub fn hosts(&self) -> impl Iterator<Item = &Claim> {
        self.claims.iter().filter(|claim| !claim.host.is_empty())
    }

    pub fn shares_with(&self, namespace: &str) -> bool {
        self.share_with.binary_search_by_key(&namespace, CompactString::as_str).is_ok()
    }

    pub fn shares_routes_with(&self, namespace: &str) -> bool {
        !self.share_with.is_empty() && self.shares_with(&route_invitation(namespace))
    }

    pub fn invited(&self) -> impl Iterator<Item = &str> {
        self.share_with.iter().map(CompactString::as_str).filter(|name| names::is_dns_label(name))
    }

    pub fn holds_the_same_as(&self, other: &Claimant) -> bool {
        self.has_the_class_of(other) && self.claims == other.claims && self.detail == other.detail
    }

    pub fn has_the_class_of(&self, other: &Claimant) -> bool {
        self.kind == other.kind && self.class == other.class
    }

    /// Whether one proxy may have to choose between their routes.
    pub fn meets(&self, other: &Claimant) -> bool {
        self.has_the_class_of(other) || self.detail.proxies.iter().any(|proxy| other.detail.proxies.contains(proxy))
    }

    pub fn has_signature(&self, signature: Signature) -> bool {
        self.detail.signatures.binary_search(&signature).is_ok()
    }

    pub fn shares_a_parent(&self, other: &Claimant) -> bool {
        let mut parents = self.detail.signatures.iter().take_while(|one| one.is_parent());
        parents.any(|parent| other.has_signature(*parent))
    }

    /// Whether it matches some request that `old` did not, also among those with no host.
    pub fn matches_more_than(&self, old: &Claimant) -> bool {
        let is_known = |claim: &Claim| {
            old.claim(&claim.host)
                .is_some_and(|before| claim.routes.iter().all(|route| before.routes.binary_search(route).is_ok()))
        };
        !self.claims.iter().all(is_known) || !self.detail.signatures.iter().all(|one| old.has_signature(*one))
    }

    pub fn shares_an_entry_point(&self, other: &Claimant) -> bool {
        let (ours, theirs) = (&self.detail.entry_points, &other.detail.entry_points);
        ours.is_empty() || theirs.is_empty() || ours.iter().any(|name| theirs.contains(name))
    }

    /// The hosts and routes that `old` did not have, or had with less power over others.
    pub fn claims_added_since(&self, old: Option<&Claimant>) -> Vec<Claim> {
        let old = old.filter(|old| old.class == self.class && old.detail.proxies == self.detail.proxies);
        let added = |claim: &Claim| {
            let Some(before) = old.and_then(|old| old.claim(&claim.host)) else { return Some(claim.clone()) };
            let routes: Box<[Route]> =
                claim.routes.iter().filter(|route| before.routes.binary_search(route).is_err()).cloned().collect();
            (!routes.is_empty() || claim.is_stronger_than(before)).then(|| Claim {
                routes,
                host: claim.host.clone(),
                whole: claim.whole,
                serving: claim.serving.clone(),
            })
        };
        self.claims.iter().filter(|claim| !claim.host.is_empty() || claim.is_threat()).filter_map(added).collect()
    }

    pub fn names_added_since(&self, old: Option<&Claimant>) -> Vec<JoinedName> {
        let before = old.map_or(&[][..], |old| &old.detail.joined);
        self.detail.joined.iter().filter(|name| before.binary_search(name).is_err()).copied().collect()
    }
}
