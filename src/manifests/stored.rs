//! What `--existing` says the cluster holds.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::ensure;
use jiff::Timestamp;
use parking_lot::RwLock;

use super::find::{Manifest, Sort};
use super::input::{Input, Source};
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
}

impl Existing {
    pub fn load(&self, policy: &Policy) -> anyhow::Result<Facts> {
        let mut input = Input::read(&self.paths, false);
        let stored = Stored::new(policy, &mut input, &Input::default(), &self.namespace, &mut PassedOver::default());
        refuse_any(&input.errors)?;
        Ok(stored.facts.into_inner())
    }
}

pub struct Stored {
    pub facts: RwLock<Facts>,
    /// With their creation times, by kind, namespace and name.
    objects: HashMap<(&'static str, String, String), (Json<'static>, i64)>,
    /// Gives objects that have no creation time an age each, in the order they come.
    clock: Cell<i64>,
}

impl Stored {
    /// Takes the manifests out of `existing`, and adds to its errors. Namespaces and IngressClasses count wherever
    /// they stand, also in `coming`.
    pub fn new(
        policy: &Policy,
        existing: &mut Input,
        coming: &Input,
        default_namespace: &str,
        passed_over: &mut PassedOver,
    ) -> Stored {
        let mut facts = Facts::default();
        for (_, manifest) in existing.manifests.iter().chain(&coming.manifests) {
            match manifest.sort {
                Sort::Namespace => facts.namespaces.store(&manifest.document.value),
                Sort::IngressClass => Arc::make_mut(&mut facts.classes).store(&manifest.document.value),
                _ => {}
            }
        }
        let mut stored =
            Stored { facts: facts.into(), objects: HashMap::new(), clock: Timestamp::now().as_second().into() };
        for (source, manifest) in existing.manifests.drain(..) {
            match manifest.sort {
                Sort::Known(shape) if passed_over.judges(policy, shape.kind) => {
                    let object = Object::read(shape, &manifest.document.value, manifest.namespace(default_namespace));
                    let created = object.metadata.created().unwrap_or_else(|| stored.tick());
                    store(policy, &object, created, &stored.facts);
                    if !manifest.name().is_empty() {
                        let key = (shape.kind.name, object.namespace.to_owned(), manifest.name().to_owned());
                        stored.objects.insert(key, (manifest.document.value, created));
                    }
                }
                Sort::Mistyped => existing.errors.push(mistyped(&source, &manifest)),
                _ => {}
            }
        }
        stored
    }

    /// The stored object that a manifest would replace, and the creation time that it would have.
    pub fn earlier(&self, kind: &Kind, namespace: &str, name: &str) -> (Option<&Json<'static>>, i64) {
        let earlier = self.objects.get(&(kind.name, namespace.to_owned(), name.to_owned()));
        earlier.map_or_else(|| (None, self.tick()), |(old, created)| (Some(old), *created))
    }

    fn tick(&self) -> i64 {
        self.clock.update(|time| time + 1);
        self.clock.get()
    }
}

/// What is stored cannot be judged and denied, so a wrong type is an error of the input.
pub(super) fn mistyped(source: &Source, manifest: &Manifest) -> Problem {
    let Finding { field, message, .. } = type_finding(&manifest.document.value);
    Problem::in_file(&source.name, Some(manifest.document.position(&field)), message)
}

pub(super) fn refuse_any(errors: &[Problem]) -> anyhow::Result<()> {
    ensure!(errors.is_empty(), "{}", errors.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"));
    Ok(())
}

pub fn store(policy: &Policy, object: &Object, created: i64, facts: &RwLock<Facts>) {
    let mut facts = facts.write();
    let holder = policy.holder(object, &facts.classes, created);
    facts.index.insert(holder);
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
