//! Reads what the chart has installed.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::admissionregistration::v1::{
    ServiceReference, ValidatingWebhook, ValidatingWebhookConfiguration,
};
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
    /// The entry that judges writes.
    pub webhook: ValidatingWebhook,
}

impl Installation {
    pub async fn find(client: &Client) -> Result<Installation> {
        Installation::find_if_any(client)
            .await?
            .context("the chart's webhook is not installed; give the policy with --policy")
    }

    pub async fn find_if_any(client: &Client) -> Result<Option<Installation>> {
        let api = Api::<ValidatingWebhookConfiguration>::all(client.clone());
        let configurations = api.list(&ListParams::default()).await.map_err(in_words);
        let webhooks = configurations.context("cannot list the webhooks")?.into_iter().flat_map(|one| one.webhooks);
        let installation = |webhook: ValidatingWebhook| {
            let ServiceReference { namespace, name, .. } = webhook.client_config.service.clone()?;
            (webhook.name == WEBHOOK).then(|| Installation { client: client.clone(), namespace, name, webhook })
        };
        let mut found: Vec<Installation> = webhooks.flatten().filter_map(installation).collect();
        let names = text::list(found.iter().map(|one| format!("{}/{}", one.namespace, one.name)), "and");
        ensure!(found.len() <= 1, "the chart is installed as {names}; give the policy with --policy");
        Ok(found.pop())
    }

    pub fn policy_name(&self) -> String {
        format!("{}/{}-policy", self.namespace, self.name)
    }

    pub async fn policy(&self) -> Result<Result<Policy, PolicyError>> {
        let data = self.config_map("policy").await?;
        let files = Sources::sealed(data.iter().map(|(name, text)| (&**name, &**text)));
        Ok(Policy::of_config_map(&files).map_err(|error| PolicyError { file: self.policy_name().into(), ..error }))
    }

    /// None, where they are not there or the caller may not read them.
    pub async fn holds_if_any(client: &Client) -> Result<SavedHolds> {
        let read = async {
            let Some(installation) = Installation::find_if_any(client).await? else { return Ok(BTreeMap::new()) };
            installation.config_map("holds").await
        };
        match read.await {
            Err(error) if error.is::<OutOfSight>() => Ok(SavedHolds::default()),
            data => Ok(SavedHolds::from_text(data?.get(HOLDS_KEY).map_or("", |text| text))?),
        }
    }

    async fn config_map(&self, suffix: &str) -> Result<BTreeMap<String, String>> {
        let name = format!("{}-{suffix}", self.name);
        let found = Api::<ConfigMap>::namespaced(self.client.clone(), &self.namespace).get(&name).await;
        let failed = || format!("cannot read the ConfigMap {}/{name}", self.namespace);
        Ok(found.map_err(in_words).with_context(failed)?.data.unwrap_or_default())
    }
}

/// The API server's words for what is not there, or is forbidden.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct OutOfSight(String);

fn in_words(error: kube::Error) -> anyhow::Error {
    let is_out_of_sight = matches!(&error, kube::Error::Api(status) if [403, 404].contains(&status.code));
    let plain = plain(error.into());
    if is_out_of_sight { OutOfSight(plain.to_string()).into() } else { plain }
}
