//! How much of the ledger one namespace may take.

use std::collections::HashMap;

use compact_str::CompactString;

use super::{Ledger, Reservation};

/// Reservations in flight of one namespace, so that its failed creates cannot fill the ledger.
const NAMESPACE_BYTES: usize = 256 * 1024;
/// A ConfigMap holds 1 MiB.
const LEDGER_BYTES: usize = 900 * 1024;

#[derive(Default)]
pub struct Room {
    total: usize,
    in_flight: HashMap<CompactString, usize>,
}

impl Room {
    pub fn never_fits(reservation: &Reservation) -> bool {
        reservation.bytes > NAMESPACE_BYTES
    }

    /// Whether settled reservations should go at once.
    pub fn is_crowded(ledger: &Ledger) -> bool {
        ledger.pending.iter().map(|reservation| reservation.bytes).sum::<usize>() > LEDGER_BYTES / 2
    }

    pub fn count_settled(&mut self, reservation: &Reservation) {
        self.total += reservation.bytes;
    }

    pub fn count_in_flight(&mut self, reservation: &Reservation) {
        self.total += reservation.bytes;
        *self.in_flight.entry(reservation.holder.namespace.clone()).or_default() += reservation.bytes;
    }

    pub fn fits(&self, reservation: &Reservation) -> bool {
        let own = self.in_flight.get(&reservation.holder.namespace).copied().unwrap_or(0);
        own + reservation.bytes <= NAMESPACE_BYTES && self.total + reservation.bytes <= LEDGER_BYTES
    }
}
