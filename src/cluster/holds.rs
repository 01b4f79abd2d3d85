//! Ends the holds that have lapsed, and exchanges the others with the other replicas. No write waits for this.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};

use super::slot::Slot;
use super::{Options, State, aside_if_heavy};
use crate::hosts::{Facts, SavedHolds};
use crate::policy::Policy;
use crate::text::Plain;

/// In the ConfigMap.
pub const HOLDS_KEY: &str = "holds";
const TICK: Duration = Duration::from_millis(500);
/// Another replica has saved a hold within this time, if its watch is not behind.
const SAVED_WITHIN: Duration = Duration::from_millis(1500);
const AT_LEAST_EVERY: Duration = Duration::from_secs(30);
const AFTER_ERROR: Duration = Duration::from_secs(2);
/// Going through more takes too long for a thread that serves connections.
const MANY_BYTES: usize = 32 * 1024;
/// The work of reading or writing one byte of them.
const BYTE: usize = 30;

/// The name of their ConfigMap, after that of the ledger.
fn name_beside(ledger: &str) -> String {
    format!("{}-holds", ledger.strip_suffix("-reservations").unwrap_or(ledger))
}

pub struct HoldSaver {
    slot: Slot,
    state: Arc<State>,
    is_in_use: AtomicBool,
}

impl HoldSaver {
    pub fn new(options: &Options, state: Arc<State>) -> HoldSaver {
        HoldSaver { slot: Slot::new(options, name_beside(&options.ledger)), state, is_in_use: false.into() }
    }

    pub async fn run(self: Arc<Self>) {
        self.start().await;
        let (mut policy, mut saved, mut began, mut has_failed) = (Weak::new(), None, Instant::now(), false);
        loop {
            let _ = timeout(TICK, self.state.holds_added.notified()).await;
            self.review(&mut policy).await;
            let holds = self.state.facts.now().holds.clone();
            self.state.metrics.holds.set(holds.count_in_force() as i64);
            // A list shows nothing of an object that came and went while the watch was broken.
            let may_lack_some = began < *self.state.last_list.lock() + SAVED_WITHIN;
            if saved == Some(holds.edition()) && !may_lack_some && began.elapsed() < AT_LEAST_EVERY {
                continue;
            }
            began = Instant::now();
            let result = self.exchange().await;
            if let Err(error) = &result {
                self.state.metrics.hold_failures.inc();
                if !has_failed {
                    let (name, error) = (&self.slot.name, error.to_string());
                    tracing::warn!("holds cannot be saved in {name}, so a restart may lose them: {}", Plain(&error));
                }
            }
            (has_failed, saved) = (result.is_err(), result.ok().flatten());
            // The more there is to write, the less often.
            sleep(if has_failed { AFTER_ERROR } else { Duration::from_millis(50 + holds.bytes() as u64 / 1024) }).await;
        }
    }

    /// The first list lacks what was deleted just before it, and only the other replicas have seen that.
    async fn start(&self) {
        self.state.until_listed().await;
        if self.state.policy.load().holds_hosts() {
            sleep(SAVED_WITHIN).await;
            let _ = self.exchange().await;
        }
        self.state.has_holds.send_replace(true);
    }

    /// `reviewed` is the policy of the last review.
    async fn review(&self, reviewed: &mut Weak<Policy>) {
        let (policy, facts) = (self.state.policy.load_full(), self.state.facts.now());
        let is_new = !reviewed.ptr_eq(&Arc::downgrade(&policy));
        *reviewed = Arc::downgrade(&policy);
        let (terms, bytes) = (policy.terms_of_holds((self.state.clock)()), facts.holds.bytes());
        if is_new || facts.has_lapsed_holds(terms) {
            self.state.change(bytes > MANY_BYTES, |facts| facts.review_holds(terms)).await;
        }
    }

    /// Takes in the saved holds, and saves all. Returns their edition, or `None` if another replica wrote first.
    pub async fn exchange(&self) -> anyhow::Result<Option<(u64, i64)>> {
        let policy = self.state.policy.load_full();
        // Once holds are switched off, one more exchange empties what is saved.
        if !policy.holds_hosts() && !self.is_in_use.load(Ordering::Relaxed) {
            return Ok(Some(self.state.facts.now().holds.edition()));
        }
        self.is_in_use.store(policy.holds_hosts(), Ordering::Relaxed);
        let mut config_map = self.slot.read().await?;
        let text = config_map.data.get_or_insert_default().entry(HOLDS_KEY.into()).or_default();
        let theirs = aside_if_heavy(text.len() * BYTE, || SavedHolds::from_text(text))?;
        let take_in =
            |facts: &mut Facts| _ = facts.add_holds(&theirs.holds, policy.terms_of_holds((self.state.clock)()));
        self.state.change(text.len() > MANY_BYTES, take_in).await;

        let holds = self.state.facts.now().holds.clone();
        let ours = holds.to_saved();
        if ours == theirs {
            return Ok(Some(holds.edition()));
        }
        *text = aside_if_heavy(holds.bytes() * BYTE, || ours.to_text());
        Ok(self.slot.write(config_map).await?.map(|_| holds.edition()))
    }
}
