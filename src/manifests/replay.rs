//! Judges a cluster's objects as if they were created again, from the oldest.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::items::{Item, as_stored};
use super::judge::admit;
use super::listing::Listing;
use super::report::{OverrideUse, Problem, Report, Survey, Verdict};
use super::stored::store;
use crate::hosts::Facts;
use crate::json::Json;
use crate::kinds::Object;
use crate::kinds::ingress::CLASS_ANNOTATION;
use crate::policy::{Needs, Policy, Subject};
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

    let (items, mut admitted, mut excepted) = (listing.oldest_first(), 0, Vec::new());
    for item in &items {
        let parsed = Json::parse(item.text);
        if only.is_none_or(|only| only == item.namespace) {
            let mut verdict = match &parsed {
                Ok(object) => {
                    let (verdict, defaulted) = admit(policy, item.subject(object), &facts, now);
                    let subject = item.subject(defaulted.as_ref().unwrap_or(object));
                    let matching = policy.overrides_for(&subject, &facts, now);
                    if !matching.is_empty() {
                        admitted += usize::from(is_admitted_only_by_overrides(policy, &subject, &facts, &verdict));
                        excepted.push((item, matching));
                    }
                    verdict
                }
                Err(error) => {
                    let object = as_stored(item.text);
                    let refusal = policy.refuse_unread(&item.subject(&object), &facts, now, error.to_string());
                    Verdict::new(item.shape.kind, &item.namespace, &item.name, refusal)
                }
            };
            verdict.label = label.and_then(|key| Some(facts.namespaces.label(&item.namespace, key)?.to_owned()));
            report.results.push(verdict);
        }
        let json = parsed.unwrap_or_else(|_| as_stored(item.text));
        store(policy, &Object::read(item.shape, &json, &item.namespace), item.created, &mut facts);
    }
    report.results.sort_by(|a, b| (&a.namespace, &a.name, a.kind.name).cmp(&(&b.namespace, &b.name, b.kind.name)));

    let view = policy.view(&facts);
    let mut conflicts = view.stored_conflicts();
    conflicts.retain(|conflict| only.is_none_or(|only| conflict.namespaces.iter().any(|party| party == only)));
    let knows_all_namespaces = only.is_none() && listing.namespaces.is_some();
    let survey = Survey {
        conflicts,
        overrides: override_use(policy, &facts, &excepted, only.is_none(), now)
            .map(|used| OverrideUse { admitted, ..used }),
        stale_entries: if knows_all_namespaces { view.table.stale_entries(&facts.namespaces) } else { Vec::new() },
        label: label.map(Into::into),
        is_summary: false,
    };
    Report { survey: Some(survey), ..report }
}

fn is_admitted_only_by_overrides(policy: &Policy, subject: &Subject, facts: &Facts, verdict: &Verdict) -> bool {
    let without = policy.decide_with_no_overrides(subject, facts);
    (verdict.allowed && !without.allowed()) || (!verdict.would_be_denied() && !without.allowed_uncapped())
}

/// `excepted` are the objects that overrides match, each with those. `None` where the policy has none.
fn override_use(
    policy: &Policy,
    facts: &Facts,
    excepted: &[(&Item, Vec<usize>)],
    has_seen_all: bool,
    now: Timestamp,
) -> Option<OverrideUse> {
    // In a restore, even the oldest party to a conflict may come last.
    let (view, mut needs, mut matched) =
        (policy.view(facts).in_any_order(), Needs::default(), BTreeSet::<usize>::new());
    for (item, overrides) in excepted.iter().filter(|_| has_seen_all) {
        let object = as_stored(item.text);
        let defaulted = policy.with_defaults(&item.subject(&object), facts, now);
        policy.note_needs(overrides, &item.subject(defaulted.as_ref().unwrap_or(&object)), &view, &mut needs);
        matched.extend(overrides);
    }
    let (mut used, states) = (OverrideUse::default(), policy.override_states(&needs, now).collect::<Vec<_>>());
    for (index, state) in states.iter().enumerate() {
        let label = state.label.to_owned();
        if state.has_expired {
            used.expired.push(label);
        } else if !has_seen_all || state.needs_a_caller {
            continue;
        } else if !matched.contains(&index) {
            used.unused.push(label);
        } else if state.is_needless {
            used.needless.push(label);
        } else {
            used.needless.extend(state.needless_fingerprints.iter().map(|one| format!("{one} in {label}")));
        }
    }
    (!states.is_empty()).then_some(used)
}

/// What the caller's role kept out of sight.
pub fn blind_spots(listing: &Listing, needs_namespaces: bool) -> Vec<Problem> {
    let unseen = text::list(listing.partial.iter().map(|kind| text::plural(kind.name)), "or");
    let names_a_class =
        || listing.objects.iter().any(|(_, text)| text.contains("ingressClassName") || text.contains(CLASS_ANNOTATION));
    let notes = [
        listing.why_no_holds.as_ref().map(|why| format!("hosts that are held after a delete were not seen: {why}")),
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
