//! A second validating webhook that keeps a write in flight: admitted by ingress-guard, and not yet stored.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use tokio::sync::watch;

use super::cluster::Cluster;
use super::http::Task;
use super::wait;

/// It never answers. Hanging up lets the write through, since its failure policy is `Ignore`.
pub struct Gate {
    open: watch::Sender<bool>,
    _listener: Task,
}

impl Gate {
    /// Only Ingresses with this label stop at the gate.
    pub const LABEL: &str = "gated";

    pub fn install(cluster: &Cluster) -> Self {
        let (open, state) = watch::channel(true);
        let called = Arc::new(AtomicBool::new(false));
        let (address, listener) = Task::listen({
            let (acceptor, called) = (cluster.identity.acceptor(), called.clone());
            move |client| {
                called.store(true, Ordering::Relaxed);
                let (handshake, mut state) = (acceptor.accept(client), state.clone());
                async move {
                    let _connection = handshake.await?;
                    state.wait_for(|open| *open).await?;
                    Ok(())
                }
            }
        });

        let ca = BASE64_STANDARD.encode(&cluster.identity.ca);
        let configuration = json!({"metadata": {"name": "gate"}, "webhooks": [{
            "name": "gate.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None",
            "failurePolicy": "Ignore", "timeoutSeconds": 30,
            "clientConfig": {"url": format!("https://{address}"), "caBundle": ca},
            "objectSelector": {"matchExpressions": [{"key": Self::LABEL, "operator": "Exists"}]},
            "rules": [{
                "apiGroups": ["networking.k8s.io"], "apiVersions": ["v1"], "resources": ["ingresses"],
                "operations": ["CREATE", "UPDATE"],
            }],
        }]});
        cluster.api.post("/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations", &configuration).ok();
        let probe = json!({
            "metadata": {"name": "probe", "labels": {Self::LABEL: ""}},
            "spec": {"rules": [{"host": "probe.invalid"}]},
        });
        wait::until("the gate to be called", || {
            cluster.api.post("/apis/networking.k8s.io/v1/namespaces/kube-system/ingresses?dryRun=All", &probe).ok();
            called.load(Ordering::Relaxed)
        });
        Self { open, _listener: listener }
    }

    pub fn close(&self) {
        self.open.send_replace(false);
    }

    pub fn open(&self) {
        self.open.send_replace(true);
    }
}
