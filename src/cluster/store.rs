//! The ledger's ConfigMap: read, and written by compare-and-swap.

use std::time::Duration;

use anyhow::{Context, bail};
use k8s_openapi::api::core::v1::ConfigMap;
use k8s_openapi::api::networking::v1::Ingress;
use kube::api::{Patch, PatchParams, PostParams};
use kube::{Api, Client, ResourceExt};
use serde::Deserialize;
use serde_json::json;

use super::Options;
use crate::hosts::Holder;
use crate::hosts::ledger::{FORMAT, Ledger};

const KEY: &str = "ledger";
const MANAGER: &str = "ingress-guard";
const CALL_TIMEOUT: Duration = Duration::from_secs(3);

/// A ledger, with the version of the ConfigMap that holds it.
pub struct Stored {
    pub ledger: Ledger,
    config_map: ConfigMap,
}

impl Stored {
    pub fn resource_version(&self) -> u64 {
        resource_version(&self.config_map)
    }
}

pub struct Store {
    client: Client,
    config_maps: Api<ConfigMap>,
    name: String,
}

impl Store {
    pub fn new(options: &Options) -> Store {
        let config_maps = Api::namespaced(options.client.clone(), &options.namespace);
        Store { client: options.client.clone(), config_maps, name: options.ledger.clone() }
    }

    /// `first_floor` gives the floor of a ledger that is new to this cluster.
    pub async fn read(&self, first_floor: impl FnOnce() -> u64) -> anyhow::Result<Stored> {
        let mut config_map = match timed(self.config_maps.get_opt(&self.name)).await?? {
            Some(config_map) => config_map,
            // By apply, because RBAC can tie that to one name and cannot tie a POST.
            None => {
                let empty =
                    Patch::Apply(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": self.name}}));
                timed(self.config_maps.patch(&self.name, &PatchParams::apply(MANAGER), &empty)).await??
            }
        };
        let text = config_map.data.as_mut().and_then(|data| data.remove(KEY));
        let mut ledger = text.as_deref().map(parse).transpose()?.unwrap_or_default();
        let uid = config_map.uid().unwrap_or_default();
        if ledger.uid != uid {
            // A floor from another cluster may be one that no index here ever reaches.
            ledger = Ledger { version: FORMAT, uid, floor: first_floor(), pending: ledger.pending };
        }
        Ok(Stored { ledger, config_map })
    }

    /// `None` if someone else has written since `stored` was read.
    pub async fn write(&self, stored: Stored, ledger: Ledger) -> anyhow::Result<Option<Stored>> {
        let mut config_map = stored.config_map;
        // Left out, they are kept as they are.
        config_map.metadata.managed_fields = None;
        config_map.data.get_or_insert_default().insert(KEY.into(), serde_json::to_string(&ledger)?);
        let params = PostParams { field_manager: Some(MANAGER.into()), ..PostParams::default() };
        match timed(self.config_maps.replace(&self.name, &params, &config_map)).await? {
            Ok(config_map) => Ok(Some(Stored { ledger, config_map })),
            Err(kube::Error::Api(status)) if status.code == 409 || status.code == 404 => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    /// The resourceVersion of the Ingress that `holder` names, if it exists.
    pub async fn look_up(&self, holder: &Holder) -> anyhow::Result<Option<u64>> {
        // Names go into a URL, and a forged review can have planted any.
        if !crate::ingress::names::is_subdomain(&holder.name) {
            return Ok(None);
        }
        let ingresses: Api<Ingress> = Api::namespaced(self.client.clone(), &holder.namespace);
        Ok(timed(ingresses.get_metadata_opt(&holder.name)).await??.map(|ingress| resource_version(&ingress)))
    }
}

fn parse(text: &str) -> anyhow::Result<Ledger> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    match serde_json::from_str::<Ledger>(text) {
        Ok(ledger) if ledger.version == FORMAT => Ok(ledger),
        _ => match serde_json::from_str(text) {
            Ok(Versioned { version }) if version > FORMAT => {
                bail!("the ledger has format {version}, from a later release")
            }
            _ => {
                tracing::warn!("the reservation ledger is garbled, and is started afresh");
                Ok(Ledger::default())
            }
        },
    }
}

fn resource_version(object: &impl ResourceExt) -> u64 {
    object.resource_version().and_then(|version| version.parse().ok()).unwrap_or(0)
}

async fn timed<T>(call: impl Future<Output = T>) -> anyhow::Result<T> {
    tokio::time::timeout(CALL_TIMEOUT, call).await.ok().context("the API server did not answer in time")
}
