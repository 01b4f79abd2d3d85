//! What an object of any kind is read into.
//!
//! A [`Reading`] says what the object claims and where that is written, and lasts for one review. A [`Claimant`] is
//! the part of it that the index and the ledger keep.

mod claim;
mod claimant;
mod classes;
mod common;
mod mark;
mod metadata;
pub mod names;
mod old;
mod part;
mod place;
mod proxy;
mod reading;
mod route;
mod routes;

pub use claim::{Claim, Reach, Serving, Spot, Stakes, Threat};
pub use claimant::{BARE_NAMES_KEPT, Claimant, Detail, KindName, ObjectId, Signature};
pub use classes::Classes;
pub use common::{CommonParts, SharedText};
pub use mark::Mark;
pub use metadata::{LAST_APPLIED, Metadata};
pub use old::Old;
pub use part::{Part, Port};
pub use place::Place;
pub use proxy::{JoinedName, Presence, Proxy, Ties, TlsOptions, is_default};
pub use reading::{
    DEFAULTED_TLS, Exposure, Fault, MAX_INVITED, Mention, OWN_KEYS, Rank, Reading, Role, SHARE_ROUTES_WITH, SHARE_WITH,
    Unbound, listed,
};
pub use route::{PathType, Route, Routed, bounded};
pub use routes::Routes;
