//! Who holds which host, who may join them, and the ledger of claims that are not stored yet.
//!
//! Nothing here knows a kind or a controller. It all works on [`Claimant`](crate::model::Claimant)s.

mod conflict;
mod grants;
mod index;
pub mod ledger;
mod namespaces;
mod outranking;
mod overlap;
mod parties;
mod pattern;
mod patterns;
pub mod services;
mod stored;
mod table;
mod tenancy;
mod tenants;
#[cfg(test)]
mod tests;
mod view;

use std::sync::Arc;

pub use conflict::{Bar, Conflict, ConflictKind, Guard};
pub use index::{Index, ObjectId, Revision};
pub use namespaces::{Namespaces, Selector};
pub use pattern::Pattern;
pub use stored::HostConflict;
pub use table::{HostEntry, HostTable, Standing};
pub use tenancy::Tenancy;
pub use view::View;

use crate::model::Classes;

/// What is known of the cluster.
#[derive(Default)]
pub struct Facts {
    pub index: Index,
    pub namespaces: Namespaces,
    pub classes: Arc<Classes>,
    pub services: services::Services,
    /// The stored objects are about to be created again in an unknown order, so none can count on another.
    pub is_order_unknown: bool,
}
