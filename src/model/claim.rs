//! What one object has on one host.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::proxy::is_default;
use super::{Presence, Proxy, Route, Routes, TlsOptions};

#[derive(Clone, Debug, PartialEq)]
pub struct Claim {
    /// Empty for rules with no host, which have routes but hold nothing.
    pub host: Arc<str>,
    /// It reaches beyond its routes, as an alias or a default backend does, or it has none.
    pub whole: bool,
    pub routes: Routes,
    pub serving: Serving,
    /// Only a write is asked about these, so a stored claim has none.
    pub stakes: Option<Box<Stakes>>,
}

/// How a claim is served. Stored in the ledger.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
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
    pub presences: Arc<[Presence]>,
}

/// How much a wildcard stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Reach {
    #[default]
    OneLabel,
    AnyDepth,
}

/// The requests that a claim can get beyond those of its own routes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stakes {
    /// Sorted.
    pub threats: Vec<Threat>,
    /// Each of its routes, with another route on the host whose requests it draws. Sorted.
    pub draws: Vec<(Route, Route)>,
}

/// One rule of a wildcard, or one with no host, that can win requests for other hosts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Threat {
    /// `None` for a claim that outranks all.
    pub proxy: Option<Proxy>,
    pub rank: i32,
    /// A digest of what it matches. `None` where it has all of the object's paths, as an alias does.
    pub matches: Option<u64>,
    pub spot: Spot,
}

/// A mention in the object's [`Reading`](super::Reading), or one of that mention's ranks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Spot {
    pub mention: usize,
    pub rank: Option<usize>,
}

impl Claim {
    pub fn presence(&self, proxy: Proxy) -> Option<&Presence> {
        self.serving.presences.iter().find(|presence| presence.proxy == proxy)
    }

    pub fn threats(&self) -> &[Threat] {
        self.stakes.as_ref().map_or(&[], |stakes| &stakes.threats)
    }

    /// The other routes whose requests `route` draws.
    pub fn drawn_by<'c>(&'c self, route: &'c Route) -> impl Iterator<Item = &'c Route> {
        let draws = self.stakes.as_ref().map_or(&[][..], |stakes| &stakes.draws);
        let from_route = &draws[draws.partition_point(|(own, _)| own < route)..];
        from_route.iter().take_while(move |(own, _)| own == route).map(|(_, drawn)| drawn)
    }

    pub fn is_passthrough(&self) -> bool {
        self.serving.presences.iter().any(|presence| presence.tls_options == TlsOptions::PASSTHROUGH)
    }

    /// Whether it can win requests for hosts other than its own.
    pub fn is_threat(&self) -> bool {
        self.serving.outranks_all || self.serving.presences.iter().any(|presence| presence.threat.is_some())
    }

    /// Whether it can take more from others than `before` could, on the same routes.
    pub fn is_stronger_than(&self, before: &Claim) -> bool {
        let threat_before = |proxy| before.presence(proxy).and_then(|presence| presence.threat);
        (self.whole && !before.whole)
            || self.serving.reach > before.serving.reach
            || (self.serving.outranks_all && !before.serving.outranks_all)
            || self.serving.presences.iter().any(|presence| presence.threat > threat_before(presence.proxy))
    }
}
