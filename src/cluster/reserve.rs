//! The one task of a replica that drives the ledger's state machine against the API server.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::State;
use super::store::{Store, Stored};
use crate::admission::LARGE;
use crate::hosts::ObjectId;
use crate::hosts::ledger::{Outcome, Planner, Request, Reservation, Witness};
use crate::model::KindName;
use crate::text::{self, Plain};

/// How often a ledger with entries is tidied, and how often an empty one is looked at again.
const TIDY: Duration = Duration::from_millis(500);
const IDLE: Duration = Duration::from_secs(4);
const LOOK_UPS_AT_ONCE: usize = 32;
const LOOKING_UP: Duration = Duration::from_millis(250);
const AFTER_UNCONFIRMED: Duration = Duration::from_millis(20);
const AFTER_ERROR: Duration = Duration::from_millis(200);
/// A watch that has been behind the floor for this long, and has not moved, is opened anew.
const STALLED: Duration = Duration::from_secs(2);

type Waiter = (Request, oneshot::Sender<Outcome>);

enum Round {
    /// Everyone has an answer.
    Done { wrote: bool },
    /// The ledger had changed.
    Again,
    /// The index has not seen enough of these kinds, each with its floor.
    Behind(Vec<(KindName, u64)>),
    /// Some requests rest on an object that has changed, and wait for the index to show that.
    Unconfirmed,
}

pub struct Reserver {
    store: Store,
    state: Arc<State>,
    planner: Planner,
    /// The ledger as last seen. Writing from it saves a read; if it is stale, the write fails.
    last_seen: Option<Stored>,
    last_version: u64,
    next_tidy: Instant,
    /// Since when the index has been stuck behind a floor, and at which cursor.
    behind_since: Option<(Instant, u64)>,
}

impl Reserver {
    pub fn new(store: Store, state: Arc<State>) -> Self {
        Reserver {
            store,
            planner: Planner::new(state.ttl),
            state,
            last_seen: None,
            last_version: 0,
            next_tidy: Instant::now(),
            behind_since: None,
        }
    }

    pub async fn run(mut self, mut queue: mpsc::Receiver<Waiter>) {
        while !self.state.is_ready() {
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
            match self.round(&mut waiting, &queue).await {
                Ok(Round::Done { wrote }) => {
                    *self.state.trouble.lock() = None;
                    // Without a pause, a busy replica would win every compare-and-swap.
                    if wrote && !queue.is_empty() {
                        sleep(began.elapsed().mul_f64(2.0 * fastrand::f64()).min(TIDY)).await;
                    }
                }
                Ok(Round::Again) => {}
                Ok(Round::Behind(kinds)) => self.wait_for_watches(&kinds).await,
                Ok(Round::Unconfirmed) => {
                    *self.state.trouble.lock() = Some("this replica's view of the host's holders is behind".into());
                    sleep(AFTER_UNCONFIRMED).await;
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

    async fn round(&mut self, waiting: &mut Vec<Waiter>, queue: &mpsc::Receiver<Waiter>) -> anyhow::Result<Round> {
        let is_tidy_due = Instant::now() >= self.next_tidy;
        if is_tidy_due {
            self.next_tidy = Instant::now() + TIDY;
        }
        let (stored, is_fresh) = match self.last_seen.take().filter(|_| !is_tidy_due) {
            Some(stored) => (stored, false),
            None => (self.read().await?, true),
        };
        if is_tidy_due {
            self.look_up_expired(&stored, || !waiting.is_empty() || !queue.is_empty()).await;
        }
        self.state.follow_ledger(&stored.ledger);
        let behind = self.state.behind(&stored.ledger);
        if !behind.is_empty() {
            self.last_seen = Some(stored);
            return Ok(Round::Behind(behind));
        }
        self.behind_since = None;
        let batch: Vec<&Request> = waiting.iter().map(|(request, _)| request).collect();
        let confirmed = self.confirmed_witnesses(&batch).await;
        let bytes = stored.ledger.bytes() + batch.iter().map(|request| request.reservation.bytes).sum::<usize>();
        let now = self.state.started.elapsed();
        let mut plan = || self.planner.plan(&stored.ledger, &self.state.facts.read(), &batch, &confirmed, now);
        let plan = if bytes < LARGE { plan() } else { tokio::task::block_in_place(plan) };
        let wrote = plan.write.is_some();
        let current = match plan.write {
            Some(next) => self.store.write(stored, next).await?,
            // With no write to prove it current, only a ledger that was just read may deny.
            None => is_fresh.then_some(stored),
        };
        let Some(current) = current else { return Ok(Round::Again) };
        for (waiter, outcome) in std::mem::take(waiting).into_iter().zip(plan.outcomes) {
            match outcome {
                Outcome::Unconfirmed => waiting.push(waiter),
                // A caller that has given up leaves a reservation that expires.
                outcome => _ = waiter.1.send(outcome),
            }
        }
        self.remember(current);
        Ok(if waiting.is_empty() { Round::Done { wrote } } else { Round::Unconfirmed })
    }

    async fn confirmed_witnesses(&self, batch: &[&Request]) -> Vec<Witness> {
        let mut witnesses: Vec<Witness> = {
            let facts = self.state.facts.read();
            batch.iter().flat_map(|request| request.witnesses(&facts)).collect()
        };
        witnesses.sort_unstable();
        witnesses.dedup();
        let found = join_all(witnesses.iter().map(|witness| self.store.look_up(witness.id()))).await;
        let is_current = |(witness, found): &(Witness, anyhow::Result<_>)| matches!(found, Ok(Some(version)) if *version == witness.resource_version);
        witnesses.into_iter().zip(found).filter(is_current).map(|(witness, _)| witness).collect()
    }

    async fn wait_for_watches(&mut self, kinds: &[(KindName, u64)]) {
        let (first, _) = &kinds[0];
        *self.state.trouble.lock() = Some(format!("this replica's view of the {} is behind", text::plural(first)));
        let cursor = self.state.facts.read().index.cursor(first);
        let since = self.behind_since.filter(|(_, then)| *then == cursor).map_or(Instant::now(), |(since, _)| since);
        let is_stalled = since.elapsed() >= STALLED;
        self.behind_since = (!is_stalled).then_some((since, cursor));
        for (kind, floor) in kinds {
            self.state.catch_up(kind, *floor, is_stalled);
        }
        let _ = timeout(TIDY, self.state.advanced.notified()).await;
    }

    async fn read(&mut self) -> anyhow::Result<Stored> {
        let stored = self.store.read(|| self.state.facts.read().index.newest()).await?;
        if stored.resource_version() < self.last_version {
            tracing::warn!("resourceVersions have gone back, as after a restore of etcd; listing again");
            self.state.start_over();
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

    async fn look_up_expired(&mut self, stored: &Stored, is_anyone_waiting: impl Fn() -> bool) {
        let now = self.state.started.elapsed();
        self.planner.observe(&stored.ledger, &self.state.facts.read().index, now);
        let overdue = self.planner.overdue(&stored.ledger, now);
        // One object can have many reservations.
        let mut by_object: BTreeMap<ObjectId, Vec<&Reservation>> = BTreeMap::new();
        overdue.iter().for_each(|one| by_object.entry((&one.claimant).into()).or_default().push(one));
        let (store, began) = (&self.store, Instant::now());
        for objects in by_object.into_iter().collect::<Vec<_>>().chunks(LOOK_UPS_AT_ONCE) {
            let found = join_all(objects.iter().map(|(id, _)| store.look_up(*id))).await;
            // One that could not be looked up stays, and is tried at the next tidying.
            for ((_, reservations), found) in objects.iter().zip(found) {
                let Ok(resource_version) = found else { continue };
                reservations.iter().for_each(|one| self.planner.looked_up(one, resource_version));
            }
            // Those who wait get their answers, and the rest is looked up straight after.
            if began.elapsed() > LOOKING_UP && is_anyone_waiting() {
                self.next_tidy = Instant::now();
                break;
            }
        }
    }
}
