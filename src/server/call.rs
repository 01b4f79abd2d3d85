//! One admission call, from its body to its audit record and answer.

use std::panic::AssertUnwindSafe;
use std::sync::atomic::Ordering;

use axum::extract::Request;
use axum::http::{HeaderValue, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use futures_util::FutureExt;
use jiff::Timestamp;
use prometheus_client::metrics::counter::Counter;
use tokio::time::Instant;

use super::body::Refused;
use super::routes::DELETES;
use super::{App, AuditFailure, Reviewer};
use crate::admission::{self, Envelope, LARGE, Operation, Phase, Review, Verdict};
use crate::audit::record;
use crate::metrics::Refusal;
use crate::policy::{Mode, Policy};
use crate::yielding::let_ready_tasks_run;

struct Call<'a> {
    app: &'a App,
    policy: &'a Policy,
    phase: Phase,
    peer: &'a str,
    uri: &'a Uri,
    time: Timestamp,
    started: Instant,
    /// Of its body.
    bytes: usize,
}

pub async fn answer(app: &App, phase: Phase, request: Request, peer: &str) -> Response {
    let (time, started) = (Timestamp::now(), Instant::now());
    let (head, body) = request.into_parts();
    let received = app.bodies.read(body).await;
    // Calls that arrive together are all read, and then all judged, so each step finds its code in the CPU's caches.
    let_ready_tasks_run().await;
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
                let verdict = surviving_panic(self.reviewer().verdict(&review), &self.app.metrics.panics).await;
                self.conclude(&review, verdict).await
            }
            Err(message) => {
                let (reason, status) = (Refusal::Malformed, StatusCode::BAD_REQUEST);
                self.refuse(Refused { reason, status, message, start: Vec::new() }).await
            }
        }
    }

    fn reviewer(&self) -> Reviewer<'_> {
        let Call { app: App { facts, cluster, turns, metrics, .. }, policy, phase, uri, time, started, bytes, .. } =
            *self;
        let (cluster, query) = (cluster.as_ref(), uri.query().unwrap_or_default());
        Reviewer { phase, policy, facts, cluster, turns, metrics, time, started, query, bytes }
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
        // Deletes come here only to be recorded. A body that was not read does not say what it is.
        let is_delete = review.operation() == Operation::Delete || self.uri.path() == DELETES;
        verdict.is_error_waived = is_delete || verdict.max_mode(self.policy) != Mode::Deny;
        if let Err(error) = self.record(review, &verdict).await
            && self.app.on_audit_failure == AuditFailure::Deny
            && verdict.allowed()
            && !is_delete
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
        let Call { time, phase, peer, policy, .. } = *self;
        let duration = self.started.elapsed();
        let record = record::Call { time, phase, peer, review, verdict, policy, duration }.record();
        self.app.log.write(record).await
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
