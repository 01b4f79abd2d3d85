//! What an object is filed under.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

use super::rows::{Row, Rows};
use crate::model::{BARE_NAMES_KEPT, Claim, Claimant, Mark, Proxy, Reach, Route, TlsOptions, names};
use crate::text::digest;

/// The hosts that a wildcard, or a rule with no host, can get.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Zone<'a> {
    /// One label and this domain.
    Under(&'a str),
    /// Several labels and this domain.
    DeepUnder(&'a str),
    /// Any host with a rank.
    Anywhere,
}

/// The marks that the index itself gives.
#[derive(Clone, Copy, Hash)]
pub enum Tag<'a> {
    /// Its value stands for the options, which are not the default ones.
    TlsOptions {
        host: &'a str,
        proxy: Proxy,
    },
    MakesRegexes {
        host: &'a str,
    },
    Lifts {
        namespace: &'a str,
        proxy: Proxy,
    },
    Liftable {
        namespace: &'a str,
        proxy: Proxy,
    },
}

/// What few objects are, and every review asks for. In a table of their own, finding none costs next to nothing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rarity {
    /// It has a rule with no host that can outrank others.
    HostlessThreat,
    /// It holds hosts by their digests.
    Digested,
}

#[derive(Clone, Default)]
pub struct Tables {
    /// By the digest of the host.
    pub hosts: Rows<u64, i64>,
    /// By the [`hint`] of the route, on whichever host.
    pub routes: Rows<u32>,
    /// By the digest of the domain and the reach.
    pub wildcards: Rows<u64, i64>,
    /// By the [`hint`] of the zone, and the lowest rank that the object has there on one proxy.
    pub zones: Rows<(u32, Proxy, i32)>,
    /// Controllers' marks, tags and joined names.
    pub marks: Rows<Mark>,
    pub rarities: Rows<Rarity>,
    /// How many different hosts there are.
    pub host_count: usize,
}

/// A shorter key, for a table whose finds are all checked. Two values may have the same.
pub fn hint(value: impl Hash) -> u32 {
    digest(value) as u32
}

impl Tag<'_> {
    pub fn mark(self) -> Mark {
        Mark::flag(self)
    }

    pub fn with(self, options: TlsOptions) -> Mark {
        Mark { value: options.number().into(), ..self.mark() }
    }
}

impl<'a> Zone<'a> {
    /// Those that a wildcard or a rule with no host reaches. An exact host reaches none.
    pub fn reached_by(host: &'a str, reach: Reach) -> Vec<Zone<'a>> {
        match (names::wildcard_base(host), reach) {
            (Some(domain), Reach::OneLabel) => vec![Zone::Under(domain)],
            (Some(domain), Reach::AnyDepth) => vec![Zone::Under(domain), Zone::DeepUnder(domain)],
            (None, _) if host.is_empty() => vec![Zone::Anywhere],
            (None, _) => Vec::new(),
        }
    }

    /// Those that `host` is in, from the narrowest.
    fn around(host: &'a str) -> impl Iterator<Item = Zone<'a>> {
        let deeper = names::domains(names::domain_of(host)).map(Zone::DeepUnder);
        names::covering_base(host).map(Zone::Under).into_iter().chain(deeper).chain([Zone::Anywhere])
    }

    /// The object's claims in this zone.
    pub fn claims_of(self, claimant: &Claimant) -> impl Iterator<Item = &Claim> {
        let from_first = match self {
            Zone::Under(domain) => claimant.claims_from(domain),
            Zone::DeepUnder(domain) => claimant.claims_from(&format!(".{domain}")),
            Zone::Anywhere => &claimant.claims,
        };
        let is_inside = move |claim: &&Claim| match (self, names::domain_of(&claim.host)) {
            (Zone::Under(domain), own) => own == domain,
            (Zone::DeepUnder(domain), own) => own.strip_suffix(domain).is_some_and(|rest| rest.ends_with('.')),
            (Zone::Anywhere, _) => true,
        };
        // No wildcard is under itself.
        let is_other_host = move |claim: &&Claim| match self {
            Zone::Under(_) => names::wildcard_base(&claim.host).is_none(),
            Zone::DeepUnder(_) | Zone::Anywhere => !claim.host.is_empty(),
        };
        from_first.iter().take_while(is_inside).filter(is_other_host)
    }
}

impl Tables {
    /// Adds the object's rows, or takes them out. `namespace` and `object` are the index's numbers for the two.
    pub fn file(&mut self, claimant: &Claimant, namespace: u32, object: u32, is_there: bool) {
        let by_age = |key| Row { key, namespace, age: claimant.created, object };
        for claim in &claimant.claims {
            let key = digest(&*claim.host);
            let was_known = self.hosts.has(key);
            self.hosts.set(by_age(key), is_there);
            if !claim.host.is_empty() && was_known != self.hosts.has(key) {
                self.host_count = if is_there { self.host_count + 1 } else { self.host_count - 1 };
            }
            if let Some(domain) = names::wildcard_base(&claim.host) {
                self.wildcards.set(by_age(digest((domain, claim.serving.reach))), is_there);
            }
        }
        for route in routes(claimant) {
            self.routes.set(Row { key: hint(route), namespace, age: (), object }, is_there);
        }
        for ((zone, proxy), rank) in lowest_ranks(claimant) {
            self.zones.set(Row { key: (hint(zone), proxy, rank), namespace, age: (), object }, is_there);
        }
        for key in marks(claimant) {
            self.marks.set(Row { key, namespace, age: (), object }, is_there);
        }
        for key in rarities(claimant) {
            self.rarities.set(Row { key, namespace, age: (), object }, is_there);
        }
    }
}

/// Each once, or for a reservation that was read from the ledger, once for each claim.
fn routes(claimant: &Claimant) -> impl Iterator<Item = &Route> {
    let with_one_list = claimant.claims.chunk_by(|a, b| Arc::ptr_eq(a.routes.shared(), b.routes.shared()));
    with_one_list.flat_map(|claims| claims[0].routes.shared().iter())
}

fn lowest_ranks(claimant: &Claimant) -> HashMap<(Zone<'_>, Proxy), i32> {
    let mut lowest = HashMap::new();
    for claim in claimant.hosts() {
        let ranks = claim.serving.presences.iter().map(|presence| (presence.proxy, presence.lowest));
        for (proxy, rank) in ranks.chain(claim.serving.presences.is_empty().then_some((Proxy::NONE, 0))) {
            for zone in Zone::around(&claim.host).filter(|zone| *zone != Zone::Anywhere || proxy != Proxy::NONE) {
                // If this zone has such a rank already, so have the wider ones.
                if lowest.get(&(zone, proxy)).is_some_and(|known| *known <= rank) {
                    break;
                }
                lowest.insert((zone, proxy), rank);
            }
        }
    }
    lowest
}

fn marks(Claimant { namespace, claims, detail, .. }: &Claimant) -> Vec<Mark> {
    let mut marks = detail.marks.to_vec();
    marks.extend(detail.joined.iter().map(|name| name.mark()));
    marks.extend(detail.lifts.map(|proxy| Tag::Lifts { namespace, proxy }.mark()));
    for Claim { host, serving, .. } in claims {
        marks.extend(serving.makes_regexes.then(|| Tag::MakesRegexes { host }.mark()));
        for presence in serving.presences.iter() {
            let (proxy, options) = (presence.proxy, presence.tls_options);
            marks.extend((!options.is_default()).then(|| Tag::TlsOptions { host, proxy }.with(options)));
            marks.extend(presence.is_liftable.then(|| Tag::Liftable { namespace, proxy }.mark()));
        }
    }
    marks
}

fn rarities(claimant: &Claimant) -> impl Iterator<Item = Rarity> {
    let threat = claimant.claim("").is_some_and(Claim::is_threat).then_some(Rarity::HostlessThreat);
    threat.into_iter().chain((!claimant.detail.digested.is_empty()).then_some(Rarity::Digested))
}

/// About how much memory the object takes once it is stored, with its rows.
pub fn bytes_of(claimant: &Claimant) -> usize {
    const ROW: usize = 28;
    const ALLOCATION: usize = 16;
    let Claimant { kind, name, class, share_with, claims, detail, .. } = claimant;
    let listed = share_with.iter().chain(&detail.entry_points).map(|text| text.as_str());
    let texts = [kind.as_str(), name, class].into_iter().chain(listed);
    let mut bytes = size_of::<Claimant>()
        + 4 * ROW
        + texts.map(|text| 24 + text.len()).sum::<usize>()
        + routes(claimant).map(|route| 24 + route.path().len() + ROW).sum::<usize>()
        + (detail.joined.len() + detail.marks.len()) * (16 + ROW)
        + (detail.signatures.len() + detail.digested.len()) * 8;
    let (mut previous, mut bare_names) = ("", 0);
    for Claim { host, routes, serving, .. } in claims {
        // A write is counted as what `Claimant::into_stored` would keep of it.
        bare_names += usize::from(routes.is_empty());
        if routes.is_empty() && bare_names > BARE_NAMES_KEPT {
            bytes += 8;
            continue;
        }
        // Neighbours in the claims' order share the rows of the domains that they share.
        let shared = host.bytes().rev().zip(previous.bytes().rev()).take_while(|(a, b)| a == b).count();
        let own_zones = host.bytes().rev().skip(shared).filter(|byte| *byte == b'.').count();
        bytes += size_of::<Claim>() + 2 * ALLOCATION + host.len() + routes.own_bytes();
        // Beside those of its zones, a claim has a row for its host, and at most one as a wildcard.
        bytes += size_of_val(&*serving.presences) + (2 + own_zones * serving.presences.len().max(1)) * ROW;
        previous = host;
    }
    bytes
}
