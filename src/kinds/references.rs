//! What an object of any kind refers to by name. The kinds use the same keys for the same things, at whatever depth.

use super::Object;
use crate::json::{Json, Trail};

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Backend,
    /// A middleware, or a filter's own object.
    Filter,
    Parent,
    /// A certificate, a TLS option, a transport, or a Gateway's parameters.
    Setting,
}

pub struct Reference<'a> {
    pub target: Target,
    /// The object's own, unless another is written.
    pub namespace: &'a str,
    pub name: &'a str,
    /// As written: an object, or for a plain name, a string.
    pub json: &'a Json<'a>,
}

impl<'a> Reference<'a> {
    /// The API group and the kind. Each is empty where none is written.
    pub fn group_and_kind(&self) -> (&'a str, &'a str) {
        let group = self.json.get("group").as_word().or(self.json.get("apiGroup").as_word());
        (group.unwrap_or_default(), self.json.get("kind").text())
    }

    pub fn is_service(&self) -> bool {
        matches!(self.group_and_kind(), ("" | "core", "" | "Service"))
    }
}

/// Keys under which users write their own words, which refer to nothing.
const FREE_TEXT: [&str; 6] =
    ["plugin", "annotations", "labels", "matchLabels", "customRequestHeaders", "customResponseHeaders"];

impl<'a> Object<'a> {
    pub fn each_reference(&self, mut visit: impl FnMut(&Trail, Reference<'a>)) {
        self.spec.walk("spec", &mut |trail, json| {
            if let Some(name) = json.as_str().or_else(|| json.get("name").as_str())
                && let Some(target) = target_of(trail.key, json)
            {
                let namespace = json.get("namespace").as_word().unwrap_or(self.namespace);
                visit(trail, Reference { target, namespace, name, json });
            }
            json.is_object() && !FREE_TEXT.contains(&trail.key)
        });
    }
}

fn target_of(key: &str, json: &Json) -> Option<Target> {
    if !json.is_object() {
        return match key {
            "serviceName" => Some(Target::Backend),
            "secretName" | "serversTransport" => Some(Target::Setting),
            _ => None,
        };
    }
    match key {
        "backendRef" | "backendRefs" | "service" | "services" | "resource" => Some(Target::Backend),
        "fallback" | "mirroring" | "mirrors" => Some(Target::Backend),
        "middlewares" | "extensionRef" => Some(Target::Filter),
        "parentRef" | "parentRefs" => Some(Target::Parent),
        "options" => Some(Target::Setting),
        // Traefik does not read a route's store.
        "store" => None,
        // Also whatever a later version adds.
        _ if key.ends_with("Ref") || key.ends_with("Refs") || !json.get("namespace").is_null() => Some(Target::Setting),
        _ => None,
    }
}
