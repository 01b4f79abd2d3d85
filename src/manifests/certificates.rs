//! `scan --secrets`: certificates that name another namespace's host.
//!
//! Traefik pools all certificates and picks one by the names inside it. The webhook reads no Secret, so only this sees it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Context, Result};
use futures_util::{StreamExt, stream};
use k8s_openapi::ByteString;
use kube::Client;
use kube::api::GetParams;
use kube::core::Request;
use serde::Deserialize;
use x509_parser::extensions::GeneralName;
use x509_parser::pem::Pem;

use super::items::{Item, as_stored};
use super::listing::{Listing, plain};
use super::report::{Located, Problem, Report};
use crate::cluster::listing::{NAMESPACES, refusal};
use crate::controllers::Served;
use crate::hosts::Facts;
use crate::json::Field;
use crate::kinds::Object;
use crate::model::{Part, Place, names};
use crate::policy::{Finding, Mode, Policy};
use crate::rules::HOST_OWNERSHIP;
use crate::text::{self, Plain, Quoted};

const READ_AT_ONCE: usize = 8;

/// Namespace and name.
type SecretId = (String, String);

/// All that is kept of a Secret.
struct Certificate {
    names: BTreeSet<String>,
    fingerprint: u64,
}

#[derive(Default)]
pub struct Certificates {
    read: BTreeMap<SecretId, Certificate>,
    pub notes: Vec<Problem>,
}

/// The key is in the same answer, and is passed over.
#[derive(Deserialize)]
struct Secret {
    data: Option<SecretData>,
}

#[derive(Deserialize)]
struct SecretData {
    #[serde(rename = "tls.crt")]
    chain: Option<ByteString>,
}

impl Certificates {
    /// Those that the objects refer to, or with `only`, that namespace's objects.
    pub async fn fetch(client: &Client, listing: &Listing, only: Option<&str>) -> Result<Certificates> {
        let mut wanted = BTreeSet::new();
        for item in listing.oldest_first().iter().filter(|item| only.is_none_or(|only| only == item.namespace)) {
            let json = as_stored(item.text);
            wanted.extend(references(&Object::read(item.shape, &json, &item.namespace)).into_iter().map(|(id, _)| id));
        }
        let answers = stream::iter(wanted).map(async |id| (get(client, &id).await, id)).buffered(READ_AT_ONCE);
        let (mut certificates, mut forbidden) = (Certificates::default(), 0);
        for (answer, id) in answers.collect::<Vec<_>>().await {
            let shown = format!("{}/{}", Plain(&id.0), Plain(&id.1));
            match answer {
                Ok(Some(certificate)) => _ = certificates.read.insert(id, certificate),
                Ok(None) => certificates.notes.push(Problem::new(format!("Secret {shown} holds no certificate"))),
                Err(error) => match refusal(&error) {
                    Some(403) => forbidden += 1,
                    // cert-manager may not have made it yet.
                    Some(404) => {}
                    _ => return Err(plain(error)).context(format!("cannot read Secret {shown}")),
                },
            }
        }
        let note =
            format!("you may not read {}, so their certificates were not checked", text::count(forbidden, "Secret"));
        certificates.notes.extend((forbidden > 0).then(|| Problem::new(note)));
        Ok(certificates)
    }

    pub fn add_findings(&self, report: &mut Report, policy: &Policy, listing: &Listing) {
        let items = listing.oldest_first();
        let judge =
            Judge { certificates: self, policy, facts: listing.facts(&items, policy), attached: attachments(&items) };
        let by_id: HashMap<_, _> =
            items.iter().map(|item| ([item.shape.kind.name, &item.namespace, &item.name], item)).collect();
        for verdict in &mut report.results {
            for finding in judge.findings(by_id[&[verdict.kind.name, &verdict.namespace, &verdict.name]]) {
                verdict.allowed &= finding.mode != Mode::Deny;
                verdict.findings.push(Located::new(finding));
            }
        }
    }

    fn of_namespace<'a>(&'a self, namespace: &'a str) -> impl Iterator<Item = &'a Certificate> {
        let from_there = self.read.range((namespace.to_owned(), String::new())..);
        from_there.take_while(move |((own, _), _)| own == namespace).map(|(_, certificate)| certificate)
    }
}

async fn get(client: &Client, (namespace, name): &SecretId) -> Result<Option<Certificate>> {
    let request = Request::new(format!("{NAMESPACES}/{namespace}/secrets")).get(name, &GetParams::default())?;
    // A parser's error could quote the answer.
    let secret: Option<Secret> = serde_json::from_str(&client.request_text(request).await?).ok();
    Ok(secret.and_then(|secret| Certificate::first_in(&secret.data?.chain?.0)))
}

impl Certificate {
    fn first_in(chain: &[u8]) -> Option<Certificate> {
        let pem = Pem::iter_from_buffer(chain).map_while(Result::ok).find(|pem| pem.label == "CERTIFICATE")?;
        let leaf = pem.parse_x509().ok()?;
        let alternatives = leaf.subject_alternative_name().ok().flatten();
        let alternatives = alternatives.iter().flat_map(|extension| &extension.value.general_names);
        let dns_names =
            alternatives.filter_map(|name| if let GeneralName::DNSName(name) = name { Some(*name) } else { None });
        let common_names = leaf.subject().iter_common_name().filter_map(|name| name.as_str().ok());
        let names = dns_names.chain(common_names).map(|name| names::canonical_host(name).into_owned()).collect();
        Some(Certificate { names, fingerprint: text::digest(&pem.contents) })
    }
}

fn references(object: &Object) -> Vec<(SecretId, Field)> {
    let reference = |(part, place): (Part, Place)| {
        let Part::Certificate { namespace, secret } = part else { return None };
        let namespace = if namespace.is_empty() { object.namespace } else { namespace };
        // They go into a URL.
        let is_valid = names::is_dns_label(namespace) && names::is_subdomain(secret);
        is_valid.then(|| ((namespace.to_owned(), secret.to_owned()), place.field()))
    };
    object.parts().into_iter().filter_map(reference).collect()
}

/// The namespace and name of each parent, such as a Gateway, with a namespace that has a route on it.
fn attachments(items: &[Item]) -> BTreeSet<[String; 3]> {
    let mut attached = BTreeSet::new();
    for item in items.iter().filter(|item| item.text.contains("parentRefs")) {
        for parent in as_stored(item.text).get("spec").get("parentRefs").items() {
            let namespace = parent.get("namespace").as_word().unwrap_or(&item.namespace);
            attached.insert([namespace, parent.get("name").text(), &item.namespace].map(str::to_owned));
        }
    }
    attached
}

struct Judge<'a> {
    certificates: &'a Certificates,
    policy: &'a Policy,
    facts: Facts,
    attached: BTreeSet<[String; 3]>,
}

impl Judge<'_> {
    fn findings(&self, item: &Item) -> Vec<Finding> {
        let json = as_stored(item.text);
        let object = Object::read(item.shape, &json, &item.namespace);
        let is_pooled = Served::new(&object, self.policy.setup(&self.facts.classes)).may_pool_certificates();
        let max_mode = self.policy.max_mode_for(&item.subject(&json), &self.facts, jiff::Timestamp::now());
        let mut findings = Vec::new();
        for (id, field) in references(&object) {
            let Some(certificate) = self.certificates.read.get(&id) else { continue };
            for name in &certificate.names {
                let Some((host, owner)) = self.victim(item, certificate, name) else { continue };
                let by = if *host == **name { String::new() } else { format!(" by {}", Quoted(name)) };
                let message = format!(
                    "the certificate in Secret {} names {}{by}, which belongs to namespace {}",
                    Plain(&id.1),
                    Quoted(&host),
                    Plain(&owner)
                );
                let help =
                    "Traefik picks a certificate by its names, so it can show this one for that host. Reissue it.";
                // A wildcard is often shared on purpose.
                let uncapped_mode = if is_pooled && by.is_empty() { Mode::Deny } else { Mode::Warn };
                let mode = if max_mode == Mode::Deny { uncapped_mode } else { Mode::Warn };
                findings.push(Finding {
                    uncapped_mode,
                    ..Finding::new(HOST_OWNERSHIP, mode, field.clone(), message, help)
                });
            }
        }
        findings
    }

    /// A host that `name` covers, and its owner, who would rather show another certificate.
    fn victim(&self, item: &Item, certificate: &Certificate, name: &str) -> Option<(String, String)> {
        let kept = self.policy.view(&self.facts).rivals_for_certificate(name, &item.namespace);
        let mut kept = kept.into_iter().map(|(host, owner)| (host.to_string(), owner.to_string()));
        kept.find(|(host, owner)| {
            let is_harmless = |theirs: &Certificate| {
                theirs.fingerprint == certificate.fingerprint || (host != name && theirs.names.contains(host))
            };
            let is_their_gateway = !item.shape.kind.is_route
                && self.attached.contains(&[item.namespace.clone(), item.name.clone(), owner.clone()]);
            !is_their_gateway && !self.certificates.of_namespace(owner).any(is_harmless)
        })
    }
}
