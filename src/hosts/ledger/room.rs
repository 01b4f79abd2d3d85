//! How much of the ledger one namespace may take.

use std::collections::HashMap;

use compact_str::CompactString;

use super::{Ledger, Reservation};
use crate::hosts::room::{self, SHARES};

#[derive(Default)]
pub struct Room {
    total: usize,
    in_flight: HashMap<CompactString, usize>,
}

impl Reservation {
    pub fn never_fits(&self) -> bool {
        self.bytes > SHARES[0].own
    }
}

impl Room {
    /// Whether settled reservations should go at once.
    pub fn is_crowded(ledger: &Ledger) -> bool {
        ledger.bytes() + SHARES[0].own > SHARES[0].total
    }

    pub fn count_settled(&mut self, reservation: &Reservation) {
        self.total += reservation.bytes;
    }

    pub fn count_in_flight(&mut self, reservation: &Reservation) {
        self.total += reservation.bytes;
        *self.in_flight.entry(reservation.claimant.namespace.clone()).or_default() += reservation.bytes;
    }

    pub fn fits(&self, reservation: &Reservation) -> bool {
        let own = self.in_flight.get(&reservation.claimant.namespace).copied().unwrap_or(0);
        room::fits(own + reservation.bytes, self.total + reservation.bytes)
    }
}
