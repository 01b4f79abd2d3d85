//! Lists a resource and then watches it, for ever, missing nothing.
//!
//! kube's `watcher` hides the resourceVersions of lists and bookmarks, which the ledger's cursors are.

mod lists;
mod watches;

use std::time::Duration;

use kube::Client;
use tokio::time::{sleep, timeout};

use super::State;
use super::listing::Depth;
use super::watch::{Status, Watch};
use crate::admission::LARGE;
use crate::hosts::Facts;
use crate::json::Json;
use crate::metrics::WatchMetrics;
use crate::work;

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
/// Between looks for a resource that is not there. A write of its kind, to any replica, makes this one look at once.
const WHILE_UNAVAILABLE: Duration = Duration::from_secs(10);

/// A change of more takes too long for a thread that serves connections.
pub const MANY_ITEMS: usize = 100;

/// How one resource shows in the facts.
pub trait Mirror: Send + Sync {
    /// What is kept of one object.
    type Item: Send + Sync;

    /// One that is not kept is as good as deleted.
    fn keeps(&self, _object: &Json) -> bool {
        true
    }

    /// `text` is what `object` was read from.
    fn read(&self, object: &Json, text: &str) -> Self::Item;
    /// Whether storing or deleting it is too much for a thread that serves connections.
    fn is_heavy(&self, _: &Self::Item) -> bool {
        false
    }

    /// Whether the policy judges objects of this resource.
    fn is_judged(&self) -> bool {
        false
    }

    fn replace(&self, facts: &mut Facts, listed: Vec<Self::Item>, resource_version: u64);
    fn apply(&self, facts: &mut Facts, event: Event<Self::Item>, resource_version: u64);
    /// Takes an item that was read again, if the facts have that very version of its object.
    fn refresh(&self, _: &mut Facts, _: Self::Item) {}
    /// The API server has refused to list it.
    fn refused(&self, _: &mut Facts, _: Status) {}
}

pub enum Event<Item> {
    Stored(Item),
    Deleted(Item),
    /// Only the resourceVersion has moved.
    Bookmark,
}

pub struct Follower<'a, M> {
    pub client: Client,
    pub state: &'a State,
    /// One for each version. The first that is served is used.
    pub urls: Vec<String>,
    pub depth: Depth,
    /// The replica can do without it, so a 403 or a 404 is an answer and no error.
    pub is_optional: bool,
    pub watch: &'a Watch,
    pub metrics: WatchMetrics,
    pub mirror: M,
}

/// Where to watch from.
#[derive(Clone, Copy)]
struct Position<'a> {
    url: &'a str,
    resource_version: u64,
}

impl<M: Mirror> Follower<'_, M> {
    pub async fn run(self) {
        loop {
            // This list meets the requests so far.
            self.watch.take_list_request();
            let rereads = self.watch.reread_requests();
            let Some(position) = self.list().await else {
                sleep(FIRST_PAUSE).await;
                let _ = timeout(WHILE_UNAVAILABLE, self.watch.until_interrupted()).await;
                continue;
            };
            tokio::select! {
                biased;
                () = self.watch_from(position) => {}
                () = self.reread_on_request(position.url, rereads) => {}
            }
            self.set_open(false);
        }
    }

    fn set_open(&self, is_open: bool) {
        self.watch.set_open(is_open);
        self.metrics.opened(is_open);
    }

    /// Returns the one before.
    fn set_status(&self, status: Status) -> Status {
        self.metrics.forbidden.set((status == Status::Forbidden).into());
        self.metrics
            .unavailable
            .set((matches!(status, Status::Forbidden | Status::Failing) && self.mirror.is_judged()).into());
        let before = self.watch.set_status(status);
        self.state.advanced.notify_one();
        before
    }

    /// Waits before the next try, and longer each time.
    async fn pause_after(&self, error: &anyhow::Error, pause: &mut Duration) {
        if *pause < LONGEST_PAUSE {
            tracing::warn!("cannot follow {}, and will keep trying: {error:#}", self.urls[0]);
        }
        sleep(pause.mul_f64(0.5 + fastrand::f64() / 2.0)).await;
        *pause = LONGEST_PAUSE.min(*pause * 2);
    }
}

/// Runs `parse` on JSON from the API server.
fn read_aside_if_heavy<T>(text: &str, parse: impl Fn(&str) -> T) -> T {
    let light = if text.len() < LARGE { work::if_light(|| parse(text)) } else { None };
    light.unwrap_or_else(|| tokio::task::block_in_place(|| parse(text)))
}
