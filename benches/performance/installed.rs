//! The chart on a real control plane, with none of the harness's proxies between the API server and the replica.

use std::net::SocketAddr;
use std::process::Command;

use serde_json::{Value, json};

use crate::Options;
use crate::harness::cluster::Cluster;
use crate::harness::pod::Pod;
use crate::harness::process::free_address;
use crate::harness::release::{CHART, NAME, NAMESPACE};
use crate::server::Server;

pub struct Installed {
    command: Command,
    address: SocketAddr,
    admin: SocketAddr,
}

impl Installed {
    /// The webhook is not called for the `excluded` namespaces, but it still watches them.
    pub fn new(options: &Options, cluster: &Cluster, excluded: &[String]) -> Self {
        Self::with_policy(options, cluster, excluded, &json!({"preset": "strict"}))
    }

    pub fn with_policy(options: &Options, cluster: &Cluster, excluded: &[String], policy: &Value) -> Self {
        let (address, admin) = (free_address(), free_address());
        let values = json!({
            "policy": policy,
            "service": {"port": address.port()},
            "webhook": {"excludeNamespaces": excluded},
        });
        let install = ["install", NAME, CHART, "--namespace", NAMESPACE, "--create-namespace", "--values=-"];
        cluster.helm(&install, &values.to_string()).ok();
        cluster.api.delete(&format!("/api/v1/namespaces/{NAMESPACE}/services/{NAME}")).ok();
        route_to_loopback(cluster, NAME);

        let pod = Pod::create(cluster).command(&options.binary, cluster, cluster.address);
        let mut command = Command::new(&options.binary);
        command.env_clear().envs(pod.get_envs().filter_map(|(name, value)| Some((name, value?))));
        for argument in pod.get_args().map(|argument| argument.to_str().unwrap()) {
            command.arg(match argument.split_once('=') {
                Some((flag @ "--listen", _)) => format!("{flag}={address}"),
                Some((flag @ "--admin-listen", _)) => format!("{flag}={admin}"),
                Some((flag @ "--audit-log", _)) => format!("{flag}={}", cluster.path("guard-audit.log").display()),
                _ => argument.to_owned(),
            });
        }
        Self { command, address, admin }
    }

    /// As the kubelet does once the ConfigMap has changed.
    pub fn replace_policy(&self, policy: &Value) {
        let path = self.command.get_args().find_map(|argument| argument.to_str()?.strip_prefix("--policy="));
        std::fs::write(path.unwrap(), policy.to_string()).unwrap();
    }

    pub fn add_flag(&mut self, flag: &str) {
        self.command.arg(flag);
    }

    /// Returns when it is ready. One replica can run at a time.
    pub fn start_replica(&mut self) -> Server {
        Server::start(&mut self.command, self.address, Some(self.admin))
    }
}

/// Makes a Service by which the API server calls a port of this machine, and verifies NAME.NAMESPACE.svc.
pub fn route_to_loopback(cluster: &Cluster, name: &str) {
    let service = json!({"metadata": {"name": name}, "spec": {"type": "ExternalName", "externalName": "localhost"}});
    cluster.api.post(&format!("/api/v1/namespaces/{NAMESPACE}/services"), &service).ok();
}
