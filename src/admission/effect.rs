//! What a write would do to the stored object, and what ties its call to the change that a watch then shows.

use std::cell::LazyCell;
use std::sync::Arc;

use super::{Judge, Review, Verdict};
use crate::edits::Edits;
use crate::json::Json;
use crate::kinds::{Object, Type};
use crate::model::{Claimant, Metadata};
use crate::policy::Subject;
use crate::text::Plain;

#[derive(Default)]
pub struct Effect {
    pub object_uid: String,
    /// Of the spec and the annotations, if an update changes them, or a delete is the first.
    pub checksum: Option<u16>,
    pub removed_hosts: Vec<Arc<str>>,
    pub edits: Option<Edits>,
}

impl Effect {
    /// All that can be said of an object that is too large to read.
    pub(super) fn in_outline(review: &Review) -> Effect {
        let new = review.outline();
        let is_edit = review.updated().is_some_and(|old| old.content() != new.content());
        Effect { object_uid: new.uid.into(), checksum: is_edit.then(|| new.checksum()), ..Effect::default() }
    }
}

impl Verdict {
    /// All but the object's hosts, so it takes no time at any size.
    pub fn on_delete(review: &Review) -> Verdict {
        let Some(old) = &review.old_object else { return Verdict::allow() };
        let checksum = old.deleted_at.is_none().then(|| old.checksum());
        let effect = Effect { object_uid: old.uid.into(), checksum, ..Effect::default() };
        // Deleting a collection names no object in the request.
        Verdict { name: Plain(review.name.as_str().unwrap_or(old.name)).to_string(), effect, ..Verdict::allow() }
    }
}

impl Judge<'_> {
    /// `claimant` has the claims of the new object.
    pub(super) fn effect_of(&self, review: &Review, subject: &Subject, claimant: &Claimant) -> Effect {
        let Some(old) = review.updated() else {
            return Effect { object_uid: Metadata::of(subject.object).uid().into(), ..Effect::default() };
        };
        let old_tree = LazyCell::new(|| old.essentials());
        let edits = Edits::between(subject.shape, old, review.outline(), subject.object, || old_tree.as_ref());
        let mut effect = Effect::in_outline(review);
        // An object past a limit has no claims, and no kind.
        if edits.may_remove_hosts
            && !claimant.kind.is_empty()
            && let Some(old) = &*old_tree
        {
            let old = self.names_in(subject.shape, old, subject.namespace);
            effect.removed_hosts = old.hosts_not_in(claimant).cloned().collect();
        }
        Effect { edits: Some(edits), ..effect }
    }

    pub(super) fn judge_delete(&self, review: &Review, shape: Option<Type>) -> Verdict {
        let mut verdict = Verdict::on_delete(review);
        if let Some((shape, old)) = shape.zip(review.old_object.as_ref())
            && let Some(old) = old.essentials()
        {
            verdict.decision.claimant = self.names_in(shape, &old, review.namespace.text());
        }
        verdict
    }

    fn names_in(&self, shape: Type, json: &Json, namespace: &str) -> Claimant {
        self.policy.names_in(&Object::read(shape, json, namespace), &self.facts.classes)
    }
}
