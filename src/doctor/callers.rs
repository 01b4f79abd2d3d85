//! Whether any pod can call the webhook.

use anyhow::Result;
use k8s_openapi::api::networking::v1::NetworkPolicy;
use kube::Api;
use kube::api::ListParams;
use serde::Deserialize;
use serde_json::json;

use super::{Doctor, Outcome, Status};
use crate::hosts::Selector;
use crate::json::Json;

const PORT: &str = "webhook";

impl Doctor<'_> {
    pub(super) async fn callers(&self) -> Result<Outcome> {
        let deployment = self.deployment().await?;
        let pod = deployment.get("spec").get("template");
        let container = pod.get("spec").get("containers").items().first().unwrap_or(&Json::Null);
        if container.get("args").items().iter().any(|argument| argument.text().starts_with("--client-ca")) {
            return Ok(Outcome::holds("Callers must show a certificate."));
        }
        let port = container.get("ports").items().iter().find(|port| port.get("name").text() == PORT);
        let port = port.and_then(|port| port.get("containerPort").as_i64());

        let api = Api::<NetworkPolicy>::namespaced(self.client.clone(), &self.installation.namespace);
        let policies = Json::from(&json!(api.list(&ListParams::default()).await?.items));
        let specs = policies.items().iter().map(|policy| policy.get("spec"));
        let applying: Vec<&Json> = specs.filter(|spec| limits_ingress_to(pod, spec)).collect();
        let mut rules = applying.iter().flat_map(|spec| spec.get("ingress").items());
        let is_open = applying.is_empty()
            || *pod.get("spec").get("hostNetwork") == Json::Bool(true)
            || rules.any(|rule| covers(rule, port) && admits_any_pod(rule));
        let fault = "Any pod can call the webhook, and so block free hosts and forge audit records. Set networkPolicy.enabled and networkPolicy.webhookFrom, or tls.clientCA.";
        let faults = Vec::from_iter(is_open.then(|| fault.into()));
        Ok(Outcome::of(Status::Advice, faults, "A NetworkPolicy limits them, if the network plugin enforces it."))
    }
}

fn limits_ingress_to(pod: &Json, spec: &Json) -> bool {
    let selector = Selector::deserialize(spec.get("podSelector").to_value()).unwrap_or_default();
    spec.get("policyTypes").items().iter().any(|one| one.text() == "Ingress")
        && selector.selects(|key| pod.get("metadata").get("labels").get(key).as_str())
}

fn covers(rule: &Json, port: Option<i64>) -> bool {
    let has_it = |entry: &Json| match (entry.get("port"), entry.get("port").as_i64()) {
        (_, Some(first)) => {
            port.is_none_or(|port| (first..=entry.get("endPort").as_i64().unwrap_or(first)).contains(&port))
        }
        (name, None) => name.is_null() || name.text() == PORT,
    };
    rule.get("ports").items().is_empty() || rule.get("ports").items().iter().any(has_it)
}

fn admits_any_pod(rule: &Json) -> bool {
    let selects_all = |selector: &Json| selector.members().is_empty();
    let is_everyone = |peer: &Json| {
        let namespaces = peer.get("namespaceSelector");
        peer.get("ipBlock").get("cidr").text().ends_with("/0")
            // A tenant can give its pods any label.
            || (namespaces.is_object() && selects_all(namespaces))
    };
    rule.get("from").items().is_empty() || rule.get("from").items().iter().any(is_everyone)
}
