//! What the tests say to a cluster, and how they read its answers.

use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::BINARY;
use crate::harness::cluster::Cluster;
use crate::harness::http::Reply;
use crate::harness::process::{Finished, run};
use crate::harness::release::Release;
use crate::harness::tools::Kubernetes;
use crate::harness::wait;

pub const SNIPPET: &str = "nginx.ingress.kubernetes.io/configuration-snippet";
pub const LEDGER: &str = "/api/v1/namespaces/guard/configmaps/ingress-guard-reservations";

/// The current Kubernetes, with the tenants `shop` and `blog`.
pub fn cluster() -> Cluster {
    let cluster = Cluster::start(Kubernetes::Current);
    cluster.create_namespaces(&["shop", "blog"]);
    cluster
}

pub fn install(values: Value) -> Release {
    Release::install(cluster(), &values)
}

/// Runs this program as the cluster's admin.
pub fn guard(cluster: &Cluster, arguments: &str, input: &str) -> Finished {
    let mut command = Command::new(BINARY);
    command.env_clear().env("KUBECONFIG", cluster.path("kubeconfig")).current_dir(cluster.path(""));
    run(command.args(arguments.split(' ')), input)
}

pub fn ingresses(namespace: &str) -> String {
    format!("/apis/networking.k8s.io/v1/namespaces/{namespace}/ingresses")
}

/// A manifest that the baseline policy has nothing against, until a test changes it.
#[derive(Clone)]
pub struct Ingress(pub Value);

impl Ingress {
    /// `id` is `namespace/name`. Its route is `/name`, so that Ingresses can share a host.
    pub fn new(id: &str, hosts: &[impl AsRef<str>]) -> Self {
        let (namespace, name) = id.split_once('/').unwrap();
        let backend = json!({"service": {"name": "web", "port": {"number": 80}}});
        let http = json!({"paths": [{"path": format!("/{name}"), "pathType": "Prefix", "backend": backend}]});
        let rules: Vec<_> = hosts.iter().map(|host| json!({"host": host.as_ref(), "http": http})).collect();
        Self(json!({
            "apiVersion": "networking.k8s.io/v1", "kind": "Ingress",
            "metadata": {"namespace": namespace, "name": name},
            "spec": {"rules": rules},
        }))
    }

    pub fn annotated(mut self, key: &str, value: &str) -> Self {
        self.0["metadata"]["annotations"][key] = value.into();
        self
    }

    pub fn labelled(mut self, key: &str, value: &str) -> Self {
        self.0["metadata"]["labels"][key] = value.into();
        self
    }

    pub fn namespace(&self) -> &str {
        self.0["metadata"]["namespace"].as_str().unwrap()
    }

    pub fn name(&self) -> &str {
        self.0["metadata"]["name"].as_str().unwrap()
    }

    pub fn path(&self) -> String {
        format!("{}/{}", ingresses(self.namespace()), self.name())
    }

    /// Whether an audit record of ours is the validating call for this Ingress.
    pub fn is_judged_in(&self, record: &Value) -> bool {
        record["phase"] == "validate" && record["namespace"] == self.namespace() && record["name"] == self.name()
    }
}

impl Cluster {
    pub fn create(&self, ingress: &Ingress) -> Reply {
        self.api.post(&ingresses(ingress.namespace()), &ingress.0)
    }

    pub fn dry_run(&self, ingress: &Ingress) -> Reply {
        self.api.post(&format!("{}?dryRun=All", ingresses(ingress.namespace())), &ingress.0)
    }

    /// Merges `ingress` into the stored one.
    pub fn update(&self, ingress: &Ingress) -> Reply {
        self.api.patch(&ingress.path(), &ingress.0)
    }

    #[track_caller]
    pub fn delete(&self, ingress: &Ingress) {
        self.api.delete(&ingress.path()).ok();
    }

    pub fn apply(&self, manifest: &Value, flags: &[&str]) -> Finished {
        self.kubectl(&[&["apply", "--filename=-"], flags].concat(), &manifest.to_string())
    }

    pub fn ledger(&self) -> Value {
        self.api.get(LEDGER).ok()["data"]["ledger"].as_str().map_or(Value::Null, |text| text.parse().unwrap())
    }

    /// The `namespace/name` of each reservation.
    pub fn reserved(&self) -> Vec<String> {
        let id =
            |entry: &Value| format!("{}/{}", entry["namespace"].as_str().unwrap(), entry["name"].as_str().unwrap());
        let data = self.api.get(LEDGER).ok()["data"].take();
        let keys: Vec<Value> = ["ledger", "kinds"].iter().filter_map(|key| data[key].as_str()?.parse().ok()).collect();
        keys.iter().filter_map(|key| key["pending"].as_array()).flatten().map(id).collect()
    }

    #[track_caller]
    pub fn wait_until_nothing_is_reserved(&self) {
        wait::until("an empty ledger", || self.reserved().is_empty());
    }
}

impl Release {
    #[track_caller]
    pub fn wait_for_metric(&self, name: &str, value: f64) {
        for replica in &self.replicas {
            wait::within(wait::PATIENCE, &format!("{name} to be {value}"), || match replica.metric(name, &[]) {
                found if found == value => Ok(()),
                found => Err(format!("it is {found}")),
            });
        }
    }

    pub fn audit(&self) -> Vec<Value> {
        self.replicas.iter().flat_map(|replica| replica.process.stdout().fresh()).collect()
    }

    /// Waits until `attempt` succeeds through each replica.
    #[track_caller]
    pub fn on_each_replica(&self, limit: Duration, what: &str, attempt: impl Fn() -> Result<(), String>) {
        for index in 0..self.replicas.len() {
            self.route_to(index);
            wait::within(limit, what, &attempt);
        }
        self.route_to_all();
    }
}

impl Reply {
    pub fn is_denied_by(&self, rule: &str) -> bool {
        self.code == 403 && self.text.contains("denied the request") && self.text.contains(&format!("[{rule}]"))
    }

    /// For [`wait::within`].
    pub fn denial(self, rule: &str) -> Result<(), String> {
        if self.is_denied_by(rule) { Ok(()) } else { Err(format!("not denied by {rule}: {self:?}")) }
    }

    #[track_caller]
    pub fn assert_denied(&self, rule: &str, words: &str) {
        assert!(self.is_denied_by(rule), "not denied by {rule}: {self:?}");
        assert!(self.json()["message"].as_str().unwrap().contains(words), "no {words:?} in {self:?}");
    }

    #[track_caller]
    pub fn assert_held_by(&self, namespace: &str) {
        self.assert_denied("host-ownership", &format!("namespace {namespace}"));
    }

    /// The denial for when ownership cannot be established.
    #[track_caller]
    pub fn assert_told_to_retry(&self) {
        self.assert_denied("host-ownership", "");
        assert!(self.text.to_lowercase().contains("retry"), "{self:?}");
    }

    #[track_caller]
    pub fn assert_warned(&self, rule: &str) {
        self.ok();
        assert!(self.warnings.iter().any(|warning| warning.contains(&format!("[{rule}]"))), "{self:?}");
    }
}
