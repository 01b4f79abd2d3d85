//! How much of the ledger one namespace may take.

use std::collections::HashMap;

use compact_str::CompactString;

use super::{Ledger, Reservation};

const KIB: usize = 1024;

/// A namespace may have `own` bytes in flight while the whole ledger stays within `total`.
struct Share {
    own: usize,
    total: usize,
}

/// The fuller the ledger, the smaller the share. Each step has room for many namespaces beyond those that have filled
/// the steps before it: 13, 112 and 80. An ordinary write takes half a KiB, and a ConfigMap holds 1 MiB.
const SHARES: [Share; 4] = [
    Share { own: 256 * KIB, total: 400 * KIB },
    Share { own: 16 * KIB, total: 620 * KIB },
    Share { own: 5 * KIB / 2, total: 900 * KIB },
    Share { own: KIB, total: 980 * KIB },
];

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
        SHARES.iter().any(|share| own + reservation.bytes <= share.own && self.total + reservation.bytes <= share.total)
    }
}
