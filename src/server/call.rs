//! One admission call, from its body to its audit record and answer.

use std::net::SocketAddr;
use std::panic::AssertUnwindSafe;
use std::sync::atomic::Ordering;
use std::time::Duration;

use axum::extract::Request;
use axum::http::{HeaderValue, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use futures_util::FutureExt;
use jiff::Timestamp;
use prometheus_client::metrics::counter::Counter;
use tokio::time::Instant;

use super::body::Refused;
use super::turns::Crowded;
use super::{App, AuditFailure};
use crate::admission::{self, Envelope, Judge, Judged, LARGE, Phase, Review, Verdict};
use crate::audit::record;
use crate::hosts::Conflict;
use crate::metrics::Refusal;
use crate::policy::{Policy, Reservations};
use crate::work;

/// For all that a call asks of the API server.
const PATIENCE: Duration = Duration::from_secs(3);

pub struct Call<'a> {
    pub app: &'a App,
    pub policy: &'a Policy,
    phase: Phase,
    peer: SocketAddr,
    uri: &'a Uri,
    time: Timestamp,
    started: Instant,
    /// Of its body.
    bytes: usize,
}

pub async fn answer(app: &App, phase: Phase, request: Request, peer: SocketAddr) -> Response {
    let (time, started) = (Timestamp::now(), Instant::now());
    let (head, body) = request.into_parts();
    let received = app.bodies.read(body).await;
    let policy = app.policy.load_full();
    let bytes = received.as_ref().map_or(0, |body| body.bytes.len());
    let call = Call { app, policy: &policy, phase, peer, uri: &head.uri, time, started, bytes };
    let mut response = match received {
        Ok(body) => call.answer(&body.bytes).await,
        Err(refused) => call.refuse(refused).await,
    };
    // The API server keeps its connections, and would go on calling a replica that is about to leave.
    if app.is_draining.load(Ordering::Relaxed) {
        response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
    }
    response
}

impl Call<'_> {
    async fn answer(&self, body: &[u8]) -> Response {
        let parse = || Review::parse(body);
        match if self.bytes < LARGE { parse() } else { tokio::task::block_in_place(parse) } {
            Ok(review) => {
                let verdict = surviving_panic(self.verdict(&review), &self.app.metrics.panics).await;
                self.conclude(&review, verdict).await
            }
            Err(message) => {
                let (reason, status) = (Refusal::Malformed, StatusCode::BAD_REQUEST);
                self.refuse(Refused { reason, status, message, start: Vec::new() }).await
            }
        }
    }

    async fn verdict(&self, review: &Review<'_>) -> Verdict {
        let mut judged = self.judge(review, &[]).await;
        let Some(cluster) = &self.app.cluster else { return judged.verdict };
        if judged.lacks_namespace {
            // Boxed, or every call would carry and copy the kilobytes of state that this rare step needs.
            if let Err(reason) = Box::pin(cluster.know_namespace(review.namespace.text(), self.deadline())).await {
                let cause = format!("{reason}, and the policy reads its labels");
                return Verdict { error: Some(cause + "; retry"), ..judged.verdict };
            }
            judged = self.judge(review, &[]).await;
        }
        self.reserve(cluster, review, judged).await
    }

    pub async fn judge(&self, review: &Review<'_>, late: &[Conflict]) -> Judged {
        let reservations = if self.app.cluster.is_some() { Reservations::On(late) } else { Reservations::Off };
        let judge =
            Judge { phase: self.phase, policy: self.policy, facts: &self.app.facts, now: self.time, reservations };
        if self.bytes < LARGE
            && let Some(judged) = work::if_light(|| judge.judge(review))
        {
            return judged;
        }
        let judged = self.app.turns.take(review.namespace.text(), self.bytes, || judge.judge(review)).await;
        judged.unwrap_or_else(|Crowded| {
            self.app.metrics.refused(Refusal::InFlight);
            Verdict::error("too many large writes of this namespace are waiting (--max-in-flight); retry").into()
        })
    }

    /// Inside the `timeout` that the API server gives in the query, with time left to answer.
    pub fn deadline(&self) -> Instant {
        let timeout = self.uri.query().unwrap_or_default().split('&').find_map(|pair| pair.strip_prefix("timeout="));
        let timeout = timeout.and_then(|timeout| humantime::parse_duration(timeout).ok());
        self.started + timeout.map_or(PATIENCE, |timeout| (timeout / 4 * 3).min(PATIENCE))
    }

    /// Only a 200 reaches the user, and only a verdict holds under `failurePolicy: Ignore`.
    async fn refuse(&self, refused: Refused) -> Response {
        self.app.metrics.refused(refused.reason);
        let verdict = Verdict::error(&refused.message);
        if let Some(envelope) = Envelope::from_start(&refused.start) {
            return self.conclude(&Review::unread(envelope), verdict).await;
        }
        let _ = self.record(&Review::unread(Envelope::none()), &verdict).await;
        let retry = (refused.status == StatusCode::TOO_MANY_REQUESTS).then_some([(header::RETRY_AFTER, "1")]);
        (refused.status, retry, refused.message + "\n").into_response()
    }

    async fn conclude(&self, review: &Review<'_>, mut verdict: Verdict) -> Response {
        verdict.is_error_waived = !self.policy.may_deny();
        if let Err(error) = self.record(review, &verdict).await
            && self.app.on_audit_failure == AuditFailure::Deny
            && verdict.allowed()
        {
            verdict.is_error_waived = false;
            verdict.error =
                Some(format!("its audit record could not be written ({error}), and --audit-failure is deny"));
        }
        self.app.metrics.reviewed(self.phase, review, &verdict, self.started.elapsed());
        let json = HeaderValue::from_static("application/json");
        let mut response = Response::new(admission::respond(review, &verdict).into());
        response.headers_mut().insert(header::CONTENT_TYPE, json);
        response
    }

    async fn record(&self, review: &Review<'_>, verdict: &Verdict) -> std::io::Result<()> {
        let Call { time, phase, ref peer, policy, .. } = *self;
        let line = record::Call { time, phase, peer, review, verdict, policy, duration: self.started.elapsed() }.line();
        self.app.sink.write(&line).await.inspect_err(|error| {
            let lost = self.app.metrics.audit_failures.inc() + 1;
            if lost.is_power_of_two() || lost.is_multiple_of(1024) {
                tracing::error!("cannot write to the audit log: {error} ({lost} lost so far)");
            }
        })
    }
}

async fn surviving_panic(verdict: impl Future<Output = Verdict>, panics: &Counter) -> Verdict {
    AssertUnwindSafe(verdict).catch_unwind().await.unwrap_or_else(|_| {
        panics.inc();
        Verdict::error("an internal error, which is in its log")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_panic_denies_one_call_and_is_counted() {
        let panics = Counter::default();
        let verdict = surviving_panic(async { panic!("a rule's bug") }, &panics).await;
        assert!(verdict.error.unwrap().contains("internal error"));
        assert!(surviving_panic(async { Verdict::default() }, &panics).await.allowed());
        assert_eq!(panics.get(), 1);
    }
}
