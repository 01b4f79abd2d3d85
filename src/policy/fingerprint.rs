//! What stands for one finding in an override's `accept`. Policies store these, so what goes into one never changes.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::{Value, json};

use super::{Finding, LIMITS};
use crate::json::{Field, Json, Step};
use crate::kinds::Object;
use crate::model::{Claim, Claimant, Classes, LAST_APPLIED, Serving};
use crate::rules::{About, Group};
use crate::{text, work};

/// What an API server fills in where a route leaves it out. A manifest must give the fingerprint of its stored object.
const DEFAULTS: [(&str, &[&str]); 3] = [
    ("group", &["", "gateway.networking.k8s.io"]),
    ("kind", &["Gateway", "Secret", "Service"]),
    ("type", &["Exact", "PathPrefix"]),
];
const CLASS_DIGITS: usize = 8;
/// The work of one value.
const VALUE: usize = 200;

/// For the findings of one object.
pub struct Fingerprints<'a> {
    object: &'a Object<'a>,
    claimant: &'a Claimant,
    /// Many findings can be at one field, whose value may be large.
    values: HashMap<Field, String>,
    hosts: Option<String>,
}

impl<'a> Fingerprints<'a> {
    pub fn new(object: &'a Object<'a>, claimant: &'a Claimant) -> Self {
        Fingerprints { object, claimant, values: HashMap::new(), hosts: None }
    }

    /// `None` where to accept it would let others pass unseen.
    pub fn of(&mut self, finding: &Finding) -> Option<String> {
        if finding.is_one_of_too_many || finding.rule == LIMITS {
            return None;
        }
        let (about, claimant) = (About::of(&finding.rule).unwrap_or(&About::PLAIN), self.claimant);
        let offence = match finding.host.as_deref().and_then(|host| claimant.claim(host)) {
            // Where a conflict shows depends on who came first, so it stands for all that the object has on the host.
            Some(claim) if about.reads_the_index => stake_in(claim),
            _ => json!([path_of(&finding.field), finding.host, self.value_at(&finding.field)]),
        };
        // As on an update, what is unsafe is a new offence on another host.
        let hosts = (about.group == Group::Safety).then(|| self.hosts());
        let object = [self.object.kind.name, self.object.namespace, self.object.metadata.name_or_prefix()];
        Some(hash(&json!([object, finding.rule, offence, hosts])) + &self.class())
    }

    /// With the default class, that is also the one that it had before the cluster gave it that class.
    pub fn forms_of(&mut self, finding: &Finding, classes: &Classes) -> Vec<String> {
        let Some(whole) = self.of(finding) else { return Vec::new() };
        let named = self.object.ingress.as_ref().and_then(|ingress| ingress.classes());
        let has_default = named.is_some_and(|both| classes.defaults().any(|class| both == [class; 2]));
        has_default.then(|| whole[..whole.len() - CLASS_DIGITS].to_owned()).into_iter().chain([whole]).collect()
    }

    /// It comes last, so that a manifest that leaves its class to the cluster gives the start of the fingerprint.
    fn class(&self) -> String {
        let classes = match &self.object.ingress {
            Some(ingress) => ingress.classes(),
            None => Some([&*self.claimant.class; 2]).filter(|_| !self.claimant.class.is_empty()),
        };
        classes.map(|classes| hash(&json!(classes))[..CLASS_DIGITS].to_owned()).unwrap_or_default()
    }

    fn value_at(&mut self, field: &Field) -> String {
        let object = self.object.json;
        let digest = || {
            let metadata = |key| essence(object.get("metadata").get(key));
            work::weigh(object.at(field).value_count() * VALUE);
            // The rest of the metadata, and the status, change with each restore.
            hash(&match field.pointer().as_str() {
                "" => json!([metadata("labels"), metadata("annotations"), essence(object.get("spec"))]),
                "/metadata" => json!([metadata("labels"), metadata("annotations")]),
                _ => essence(object.at(field)),
            })
        };
        self.values.entry(field.clone()).or_insert_with(digest).clone()
    }

    fn hosts(&mut self) -> String {
        let sorted = || {
            let mut hosts: Vec<&str> = self.claimant.claims.iter().map(|claim| &*claim.host).collect();
            hosts.sort_unstable();
            hash(&json!(hosts))
        };
        self.hosts.get_or_insert_with(sorted).clone()
    }
}

fn stake_in(claim: &Claim) -> Value {
    work::weigh(claim.routes.len() * VALUE);
    let Serving { reach, outranks_all, makes_regexes, presences } = &claim.serving;
    let threat = presences.iter().filter_map(|presence| presence.threat).max();
    let tls = presences.iter().filter(|presence| presence.is_plain || !presence.tls_options.is_default());
    let tls: BTreeSet<_> = tls.map(|presence| (presence.tls_options, presence.is_plain)).collect();
    let routes: Vec<_> = claim.routes.iter().collect();
    json!([claim.host, routes, claim.whole, reach, outranks_all, makes_regexes, threat, tls])
}

/// Without places in lists, which may be put in another order.
fn path_of(field: &Field) -> Vec<&str> {
    let names = field.steps().iter().filter_map(|step| match step {
        Step::Name(name) | Step::Key(name) => Some(&**name),
        Step::Index(_) => None,
    });
    names.collect()
}

/// With its keys in order, and without what is empty or is not its author's.
fn essence(json: &Json) -> Value {
    let is_filled_in = |key: &str, value: &Value| {
        let is_default = |(known, values): &(&str, &[&str])| *known == key && values.iter().any(|one| value == one);
        key == LAST_APPLIED || (key == "weight" && value == 1) || DEFAULTS.iter().any(is_default)
    };
    match json {
        Json::Array(items) => items.iter().map(essence).collect(),
        Json::Object(members) => {
            let mut kept: BTreeMap<&str, Value> = members.iter().map(|(key, value)| (&**key, essence(value))).collect();
            kept.retain(|key, value| !value.is_null() && !is_filled_in(key, value));
            if kept.is_empty() { Value::Null } else { json!(kept) }
        }
        other => other.to_value(),
    }
}

/// Long enough that no tenant can prepare two offences with the same.
fn hash(value: &Value) -> String {
    format!("{:032x}", u128::from_be_bytes(text::sha256_start(value.to_string().as_bytes())))
}
