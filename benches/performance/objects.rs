//! Ingresses and reviews, all variations on `review.json`, which an API server sent for a `kubectl apply`.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde_json::{Value, json};

pub const TENANTS: usize = 200;
pub const TIMEOUT: &str = "nginx.ingress.kubernetes.io/proxy-read-timeout";
const ISSUER: &str = "cert-manager.io/cluster-issuer";
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
const MANIFESTS_IN_A_FILE: usize = 100;

static REVIEW: LazyLock<Value> = LazyLock::new(|| include_str!("review.json").parse().unwrap());

/// Which Ingress. Each has a host of its own.
pub struct Id {
    pub namespace: String,
    pub name: String,
}

impl Id {
    /// One of those that are there before the measurement.
    pub fn stored(number: usize) -> Self {
        Self { namespace: format!("team-{}", number % TENANTS), name: format!("app-{number}") }
    }

    pub fn host(&self) -> String {
        format!("{}.{}.example.com", self.name, self.namespace)
    }

    pub fn collection(&self) -> String {
        format!("/apis/networking.k8s.io/v1/namespaces/{}/ingresses", self.namespace)
    }

    /// What `kubectl apply` sends.
    pub fn applied(&self) -> Value {
        let mut object: Value = self.rename(written()).parse().unwrap();
        object["metadata"]["annotations"][LAST_APPLIED] = object.to_string().into();
        object
    }

    /// The same host, paths and metadata as a route of another kind, with its collection.
    pub fn applied_as(&self, kind: &str) -> (String, Value) {
        let route = as_route(self.applied(), kind);
        let (version, plural) = (route["apiVersion"].as_str().unwrap(), kind.to_lowercase() + "s");
        (format!("/apis/{version}/namespaces/{}/{plural}", self.namespace), route)
    }

    fn rename(&self, text: &str) -> String {
        let text = text.replace("shop.example.com", &self.host());
        text.replace("shop", &self.name).replace("default", &self.namespace)
    }
}

fn as_route(mut object: Value, kind: &str) -> Value {
    let (rule, secret) = (object["spec"]["rules"][0].take(), object["spec"]["tls"][0]["secretName"].take());
    let (host, paths) = (rule["host"].as_str().unwrap(), rule["http"]["paths"].as_array().unwrap().iter());
    let paths = paths.map(|path| {
        let service = &path["backend"]["service"];
        (path["path"].as_str().unwrap(), json!([{"name": service["name"], "port": 80}]))
    });
    let (version, spec) = if kind == "HTTPRoute" {
        let rule = |(path, backends)| json!({"matches": [{"path": {"type": "PathPrefix", "value": path}}], "backendRefs": backends});
        let (parents, rules): (_, Value) = (json!([{"name": "edge", "namespace": "infra"}]), paths.map(rule).collect());
        ("gateway.networking.k8s.io/v1", json!({"parentRefs": parents, "hostnames": [host], "rules": rules}))
    } else {
        let route = |(path, backends)| json!({"match": format!("Host(`{host}`) && PathPrefix(`{path}`)"), "services": backends});
        ("traefik.io/v1alpha1", json!({"routes": paths.map(route).collect::<Value>(), "tls": {"secretName": secret}}))
    };
    (object["apiVersion"], object["kind"], object["spec"]) = (version.into(), kind.into(), spec);
    object
}

/// The manifest as its author wrote it, in JSON.
fn written() -> &'static str {
    REVIEW["request"]["object"]["metadata"]["annotations"][LAST_APPLIED].as_str().unwrap()
}

/// Writes the first `count` stored Ingresses as YAML into a new folder under `parent`.
pub fn write_manifests(parent: &Path, count: usize) -> PathBuf {
    let folder = parent.join(format!("manifests-{count}"));
    fs::create_dir_all(&folder).unwrap();
    let yaml = format!("---\n{}", serde_saphyr::to_string(&written().parse::<Value>().unwrap()).unwrap());
    for first in (0..count).step_by(MANIFESTS_IN_A_FILE) {
        let numbers = first..count.min(first + MANIFESTS_IN_A_FILE);
        let text: String = numbers.map(|number| Id::stored(number).rename(&yaml)).collect();
        fs::write(folder.join(format!("{first:06}.yaml")), text).unwrap();
    }
    folder
}

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Allowed,
    /// By this rule.
    Denied(&'static str),
    /// With a patch that gives the object of [`Case::create`].
    Patched,
}

#[derive(Clone)]
pub struct Case {
    pub review: Value,
    pub phase: &'static str,
    pub verdict: Verdict,
}

impl Case {
    pub fn create() -> Self {
        Self { review: REVIEW.clone(), phase: "validate", verdict: Verdict::Allowed }
    }

    pub fn create_route(kind: &str) -> Self {
        Self::creating(as_route(Self::create().object().take(), kind))
    }

    pub fn creating(object: Value) -> Self {
        let mut case = Self::create();
        let (group, version) = object["apiVersion"].as_str().unwrap().split_once('/').unwrap();
        for key in ["kind", "requestKind"] {
            case.review["request"][key] = json!({"group": group, "version": version, "kind": object["kind"]});
        }
        *case.object() = object;
        case
    }

    /// Changes an annotation of a stored Ingress.
    pub fn update() -> Self {
        let mut review: Value = Id::stored(0).rename(&REVIEW.to_string()).parse().unwrap();
        let request = &mut review["request"];
        request["operation"] = "UPDATE".into();
        request["options"]["kind"] = "UpdateOptions".into();
        request["object"]["metadata"]["resourceVersion"] = "1000".into();
        request["oldObject"] = request["object"].clone();
        request["object"]["metadata"]["annotations"][TIMEOUT] = "90".into();
        Self { review, ..Self::create() }
    }

    pub fn new_backend() -> Self {
        Self::rewriting(r#""name":"api""#, r#""name":"other""#)
    }

    pub fn new_path() -> Self {
        Self::rewriting("/api", "/other")
    }

    pub fn new_host() -> Self {
        Self::rewriting(&Id::stored(0).host(), "other.example.com")
    }

    /// An update by `kubectl apply`, which changes its copy of the manifest too.
    fn rewriting(from: &str, to: &str) -> Self {
        let mut case = Self::update();
        let mut object = case.review["request"]["oldObject"].clone();
        object["spec"] = object["spec"].to_string().replace(from, to).parse().unwrap();
        let copy = &mut object["metadata"]["annotations"][LAST_APPLIED];
        *copy = copy.as_str().unwrap().replace(from, to).into();
        *case.object() = object;
        case
    }

    pub fn taken_host() -> Self {
        Self::denied_host(&Id::stored(1).host(), "host-ownership")
    }

    pub fn wildcard() -> Self {
        Self::denied_host("*.shop.example.com", "wildcard-host")
    }

    pub fn without_tls() -> Self {
        let mut case = Self { verdict: Verdict::Denied("require-tls"), ..Self::create() };
        case.object()["spec"].as_object_mut().unwrap().shift_remove("tls");
        // With no `tls` it would draw a warning.
        case.object()["metadata"]["annotations"].as_object_mut().unwrap().shift_remove(ISSUER);
        case
    }

    /// Lacks the two values that `policy.yaml` has defaults for.
    pub fn mutation() -> Self {
        let mut case = Self { phase: "mutate", verdict: Verdict::Patched, ..Self::create() };
        case.object()["spec"].as_object_mut().unwrap().shift_remove("ingressClassName");
        case.object()["metadata"]["annotations"].as_object_mut().unwrap().shift_remove(ISSUER);
        case
    }

    pub fn paths(count: usize) -> Self {
        let mut case = Self::create();
        let paths = &mut case.object()["spec"]["rules"][0]["http"]["paths"];
        let path = |n| json!({"path": format!("/api/{n:04}"), "pathType": "Prefix", "backend": paths[0]["backend"]});
        *paths = (0..count).map(path).collect();
        case
    }

    pub fn object(&mut self) -> &mut Value {
        &mut self.review["request"]["object"]
    }

    fn denied_host(host: &str, rule: &'static str) -> Self {
        let review = REVIEW.to_string().replace("shop.example.com", host).parse().unwrap();
        Self { review, phase: "validate", verdict: Verdict::Denied(rule) }
    }
}
