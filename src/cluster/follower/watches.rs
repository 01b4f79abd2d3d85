//! Watching a resource from where its list ended.

use std::time::Duration;

use anyhow::{Context, bail};
use futures_util::{AsyncBufReadExt, StreamExt};
use kube::api::WatchParams;
use kube::core::Request;
use tokio::time::{Instant, sleep_until, timeout};

use super::{Event, FIRST_PAUSE, Follower, Mirror, Position, read_aside_if_heavy};
use crate::cluster::listing::{self, Depth};
use crate::json::{Budget, Json, Scanner};
use crate::model::Metadata;

/// The server ends each watch after this, so one that has gone silent is noticed soon after.
const WATCH_SECONDS: u32 = 60;
const SILENCE: Duration = Duration::from_secs(WATCH_SECONDS as u64 + 10);
/// An API server that was away for this long may be back with another etcd, whatever resourceVersion it gives.
const LONG_ABSENCE: Duration = Duration::from_secs(5);

/// Why a watch has ended.
enum End {
    /// The server closed it, or another task asked for a new one.
    Closed,
    /// Only a list can go on from here.
    PositionLost,
    Broken(anyhow::Error),
}

impl<M: Mirror> Follower<'_, M> {
    /// Returns when a list is needed.
    pub(super) async fn watch_from(&self, mut position: Position<'_>) {
        let mut pause = FIRST_PAUSE;
        while !self.watch.take_list_request() {
            let opened = Instant::now();
            let end = self.watch_once(&mut position).await.unwrap_or_else(End::Broken);
            // A server that ends each watch at once must not be asked in a tight loop.
            sleep_until(opened + FIRST_PAUSE).await;
            match end {
                End::Closed => pause = FIRST_PAUSE,
                End::PositionLost => return,
                End::Broken(error) => {
                    self.set_open(false);
                    self.pause_after(&error, &mut pause).await;
                    if !self.can_resume(position, &mut pause).await {
                        return;
                    }
                }
            }
        }
    }

    async fn watch_once(&self, position: &mut Position<'_>) -> anyhow::Result<End> {
        let (params, from) = (WatchParams::default().timeout(WATCH_SECONDS), position.resource_version.to_string());
        let request = match self.depth {
            Depth::Whole => Request::new(position.url).watch(&params, &from)?,
            Depth::Metadata => Request::new(position.url).watch_metadata(&params, &from)?,
        };
        let stream = match self.attend(self.client.request_stream(request)).await? {
            None => return Ok(End::Closed),
            // The position is too old, or the resource has gone.
            Some(Err(kube::Error::Api(status)))
                if status.code == 410 || (self.is_optional && matches!(status.code, 403 | 404)) =>
            {
                return Ok(End::PositionLost);
            }
            Some(stream) => stream?,
        };
        self.set_open(true);
        let mut lines = std::pin::pin!(stream.lines());
        while let Some(Some(line)) = self.attend(lines.next()).await? {
            let (event, resource_version) = match read_aside_if_heavy(&line?, |line| self.read_event(line)) {
                Ok(event) => event,
                // Usually a 410. Whatever it is, a list recovers from it.
                Err(error) => {
                    tracing::warn!("listing {} again: {error:#}", position.url);
                    return Ok(End::PositionLost);
                }
            };
            let is_heavy = matches!(&event, Event::Stored(item) | Event::Deleted(item) if self.mirror.is_heavy(item));
            self.state.change(is_heavy, |facts| self.mirror.apply(facts, event, resource_version)).await;
            self.metrics.answered();
            position.resource_version = resource_version;
        }
        Ok(End::Closed)
    }

    /// Also returns its resourceVersion.
    fn read_event(&self, line: &str) -> anyhow::Result<(Event<M::Item>, u64)> {
        let (mut sort, mut object, mut budget) = (Json::Null, Json::Null, Budget::STORED);
        let mut text = "";
        Scanner::new(line).members(|scanner, key| match &*key {
            "type" => scanner.value(&mut budget).map(|json| sort = json),
            "object" => {
                let start = scanner.clone();
                object = scanner.value(&mut budget)?;
                text = scanner.since(&start);
                Ok(())
            }
            _ => scanner.skip(),
        })?;
        let event = match sort.text() {
            "ADDED" | "MODIFIED" if self.mirror.keeps(&object) => Event::Stored(self.mirror.read(&object, text)),
            "ADDED" | "MODIFIED" | "DELETED" => Event::Deleted(self.mirror.read(&object, text)),
            "BOOKMARK" => Event::Bookmark,
            _ => bail!("the watch ended: {}", object.get("message").text()),
        };
        let resource_version = Metadata::of(&object).get("resourceVersion").text().parse();
        Ok((event, resource_version.context("an event's resourceVersion")?))
    }

    /// Awaits `step`, unless the watch is interrupted or stays silent.
    async fn attend<T>(&self, step: impl Future<Output = T>) -> anyhow::Result<Option<T>> {
        tokio::select! {
            biased;
            () = self.watch.until_interrupted() => Ok(None),
            result = timeout(SILENCE, step) => Ok(Some(result.context("the watch went silent")?)),
        }
    }

    /// The API server has been away, and may be back with an older etcd. A watch from its future would stay silent.
    async fn can_resume(&self, position: Position<'_>, pause: &mut Duration) -> bool {
        let began = Instant::now();
        loop {
            match listing::current_version(&self.client, position.url).await {
                Ok(current) if current < position.resource_version => {
                    self.state.start_over();
                    return false;
                }
                Ok(_) => return began.elapsed() < LONG_ABSENCE,
                // The API server is there, and something is wrong with this resource.
                Err(error) if listing::refusal(&error).is_some() && self.state.namespaces.is_open() => return false,
                Err(_) if self.state.namespaces.is_open() && began.elapsed() >= LONG_ABSENCE => return false,
                Err(error) => self.pause_after(&error, pause).await,
            }
        }
    }
}
