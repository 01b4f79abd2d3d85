//! Reads the policy that the chart installed.

use anyhow::{Context, Result, bail};
use k8s_openapi::api::admissionregistration::v1::ValidatingWebhookConfiguration;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::ListParams;
use kube::{Api, Client};

use super::listing::plain;
use crate::policy::{Policy, PolicyError};
use crate::text;

const WEBHOOK: &str = "validate.ingress-guard.internal";

/// The ConfigMap is found through the webhook's configuration, since any tenant can make one with the chart's labels.
pub async fn installed_policy(client: &Client) -> Result<Result<Policy, PolicyError>> {
    let configurations = Api::<ValidatingWebhookConfiguration>::all(client.clone()).list(&ListParams::default()).await;
    let configurations = configurations.map_err(|error| plain(error.into())).context("cannot list the webhooks")?;
    let webhooks = configurations.into_iter().flat_map(|one| one.webhooks.unwrap_or_default());
    let services: Vec<_> =
        webhooks.filter(|one| one.name == WEBHOOK).filter_map(|one| one.client_config.service).collect();
    let service = match &services[..] {
        [service] => service,
        [] => bail!("the chart's webhook is not installed; give the policy with --policy"),
        several => {
            let names = several.iter().map(|service| format!("{}/{}", service.namespace, service.name));
            bail!("the chart is installed as {}; give the policy with --policy", text::list(names, "and"))
        }
    };
    let name = format!("{}-policy", service.name);
    let shown = format!("{}/{name}", service.namespace);
    let config_map = Api::<ConfigMap>::namespaced(client.clone(), &service.namespace).get(&name).await;
    let config_map = config_map
        .map_err(|error| plain(error.into()))
        .with_context(|| format!("cannot read the ConfigMap {shown}"))?;
    // As in the pod, so that the policy finds its schema files.
    let folder = tempfile::tempdir()?;
    for (file, content) in config_map.data.unwrap_or_default() {
        std::fs::write(folder.path().join(file.replace('/', "_")), content)?;
    }
    Ok(Policy::load(Some(&folder.path().join("policy.yaml")))
        .map_err(|error| PolicyError { file: shown.into(), ..error }))
}
