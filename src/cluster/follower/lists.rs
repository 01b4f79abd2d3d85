//! Listing a resource: in place of its watch, or beside it.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::sleep;

use super::{FIRST_PAUSE, Follower, MANY_ITEMS, Mirror, Position, read_aside_if_heavy};
use crate::cluster::listing::{self, Listed, Pages};
use crate::cluster::watch::Status;
use crate::json::{Budget, Json};

/// A resource that the replica can do without counts as failing after this many seconds with no progress.
const PATIENCE: u32 = 12;

/// The API server's answer to a list.
enum Answer<'a, Item> {
    Listed(Vec<Item>, Position<'a>),
    Refused(Status),
}

impl<M: Mirror> Follower<'_, M> {
    /// Tries until the API server answers, and puts the answer in the facts. `None` if the resource is not to be had.
    pub(super) async fn list(&self) -> Option<Position<'_>> {
        // The most items that any try has got.
        let furthest = AtomicUsize::new(0);
        let answer = tokio::select! {
            biased;
            answer = self.list_until_answered(&furthest) => answer,
            never = self.go_on_without_it_if_stuck(&furthest) => never,
        };
        match answer {
            Answer::Listed(items, position) => {
                tracing::info!("listed {}: {}", position.url, items.len());
                let is_heavy = self.are_heavy(&items);
                self.state.change(is_heavy, |facts| self.mirror.replace(facts, items, position.resource_version)).await;
                self.metrics.listed();
                self.set_status(Status::Listed);
                Some(position)
            }
            Answer::Refused(status) => {
                let is_heavy = self.state.facts.now().index.object_count() > MANY_ITEMS;
                self.state.change(is_heavy, |facts| self.mirror.refused(facts, status)).await;
                let (url, is_news) = (&self.urls[0], self.set_status(status) != status);
                if is_news && status == Status::Forbidden {
                    tracing::warn!("RBAC forbids listing {url}; going on without it");
                } else if is_news {
                    tracing::info!("the cluster does not serve {url}; waiting for its CRD");
                }
                None
            }
        }
    }

    async fn list_until_answered(&self, furthest: &AtomicUsize) -> Answer<'_, M::Item> {
        let mut pause = FIRST_PAUSE;
        loop {
            match self.list_any_version(furthest).await {
                Ok(answer) => return answer,
                Err(error) => self.pause_after(&error, &mut pause).await,
            }
        }
    }

    async fn list_any_version(&self, furthest: &AtomicUsize) -> anyhow::Result<Answer<'_, M::Item>> {
        let mut status = Status::Missing;
        for url in &self.urls {
            let (mut items, mut seen) = (Vec::new(), 0);
            let listed = listing::list(&self.client, url, self.depth, |listed| {
                if let Listed::Page { remaining } = listed
                    && items.len() == seen
                {
                    // The allocator is slow to give back the large blocks that growing would leave.
                    let _ = items.try_reserve_exact(remaining as usize);
                }
                seen += usize::from(matches!(listed, Listed::Item(_)));
                items.extend(self.read_item(listed));
                furthest.fetch_max(seen, Ordering::Relaxed);
            });
            match listed.await {
                Ok(resource_version) => return Ok(Answer::Listed(items, Position { url, resource_version })),
                Err(error) => match listing::refusal(&error).filter(|_| self.is_optional) {
                    Some(404) => {}
                    Some(403) => status = Status::Forbidden,
                    _ => return Err(error),
                },
            }
        }
        Ok(Answer::Refused(status))
    }

    async fn go_on_without_it_if_stuck<T>(&self, furthest: &AtomicUsize) -> T {
        let mut seconds = 0;
        while self.is_optional && seconds < PATIENCE {
            let before = furthest.load(Ordering::Relaxed);
            sleep(Duration::from_secs(1)).await;
            // While the whole API server is away, this resource is not at fault.
            let is_stuck = furthest.load(Ordering::Relaxed) == before && self.state.namespaces.is_open();
            seconds = if is_stuck { seconds + 1 } else { 0 };
        }
        if self.is_optional {
            tracing::warn!("the API server cannot list {}; going on without it", self.urls[0]);
            self.set_status(Status::Failing);
        }
        std::future::pending().await
    }

    /// What an object holds depends on the policy and the IngressClasses. When those change, each object is read
    /// again beside the watch, so that the cursor keeps moving and no write has to wait.
    pub(super) async fn reread_on_request(&self, url: &str, mut requests: watch::Receiver<()>) {
        while requests.changed().await.is_ok() {
            let mut pause = FIRST_PAUSE;
            while let Err(error) = self.reread(url).await {
                self.pause_after(&error, &mut pause).await;
            }
            self.metrics.listed();
        }
    }

    async fn reread(&self, url: &str) -> anyhow::Result<()> {
        let mut pages = Pages::new(&self.client, url, self.depth);
        loop {
            let mut items = Vec::new();
            let end = pages.next(|listed| items.extend(self.read_item(listed))).await?;
            let is_heavy = self.are_heavy(&items);
            self.state
                .change(is_heavy, |facts| items.into_iter().for_each(|one| self.mirror.refresh(facts, one)))
                .await;
            if end.is_some() {
                return Ok(());
            }
        }
    }

    fn read_item(&self, listed: Listed) -> Option<M::Item> {
        let Listed::Item(text) = listed else { return None };
        let read = |text: &str| {
            let object = Json::parse_within(text, Budget::STORED);
            object.map(|object| self.mirror.keeps(&object).then(|| self.mirror.read(&object, text)))
        };
        let item = read_aside_if_heavy(text, read);
        item.inspect_err(|error| tracing::warn!("an item of {} is passed over: {error}", self.urls[0])).ok()?
    }

    fn are_heavy(&self, items: &[M::Item]) -> bool {
        items.len().max(self.state.facts.now().index.object_count()) > MANY_ITEMS
            || items.iter().any(|item| self.mirror.is_heavy(item))
    }
}
