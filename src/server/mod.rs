//! The webhook: listeners, routes, limits and shutdown.

mod attendance;
mod body;
mod call;
mod conflicts;
mod connection;
mod listener;
mod policy_gate;
mod reload;
mod review;
mod routes;
mod turns;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use arc_swap::ArcSwap;

use crate::audit::Log;
use crate::audit::journal::Journal;
use crate::cluster::{Cluster, LiveFacts};
use crate::manifests::Existing;
use crate::metrics::Metrics;
use crate::policy::Policy;
use crate::tls::Identity;

pub use attendance::{record_attendance, record_stop};
pub use body::Bodies;
pub use conflicts::{count_conflicts, keep_counting_conflicts};
pub use listener::Listener;
pub use reload::{announce, follow_policy};
pub use review::Reviewer;
pub use routes::{admin_routes, webhook_routes};
pub use turns::Turns;

/// What to do with a call whose audit record cannot be written.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum AuditFailure {
    /// Count it, log it, and answer all the same
    Log,
    /// Deny the call, unless it is a delete
    Deny,
}

pub struct App {
    pub policy: Arc<ArcSwap<Policy>>,
    /// What stands for the cluster where there is none.
    pub existing: Existing,
    pub facts: Arc<LiveFacts>,
    pub cluster: Option<Cluster>,
    pub identity: Arc<Identity>,
    pub log: Arc<Log>,
    /// With `--audit-stored`.
    pub journal: Option<Journal>,
    pub on_audit_failure: AuditFailure,
    pub metrics: Arc<Metrics>,
    pub bodies: Bodies,
    pub turns: Turns,
    /// Held while a written policy is checked.
    pub policy_gate: tokio::sync::Mutex<()>,
    /// Set by SIGTERM.
    pub is_draining: AtomicBool,
}

impl App {
    /// Whether it still waits for its first lists.
    fn is_listing(&self) -> bool {
        self.cluster.as_ref().is_some_and(|cluster| cluster.why_not_ready().is_some())
    }

    /// Why calls should go to another replica.
    fn why_not_ready(&self) -> Option<String> {
        if self.is_draining.load(Ordering::Relaxed) {
            Some("shutting down".into())
        } else if !self.identity.is_ready() {
            Some("no certificate yet".into())
        } else {
            self.cluster.as_ref()?.why_not_ready()
        }
    }
}
