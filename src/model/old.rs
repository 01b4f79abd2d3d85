//! The stored object that an update replaces.

use super::Metadata;
use crate::json::Json;

/// An update with no finding and no new claim is judged without it, so a review reads it only when asked.
pub trait Old {
    /// `None` on a create.
    fn json(&self) -> Option<&Json<'_>>;

    /// 0 on a create.
    fn resource_version(&self) -> u64 {
        self.json().map_or(0, |old| Metadata::of(old).resource_version())
    }
}

impl Old for Option<&Json<'_>> {
    fn json(&self) -> Option<&Json<'_>> {
        *self
    }
}
