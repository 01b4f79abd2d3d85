//! Feeds the index from Ingresses, and the namespace labels from Namespaces.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::State;
use super::watch::{Change, Interrupt, Mirror};
use crate::hosts::{Holder, Namespaces, Revision};
use crate::ingress::{Ingress, Version};
use crate::json::Json;

pub struct Ingresses(pub Arc<State>);

impl Ingresses {
    fn read(object: &Json) -> (Holder, Revision) {
        let ingress = Ingress::read(object, Version::V1);
        let holder =
            Holder::of(&ingress, ingress.metadata.get("namespace").text(), ingress.created().unwrap_or_default());
        (holder, Revision::new(ingress.uid(), ingress.resource_version()))
    }

    fn advanced(&self) {
        self.0.metrics.index_last_sync.set(jiff::Timestamp::now().as_second());
        self.0.advanced.notify_one();
    }
}

impl Mirror for Ingresses {
    const PATH: &str = "/apis/networking.k8s.io/v1/ingresses";
    const METADATA_ONLY: bool = false;

    fn begin_list(&mut self) {
        self.0.facts.write().index.begin_list();
    }

    fn listed(&mut self, object: &Json) {
        let (holder, revision) = Self::read(object);
        self.0.facts.write().index.store(holder, revision);
    }

    fn finish_list(&mut self, resource_version: u64) {
        let index = &mut self.0.facts.write().index;
        index.finish_list(resource_version, self.0.started.elapsed());
        tracing::info!("listed {}", crate::text::count(index.ingress_count(), "Ingress"));
        self.0.metrics.index_relists.inc();
        self.0.ingresses_listed.store(true, Ordering::Release);
        self.advanced();
    }

    fn changed(&mut self, change: Change, object: &Json, resource_version: u64) {
        let (holder, revision) = Self::read(object);
        let now = self.0.started.elapsed();
        let index = &mut self.0.facts.write().index;
        match change {
            Change::Stored => index.store(holder, revision),
            Change::Deleted => index.delete(&holder.namespace, &holder.name, revision, now),
            Change::Bookmark => {}
        }
        index.cursor = resource_version;
        index.forget_deletions_before(now.saturating_sub(self.0.ttl));
        self.advanced();
    }

    fn watching(&self, is_up: bool) {
        self.0.metrics.index_watch_up.set(is_up.into());
        if is_up {
            self.advanced();
        }
    }

    fn interrupt(&self) -> Option<&Interrupt> {
        Some(&self.0.interrupt)
    }
}

pub struct NamespaceLabels {
    state: Arc<State>,
    /// Filled by a list, and swapped in at its end.
    listing: Namespaces,
}

impl NamespaceLabels {
    pub fn new(state: Arc<State>) -> Self {
        NamespaceLabels { state, listing: Namespaces::default() }
    }
}

impl Mirror for NamespaceLabels {
    const PATH: &str = "/api/v1/namespaces";
    const METADATA_ONLY: bool = true;

    fn begin_list(&mut self) {
        self.listing = Namespaces::default();
    }

    fn listed(&mut self, object: &Json) {
        self.listing.store(object);
    }

    fn finish_list(&mut self, _: u64) {
        self.state.facts.write().namespaces = std::mem::take(&mut self.listing);
        self.state.namespaces_listed.store(true, Ordering::Release);
    }

    fn changed(&mut self, change: Change, object: &Json, _: u64) {
        let namespaces = &mut self.state.facts.write().namespaces;
        match change {
            Change::Stored => namespaces.store(object),
            Change::Deleted => namespaces.remove(object.get("metadata").get("name").text()),
            Change::Bookmark => {}
        }
    }
}
