//! Lists a resource and then watches it, for ever, missing nothing.
//!
//! kube's `watcher` hides the resourceVersions of lists and bookmarks, which the ledger's cursors are.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

use anyhow::{Context, bail};
use futures_util::{AsyncBufReadExt, StreamExt};
use kube::Client;
use kube::api::WatchParams;
use tokio::sync::{Notify, watch};
use tokio::time::{sleep, timeout};

use super::listing::{self, Depth, Listed};
use crate::admission::LARGE;
use crate::json::{Budget, Json, Scanner};
use crate::metrics::WatchMetrics;
use crate::model::Metadata;

/// The server ends each watch after this, so one that has gone silent is noticed soon after.
const WATCH_SECONDS: u32 = 60;
const SILENCE: Duration = Duration::from_secs(WATCH_SECONDS as u64 + 10);
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
/// Between looks for a resource that is not there. A write of its kind, to any replica, makes this one look at once.
const WHILE_UNAVAILABLE: Duration = Duration::from_secs(10);

pub enum Event {
    Stored,
    Deleted,
    /// Only the resourceVersion has moved.
    Bookmark,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Status {
    #[default]
    Unlisted,
    /// It has been listed. The watch may have broken off since.
    Listed,
    /// The cluster serves no version of it.
    Missing,
    Forbidden,
}

/// A local copy of some of a resource.
pub trait Mirror: Send + Sync {
    fn begin_list(&mut self);
    fn listed(&mut self, object: &Json);
    fn finish_list(&mut self, resource_version: u64);
    fn changed(&mut self, event: Event, object: &Json, resource_version: u64);
    /// The list was refused. `floor` is what was awaited before that list was asked for.
    fn unavailable(&mut self, _: Status, _floor: u64) {}
    fn watching(&self, _is_up: bool) {}
}

/// What other tasks know of a watch, and how they steer it.
#[derive(Default)]
pub struct Watch {
    status: watch::Sender<Status>,
    wanted: watch::Sender<bool>,
    signal: Notify,
    wants_list: AtomicBool,
    /// The resourceVersion that the ledger is waiting for.
    pub awaited_floor: AtomicU64,
}

impl Watch {
    pub fn status(&self) -> Status {
        *self.status.borrow()
    }

    pub fn reset(&self) {
        self.status.send_replace(Status::Unlisted);
    }

    pub async fn until_answered(&self) {
        let _ = self.status.subscribe().wait_for(|status| *status != Status::Unlisted).await;
    }

    pub async fn look_until_listed(&self) {
        let mut status = self.status.subscribe();
        while *status.borrow_and_update() != Status::Listed {
            if self.status() != Status::Unlisted {
                self.reopen();
            }
            let _ = status.changed().await;
        }
    }

    pub fn is_wanted(&self) -> bool {
        *self.wanted.borrow()
    }

    pub fn set_wanted(&self, is_wanted: bool) {
        self.wanted.send_if_modified(|wanted| std::mem::replace(wanted, is_wanted) != is_wanted);
    }

    pub async fn until_wanted_is(&self, is_wanted: bool) {
        let _ = self.wanted.subscribe().wait_for(|wanted| *wanted == is_wanted).await;
    }

    /// Opens the watch anew, or looks again for a resource that was not there.
    pub fn reopen(&self) {
        self.signal.notify_one();
    }

    pub fn relist(&self) {
        self.wants_list.store(true, Ordering::Release);
        self.signal.notify_one();
    }
}

pub struct Follower<'a, M> {
    pub client: Client,
    /// One for each version. The first that is served is used.
    pub urls: Vec<String>,
    pub depth: Depth,
    /// The replica can do without it, so a 403 or a 404 is an answer and no error.
    pub is_optional: bool,
    pub watch: &'a Watch,
    pub metrics: WatchMetrics,
    pub mirror: M,
    /// Told when the status has changed.
    pub advanced: &'a Notify,
}

/// Where to watch from.
struct Position {
    url: String,
    resource_version: u64,
}

impl<M: Mirror> Follower<'_, M> {
    pub async fn run(mut self) {
        let (mut position, mut pause, mut is_checked) = (None, FIRST_PAUSE, true);
        loop {
            if self.watch.wants_list.swap(false, Ordering::AcqRel) {
                position = None;
            }
            let is_check = position.is_some() && !is_checked;
            let result = match &mut position {
                None => self.list().await.map(|listed| position = listed),
                Some(_) if is_check => self.check_for_restore(&mut position).await,
                Some(_) => self.watch(&mut position).await,
            };
            is_checked = result.is_ok();
            let Err(error) = result else {
                pause = if is_check { pause } else { FIRST_PAUSE };
                continue;
            };
            self.set_up(false);
            if pause < LONGEST_PAUSE {
                tracing::warn!("cannot follow {}, and will keep trying: {error:#}", self.urls[0]);
            }
            sleep(pause.mul_f64(0.5 + fastrand::f64() / 2.0)).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    fn set_up(&self, is_up: bool) {
        self.metrics.up.set(is_up.into());
        self.mirror.watching(is_up);
    }

    fn set_status(&self, status: Status) -> Status {
        self.metrics.forbidden.set((status == Status::Forbidden).into());
        let before = self.watch.status.send_replace(status);
        self.advanced.notify_one();
        before
    }

    /// `None`, after a wait, if the resource is not to be had.
    async fn list(&mut self) -> anyhow::Result<Option<Position>> {
        let floor = self.watch.awaited_floor.load(Ordering::Acquire);
        let mut status = Status::Missing;
        for url in &self.urls {
            // A list that is refused must leave what is known as it is.
            let mut has_begun = false;
            let listed = listing::list(&self.client, url, self.depth, |listed| {
                if !std::mem::replace(&mut has_begun, true) {
                    self.mirror.begin_list();
                }
                let Listed::Item(text) = listed else { return };
                aside_if_large(text, || match Json::parse_within(text, Budget::STORED) {
                    Ok(object) => self.mirror.listed(&object),
                    Err(error) => tracing::warn!("an item of {url} cannot be read, and is passed over: {error}"),
                });
            });
            match listed.await {
                Ok(resource_version) => {
                    self.mirror.finish_list(resource_version);
                    self.metrics.lists.inc();
                    self.set_status(Status::Listed);
                    return Ok(Some(Position { url: url.clone(), resource_version }));
                }
                Err(error) => match listing::refusal(&error).filter(|_| self.is_optional) {
                    Some(404) => {}
                    Some(403) => status = Status::Forbidden,
                    _ => return Err(error),
                },
            }
        }
        self.set_up(false);
        self.mirror.unavailable(status, floor);
        match (self.set_status(status), status) {
            (before, _) if before == status => {}
            (_, Status::Forbidden) => tracing::warn!("RBAC forbids listing {}; going on without it", self.urls[0]),
            _ => tracing::info!("the cluster does not serve {}; waiting for its CRD", self.urls[0]),
        }
        sleep(FIRST_PAUSE).await;
        let _ = timeout(WHILE_UNAVAILABLE, self.watch.signal.notified()).await;
        Ok(None)
    }

    /// The API server has been away, and may be back with an older etcd. A watch from its future would stay silent.
    async fn check_for_restore(&self, position: &mut Option<Position>) -> anyhow::Result<()> {
        let Some(Position { url, resource_version }) = position else { return Ok(()) };
        match listing::current_version(&self.client, url).await {
            Ok(current) if current >= *resource_version => {}
            Err(error) if !matches!(listing::refusal(&error), Some(403 | 404)) => return Err(error),
            _ => *position = None,
        }
        Ok(())
    }

    /// Leaves `position` at `None` where only a list can go on.
    async fn watch(&mut self, position: &mut Option<Position>) -> anyhow::Result<()> {
        let Some(Position { url, resource_version: reached }) = position else { return Ok(()) };
        let (params, from) = (WatchParams::default().timeout(WATCH_SECONDS), reached.to_string());
        let request = match self.depth {
            Depth::Whole => kube::core::Request::new(&*url).watch(&params, &from)?,
            Depth::Metadata => kube::core::Request::new(&*url).watch_metadata(&params, &from)?,
        };
        let opened = tokio::time::Instant::now();
        let stream = match self.attend(self.client.request_stream(request)).await? {
            None => return Ok(()),
            // The position is too old, or the resource has gone.
            Some(Err(kube::Error::Api(status)))
                if status.code == 410 || (self.is_optional && matches!(status.code, 403 | 404)) =>
            {
                *position = None;
                tokio::time::sleep_until(opened + FIRST_PAUSE).await;
                return Ok(());
            }
            Some(stream) => stream?,
        };
        self.set_up(true);
        let mut lines = std::pin::pin!(stream.lines());
        while let Some(Some(line)) = self.attend(lines.next()).await? {
            let line = line?;
            match aside_if_large(&line, || self.apply(&line)) {
                Ok(resource_version) => *reached = resource_version,
                // Usually a 410. Whatever it is, a list recovers from it.
                Err(error) => {
                    *position = None;
                    return Err(error);
                }
            }
        }
        // A server that ends each watch at once must not be asked in a tight loop.
        tokio::time::sleep_until(opened + FIRST_PAUSE).await;
        Ok(())
    }

    /// Returns the event's resourceVersion.
    fn apply(&mut self, event: &str) -> anyhow::Result<u64> {
        let (mut kind, mut object, mut budget) = (Json::Null, Json::Null, Budget::STORED);
        Scanner::new(event).members(|scanner, key| match &*key {
            "type" => scanner.value(&mut budget).map(|json| kind = json),
            "object" => scanner.value(&mut budget).map(|json| object = json),
            _ => scanner.skip(),
        })?;
        let event = match kind.text() {
            "ADDED" | "MODIFIED" => Event::Stored,
            "DELETED" => Event::Deleted,
            "BOOKMARK" => Event::Bookmark,
            _ => bail!("the watch ended: {}", object.get("message").text()),
        };
        let resource_version =
            Metadata::of(&object).get("resourceVersion").text().parse().context("an event's resourceVersion")?;
        self.mirror.changed(event, &object, resource_version);
        Ok(resource_version)
    }

    /// Awaits `step`, unless the watch is interrupted or stays silent.
    async fn attend<T>(&self, step: impl Future<Output = T>) -> anyhow::Result<Option<T>> {
        tokio::select! {
            result = timeout(SILENCE, step) => Ok(Some(result.context("the watch went silent")?)),
            () = self.watch.signal.notified() => Ok(None),
        }
    }
}

/// Calls are served by the same threads.
fn aside_if_large<T>(text: &str, work: impl FnOnce() -> T) -> T {
    if text.len() < LARGE { work() } else { tokio::task::block_in_place(work) }
}
