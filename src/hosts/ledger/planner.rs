//! One replica's side of the protocol: what it grants, and what it takes out of the ledger.

use std::collections::HashMap;
use std::time::Duration;

use super::room::Room;
use super::{Ledger, Outcome, Request, Reservation, Witness};
use crate::hosts::{Facts, Index, View};
use crate::model::Claimant;

/// A settled reservation stays this long, so that raising a floor does not stall a replica that lags a little.
const GRACE: Duration = Duration::from_secs(1);

pub struct Plan {
    /// To be written with compare-and-swap. A grant holds only once that has succeeded.
    pub write: Option<Ledger>,
    /// One for each request. `None` for one that rests on an unconfirmed [`Witness`], and is to be tried again.
    pub outcomes: Vec<Option<Outcome>>,
}

/// What one replica knows of a reservation. Times are on its own monotonic clock, and never shared.
#[derive(Clone, Copy)]
enum Sighting {
    /// Its write has not been seen since this time.
    InFlight { since: Duration },
    /// The index shows the write, or a later one.
    Settled { since: Duration, resource_version: u64 },
    /// It outlasted the TTL. The API server then had its object at this resourceVersion, or 0 for none.
    Expired { resource_version: u64 },
}

pub struct Planner {
    ttl: Duration,
    sightings: HashMap<String, Sighting>,
}

impl Planner {
    pub fn new(ttl: Duration) -> Self {
        Planner { ttl, sightings: HashMap::new() }
    }

    pub fn observe(&mut self, ledger: &Ledger, index: &Index, now: Duration) {
        let mut before = std::mem::take(&mut self.sightings);
        for reservation in &ledger.pending {
            let fresh = || (reservation.id.clone(), Sighting::InFlight { since: now });
            let (id, mut sighting) = before.remove_entry(&reservation.id).unwrap_or_else(fresh);
            if !matches!(sighting, Sighting::Settled { .. })
                && let Some(resource_version) = reservation.settled_at(index)
            {
                sighting = Sighting::Settled { since: now, resource_version };
            }
            self.sightings.insert(id, sighting);
        }
    }

    /// Reservations whose write has landed by now or never will. Each must be looked up before it can go.
    pub fn overdue<'l>(&self, ledger: &'l Ledger, now: Duration) -> Vec<&'l Reservation> {
        let is_overdue = |reservation: &&Reservation| match self.sightings.get(&reservation.id) {
            Some(Sighting::InFlight { since }) => now >= *since + self.ttl,
            _ => false,
        };
        ledger.pending.iter().map(|reservation| &**reservation).filter(is_overdue).collect()
    }

    pub fn looked_up(&mut self, reservation: &Reservation, resource_version: Option<u64>) {
        if let Some(sighting @ Sighting::InFlight { .. }) = self.sightings.get_mut(&reservation.id) {
            *sighting = Sighting::Expired { resource_version: resource_version.unwrap_or(0) };
        }
    }

    /// `facts` must have reached the floor of each kind on the [`super::Watchlist`]. `confirmed` are the witnesses that
    /// were read from the API server after the facts were taken. They are sorted.
    pub fn plan(
        &mut self,
        ledger: &Ledger,
        facts: &Facts,
        batch: &[&Request],
        confirmed: &[Witness],
        now: Duration,
    ) -> Plan {
        self.observe(ledger, &facts.index, now);
        let (mut next, mut in_flight, mut room) = self.tidied(ledger, now);
        let mut is_changed = next.pending.len() < ledger.pending.len();
        let mut outcomes = Vec::with_capacity(batch.len());
        for request in batch {
            let reservation = &request.reservation;
            let view = View::new(facts, &request.table).with_pending(Some(&in_flight)).for_one_review();
            let (conflicts, witnesses) = (request.unseen_conflicts(&view), request.witnesses(facts));
            let is_unconfirmed = |witness: &Witness| confirmed.binary_search(witness).is_err();
            // A write of the ledger that seemed to fail may have gone through, and left this very reservation.
            let is_written = self.sightings.contains_key(&reservation.id);
            outcomes.push(if view.allowance.is_spent() || witnesses.is_none() {
                Some(Outcome::TooLarge)
            } else if !conflicts.is_empty() {
                Some(Outcome::Conflict(in_flight.clone().into(), conflicts))
            } else if witnesses.iter().flatten().any(is_unconfirmed) {
                None
            } else if request.dry_run || is_written {
                Some(Outcome::Granted)
            } else if !room.fits(reservation) {
                Some(Outcome::Full)
            } else {
                is_changed = true;
                room.count_in_flight(reservation);
                add_in_flight(&mut in_flight, reservation);
                next.pending.push(reservation.clone());
                Some(Outcome::Granted)
            });
        }
        Plan { outcomes, write: is_changed.then_some(next) }
    }

    /// The ledger without what may go, the claims that the index may not show yet, and the room that is left.
    fn tidied(&self, ledger: &Ledger, now: Duration) -> (Ledger, Index, Room) {
        let is_crowded = Room::is_crowded(ledger);
        let mut next = Ledger { uid: ledger.uid.clone(), floors: ledger.floors.clone(), pending: Vec::new() };
        let (mut in_flight, mut room) = (Index::default(), Room::default());
        for reservation in &ledger.pending {
            let mut raise_floor = |resource_version: u64| {
                if resource_version > next.floor(&reservation.claimant.kind) {
                    next.floors.insert(reservation.claimant.kind.as_str().into(), resource_version);
                }
            };
            match self.sightings[&reservation.id] {
                Sighting::InFlight { .. } => {
                    room.count_in_flight(reservation);
                    add_in_flight(&mut in_flight, reservation);
                    next.pending.push(reservation.clone());
                }
                Sighting::Settled { since, resource_version } if is_crowded || now >= since + GRACE => {
                    raise_floor(resource_version);
                }
                Sighting::Settled { .. } => {
                    room.count_settled(reservation);
                    next.pending.push(reservation.clone());
                }
                Sighting::Expired { resource_version } => {
                    raise_floor(resource_version);
                    // It may be stored beyond our cursor, so it still counts in this round.
                    add_in_flight(&mut in_flight, reservation);
                }
            }
        }
        (next, in_flight, room)
    }
}

fn add_in_flight(index: &mut Index, reservation: &Reservation) {
    // Named by id: one object can have several writes in flight.
    let (name, created) = (reservation.id.as_str().into(), index.object_count() as i64);
    index.insert(Claimant { name, created, ..reservation.claimant.clone() });
}
