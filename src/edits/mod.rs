//! What a write changes in an object, for the audit log. It never shows an annotation's value, which can be a credential.

mod outline;
#[cfg(test)]
mod tests;
mod wiring;

use std::cmp::Ordering;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::controllers;
use crate::json::Json;
use crate::kinds::{Object, Type};
use crate::text::Plain;
use outline::MAX_ANNOTATIONS;
pub use outline::Outline;
use wiring::{Wire, Wiring};

/// Of routes, annotations and fields, each. So no edits of one sort can push out those of another.
const LISTED: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum What {
    Route,
    Tls,
    Class,
    Parents,
    /// Any other part of the spec.
    Field,
    Annotation,
}

/// In the order in which they are listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Changed,
    Removed,
    Added,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Edit {
    pub what: What,
    pub action: Action,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub before: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub after: String,
}

#[derive(Default)]
pub struct Edits {
    pub listed: Vec<Edit>,
    pub omitted: usize,
    /// Unless this is set, the object still has all of its hosts.
    pub may_remove_hosts: bool,
}

/// The same thing in the old object and in the new one.
type Pair<'a, T> = (Option<&'a T>, Option<&'a T>);

impl Edits {
    /// `object` is the tree of `new`. `old_tree` gives the [`Outline::essentials`] of `old`, and is seldom needed.
    pub fn between<'t>(
        shape: Type,
        old: &Outline,
        new: &Outline,
        object: &Json,
        old_tree: impl FnOnce() -> Option<&'t Json<'t>>,
    ) -> Edits {
        let mut edits = Edits::default();
        if old.spec != new.spec {
            edits.add_spec(shape, old_tree(), object);
        }
        if old.annotations != new.annotations {
            edits.add_annotations(old, new);
        }
        edits
    }

    fn add_spec(&mut self, shape: Type, old: Option<&Json>, new: &Json) {
        let Some(old) = old else { return self.add_unread("spec") };
        let (before, after) = (Wiring::of(&Object::read(shape, old, "")), Wiring::of(&Object::read(shape, new, "")));
        self.add_routes(&before.routes, &after.routes);
        self.add_value(What::Tls, &before.secrets, &after.secrets);
        self.add_value(What::Class, &before.class, &after.class);
        self.add_value(What::Parents, &before.parents, &after.parents);
        if before.fields != after.fields {
            let [before, after] =
                [&before, &after].map(|one| one.fields.chunk_by(|a, b| a.0 == b.0).collect::<Vec<_>>());
            let differing = pairs(&before, &after, |a, b| a[0].0.cmp(&b[0].0)).filter(|(old, new)| old != new);
            self.add(differing, |pair| Edit::new(What::Field, pair, &either(pair)[0].0));
        }
        self.may_remove_hosts |= self.listed.iter().any(|edit| !matches!(edit.what, What::Route | What::Tls));
        if self.listed.is_empty() && old.get("spec") != new.get("spec") {
            self.add_unread("spec");
        }
    }

    fn add_routes(&mut self, before: &[Wire], after: &[Wire]) {
        let is_gone = |old: &Wire| after.binary_search_by(|new| new.hosts.cmp(&old.hosts)).is_err();
        self.may_remove_hosts |= before.iter().any(is_gone);
        fn backends(wire: Option<&Wire>) -> Option<&str> {
            wire.map(|wire| &*wire.backends)
        }
        let routes = pairs(before, after, |a, b| a.name().cmp(&b.name()));
        self.add(routes.filter(|(old, new)| backends(*old) != backends(*new)), |pair| {
            let (hosts, paths) = either(pair).name();
            let [before, after] = [pair.0, pair.1].map(|wire| backends(wire).unwrap_or_default());
            Edit::new(What::Route, pair, &[hosts, paths].concat()).with(before, after)
        });
    }

    fn add_value(&mut self, what: What, before: &str, after: &str) {
        if before != after {
            let pair = (Some(&before).filter(|text| !text.is_empty()), Some(&after).filter(|text| !text.is_empty()));
            self.listed.push(Edit::new(what, pair, "").with(before, after));
        }
    }

    fn add_annotations(&mut self, old: &Outline, new: &Outline) {
        let (old, new) = (&old.annotation_members, &new.annotation_members);
        if old.len().max(new.len()) == MAX_ANNOTATIONS {
            return self.add_unread("metadata.annotations");
        }
        let [before, after] = [old, new].map(|members| {
            let mut members: Vec<_> = members.iter().map(|(key, value)| (&**key, *value)).collect();
            members.sort_unstable_by_key(|(key, _)| *key);
            members
        });
        let differing = pairs(&before, &after, |a, b| a.0.cmp(b.0)).filter(|(old, new)| old != new);
        let mut bears_on_hosts = false;
        let differing = differing.inspect(|pair| bears_on_hosts |= controllers::bears_on_hosts(either(*pair).0));
        self.add(differing, |pair| Edit::new(What::Annotation, pair, either(pair).0));
        self.may_remove_hosts |= bears_on_hosts;
    }

    /// For a change of which no more can be said.
    fn add_unread(&mut self, field: &str) {
        self.listed.push(Edit::new(What::Field, (Some(&()), Some(&())), field));
        self.may_remove_hosts = true;
    }

    fn add<'a, T: 'a>(&mut self, differing: impl Iterator<Item = Pair<'a, T>>, edit: impl Fn(Pair<'a, T>) -> Edit) {
        let mut differing: Vec<_> = differing.collect();
        differing.sort_by_key(|pair| Action::of(*pair));
        self.omitted += differing.len().saturating_sub(LISTED);
        self.listed.extend(differing.into_iter().take(LISTED).map(edit));
    }
}

/// Merges two sorted lists.
fn pairs<'a, T>(old: &'a [T], new: &'a [T], order: impl Fn(&T, &T) -> Ordering) -> impl Iterator<Item = Pair<'a, T>> {
    let (mut old, mut new) = (old.iter().peekable(), new.iter().peekable());
    std::iter::from_fn(move || match old.peek().zip(new.peek()).map(|(old, new)| order(old, new)) {
        Some(Ordering::Less) => Some((old.next(), None)),
        Some(Ordering::Greater) => Some((None, new.next())),
        Some(Ordering::Equal) | None => Some((old.next(), new.next())).filter(|(old, new)| old.or(*new).is_some()),
    })
}

fn either<T>((old, new): Pair<'_, T>) -> &T {
    old.or(new).expect("a pair has one side at least")
}

impl Action {
    fn of<T>(pair: Pair<T>) -> Action {
        match pair {
            (None, _) => Action::Added,
            (_, None) => Action::Removed,
            _ => Action::Changed,
        }
    }
}

impl Edit {
    fn new<T>(what: What, pair: Pair<T>, name: &str) -> Edit {
        let (name, before, after) = (name.into(), String::new(), String::new());
        Edit { what, action: Action::of(pair), name, before, after }
    }

    fn with(self, before: &str, after: &str) -> Edit {
        Edit { before: before.into(), after: after.into(), ..self }
    }
}

impl fmt::Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let action = match self.action {
            Action::Changed => "changed",
            Action::Removed => "removed",
            Action::Added => "added",
        };
        let what = match self.what {
            What::Route => "route",
            What::Tls => "TLS Secrets",
            What::Class => "class",
            What::Parents => "parents",
            What::Field => "field",
            What::Annotation => "annotation",
        };
        write!(f, "{action} {what}")?;
        if !self.name.is_empty() {
            write!(f, " {}", Plain(&self.name))?;
        }
        let shown = |value| Plain(if str::is_empty(value) { "none" } else { value });
        match (self.action, &*self.before, &*self.after) {
            (_, "", "") => Ok(()),
            (Action::Changed, before, after) => write!(f, ": {} -> {}", shown(before), shown(after)),
            (Action::Removed, value, _) | (Action::Added, _, value) => write!(f, ": {}", shown(value)),
        }
    }
}
