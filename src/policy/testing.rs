//! Lets a test describe an Ingress by how it differs from a good one.

use std::path::Path;

use serde_json::json;

use super::{Caller, Decision, Origin, Policy, PolicyError, Sources, Subject};
use crate::hosts::{Facts, Holder};
use crate::ingress::{Ingress, Version};
use crate::json::{Field, Json};
use crate::yaml;

/// `web` on `blog.example.com`, changed by lines of `field: value`. A null value removes the field.
pub fn changed(changes: &str) -> Json<'static> {
    let backend = json!({"service": {"name": "web", "port": {"number": 80}}});
    let mut ingress = Json::from(&json!({
        "apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": {"name": "web"},
        "spec": {
            "ingressClassName": "nginx",
            "tls": [{"hosts": ["blog.example.com"], "secretName": "web-tls"}],
            "rules": [{"host": "blog.example.com", "http": {"paths": [{"path": "/", "pathType": "Prefix", "backend": backend}]}}],
        },
    }));
    let changes = yaml::documents(changes).next().map(|document| document.unwrap().value).unwrap_or_default();
    for (path, value) in changes.members() {
        let field = parse_field(path);
        // A list grows by a copy of its first item.
        for len in 1..=field.steps().len() {
            let (list, item) = (field.prefix(len - 1), field.prefix(len));
            if let (Json::Array(items), true) = (ingress.at(&list), ingress.at(&item).is_null()) {
                let grown = items.iter().chain(items.first()).cloned().collect();
                ingress.set(&list, Json::Array(grown));
            }
        }
        if value.is_null() { ingress.remove(&field) } else { ingress.set(&field, value.clone()) }
    }
    ingress
}

fn parse_field(path: &str) -> Field {
    path.split(['[', ']']).enumerate().fold(Field::default(), |field, (position, part)| {
        match (position % 2, part.parse()) {
            (1, Ok(index)) => field.index(index),
            (1, _) => field.member(part),
            _ => part.split('.').filter(|name| !name.is_empty()).fold(field, Field::member),
        }
    })
}

pub fn policy(text: &str) -> Result<Policy, PolicyError> {
    Policy::parse(text, Path::new("policy.yaml"), &Sources::default())
}

/// A policy, a cluster, and someone who writes to it.
pub struct Scene {
    pub policy: Policy,
    pub facts: Facts,
    pub namespace: &'static str,
    pub user: &'static str,
    pub now: jiff::Timestamp,
}

impl Scene {
    pub fn new(text: &str) -> Scene {
        let now = "2030-01-01T00:00:00Z".parse().unwrap();
        Scene { policy: policy(text).unwrap(), facts: Facts::default(), namespace: "blog", user: "dev", now }
    }

    /// Stores an Ingress with no TLS, younger than those before it.
    pub fn store(&mut self, namespace: &str, name: &str, changes: &str) {
        let json = changed(&format!("metadata.name: {name}\nspec.tls: null\n{changes}"));
        let age = self.facts.index.ingress_count() as i64;
        self.facts.index.insert(Holder::of(&Ingress::read(&json, Version::V1), namespace, age));
    }

    pub fn subject<'a>(&'a self, object: &'a Json<'a>, old: Option<&'a Json<'a>>) -> Subject<'a> {
        let version = Version::parse(object.get("apiVersion").text()).unwrap();
        let caller = Some(Caller { user: self.user, groups: &["devs"] });
        Subject { version, sent_as: version, object, old, namespace: self.namespace, caller, origin: Origin::Manifest }
    }

    pub fn create(&self, changes: &str) -> Decision {
        self.policy.decide(&self.subject(&changed(changes), None), &self.facts, self.now)
    }

    /// The new object is the old one with `changes` on top.
    pub fn update(&self, old: &str, changes: &str) -> Decision {
        let (new, old) = (changed(&format!("{old}\n{changes}")), changed(old));
        self.policy.decide(&self.subject(&new, Some(&old)), &self.facts, self.now)
    }

    pub fn defaulted(&self, object: &Json, old: Option<&Json>) -> Json<'static> {
        let defaulted = self.policy.with_defaults(&self.subject(object, old), &self.facts, self.now);
        Json::from(&defaulted.as_ref().unwrap_or(object).to_value())
    }
}

impl Decision {
    /// `rule:mode` for each finding.
    pub fn summary(&self) -> String {
        let findings = self.findings.iter().map(|finding| format!("{}:{}", finding.rule, finding.mode.as_str()));
        findings.collect::<Vec<_>>().join(" ")
    }
}
