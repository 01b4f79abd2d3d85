//! The step after the decision: reserving the hosts and routes that an admitted write adds.

use std::sync::Arc;
use std::time::Duration;

use super::call::Call;
use crate::admission::{Judged, Review, Verdict};
use crate::cluster::Cluster;
use crate::hosts::ledger::{Entry, Outcome, Refuse, Request};
use crate::json::Field;
use crate::metrics::Reservation;
use crate::policy::{Finding, Mode, Ownership};
use crate::rules::{self, HOST_OWNERSHIP, WILDCARD_OVERLAP};

/// A healthy watch shows a write within this.
const WATCH_LAG: Duration = Duration::from_millis(50);
const RETRY: &str = "Wait a few seconds, then retry.";

impl Call<'_> {
    pub async fn reserve(&self, cluster: &Cluster, review: &Review<'_>, mut judged: Judged) -> Verdict {
        // A script deletes, or shares, and creates in the next moment. The index may not show that yet.
        if is_denied_only_by_others(&judged.verdict) {
            tokio::time::sleep(WATCH_LAG).await;
            judged = self.judge(review, &[]).await;
        }
        let Some((request, modes)) = self.request(review, &judged) else { return judged.verdict };
        let (outcome, conflicts) = match cluster.reserve(request, self.deadline()).await {
            Ok(Outcome::Granted(conflicts)) => (Reservation::Granted, conflicts),
            Ok(Outcome::Refused(conflicts)) => (Reservation::Conflict, conflicts),
            Ok(Outcome::TooLarge) => {
                let reason = "this write adds more hosts and routes than the ledger takes at once";
                return self.unavailable(judged, modes, reason, "Add them in several steps.");
            }
            Ok(Outcome::Full) => {
                let reason = "too many earlier writes have not been stored";
                return self.unavailable(judged, modes, reason, "Wait a minute, then retry.");
            }
            Err(reason) => return self.unavailable(judged, modes, &reason, RETRY),
        };
        self.app.metrics.reserved(outcome);
        if conflicts.is_empty() {
            return judged.verdict;
        }
        let verdict = self.judge(review, &conflicts).await.verdict;
        // The index may have moved again, but what was not reserved must never be admitted.
        if matches!(outcome, Reservation::Conflict) && verdict.allowed() {
            return with_failure(verdict, modes, "another namespace's claim changed meanwhile", RETRY);
        }
        verdict
    }

    fn request(&self, review: &Review, judged: &Judged) -> Option<(Request, Ownership)> {
        let decision = &judged.verdict.decision;
        let modes = decision.ownership.filter(|modes| decision.allowed() && strictest(*modes).1 != Mode::Ignore)?;
        let id = format!("{:016x}", fastrand::u64(..));
        let entry = Entry::new(id, &judged.uid, judged.base, &decision.holder, judged.old_holder.as_ref())?;
        let request = Request {
            entry: Arc::new(entry),
            new: decision.holder.clone(),
            old: judged.old_holder.clone(),
            table: self.policy.host_table().clone(),
            refuse: Refuse {
                hosts: modes.host_ownership == Mode::Deny,
                wildcards: modes.wildcard_overlap == Mode::Deny,
            },
            dry_run: review.dry_run,
        };
        Some((request, modes))
    }

    fn unavailable(
        &self,
        Judged { verdict, old_holder, .. }: Judged,
        modes: Ownership,
        reason: &str,
        help: &str,
    ) -> Verdict {
        self.app.metrics.reserved(Reservation::Unavailable);
        // The stored object keeps holding the host, and nobody is there to race for a route.
        let is_safe =
            |old| self.policy.view(&self.app.facts.read()).adds_only_private_routes(&verdict.decision.holder, &old);
        if old_holder.is_some_and(is_safe) { verdict } else { with_failure(verdict, modes, reason, help) }
    }
}

fn with_failure(mut verdict: Verdict, modes: Ownership, reason: &str, help: &str) -> Verdict {
    let (rule, mode) = strictest(modes);
    let message = format!("ownership of the new hosts could not be established: {reason}");
    let findings = &mut verdict.decision.findings;
    let beside_its_rule = findings.iter().position(|finding| finding.rule == rule).unwrap_or(0);
    findings.insert(beside_its_rule, Finding::new(rule, mode, Field::new("spec.rules"), message, help));
    verdict
}

fn strictest(modes: Ownership) -> (&'static str, Mode) {
    if modes.wildcard_overlap > modes.host_ownership {
        (WILDCARD_OVERLAP, modes.wildcard_overlap)
    } else {
        (HOST_OWNERSHIP, modes.host_ownership)
    }
}

fn is_denied_only_by_others(verdict: &Verdict) -> bool {
    let mut denials = verdict.decision.findings.iter().filter(|finding| finding.mode == Mode::Deny).peekable();
    denials.peek().is_some() && denials.all(|finding| rules::READ_THE_INDEX.contains(&&*finding.rule))
}
