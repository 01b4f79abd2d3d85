//! The stored objects that a grant rests on, where the index cannot be trusted to show them in order.
//!
//! One watch shows a deletion before the create that it made room for. Two watches may not. So where a host's
//! holders are of several kinds, the object that gives the right to join them is read from the API server.

use compact_str::CompactString;

use super::Request;
use crate::hosts::parties::Right;
use crate::hosts::{Facts, ObjectId, Standing, View};
use crate::model::{Claim, KindName};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Witness {
    pub kind: KindName,
    pub namespace: CompactString,
    pub name: CompactString,
    /// As the index has it. It is confirmed if the API server has the same.
    pub resource_version: u64,
}

impl Witness {
    pub fn id(&self) -> ObjectId<'_> {
        ObjectId { kind: &self.kind, namespace: &self.namespace, name: &self.name }
    }
}

impl Request {
    pub fn witnesses(&self, facts: &Facts) -> Vec<Witness> {
        let view = View { facts, table: &self.table, pending: None };
        let mut witnesses: Vec<Witness> =
            self.reservation.claimant.hosts().filter_map(|claim| self.witness(view, claim)).collect();
        witnesses.sort_unstable();
        witnesses.dedup();
        witnesses
    }

    fn witness(&self, view: View, claim: &Claim) -> Option<Witness> {
        let (host, namespace) = (&claim.host, &*self.new.namespace);
        // The old object comes from the API server itself.
        let held_by_old =
            self.old.as_ref().and_then(|old| old.claim(host)).is_some_and(|old| !view.is_guest(old, namespace));
        if held_by_old || !view.is_contested(host, namespace) {
            return None;
        }
        let entitlement = view.entitlement(host, namespace);
        if entitlement == (Standing::Granted { shared: true }) {
            return None;
        }
        let parties = view.parties_before(host, entitlement);
        let (Right::Holds(claimant) | Right::InvitedBy(claimant)) = view.right(host, namespace, &parties)? else {
            return None;
        };
        parties.iter().flat_map(|party| party.holders).find(|other| other.kind != claimant.kind)?;
        Some(Witness {
            kind: claimant.kind.clone(),
            namespace: claimant.namespace.clone(),
            name: claimant.name.clone(),
            resource_version: view.facts.index.resource_version(claimant.into())?,
        })
    }
}
