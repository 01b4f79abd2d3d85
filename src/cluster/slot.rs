//! A ConfigMap that replicas share: read, and written by compare-and-swap.

use std::time::Duration;

use anyhow::Context;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::Api;
use kube::api::{Patch, PatchParams, PostParams};
use serde_json::json;

use super::Options;

const MANAGER: &str = "ingress-guard";
const CALL_TIMEOUT: Duration = Duration::from_secs(3);

pub struct Slot {
    config_maps: Api<ConfigMap>,
    pub name: String,
}

impl Slot {
    pub fn new(options: &Options, name: String) -> Slot {
        Slot { config_maps: Api::namespaced(options.client.clone(), &options.namespace), name }
    }

    /// One that is missing is made.
    pub async fn read(&self) -> anyhow::Result<ConfigMap> {
        if let Some(config_map) = timed(self.config_maps.get_opt(&self.name)).await?? {
            return Ok(config_map);
        }
        // By apply, because RBAC can tie that to one name and cannot tie a POST.
        let empty = Patch::Apply(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": self.name}}));
        Ok(timed(self.config_maps.patch(&self.name, &PatchParams::apply(MANAGER), &empty)).await??)
    }

    /// `None` if someone else has written since it was read.
    pub async fn write(&self, mut config_map: ConfigMap) -> anyhow::Result<Option<ConfigMap>> {
        // Left out, they are kept as they are.
        config_map.metadata.managed_fields = None;
        let params = PostParams { field_manager: Some(MANAGER.into()), ..PostParams::default() };
        match timed(self.config_maps.replace(&self.name, &params, &config_map)).await? {
            Ok(config_map) => Ok(Some(config_map)),
            Err(kube::Error::Api(status)) if status.code == 409 || status.code == 404 => Ok(None),
            Err(error) => Err(error.into()),
        }
    }
}

pub async fn timed<T>(call: impl Future<Output = T>) -> anyhow::Result<T> {
    tokio::time::timeout(CALL_TIMEOUT, call).await.ok().context("the API server did not answer in time")
}
