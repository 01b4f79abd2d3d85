//! Notices when the API server no longer sends this webhook the writes that it should judge.

use std::sync::Arc;
use std::time::Duration;

use kube::Client;
use kube::api::GetParams;
use kube::core::Request;
use serde::Deserialize;
use tokio::time::{sleep, timeout};

use super::state::State;
use crate::hosts::{Namespaces, Selector};
use crate::json::Json;
use crate::kinds::Kind;
use crate::text::{self, Plain};

const CONFIGURATIONS: &str = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations";
const POLL: Duration = Duration::from_secs(5);

pub async fn check_for_ever(client: Client, name: String, state: Arc<State>) {
    let mut last_complaint = None;
    loop {
        sleep(POLL).await;
        // A selector is judged by the Namespaces, and an API server that is away says nothing.
        if !state.namespaces.is_open() {
            continue;
        }
        let Ok(complaint) = timeout(POLL, check(&client, &name, &state)).await else { continue };
        if complaint != last_complaint {
            match &complaint {
                Some(complaint) => tracing::warn!("ValidatingWebhookConfiguration {name} {complaint}"),
                None => tracing::info!("ValidatingWebhookConfiguration {name} sends every judged kind again"),
            }
            last_complaint = complaint;
        }
    }
}

/// Sets the metric, and says what is wrong.
async fn check(client: &Client, name: &str, state: &State) -> Option<String> {
    let request = Request::new(CONFIGURATIONS).get(name, &GetParams::default()).map_err(kube::Error::BuildRequest);
    let configuration = match async { client.request::<serde_json::Value>(request?).await }.await {
        Ok(configuration) => Json::from(&configuration),
        Err(kube::Error::Api(status)) if status.code == 404 => Json::Null,
        Err(error) => {
            return Some(format!("cannot be read, so its loss would go unnoticed: {}", Plain(&error.to_string())));
        }
    };
    let (policy, facts) = (state.policy.load(), state.facts.now());
    let is_sent = |kind| configuration.get("webhooks").items().iter().any(|one| sends(one, kind, &facts.namespaces));
    let kinds: Vec<_> = policy.families().kinds().map(|kind| (kind.name, is_sent(kind))).collect();
    state.metrics.registered_for(&kinds);
    if configuration.is_null() {
        return Some("is gone, so no write is judged".into());
    }
    let unsent: Vec<_> = kinds.iter().filter(|(_, is_sent)| !is_sent).map(|(kind, _)| text::plural(kind)).collect();
    (!unsent.is_empty()).then(|| format!("does not send {} to be judged", text::list(unsent, "and")))
}

pub fn sends(webhook: &Json, kind: &Kind, namespaces: &Namespaces) -> bool {
    let client = webhook.get("clientConfig");
    let target = client.get("url").as_str().unwrap_or(client.get("service").get("path").text());
    let selector = Selector::deserialize(webhook.get("namespaceSelector").to_value()).unwrap_or_default();
    let takes = |operation| {
        webhook.get("rules").items().iter().any(|rule| {
            let has = |key, wanted: &[&str]| {
                rule.get(key).items().iter().map(Json::text).any(|one| one == "*" || wanted.contains(&one))
            };
            has("apiGroups", &[kind.group])
                && has("apiVersions", kind.versions)
                && has("resources", &[kind.resource, "*/*"])
                && has("operations", &[operation])
                && rule.get("scope").text() != "Cluster"
        })
    };
    target.ends_with("/validate")
        && takes("CREATE")
        && takes("UPDATE")
        && namespaces.names().any(|name| selector.matches(name, namespaces))
        // Whoever writes an object chooses its labels.
        && webhook.get("objectSelector").members().is_empty()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::kinds::ingress::INGRESS;

    #[test]
    fn each_way_to_switch_a_webhook_off_is_noticed() {
        let mut namespaces = Namespaces::default();
        namespaces.store(&Json::from(&json!({"metadata": {"name": "shop"}})));
        let webhook = json!({
            "clientConfig": {"service": {"path": "/validate"}}, "namespaceSelector": {}, "objectSelector": {},
            "rules": [{
                "apiGroups": ["networking.k8s.io"], "apiVersions": ["*"], "resources": ["ingresses"],
                "operations": ["CREATE", "UPDATE"], "scope": "Namespaced",
            }],
        });
        assert!(sends(&Json::from(&webhook), &INGRESS, &namespaces));
        for (pointer, value) in [
            ("/rules", json!([])),
            ("/rules/0/apiGroups", json!(["extensions"])),
            ("/rules/0/apiVersions", json!(["v9"])),
            ("/rules/0/resources", json!(["ingresses/status"])),
            ("/rules/0/operations", json!(["CREATE"])),
            ("/rules/0/scope", json!("Cluster")),
            ("/clientConfig/service/path", json!("/deletes")),
            ("/namespaceSelector", json!({"matchLabels": {"no": "such"}})),
            ("/objectSelector", json!({"matchLabels": {"no": "such"}})),
        ] {
            let mut webhook = webhook.clone();
            *webhook.pointer_mut(pointer).unwrap() = value;
            assert!(!sends(&Json::from(&webhook), &INGRESS, &namespaces), "{pointer}");
        }
    }
}
