//! Pages through a cluster's Ingresses and Namespaces. It only ever sends GET.

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use kube::Client;
use kube::api::{GetParams, ListParams};
use kube::core::Request;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::text::Plain;

const PAGE_SIZE: u32 = 500;
const INGRESSES: &str = "/apis/networking.k8s.io/v1/ingresses";
const NAMESPACES: &str = "/api/v1/namespaces";

/// Objects as the API server wrote them, so that fields newer than this program survive.
pub struct Listing {
    pub ingresses: Vec<Box<RawValue>>,
    /// The caller's role kept other namespaces' Ingresses out of sight.
    pub is_partial: bool,
    /// `None` where the caller may not read them.
    pub namespaces: Option<Vec<Box<RawValue>>>,
}

#[derive(Deserialize)]
struct Page {
    metadata: kube::core::ListMeta,
    items: Vec<Box<RawValue>>,
}

impl Listing {
    /// With `only`, other namespaces are still read where that is allowed, since they hold hosts.
    pub async fn fetch(client: &Client, only: Option<&str>, progress: &ProgressBar) -> Result<Listing> {
        let mut is_partial = false;
        let ingresses = match (list(client, INGRESSES, progress).await, only) {
            (Err(error), Some(namespace)) if is_forbidden(&error) => {
                is_partial = true;
                list(client, &format!("/apis/networking.k8s.io/v1/namespaces/{namespace}/ingresses"), progress).await
            }
            (listed, _) => listed,
        };
        let ingresses = ingresses.map_err(plain).context("cannot list Ingresses")?;

        let namespaces = match (list(client, NAMESPACES, &ProgressBar::hidden()).await, only) {
            (Err(error), Some(namespace)) if is_forbidden(&error) => get_namespace(client, namespace).await,
            (listed, _) => listed,
        };
        let namespaces = match namespaces {
            Err(error) if is_forbidden(&error) => None,
            read => Some(read.map_err(plain).context("cannot read Namespaces")?),
        };
        Ok(Listing { ingresses, is_partial, namespaces })
    }
}

async fn list(client: &Client, path: &str, progress: &ProgressBar) -> kube::Result<Vec<Box<RawValue>>> {
    let mut items = Vec::new();
    let mut params = ListParams::default().limit(PAGE_SIZE);
    loop {
        let page: Page = client.request(Request::new(path).list(&params).map_err(kube::Error::BuildRequest)?).await?;
        items.extend(page.items);
        progress.set_length(items.len() as u64 + page.metadata.remaining_item_count.unwrap_or(0).unsigned_abs());
        progress.set_position(items.len() as u64);
        params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
        if params.continue_token.is_none() {
            return Ok(items);
        }
    }
}

async fn get_namespace(client: &Client, name: &str) -> kube::Result<Vec<Box<RawValue>>> {
    let request = Request::new(NAMESPACES).get(name, &GetParams::default()).map_err(kube::Error::BuildRequest)?;
    Ok(vec![client.request(request).await?])
}

fn is_forbidden(error: &kube::Error) -> bool {
    matches!(error, kube::Error::Api(status) if status.is_forbidden())
}

/// The client's errors repeat their causes, and dump the API server's whole answer.
fn plain(error: kube::Error) -> anyhow::Error {
    match error {
        kube::Error::Api(status) => anyhow::anyhow!("{}", Plain(&status.message)),
        other => anyhow::anyhow!("{}", anyhow::Error::new(other).root_cause()),
    }
}
