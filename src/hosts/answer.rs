//! What ownership says of one write. Rules put it into words, and the ledger holds the write to it.

use std::sync::Arc;

use compact_str::CompactString;
use jiff::Timestamp;

use super::Standing;
use crate::model::{JoinedName, Route, Spot};
use crate::text::Plain;

/// In each list, `is_new` is false for what the stored object had too.
#[derive(Default)]
pub struct Answer {
    pub conflicts: Vec<Conflict>,
    pub overreaches: Vec<Overreach>,
    /// What the policy says of each of its hosts.
    pub standings: Vec<HostStanding>,
    /// It is an update that matches requests which the stored object did not.
    pub matches_more: bool,
}

/// Where the object runs into another namespace.
#[derive(Clone, Debug, PartialEq)]
pub struct Conflict {
    /// Ours. Empty for a rule with no host, and where no host is at fault.
    pub host: Arc<str>,
    pub kind: ConflictKind,
    /// The other namespace.
    pub namespace: CompactString,
    /// It differs from ours where a wildcard or a rule with no host is at fault.
    pub their_host: Arc<str>,
    pub tenure: Tenure,
    pub is_new: bool,
}

/// By what the other namespace has what we run into.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tenure {
    Stored,
    HeldUntil(Timestamp),
    /// Its write was admitted, but has not been seen stored.
    Pending,
}

impl Conflict {
    /// Such as `belongs to namespace shop`.
    pub fn whose(&self) -> String {
        let namespace = Plain(&self.namespace);
        match self.tenure {
            Tenure::Stored => format!("belongs to namespace {namespace}"),
            Tenure::HeldUntil(end) => format!("is held for namespace {namespace} until {end}"),
            Tenure::Pending => format!("is reserved for namespace {namespace}"),
        }
    }
}

/// What of ours is at fault.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ConflictKind {
    Host,
    Route(Route),
    /// Our route would cancel the TLS options that they have on the host.
    TlsOptions,
    /// With their wildcard, or their host under ours.
    Wildcard,
    /// This rule of ours would win requests for their host.
    Outranks(Spot),
    /// We would lift a rule of this object, in our own namespace, over their host.
    Lifts(CompactString),
    Name(JoinedName),
    /// We would publish a wildcard that they route.
    Published,
    /// Our new route would lose requests to their rule with no host.
    Outranked,
    /// We add a route to a host that we joined, though its first holder no longer invites us.
    Uninvited,
}

/// A guest that reaches beyond the paths that the policy gives it.
///
/// Its claim stays a guest's. If it counted as an ordinary claim, a stored one would make its namespace a holder.
pub struct Overreach {
    pub host: Arc<str>,
    pub stray: Stray,
    /// The same for the same overreach in another version of the object.
    pub(super) identity: u64,
    pub is_new: bool,
}

#[derive(Clone, Copy)]
pub enum Stray {
    /// This one of the reading's `affects_neighbours`.
    Annotation(usize),
    /// This path of this mention.
    Path(usize, usize),
    /// This mention's TLS options, which no holder has.
    TlsOptions(usize),
}

pub struct HostStanding {
    pub host: Arc<str>,
    pub standing: Standing,
    pub is_new: bool,
}

/// The sorts of conflict that a reservation guards against. One rule reports each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Guard {
    Hosts,
    Wildcards,
    Names,
}
