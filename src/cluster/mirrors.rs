//! Feeds the facts from the watches: the index from each judged kind, and the Namespaces and IngressClasses.

use std::collections::HashMap;
use std::sync::Arc;

use kube::Client;
use parking_lot::Mutex;

use super::State;
use super::follower::{Event, Follower, MANY_ITEMS, Mirror};
use super::listing::{Depth, INGRESS_CLASSES, NAMESPACES};
use super::recorder::{Recorder, Sighting};
use super::watch::Status;
use crate::admission::LARGE;
use crate::hosts::{self, Facts, Hold, Namespace, Namespaces, Revision, Terms};
use crate::json::Json;
use crate::kinds::{Kind, Object, Type};
use crate::model::{Claimant, Classes, CommonParts, Metadata};

/// For as long as the kind is wanted, and again whenever it is.
pub async fn follow_kind(client: Client, state: Arc<State>, kind: &'static Kind) {
    let (watch, recorder) = (state.watch_of(kind.name), state.recorder_of(kind.name));
    // What an object holds depends on who serves it.
    state.classes.until_answered().await;
    loop {
        watch.until_wanted_is(true).await;
        recorder.into_iter().for_each(Recorder::start_over);
        let follower = Follower {
            client: client.clone(),
            state: &state,
            urls: kind.versions.iter().map(|version| kind.url(version, "")).collect(),
            depth: Depth::Whole,
            is_optional: !kind.is_ingress(),
            watch,
            metrics: state.metrics.of_watch(kind.name),
            mirror: Objects { state: &state, kind, recorder, common_parts: Mutex::default() },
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
        let forget = |facts: &mut Facts| {
            facts.index.unfollow(kind.name, state.started.elapsed());
            recorder.into_iter().for_each(Recorder::start_over);
        };
        state.change(is_heavy, forget).await;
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
    recorder: Option<&'a Recorder>,
    common_parts: Mutex<CommonParts>,
}

struct Item {
    claimant: Arc<Claimant>,
    revision: Revision,
    /// Where there is a recorder.
    sighting: Option<Box<Sighting>>,
}

impl Objects<'_> {
    fn tell_recorder(&self, sighting: Option<Box<Sighting>>, tell: fn(&Recorder, Sighting)) {
        if let Some((recorder, sighting)) = self.recorder.zip(sighting) {
            tell(recorder, *sighting);
        }
    }

    /// What the objects of this kind leave behind if `listed` takes their place.
    fn left_by_all(&self, facts: &Facts, listed: &[Item], terms: Terms) -> Vec<Arc<Hold>> {
        if terms.seconds == 0 || facts.index.count_of(self.kind.name) == 0 {
            return Vec::new();
        }
        let listed: HashMap<_, _> = listed.iter().map(|item| (item.claimant.id(), &*item.claimant)).collect();
        let cursor = facts.index.cursor(self.kind.name);
        let known = facts.index.all().filter(|object| object.kind == self.kind.name);
        known.flat_map(|object| facts.left_by(object.id(), listed.get(&object.id()).copied(), cursor, terms)).collect()
    }

    fn add_holds(&self, facts: &mut Facts, holds: &[Arc<Hold>], terms: Terms) {
        if !holds.is_empty() {
            self.state.metrics.hold_failures.inc_by(facts.add_holds(holds, terms) as u64);
            self.state.holds_added.notify_one();
        }
    }
}

impl Mirror for Objects<'_> {
    type Item = Item;

    fn keeps(&self, object: &Json) -> bool {
        self.kind.concerns(object)
    }

    fn read(&self, json: &Json, text: &str) -> Item {
        let (metadata, facts, policy) = (Metadata::of(json), self.state.facts.now(), self.state.policy.load());
        let object = Object::read(Type::listed(self.kind), json, metadata.namespace());
        let mut claimant = policy.claimant(&object, &facts.classes, metadata.created().unwrap_or(0));
        self.common_parts.lock().share(&mut claimant);
        // So a list takes memory only for what has changed.
        let known = facts.index.get(claimant.id()).map(|(known, _)| known).filter(|known| ***known == claimant);
        let claimant = known.map_or_else(|| Arc::new(claimant), Arc::clone);
        let sighting = self.recorder.map(|recorder| {
            // An ACME solver holds nothing, but its route is still a change to its host.
            let named =
                object.has_solver_shape().then(|| Arc::new(policy.names_in(&object, &facts.classes).into_stored()));
            Box::new(recorder.sight(text, named.unwrap_or_else(|| claimant.clone())))
        });
        Item { claimant, revision: Revision::new(metadata.uid(), metadata.resource_version()), sighting }
    }

    fn is_heavy(&self, Item { claimant, .. }: &Item) -> bool {
        let replaced = self.state.facts.now().index.get(claimant.id()).map_or(0, |(known, _)| hosts::bytes_of(known));
        hosts::bytes_of(claimant) + replaced >= LARGE
    }

    fn is_judged(&self) -> bool {
        self.state.policy.load().families().include(self.kind)
    }

    fn replace(&self, facts: &mut Facts, mut listed: Vec<Item>, resource_version: u64) {
        if let Some(recorder) = self.recorder {
            recorder.listed(listed.iter_mut().filter_map(|item| Some(*item.sighting.take()?)), true);
        }
        let policy = self.state.policy.load();
        let terms = policy.terms_of_holds((self.state.clock)());
        let left = self.left_by_all(facts, &listed, terms);
        let listed = listed.into_iter().map(|item| (item.claimant, item.revision)).collect();
        facts.index.replace(self.kind.name, listed, resource_version, self.state.started.elapsed());
        self.add_holds(facts, &left, terms);
        facts.review_holds(terms);
        *self.state.last_list.lock() = tokio::time::Instant::now();
    }

    fn apply(&self, facts: &mut Facts, event: Event<Item>, resource_version: u64) {
        let (now, policy) = (self.state.started.elapsed(), self.state.policy.load());
        let terms = policy.terms_of_holds((self.state.clock)());
        let before = resource_version.saturating_sub(1);
        match event {
            Event::Stored(Item { claimant, revision, sighting }) => {
                self.tell_recorder(sighting, Recorder::stored);
                let left = facts.left_by(claimant.id(), Some(&claimant), before, terms);
                facts.index.store(claimant.clone(), revision);
                self.add_holds(facts, &left, terms);
                facts.settle_holds(claimant.hosts().map(|claim| &*claim.host), terms);
            }
            Event::Deleted(item)
                if !self.kind.annotations.is_empty() && facts.index.get(item.claimant.id()).is_none() => {}
            Event::Deleted(Item { claimant, revision, sighting }) => {
                self.tell_recorder(sighting, Recorder::deleted);
                let left = facts.left_by(claimant.id(), None, before, terms);
                facts.index.delete(claimant.id(), revision, now);
                self.add_holds(facts, &left, terms);
            }
            Event::Bookmark => {}
        }
        self.recorder.into_iter().for_each(Recorder::advanced);
        facts.index.set_cursor(self.kind.name, resource_version);
        facts.index.forget_deletions_before(now.saturating_sub(self.state.ttl));
    }

    /// Any other version is for the watch to bring, or it has brought a later one.
    fn refresh(&self, facts: &mut Facts, Item { claimant, revision, sighting }: Item) {
        self.tell_recorder(sighting, Recorder::read_again);
        if facts.index.get(claimant.id()).is_some_and(|(_, known)| *known == revision) {
            facts.index.store(claimant, revision);
        }
    }

    /// What was seen of a kind that RBAC now hides still counts, unless the policy has dropped the kind too.
    fn refused(&self, facts: &mut Facts, status: Status) {
        if let Some(recorder) = self.recorder.filter(|_| status == Status::Missing) {
            recorder.listed(std::iter::empty(), false);
        }
        if status == Status::Missing || !self.is_judged() {
            facts.index.unfollow(self.kind.name, self.state.started.elapsed());
        }
    }
}

struct NamespaceLabels;

impl Mirror for NamespaceLabels {
    type Item = Namespace;

    fn read(&self, object: &Json, _: &str) -> Namespace {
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

    fn read(&self, object: &Json, _: &str) -> Json<'static> {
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
