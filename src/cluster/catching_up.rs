//! What a replica does while its watches are behind the ledger's floors.

use std::time::Duration;

use tokio::time::Instant;

/// Ever stronger remedies for watches that do not move, each with the time after which it is tried.
const REMEDIES: [(Duration, Remedy); 3] = [
    (Duration::from_millis(400), Remedy::CheckFloors),
    (Duration::from_secs(2), Remedy::Reopen),
    (Duration::from_secs(4), Remedy::List),
];

#[derive(Clone, Copy)]
pub enum Remedy {
    /// No watch reaches a floor from before a restore of etcd, or that of a kind whose CRD has gone.
    CheckFloors,
    Reopen,
    /// A list also reaches a floor at which no object of its kind was written.
    List,
}

/// A kind that the index has not seen enough of.
#[derive(Clone, Copy, PartialEq)]
pub struct Lag {
    pub kind: &'static str,
    pub cursor: u64,
}

/// Watches that have stood still behind their floors.
pub struct Stall {
    lags: Vec<Lag>,
    since: Instant,
    remedies_tried: usize,
}

impl Stall {
    pub fn new(lags: &[Lag]) -> Stall {
        Stall { lags: lags.to_vec(), since: Instant::now(), remedies_tried: 0 }
    }

    /// It starts again from the mildest if a watch has moved, or if all have been tried.
    pub fn remedy_for(&mut self, lags: &[Lag]) -> Option<Remedy> {
        if self.lags != lags || self.remedies_tried == REMEDIES.len() {
            *self = Stall::new(lags);
        }
        let (after, remedy) = REMEDIES[self.remedies_tried];
        if self.since.elapsed() < after {
            return None;
        }
        self.remedies_tried += 1;
        Some(remedy)
    }
}
