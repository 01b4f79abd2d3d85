//! One etcd and one kube-apiserver on loopback.

use std::fs;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::http::Client;
use super::pki::Identity;
use super::process::{Finished, JsonLines, Process, free_address, run};
use super::tools::{self, Kubernetes};
use super::wait;

/// Every request for Ingresses, and nothing else.
const AUDIT_POLICY: &str = "
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: Metadata
    resources:
      - {group: networking.k8s.io, resources: [ingresses, ingresses/status]}
      - {group: extensions, resources: [ingresses, ingresses/status]}
";

pub struct Cluster {
    /// Acts as the user `admin`, who may do anything.
    pub api: Client,
    pub address: SocketAddr,
    /// The API server's certificate, for 127.0.0.1.
    pub identity: Identity,
    version: Kubernetes,
    server: Mutex<Option<Process>>,
    etcd_address: SocketAddr,
    etcd_peers: SocketAddr,
    etcd: Mutex<Option<Process>>,
    names: AtomicUsize,
    dir: TempDir,
}

impl Cluster {
    pub fn start(version: Kubernetes) -> Self {
        let dir = TempDir::with_prefix("ingress-guard-").unwrap();
        let [address, etcd_address, etcd_peers] = [(); 3].map(|()| free_address());
        let identity = Identity::new("127.0.0.1");
        let token: String = std::iter::repeat_with(fastrand::alphanumeric).take(32).collect();
        let api = Client::tls(address, "127.0.0.1", &identity.ca).with_token(&token);
        let (server, etcd, names) = Default::default();
        let cluster = Self { api, address, identity, version, server, etcd_address, etcd_peers, etcd, names, dir };
        let signer = rcgen::KeyPair::generate().unwrap();
        cluster.write("accounts.key", &signer.serialize_pem());
        cluster.write("accounts.pub", &signer.public_key_pem());
        cluster.write("server.crt", &cluster.identity.cert);
        cluster.write("server.key", &cluster.identity.key);
        cluster.write("tokens.csv", &format!("{token},admin,admin,system:masters\n"));
        cluster.write("audit.yaml", AUDIT_POLICY);
        cluster.write("kubeconfig", &cluster.kubeconfig(address, &token).to_string());
        cluster.start_etcd();
        cluster.start_api_server();
        cluster
    }

    fn start_etcd(&self) {
        let (clients, peers) = (format!("http://{}", self.etcd_address), format!("http://{}", self.etcd_peers));
        let mut etcd = tools::command("etcd");
        etcd.current_dir(&self.dir)
            .args(["--data-dir=etcd", "--unsafe-no-fsync", "--heartbeat-interval=20", "--election-timeout=200"])
            .args(["--listen-client-urls", &clients, "--advertise-client-urls", &clients])
            .args(["--listen-peer-urls", &peers, "--initial-advertise-peer-urls", &peers])
            .arg(format!("--initial-cluster=default={peers}"));
        let etcd = Process::spawn(&mut etcd, &self.unique_path("etcd"));
        wait::until("etcd", || {
            etcd.assert_running();
            Client::plain(self.etcd_address).get("/health").is_ok()
        });
        *self.etcd.lock() = Some(etcd);
    }

    /// Stops the control plane, runs a shell command beside the folder `etcd`, and starts it again.
    pub fn while_stopped(&self, command: &str) {
        self.stop_api_server();
        self.etcd.lock().take();
        run(Command::new("sh").args(["-c", command]).current_dir(&self.dir), "").ok();
        self.start_etcd();
        self.start_api_server();
    }

    pub fn stop_api_server(&self) {
        self.server.lock().take();
        self.api.forget_connections();
    }

    /// Returns when it is ready.
    pub fn start_api_server(&self) {
        let mut command = self.version.command("kube-apiserver");
        command
            .current_dir(&self.dir)
            .arg(format!("--etcd-servers=http://{}", self.etcd_address))
            .arg(format!("--secure-port={}", self.address.port()))
            .args(["--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none"])
            .args(["--cert-dir=.", "--tls-cert-file=server.crt", "--tls-private-key-file=server.key"])
            .args(["--token-auth-file=tokens.csv", "--authorization-mode=RBAC"])
            .args(["--service-account-key-file=accounts.pub", "--service-account-signing-key-file=accounts.key"])
            .args(["--service-account-issuer=https://issuer.invalid", "--service-cluster-ip-range=10.96.0.0/24"])
            .args(["--audit-policy-file=audit.yaml", "--audit-log-path=audit.log"]);
        // The API server sends webhook calls through a proxy if the environment names one.
        command.env_clear();
        let server = Process::spawn(&mut command, &self.unique_path("kube-apiserver"));
        wait::until("the API server", || {
            server.assert_running();
            self.api.get("/readyz").is_ok() && self.api.get("/api/v1/namespaces/kube-system").is_ok()
        });
        *self.server.lock() = Some(server);
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub fn unique_path(&self, stem: &str) -> PathBuf {
        self.path(&format!("{stem}-{}", self.names.fetch_add(1, Ordering::Relaxed)))
    }

    pub fn write(&self, name: &str, content: &str) -> PathBuf {
        let path = self.path(name);
        fs::write(&path, content).unwrap();
        path
    }

    /// `server` is the API server, or a proxy with its certificate.
    pub fn kubeconfig(&self, server: SocketAddr, token: &str) -> Value {
        let ca = BASE64_STANDARD.encode(&self.identity.ca);
        let cluster = json!({"server": format!("https://{server}"), "certificate-authority-data": ca});
        json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "test",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        })
    }

    pub fn token(&self, namespace: &str, account: &str) -> String {
        let path = format!("/api/v1/namespaces/{namespace}/serviceaccounts/{account}/token");
        let request = json!({"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest", "spec": {}});
        self.api.post(&path, &request).ok()["status"]["token"].as_str().unwrap().to_owned()
    }

    pub fn create_namespaces(&self, names: &[&str]) {
        for name in names {
            self.api.post("/api/v1/namespaces", &json!({"metadata": {"name": name}})).ok();
        }
    }

    pub fn kubectl(&self, args: &[&str], input: &str) -> Finished {
        run(self.as_admin(self.version.command("kubectl")).args(args), input)
    }

    /// For a command that goes on, such as a watch.
    pub fn spawn_kubectl(&self, args: &[&str]) -> Process {
        Process::spawn(self.as_admin(self.version.command("kubectl")).args(args), &self.unique_path("kubectl"))
    }

    pub fn helm(&self, args: &[&str], input: &str) -> Finished {
        run(self.as_admin(tools::command("helm")).args(args), input)
    }

    fn as_admin(&self, mut command: Command) -> Command {
        command.env_clear().env("HOME", self.dir.path()).env("KUBECONFIG", self.path("kubeconfig"));
        command
    }

    /// The API server's own audit log. An event is written a moment after its response.
    pub fn audit(&self) -> JsonLines {
        JsonLines::open(&self.path("audit.log"))
    }
}
