//! An object, as its claims: all that the index and the ledger keep of it.

use std::cmp::Ordering;
use std::sync::Arc;

use compact_str::{CompactString, format_compact};
use serde::{Deserialize, Serialize};
use thin_vec::ThinVec;

use super::proxy::is_default;
use super::{Claim, JoinedName, Mark, Proxy, SharedText, names};
use crate::text::digest;

pub const BARE_NAMES_KEPT: usize = 256;

/// An object's `kind`, such as `HTTPRoute`.
pub type KindName = CompactString;

/// The index has one for each object, so a list that is usually empty is a `ThinVec`, which then takes one word.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Claimant {
    pub kind: SharedText,
    pub namespace: CompactString,
    pub name: CompactString,
    /// Orders objects by age. Unix seconds, for a stored object.
    pub created: i64,
    /// What the object is attached to: an Ingress's class, or a hash of a route's parents.
    pub class: SharedText,
    /// The namespaces that it invites, and a [`route_invitation`] for those that may have its very routes. Sorted.
    pub share_with: ThinVec<CompactString>,
    /// In [`names::tree_order`].
    pub claims: Box<[Claim]>,
    pub detail: Detail,
}

/// What its controller makes of an object. The ledger stores some of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Detail {
    /// Routes of two objects can clash only on a proxy that they share.
    #[serde(skip_serializing_if = "is_default")]
    pub proxies: Arc<[Proxy]>,
    /// The proxy's ports that it is confined to. Empty for all of them.
    #[serde(skip_serializing_if = "is_default")]
    pub entry_points: ThinVec<CompactString>,
    /// Sorted.
    #[serde(skip_serializing_if = "is_default")]
    pub joined: Box<[JoinedName]>,
    /// On this proxy, it can raise the rank of its namespace's other routes without bound.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lifts: Option<Proxy>,
    /// Sorted.
    #[serde(skip)]
    pub signatures: Box<[Signature]>,
    /// The hosts that a stored object holds beyond its claims: see [`Claimant::into_stored`]. Sorted.
    #[serde(skip)]
    pub digested: ThinVec<u64>,
    /// Sorted.
    #[serde(skip)]
    pub marks: ThinVec<Mark>,
}

/// A digest of something that an object is attached to, or of one of its whole matches. Parents sort first.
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

#[derive(Clone, Copy, Hash, PartialEq, Eq, PartialOrd, Ord)]
pub struct ObjectId<'a> {
    pub kind: &'a str,
    pub namespace: &'a str,
    pub name: &'a str,
}

/// No namespace has such a name, so the first release reads past it in the ledger.
pub(super) fn route_invitation(namespace: &str) -> CompactString {
    format_compact!("={namespace}")
}

impl Claimant {
    pub fn id(&self) -> ObjectId<'_> {
        ObjectId { kind: &self.kind, namespace: &self.namespace, name: &self.name }
    }

    /// For the index. Names with no route of their own cost an object so few bytes that it can have 100,000. Of
    /// those past the first few hundred, only a digest is kept, which still holds the name.
    pub fn into_stored(mut self) -> Claimant {
        let (mut claims, mut bare_names) = (self.claims.into_vec(), 0);
        claims.iter_mut().for_each(|claim| claim.stakes = None);
        let is_one_too_many = |claim: &mut Claim| {
            bare_names += usize::from(claim.routes.is_empty());
            claim.routes.is_empty() && bare_names > BARE_NAMES_KEPT
        };
        let mut digests: Vec<u64> = claims.extract_if(.., is_one_too_many).map(|claim| digest(&*claim.host)).collect();
        digests.sort_unstable();
        (self.claims, self.detail.digested) = (claims.into(), digests.into());
        self
    }

    pub fn claim(&self, host: &str) -> Option<&Claim> {
        let order = names::tree_order_to(host);
        self.claims.binary_search_by(|claim| order(&claim.host)).ok().map(|index| &self.claims[index])
    }

    /// The claims whose domain is `domain` or, read backwards, sorts after it.
    pub fn claims_from(&self, domain: &str) -> &[Claim] {
        let is_before = |claim: &Claim| names::backwards(names::domain_of(&claim.host), domain) == Ordering::Less;
        &self.claims[self.claims.partition_point(is_before)..]
    }

    /// The claims that name a host.
    pub fn hosts(&self) -> impl Iterator<Item = &Claim> {
        self.claims.iter().filter(|claim| !claim.host.is_empty())
    }

    /// Its hosts that `other` lacks.
    pub fn hosts_not_in(&self, other: &Claimant) -> impl Iterator<Item = &Arc<str>> {
        let is_digested = |host: &str| other.detail.digested.binary_search(&digest(host)).is_ok();
        self.hosts().map(|claim| &claim.host).filter(move |host| other.claim(host).is_none() && !is_digested(host))
    }

    /// In the order of the audit log and of the ledger, which other releases search.
    pub fn claims_by_domain(&self) -> Vec<&Claim> {
        let mut claims: Vec<&Claim> = self.claims.iter().collect();
        claims.sort_by_cached_key(|&claim| (names::domain_of(&claim.host), names::first_label(&claim.host)));
        claims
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

    pub fn has_mark(&self, mark: Mark) -> bool {
        self.detail.marks.binary_search(&mark).is_ok()
    }

    pub fn has_signature(&self, signature: Signature) -> bool {
        self.detail.signatures.binary_search(&signature).is_ok()
    }

    pub fn holds_the_same_as(&self, other: &Claimant) -> bool {
        self.class == other.class && self.claims == other.claims && self.detail == other.detail
    }

    /// Whether one proxy may have to choose between their routes.
    pub fn meets(&self, other: &Claimant) -> bool {
        (self.kind == other.kind && self.class == other.class)
            || self.detail.proxies.iter().any(|proxy| other.detail.proxies.contains(proxy))
    }

    pub fn shares_a_parent(&self, other: &Claimant) -> bool {
        let mut parents = self.detail.signatures.iter().take_while(|one| one.is_parent());
        parents.any(|parent| other.has_signature(*parent))
    }

    pub fn shares_an_entry_point(&self, other: &Claimant) -> bool {
        let (ours, theirs) = (&self.detail.entry_points, &other.detail.entry_points);
        ours.is_empty() || theirs.is_empty() || ours.iter().any(|name| theirs.contains(name))
    }
}
