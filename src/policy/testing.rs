//! Lets a test describe an Ingress by how it differs from a good one.

use std::path::Path;

use serde_json::json;

use super::{Caller, Decision, Origin, Policy, PolicyError, Sources, Subject};
use crate::hosts::Facts;
use crate::json::{Field, Json};
use crate::kinds::{Object, Type};
use crate::yaml;

/// `web` on `blog.example.com`, changed by lines of `field: value`. A null value removes the field. With
/// a `kind`, it is a like route.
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
    let (api_version, spec) = match changes.get("kind").text() {
        "" => (ingress.get("apiVersion").to_value(), ingress.get("spec").to_value()),
        "IngressRoute" | "IngressRouteTCP" => (
            json!("traefik.io/v1alpha1"),
            json!({"routes": [{"match": "Host(`blog.example.com`)", "services": [{"name": "web", "port": 80}]}]}),
        ),
        _ => (
            json!("gateway.networking.k8s.io/v1"),
            json!({
                "parentRefs": [{"name": "edge", "namespace": "infra"}], "hostnames": ["blog.example.com"],
                "rules": [{"backendRefs": [{"name": "web", "port": 80}]}],
            }),
        ),
    };
    ingress.set(&Field::new("apiVersion"), Json::from(&api_version));
    ingress.set(&Field::new("spec"), Json::from(&spec));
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
        Scene { policy: policy(text).unwrap(), facts: Default::default(), namespace: "blog", user: "dev", now }
    }

    /// Stores an Ingress with no TLS, younger than those before it.
    pub fn store(&mut self, namespace: &str, name: &str, changes: &str) {
        let json = changed(&format!("metadata.name: {name}\nspec.tls: null\n{changes}"));
        let (facts, object) = (&mut self.facts, Object::read(Type::written_in(&json).unwrap(), &json, namespace));
        let age = facts.index.object_count() as i64;
        facts.index.insert(self.policy.claimant(&object, &facts.classes, age));
    }

    pub fn store_namespace(&mut self, metadata: &str) {
        let namespace = yaml::documents(&format!("metadata: {metadata}")).next().unwrap().unwrap().value;
        self.facts.namespaces.store(&namespace);
    }

    /// Stores an IngressClass.
    pub fn with_class(mut self, name: &str, controller: &str, is_default: bool) -> Scene {
        let annotations = json!({"ingressclass.kubernetes.io/is-default-class": is_default.to_string()});
        let class = json!({"metadata": {"name": name, "annotations": annotations}, "spec": {"controller": controller}});
        std::sync::Arc::make_mut(&mut self.facts.classes).store(&Json::from(&class));
        self
    }

    /// Each host in conflict, with its namespaces.
    pub fn conflicts(&self) -> Vec<String> {
        let conflicts = self.policy.view(&self.facts).stored_conflicts();
        conflicts.iter().map(|conflict| format!("{} {}", conflict.host, conflict.namespaces.join(" "))).collect()
    }

    pub fn subject<'a>(&'a self, object: &'a Json<'a>, old: &'a Option<&'a Json<'a>>) -> Subject<'a> {
        let shape = Type::written_in(object).unwrap();
        let caller = Some(Caller { user: self.user, groups: &["devs"] });
        Subject { shape, sent_as: shape, object, old, namespace: self.namespace, caller, origin: Origin::Manifest }
    }

    pub fn create(&self, changes: &str) -> Decision {
        self.decide(&changed(changes), None)
    }

    /// The new object is the old one with `changes` on top.
    pub fn update(&self, old: &str, changes: &str) -> Decision {
        let (new, old) = (changed(&format!("{old}\n{changes}")), changed(old));
        self.decide(&new, Some(&old))
    }

    pub fn decide(&self, object: &Json, old: Option<&Json>) -> Decision {
        self.policy.decide(&self.subject(object, &old), &self.policy.view(&self.facts), self.now)
    }

    /// What the write, if it is admitted, asks of the ledger.
    pub fn request(&self, object: &Json, old: Option<&Json>) -> Option<crate::hosts::ledger::Request> {
        self.policy.request(&self.subject(object, &old), &self.decide(object, old), &self.facts, false)
    }

    pub fn defaulted(&self, object: &Json, old: Option<&Json>) -> Json<'static> {
        let defaulted = self.policy.with_defaults(&self.subject(object, &old), &self.facts, self.now);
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
