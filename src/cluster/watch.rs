//! Lists a resource and then watches it, for ever, missing nothing.
//!
//! kube's `watcher` hides the resourceVersions of lists and bookmarks, which the ledger's cursor is.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, bail};
use futures_util::{AsyncBufReadExt, StreamExt};
use kube::Client;
use kube::api::{ListParams, WatchParams};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use crate::json::{Budget, Json, Scanner};

/// The buffers for one page are most of what a list adds to peak memory.
const PAGE: u32 = 500;
const PAGE_TIMEOUT: Duration = Duration::from_secs(60);
/// The server ends each watch after this, so one that has gone silent is noticed soon after.
const WATCH_SECONDS: u32 = 60;
const SILENCE: Duration = Duration::from_secs(WATCH_SECONDS as u64 + 10);
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

pub enum Change {
    Stored,
    Deleted,
    /// Only the resourceVersion has moved.
    Bookmark,
}

/// A local copy of some of a resource.
pub trait Mirror: Send + Sync {
    const PATH: &str;
    const METADATA_ONLY: bool;

    fn begin_list(&mut self);
    fn listed(&mut self, object: &Json);
    fn finish_list(&mut self, resource_version: u64);
    fn changed(&mut self, change: Change, object: &Json, resource_version: u64);
    fn watching(&self, _is_up: bool) {}
    fn interrupt(&self) -> Option<&Interrupt> {
        None
    }
}

/// Lets another task restart a watch that it has reason to doubt.
#[derive(Default)]
pub struct Interrupt {
    signal: Notify,
    wants_list: AtomicBool,
}

impl Interrupt {
    pub fn rewatch(&self) {
        self.signal.notify_one();
    }

    pub fn relist(&self) {
        self.wants_list.store(true, Ordering::Release);
        self.signal.notify_one();
    }
}

pub async fn follow<M: Mirror>(client: Client, mut mirror: M) {
    // Where to watch from. `None` calls for a list.
    let mut position = None;
    let mut pause = FIRST_PAUSE;
    loop {
        let result = match position {
            None => list(&client, &mut mirror).await.map(|listed| position = Some(listed)),
            Some(from) => watch(&client, &mut mirror, from, &mut position).await,
        };
        let Err(error) = result else {
            pause = FIRST_PAUSE;
            continue;
        };
        mirror.watching(false);
        if pause < LONGEST_PAUSE {
            tracing::warn!("cannot follow {}, and will keep trying: {error:#}", M::PATH);
        }
        sleep(pause.mul_f64(0.5 + fastrand::f64() / 2.0)).await;
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}

async fn list<M: Mirror>(client: &Client, mirror: &mut M) -> anyhow::Result<u64> {
    let resource = kube::core::Request::new(M::PATH);
    let mut params = ListParams::default().limit(PAGE);
    mirror.begin_list();
    loop {
        let request = if M::METADATA_ONLY { resource.list_metadata(&params) } else { resource.list(&params) }?;
        let text = timeout(PAGE_TIMEOUT, client.request_text(request)).await.context("listing")??;
        let metadata = read_page(&text, mirror)?;
        params.continue_token = metadata.get("continue").as_str().filter(|token| !token.is_empty()).map(str::to_owned);
        if params.continue_token.is_none() {
            let resource_version =
                metadata.get("resourceVersion").text().parse().context("the list's resourceVersion")?;
            mirror.finish_list(resource_version);
            return Ok(resource_version);
        }
    }
}

/// Hands over one item at a time, and returns the page's metadata.
fn read_page<'t>(text: &'t str, mirror: &mut impl Mirror) -> anyhow::Result<Json<'t>> {
    let (mut metadata, mut budget) = (Json::Null, Budget::STORED);
    Scanner::new(text).members(|scanner, key| match &*key {
        "metadata" => scanner.value(&mut budget).map(|json| metadata = json),
        "items" if scanner.peek()? == b'[' => {
            scanner.items(|scanner| scanner.value(&mut budget).map(|item| mirror.listed(&item)))
        }
        _ => scanner.skip(),
    })?;
    Ok(metadata)
}

async fn watch<M: Mirror>(
    client: &Client,
    mirror: &mut M,
    from: u64,
    position: &mut Option<u64>,
) -> anyhow::Result<()> {
    let resource = kube::core::Request::new(M::PATH);
    let (params, from) = (WatchParams::default().timeout(WATCH_SECONDS), from.to_string());
    let request =
        if M::METADATA_ONLY { resource.watch_metadata(&params, &from) } else { resource.watch(&params, &from) }?;
    let opened = tokio::time::Instant::now();
    let stream = match attend(mirror, position, client.request_stream(request)).await? {
        None => return Ok(()),
        Some(Err(kube::Error::Api(status))) if status.code == 410 => {
            *position = None;
            return Ok(());
        }
        Some(stream) => stream?,
    };
    mirror.watching(true);
    let mut lines = std::pin::pin!(stream.lines());
    while let Some(Some(line)) = attend(mirror, position, lines.next()).await? {
        let line = line?;
        let event = Json::parse_within(&line, Budget::STORED)?;
        let object = event.get("object");
        let change = match event.get("type").text() {
            "ADDED" | "MODIFIED" => Change::Stored,
            "DELETED" => Change::Deleted,
            "BOOKMARK" => Change::Bookmark,
            // Usually a 410: the position is too old. Whatever it is, a list recovers from it.
            _ => {
                *position = None;
                bail!("the watch ended: {}", object.get("message").text());
            }
        };
        let resource_version =
            object.get("metadata").get("resourceVersion").text().parse().context("an event's resourceVersion")?;
        mirror.changed(change, object, resource_version);
        *position = Some(resource_version);
    }
    // A server that ends each watch at once must not be asked in a tight loop.
    tokio::time::sleep_until(opened + FIRST_PAUSE).await;
    Ok(())
}

/// Awaits `step`, unless the watch is interrupted or stays silent.
async fn attend<T>(
    mirror: &impl Mirror,
    position: &mut Option<u64>,
    step: impl Future<Output = T>,
) -> anyhow::Result<Option<T>> {
    let interrupted = async {
        let Some(interrupt) = mirror.interrupt() else { return std::future::pending().await };
        interrupt.signal.notified().await;
        interrupt.wants_list.swap(false, Ordering::AcqRel)
    };
    tokio::select! {
        result = timeout(SILENCE, step) => Ok(Some(result.context("the watch went silent")?)),
        wants_list = interrupted => {
            position.take_if(|_| wants_list);
            Ok(None)
        }
    }
}
