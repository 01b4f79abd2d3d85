//! What the overrides do for an object, or did until they expired.

use jiff::Timestamp;

use super::selection::Matching;
use super::{Decision, Mode, Policy, Subject};
use crate::hosts::Facts;

/// Each costs a second decision.
const EXPIRED_TRIED: usize = 3;

/// One of the policy's overrides, as a report names it.
pub struct OverrideState<'a> {
    pub label: &'a str,
    pub has_expired: bool,
    /// It matches by user or group, which a stored object has none of.
    pub needs_a_caller: bool,
}

impl Policy {
    pub fn override_states(&self, now: Timestamp) -> impl Iterator<Item = OverrideState<'_>> {
        self.overrides.iter().map(move |each| OverrideState {
            label: &each.label,
            has_expired: each.has_expired(now),
            needs_a_caller: each.needs_a_caller(),
        })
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
        let is_denial = |finding: &super::Finding| finding.uncapped_mode == Mode::Deny;
        let bears_on_a_denial = |index: &&usize| {
            decision.findings.iter().any(|one| is_denial(one) && self.overrides[**index].rules.contains_key(&*one.rule))
        };
        let tried: Vec<usize> = expired.iter().rev().filter(bears_on_a_denial).take(EXPIRED_TRIED).copied().collect();
        for index in tried {
            let mut overrides = [&in_force[..], &[index]].concat();
            overrides.sort_unstable();
            let before = decide_under(&overrides);
            for finding in decision.findings.iter_mut().filter(|finding| is_denial(finding)) {
                let mut alike =
                    before.findings.iter().filter(|one| one.rule == finding.rule && one.field == finding.field);
                if !alike.any(is_denial) {
                    finding.help += &self.overrides[index].expiry_notice();
                }
            }
        }
    }
}
