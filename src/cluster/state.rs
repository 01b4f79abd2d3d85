//! What the watches, the reserver and the calls of one replica share.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use arc_swap::ArcSwap;
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::sync::{Notify, watch};
use tokio::time::Instant;

use super::copies::Copies;
use super::follower::MANY_ITEMS;
use super::recorder::Recorder;
use super::watch::{Status, Watch};
use super::{LiveFacts, Options};
use crate::audit::journal::Journal;
use crate::hosts::Facts;
use crate::hosts::ledger::{Ledger, Watchlist};
use crate::kinds::KINDS;
use crate::metrics::Metrics;
use crate::policy::Policy;

pub struct State {
    pub policy: Arc<ArcSwap<Policy>>,
    pub facts: Arc<LiveFacts>,
    pub metrics: Arc<Metrics>,
    pub ttl: Duration,
    pub started: Instant,
    pub clock: fn() -> Timestamp,
    pub namespaces: Watch,
    pub classes: Watch,
    kinds: BTreeMap<&'static str, Watch>,
    /// Empty without `--audit-stored`.
    recorders: BTreeMap<&'static str, Recorder>,
    watchlist: Mutex<Watchlist>,
    /// A kind that is switched on later does not take it back.
    has_been_ready: AtomicBool,
    /// A watch has moved on.
    pub advanced: Notify,
    /// When a list of objects last took effect.
    pub last_list: Mutex<Instant>,
    pub holds_added: Notify,
    /// The saved holds have been read, or could not be.
    pub has_holds: watch::Sender<bool>,
    /// Why the last round with the ledger did not finish.
    pub trouble: Mutex<Option<String>>,
}

impl State {
    pub fn new(
        policy: Arc<ArcSwap<Policy>>,
        facts: Arc<LiveFacts>,
        metrics: Arc<Metrics>,
        journal: Option<Journal>,
        options: &Options,
    ) -> State {
        let copies = Copies::default();
        let recorders =
            KINDS.iter().filter_map(|kind| Some((kind.name, Recorder::new(kind, journal.clone()?, copies.clone()))));
        let state = State {
            policy,
            facts,
            metrics,
            ttl: options.ttl,
            clock: options.clock,
            started: Instant::now(),
            namespaces: Watch::default(),
            classes: Watch::default(),
            kinds: KINDS.iter().map(|kind| (kind.name, Watch::default())).collect(),
            recorders: recorders.collect(),
            watchlist: Mutex::default(),
            has_been_ready: AtomicBool::new(false),
            advanced: Notify::new(),
            last_list: Mutex::new(Instant::now()),
            holds_added: Notify::new(),
            has_holds: watch::Sender::new(false),
            trouble: Mutex::new(Some("this replica has not listed the cluster's objects yet".into())),
        };
        state.follow_policy();
        state
    }

    pub fn watch_of(&self, kind: &str) -> &Watch {
        &self.kinds[kind]
    }

    pub fn recorder_of(&self, kind: &str) -> Option<&Recorder> {
        self.recorders.get(kind)
    }

    pub fn wanted_kinds(&self) -> impl Iterator<Item = (&'static str, &Watch)> {
        self.kinds.iter().map(|(kind, watch)| (*kind, watch)).filter(|(_, watch)| watch.is_wanted())
    }

    /// The replica is ready once the API server has answered for each, if only that it cannot list them.
    pub fn awaited_kinds(&self) -> Vec<&'static str> {
        if self.has_been_ready.load(Ordering::Acquire) {
            return Vec::new();
        }
        let all =
            [("Namespace", &self.namespaces), ("IngressClass", &self.classes)].into_iter().chain(self.wanted_kinds());
        let awaited: Vec<_> =
            all.filter(|(_, watch)| watch.status() == Status::Unlisted).map(|(kind, _)| kind).collect();
        self.has_been_ready.fetch_or(awaited.is_empty(), Ordering::AcqRel);
        awaited
    }

    /// For one task only.
    pub async fn until_listed(&self) {
        while !self.awaited_kinds().is_empty() {
            self.advanced.notified().await;
        }
    }

    /// A heavy change is made off the threads that serve connections.
    pub async fn change(&self, is_heavy: bool, change: impl FnOnce(&mut Facts)) {
        let change = |facts: &mut Facts| {
            let classes = facts.classes.clone();
            if is_heavy {
                tokio::task::block_in_place(|| change(facts))
            } else {
                change(facts)
            }
            facts.classes != classes
        };
        // Each kind's first list would otherwise copy the tables of all that came before it.
        let is_starting = !self.awaited_kinds().is_empty();
        let changes_classes = match is_starting && self.facts.now().index.object_count() > MANY_ITEMS {
            true => self.facts.change_in_place(change).await,
            false => self.facts.change(change).await,
        };
        if changes_classes {
            self.read_objects_again();
        }
        self.advanced.notify_one();
    }

    pub fn follow_policy(&self) {
        let mut watchlist = self.watchlist.lock();
        watchlist.set_policy(self.policy.load().families().watched_kinds().map(|kind| kind.name.into()).collect());
        self.follow(&watchlist);
    }

    pub fn follow_ledger(&self, ledger: &Ledger) {
        let mut watchlist = self.watchlist.lock();
        watchlist.observe(ledger, self.started.elapsed());
        self.follow(&watchlist);
    }

    fn follow(&self, watchlist: &Watchlist) {
        for (kind, watch) in &self.kinds {
            watch.set_wanted(watchlist.has(kind, self.started.elapsed()));
        }
    }

    /// What the stored objects hold may have changed.
    pub fn read_objects_again(&self) {
        self.kinds.values().for_each(Watch::reread);
    }

    /// After etcd has been restored, a watch from a resourceVersion of the lost future would stay silent.
    pub fn start_over(&self) {
        tracing::warn!("resourceVersions have gone back, as after a restore of etcd; listing again");
        self.kinds.values().chain([&self.namespaces, &self.classes]).for_each(Watch::start_over);
    }
}
