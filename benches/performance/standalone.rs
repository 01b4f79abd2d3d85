//! The servers that are loaded directly, and the checks of what they answer.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value, json};

use crate::harness::http::Client;
use crate::harness::process::free_address;
use crate::harness::wait;
use crate::objects::{self, Case, Id, Verdict};
use crate::server::{Folder, Server};
use crate::shapes::{self, Shape};
use crate::{Options, floor};

pub const HOST: &str = "127.0.0.1";

#[derive(PartialEq)]
enum Kind {
    Floor,
    Guard,
    Opa,
    LeanOpa,
}

pub struct Standalone {
    pub server: Server,
    pub folder: Folder,
    kind: Kind,
}

impl Standalone {
    pub fn floor() -> Self {
        let folder = Folder::with_certificate(HOST);
        Self { server: floor::start(&folder), folder, kind: Kind::Floor }
    }

    pub fn guard(options: &Options, stored: usize) -> Self {
        Self::guard_with(&options.binary, "", stored)
    }

    /// `more_policy` is added to `policy.yaml`.
    pub fn guard_with(binary: &Path, more_policy: &str, stored: usize) -> Self {
        let folder = Folder::with_certificate(HOST);
        folder.write("policy.yaml", &[include_str!("policy.yaml"), more_policy].concat());
        let manifests = objects::write_manifests(folder.path(), stored);
        let guard = Self::guard_in(folder, binary, &["--existing", manifests.to_str().unwrap()]);
        assert_eq!(guard.server.metric("index_ingresses", &[]), stored);
        guard.enforcing()
    }

    /// With all the kinds that `isolated` judges, and with Namespaces.
    pub fn guard_under(binary: &Path, preset: &str, stored: usize, namespaces: usize) -> Self {
        let folder = Folder::with_certificate(HOST);
        let policy = include_str!("policy.yaml").replace("strict", preset);
        let more = "kinds: [ingress, gateway-api, traefik, traefik-parts]\nplatformNamespaces: [infra]\n";
        folder.write("policy.yaml", &(policy + more));
        let namespace = |n| json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": format!("team-{n}")}});
        folder.write("namespaces.json", &(0..namespaces).map(|n| format!("{}\n", namespace(n))).collect::<String>());
        let manifests = objects::write_manifests(folder.path(), stored);
        Self::guard_in(folder, binary, &["--existing=namespaces.json", "--existing", manifests.to_str().unwrap()])
    }

    /// Under the baseline, and with room for a namespace of any size.
    pub fn guard_storing(binary: &Path, shape: &Shape) -> Self {
        let folder = Folder::with_certificate(HOST);
        folder.write("policy.yaml", shapes::POLICY);
        folder.write_all(&shape.files());
        Self::guard_in(folder, binary, &["--existing=stored", "--max-namespace-size=1GiB"])
    }

    fn guard_in(folder: Folder, binary: &Path, arguments: &[&str]) -> Self {
        let (address, admin, mut command) = (free_address(), free_address(), Command::new(binary));
        command
            .current_dir(folder.path())
            .args(["serve", "--policy=policy.yaml", "--audit-log=audit.log", "--tls-cert=tls.crt", "--tls-key=tls.key"])
            .args([format!("--listen={address}"), format!("--admin-listen={admin}")])
            .args(arguments);
        Self { server: Server::start(&mut command, address, Some(admin)), folder, kind: Kind::Guard }
    }

    pub fn opa(stored: usize) -> Self {
        Self::opa_with(include_str!("guard.rego"), Kind::Opa, stored)
    }

    /// It only validates.
    pub fn lean_opa(stored: usize) -> Self {
        Self::opa_with(include_str!("lean.rego"), Kind::LeanOpa, stored)
    }

    /// With no request log and no decision log.
    fn opa_with(rego: &str, kind: Kind, stored: usize) -> Self {
        let (folder, address) = (Folder::with_certificate(HOST), free_address());
        let owners: Map<_, _> = (0..stored).map(Id::stored).map(|id| (id.host(), id.namespace.into())).collect();
        folder.write("data.json", &json!({"owners": owners}).to_string());
        folder.write("guard.rego", rego);
        // OPA watches its certificate's folder, and would spend CPU on each line of a log beside it.
        fs::create_dir(folder.path().join("tls")).unwrap();
        for name in ["tls.crt", "tls.key"] {
            fs::rename(folder.path().join(name), folder.path().join("tls").join(name)).unwrap();
        }
        let mut command = Command::new(std::env::var_os("TEST_OPA").unwrap_or("opa".into()));
        command
            .current_dir(folder.path())
            .args(["run", "--server", "--skip-version-check", "--log-level=error", "--optimize-store-for-read-speed"])
            .args(["--tls-cert-file=tls/tls.crt", "--tls-private-key-file=tls/tls.key", "guard.rego", "data.json"])
            .arg(format!("--addr=https://{address}"));
        Self { server: Server::start(&mut command, address, None), folder, kind }.enforcing()
    }

    fn enforcing(self) -> Self {
        for case in [Case::taken_host(), Case::wildcard(), Case::without_tls()] {
            self.check(&case);
        }
        self
    }

    pub fn route(&self, case: &Case) -> String {
        match self.kind {
            Kind::Floor | Kind::Guard => format!("/{}", case.phase),
            Kind::Opa => format!("/v0/data/guard/{}", case.phase),
            Kind::LeanOpa => "/".into(),
        }
    }

    /// Sends the case once, and returns the answer if it is the right one.
    pub fn check(&self, case: &Case) -> String {
        let client = Client::tls(self.server.address, HOST, &self.folder.ca);
        let reply = self.accounting_for(case, 1, || client.post(&self.route(case), &case.review));
        let response = &reply.ok()["response"];
        let verdict = if self.kind == Kind::Floor { Verdict::Allowed } else { case.verdict };
        assert_eq!(response["uid"], case.review["request"]["uid"], "{reply:?}");
        assert_eq!(response["allowed"], !matches!(verdict, Verdict::Denied(_)), "{reply:?}");
        assert_eq!(response["warnings"], Value::Null);
        match verdict {
            Verdict::Allowed => assert_eq!(response["patch"], Value::Null),
            Verdict::Denied(rule) => assert!(reply.text.contains(&format!("[{rule}]")), "{reply:?}"),
            Verdict::Patched => {
                let patch = BASE64_STANDARD.decode(response["patch"].as_str().expect("a patch")).unwrap();
                let patch: json_patch::Patch = serde_json::from_slice(&patch).unwrap();
                let mut object = case.clone().object().take();
                json_patch::patch(&mut object, &patch).unwrap();
                assert_eq!(&object, Case::create().object());
            }
        }
        reply.text
    }

    /// Runs `send`. ingress-guard must then have counted `count` more of the case's verdict, and recorded each.
    pub fn accounting_for<T>(&self, case: &Case, count: usize, send: impl FnOnce() -> T) -> T {
        if self.kind != Kind::Guard {
            return send();
        }
        let verdict = if matches!(case.verdict, Verdict::Denied(_)) { "denied" } else { "allowed" };
        let labels = [&format!(r#"phase="{}""#, case.phase), &*format!(r#"verdict="{verdict}""#)];
        let before = self.server.metric("reviews_total", &labels);
        let result = send();
        assert_eq!(self.server.metric("reviews_total", &labels) - before, count, "reviews with {labels:?}");
        let records = || fs::read(self.audit_log()).unwrap().iter().filter(|byte| **byte == b'\n').count();
        wait::until("an audit record of each review", || records() == count);
        // A whole run would leave gigabytes.
        File::create(self.audit_log()).unwrap();
        result
    }

    fn audit_log(&self) -> PathBuf {
        self.folder.path().join("audit.log")
    }
}
