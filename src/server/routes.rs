//! The routes of both listeners.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::{get, post};

use super::{App, call};
use crate::admission::Phase;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub fn webhook_routes(app: Arc<App>) -> Router {
    let route = |phase| {
        post(
            move |State(app): State<Arc<App>>, request: Request| async move { call::answer(&app, phase, request).await },
        )
    };
    Router::new()
        .route("/validate", route(Phase::Validate))
        .route("/mutate", route(Phase::Mutate))
        .fallback(async || (StatusCode::NOT_FOUND, "the routes are POST /validate and POST /mutate\n"))
        .with_state(app)
}

pub fn admin_routes(app: Arc<App>) -> Router {
    Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(ready))
        .route("/metrics", get(metrics))
        .with_state(app)
}

async fn ready(State(app): State<Arc<App>>) -> impl IntoResponse {
    match app.why_not_ready() {
        None => (StatusCode::OK, "ok\n".to_owned()),
        Some(reason) => (StatusCode::SERVICE_UNAVAILABLE, format!("{reason}\n")),
    }
}

async fn metrics(State(app): State<Arc<App>>) -> impl IntoResponse {
    // Conflicts take a walk over the index, which calls should not wait for.
    tokio::task::block_in_place(|| {
        let facts = app.facts.read();
        app.metrics.indexed(&facts.index);
        app.metrics.host_conflicts.set(app.policy.load().conflicts(&facts).len() as i64);
    });
    ([(header::CONTENT_TYPE, OPEN_METRICS)], app.metrics.encode())
}
