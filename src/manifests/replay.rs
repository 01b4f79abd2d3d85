//! Judges a cluster's objects as if they were created again, from the oldest.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::items::as_stored;
use super::judge::admit;
use super::listing::Listing;
use super::report::{OverrideUse, Problem, Report, Survey, Verdict};
use super::stored::store;
use crate::json::{Field, Json};
use crate::kinds::Object;
use crate::kinds::ingress::CLASS_ANNOTATION;
use crate::policy::{Policy, Subject};
use crate::text::{self, Plain};

/// With `only`, the objects of other namespaces hold their hosts but are not judged. `label` is the key of a
/// Namespace's label to count by.
pub fn replay(policy: &Policy, listing: &Listing, only: Option<&str>, label: Option<&str>) -> Report {
    let scope = only.map_or("all namespaces".to_owned(), |namespace| format!("namespace {}", Plain(namespace)));
    let mut notes = blind_spots(listing, policy.reads_namespaces() || label.is_some());
    notes.extend(policy.warnings().map(Problem::new));
    let mut report = Report { scope, noun: policy.families().noun(), notes, ..Report::default() };
    let (mut facts, now) = (listing.surroundings(), Timestamp::now());
    if only.is_some_and(|namespace| listing.namespaces.is_some() && !facts.namespaces.contains(namespace)) {
        report.errors.push(Problem::new(format!("the cluster has no {}", report.scope)));
    }

    let (mut overrides, mut used) = (OverrideUse::default(), BTreeSet::new());
    for item in listing.oldest_first() {
        let (kind, parsed) = (item.shape.kind, Json::parse(item.text));
        if only.is_none_or(|only| only == item.namespace) {
            let mut verdict = match &parsed {
                Ok(object) => {
                    let (verdict, defaulted) = admit(policy, item.subject(object), &facts, now);
                    let subject = Subject { object: defaulted.as_ref().unwrap_or(object), ..item.subject(object) };
                    let matching = policy.overrides_for(&subject, &facts, now);
                    if !matching.is_empty() && !verdict.would_be_denied() {
                        overrides.admitted +=
                            usize::from(!policy.decide_with_no_overrides(&subject, &facts).allowed_uncapped());
                    }
                    used.extend(matching);
                    verdict
                }
                Err(error) => {
                    let refusal = policy.refusal(kind, Field::default(), error.to_string());
                    Verdict::new(kind, &item.namespace, &item.name, refusal.into())
                }
            };
            verdict.label = label.and_then(|key| Some(facts.namespaces.label(&item.namespace, key)?.to_owned()));
            report.results.push(verdict);
        }
        let json = parsed.unwrap_or_else(|_| as_stored(item.text));
        store(policy, &Object::read(item.shape, &json, &item.namespace), item.created, &mut facts);
    }
    report.results.sort_by(|a, b| (&a.namespace, &a.name, a.kind.name).cmp(&(&b.namespace, &b.name, b.kind.name)));

    for (index, state) in policy.override_states(now).enumerate() {
        if state.has_expired {
            overrides.expired.push(state.label.into());
        } else if only.is_none() && !state.needs_a_caller && !used.contains(&index) {
            overrides.unused.push(state.label.into());
        }
    }
    let mut conflicts = policy.view(&facts).stored_conflicts();
    conflicts.retain(|conflict| only.is_none_or(|only| conflict.namespaces.iter().any(|party| party == only)));
    let overrides = policy.override_states(now).next().map(|_| overrides);
    Report { survey: Some(Survey { conflicts, overrides, label: label.map(Into::into), is_summary: false }), ..report }
}

/// What the caller's role kept out of sight.
pub fn blind_spots(listing: &Listing, needs_namespaces: bool) -> Vec<Problem> {
    let unseen = text::list(listing.partial.iter().map(|kind| text::plural(kind.name)), "or");
    let names_a_class =
        || listing.objects.iter().any(|(_, text)| text.contains("ingressClassName") || text.contains(CLASS_ANNOTATION));
    let notes = [
        (!unseen.is_empty()).then(|| {
            format!("you may not list {unseen} in all namespaces, so hosts that others hold were not checked")
        }),
        (listing.namespaces.is_none() && needs_namespaces)
            .then(|| "you may not read Namespaces, so each namespaceSelector saw no labels".into()),
        (listing.classes.is_none() && names_a_class()).then(|| {
            "you may not list IngressClasses, so controllers were told by the policy or by their classes' names".into()
        }),
    ];
    notes.into_iter().flatten().map(Problem::new).chain(listing.passed_over.note()).collect()
}
