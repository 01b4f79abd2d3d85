//! The reservation protocol, as a pure state machine. `docs/ownership.md` gives the steps.
//!
//! Invariant: every stored claim is in `pending`, or was stored at a resourceVersion up to its kind's floor. So a
//! replica whose cursors have reached the floors sees every claim that it could collide with.

mod format;
mod planner;
mod room;
mod watchlist;
mod witness;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::{Conflict, Guard, HostTable, Index, ObjectId, View};
use crate::model::{Claimant, Detail, KindName};

pub use format::Texts;
#[cfg(test)]
pub use planner::Plan;
pub use planner::Planner;
pub(super) use room::Room;
pub use watchlist::Watchlist;
pub use witness::Witness;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ledger {
    /// The ConfigMap's own uid. Another one means that this was copied from some other cluster.
    pub uid: String,
    /// A kind that is not here has the floor 0.
    pub floors: BTreeMap<KindName, u64>,
    pub pending: Vec<Arc<Reservation>>,
}

/// The claims of a write that was admitted.
#[derive(Debug, PartialEq)]
pub struct Reservation {
    pub id: String,
    /// The object's uid.
    pub uid: String,
    /// The resourceVersion that the write replaces; 0 for a create.
    pub base: u64,
    /// Its size in the stored ledger.
    pub bytes: usize,
    /// Only what the write adds.
    pub claimant: Claimant,
}

/// A write that adds claims.
pub struct Request {
    pub reservation: Arc<Reservation>,
    pub new: Claimant,
    pub old: Option<Claimant>,
    pub table: Arc<HostTable>,
    /// The conflicts that deny. Others are reported, and the claims reserved all the same.
    pub refuses: Vec<Guard>,
    /// Hosts on which such a conflict is only reported.
    pub excused: HashSet<(Guard, Arc<str>)>,
    pub dry_run: bool,
}

#[derive(Debug, PartialEq)]
pub enum Outcome {
    Granted(Vec<Conflict>),
    Refused(Vec<Conflict>),
    /// The reservation alone is over a namespace's share of the ledger.
    TooLarge,
    Full,
    /// It rests on a [`Witness`] that has not been confirmed. It is to be tried again.
    Unconfirmed,
}

impl Ledger {
    pub fn floor(&self, kind: &str) -> u64 {
        self.floors.get(kind).copied().unwrap_or(0)
    }

    pub fn bytes(&self) -> usize {
        self.pending.iter().map(|reservation| reservation.bytes).sum()
    }

    /// The kinds that the index has not seen enough of, with their floors.
    pub fn ahead_of(&self, index: &Index) -> impl Iterator<Item = (&str, u64)> {
        self.floors
            .iter()
            .map(|(kind, floor)| (kind.as_str(), *floor))
            .filter(|(kind, floor)| index.cursor(kind) < *floor)
    }
}

impl Reservation {
    /// `None` for a write that adds nothing, and so needs no reservation.
    pub fn new(id: String, uid: &str, base: u64, new: &Claimant, old: Option<&Claimant>) -> Option<Reservation> {
        let (claims, joined) = (new.claims_added_since(old), new.names_added_since(old));
        let adds_lift = new.detail.lifts.is_some() && old.is_none_or(|old| old.detail.lifts != new.detail.lifts);
        if claims.is_empty() && joined.is_empty() && !adds_lift {
            return None;
        }
        let Detail { proxies, entry_points, lifts, .. } = &new.detail;
        let (proxies, entry_points) = (proxies.clone(), entry_points.clone());
        let claimant = Claimant {
            kind: new.kind.clone(),
            namespace: new.namespace.clone(),
            name: new.name.clone(),
            created: 0,
            class: new.class.clone(),
            share_with: if claims.is_empty() { Box::default() } else { new.share_with.clone() },
            claims: claims.into(),
            detail: Detail { proxies, entry_points, joined: joined.into(), lifts: *lifts, ..Detail::default() },
        };
        let reservation = Reservation { id, uid: uid.into(), base, bytes: 0, claimant };
        Some(Reservation { bytes: format::size(&reservation), ..reservation })
    }

    pub fn never_fits(&self) -> bool {
        Room::never_fits(self)
    }

    /// The resourceVersion at which the index shows that this write has landed, or never will.
    fn settled_at(&self, index: &Index) -> Option<u64> {
        index.seen(ObjectId::from(&self.claimant), &self.uid).filter(|seen| *seen > self.base)
    }
}

impl Request {
    /// Conflicts that the stored object has too are not this write's doing.
    fn judge(&self, view: View) -> Outcome {
        let mut conflicts = view.conflicts(&self.new);
        if let Some(old) = self.old.as_ref().filter(|old| !conflicts.is_empty() && old.class == self.new.class) {
            let known: HashSet<_> =
                view.conflicts(old).into_iter().map(|conflict| (conflict.host, conflict.kind)).collect();
            conflicts.retain(|conflict| !known.contains(&(conflict.host.clone(), conflict.kind.clone())));
        }
        let denies = |conflict: &Conflict| {
            let guard = conflict.kind.guard();
            self.refuses.contains(&guard) && !self.excused.contains(&(guard, conflict.host.clone()))
        };
        if conflicts.iter().any(denies) { Outcome::Refused(conflicts) } else { Outcome::Granted(conflicts) }
    }
}
