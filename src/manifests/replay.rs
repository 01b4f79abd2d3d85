//! Judges a cluster's Ingresses as if they were created again, from the oldest.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::judge::admit;
use super::listing::Listing;
use super::report::{Problem, Report, Verdict};
use crate::hosts::{Facts, Holder};
use crate::ingress::{Ingress, Version};
use crate::json::{Field, Json};
use crate::policy::{Origin, Policy, Subject};
use crate::text::Plain;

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

/// With `only`, the Ingresses of other namespaces hold their hosts but are not judged.
pub fn replay(policy: &Policy, listing: Listing, only: Option<&str>) -> Report {
    let scope = only.map_or("all namespaces".to_owned(), |namespace| format!("namespace {}", Plain(namespace)));
    let mut report = Report { scope, notes: blind_spots(policy, &listing), ..Report::default() };
    let mut facts = Facts::default();
    for namespace in listing.namespaces.iter().flatten() {
        match Json::parse(namespace.get()) {
            Ok(object) => facts.namespaces.store(&object),
            Err(error) => report.errors.push(Problem::new(format!("Namespace {}: {error}", metadata(namespace).name))),
        }
    }
    if only.is_some_and(|namespace| listing.namespaces.is_some() && !facts.namespaces.contains(namespace)) {
        report.errors.push(Problem::new(format!("the cluster has no {}", report.scope)));
    }

    let mut stored: Vec<_> = listing.ingresses.iter().map(|raw| (metadata(raw), raw)).collect();
    // Creation times have one-second steps. Within one, the order of the last writes is the best guess.
    stored.sort_by_key(|(metadata, _)| (metadata.creation_timestamp, metadata.resource_version.parse::<u64>().ok()));
    let (version, now) = (Version::V1, Timestamp::now());
    for (Metadata { namespace, name, creation_timestamp, .. }, raw) in stored {
        let is_judged = only.is_none_or(|only| only == namespace);
        match Json::parse(raw.get()) {
            Ok(object) => {
                if is_judged {
                    let origin = Origin::ApiServer;
                    let subject = Subject {
                        version,
                        sent_as: version,
                        object: &object,
                        old: None,
                        namespace,
                        caller: None,
                        origin,
                    };
                    report.results.push(admit(policy, subject, &facts, now).0);
                }
                facts.index.insert(Holder::of(
                    &Ingress::read(&object, version),
                    namespace,
                    creation_timestamp.as_second(),
                ));
            }
            Err(error) if is_judged => {
                let refusal = policy.refusal(Field::default(), error.to_string());
                report.results.push(Verdict::new(namespace, name, refusal.into()));
            }
            Err(error) => {
                let message = format!("the hosts of Ingress {namespace}/{name} were not checked: {error}");
                report.notes.push(Problem::new(message));
            }
        }
    }
    report.results.sort_by(|a, b| (&a.namespace, &a.name).cmp(&(&b.namespace, &b.name)));

    let mut conflicts = policy.conflicts(&facts);
    conflicts.retain(|conflict| only.is_none_or(|only| conflict.namespaces.iter().any(|party| party == only)));
    Report { conflicts: Some(conflicts), ..report }
}

fn blind_spots(policy: &Policy, listing: &Listing) -> Vec<Problem> {
    let lacks_labels = listing.namespaces.is_none() && policy.reads_namespace_labels();
    let notes = [
        listing
            .is_partial
            .then_some("you may not list Ingresses in all namespaces, so hosts that others hold were not checked"),
        lacks_labels.then_some("you may not read Namespaces, so each namespaceSelector saw no labels"),
    ];
    notes.into_iter().flatten().map(|note| Problem::new(note.to_owned())).collect()
}

/// Read apart, so that only one Ingress at a time is held as a tree.
fn metadata(object: &RawValue) -> Metadata<'_> {
    serde_json::from_str::<Head>(object.get()).unwrap_or_default().metadata
}
