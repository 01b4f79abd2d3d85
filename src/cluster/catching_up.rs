//! What a replica does while its watches are behind the ledger's floors.

use std::time::Duration;

use tokio::time::Instant;

/// When the floors are first checked, and how often from then on. A busy watch moves, and still reaches no floor in the future.
const FIRST_CHECK: Duration = Duration::from_millis(400);
const BETWEEN_CHECKS: Duration = Duration::from_secs(2);
/// Ever stronger remedies for watches that do not move, each with the time after which it is tried.
const REMEDIES: [(Duration, Remedy); 2] =
    [(Duration::from_secs(2), Remedy::Reopen), (Duration::from_secs(4), Remedy::List)];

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

/// A time in which some watch is behind its floor.
pub struct Stall {
    next_check: Instant,
    lags: Vec<Lag>,
    /// When one of `lags` last changed.
    since: Instant,
    remedies_tried: usize,
}

impl Stall {
    pub fn new(lags: &[Lag]) -> Stall {
        Stall {
            next_check: Instant::now() + FIRST_CHECK,
            lags: lags.to_vec(),
            since: Instant::now(),
            remedies_tried: 0,
        }
    }

    pub fn remedy_for(&mut self, lags: &[Lag]) -> Option<Remedy> {
        if Instant::now() >= self.next_check {
            self.next_check = Instant::now() + BETWEEN_CHECKS;
            return Some(Remedy::CheckFloors);
        }
        // It starts again from the mildest if a watch has moved, or if all have been tried.
        if self.lags != lags || self.remedies_tried == REMEDIES.len() {
            *self = Stall { next_check: self.next_check, ..Stall::new(lags) };
        }
        let (after, remedy) = REMEDIES[self.remedies_tried];
        if self.since.elapsed() < after {
            return None;
        }
        self.remedies_tried += 1;
        Some(remedy)
    }
}
