//! Pages through a resource, and hands over one item at a time. No page is ever held whole: one can be 750 MB.

use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::AsyncBufReadExt;
use kube::Client;
use kube::api::ListParams;
use kube::core::{ListMeta, Request};
use serde::Deserialize;
use tokio::time::timeout;

const PAGE: u32 = 500;
const SILENCE: Duration = Duration::from_secs(60);

pub const NAMESPACES: &str = "/api/v1/namespaces";
pub const INGRESS_CLASSES: &str = "/apis/networking.k8s.io/v1/ingressclasses";

#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    Whole,
    Metadata,
}

pub enum Listed<'a> {
    /// As JSON.
    Item(&'a str),
    /// The end of a page, with how many items are still to come, where the API server says so.
    Page { remaining: u64 },
}

#[derive(Deserialize)]
struct Envelope {
    metadata: ListMeta,
}

/// Returns the list's resourceVersion.
pub async fn list(client: &Client, url: &str, depth: Depth, mut each: impl FnMut(Listed)) -> Result<u64> {
    let mut pages = Pages::new(client, url, depth);
    loop {
        if let Some(resource_version) = pages.next(&mut each).await? {
            return Ok(resource_version);
        }
    }
}

/// One list, a page at a time.
pub struct Pages<'a> {
    client: &'a Client,
    url: &'a str,
    depth: Depth,
    params: ListParams,
}

impl<'a> Pages<'a> {
    pub fn new(client: &'a Client, url: &'a str, depth: Depth) -> Self {
        Pages { client, url, depth, params: ListParams::default().limit(PAGE) }
    }

    /// Only the objects with this name.
    pub fn named(self, name: &str) -> Self {
        Pages { params: self.params.fields(&format!("metadata.name={name}")), ..self }
    }

    /// Returns the list's resourceVersion after its last page.
    pub async fn next(&mut self, mut each: impl FnMut(Listed)) -> Result<Option<u64>> {
        let request = match self.depth {
            Depth::Whole => Request::new(self.url).list(&self.params)?,
            Depth::Metadata => Request::new(self.url).list_metadata(&self.params)?,
        };
        let mut body = std::pin::pin!(timeout(SILENCE, self.client.request_stream(request)).await.context("listing")??);
        let mut splitter = Splitter::default();
        loop {
            let chunk = timeout(SILENCE, body.fill_buf()).await.context("listing")??;
            let length = chunk.len();
            if length == 0 {
                break;
            }
            splitter.feed(chunk, |item| each(Listed::Item(&String::from_utf8_lossy(item))));
            body.consume_unpin(length);
        }
        let Envelope { metadata } = serde_json::from_slice(&splitter.envelope).context("the list's metadata")?;
        each(Listed::Page { remaining: metadata.remaining_item_count.unwrap_or(0).unsigned_abs() });
        self.params.continue_token = metadata.continue_.filter(|token| !token.is_empty());
        if self.params.continue_token.is_some() {
            return Ok(None);
        }
        metadata.resource_version.unwrap_or_default().parse().map(Some).context("the list's resourceVersion")
    }
}

/// The resourceVersion that a list would have now.
pub async fn current_version(client: &Client, url: &str) -> Result<u64> {
    let request = Request::new(url).list_metadata(&ListParams::default().limit(1))?;
    let Envelope { metadata } = timeout(SILENCE, client.request(request)).await.context("listing")??;
    metadata.resource_version.unwrap_or_default().parse().context("the list's resourceVersion")
}

/// The resourceVersion of the item that was written last, or 0 if there is none.
pub async fn newest_version(client: &Client, url: &str) -> Result<u64> {
    let version_of = |item: &str| serde_json::from_str::<Envelope>(item).ok()?.metadata.resource_version?.parse().ok();
    let mut newest = 0;
    let each = |listed: Listed| {
        if let Listed::Item(item) = listed {
            newest = newest.max(version_of(item).unwrap_or(0));
        }
    };
    list(client, url, Depth::Metadata, each).await?;
    Ok(newest)
}

/// The HTTP status with which the API server refused, if it did.
pub fn refusal(error: &anyhow::Error) -> Option<u16> {
    match error.downcast_ref() {
        Some(kube::Error::Api(status)) => Some(status.code),
        _ => None,
    }
}

/// Takes the items out of a list's JSON as it arrives. They are the objects in its one array.
#[derive(Default)]
struct Splitter {
    /// All else, with a `0` for each item.
    envelope: Vec<u8>,
    /// What has come of an item that is not complete.
    item: Vec<u8>,
    depth: usize,
    in_items: bool,
    in_string: bool,
    is_escaped: bool,
}

impl Splitter {
    fn in_item(&self) -> bool {
        self.in_items && self.depth > 2
    }

    fn feed(&mut self, chunk: &[u8], mut each: impl FnMut(&[u8])) {
        let mut start = 0;
        for (at, byte) in chunk.iter().enumerate() {
            match byte {
                _ if self.is_escaped => self.is_escaped = false,
                b'"' => self.in_string = !self.in_string,
                b'\\' => self.is_escaped = true,
                b'{' | b'[' if !self.in_string => {
                    self.depth += 1;
                    if self.depth == 2 {
                        self.in_items = *byte == b'[';
                    } else if self.in_items && self.depth == 3 {
                        self.envelope.extend(chunk[start..at].iter().chain(b"0"));
                        start = at;
                    }
                }
                b'}' | b']' if !self.in_string => {
                    if self.in_items && self.depth == 3 {
                        self.item.extend_from_slice(&chunk[start..=at]);
                        each(&self.item);
                        self.item.clear();
                        start = at + 1;
                    }
                    self.depth = self.depth.saturating_sub(1);
                }
                _ => {}
            }
        }
        if self.in_item() { &mut self.item } else { &mut self.envelope }.extend_from_slice(&chunk[start..]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_come_whole_however_the_list_is_cut() {
        let items = [r#"{"a":"]}\"[","b":[{}]}"#, r#"{"c":"\\"}"#];
        let list = format!(r#"{{"items":[{}],"metadata":{{"continue":"[{{","x":{{"y":[1]}}}}}}"#, items.join(","));
        for size in 1..list.len() {
            let (mut splitter, mut found) = (Splitter::default(), Vec::new());
            for chunk in list.as_bytes().chunks(size) {
                splitter.feed(chunk, |item| found.push(String::from_utf8_lossy(item).into_owned()));
            }
            assert_eq!(found, items);
            assert_eq!(splitter.envelope, list.replace(&items.join(","), "0,0").as_bytes());
        }
    }
}
