//! Who holds which host, who may join them, and the ledger of claims that are not stored yet.

mod conflict;
mod holder;
mod index;
pub mod ledger;
mod namespaces;
mod pattern;
mod table;
mod tenants;
#[cfg(test)]
mod tests;

pub use conflict::{Conflict, ConflictKind, HostConflict, View};
pub use holder::{Holder, Route};
pub use index::{Index, Revision};
pub use namespaces::{Namespaces, Selector};
pub use table::{HostEntry, HostTable, Standing};

/// What is known of the cluster.
#[derive(Default)]
pub struct Facts {
    pub index: Index,
    pub namespaces: Namespaces,
}
