//! The chart, installed by Helm, with its replicas running.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::cluster::Cluster;
use super::link::Link;
use super::process::Finished;
use super::replica::{self, Replica};
use super::service::Service;
use super::{tools, wait};

pub const CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/charts/ingress-guard");
pub const NAME: &str = "ingress-guard";
pub const NAMESPACE: &str = "guard";
pub const VALIDATING: &str = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/ingress-guard";
pub const MUTATING: &str = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/ingress-guard";

/// A chart, and the binary that its pods run.
pub struct Version {
    pub chart: PathBuf,
    pub binary: PathBuf,
}

impl Version {
    pub fn current() -> Self {
        Self { chart: CHART.into(), binary: replica::binary() }
    }

    /// `scripts/past-release` leaves its source beside its binary.
    pub fn past(which: &str) -> Self {
        let binary = tools::past_release(which);
        Self { chart: binary.with_file_name("source/charts/ingress-guard"), binary }
    }
}

pub struct Release {
    pub replicas: Vec<Replica>,
    pub service: Service,
    pub cluster: Cluster,
}

impl Release {
    /// Returns when the API server has called every replica.
    pub fn install(cluster: Cluster, values: &Value) -> Self {
        Self::install_version(cluster, &Version::current(), values)
    }

    pub fn install_version(cluster: Cluster, version: &Version, values: &Value) -> Self {
        let mut release = Self { replicas: Vec::new(), service: Service::start(), cluster };
        release.helm("install", version, &["--create-namespace"], values).ok();

        // Nothing routes cluster IPs here. By this name the API server still verifies NAME.NAMESPACE.svc.
        let spec = json!({"spec": {
            "type": "ExternalName", "externalName": "localhost",
            "clusterIP": null, "clusterIPs": null, "ipFamilies": null, "ipFamilyPolicy": null,
        }});
        release.cluster.api.patch(&format!("/api/v1/namespaces/{NAMESPACE}/services/{NAME}"), &spec).ok();

        let count = deployment(&release.cluster)["spec"]["replicas"].as_u64().unwrap();
        release.replicas = (0..count).map(|_| release.start_replica_of(version)).collect();
        for index in 0..release.replicas.len() {
            release.wait_until_called(index);
        }
        release.route_to_all();
        release
    }

    /// Runs `helm upgrade`, and updates the pods' volumes without restarting them.
    pub fn upgrade(&self, values: &Value) {
        self.upgrade_to(&Version::current(), values);
    }

    /// Returns what Helm printed.
    pub fn upgrade_to(&self, version: &Version, values: &Value) -> String {
        let printed = self.helm("upgrade", version, &[], values).ok();
        self.sync_volumes();
        printed
    }

    /// Whether the API server is told to call `/mutate`.
    pub fn mutates(&self) -> bool {
        self.cluster.api.get(MUTATING).json()["webhooks"][0]["rules"].is_array()
    }

    pub fn sync_volumes(&self) {
        for replica in &self.replicas {
            replica.pod.sync_volumes(&self.cluster);
        }
    }

    pub fn start_replica(&self) -> Replica {
        self.start_replica_of(&Version::current())
    }

    pub fn start_replica_of(&self, version: &Version) -> Replica {
        Replica::run(&version.binary, &self.cluster, &self.service, Link::start(&self.cluster))
    }

    pub fn wait_until_ready(&self, replica: &Replica) {
        wait::until("a replica to be ready", || {
            replica.process.assert_running();
            self.service.is_ready(replica.address)
        });
    }

    /// Sends the next calls to one replica. None may be in flight.
    pub fn route_to(&self, index: usize) {
        self.service.reconnect(Some(self.replicas[index].address));
    }

    pub fn route_to_all(&self) {
        self.service.reconnect(None);
    }

    pub fn helm(&self, verb: &str, version: &Version, flags: &[&str], values: &Value) -> Finished {
        let port = format!("--set=service.port={}", self.service.port);
        let args =
            [&[verb, NAME, version.chart.to_str().unwrap(), "--namespace", NAMESPACE, "--values=-", &port], flags]
                .concat();
        self.cluster.helm(&args, &values.to_string())
    }

    /// The API server learns of webhook configurations, and of their CA, a moment after they are stored.
    fn wait_until_called(&self, index: usize) {
        let replica = &self.replicas[index];
        self.wait_until_ready(replica);
        self.route_to(index);
        let mutates = self.mutates();
        let probe = json!({"metadata": {"name": "probe"}, "spec": {"rules": [{"host": "probe.invalid"}]}});
        wait::within(wait::PATIENCE, "the API server to call the webhook", || {
            let reply =
                self.cluster.api.post("/apis/networking.k8s.io/v1/namespaces/default/ingresses?dryRun=All", &probe);
            let called = |phase| replica.metric("reviews_total", &[phase]) > 0.0;
            let done = called(r#"phase="validate""#) && (!mutates || called(r#"phase="mutate""#));
            if done && reply.code < 500 { Ok(()) } else { Err(reply.text) }
        });
    }
}

fn deployment(cluster: &Cluster) -> Value {
    cluster.api.get(&format!("/apis/apps/v1/namespaces/{NAMESPACE}/deployments/{NAME}")).ok()
}

pub fn pod_template(cluster: &Cluster) -> Value {
    deployment(cluster)["spec"]["template"].take()
}
