//! The stored object that an update replaces.

use crate::json::Json;

/// An update with no finding and no new claim is judged without it, so a review reads it only when asked.
pub trait Old {
    /// `None` on a create.
    fn json(&self) -> Option<&Json<'_>>;
}

impl Old for Option<&Json<'_>> {
    fn json(&self) -> Option<&Json<'_>> {
        *self
    }
}

impl<'a, F: FnOnce() -> Option<Json<'a>>> Old for std::cell::LazyCell<Option<Json<'a>>, F> {
    fn json(&self) -> Option<&Json<'_>> {
        (**self).as_ref()
    }
}
