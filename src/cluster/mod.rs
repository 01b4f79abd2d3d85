//! What the webhook knows of its cluster, and how it reserves hosts there.
//!
//! All of it reaches the API server through one [`Client`], which is a `tower` service. The tests put a simulated
//! API server behind that, and so run this very code.

mod catching_up;
mod copies;
mod follower;
mod holds;
pub mod listing;
mod live;
mod mirrors;
mod patience;
mod recorder;
mod registration;
mod reserve;
mod slot;
mod state;
mod store;
#[cfg(test)]
mod tests;
mod watch;

use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use k8s_openapi::api::core::v1::Namespace;
use kube::{Api, Client};
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout_at};

use crate::audit::journal::Journal;
use crate::hosts::ledger::Request;
use crate::json::Json;
use crate::kinds::KINDS;
use crate::metrics::Metrics;
use crate::model::names;
use crate::policy::Policy;
use crate::text::{self, Plain, Quoted};
use crate::work;
pub use holds::HOLDS_KEY;
use holds::HoldSaver;
pub use live::LiveFacts;
pub use patience::patient;
pub use registration::sends;
pub use reserve::Reply;
use reserve::{Reserver, Waiter};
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
    pub clock: fn() -> jiff::Timestamp,
}

pub struct Cluster {
    state: Arc<State>,
    namespaces: Api<Namespace>,
    queue: mpsc::Sender<Waiter>,
    holds: Arc<HoldSaver>,
}

impl Cluster {
    pub fn start(
        options: Options,
        policy: Arc<ArcSwap<Policy>>,
        facts: Arc<LiveFacts>,
        metrics: Arc<Metrics>,
        journal: Option<Journal>,
        tasks: &mut JoinSet<()>,
    ) -> Cluster {
        let state = Arc::new(State::new(policy, facts, metrics, journal, &options));
        let (queue, requests) = mpsc::channel(QUEUE);
        let client = || options.client.clone();
        tasks.spawn(mirrors::follow_namespaces(client(), state.clone()));
        tasks.spawn(mirrors::follow_classes(client(), state.clone()));
        for kind in KINDS {
            tasks.spawn(mirrors::follow_kind(client(), state.clone(), kind));
        }
        tasks.spawn(Reserver::new(store::Store::new(&options), state.clone(), requests).run());
        let holds = Arc::new(HoldSaver::new(&options, state.clone()));
        tasks.spawn(holds.clone().run());
        Cluster { state, namespaces: Api::all(options.client), queue, holds }
    }

    pub fn why_not_ready(&self) -> Option<String> {
        let awaited = self.state.awaited_kinds();
        if !awaited.is_empty() {
            return Some(format!("{} are not listed yet", text::list(awaited.into_iter().map(text::plural), "and")));
        }
        (!*self.state.has_holds.borrow()).then(|| "the holds are not read yet".into())
    }

    /// Before the replica stops, since it may be the only one.
    pub async fn save_holds(&self) {
        if *self.state.has_holds.borrow() {
            let _ = self.holds.exchange().await;
        }
    }

    /// Reports it when this ValidatingWebhookConfiguration no longer sends every judged kind.
    pub fn check_registration(&self, name: String) -> impl Future<Output = ()> + use<> {
        registration::check_for_ever(self.namespaces.clone().into_client(), name, self.state.clone())
    }

    /// Records a gap for each judged kind whose changes this replica may be missing.
    pub fn record_open_gaps(&self) {
        for kind in self.state.policy.load().families().watched_kinds() {
            let watch = self.state.watch_of(kind.name);
            let Some(recorder) = self.state.recorder_of(kind.name).filter(|_| !watch.is_open()) else { continue };
            match watch.status() {
                Status::Missing => {}
                // The watch is about to open, from where the list ended.
                Status::Listed if recorder.is_recent() => {}
                _ => recorder.record_open_gap(),
            }
        }
    }

    /// After a change of the policy's kinds or controllers.
    pub fn read_again(&self) {
        self.state.follow_policy();
        self.state.read_objects_again();
    }

    /// Fetches a Namespace that the watch has not shown yet, such as one from the same `kubectl apply`.
    pub async fn know_namespace(&self, name: &str, deadline: Instant) -> Result<(), String> {
        if self.state.facts.now().namespaces.contains(name) {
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
        let namespace = Json::from(&serde_json::json!({"metadata": found.ok_or_else(missing)?.metadata}));
        // If the watch has shown it meanwhile, the watch's is the newer.
        let store = self.state.facts.change(|facts| {
            if !facts.namespaces.contains(name) {
                facts.namespaces.store(&namespace);
            }
        });
        timeout_at(deadline, store).await.map_err(|_| "this replica is busy with a long list".to_owned())
    }

    /// Waits until the kind has been listed. Its CRD may have come a moment ago.
    async fn know_kind(&self, kind: &str, deadline: Instant) -> Result<(), String> {
        let watch = self.state.watch_of(kind);
        if watch.status() == Status::Listed || timeout_at(deadline, watch.look_until_listed()).await.is_ok() {
            return Ok(());
        }
        Err(watch.status().why_unseen(kind))
    }

    /// `Err` says why ownership could not be established by `deadline`.
    pub async fn reserve(&self, request: Arc<Request>, deadline: Instant) -> Result<Reply, String> {
        let claimant = &request.reservation.claimant;
        self.know_namespace(&claimant.namespace, deadline).await?;
        self.know_kind(&claimant.kind, deadline).await?;
        let (reply, replied) = oneshot::channel();
        self.queue.try_send(Waiter { request, reply }).map_err(|_| "too many writes are waiting for the ledger")?;
        let reply = timeout_at(deadline, replied).await.ok().and_then(Result::ok);
        reply.ok_or_else(|| self.state.trouble.lock().clone().unwrap_or("the API server did not answer in time".into()))
    }
}

/// Runs a task off the threads that serve calls if it is heavy, for which it may be begun twice. `known_work` is the
/// part of its work that it does not count itself.
pub fn aside_if_heavy<T>(known_work: usize, mut task: impl FnMut() -> T) -> T {
    let light = if known_work < work::LIGHT { work::if_light(&mut task) } else { None };
    light.unwrap_or_else(|| tokio::task::block_in_place(task))
}
