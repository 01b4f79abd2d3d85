//! A listing as objects in the order of their age, and as the facts that they add up to.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use serde::Deserialize;

use super::find::Sort;
use super::input::{Input, Reader};
use super::listing::Listing;
use super::stored::{mistyped, refuse_any};
use crate::hosts::{Facts, Revision, Terms};
use crate::json::{Budget, Field, Json};
use crate::kinds::{Object, Type};
use crate::model::ObjectId;
use crate::policy::{Origin, Policy, Subject};

/// A manifest that was never stored is younger than any that was. It is fixed, so that a run can be repeated.
const NEVER_STORED: i64 = 32_000_000_000;

pub struct Item<'a> {
    pub shape: Type,
    pub namespace: String,
    pub name: String,
    pub created: i64,
    pub text: &'a str,
    origin: Origin,
}

/// Read apart, so that only one object at a time is held as a tree.
#[derive(Default, Deserialize)]
struct Head {
    metadata: Metadata,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    namespace: String,
    name: String,
    creation_timestamp: Timestamp,
    resource_version: serde_json::Value,
}

impl Item<'_> {
    /// As if nobody in particular were creating it.
    pub fn subject<'a>(&'a self, object: &'a Json<'a>) -> Subject<'a> {
        let Item { shape, origin, .. } = *self;
        Subject { shape, sent_as: shape, object, old: &None, namespace: &self.namespace, caller: None, origin }
    }
}

impl Listing {
    /// `namespace` is for manifests that name none.
    pub fn from_files(paths: &[PathBuf], namespace: Option<&str>) -> anyhow::Result<Listing> {
        let reader = Reader { takes_namespaces_from_kustomizations: namespace.is_none(), ..Reader::default() };
        let (Input { manifests, mut errors, .. }, namespace) = (reader.read(paths), namespace.unwrap_or("default"));
        let (mut objects, mut namespaces, mut classes) = (Vec::new(), Vec::new(), Vec::new());
        for (position, (source, manifest)) in manifests.into_iter().enumerate() {
            let mut json = manifest.document.value.clone();
            match manifest.sort {
                Sort::Known(shape) if manifest.is_of_concern() => {
                    let created = Object::read(shape, &json, "").metadata.created();
                    let created = Timestamp::from_second(created.unwrap_or(NEVER_STORED + position as i64))?;
                    json.set(&Field::new("metadata.creationTimestamp"), Json::String(created.to_string().into()));
                    json.set(
                        &Field::new("metadata.namespace"),
                        Json::String(manifest.namespace(namespace).to_owned().into()),
                    );
                    objects.push((shape, serde_json::to_string(&json)?));
                }
                Sort::Namespace => namespaces.push(serde_json::to_string(&json)?),
                Sort::IngressClass => classes.push(serde_json::to_string(&json)?),
                Sort::Mistyped(kind) if kind.is_ingress() => errors.push(mistyped(&source, &manifest, kind)),
                Sort::Known(_) | Sort::Mistyped(_) | Sort::Kustomization | Sort::Other => {}
            }
        }
        refuse_any(&errors)?;
        Ok(Listing {
            objects,
            namespaces: Some(namespaces),
            classes: Some(classes),
            is_of_files: true,
            ..Listing::default()
        })
    }

    pub fn oldest_first(&self) -> Vec<Item<'_>> {
        let head = |text| serde_json::from_str::<Head>(text).unwrap_or_default().metadata;
        let mut all: Vec<_> = self.objects.iter().map(|(shape, text)| (head(text), *shape, text)).collect();
        // An object that was created again while its host was held is as old as it was.
        let ages: HashMap<ObjectId, i64> = self.holds.holds.iter().map(|hold| (hold.object(), hold.created)).collect();
        for (Metadata { namespace, name, creation_timestamp, .. }, shape, _) in &mut all {
            let age = ages.get(&ObjectId { kind: shape.kind.name, namespace, name }).copied();
            let age = age.and_then(|age| Timestamp::from_second(age).ok());
            *creation_timestamp = age.unwrap_or(Timestamp::MAX).min(*creation_timestamp);
        }
        // Creation times have one-second steps. Within one, the order of the last writes is the best guess.
        all.sort_by_cached_key(|(metadata, ..)| {
            (metadata.creation_timestamp, metadata.resource_version.as_str().and_then(|text| text.parse::<u64>().ok()))
        });
        let origin = if self.is_of_files { Origin::Manifest } else { Origin::ApiServer };
        let items = all.into_iter().map(|(Metadata { namespace, name, creation_timestamp, .. }, shape, text)| Item {
            shape,
            namespace,
            name,
            created: creation_timestamp.as_second(),
            text,
            origin,
        });
        items.collect()
    }

    /// The Namespaces, IngressClasses and Services, with an empty index.
    pub fn surroundings(&self) -> Facts {
        let mut facts = Facts::default();
        self.namespaces.iter().flatten().for_each(|text| facts.namespaces.store(&as_stored(text)));
        self.classes.iter().flatten().for_each(|text| Arc::make_mut(&mut facts.classes).store(&as_stored(text)));
        let services = Arc::make_mut(&mut facts.services);
        for text in &self.services {
            let service = as_stored(text);
            services.store(service.get("metadata").get("namespace").text(), &service);
        }
        services.listed = self.services_listed.clone();
        facts
    }

    pub fn facts(&self, items: &[Item], policy: &Policy) -> Facts {
        let mut facts = self.surroundings();
        for item in items {
            let json = as_stored(item.text);
            let object = Object::read(item.shape, &json, &item.namespace);
            let revision = Revision::new(object.metadata.uid(), object.metadata.resource_version());
            facts.index.store(policy.whole_claimant(&object, &facts.classes, item.created).into(), revision);
        }
        facts
    }

    /// With the holds that are in force now.
    pub fn facts_with_holds(&self, policy: &Policy) -> Facts {
        let mut facts = self.facts(&self.oldest_first(), policy);
        let terms = Terms { seconds: self.holds.seconds, ..policy.terms_of_holds(Timestamp::now()) };
        facts.add_holds(&self.holds.holds, terms);
        facts
    }
}

/// With no limit on its size: an object that is too large to judge still holds its hosts.
pub fn as_stored(text: &str) -> Json<'_> {
    Json::parse_within(text, Budget::STORED).unwrap_or_default()
}
