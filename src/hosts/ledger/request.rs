//! A write that asks the ledger for what it adds.

use std::collections::HashSet;
use std::sync::Arc;

use compact_str::CompactString;

use super::Reservation;
use crate::hosts::holders::{Access, Right};
use crate::hosts::index::Whose;
use crate::hosts::update::Update;
use crate::hosts::{Conflict, ConflictKind, Facts, Guard, HostTable, Standing, View, Written};
use crate::model::{Claim, Claimant, KindName, ObjectId, Reading, Route};

/// Our host, and what of ours is at fault.
pub type ConflictKey = (Arc<str>, ConflictKind);

pub struct Request {
    pub reservation: Arc<Reservation>,
    /// See [`Update::addition`].
    addition: Claimant,
    old: Option<Claimant>,
    pub table: Arc<HostTable>,
    /// The conflicts that the policy has seen, and has admitted the write with. The ledger knows no modes: for any
    /// other conflict, it has the write judged again.
    admitted: HashSet<ConflictKey>,
    pub dry_run: bool,
}

/// An admitted write.
pub struct Write<'a> {
    pub new: &'a Claimant,
    pub old: Option<Claimant>,
    /// The object's.
    pub uid: &'a str,
    /// The resourceVersion that it replaces; 0 for a create.
    pub base: u64,
    pub dry_run: bool,
    /// Those that the policy has admitted it with.
    pub conflicts: &'a [Conflict],
}

/// A stored object that a grant rests on, where the index cannot be trusted to show it in order.
///
/// One watch shows a deletion before the create that it made room for. Two watches may not. So where a host's objects
/// are of several kinds, the one that gives the right to join them is read from the API server.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Witness {
    kind: KindName,
    namespace: CompactString,
    name: CompactString,
    /// As the index has it. It is confirmed if the API server has the same.
    pub resource_version: u64,
}

impl Witness {
    pub fn id(&self) -> ObjectId<'_> {
        ObjectId { kind: &self.kind, namespace: &self.namespace, name: &self.name }
    }
}

impl Request {
    /// `None` for a write that adds nothing, and so needs no reservation.
    pub fn new(write: Write, table: &Arc<HostTable>) -> Option<Request> {
        let update = Update::new(write.new, write.old.as_ref());
        let addition = update.addition()?;
        let mut reserved = addition.clone();
        for Claim { host, routes, stakes, .. } in &mut reserved.claims {
            *routes = routes.pick(routes.iter().filter(|route| !update.had_route(host, route)));
            *stakes = None;
        }
        let reservation = Arc::new(Reservation::new(write.uid, write.base, reserved));
        let admitted = write.conflicts.iter().map(|conflict| (conflict.host.clone(), conflict.kind.clone())).collect();
        Some(Request { reservation, addition, old: write.old, table: table.clone(), admitted, dry_run: write.dry_run })
    }

    /// For a write that was admitted again, under the view in which the ledger `found` these conflicts.
    pub fn after(mut self, earlier: &Request, found: Vec<ConflictKey>) -> Request {
        self.admitted.extend(earlier.admitted.iter().cloned().chain(found));
        self
    }

    pub(super) fn unseen_conflicts(&self, view: &View) -> Vec<ConflictKey> {
        let reading = &Reading::default();
        let old = self.old.as_ref().map(|claimant| Written { claimant, reading });
        let conflicts = view.ask(Written { claimant: &self.addition, reading }, old).conflicts.into_iter();
        let new = conflicts.filter(|conflict| conflict.is_new).map(|conflict| (conflict.host, conflict.kind));
        new.filter(|key| !self.admitted.contains(key)).collect()
    }

    /// The hosts that the stored object did not have, or only visited.
    pub fn new_hosts(&self, facts: &Facts) -> Vec<&Arc<str>> {
        let view = View::new(facts, &self.table);
        let is_new = |host: &&Arc<str>| match self.old.as_ref().filter(|old| old.claim(host).is_some()) {
            Some(old) => view.holds(&self.addition, host) && !view.holds(old, host),
            None => true,
        };
        self.addition.hosts().map(|claim| &claim.host).filter(is_new).collect()
    }

    /// `None` if finding them is more work than one review may be.
    pub fn witnesses(&self, facts: &Facts) -> Option<Vec<Witness>> {
        let view = View::new(facts, &self.table).for_one_review();
        let witnesses = self.addition.hosts().filter_map(|claim| self.witness(&view, &claim.host)).collect();
        (!view.allowance.is_spent()).then_some(witnesses)
    }

    fn witness(&self, view: &View, host: &str) -> Option<Witness> {
        // The old object comes from the API server itself.
        if self.old.as_ref().is_some_and(|old| view.holds(old, host)) {
            return None;
        }
        let giver = match view.access(host, &self.addition.namespace) {
            Access::Joint(Right::Holds(giver) | Right::InvitedBy(giver)) => giver,
            _ => return None,
        };
        view.on_host(host, Whose::Anyones).find(|other| other.kind != giver.kind)?;
        let (_, revision) = view.facts.index.get(giver.id())?;
        let (kind, namespace, name) = (giver.kind.as_str().into(), giver.namespace.clone(), giver.name.clone());
        Some(Witness { kind, namespace, name, resource_version: revision.resource_version })
    }

    /// The conflicts that it could have with another write in flight. With none, it can do without the ledger.
    pub fn open_to_a_race(&self, facts: &Facts) -> Vec<Guard> {
        let (view, mut guards) = (View::new(facts, &self.table).for_one_review(), Vec::new());
        // A rule with no host that races with a host is no worse than one that was stored first.
        if !self.reservation.claimant.hosts().all(|added| self.is_private(&view, added)) || view.allowance.is_spent() {
            guards.extend([Guard::Hosts, Guard::Wildcards]);
        }
        if !self.addition.detail.joined.is_empty() && facts.namespaces.has_kin(&self.addition.namespace) {
            guards.push(Guard::Names);
        }
        guards
    }

    /// Whether the stored object holds the host, and no other namespace may add these routes to it.
    fn is_private(&self, view: &View, added: &Claim) -> bool {
        let (host, namespace) = (&added.host, &*self.addition.namespace);
        let is_guests = |route: &Route| self.table.invites_guests_to(host, route);
        self.old.as_ref().is_some_and(|old| view.holds(old, host))
            && !matches!(view.entitlement(host, namespace), Standing::SHARED | Standing::Excluded)
            && self.addition.share_with.is_empty()
            && view.on_host(host, Whose::Anyones).all(|one| one.namespace == namespace && one.share_with.is_empty())
            && !added.routes.iter().any(is_guests)
    }
}
