//! What `--existing` says the cluster holds.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::ensure;
use jiff::Timestamp;

use super::change::{Change, Id};
use super::find::{Manifest, Sort};
use super::input::{Reader, Source};
use super::judge::type_finding;
use super::report::Problem;
use crate::hosts::Facts;
use crate::json::Json;
use crate::kinds::{Kind, Object};
use crate::policy::{Finding, Policy};
use crate::text;

/// The manifests that a webhook with no cluster treats as stored.
pub struct Existing {
    pub paths: Vec<PathBuf>,
    /// For those that name none.
    pub namespace: String,
    pub namespace_limit: usize,
}

impl Existing {
    pub fn load(&self, policy: &Policy) -> anyhow::Result<Facts> {
        let existing = Reader::default().read(&self.paths);
        let change = Change { existing, namespace: self.namespace.clone(), ..Change::default() };
        let stored = Stored::new(policy, &change, &mut PassedOver::default());
        refuse_any(&[change.errors(), stored.errors].concat())?;
        // The webhook in a cluster knows no Services either.
        Ok(Facts { services: Arc::default(), namespace_limit: Some(self.namespace_limit), ..stored.facts })
    }
}

pub struct Stored<'a> {
    pub facts: Facts,
    pub errors: Vec<Problem>,
    /// With their creation times.
    objects: HashMap<Id<'a>, (&'a Json<'static>, i64)>,
    /// Gives objects that have no creation time an age each, in the order they come.
    clock: i64,
}

impl<'a> Stored<'a> {
    pub fn new(policy: &Policy, change: &'a Change, passed_over: &mut PassedOver) -> Self {
        let removed = change.removed_ids();
        let (facts, clock) = (surroundings(change, &removed), Timestamp::now().as_second());
        let mut stored = Stored { facts, errors: Vec::new(), objects: HashMap::new(), clock };
        for (source, manifest) in change.existing.manifests.iter().filter(|(_, one)| !removed.contains(&change.id(one)))
        {
            match manifest.sort {
                Sort::Known(shape) if manifest.is_of_concern() && passed_over.judges(policy, shape.kind) => {
                    let object = Object::read(shape, &manifest.document.value, manifest.namespace(&change.namespace));
                    let created = object.metadata.created().unwrap_or_else(|| stored.tick());
                    store(policy, &object, created, &mut stored.facts);
                    if !manifest.name().is_empty() {
                        stored.objects.insert(change.id(manifest), (&manifest.document.value, created));
                    }
                }
                Sort::Mistyped(kind) if kind.is_ingress() || policy.families().include(kind) => {
                    stored.errors.push(mistyped(source, manifest, kind));
                }
                _ => {}
            }
        }
        stored
    }

    /// The stored object that a manifest would replace, and the creation time that it would have.
    pub fn earlier(&mut self, id: Id<'a>) -> (Option<&'a Json<'static>>, i64) {
        self.objects.get(&id).copied().map_or_else(|| (None, self.tick()), |(old, created)| (Some(old), created))
    }

    fn tick(&mut self) -> i64 {
        self.clock += 1;
        self.clock
    }
}

/// The Namespaces, IngressClasses and Services as they are after the change. They count wherever they stand in it.
fn surroundings(change: &Change, removed: &HashSet<Id>) -> Facts {
    let (mut facts, applied) = (Facts::default(), change.applied_ids());
    let is_replaced = |manifest: &Manifest| manifest.is_service() && applied.contains(&change.id(manifest));
    let kept = change.existing.manifests.iter().filter(|(_, manifest)| !is_replaced(manifest));
    for (_, manifest) in kept.chain(&change.applied.manifests) {
        let (object, namespace) = (&manifest.document.value, manifest.namespace(&change.namespace));
        match (manifest.sort, removed.contains(&change.id(manifest))) {
            (Sort::Namespace, false) => facts.namespaces.store(object),
            (Sort::IngressClass, false) => Arc::make_mut(&mut facts.classes).store(object),
            (_, false) if manifest.is_service() => Arc::make_mut(&mut facts.services).store(namespace, object),
            (_, true) if manifest.is_service() => Arc::make_mut(&mut facts.services).delete(namespace, object),
            _ => {}
        }
    }
    facts
}

/// What is stored cannot be judged and denied, so a wrong type is an error of the input.
pub(super) fn mistyped(source: &Source, manifest: &Manifest, meant: &Kind) -> Problem {
    let Finding { field, message, .. } = type_finding(&manifest.document.value, meant);
    Problem::in_file(&source.name, Some(manifest.document.position(&field)), message)
}

pub(super) fn refuse_any(errors: &[Problem]) -> anyhow::Result<()> {
    ensure!(errors.is_empty(), "{}", errors.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"));
    Ok(())
}

pub fn store(policy: &Policy, object: &Object, created: i64, facts: &mut Facts) {
    let claimant = policy.claimant(object, &facts.classes, created);
    facts.index.insert(claimant);
}

/// How many objects of each kind the policy's `kinds` leaves out.
#[derive(Default)]
pub struct PassedOver(BTreeMap<&'static str, usize>);

impl PassedOver {
    /// Counts the object if it does not.
    pub fn judges(&mut self, policy: &Policy, kind: &'static Kind) -> bool {
        let is_judged = policy.families().include(kind);
        self.add(kind, usize::from(!is_judged));
        is_judged
    }

    pub fn add(&mut self, kind: &'static Kind, objects: usize) {
        if objects > 0 {
            *self.0.entry(kind.name).or_default() += objects;
        }
    }

    pub fn has(&self, kind: &Kind) -> bool {
        self.0.contains_key(kind.name)
    }

    pub fn note(&self) -> Option<Problem> {
        let mut families: Vec<&str> = self.0.keys().filter_map(|name| Some(Kind::named(name)?.family)).collect();
        families.sort_unstable();
        families.dedup();
        let objects = text::list(self.0.iter().map(|(kind, objects)| text::count(*objects, kind)), "and");
        let note =
            format!("passed over {objects}, since the policy's kinds leaves out {}", text::list(&families, "and"));
        (!families.is_empty()).then(|| Problem::new(note))
    }
}
