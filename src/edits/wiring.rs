//! A spec as an auditor reads it: where requests go, under which certificates, and through which proxy.

use std::fmt::Write;

use compact_str::{CompactString, format_compact};

use crate::json::Json;
use crate::kinds::ingress::{Backend, Ingress};
use crate::kinds::{Object, Target, gateway};
use crate::model::{Port, bounded};
use crate::text::digest;

#[derive(Default)]
pub struct Wiring {
    /// Sorted by name, and no name is there twice.
    pub routes: Vec<Wire>,
    pub secrets: String,
    pub class: String,
    pub parents: String,
    /// All else: each field's name, with a digest of each value that it has. Sorted.
    pub fields: Vec<(CompactString, u64)>,
}

/// One route, with its backends.
pub struct Wire {
    /// The part of its name that says which hosts it is on.
    pub hosts: CompactString,
    pub paths: CompactString,
    pub backends: String,
}

impl Wire {
    pub fn name(&self) -> (&str, &str) {
        (&self.hosts, &self.paths)
    }
}

impl Wiring {
    pub fn of(object: &Object) -> Wiring {
        let mut wiring = Wiring::default();
        match &object.ingress {
            Some(ingress) => wiring.add_ingress(ingress),
            None if !object.kind.is_route => wiring.add_own_backends(object),
            None if object.kind.group == gateway::GROUP => wiring.add_gateway_rules(object.spec),
            None => wiring.add_traefik_routes(object.spec),
        }
        wiring.routes.sort_by(|a, b| a.name().cmp(&b.name()));
        wiring.routes.dedup_by(|next, first| {
            let is_repeat = next.name() == first.name();
            if is_repeat {
                next_item(&mut first.backends).push_str(&next.backends);
            }
            is_repeat
        });
        wiring.add_the_rest(object.spec);
        wiring
    }

    fn add(&mut self, hosts: &str, paths: CompactString, backends: String) {
        self.routes.push(Wire { hosts: bounded(hosts), paths, backends });
    }

    fn add_ingress(&mut self, ingress: &Ingress) {
        if let Some(backend) = ingress.default_backend() {
            self.add("", "(default backend)".into(), ingress_backend(backend));
        }
        for rule in &ingress.rules {
            if rule.paths.is_empty() {
                self.add(rule.host, "".into(), String::new());
            }
            for path in &rule.paths {
                self.add(rule.host, typed(path.path, path.path_type), ingress_backend(path.backend));
            }
        }
    }

    fn add_gateway_rules(&mut self, spec: &Json) {
        let hosts = bounded(&spec.get("hostnames").items().iter().map(Json::text).collect::<Vec<_>>().join(","));
        let rules = spec.get("rules").items();
        for rule in if rules.is_empty() { &[Json::Null] } else { rules } {
            let paths = rule.get("matches").items().iter().map(|one| one.get("path")).filter(|path| path.is_object());
            let paths: Vec<_> = paths.map(|path| typed(path.get("value").text(), path.get("type").as_str())).collect();
            let (hosts, backends) = (hosts.clone(), references(rule.get("backendRefs")));
            self.routes.push(Wire { hosts, paths: paths.join(",").into(), backends });
        }
    }

    fn add_traefik_routes(&mut self, spec: &Json) {
        for route in spec.get("routes").items() {
            self.add(route.get("match").text(), "".into(), references(route.get("services")));
        }
    }

    /// Such as those of a TraefikService.
    fn add_own_backends(&mut self, object: &Object) {
        let mut backends = String::new();
        object.each_reference(|_, reference| {
            if reference.target == Target::Backend {
                write_reference(&mut backends, reference.json);
            }
        });
        if !backends.is_empty() {
            self.add("", "(backends)".into(), backends);
        }
    }

    fn add_the_rest(&mut self, spec: &Json) {
        // A value counts with the route or listener that it is on, so that a filter cannot move unnoticed.
        let mut place = [&Json::Null; 3];
        spec.walk("spec", &mut |trail, json| {
            if trail.owner_key() == "spec" {
                place = ["match", "matches", "name"].map(|key| json.get(key));
            }
            match (trail.owner_key(), trail.key) {
                ("spec", "rules" | "routes" | "tls" | "listeners")
                | ("rules", "http" | "matches" | "backendRefs")
                | ("routes", "services")
                | ("listeners", "tls") => return true,
                // The routes show these.
                ("spec", "hostnames" | "defaultBackend" | "backend")
                | ("rules", "host")
                | ("http", "paths")
                | ("matches", "path")
                | ("routes", "match" | "kind")
                | ("backendRefs" | "services", "group" | "kind" | "namespace" | "name" | "port" | "weight") => {}
                ("tls", "secretName" | "certificateRefs") => write_reference(&mut self.secrets, json),
                ("spec", "ingressClassName" | "gatewayClassName") => self.class = json.text().into(),
                ("spec", "parentRef" | "parentRefs") => write_reference(&mut self.parents, json),
                (owner, key) => self.fields.push(([owner, ".", key].into_iter().collect(), digest((place, json)))),
            }
            false
        });
        self.fields.sort_unstable();
    }
}

/// A prefix, which is the usual type, goes without saying.
fn typed(path: &str, path_type: Option<&str>) -> CompactString {
    match path_type {
        None | Some("Prefix" | "PathPrefix") => path.into(),
        Some(other) => format_compact!("{path} ({other})"),
    }
}

fn ingress_backend(backend: Backend) -> String {
    let mut text = String::new();
    if let Some(resource) = backend.resource() {
        write_reference(&mut text, resource);
    }
    text.push_str(backend.service().unwrap_or_default());
    backend.ports().for_each(|port| text.extend([":", &port.text()]));
    text
}

fn references(list: &Json) -> String {
    let mut text = String::new();
    list.items().iter().for_each(|reference| write_reference(&mut text, reference));
    text
}

/// As `Kind namespace/name#section:port (weight 2)`, without what is absent or usual.
fn write_reference(list: &mut String, reference: &Json) {
    let (text, part) = (next_item(list), |key| reference.get(key).as_word());
    if let Some(kind) = part("kind").filter(|kind| !matches!(*kind, "Service" | "Secret" | "Gateway")) {
        text.extend([kind, " "]);
    }
    if let Some(namespace) = part("namespace") {
        text.extend([namespace, "/"]);
    }
    text.push_str(part("name").unwrap_or(reference.text()));
    if let Some(section) = part("sectionName") {
        text.extend(["#", section]);
    }
    if let Some(port) = Port::of(reference.get("port")) {
        text.extend([":", &port.text()]);
    }
    if let Some(weight) = reference.get("weight").as_i64().filter(|weight| *weight != 1) {
        let _ = write!(text, " (weight {weight})");
    }
}

fn next_item(list: &mut String) -> &mut String {
    if !list.is_empty() {
        list.push_str(", ");
    }
    list
}
