//! What the watches, the reserver and the calls of one replica share.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use arc_swap::ArcSwap;
use parking_lot::{Mutex, RwLock};
use tokio::sync::Notify;
use tokio::time::Instant;

use super::watch::{Status, Watch};
use crate::hosts::Facts;
use crate::hosts::ledger::{Ledger, Watchlist};
use crate::kinds::KINDS;
use crate::metrics::Metrics;
use crate::model::KindName;
use crate::policy::Policy;

pub struct State {
    pub policy: Arc<ArcSwap<Policy>>,
    pub facts: Arc<RwLock<Facts>>,
    pub metrics: Arc<Metrics>,
    pub ttl: Duration,
    pub started: Instant,
    pub namespaces: Watch,
    pub classes: Watch,
    kinds: BTreeMap<&'static str, Watch>,
    watchlist: Mutex<Watchlist>,
    /// A kind that is switched on later does not take it back.
    has_been_ready: AtomicBool,
    /// A watch has moved on.
    pub advanced: Notify,
    /// Why the last round with the ledger did not finish.
    pub trouble: Mutex<Option<String>>,
}

impl State {
    pub fn new(policy: Arc<ArcSwap<Policy>>, facts: Arc<RwLock<Facts>>, metrics: Arc<Metrics>, ttl: Duration) -> State {
        let state = State {
            policy,
            facts,
            metrics,
            ttl,
            started: Instant::now(),
            namespaces: Watch::default(),
            classes: Watch::default(),
            kinds: KINDS.iter().map(|kind| (kind.name, Watch::default())).collect(),
            watchlist: Mutex::default(),
            has_been_ready: AtomicBool::new(false),
            advanced: Notify::new(),
            trouble: Mutex::new(Some("this replica has not listed the cluster's objects yet".into())),
        };
        state.follow_policy();
        state
    }

    pub fn watch_of(&self, kind: &str) -> &Watch {
        &self.kinds[kind]
    }

    /// Once the API server has answered for the Namespaces and for each kind, if only that there is no such kind.
    pub fn is_ready(&self) -> bool {
        let has_answer = |watch: &Watch| watch.status() != Status::Unlisted;
        let is_ready = self.has_been_ready.load(Ordering::Acquire)
            || (has_answer(&self.namespaces) && self.kinds.values().filter(|watch| watch.is_wanted()).all(has_answer));
        self.has_been_ready.fetch_or(is_ready, Ordering::AcqRel);
        is_ready
    }

    pub fn follow_policy(&self) {
        let mut watchlist = self.watchlist.lock();
        watchlist.set_policy(self.policy.load().families().kinds().map(|kind| kind.name.into()).collect());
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

    /// The wanted kinds whose floors the index has not reached, with those floors.
    pub fn behind(&self, ledger: &Ledger) -> Vec<(KindName, u64)> {
        let facts = self.facts.read();
        let is_wanted = |(kind, _): &(&str, u64)| self.kinds.get(kind).is_some_and(Watch::is_wanted);
        ledger.ahead_of(&facts.index).filter(is_wanted).map(|(kind, floor)| (kind.into(), floor)).collect()
    }

    pub fn catch_up(&self, kind: &str, floor: u64, is_stalled: bool) {
        let watch = self.watch_of(kind);
        watch.awaited_floor.store(floor, Ordering::Release);
        if is_stalled || matches!(watch.status(), Status::Missing | Status::Forbidden) {
            watch.reopen();
        }
    }

    /// Lists every judged kind again, since what its objects hold may have changed.
    pub fn read_objects_again(&self) {
        self.kinds.values().filter(|watch| watch.is_wanted()).for_each(Watch::relist);
    }

    /// After etcd has been restored, a watch from a resourceVersion of the lost future would stay silent.
    pub fn start_over(&self) {
        for (kind, watch) in self.kinds.iter().filter(|(_, watch)| watch.is_wanted()) {
            self.facts.write().index.rewind(kind);
            watch.awaited_floor.store(0, Ordering::Release);
        }
        self.read_objects_again();
        self.namespaces.relist();
        self.classes.relist();
    }
}
