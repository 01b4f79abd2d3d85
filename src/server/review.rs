//! From a review to its verdict: judging it, and then reserving the hosts, routes and names that it adds.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::time::{Instant, timeout};

use super::turns::{Crowded, Turns};
use crate::admission::{Judge, Judged, LARGE, Operation, Phase, Review, Verdict};
use crate::cluster::{Cluster, LiveFacts, Reply, aside_if_heavy};
use crate::hosts::ledger::{Outcome, Request};
use crate::hosts::{Facts, Index};
use crate::metrics::{Metrics, Refusal, Reserved};
use crate::policy::{Mode, Policy};
use crate::rules::About;
use crate::work;

/// For all that a call asks of the API server.
const PATIENCE: Duration = Duration::from_secs(3);
/// The API server soon goes on without an answer, and no tenant may crowd out the record of who deleted an object.
const DELETE_PATIENCE: Duration = Duration::from_millis(500);
/// A healthy watch shows a write within this.
const WATCH_LAG: Duration = Duration::from_millis(50);

pub struct Reviewer<'a> {
    pub phase: Phase,
    pub policy: &'a Policy,
    pub facts: &'a LiveFacts,
    pub cluster: Option<&'a Cluster>,
    pub turns: &'a Turns,
    pub metrics: &'a Metrics,
    pub time: Timestamp,
    pub started: Instant,
    /// Of the call's URL. The API server gives its `timeout` there.
    pub query: &'a str,
    /// Of the call's body.
    pub bytes: usize,
}

impl Reviewer<'_> {
    pub async fn verdict(&self, review: &Review<'_>) -> Verdict {
        let mut judged = self.judge(review, &self.facts.now(), None).await;
        let Some(cluster) = self.cluster else { return judged.verdict };
        if judged.lacks_namespace {
            // Boxed, or every call would carry and copy the kilobytes of state that this rare step needs.
            if let Err(reason) = Box::pin(cluster.know_namespace(review.namespace.text(), self.deadline())).await {
                let cause = format!("{reason}, and the policy reads its labels");
                return Verdict { error: Some(cause + "; retry"), ..judged.verdict };
            }
            judged = self.judge(review, &self.facts.now(), None).await;
        }
        // A script deletes, or shares, and creates in the next moment. The index may not show that yet.
        if is_denied_only_by_others(&judged.verdict) {
            tokio::time::sleep(WATCH_LAG).await;
            judged = self.judge(review, &self.facts.now(), None).await;
        }
        match judged.request {
            Some(request) => Box::pin(self.reserve(cluster, review, judged.verdict, request)).await,
            None => judged.verdict,
        }
    }

    async fn judge(&self, review: &Review<'_>, facts: &Facts, pending: Option<&Index>) -> Judged {
        let (phase, policy, reserves) = (self.phase, self.policy, self.cluster.is_some());
        let judge = Judge { phase, policy, facts, pending, now: self.time, reserves };
        if self.bytes < LARGE
            && let Some(judged) = work::if_light(|| judge.judge(review))
        {
            return judged;
        }
        let judged = self.turns.take(review.namespace.text(), self.bytes, || judge.judge(review));
        if review.operation() == Operation::Delete {
            let judged = Box::pin(timeout(DELETE_PATIENCE, judged)).await.unwrap_or(Err(Crowded));
            return judged.unwrap_or_else(|Crowded| Verdict::on_delete(review).into());
        }
        judged.await.unwrap_or_else(|Crowded| {
            self.metrics.refused(Refusal::InFlight);
            Verdict::error("too many large writes of this namespace are waiting (--max-in-flight); retry").into()
        })
    }

    /// Where the ledger finds a conflict that the policy has not seen, the write is judged again under the ledger's
    /// own view. If the policy still admits it, the ledger is asked again.
    async fn reserve(&self, cluster: &Cluster, review: &Review<'_>, mut verdict: Verdict, request: Request) -> Verdict {
        const RETRY: &str = "Wait a few seconds, then retry.";
        let mut request = Arc::new(request);
        loop {
            let reply = match request.reservation.never_fits() {
                true => Ok(Reply { outcome: Outcome::TooLarge, facts: self.facts.now(), unseen: Vec::new() }),
                false => cluster.reserve(request.clone(), self.deadline()).await,
            };
            let (reason, help) = match reply {
                Ok(Reply { outcome: Outcome::Granted, unseen, facts }) => {
                    self.metrics.reserved(Reserved::Granted);
                    if !unseen.is_empty() {
                        verdict.decision.add_unchecked(&request.new_hosts(&facts), &unseen);
                    }
                    return verdict;
                }
                Ok(Reply { outcome: Outcome::Conflict(pending, found), facts, .. }) => {
                    let judged = self.judge(review, &facts, Some(&pending)).await;
                    let Some(next) = judged.request else {
                        let is_judged = judged.verdict.error.is_none();
                        self.metrics.reserved(if is_judged { Reserved::Conflict } else { Reserved::Unavailable });
                        return judged.verdict;
                    };
                    (verdict, request) = (judged.verdict, Arc::new(next.after(&request, found)));
                    continue;
                }
                Ok(Reply { outcome: Outcome::TooLarge, .. }) => (
                    "this write adds more hosts and routes than the ledger takes at once".to_owned(),
                    "Add them in several steps.",
                ),
                Ok(Reply { outcome: Outcome::Full, .. }) => {
                    ("too many earlier writes have not been stored".to_owned(), "Wait a minute, then retry.")
                }
                Err(reason) => (reason, RETRY),
            };
            self.metrics.reserved(Reserved::Unavailable);
            let at_risk = aside_if_heavy(0, || request.open_to_a_race(&self.facts.now()));
            verdict.decision.add_unreserved(&at_risk, &reason, help);
            return verdict;
        }
    }

    /// Inside the API server's timeout, with time left to answer.
    fn deadline(&self) -> Instant {
        let timeout = self.query.split('&').find_map(|pair| pair.strip_prefix("timeout="));
        let timeout = timeout.and_then(|timeout| humantime::parse_duration(timeout).ok());
        self.started + timeout.map_or(PATIENCE, |timeout| (timeout / 4 * 3).min(PATIENCE))
    }
}

fn is_denied_only_by_others(verdict: &Verdict) -> bool {
    let mut denials = verdict.decision.findings.iter().filter(|finding| finding.mode == Mode::Deny).peekable();
    denials.peek().is_some()
        && denials.all(|finding| About::of(&finding.rule).is_some_and(|about| about.reads_the_index))
}
