//! The words that the rules about ownership share.

use crate::hosts::Conflict;
use crate::text::Plain;

pub const IF_IT_FAILS: &str = "If that write fails, the reservation lapses, by default after a minute; retry then.";

/// Such as `belongs to namespace shop`.
pub fn whose(conflict: &Conflict) -> String {
    let state = if conflict.pending { "is reserved for" } else { "belongs to" };
    format!("{state} namespace {}", Plain(&conflict.namespace))
}
