//! The one task of a replica that drives the ledger's state machine against the API server.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::catching_up::{Lag, Remedy, Stall};
use super::store::{Store, Stored};
use super::watch::Status;
use super::{State, aside_if_heavy};
use crate::hosts::Facts;
use crate::hosts::ledger::{Ledger, Outcome, Planner, Request, Reservation, Witness};
use crate::model::ObjectId;
use crate::text::{self, Plain};
use crate::work;

/// How often a ledger with entries is tidied, and how often an empty one is looked at again.
const TIDY: Duration = Duration::from_millis(500);
const IDLE: Duration = Duration::from_secs(4);
const LOOK_UPS_AT_ONCE: usize = 32;
const LOOKING_UP: Duration = Duration::from_millis(250);
const AFTER_UNCONFIRMED: Duration = Duration::from_millis(20);
const AFTER_ERROR: Duration = Duration::from_millis(200);
/// The work of planning with one byte of the ledger.
const BYTE: usize = 30;

pub struct Waiter {
    pub request: Arc<Request>,
    pub reply: oneshot::Sender<Reply>,
}

pub struct Reply {
    pub outcome: Outcome,
    /// Those that the outcome rests on.
    pub facts: Arc<Facts>,
    /// For each kind whose objects the facts lack, why.
    pub unseen: Vec<String>,
}

/// What the replica knows at the start of a round.
struct Sight {
    facts: Arc<Facts>,
    lags: Vec<Lag>,
    unseen: Vec<String>,
}

pub struct Reserver {
    store: Store,
    state: Arc<State>,
    planner: Planner,
    queue: mpsc::Receiver<Waiter>,
    waiting: Vec<Waiter>,
    /// The ledger as last seen. Writing from it saves a read; if it is stale, the write fails.
    last_seen: Option<Stored>,
    last_version: u64,
    next_tidy: Instant,
    stall: Option<Stall>,
}

impl Reserver {
    pub fn new(store: Store, state: Arc<State>, queue: mpsc::Receiver<Waiter>) -> Self {
        let (planner, next_tidy) = (Planner::new(state.ttl), Instant::now());
        let (waiting, last_seen, last_version, stall) = Default::default();
        Reserver { store, state, planner, queue, waiting, last_seen, last_version, next_tidy, stall }
    }

    pub async fn run(mut self) {
        let _ = self.state.has_holds.subscribe().wait_for(|has_holds| *has_holds).await;
        while self.wait_for_work().await {
            if let Err(error) = self.round().await {
                let trouble = format!("the reservation ledger cannot be reached: {}", Plain(&error.to_string()));
                if self.state.trouble.lock().replace(trouble.clone()).as_ref() != Some(&trouble) {
                    tracing::warn!("{trouble}");
                }
                sleep(AFTER_ERROR).await;
            }
        }
    }

    /// Until a write is waiting, or it is time to tidy. `false` once no more can come.
    async fn wait_for_work(&mut self) -> bool {
        if self.waiting.is_empty() {
            match timeout_at(self.next_tidy, self.queue.recv()).await {
                Ok(None) => return false,
                Ok(Some(waiter)) => self.waiting.push(waiter),
                Err(_) => {}
            }
        }
        self.waiting.extend(std::iter::from_fn(|| self.queue.try_recv().ok()));
        self.waiting.retain(|waiter| !waiter.reply.is_closed());
        true
    }

    /// Whoever gets no answer in one round waits for the next.
    async fn round(&mut self) -> anyhow::Result<()> {
        let began = Instant::now();
        let (stored, is_fresh) = self.ledger_to_work_on().await?;
        self.state.follow_ledger(&stored.ledger);
        self.look_again_for_kinds_that_others_see(&stored.ledger);
        let sight = self.look(&stored.ledger);
        if !sight.lags.is_empty() {
            return self.catch_up(stored, &sight.lags).await;
        }
        self.stall = None;

        let batch: Vec<&Request> = self.waiting.iter().map(|waiter| &*waiter.request).collect();
        let confirmed = confirm_witnesses(&self.store, &batch, &sight.facts).await;
        let bytes = stored.ledger.bytes() + batch.iter().map(|request| request.reservation.bytes).sum::<usize>();
        let now = self.state.started.elapsed();
        let plan =
            aside_if_heavy(bytes * BYTE, || self.planner.plan(&stored.ledger, &sight.facts, &batch, &confirmed, now));

        let has_written = plan.write.is_some();
        let current = match plan.write {
            Some(next) => self.store.write(stored, next).await?,
            // With no write to prove it current, only a ledger that was just read may deny.
            None => is_fresh.then_some(stored),
        };
        let Some(current) = current else { return Ok(()) };
        self.remember(current);
        self.answer(plan.outcomes, &sight);

        if !self.waiting.is_empty() {
            sleep(AFTER_UNCONFIRMED).await;
        } else if has_written && !self.queue.is_empty() {
            // Without a pause, a busy replica would win every compare-and-swap.
            sleep(began.elapsed().mul_f64(2.0 * fastrand::f64()).min(TIDY)).await;
        }
        Ok(())
    }

    /// Also says whether it has just been read.
    async fn ledger_to_work_on(&mut self) -> anyhow::Result<(Stored, bool)> {
        let last_seen = self.last_seen.take();
        if Instant::now() < self.next_tidy {
            return Ok(match last_seen {
                Some(stored) => (stored, false),
                None => (self.read().await?, true),
            });
        }
        self.next_tidy = Instant::now() + TIDY;
        let stored = self.read().await?;
        self.look_up_expired(&stored.ledger).await;
        Ok((stored, true))
    }

    async fn read(&mut self) -> anyhow::Result<Stored> {
        let facts = &self.state.facts;
        let first_floors =
            || aside_if_heavy(facts.now().index.object_count() * work::LOOK_UP, || facts.now().index.newest());
        let stored = self.store.read(first_floors).await?;
        if stored.resource_version() < self.last_version {
            self.state.start_over();
        }
        self.last_version = stored.resource_version();
        Ok(stored)
    }

    fn look_again_for_kinds_that_others_see(&self, ledger: &Ledger) {
        let facts = self.state.facts.now();
        for (kind, watch) in self.state.wanted_kinds() {
            if matches!(watch.status(), Status::Missing | Status::Forbidden)
                && facts.index.cursor(kind) < ledger.floor(kind)
            {
                watch.reopen();
            }
        }
    }

    fn look(&self, ledger: &Ledger) -> Sight {
        // Before the facts, since a watch changes them first and then its status.
        let statuses: Vec<_> = self.state.wanted_kinds().map(|(kind, watch)| (kind, watch.status())).collect();
        let mut sight = Sight { facts: self.state.facts.now(), lags: Vec::new(), unseen: Vec::new() };
        for (kind, status) in statuses {
            let cursor = sight.facts.index.cursor(kind);
            let is_behind = cursor < ledger.floor(kind);
            match status {
                Status::Forbidden | Status::Failing => sight.unseen.push(status.why_unseen(kind)),
                Status::Undone => sight.lags.push(Lag { kind, cursor }),
                _ if is_behind => sight.lags.push(Lag { kind, cursor }),
                Status::Unlisted => sight.unseen.push(status.why_unseen(kind)),
                Status::Listed | Status::Missing => {}
            }
        }
        sight
    }

    async fn catch_up(&mut self, stored: Stored, lags: &[Lag]) -> anyhow::Result<()> {
        let trouble = format!("this replica's view of the {} is behind", text::plural(lags[0].kind));
        *self.state.trouble.lock() = Some(trouble);
        let open_watches = lags.iter().map(|lag| self.state.watch_of(lag.kind)).filter(|watch| watch.is_open());
        match self.stall.get_or_insert_with(|| Stall::new(lags)).remedy_for(lags) {
            Some(Remedy::CheckFloors) => return self.lower_floors(stored, lags).await,
            Some(Remedy::Reopen) => open_watches.for_each(|watch| watch.reopen()),
            Some(Remedy::List) => open_watches.for_each(|watch| watch.relist()),
            None => {}
        }
        self.last_seen = Some(stored);
        let _ = timeout(TIDY, self.state.advanced.notified()).await;
        Ok(())
    }

    /// Lowers each floor that is above the cluster's resourceVersion to its kind's last write, which every watch shows.
    /// That is asked after the ledger was read, so all that the floor stands for was stored by then.
    async fn lower_floors(&mut self, stored: Stored, lags: &[Lag]) -> anyhow::Result<()> {
        let mut ledger = stored.ledger.clone();
        for &Lag { kind, .. } in lags {
            if let Ok(Some(floor)) = self.store.floor_in_place_of(kind, ledger.floor(kind)).await {
                tracing::warn!("the ledger's floor for {kind} is above the cluster's resourceVersion, and is lowered");
                ledger.floors.insert(kind.into(), floor);
                self.state.watch_of(kind).relist();
            }
        }
        if ledger == stored.ledger {
            self.last_seen = Some(stored);
        } else if let Some(current) = self.store.write(stored, ledger).await? {
            self.remember(current);
        }
        Ok(())
    }

    fn answer(&mut self, outcomes: Vec<Option<Outcome>>, sight: &Sight) {
        for (waiter, outcome) in std::mem::take(&mut self.waiting).into_iter().zip(outcomes) {
            let Some(outcome) = outcome else {
                self.waiting.push(waiter);
                continue;
            };
            // A caller that has given up leaves a reservation that expires.
            let _ = waiter.reply.send(Reply { outcome, facts: sight.facts.clone(), unseen: sight.unseen.clone() });
        }
        let trouble = "this replica's view of the host's holders is behind";
        *self.state.trouble.lock() = (!self.waiting.is_empty()).then(|| trouble.into());
    }

    fn remember(&mut self, stored: Stored) {
        let pending = stored.ledger.pending.len();
        self.state.metrics.reservations_pending.set(pending as i64);
        self.next_tidy = if pending == 0 { Instant::now() + IDLE } else { self.next_tidy.min(Instant::now() + TIDY) };
        self.last_version = stored.resource_version();
        self.last_seen = Some(stored);
    }

    async fn look_up_expired(&mut self, ledger: &Ledger) {
        let now = self.state.started.elapsed();
        self.planner.observe(ledger, &self.state.facts.now().index, now);
        // One object can have many reservations.
        let mut by_object: BTreeMap<ObjectId, Vec<&Reservation>> = BTreeMap::new();
        for overdue in self.planner.overdue(ledger, now) {
            by_object.entry(overdue.claimant.id()).or_default().push(overdue);
        }
        let began = Instant::now();
        for objects in by_object.into_iter().collect::<Vec<_>>().chunks(LOOK_UPS_AT_ONCE) {
            let found = join_all(objects.iter().map(|(id, _)| self.store.look_up(*id))).await;
            // One that could not be looked up stays, and is tried at the next tidying.
            for ((_, reservations), found) in objects.iter().zip(found) {
                let Ok(resource_version) = found else { continue };
                reservations.iter().for_each(|one| self.planner.looked_up(one, resource_version));
            }
            // Those who wait get their answers, and the rest is looked up straight after.
            if began.elapsed() > LOOKING_UP && !(self.waiting.is_empty() && self.queue.is_empty()) {
                self.next_tidy = Instant::now();
                break;
            }
        }
    }
}

/// Those of the batch's witnesses that the API server has as the facts do.
async fn confirm_witnesses(store: &Store, batch: &[&Request], facts: &Facts) -> Vec<Witness> {
    let mut witnesses: Vec<Witness> =
        aside_if_heavy(0, || batch.iter().filter_map(|one| one.witnesses(facts)).flatten().collect());
    witnesses.sort_unstable();
    witnesses.dedup();
    let mut found = join_all(witnesses.iter().map(|witness| store.look_up(witness.id()))).await.into_iter();
    witnesses.retain(|witness| matches!(found.next(), Some(Ok(Some(version))) if version == witness.resource_version));
    witnesses
}
