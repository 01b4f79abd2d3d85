//! Principle 4: no name reads as another namespace's.
//!
//! Controllers join a namespace and names with dashes, each in its own way, so `blog` with `prod-web` reads as
//! `blog-prod` with `web`. Only the words count: the runs of letters and digits.

use super::references::split_qualified;
use crate::controllers::named_objects;
use crate::json::Field;
use crate::kinds::Target;
use crate::model::names::words;
use crate::rules::{Context, Report};
use crate::text::{Plain, Quoted};

pub fn check(cx: &Context, report: &mut Report) {
    let (prefixes, own_is_alone) = (cx.served.name_prefixes(), is_alone(cx, cx.namespace));
    let mut check = |namespace: &str, name: &str, field: &dyn Fn() -> Field| {
        let (namespace, name) = match name.contains('@') {
            true => split_qualified(cx, name).unwrap_or_default(),
            false => (namespace, name),
        };
        if name.is_empty() || (own_is_alone && namespace == cx.namespace) {
            return;
        }
        if let Some(other) = mistaken_for(cx, namespace, name, prefixes) {
            let message =
                format!("joined to {}, {} reads as a name of namespace {other}", Plain(namespace), Quoted(name));
            let help = "Start the name with another word. If every name is refused, the namespace needs another name.";
            report.add(field(), (namespace, name), message, help);
        }
    };
    check(cx.namespace, cx.object.metadata.name_or_prefix(), &|| Field::new("metadata.name"));
    cx.object.each_reference(|trail, reference| {
        // A parent's name is joined after the route's own.
        if reference.target != Target::Parent {
            check(reference.namespace, reference.name, &|| trail.field());
        }
    });
    named_objects(&cx.served.annotations).for_each(|(key, name)| check(cx.namespace, name, &|| Field::annotation(key)));
}

/// Whether no name in the namespace could be mistaken, as is usual.
fn is_alone(cx: &Context, namespace: &str) -> bool {
    let ours = words([namespace]);
    let starts_like = |prefix: &&str| prefix.split('-').next() == ours.split('-').next();
    cx.view.facts.namespaces.continuing(&ours).all(|(_, other)| other == namespace)
        && !cx.served.name_prefixes().iter().any(starts_like)
}

fn mistaken_for(cx: &Context, namespace: &str, name: &str, prefixes: &[&str]) -> Option<String> {
    let (namespaces, ours, joined) = (&cx.view.facts.namespaces, words([namespace]), words([namespace, name]));
    // Of `blog` and `blog-prod`, the first must give way. Of `a-b` and `a--b`, the second.
    let continues_ours = |other: &str| match words([other]) {
        theirs if theirs == ours => other != namespace && namespace.contains("--"),
        theirs => theirs.len() > ours.len(),
    };
    if let Some(other) = namespaces.reading_as(&joined, continues_ours) {
        return Some(other.into());
    }
    // The controller puts these before some names of every namespace.
    prefixes.iter().find_map(|prefix| {
        let rest = joined.strip_prefix(&*words([*prefix]))?;
        namespaces.reading_as(rest, |other| other != namespace).map(|other| format!("{other}, behind {prefix}"))
    })
}
