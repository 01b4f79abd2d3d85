//! Replicas that run the webhook's own code, on a paused clock, against the simulated API server.

use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use serde_json::json;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};

use super::api_server::{ApiServer, Connection, REPLICAS};
use super::etcd::{Etcd, KINDS, Name, Route};
use crate::admission::{Phase, Review};
use crate::cluster::{Cluster, LiveFacts, Options};
use crate::hosts::Facts;
use crate::metrics::Metrics;
use crate::policy::{Mode, Policy, testing};
use crate::server::{Reviewer, Turns};

pub const SECOND: Duration = Duration::from_secs(1);
pub const TTL: Duration = Duration::from_secs(10);
pub const HOST: Name = "shop.example.com";
pub const SHARED_HOST: Name = "shared.example.org";
pub const EVERY_KIND: &str = "[ingress, gateway-api, traefik]";
pub const INGRESSES_ALONE: &str = "[ingress]";
const POLICY: &str = "
hosts:
- {names: ['**.example.com'], namespaces: [guest], paths: [/guest]}
- {names: [shared.example.org], shared: true}
rules:
  wildcard-overlap: {mode: deny}
";

#[derive(Debug, PartialEq)]
pub enum Answer {
    Granted,
    /// Admitted, with this warning that some kind was not looked at.
    Unchecked(String),
    /// By this rule.
    Denied(String),
    /// Ownership could not be established in time.
    Unavailable,
}

pub fn taken() -> Answer {
    Answer::Denied("host-ownership".into())
}

pub struct Replica {
    pub cluster: Cluster,
    pub metrics: Arc<Metrics>,
    policy: Arc<ArcSwap<Policy>>,
    facts: Arc<LiveFacts>,
    turns: Turns,
}

impl Replica {
    /// Each host in conflict.
    pub fn conflicts(&self) -> Vec<Arc<str>> {
        self.policy.load().view(&self.facts.now()).stored_conflicts().into_iter().map(|one| one.host).collect()
    }

    /// `more` is added to the usual policy.
    pub fn reload(&self, more: &str) {
        self.policy.store(testing::policy(&format!("kinds: {EVERY_KIND}{POLICY}{more}")).unwrap().into());
        self.cluster.read_again();
    }

    pub async fn review(&self, route: &Route, old: Option<&Route>, dry_run: bool) -> Answer {
        let (group, version) = route.group_and_version();
        let request = json!({
            "uid": "1", "kind": {"group": group, "version": version, "kind": route.kind},
            "operation": if old.is_some() { "UPDATE" } else { "CREATE" }, "dryRun": dry_run,
            "namespace": route.namespace, "name": route.name, "userInfo": {"username": "dev"},
            "object": route.to_json(), "oldObject": old.map(Route::to_json),
        });
        let body = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request});
        let body = body.to_string();
        let reviewer = Reviewer {
            phase: Phase::Validate,
            policy: &self.policy.load_full(),
            facts: &self.facts,
            cluster: Some(&self.cluster),
            turns: &self.turns,
            metrics: &self.metrics,
            time: jiff::Timestamp::UNIX_EPOCH,
            started: Instant::now(),
            query: "",
            bytes: body.len(),
        };
        let verdict = reviewer.verdict(&Review::parse(body.as_bytes()).unwrap()).await;
        assert_eq!(verdict.error, None);
        let findings = || verdict.decision.findings.iter();
        match findings().find(|finding| finding.mode == Mode::Deny) {
            Some(denial) if denial.message.contains("could not be established") => Answer::Unavailable,
            Some(denial) => Answer::Denied(denial.rule.to_string()),
            None => match findings().find(|finding| finding.message.contains("may be another namespace's")) {
                Some(warning) => Answer::Unchecked(warning.message.clone()),
                None => Answer::Granted,
            },
        }
    }
}

pub struct World {
    pub server: watch::Sender<ApiServer>,
    pub replicas: Vec<Arc<Replica>>,
    /// Each replica's. Dropping them ends it.
    tasks: Vec<JoinSet<()>>,
    pub started: Instant,
}

impl World {
    pub async fn new() -> World {
        World::with_kinds(EVERY_KIND).await
    }

    /// More keys of the policy may follow `kinds`, each on a line of its own.
    pub async fn with_kinds(kinds: &str) -> World {
        let server =
            watch::Sender::new(ApiServer { etcd: Etcd { version: 1, ..Etcd::default() }, ..Default::default() });
        let (replicas, tasks) = (0..REPLICAS).map(|replica| start(&server, replica, kinds)).unzip();
        let world = World { server, replicas, tasks, started: Instant::now() };
        sleep(SECOND).await;
        world.until_ready().await;
        world
    }

    pub async fn until_ready(&self) {
        while self.replicas.iter().any(|replica| replica.cluster.why_not_ready().is_some()) {
            sleep(SECOND / 10).await;
        }
    }

    /// Namespace `a` holds [`HOST`], and every replica knows.
    pub async fn with_holder() -> World {
        let world = World::new().await;
        world.create_and_settle(0, super::etcd::route("a", HOST)).await;
        world
    }

    pub fn restart(&mut self, replica: usize, kinds: &str) {
        (self.replicas[replica], self.tasks[replica]) = start(&self.server, replica, kinds);
    }

    pub fn etcd(&self) -> Etcd {
        self.server.borrow().etcd.clone()
    }

    pub fn change(&self, change: impl FnOnce(&mut ApiServer)) {
        self.server.send_modify(change);
    }

    /// The replica's watch of the kind shows nothing more.
    pub fn hold(&self, replica: usize, kind: Name) {
        self.change(|server| _ = server.links[replica].held_at.entry(kind).or_insert(server.etcd.version));
    }

    /// The replica has to list the kind again, and gets an item at each `pace`.
    pub fn force_list(&self, replica: usize, kind: Name, pace: Duration) {
        self.change(|server| {
            server.etcd.version += 1;
            server.links[replica].compacted_at.insert(kind, server.etcd.version);
            server.links[replica].list_pace = pace;
        });
    }

    pub fn mend_links(&self) {
        self.change(|server| {
            for link in &mut server.links {
                *link = super::api_server::Link { compacted_at: link.compacted_at.clone(), ..Default::default() };
            }
        });
    }

    /// As an operator does it: with the API server stopped. `jump` is etcd's `--bump-revision`, with `--mark-compacted`.
    pub async fn restore(&self, backup: Etcd, jump: u64) {
        self.change(|server| server.is_down = true);
        sleep(TTL).await;
        self.change(|server| {
            let version = backup.version + jump;
            *server = ApiServer { etcd: Etcd { version, ..backup }, lie: server.lie, ..Default::default() };
            for link in server.links.iter_mut().filter(|_| jump > 0) {
                link.compacted_at = KINDS.map(|kind| (kind, version)).into();
            }
        });
    }

    /// A create, which is not stored.
    pub async fn attempt(&self, replica: usize, route: &Route) -> Answer {
        self.replicas[replica].review(route, None, false).await
    }

    pub async fn admit(&self, replica: usize, route: &Route) {
        assert_eq!(self.attempt(replica, route).await, Answer::Granted);
    }

    pub async fn create(&self, replica: usize, route: Route) {
        self.admit(replica, &route).await;
        self.change(|server| assert!(server.etcd.store(route, self.started.elapsed().as_secs() as i64)));
    }

    /// Afterwards the ledger has raised the floor, and holds no reservation.
    pub async fn create_and_settle(&self, replica: usize, route: Route) {
        self.create(replica, route).await;
        sleep(3 * SECOND).await;
        assert_eq!(self.etcd().reservations(), 0);
    }

    /// Afterwards every watch that is not held has shown it.
    pub async fn delete(&self, route: &Route) {
        self.change(|server| server.etcd.delete(route.key()));
        sleep(SECOND / 10).await;
    }
}

fn start(server: &watch::Sender<ApiServer>, replica: usize, kinds: &str) -> (Arc<Replica>, JoinSet<()>) {
    let client = kube::Client::new(Connection { server: server.clone(), replica }, "guard");
    let options = Options { client, namespace: "guard".into(), ledger: "ledger".into(), ttl: TTL, clock };
    let policy = Arc::new(ArcSwap::from_pointee(testing::policy(&format!("kinds: {kinds}{POLICY}")).unwrap()));
    let (facts, metrics) = (Arc::new(LiveFacts::new(Facts::default())), Arc::new(Metrics::new()));
    let mut tasks = JoinSet::new();
    let cluster = Cluster::start(options, policy.clone(), facts.clone(), metrics.clone(), None, &mut tasks);
    (Arc::new(Replica { cluster, metrics, policy, facts, turns: Turns::new(usize::MAX) }), tasks)
}

/// It follows the paused clock.
fn clock() -> jiff::Timestamp {
    thread_local!(static START: Instant = Instant::from_std(std::time::Instant::now()));
    jiff::Timestamp::UNIX_EPOCH + START.with(Instant::elapsed)
}
