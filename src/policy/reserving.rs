//! What an admitted write asks of the ledger, and the findings for when the ledger cannot vouch for it.

use std::cmp::Reverse;
use std::sync::Arc;

use super::{Decision, Finding, Mode, Policy, Subject};
use crate::hosts::ledger::{Request, Write};
use crate::hosts::{Facts, Guard, Revision};
use crate::json::Field;
use crate::kinds::ingress::INGRESS;
use crate::model::Metadata;
use crate::rules::FINDINGS_KEPT;
use crate::text::{self, Quoted};

/// A rule that is on, and that a reservation enforces.
#[derive(Clone, Copy)]
pub(super) struct Guarded {
    pub guard: Guard,
    pub rule: &'static str,
    pub mode: Mode,
    pub uncapped_mode: Mode,
}

impl Policy {
    /// `None` where the write is denied, or adds nothing.
    pub fn request(&self, subject: &Subject, decision: &Decision, facts: &Facts, dry_run: bool) -> Option<Request> {
        if decision.guarded.is_empty() || !decision.allowed() {
            return None;
        }
        // An update carries the resourceVersion of the object that it replaces, and the index has usually read that one.
        let (new, metadata) = (&decision.claimant, Metadata::of(subject.object));
        let (uid, base) = (metadata.uid(), metadata.resource_version());
        let known = facts.index.get(new.id()).filter(|(_, revision)| *revision == Revision::new(uid, base));
        if known.is_some_and(|(known, _)| known.holds_the_same_as(new)) {
            return None;
        }
        let old = match subject.read_old() {
            Some(old) if old.configures_the_same_as(&subject.read()) => return None,
            old => old.map(|old| self.bounded_claimant(&old, &facts.classes)),
        };
        let base = subject.old.resource_version();
        Request::new(Write { new, old, uid, base, dry_run, conflicts: &decision.conflicts }, &self.hosts)
    }
}

impl Decision {
    /// Adds a finding of the strictest rule that is `at_risk` without a reservation.
    pub fn add_unreserved(&mut self, at_risk: &[Guard], reason: &str, help: &str) {
        let guarded = self.guarded.iter().filter(|one| at_risk.contains(&one.guard));
        let Some(&strictest) = guarded.min_by_key(|one| Reverse((one.mode, one.uncapped_mode))) else { return };
        let what = if strictest.guard == Guard::Names { "internal names" } else { "hosts" };
        let message = format!("ownership of the new {what} could not be established: {reason}");
        self.insert(strictest, Mode::Deny, message, help);
    }

    /// Warns of each new host that it was given out without a look at some kinds. `reasons` say which, and why.
    pub fn add_unchecked(&mut self, hosts: &[&Arc<str>], reasons: &[String]) {
        let Some(&guarded) = self.guarded.iter().find(|one| one.guard == Guard::Hosts) else { return };
        for host in hosts.iter().take(FINDINGS_KEPT).rev() {
            let message = format!("{} may be another namespace's: {}", Quoted(host), text::list(reasons, "and"));
            self.insert(guarded, Mode::Warn, message, "Tell the platform team.");
        }
    }

    /// Adds a finding whose mode is at `most` this, beside the others of its rule.
    fn insert(&mut self, guarded: Guarded, most: Mode, message: String, help: &str) {
        let field = Field::new(if self.claimant.kind == INGRESS.name { "spec.rules" } else { "spec" });
        let finding = Finding::new(guarded.rule, guarded.mode.min(most), field, message, help);
        let beside_its_rule = self.findings.iter().position(|other| other.rule == finding.rule).unwrap_or(0);
        self.findings.insert(beside_its_rule, Finding { uncapped_mode: guarded.uncapped_mode.min(most), ..finding });
    }
}
