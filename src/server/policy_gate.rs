//! `POST /policy`: refuses a change to the policy's ConfigMap after which no replica would start.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};

use super::App;
use crate::admission::{self, Review};
use crate::json::Json;
use crate::model::Metadata;
use crate::policy::{Policy, PolicyError, Sources};

/// A ConfigMap holds 1 MiB, which JSON's escapes make longer.
const LARGEST: usize = 3 << 20;
/// A call that waits for its turn keeps the room of its body from others.
const PATIENCE: Duration = Duration::from_millis(500);
/// If one of these changes, other replicas than this one are going to read the policy.
const VERSION_LABEL: &str = "app.kubernetes.io/version";
const IMAGE_ANNOTATION: &str = "ingress-guard/image";

enum Ruling {
    Admit,
    Warn(String),
    Refuse(String),
}

pub async fn answer(State(app): State<Arc<App>>, request: Request) -> Response {
    let body = match app.bodies.read(request.into_body()).await {
        Ok(body) => body,
        Err(refused) => return (refused.status, refused.message + "\n").into_response(),
    };
    // One at a time and on a thread of its own, so that no review of a route waits for it.
    let Ok(_turn) = tokio::time::timeout(PATIENCE, app.policy_gate.lock()).await else {
        return (StatusCode::TOO_MANY_REQUESTS, "another policy is being checked\n").into_response();
    };
    tokio::task::block_in_place(|| match Review::parse(&body.bytes) {
        Ok(review) => {
            let (refusal, warning) = match rule_on(&review) {
                Ruling::Admit => (None, None),
                Ruling::Warn(warning) => (None, Some(warning)),
                Ruling::Refuse(refusal) => (Some(refusal), None),
            };
            let answer = admission::respond_plainly(&review, refusal, warning);
            ([(header::CONTENT_TYPE, "application/json")], answer).into_response()
        }
        Err(message) => (StatusCode::BAD_REQUEST, message + "\n").into_response(),
    })
}

fn rule_on(review: &Review) -> Ruling {
    let read = |text: Option<&'_ str>| {
        let json = Json::parse(text.filter(|text| text.len() <= LARGEST)?).ok()?;
        json.is_object().then(|| Json::from(&json.to_value()))
    };
    let (Some(new), old) = (read(review.object), read(review.updated().map(|old| old.text))) else {
        return Ruling::Admit;
    };
    // A label or a finalizer can change, whatever is stored.
    if old.as_ref().is_some_and(|old| old.get("data") == new.get("data")) {
        return Ruling::Admit;
    }
    let files = files_of(&new);
    let Err(error) = Policy::of_config_map(&files) else { return Ruling::Admit };
    if files.lead_elsewhere() {
        Ruling::Warn(format!("the policy names a file outside its ConfigMap, and was not checked: {error}"))
    } else if error.is_of_another_format && old.is_none_or(|old| is_for_other_replicas(&old, &new)) {
        Ruling::Warn(format!("a replica from before this change cannot load the policy: {error}"))
    } else {
        Ruling::Refuse(format!("this policy would not load, so the stored one stays: {error}"))
    }
}

fn files_of(config_map: &Json) -> Sources {
    Sources::sealed(config_map.get("data").members().iter().map(|(name, text)| (&**name, text.text())))
}

/// Whether the write is an upgrade, or follows one whose policy this replica could not read either.
fn is_for_other_replicas(old: &Json, new: &Json) -> bool {
    let build = |json| {
        let metadata = Metadata::of(json);
        (metadata.get("labels").get(VERSION_LABEL).text().to_owned(), metadata.annotation(IMAGE_ANNOTATION))
    };
    build(old) != build(new)
        || matches!(Policy::of_config_map(&files_of(old)), Err(PolicyError { is_of_another_format: true, .. }))
}
