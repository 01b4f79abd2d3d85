//! Makes the cluster's Reports say what a scan has found. Only those that differ are written.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use futures_util::{StreamExt, stream};
use kube::Client;
use kube::api::{DeleteParams, PostParams};
use kube::core::Request;
use serde_json::Value;

use super::Report;
use super::listing::plain;
use super::report::openreports::{self, API_VERSION, NAME};
use crate::cluster::listing::{self, Depth, Listed};
use crate::text::{Plain, count};

const AT_ONCE: usize = 8;

/// With `only`, no other namespace's is touched. Returns a sentence on what was done.
pub async fn publish(client: &Client, report: &Report, only: Option<&str>) -> Result<String> {
    let (wanted, stored) = (openreports::by_namespace(report), stored(client, only).await?);
    let differs = |(namespace, wanted): &(&&str, &Value)| {
        let says_the_same = |stored: &Value| ["results", "summary"].iter().all(|key| stored[key] == wanted[key]);
        !stored.get(**namespace).is_some_and(says_the_same)
    };
    let written: Vec<_> = wanted.iter().filter(differs).map(|(namespace, wanted)| (*namespace, Some(wanted))).collect();
    let removed = stored.keys().map(String::as_str).filter(|namespace| !wanted.contains_key(namespace));
    let removed: Vec<_> = removed.map(|namespace| (namespace, None)).collect();

    // One namespace that refuses keeps no other from getting its report.
    let change = async |&(namespace, wanted): &(&str, Option<&Value>)| {
        let result = change(client, namespace, stored.get(namespace), wanted).await;
        result.err().map(|error| format!("in namespace {}: {}", Plain(namespace), plain(error)))
    };
    let results = stream::iter(written.iter().chain(&removed)).map(change).buffered(AT_ONCE);
    let failures: Vec<String> = results.filter_map(std::future::ready).collect().await;
    if let Some(first) = failures.first() {
        bail!("{} could not be published, first {first}", count(failures.len(), "report"));
    }
    let (written, removed) = (written.len(), removed.len());
    Ok(format!("Reports: {written} written, {} unchanged, {removed} removed.", wanted.len() - written))
}

fn url(namespace: Option<&str>) -> String {
    format!("/apis/{API_VERSION}{}/reports", namespace.map(|name| format!("/namespaces/{name}")).unwrap_or_default())
}

/// Ours, by namespace.
async fn stored(client: &Client, only: Option<&str>) -> Result<BTreeMap<String, Value>> {
    let (url, mut found) = (url(only), BTreeMap::new());
    let mut pages = listing::Pages::new(client, &url, Depth::Whole).named(NAME);
    let mut keep = |listed: Listed| {
        if let Listed::Item(text) = listed
            && let Ok(report) = text.parse::<Value>()
        {
            found.insert(report["metadata"]["namespace"].as_str().unwrap_or_default().to_owned(), report);
        }
    };
    loop {
        match pages.next(&mut keep).await {
            Ok(None) => {}
            Ok(Some(_)) => return Ok(found),
            Err(error) if listing::refusal(&error) == Some(404) => {
                bail!("the cluster does not serve {API_VERSION}; install the CRD reports.openreports.io")
            }
            Err(error) => return Err(plain(error)).context("cannot list Reports"),
        }
    }
}

async fn change(client: &Client, namespace: &str, stored: Option<&Value>, wanted: Option<&Value>) -> Result<()> {
    let (reports, params) = (Request::new(url(Some(namespace))), PostParams::default());
    let request = match (stored, wanted) {
        (_, None) => reports.delete(NAME, &DeleteParams::default())?,
        (None, Some(wanted)) => reports.create(&params, wanted.to_string().into())?,
        (Some(stored), Some(wanted)) => {
            let mut next = wanted.clone();
            next["metadata"] = stored["metadata"].clone();
            reports.replace(NAME, &params, next.to_string().into())?
        }
    };
    match client.request_text(request).await {
        // The namespace has gone since the scan, or is going.
        Err(kube::Error::Api(status)) if status.code == 404 || status.message.contains("is being terminated") => Ok(()),
        result => Ok(result.map(drop)?),
    }
}
