//! Judges a cluster's objects as if they were created again, from the oldest.

use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::RwLock;
use serde::Deserialize;

use super::judge::admit;
use super::listing::Listing;
use super::report::{Problem, Report, Verdict};
use super::stored::store;
use crate::hosts::Facts;
use crate::json::{Budget, Field, Json};
use crate::kinds::{Object, Type};
use crate::policy::{Origin, Policy, Subject};
use crate::text::{self, Plain};

#[derive(Default, Deserialize)]
struct Head<'a> {
    #[serde(borrow)]
    metadata: Metadata<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata<'a> {
    namespace: &'a str,
    name: &'a str,
    creation_timestamp: Timestamp,
    resource_version: &'a str,
}

/// With `only`, the objects of other namespaces hold their hosts but are not judged.
pub fn replay(policy: &Policy, listing: Listing, only: Option<&str>) -> Report {
    let scope = only.map_or("all namespaces".to_owned(), |namespace| format!("namespace {}", Plain(namespace)));
    let (noun, notes) = (policy.families().noun(), blind_spots(policy, &listing));
    let mut report = Report { scope, noun, notes, ..Report::default() };
    let mut facts = Facts::default();
    listing.namespaces.iter().flatten().for_each(|text| facts.namespaces.store(&as_stored(text)));
    listing.classes.iter().flatten().for_each(|text| Arc::make_mut(&mut facts.classes).store(&as_stored(text)));
    if only.is_some_and(|namespace| listing.namespaces.is_some() && !facts.namespaces.contains(namespace)) {
        report.errors.push(Problem::new(format!("the cluster has no {}", report.scope)));
    }

    let mut stored: Vec<_> = listing.objects.iter().map(|(kind, text)| (metadata(text), *kind, text)).collect();
    // Creation times have one-second steps. Within one, the order of the last writes is the best guess.
    stored.sort_by_key(|(metadata, ..)| (metadata.creation_timestamp, metadata.resource_version.parse::<u64>().ok()));
    let (facts, now) = (RwLock::new(facts), Timestamp::now());
    for (Metadata { namespace, name, creation_timestamp, .. }, kind, text) in stored {
        let (shape, parsed) = (Type::listed(kind), Json::parse(text));
        if only.is_none_or(|only| only == namespace) {
            report.results.push(match &parsed {
                Ok(object) => {
                    let origin = Origin::ApiServer;
                    let subject = Subject { shape, sent_as: shape, object, old: None, namespace, caller: None, origin };
                    admit(policy, subject, &facts, now).0
                }
                Err(error) => Verdict::new(
                    kind,
                    namespace,
                    name,
                    policy.refusal(kind, Field::default(), error.to_string()).into(),
                ),
            });
        }
        let json = parsed.unwrap_or_else(|_| as_stored(text));
        store(policy, &Object::read(shape, &json, namespace), creation_timestamp.as_second(), &facts);
    }
    report.results.sort_by(|a, b| (&a.namespace, &a.name, a.kind.name).cmp(&(&b.namespace, &b.name, b.kind.name)));

    let mut conflicts = policy.conflicts(&facts.read());
    conflicts.retain(|conflict| only.is_none_or(|only| conflict.namespaces.iter().any(|party| party == only)));
    Report { conflicts: Some(conflicts), ..report }
}

fn blind_spots(policy: &Policy, listing: &Listing) -> Vec<Problem> {
    let lacks_labels = listing.namespaces.is_none() && policy.reads_namespace_labels();
    let unseen = text::list(listing.partial.iter().map(|kind| text::plural(kind.name)), "or");
    let notes = [
        (!unseen.is_empty()).then(|| {
            format!("you may not list {unseen} in all namespaces, so hosts that others hold were not checked")
        }),
        lacks_labels.then(|| "you may not read Namespaces, so each namespaceSelector saw no labels".into()),
        listing.classes.is_none().then(|| {
            "you may not list IngressClasses, so controllers were told by the policy or by their classes' names".into()
        }),
    ];
    notes.into_iter().flatten().map(Problem::new).chain(listing.passed_over.note()).collect()
}

/// With no limit on its size: an object that is too large to judge still holds its hosts.
fn as_stored(text: &str) -> Json<'_> {
    Json::parse_within(text, Budget::STORED).unwrap_or_default()
}

/// Read apart, so that only one object at a time is held as a tree.
fn metadata(text: &str) -> Metadata<'_> {
    serde_json::from_str::<Head>(text).unwrap_or_default().metadata
}
