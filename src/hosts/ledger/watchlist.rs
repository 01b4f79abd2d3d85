//! Which kinds a replica follows: those of its policy, and those that other replicas are reserving.
//!
//! A new policy reaches each replica at its own time. One that still has the old must not give away a host that
//! another has just granted to a kind which the old policy leaves out.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::{Ledger, Reservation};
use crate::model::KindName;

/// The kubelet takes up to about two minutes to bring a changed ConfigMap into a pod.
const BORROWED_FOR: Duration = Duration::from_secs(180);

#[derive(Default)]
pub struct Watchlist {
    of_policy: Vec<KindName>,
    /// With when the ledger last showed a write of each.
    borrowed: BTreeMap<KindName, Duration>,
    /// The ledger as it was last seen.
    last: Option<Ledger>,
}

impl Watchlist {
    pub fn set_policy(&mut self, kinds: Vec<KindName>) {
        self.borrowed.retain(|kind, _| !kinds.contains(kind));
        self.of_policy = kinds;
    }

    pub fn observe(&mut self, ledger: &Ledger, now: Duration) {
        let last = self.last.as_ref();
        let is_new =
            |one: &&Arc<Reservation>| last.is_none_or(|last| last.pending.iter().all(|seen| seen.id != one.id));
        let reserved = ledger.pending.iter().filter(is_new);
        // A floor stays for ever, so only one that moves says anything.
        let moved = ledger.floors.iter().filter(|(kind, floor)| last.is_some_and(|last| last.floor(kind) < **floor));
        for kind in reserved.map(|one| one.claimant.kind.as_str()).chain(moved.map(|(kind, _)| kind.as_str())) {
            if !self.of_policy.iter().any(|own| own == kind) {
                self.borrowed.insert(kind.into(), now);
            }
        }
        self.last = Some(ledger.clone());
    }

    pub fn has(&self, kind: &str, now: Duration) -> bool {
        self.of_policy.iter().any(|own| own == kind)
            || self.borrowed.get(kind).is_some_and(|seen| now < *seen + BORROWED_FOR)
    }
}
