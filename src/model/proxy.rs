//! What objects share when one proxy serves them: its ranking of routes, and its internal names.
//!
//! Replicas compare these through the ledger, so each hash here is the same in every process.

use serde::{Deserialize, Serialize};

use super::Mark;
use crate::text;

/// One running proxy, or one load balancer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Proxy(u32);

impl Proxy {
    /// Stands for one whose ranking is not known. It sorts first.
    pub const NONE: Proxy = Proxy(0);
    pub const LAST: Proxy = Proxy(u32::MAX);

    pub fn named(program: &str, instance: &str) -> Proxy {
        Proxy(fnv([program, instance]))
    }

    /// The part of it that routes TLS connections by their name alone. Ranks there compare only with each other.
    pub fn for_tls(self) -> Proxy {
        Proxy(self.0.rotate_left(16))
    }
}

/// How one proxy serves one claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Presence {
    pub proxy: Proxy,
    /// The rank of its weakest route. A greater rank wins.
    pub lowest: i32,
    /// The rank with which a wildcard, or a rule with no host, can win over others' hosts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub threat: Option<i32>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub ties: Ties,
    #[serde(default, skip_serializing_if = "is_default")]
    pub tls_options: TlsOptions,
    /// Another object of its namespace can raise its rank: see [`super::Detail::lifts`].
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_liftable: bool,
    /// It gets no TLS connection, so it cancels nobody's options.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_plain: bool,
}

impl Presence {
    pub fn at(proxy: Proxy, rank: i32) -> Presence {
        let (ties, tls_options) = Default::default();
        Presence { proxy, lowest: rank, threat: None, ties, tls_options, is_liftable: false, is_plain: false }
    }

    /// Takes in another route on the same host and proxy.
    pub(super) fn absorb(&mut self, other: &Presence) {
        self.lowest = self.lowest.min(other.lowest);
        self.threat = self.threat.max(other.threat);
        self.tls_options = self.tls_options.max(other.tls_options);
        self.is_liftable |= other.is_liftable;
    }
}

/// Who wins at equal rank.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Ties {
    #[default]
    Either,
    /// The one whose `namespace/name` sorts first.
    ByName,
}

/// The settings of a host's TLS handshake. Where two routes on a host differ in them, neither's apply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TlsOptions(u32);

impl TlsOptions {
    /// The connection goes to its backend whole. Any route that needs a request's path ends that.
    pub const PASSTHROUGH: TlsOptions = TlsOptions(u32::MAX);

    pub fn named(name: &str) -> TlsOptions {
        TlsOptions((text::sha256_number(name.as_bytes()) as u32).max(1))
    }

    pub fn is_default(self) -> bool {
        self.0 == 0
    }

    pub fn number(self) -> u32 {
        self.0
    }
}

/// A name that a proxy makes by joining a namespace to other names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "(u64, u32)", into = "(u64, u32)")]
pub struct JoinedName {
    pub key: u64,
    /// Stands for the namespace in it. One key from two namespaces is a collision.
    pub source: u32,
}

impl JoinedName {
    /// `table` is the part of the proxy's configuration in which names must differ.
    pub fn new(proxy: Proxy, table: &str, name: &str, namespace: &str) -> JoinedName {
        let mut bytes = Vec::with_capacity(5 + table.len() + name.len());
        for part in [&proxy.0.to_le_bytes(), table.as_bytes(), b"/", name.as_bytes()] {
            bytes.extend_from_slice(part);
        }
        JoinedName { key: text::sha256_number(&bytes), source: JoinedName::source_of(namespace) }
    }

    pub fn source_of(namespace: &str) -> u32 {
        fnv([namespace])
    }

    pub fn mark(self) -> Mark {
        Mark { key: self.key, value: self.source.into() }
    }
}

impl From<(u64, u32)> for JoinedName {
    fn from((key, source): (u64, u32)) -> Self {
        JoinedName { key, source }
    }
}

impl From<JoinedName> for (u64, u32) {
    fn from(name: JoinedName) -> Self {
        (name.key, name.source)
    }
}

pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// FNV-1a, for names where a chosen collision gains nothing.
fn fnv<const N: usize>(parts: [&str; N]) -> u32 {
    let bytes = parts.iter().flat_map(|part| part.bytes().chain([0]));
    bytes.fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hashes_that_replicas_compare_never_change() {
        let proxy = Proxy::named("traefik", "");
        let name = JoinedName::new(proxy, "service", "blog-web-80", "blog");
        let all = serde_json::to_string(&(proxy, name, TlsOptions::named("mtls"))).unwrap();
        assert_eq!(all, "[264958189,[11971867296047090586,973253731],904504389]");
    }
}
