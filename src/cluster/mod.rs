//! What the webhook knows of its cluster, and how it reserves hosts there.

pub mod listing;
mod mirrors;
mod patience;
mod reserve;
mod state;
mod store;
mod watch;

use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use k8s_openapi::api::core::v1::Namespace;
use kube::{Api, Client};
use parking_lot::RwLock;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout_at};

use crate::hosts::Facts;
use crate::hosts::ledger::{Outcome, Request};
use crate::json::Json;
use crate::kinds::KINDS;
use crate::metrics::Metrics;
use crate::model::names;
use crate::policy::Policy;
use crate::text::{self, Plain, Quoted};
pub use patience::patient;
use state::State;
use watch::Status;

/// Requests that may wait for the ledger at once.
const QUEUE: usize = 1024;

pub struct Options {
    pub client: Client,
    /// Where the ledger is.
    pub namespace: String,
    pub ledger: String,
    pub ttl: Duration,
}

pub struct Cluster {
    state: Arc<State>,
    namespaces: Api<Namespace>,
    queue: mpsc::Sender<(Request, oneshot::Sender<Outcome>)>,
}

impl Cluster {
    pub fn start(
        options: Options,
        policy: Arc<ArcSwap<Policy>>,
        facts: Arc<RwLock<Facts>>,
        metrics: Arc<Metrics>,
        tasks: &mut JoinSet<()>,
    ) -> Cluster {
        let state = Arc::new(State::new(policy, facts, metrics, options.ttl));
        let (queue, requests) = mpsc::channel(QUEUE);
        let client = || options.client.clone();
        tasks.spawn(mirrors::follow_namespaces(client(), state.clone()));
        tasks.spawn(mirrors::follow_classes(client(), state.clone()));
        for kind in KINDS {
            tasks.spawn(mirrors::follow_kind(client(), state.clone(), kind));
        }
        tasks.spawn(reserve::Reserver::new(store::Store::new(&options), state.clone()).run(requests));
        Cluster { state, namespaces: Api::all(options.client), queue }
    }

    pub fn is_ready(&self) -> bool {
        self.state.is_ready()
    }

    /// After a change of the policy's kinds or controllers.
    pub fn read_again(&self) {
        self.state.follow_policy();
        self.state.read_objects_again();
    }

    /// Fetches a Namespace that the watch has not shown yet, such as one from the same `kubectl apply`.
    pub async fn know_namespace(&self, name: &str, deadline: Instant) -> Result<(), String> {
        if self.state.facts.read().namespaces.contains(name) {
            return Ok(());
        }
        let missing = || format!("namespace {} does not exist", Quoted(name));
        // The name goes into a URL, and anyone may have sent it.
        if !names::is_dns_label(name) {
            return Err(missing());
        }
        let found = timeout_at(deadline, self.namespaces.get_metadata_opt(name)).await;
        let found = found.map_err(|_| format!("the API server did not say in time whether namespace {name} exists"))?;
        let found =
            found.map_err(|error| format!("namespace {name} could not be read: {}", Plain(&error.to_string())))?;
        let namespace = found.ok_or_else(missing)?;
        let namespaces = &mut self.state.facts.write().namespaces;
        // If the watch has shown it meanwhile, the watch's is the newer.
        if !namespaces.contains(name) {
            namespaces.store(&Json::from(&serde_json::json!({"metadata": namespace.metadata})));
        }
        Ok(())
    }

    /// Waits until the kind has been listed. Its CRD may have come a moment ago.
    async fn know_kind(&self, kind: &str, deadline: Instant) -> Result<(), String> {
        let watch = self.state.watch_of(kind);
        if watch.status() == Status::Listed || timeout_at(deadline, watch.look_until_listed()).await.is_ok() {
            return Ok(());
        }
        Err(match watch.status() {
            Status::Forbidden => format!("RBAC does not let this replica list {}", text::plural(kind)),
            _ => format!("this replica has not listed the {} yet", text::plural(kind)),
        })
    }

    /// `Err` says why ownership could not be established by `deadline`.
    pub async fn reserve(&self, request: Request, deadline: Instant) -> Result<Outcome, String> {
        if request.reservation.never_fits() {
            return Ok(Outcome::TooLarge);
        }
        self.know_namespace(&request.new.namespace, deadline).await?;
        self.know_kind(&request.new.kind, deadline).await?;
        let (reply, outcome) = oneshot::channel();
        self.queue.try_send((request, reply)).map_err(|_| "too many writes are waiting for the ledger")?;
        let outcome = timeout_at(deadline, outcome).await.ok().and_then(Result::ok);
        outcome
            .ok_or_else(|| self.state.trouble.lock().clone().unwrap_or("the API server did not answer in time".into()))
    }
}
