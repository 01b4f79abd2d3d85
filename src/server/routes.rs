//! The routes of both listeners.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get, post};
use tower_service::Service;

use super::{App, call, policy_gate};
use crate::admission::Phase;

pub const DELETES: &str = "/deletes";
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

#[derive(Clone)]
pub struct Routes {
    /// Where admission calls are served. They go past the router, which would cost a twentieth of each.
    calls: Option<Arc<App>>,
    others: Router,
}

impl Routes {
    pub async fn answer(&self, request: Request, peer: &str) -> Response {
        let phase = match (request.method(), request.uri().path()) {
            (&Method::POST, "/validate" | DELETES) => Some(Phase::Validate),
            (&Method::POST, "/mutate") => Some(Phase::Mutate),
            _ => None,
        };
        match self.calls.as_ref().zip(phase) {
            Some((app, phase)) => call::answer(app, phase, request, peer).await,
            None => self.others.clone().call(request).await.into_response(),
        }
    }
}

pub fn webhook_routes(app: Arc<App>) -> Routes {
    let wrong_method = any(async || (StatusCode::METHOD_NOT_ALLOWED, [(header::ALLOW, "POST")]));
    let others = Router::new()
        .route("/validate", wrong_method.clone())
        .route(DELETES, wrong_method.clone())
        .route("/mutate", wrong_method)
        .route("/policy", post(policy_gate::answer))
        .fallback(async || {
            (StatusCode::NOT_FOUND, "the routes are POST /validate, POST /mutate, POST /deletes and POST /policy\n")
        })
        .with_state(app.clone());
    Routes { calls: Some(app), others }
}

pub fn admin_routes(app: Arc<App>) -> Routes {
    let others = Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(ready))
        .route("/metrics", get(metrics))
        .with_state(app);
    Routes { calls: None, others }
}

async fn ready(State(app): State<Arc<App>>) -> impl IntoResponse {
    match app.why_not_ready() {
        None => (StatusCode::OK, "ok\n".to_owned()),
        Some(reason) => (StatusCode::SERVICE_UNAVAILABLE, format!("{reason}\n")),
    }
}

async fn metrics(State(app): State<Arc<App>>) -> impl IntoResponse {
    app.metrics.indexed(&app.facts.now().index);
    ([(header::CONTENT_TYPE, OPEN_METRICS)], app.metrics.encode())
}
