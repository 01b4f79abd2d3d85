//! What the webhook knows of its cluster, and how it reserves hosts there.

mod mirrors;
mod reserve;
mod store;
mod watch;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use k8s_openapi::api::core::v1::Namespace;
use kube::{Api, Client, ResourceExt};
use parking_lot::{Mutex, RwLock};
use tokio::sync::{Notify, mpsc, oneshot};
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout_at};

use crate::hosts::Facts;
use crate::hosts::ledger::{Outcome, Request};
use crate::ingress::names;
use crate::metrics::Metrics;
use crate::text::{Plain, Quoted};
use watch::Interrupt;

/// Requests that may wait for the ledger at once.
const QUEUE: usize = 1024;

pub struct Options {
    pub client: Client,
    /// Where the ledger is.
    pub namespace: String,
    pub ledger: String,
    pub ttl: Duration,
}

/// Shared by the watches, the reserver and the calls.
struct State {
    facts: Arc<RwLock<Facts>>,
    metrics: Arc<Metrics>,
    ttl: Duration,
    started: Instant,
    ingresses_listed: AtomicBool,
    namespaces_listed: AtomicBool,
    /// The index has moved on.
    advanced: Notify,
    interrupt: Interrupt,
    /// Why the last round with the ledger did not finish.
    trouble: Mutex<Option<String>>,
}

pub struct Cluster {
    state: Arc<State>,
    namespaces: Api<Namespace>,
    queue: mpsc::Sender<(Request, oneshot::Sender<Outcome>)>,
}

impl Cluster {
    pub fn start(
        options: Options,
        facts: Arc<RwLock<Facts>>,
        metrics: Arc<Metrics>,
        tasks: &mut JoinSet<()>,
    ) -> Cluster {
        let state = Arc::new(State {
            facts,
            metrics,
            ttl: options.ttl,
            started: Instant::now(),
            ingresses_listed: AtomicBool::new(false),
            namespaces_listed: AtomicBool::new(false),
            advanced: Notify::new(),
            interrupt: Interrupt::default(),
            trouble: Mutex::new(Some("this replica has not listed the Ingresses yet".into())),
        });
        let (queue, requests) = mpsc::channel(QUEUE);
        tasks.spawn(watch::follow(options.client.clone(), mirrors::Ingresses(state.clone())));
        tasks.spawn(watch::follow(options.client.clone(), mirrors::NamespaceLabels::new(state.clone())));
        tasks.spawn(reserve::Reserver::new(store::Store::new(&options), state.clone()).run(requests));
        Cluster { state, namespaces: Api::all(options.client), queue }
    }

    pub fn is_ready(&self) -> bool {
        self.state.ingresses_listed.load(Ordering::Acquire) && self.state.namespaces_listed.load(Ordering::Acquire)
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
            namespaces.set(name, namespace.labels());
        }
        Ok(())
    }

    /// `Err` says why ownership could not be established by `deadline`.
    pub async fn reserve(&self, request: Request, deadline: Instant) -> Result<Outcome, String> {
        self.know_namespace(&request.new.namespace, deadline).await?;
        let (reply, outcome) = oneshot::channel();
        self.queue.try_send((request, reply)).map_err(|_| "too many writes are waiting for the ledger")?;
        let outcome = timeout_at(deadline, outcome).await.ok().and_then(Result::ok);
        outcome
            .ok_or_else(|| self.state.trouble.lock().clone().unwrap_or("the API server did not answer in time".into()))
    }
}
