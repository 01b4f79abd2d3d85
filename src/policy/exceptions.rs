//! What the overrides do for an object, or did until they expired.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::selection::Matching;
use super::{Decision, Finding, Fingerprints, Mode, Origin, Policy, Subject};
use crate::hosts::{Facts, View};
use crate::kinds::Object;
use crate::model::Classes;

/// Each costs a second decision.
const EXPIRED_TRIED: usize = 3;

/// One of the policy's overrides, as a report names it.
pub struct OverrideState<'a> {
    pub label: &'a str,
    pub has_expired: bool,
    /// It matches by user or group, which a stored object has none of.
    pub needs_a_caller: bool,
    pub weakens_tenancy: bool,
    /// It is an exception that changes nothing for any of the objects.
    pub is_needless: bool,
    /// Those of its `accept` that no object has.
    pub needless_fingerprints: Vec<&'a str>,
}

/// What some objects need of the overrides.
#[derive(Default)]
pub struct Needs {
    overrides: BTreeSet<usize>,
    fingerprints: BTreeSet<String>,
}

impl Policy {
    pub fn override_states<'a>(&'a self, needs: &'a Needs, now: Timestamp) -> impl Iterator<Item = OverrideState<'a>> {
        self.overrides.iter().enumerate().map(move |(index, each)| OverrideState {
            label: &each.label,
            has_expired: each.has_expired(now),
            needs_a_caller: each.needs_a_caller(),
            weakens_tenancy: each.weakens_tenancy(),
            is_needless: each.is_exception_to(&self.base) && !needs.overrides.contains(&index),
            needless_fingerprints: each.accepted.difference(&needs.fingerprints).map(String::as_str).collect(),
        })
    }

    /// Adds those of `overrides` without which the object would have other findings.
    pub fn note_needs(&self, overrides: &[usize], subject: &Subject, view: &View, needs: &mut Needs) {
        let object = subject.read();
        let decide = |overrides: &[usize]| self.decide_under(overrides, subject, &object, view);
        let modes = |decision: &Decision| {
            let of = |finding: &Finding| (finding.rule.clone(), finding.mode, finding.uncapped_mode);
            decision.findings.iter().map(of).collect::<Vec<_>>()
        };
        let with_all = decide(overrides);
        let mut fingerprints = Fingerprints::new(&object, &with_all.claimant);
        let excepted = with_all.findings.iter().filter(|finding| finding.changed_by.is_some());
        needs.fingerprints.extend(excepted.flat_map(|finding| fingerprints.forms_of(finding, &view.facts.classes)));
        // Of two that stand in for each other, one is needed.
        let mut kept = overrides.to_vec();
        for index in overrides {
            let others: Vec<usize> = kept.iter().copied().filter(|other| other != index).collect();
            if needs.overrides.contains(index) || modes(&decide(&others)) != modes(&with_all) {
                needs.overrides.insert(*index);
            } else {
                kept = others;
            }
        }
    }

    /// Makes a warning of each denial that one of `overrides` accepts.
    pub(super) fn accept(
        &self,
        overrides: &[usize],
        object: &Object,
        origin: Origin,
        classes: &Classes,
        decision: &mut Decision,
    ) {
        let accepting =
            || overrides.iter().map(|index| &self.overrides[*index]).filter(|each| !each.accepted.is_empty());
        if accepting().next().is_none() {
            return;
        }
        let mut fingerprints = Fingerprints::new(object, &decision.claimant);
        for finding in decision.findings.iter_mut().filter(|finding| finding.uncapped_mode == Mode::Deny) {
            let forms = fingerprints.forms_of(finding, classes);
            let mut accepting = accepting().filter(|each| each.covers(finding.host.as_deref()));
            if let Some(each) = accepting.rfind(|each| each.accepts(&forms, origin)) {
                (finding.mode, finding.uncapped_mode) = (finding.mode.min(Mode::Warn), Mode::Warn);
                finding.changed_by = Some(each.label.clone());
            }
        }
    }

    /// The indexes of the overrides in force that match the object, or one of its hosts.
    pub fn overrides_for(&self, subject: &Subject, facts: &Facts, now: Timestamp) -> Vec<usize> {
        let object = subject.read();
        let mut overrides = self.matching(subject, &object, &facts.namespaces, now).in_force;
        if overrides.iter().any(|index| !self.overrides[*index].covers(None)) {
            let claimant = self.whole_claimant(&object, &facts.classes, 0);
            let hosts = || claimant.hosts().map(|claim| Some(&*claim.host)).chain([None]);
            overrides.retain(|index| hosts().any(|host| self.overrides[*index].covers(host)));
        }
        overrides
    }

    pub fn decide_with_no_overrides(&self, subject: &Subject, facts: &Facts) -> Decision {
        self.decide_under(&[], subject, &subject.read(), &self.view(facts))
    }

    /// Adds a sentence to each denial that one of the `expired` overrides would have prevented.
    pub(super) fn mention_expired(
        &self,
        decision: &mut Decision,
        Matching { in_force, expired }: &Matching,
        decide_under: impl Fn(&[usize]) -> Decision,
    ) {
        let is_denial = |finding: &Finding| finding.uncapped_mode == Mode::Deny;
        let bears_on_a_denial = |index: &&usize| {
            decision.findings.iter().any(|one| is_denial(one) && self.overrides[**index].bears_on(&one.rule))
        };
        let tried: Vec<usize> = expired.iter().rev().filter(bears_on_a_denial).take(EXPIRED_TRIED).copied().collect();
        for index in tried {
            let mut overrides = [&in_force[..], &[index]].concat();
            overrides.sort_unstable();
            let before = decide_under(&overrides);
            for finding in decision.findings.iter_mut().filter(|finding| is_denial(finding)) {
                let mut alike =
                    before.findings.iter().filter(|one| one.rule == finding.rule && one.field == finding.field);
                if !alike.any(|one| is_denial(one) && one.mode >= finding.mode) {
                    finding.help += &self.overrides[index].expiry_notice();
                }
            }
        }
    }
}
