//! The one task of a replica that drives the ledger's state machine against the API server.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::State;
use super::store::{Store, Stored};
use crate::hosts::ledger::{Keeper, Outcome, Request};
use crate::text::Plain;

/// How often a ledger with entries is tidied, and how often an empty one is looked at again.
const TIDY: Duration = Duration::from_millis(500);
const IDLE: Duration = Duration::from_secs(4);
const LOOK_UPS_AT_ONCE: usize = 32;
const AFTER_ERROR: Duration = Duration::from_millis(200);
/// A watch that is behind the floor and has not moved for this long is opened anew.
const STALLED: Duration = Duration::from_secs(2);

type Waiter = (Request, oneshot::Sender<Outcome>);

enum Round {
    /// Everyone has an answer.
    Done {
        wrote: bool,
    },
    Again,
    Behind,
}

pub struct Reserver {
    store: Store,
    state: Arc<State>,
    keeper: Keeper,
    /// The ledger as last seen. Writing from it saves a read; if it is stale, the write fails.
    last_seen: Option<Stored>,
    last_version: u64,
    next_tidy: Instant,
}

impl Reserver {
    pub fn new(store: Store, state: Arc<State>) -> Self {
        Reserver {
            store,
            keeper: Keeper::new(state.ttl),
            state,
            last_seen: None,
            last_version: 0,
            next_tidy: Instant::now(),
        }
    }

    pub async fn run(mut self, mut queue: mpsc::Receiver<Waiter>) {
        while !self.state.ingresses_listed.load(Ordering::Acquire) {
            self.state.advanced.notified().await;
        }
        let mut waiting: Vec<Waiter> = Vec::new();
        loop {
            if waiting.is_empty()
                && let Ok(waiter) = timeout_at(self.next_tidy, queue.recv()).await
            {
                let Some(waiter) = waiter else { return };
                waiting.push(waiter);
            }
            waiting.extend(std::iter::from_fn(|| queue.try_recv().ok()));
            waiting.retain(|(_, reply)| !reply.is_closed());
            let began = Instant::now();
            match self.round(&mut waiting).await {
                Ok(Round::Done { wrote }) => {
                    *self.state.trouble.lock() = None;
                    // Without a pause, a busy replica would win every compare-and-swap.
                    if wrote && !queue.is_empty() {
                        sleep(began.elapsed().mul_f64(2.0 * fastrand::f64()).min(TIDY)).await;
                    }
                }
                Ok(Round::Again) => {}
                Ok(Round::Behind) => {
                    *self.state.trouble.lock() = Some("this replica's view of the Ingresses is behind".into());
                    if timeout(STALLED, self.state.advanced.notified()).await.is_err() {
                        self.state.interrupt.rewatch();
                    }
                }
                Err(error) => {
                    let trouble = format!("the reservation ledger cannot be reached: {}", Plain(&error.to_string()));
                    if self.state.trouble.lock().replace(trouble.clone()).as_ref() != Some(&trouble) {
                        tracing::warn!("{trouble}");
                    }
                    sleep(AFTER_ERROR).await;
                }
            }
        }
    }

    async fn round(&mut self, waiting: &mut Vec<Waiter>) -> anyhow::Result<Round> {
        let is_tidy_due = Instant::now() >= self.next_tidy;
        if is_tidy_due {
            self.next_tidy = Instant::now() + TIDY;
        }
        let (stored, is_fresh) = match self.last_seen.take().filter(|_| !is_tidy_due) {
            Some(stored) => (stored, false),
            None => (self.read().await?, true),
        };
        if is_tidy_due {
            self.look_up_expired(&stored).await;
        }
        let batch: Vec<&Request> = waiting.iter().map(|(request, _)| request).collect();
        let plan = self.keeper.plan(&stored.ledger, &self.state.facts.read(), &batch, self.state.started.elapsed());
        let Some(plan) = plan else {
            self.last_seen = Some(stored);
            return Ok(Round::Behind);
        };
        let wrote = plan.write.is_some();
        let current = match plan.write {
            Some(next) => self.store.write(stored, next).await?,
            // With no write to prove it current, only a ledger that was just read may deny.
            None => is_fresh.then_some(stored),
        };
        let Some(current) = current else { return Ok(Round::Again) };
        for ((_, reply), outcome) in waiting.drain(..).zip(plan.outcomes) {
            // A caller that has given up leaves an entry that expires.
            let _ = reply.send(outcome);
        }
        self.remember(current);
        Ok(Round::Done { wrote })
    }

    async fn read(&mut self) -> anyhow::Result<Stored> {
        let stored = self.store.read(|| self.state.facts.read().index.newest()).await?;
        if stored.resource_version() < self.last_version {
            tracing::warn!("resourceVersions have gone back, as after a restore of etcd; listing again");
            self.state.facts.write().index.cursor = 0;
            self.state.interrupt.relist();
        }
        self.last_version = stored.resource_version();
        Ok(stored)
    }

    fn remember(&mut self, stored: Stored) {
        let pending = stored.ledger.pending.len();
        self.state.metrics.reservations_pending.set(pending as i64);
        self.next_tidy = if pending == 0 { Instant::now() + IDLE } else { self.next_tidy.min(Instant::now() + TIDY) };
        self.last_version = stored.resource_version();
        self.last_seen = Some(stored);
    }

    async fn look_up_expired(&mut self, stored: &Stored) {
        let now = self.state.started.elapsed();
        self.keeper.observe(&stored.ledger, &self.state.facts.read().index, now);
        let mut expired = self.keeper.expired(&stored.ledger, now);
        expired.truncate(LOOK_UPS_AT_ONCE);
        let found = join_all(expired.iter().map(|entry| self.store.look_up(&entry.holder))).await;
        // One that could not be looked up stays, and is tried at the next tidying.
        for (entry, resource_version) in
            expired.iter().zip(found).filter_map(|(entry, found)| Some((entry, found.ok()?)))
        {
            self.keeper.looked_up(entry, resource_version);
        }
    }
}
