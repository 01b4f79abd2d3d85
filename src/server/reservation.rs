//! The step after the decision: reserving the hosts, routes and names that an admitted write adds.

use std::sync::Arc;
use std::time::Duration;

use super::call::Call;
use crate::admission::{Judged, Review, Verdict};
use crate::cluster::Cluster;
use crate::hosts::Guard;
use crate::hosts::ledger::{Outcome, Request, Reservation};
use crate::json::Field;
use crate::kinds::ingress::INGRESS;
use crate::metrics::Reserved;
use crate::policy::{Decision, Finding, Mode};
use crate::rules::About;

/// A healthy watch shows a write within this.
const WATCH_LAG: Duration = Duration::from_millis(50);
/// A reservation of more takes too long to make on a thread that serves connections.
const MANY_CLAIMS: usize = 500;
const RETRY: &str = "Wait a few seconds, then retry.";

impl Call<'_> {
    pub async fn reserve(&self, cluster: &Cluster, review: &Review<'_>, mut judged: Judged) -> Verdict {
        // A script deletes, or shares, and creates in the next moment. The index may not show that yet.
        if is_denied_only_by_others(&judged.verdict) {
            tokio::time::sleep(WATCH_LAG).await;
            judged = self.judge(review, &[]).await;
        }
        let request = || self.request(review, &judged);
        let is_large = judged.verdict.decision.claimant.claims.len() > MANY_CLAIMS;
        let request = if is_large { tokio::task::block_in_place(request) } else { request() };
        let Some(request) = request else { return judged.verdict };
        let (outcome, conflicts) = match cluster.reserve(request, self.deadline()).await {
            Ok(Outcome::Granted(conflicts)) => (Reserved::Granted, conflicts),
            Ok(Outcome::Refused(conflicts)) => (Reserved::Conflict, conflicts),
            Ok(Outcome::TooLarge) => {
                let reason = "this write adds more hosts and routes than the ledger takes at once";
                return self.unavailable(judged.verdict, reason, "Add them in several steps.");
            }
            Ok(Outcome::Full | Outcome::Unconfirmed) => {
                let reason = "too many earlier writes have not been stored";
                return self.unavailable(judged.verdict, reason, "Wait a minute, then retry.");
            }
            Err(reason) => return self.unavailable(judged.verdict, &reason, RETRY),
        };
        self.app.metrics.reserved(outcome);
        if conflicts.is_empty() {
            return judged.verdict;
        }
        let verdict = self.judge(review, &conflicts).await.verdict;
        // The index may have moved again, but what was not reserved must never be admitted.
        if matches!(outcome, Reserved::Conflict) && verdict.allowed() {
            return with_failure(verdict, "another namespace's claim changed meanwhile", RETRY);
        }
        verdict
    }

    fn request(&self, review: &Review, judged: &Judged) -> Option<Request> {
        let decision @ Decision { claimant, old_claimant, guarded, .. } = &judged.verdict.decision;
        if guarded.is_empty() || !decision.allowed() {
            return None;
        }
        let id = format!("{:016x}", fastrand::u64(..));
        Some(Request {
            reservation: Arc::new(Reservation::new(id, &judged.uid, judged.base, claimant, old_claimant.as_ref())?),
            new: claimant.clone(),
            old: old_claimant.clone(),
            table: self.policy.host_table().clone(),
            refuses: guarded.iter().filter(|one| one.mode == Mode::Deny).map(|one| one.guard).collect(),
            excused: guarded.iter().flat_map(|one| one.excused.iter().map(|host| (one.guard, host.clone()))).collect(),
            dry_run: review.dry_run,
        })
    }

    fn unavailable(&self, mut verdict: Verdict, reason: &str, help: &str) -> Verdict {
        self.app.metrics.reserved(Reserved::Unavailable);
        let Decision { claimant, old_claimant, guarded, .. } = &mut verdict.decision;
        let at_risk = self.policy.view(&self.app.facts.read()).open_to_a_race(claimant, old_claimant.as_ref());
        guarded.retain(|one| at_risk.contains(&one.guard));
        with_failure(verdict, reason, help)
    }
}

/// Adds a finding of the strictest rule that the reservation was to enforce.
fn with_failure(mut verdict: Verdict, reason: &str, help: &str) -> Verdict {
    let Decision { findings, guarded, claimant, .. } = &mut verdict.decision;
    if let Some(strictest) = guarded.iter().min_by_key(|one| std::cmp::Reverse(one.uncapped_mode)) {
        let what = if strictest.guard == Guard::Names { "internal names" } else { "hosts" };
        let message = format!("ownership of the new {what} could not be established: {reason}");
        let field = Field::new(if claimant.kind == INGRESS.name { "spec.rules" } else { "spec" });
        let beside_its_rule = findings.iter().position(|finding| finding.rule == strictest.rule).unwrap_or(0);
        let finding = Finding::new(strictest.rule, strictest.mode, field, message, help);
        findings.insert(beside_its_rule, Finding { uncapped_mode: strictest.uncapped_mode, ..finding });
    }
    verdict
}

fn is_denied_only_by_others(verdict: &Verdict) -> bool {
    let mut denials = verdict.decision.findings.iter().filter(|finding| finding.mode == Mode::Deny).peekable();
    denials.peek().is_some()
        && denials.all(|finding| About::of(&finding.rule).is_some_and(|about| about.reads_the_index))
}
