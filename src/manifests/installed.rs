//! Reads what the chart has installed.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use k8s_openapi::api::admissionregistration::v1::{ValidatingWebhook, ValidatingWebhookConfiguration};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::ListParams;
use kube::{Api, Client};

use super::listing::plain;
use crate::cluster::HOLDS_KEY;
use crate::hosts::SavedHolds;
use crate::policy::{Policy, PolicyError, Sources};
use crate::text;

const WEBHOOK: &str = "validate.ingress-guard.internal";

/// The one release of the chart. It is found through its webhook, since any tenant can make an object with its labels.
pub struct Installation {
    client: Client,
    pub namespace: String,
    /// Of its Service, with which the names of its other objects start.
    pub name: String,
}

impl Installation {
    pub async fn find(client: &Client) -> Result<Installation> {
        let api = Api::<ValidatingWebhookConfiguration>::all(client.clone());
        let configurations = api.list(&ListParams::default()).await.map_err(|error| plain(error.into()));
        let webhooks = configurations.context("cannot list the webhooks")?.into_iter().flat_map(|one| one.webhooks);
        let service = |webhook: ValidatingWebhook| webhook.client_config.service.filter(|_| webhook.name == WEBHOOK);
        match &webhooks.flatten().filter_map(service).collect::<Vec<_>>()[..] {
            [one] => {
                Ok(Installation { client: client.clone(), namespace: one.namespace.clone(), name: one.name.clone() })
            }
            [] => bail!("the chart's webhook is not installed; give the policy with --policy"),
            several => {
                let names = several.iter().map(|service| format!("{}/{}", service.namespace, service.name));
                bail!("the chart is installed as {}; give the policy with --policy", text::list(names, "and"))
            }
        }
    }

    pub fn policy_name(&self) -> String {
        format!("{}/{}-policy", self.namespace, self.name)
    }

    pub async fn policy(&self) -> Result<Result<Policy, PolicyError>> {
        let data = self.config_map("policy").await?;
        let files = Sources::sealed(data.iter().map(|(name, text)| (&**name, &**text)));
        Ok(Policy::of_config_map(&files).map_err(|error| PolicyError { file: self.policy_name().into(), ..error }))
    }

    pub async fn holds(&self) -> Result<SavedHolds> {
        Ok(SavedHolds::from_text(self.config_map("holds").await?.get(HOLDS_KEY).map_or("", |text| text))?)
    }

    async fn config_map(&self, suffix: &str) -> Result<BTreeMap<String, String>> {
        let name = format!("{}-{suffix}", self.name);
        let found = Api::<ConfigMap>::namespaced(self.client.clone(), &self.namespace).get(&name).await;
        let failed = || format!("cannot read the ConfigMap {}/{name}", self.namespace);
        Ok(found.map_err(|error| plain(error.into())).with_context(failed)?.data.unwrap_or_default())
    }
}
