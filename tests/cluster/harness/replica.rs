//! One running pod of the Deployment.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use super::BINARY;
use super::cluster::Cluster;
use super::http::{Client, Task};
use super::link::Link;
use super::pod::Pod;
use super::process::Process;
use super::service::Service;
use super::wait;

/// The variable that names an optimised build for the replicas to run.
pub const OTHER_BUILD: &str = "TEST_BINARY";

pub fn binary() -> PathBuf {
    std::env::var_os(OTHER_BUILD).unwrap_or(BINARY.into()).into()
}

pub struct Replica {
    /// Its standard output is the audit log.
    pub process: Process,
    pub pod: Pod,
    pub link: Link,
    pub address: SocketAddr,
    admin: SocketAddr,
    _probe: Task,
}

impl Replica {
    /// Returns once it listens, which is before it is ready.
    pub fn start(cluster: &Cluster, service: &Service, link: Link) -> Self {
        Self::run(&binary(), cluster, service, link)
    }

    pub fn run(binary: &Path, cluster: &Cluster, service: &Service, link: Link) -> Self {
        let pod = Pod::create(cluster);
        let process = Process::spawn(&mut pod.command(binary, cluster, link.address), &cluster.unique_path("replica"));
        let announced = |prefix: &str| -> SocketAddr {
            wait::value(prefix, || {
                process.assert_running();
                let log = process.stderr();
                let (line, _) = log.split_once(prefix)?.1.split_once('\n')?;
                line.split_whitespace().next()?.parse().ok()
            })
        };
        let (address, admin) = (announced("webhook listening on https://"), announced("admin listening on http://"));
        let probe = service.probe(address, admin, pod.probe("readinessProbe").to_owned());
        Self { process, pod, link, address, admin, _probe: probe }
    }

    /// The status code with which it answers its `readinessProbe` or `livenessProbe`.
    pub fn probe(&self, kind: &str) -> u16 {
        Client::plain(self.admin).get(self.pod.probe(kind)).code
    }

    /// The sum of the series `ingress_guard_NAME` that have all of `labels`, each written as `key="value"`.
    pub fn metric(&self, name: &str, labels: &[&str]) -> f64 {
        let page = Client::plain(self.admin).get("/metrics");
        assert!(page.is_ok(), "{page:?}");
        page.text
            .lines()
            .filter_map(|line| line.strip_prefix("ingress_guard_")?.strip_prefix(name))
            .filter(|rest| rest.starts_with([' ', '{']) && labels.iter().all(|label| rest.contains(label)))
            .map(|rest| rest.rsplit(' ').next().unwrap().parse::<f64>().unwrap())
            .sum()
    }
}
