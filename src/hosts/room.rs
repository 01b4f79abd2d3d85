//! How much of a ConfigMap that all namespaces share one of them may take.

const KIB: usize = 1024;

/// A namespace may have `own` bytes while all together stay within `total`.
pub struct Share {
    pub own: usize,
    pub total: usize,
}

/// The fuller it is, the smaller the share. Each step has room for many namespaces beyond those that have filled the
/// steps before it: 13, 112 and 80. An ordinary entry takes half a KiB at most, and a ConfigMap holds 1 MiB.
pub const SHARES: [Share; 4] = [
    Share { own: 256 * KIB, total: 400 * KIB },
    Share { own: 16 * KIB, total: 620 * KIB },
    Share { own: 5 * KIB / 2, total: 900 * KIB },
    Share { own: KIB, total: 980 * KIB },
];

pub fn fits(own: usize, total: usize) -> bool {
    SHARES.iter().any(|share| own <= share.own && total <= share.total)
}
