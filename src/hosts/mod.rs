//! Who holds which host, who may join them, and the ledger of claims that are not stored yet.
//!
//! Nothing here knows a kind or a controller. It all works on [`Claimant`](crate::model::Claimant)s. Start with
//! `question.rs`.

mod answer;
mod census;
mod grants;
mod guests;
mod holders;
mod holds;
mod index;
pub mod ledger;
mod namespaces;
mod neighbours;
mod outranking;
mod pattern;
mod patterns;
mod question;
mod room;
mod table;
#[cfg(test)]
mod tests;
mod update;
mod view;
mod wildcards;

use std::sync::Arc;

pub use answer::{Answer, Conflict, ConflictKind, Guard, HostStanding, Overreach, Stray, Tenure};
pub use census::{HostConflict, Tenancy};
pub use holds::{Hold, Holds, SavedHolds, Terms};
pub use index::{Index, Revision, bytes_of};
pub use namespaces::{Namespace, Namespaces, Selector};
pub use pattern::Pattern;
pub use question::Written;
pub use table::{HostEntry, HostTable, StaleEntry, Standing};
pub use view::{MAX_LOOK_UPS, View};

use crate::model::Classes;
use crate::services::Services;

/// What is known of the cluster at one moment. A clone is cheap, and no later change shows in it.
#[derive(Clone, Default)]
pub struct Facts {
    pub index: Index,
    pub holds: Holds,
    pub namespaces: Namespaces,
    pub classes: Arc<Classes>,
    pub services: Arc<Services>,
    /// The bytes of index past which a namespace may not grow. Only the webhook has such a limit.
    pub namespace_limit: Option<usize>,
}
