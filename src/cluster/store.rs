//! The ledger's ConfigMap, and the objects that its protocol looks up.

use std::collections::BTreeMap;

use anyhow::Context;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::GetParams;
use kube::core::{PartialObjectMeta, Request};
use kube::{Client, ResourceExt};

use super::slot::{Slot, timed};
use super::{Options, listing};
use crate::hosts::ledger::{Ledger, Texts};
use crate::kinds::Kind;
use crate::model::{KindName, ObjectId, names};

const LEDGER: &str = "ledger";
const KINDS: &str = "kinds";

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
    slot: Slot,
}

impl Store {
    pub fn new(options: &Options) -> Store {
        Store { client: options.client.clone(), slot: Slot::new(options, options.ledger.clone()) }
    }

    /// `first_floors` gives the floors of a ledger that is new to this cluster.
    pub async fn read(&self, first_floors: impl FnOnce() -> BTreeMap<KindName, u64>) -> anyhow::Result<Stored> {
        let mut config_map = self.slot.read().await?;
        let mut take = |key| config_map.data.as_mut().and_then(|data| data.remove(key));
        let texts = Texts { ledger: take(LEDGER), kinds: take(KINDS) };
        let ledger = Ledger::from_texts(&texts, &config_map.uid().unwrap_or_default(), first_floors)?;
        Ok(Stored { ledger, config_map })
    }

    /// `None` if someone else has written since `stored` was read.
    pub async fn write(&self, stored: Stored, ledger: Ledger) -> anyhow::Result<Option<Stored>> {
        let mut config_map = stored.config_map;
        let texts = ledger.to_texts();
        let values = [(LEDGER, texts.ledger), (KINDS, texts.kinds)].into_iter();
        config_map.data.get_or_insert_default().extend(values.filter_map(|(key, text)| Some((key.to_owned(), text?))));
        Ok(self.slot.write(config_map).await?.map(|config_map| Stored { ledger, config_map }))
    }

    /// If no watch can reach `floor`, the resourceVersion of the kind's newest object, or 0 if it has none.
    pub async fn floor_in_place_of(&self, kind: &str, floor: u64) -> anyhow::Result<Option<u64>> {
        let kind = Kind::named(kind).context("no such kind is known")?;
        for url in kind.versions.iter().map(|version| kind.url(version, "")) {
            match timed(listing::current_version(&self.client, &url)).await? {
                Ok(current) if current >= floor => return Ok(None),
                Ok(_) => return listing::newest_version(&self.client, &url).await.map(Some),
                Err(error) if listing::refusal(&error) == Some(404) && !kind.is_ingress() => {}
                Err(error) => return Err(error),
            }
        }
        Ok((floor > 0).then_some(0))
    }

    /// The resourceVersion of the object, if it exists.
    pub async fn look_up(&self, id: ObjectId<'_>) -> anyhow::Result<Option<u64>> {
        // Names go into a URL, and a forged review can have planted any.
        let Some(kind) = Kind::named(id.kind).filter(|_| names::is_subdomain(id.name)) else { return Ok(None) };
        for version in kind.versions {
            let request = Request::new(kind.url(version, id.namespace)).get_metadata(id.name, &GetParams::default())?;
            match timed(self.client.request::<PartialObjectMeta<ConfigMap>>(request)).await? {
                Ok(object) => return Ok(Some(resource_version(&object))),
                // The version is not served, or there is no such object.
                Err(kube::Error::Api(status)) if status.code == 404 => {}
                // The kind has been switched off, and its reservations must still be able to go.
                Err(kube::Error::Api(status)) if status.code == 403 && !kind.is_ingress() => return Ok(None),
                Err(error) => return Err(error.into()),
            }
        }
        Ok(None)
    }
}

fn resource_version(object: &impl ResourceExt) -> u64 {
    object.resource_version().and_then(|version| version.parse().ok()).unwrap_or(0)
}
