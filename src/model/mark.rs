//! What a controller notes about an object for its own use. The index finds objects by it, and knows no meaning of it.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use crate::text::digest;

/// Digests, which stand for a key and its value within this process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Mark {
    pub key: u64,
    pub value: u64,
}

impl Mark {
    pub fn new(key: impl Hash, value: impl Hash) -> Mark {
        // With a fixed key, so that each run of `check` finds the same object first.
        Mark { key: digest(key), value: BuildHasherDefault::<DefaultHasher>::new().hash_one(value) }
    }

    /// One that is there or not.
    pub fn flag(key: impl Hash) -> Mark {
        Mark { key: digest(key), value: 0 }
    }
}
