//! Feeds the facts from the watches: the index from each judged kind, and the Namespaces and IngressClasses.

use std::sync::Arc;

use kube::Client;

use super::State;
use super::listing::{Depth, INGRESS_CLASSES, NAMESPACES};
use super::watch::{Event, Follower, Mirror, Status};
use crate::hosts::{Namespaces, ObjectId, Revision};
use crate::json::Json;
use crate::kinds::{Kind, Object, Type};
use crate::model::{Claimant, Classes, Metadata};
use crate::text;

/// For as long as the kind is wanted, and again whenever it is.
pub async fn follow_kind(client: Client, state: Arc<State>, kind: &'static Kind) {
    let watch = state.watch_of(kind.name);
    // What an object holds depends on who serves it.
    state.classes.until_answered().await;
    loop {
        watch.until_wanted_is(true).await;
        let follower = Follower {
            client: client.clone(),
            urls: kind.versions.iter().map(|version| kind.url(version, "")).collect(),
            depth: Depth::Whole,
            is_optional: !kind.is_ingress(),
            watch,
            metrics: state.metrics.of_watch(kind.name),
            mirror: Objects { state: &state, kind },
            advanced: &state.advanced,
        };
        tokio::select! {
            () = follower.run() => {}
            () = watch.until_wanted_is(false) => {}
        }
        watch.reset();
        state.facts.write().index.unfollow(kind.name, state.started.elapsed());
        state.metrics.forget_watch(kind.name);
    }
}

pub async fn follow_namespaces(client: Client, state: Arc<State>) {
    let follower = Follower {
        client,
        urls: vec![NAMESPACES.into()],
        depth: Depth::Metadata,
        is_optional: false,
        watch: &state.namespaces,
        metrics: state.metrics.of_watch("Namespace"),
        mirror: NamespaceLabels { state: &state, listing: Namespaces::default() },
        advanced: &state.advanced,
    };
    follower.run().await;
}

pub async fn follow_classes(client: Client, state: Arc<State>) {
    let follower = Follower {
        client,
        urls: vec![INGRESS_CLASSES.into()],
        depth: Depth::Whole,
        is_optional: true,
        watch: &state.classes,
        metrics: state.metrics.of_watch("IngressClass"),
        mirror: IngressClasses { state: &state, classes: Classes::default() },
        advanced: &state.advanced,
    };
    follower.run().await;
}

struct Objects<'a> {
    state: &'a State,
    kind: &'static Kind,
}

impl Objects<'_> {
    fn read(&self, json: &Json) -> (Claimant, Revision) {
        let (metadata, classes) = (Metadata::of(json), self.state.facts.read().classes.clone());
        let object = Object::read(Type::listed(self.kind), json, metadata.namespace());
        let claimant = self.state.policy.load().claimant(&object, &classes, metadata.created().unwrap_or_default());
        (claimant, revision(metadata))
    }

    fn advanced(&self) {
        if self.kind.is_ingress() {
            self.state.metrics.index_last_sync.set(jiff::Timestamp::now().as_second());
        }
        self.state.advanced.notify_one();
    }
}

fn revision(metadata: Metadata) -> Revision {
    Revision::new(metadata.uid(), metadata.resource_version())
}

impl Mirror for Objects<'_> {
    fn begin_list(&mut self) {
        self.state.facts.write().index.begin_list(self.kind.name);
    }

    fn listed(&mut self, object: &Json) {
        let (claimant, revision) = self.read(object);
        self.state.facts.write().index.store(claimant, revision);
    }

    fn finish_list(&mut self, resource_version: u64) {
        let index = &mut self.state.facts.write().index;
        index.finish_list(self.kind.name, resource_version, self.state.started.elapsed());
        tracing::info!("listed {}", text::count(index.count_of(self.kind.name), self.kind.name));
        if self.kind.is_ingress() {
            self.state.metrics.index_relists.inc();
        }
        self.advanced();
    }

    fn changed(&mut self, event: Event, object: &Json, resource_version: u64) {
        let stored = matches!(event, Event::Stored).then(|| self.read(object));
        let (metadata, now) = (Metadata::of(object), self.state.started.elapsed());
        let index = &mut self.state.facts.write().index;
        if let Some((claimant, revision)) = stored {
            index.store(claimant, revision);
        } else if let Event::Deleted = event {
            let id = ObjectId { kind: self.kind.name, namespace: metadata.namespace(), name: metadata.name() };
            index.delete(id, revision(metadata), now);
        }
        index.set_cursor(self.kind.name, resource_version);
        index.forget_deletions_before(now.saturating_sub(self.state.ttl));
        self.advanced();
    }

    /// The floor was raised before this answer. So all that it stands for has gone with the CRD, or the kind has been
    /// switched off, and no write has to wait for it.
    fn unavailable(&mut self, status: Status, floor: u64) {
        let (index, kind) = (&mut self.state.facts.write().index, self.kind.name);
        let is_own = self.state.policy.load().families().include(self.kind);
        if status == Status::Missing || !is_own {
            index.unfollow(kind, self.state.started.elapsed());
        }
        index.excuse(kind, floor);
    }

    fn watching(&self, is_up: bool) {
        if self.kind.is_ingress() {
            self.state.metrics.index_watch_up.set(is_up.into());
        }
        if is_up {
            self.advanced();
        }
    }
}

struct NamespaceLabels<'a> {
    state: &'a State,
    /// Filled by a list, and swapped in at its end.
    listing: Namespaces,
}

impl Mirror for NamespaceLabels<'_> {
    fn begin_list(&mut self) {
        self.listing = Namespaces::default();
    }

    fn listed(&mut self, object: &Json) {
        self.listing.store(object);
    }

    fn finish_list(&mut self, _: u64) {
        self.state.facts.write().namespaces = std::mem::take(&mut self.listing);
    }

    fn changed(&mut self, event: Event, object: &Json, _: u64) {
        let namespaces = &mut self.state.facts.write().namespaces;
        match event {
            Event::Stored => namespaces.store(object),
            Event::Deleted => namespaces.remove(Metadata::of(object).name()),
            Event::Bookmark => {}
        }
    }
}

struct IngressClasses<'a> {
    state: &'a State,
    classes: Classes,
}

impl IngressClasses<'_> {
    fn publish(&self) {
        if *self.state.facts.read().classes != self.classes {
            self.state.facts.write().classes = Arc::new(self.classes.clone());
            self.state.read_objects_again();
        }
    }
}

impl Mirror for IngressClasses<'_> {
    fn begin_list(&mut self) {
        self.classes = Classes::default();
    }

    fn listed(&mut self, object: &Json) {
        self.classes.store(object);
    }

    fn finish_list(&mut self, _: u64) {
        self.publish();
    }

    fn changed(&mut self, event: Event, object: &Json, _: u64) {
        match event {
            Event::Stored => self.classes.store(object),
            Event::Deleted => self.classes.remove(Metadata::of(object).name()),
            Event::Bookmark => {}
        }
        self.publish();
    }
}
