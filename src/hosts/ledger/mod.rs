//! The reservation protocol, as a pure state machine. `docs/architecture.md` gives the steps.
//!
//! Invariant: every stored claim is in `pending`, or was stored at a resourceVersion up to its kind's floor. So a
//! replica whose cursors have reached the floors sees every claim that it could collide with.

mod format;
mod planner;
mod request;
mod room;
mod watchlist;

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Index;
use crate::model::{Claimant, KindName};

pub use format::Texts;
pub use planner::Planner;
pub use request::{Request, Witness, Write};
#[cfg(test)]
pub(super) use room::Room;
pub use watchlist::Watchlist;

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

pub enum Outcome {
    Granted,
    /// Beside these reservations, the write has these conflicts, which the policy has not seen.
    Conflict(Box<Index>, Vec<request::ConflictKey>),
    /// The reservation alone is over a namespace's share of the ledger, or the write is too much work to check.
    TooLarge,
    Full,
}

impl Ledger {
    pub fn floor(&self, kind: &str) -> u64 {
        self.floors.get(kind).copied().unwrap_or(0)
    }

    pub fn bytes(&self) -> usize {
        self.pending.iter().map(|reservation| reservation.bytes).sum()
    }
}

impl Reservation {
    pub(super) fn new(uid: &str, base: u64, claimant: Claimant) -> Reservation {
        let id = format!("{:016x}", fastrand::u64(..));
        let reservation = Reservation { id, uid: uid.into(), base, bytes: 0, claimant };
        Reservation { bytes: format::size(&reservation), ..reservation }
    }

    /// The resourceVersion at which the index shows that this write has landed, or never will.
    fn settled_at(&self, index: &Index) -> Option<u64> {
        index.seen(self.claimant.id(), &self.uid).filter(|seen| *seen > self.base)
    }
}
