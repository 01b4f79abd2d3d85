//! Reviews as the API server writes them, and answers as it reads them.

use std::sync::atomic::{AtomicUsize, Ordering};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::assert_has;
use super::client::Reply;

pub const SNIPPET: &str = "nginx.ingress.kubernetes.io/configuration-snippet";

/// `blog/web`, with one path. The baseline finds nothing in it.
pub fn ingress() -> Value {
    with_paths(["/".to_owned()])
}

pub fn with_paths(paths: impl IntoIterator<Item = String>) -> Value {
    let backend = json!({"service": {"name": "web", "port": {"number": 80}}});
    let path = |path| json!({"path": path, "pathType": "Prefix", "backend": backend});
    let paths: Value = paths.into_iter().map(path).collect();
    let mut ingress = json!({
        "apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": {"name": "web", "namespace": "blog"},
        "spec": {"rules": [{"host": "blog.example.com", "http": {}}]},
    });
    ingress["spec"]["rules"][0]["http"]["paths"] = paths;
    ingress
}

pub fn annotated(annotations: Value) -> Value {
    let mut ingress = ingress();
    ingress["metadata"]["annotations"] = annotations;
    ingress
}

/// The same Ingress in one of the v1beta1 groups.
pub fn beta(group: &str) -> Value {
    let mut ingress = ingress();
    ingress["apiVersion"] = format!("{group}/v1beta1").into();
    ingress["spec"]["rules"][0]["http"]["paths"][0]["backend"] = json!({"serviceName": "web", "servicePort": 80});
    ingress
}

/// Each review has a uid of its own.
pub fn create(object: &Value) -> Value {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    let api_version = object["apiVersion"].as_str().unwrap();
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    let kind = json!({"group": group, "version": version, "kind": object.get("kind").unwrap_or(&"Ingress".into())});
    let namespace = object["metadata"]["namespace"].as_str().filter(|name| !name.is_empty()).unwrap_or("default");
    json!({"kind": "AdmissionReview", "apiVersion": "admission.k8s.io/v1", "request": {
        "uid": format!("uid-{}", NEXT.fetch_add(1, Ordering::Relaxed)), "kind": kind, "requestKind": kind,
        "name": object["metadata"]["name"], "namespace": namespace, "operation": "CREATE",
        "userInfo": {"username": "dev", "groups": ["system:authenticated"]},
        "object": object, "oldObject": null, "dryRun": false,
    }})
}

pub fn update(old: &Value, object: &Value) -> Value {
    let mut review = create(object);
    review["request"]["operation"] = "UPDATE".into();
    review["request"]["oldObject"] = old.clone();
    review
}

/// An answer that an API server takes as it was meant.
#[derive(Debug)]
pub struct Answer {
    pub allowed: bool,
    pub message: String,
    pub warnings: Vec<String>,
    /// The audit annotation of that name.
    pub rules: String,
    pub patch: Value,
}

impl Answer {
    /// Fails the test on anything that the API server would refuse, drop or cut short.
    #[track_caller]
    pub fn to(review: &Value, route: &str, reply: &Reply) -> Self {
        assert_eq!(reply.code, 200, "{reply:?}");
        assert_has(&reply.head, "content-type: application/json\r\n");
        let body: Value = reply.text.parse().unwrap();
        let (request, response) = (&review["request"], &body["response"]);
        assert_eq!((&body["apiVersion"], &body["kind"]), (&review["apiVersion"], &json!("AdmissionReview")));
        assert_eq!(response["uid"], request["uid"]);

        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let (allowed, status) = (response["allowed"].as_bool().unwrap(), &response["status"]);
        let message = text(&status["message"]);
        assert!(allowed || (status["code"] == 403 && status["reason"] == "Forbidden"), "{status}");
        assert_eq!(message.is_empty(), allowed);
        assert!(!message.contains(|c: char| c.is_control() && c != '\n'), "{message:?}");
        assert_eq!(response["auditAnnotations"]["verdict"], if allowed { "allowed" } else { "denied" });

        let warnings: Vec<String> = response["warnings"].as_array().into_iter().flatten().map(text).collect();
        assert!(warnings.iter().all(|one| !one.is_empty() && !one.contains(char::is_control)), "{warnings:?}");
        assert!(warnings.concat().chars().count() <= 4096);

        let mut patch = json!([]);
        if response.get("patch").or(response.get("patchType")).is_some() {
            assert!(route.starts_with("/mutate") && request["operation"] != "DELETE", "{response}");
            assert_eq!(response["patchType"], "JSONPatch");
            patch = serde_json::from_slice(&BASE64_STANDARD.decode(text(&response["patch"])).unwrap()).unwrap();
        }
        Self { allowed, message, warnings, rules: text(&response["auditAnnotations"]["rules"]), patch }
    }

    /// `review` as the next webhook gets it.
    #[track_caller]
    pub fn patched(&self, review: &Value) -> Value {
        let (mut review, patch) = (review.clone(), self.patch.clone());
        let patch: json_patch::Patch = serde_json::from_value(patch).unwrap();
        json_patch::patch(&mut review["request"]["object"], &patch).unwrap();
        review
    }

    pub fn is_denied_by(&self, rule: &str) -> bool {
        self.message.contains(&format!(" [{rule}]\n"))
    }

    #[track_caller]
    pub fn assert_denied_by(&self, rule: &str) {
        assert!(self.is_denied_by(rule), "not denied by {rule}: {self:?}");
    }

    #[track_caller]
    pub fn assert_allowed(&self) {
        assert!(self.allowed, "{}", self.message);
    }
}
