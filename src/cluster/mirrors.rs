//! Feeds the facts from the watches: the index from each judged kind, and the Namespaces and IngressClasses.

use std::sync::Arc;

use kube::Client;

use super::State;
use super::follower::{Event, Follower, MANY_ITEMS, Mirror};
use super::listing::{Depth, INGRESS_CLASSES, NAMESPACES};
use super::watch::Status;
use crate::admission::LARGE;
use crate::hosts::{self, Facts, Namespace, Namespaces, Revision};
use crate::json::Json;
use crate::kinds::{Kind, Object, Type};
use crate::model::{Claimant, Classes, Metadata};

/// For as long as the kind is wanted, and again whenever it is.
pub async fn follow_kind(client: Client, state: Arc<State>, kind: &'static Kind) {
    let watch = state.watch_of(kind.name);
    // What an object holds depends on who serves it.
    state.classes.until_answered().await;
    loop {
        watch.until_wanted_is(true).await;
        let follower = Follower {
            client: client.clone(),
            state: &state,
            urls: kind.versions.iter().map(|version| kind.url(version, "")).collect(),
            depth: Depth::Whole,
            is_optional: !kind.is_ingress(),
            watch,
            metrics: state.metrics.of_watch(kind.name),
            mirror: Objects { state: &state, kind },
        };
        tokio::select! {
            biased;
            () = watch.until_wanted_is(false) => {}
            () = follower.run() => {}
        }
        watch.set_status(Status::Unlisted);
        watch.set_open(false);
        state.metrics.forget_watch(kind.name);
        let is_heavy = state.facts.now().index.count_of(kind.name) > MANY_ITEMS;
        state.change(is_heavy, |facts| facts.index.unfollow(kind.name, state.started.elapsed())).await;
    }
}

pub async fn follow_namespaces(client: Client, state: Arc<State>) {
    let follower = Follower {
        client,
        state: &state,
        urls: vec![NAMESPACES.into()],
        depth: Depth::Metadata,
        is_optional: false,
        watch: &state.namespaces,
        metrics: state.metrics.of_watch("Namespace"),
        mirror: NamespaceLabels,
    };
    follower.run().await;
}

pub async fn follow_classes(client: Client, state: Arc<State>) {
    let follower = Follower {
        client,
        state: &state,
        urls: vec![INGRESS_CLASSES.into()],
        depth: Depth::Whole,
        is_optional: true,
        watch: &state.classes,
        metrics: state.metrics.of_watch("IngressClass"),
        mirror: IngressClasses,
    };
    follower.run().await;
}

struct Objects<'a> {
    state: &'a State,
    kind: &'static Kind,
}

impl Mirror for Objects<'_> {
    type Item = (Arc<Claimant>, Revision);

    fn read(&self, json: &Json) -> Self::Item {
        let (metadata, facts) = (Metadata::of(json), self.state.facts.now());
        let object = Object::read(Type::listed(self.kind), json, metadata.namespace());
        let claimant = self.state.policy.load().claimant(&object, &facts.classes, metadata.created().unwrap_or(0));
        // So a list takes memory only for what has changed.
        let known = facts.index.get(claimant.id()).map(|(known, _)| known).filter(|known| ***known == claimant);
        let revision = Revision::new(metadata.uid(), metadata.resource_version());
        (known.map_or_else(|| Arc::new(claimant), Arc::clone), revision)
    }

    fn is_heavy(&self, (claimant, _): &Self::Item) -> bool {
        let replaced = self.state.facts.now().index.get(claimant.id()).map_or(0, |(known, _)| hosts::bytes_of(known));
        hosts::bytes_of(claimant) + replaced >= LARGE
    }

    fn is_judged(&self) -> bool {
        self.state.policy.load().families().include(self.kind)
    }

    fn replace(&self, facts: &mut Facts, listed: Vec<Self::Item>, resource_version: u64) {
        facts.index.replace(self.kind.name, listed, resource_version, self.state.started.elapsed());
    }

    fn apply(&self, Facts { index, .. }: &mut Facts, event: Event<Self::Item>, resource_version: u64) {
        let now = self.state.started.elapsed();
        match event {
            Event::Stored((claimant, revision)) => index.store(claimant, revision),
            Event::Deleted((claimant, revision)) => index.delete(claimant.id(), revision, now),
            Event::Bookmark => {}
        }
        index.set_cursor(self.kind.name, resource_version);
        index.forget_deletions_before(now.saturating_sub(self.state.ttl));
    }

    /// Any other version is for the watch to bring, or it has brought a later one.
    fn refresh(&self, facts: &mut Facts, (claimant, revision): Self::Item) {
        if facts.index.get(claimant.id()).is_some_and(|(_, known)| *known == revision) {
            facts.index.store(claimant, revision);
        }
    }

    /// What was seen of a kind that RBAC now hides still counts, unless the policy has dropped the kind too.
    fn refused(&self, facts: &mut Facts, status: Status) {
        if status == Status::Missing || !self.is_judged() {
            facts.index.unfollow(self.kind.name, self.state.started.elapsed());
        }
    }
}

struct NamespaceLabels;

impl Mirror for NamespaceLabels {
    type Item = Namespace;

    fn read(&self, object: &Json) -> Namespace {
        Namespace::read(object)
    }

    fn replace(&self, facts: &mut Facts, listed: Vec<Namespace>, _: u64) {
        facts.namespaces = Namespaces::default();
        listed.into_iter().for_each(|namespace| facts.namespaces.insert(namespace));
    }

    fn apply(&self, facts: &mut Facts, event: Event<Namespace>, _: u64) {
        match event {
            Event::Stored(namespace) => facts.namespaces.insert(namespace),
            Event::Deleted(namespace) => facts.namespaces.remove(&namespace.name),
            Event::Bookmark => {}
        }
    }
}

struct IngressClasses;

impl Mirror for IngressClasses {
    type Item = Json<'static>;

    fn read(&self, object: &Json) -> Json<'static> {
        Json::from(&object.to_value())
    }

    fn replace(&self, facts: &mut Facts, listed: Vec<Json<'static>>, _: u64) {
        let mut classes = Classes::default();
        listed.iter().for_each(|class| classes.store(class));
        facts.classes = Arc::new(classes);
    }

    fn apply(&self, facts: &mut Facts, event: Event<Json<'static>>, _: u64) {
        match event {
            Event::Stored(class) => Arc::make_mut(&mut facts.classes).store(&class),
            Event::Deleted(class) => Arc::make_mut(&mut facts.classes).remove(Metadata::of(&class).name()),
            Event::Bookmark => {}
        }
    }
}
