//! What a route or a ListenerSet is attached to.

use std::fmt::Write;

use super::GROUP;
use crate::json::Json;
use crate::kinds::Object;
use crate::text;

/// With the defaults that the CRD would fill in, so that a manifest equals its stored form.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Parent<'a> {
    group: &'a str,
    kind: &'a str,
    namespace: &'a str,
    name: &'a str,
    section: &'a str,
    port: Option<i64>,
}

impl<'a> Parent<'a> {
    /// Stands for whichever Gateways take routes by default. They are in no namespace that is known.
    const DEFAULT_GATEWAYS: Self =
        Parent { group: GROUP, kind: "Gateway", namespace: "", name: "", section: "", port: None };

    fn read(json: &'a Json<'a>, own_namespace: &'a str) -> Self {
        Parent {
            group: json.get("group").as_str().unwrap_or(GROUP),
            kind: json.get("kind").as_str().unwrap_or("Gateway"),
            namespace: json.get("namespace").as_word().unwrap_or(own_namespace),
            name: json.get("name").text(),
            section: json.get("sectionName").text(),
            port: json.get("port").as_i64(),
        }
    }

    fn is_service(&self) -> bool {
        matches!(self.group, "" | "core") && self.kind == "Service"
    }
}

pub struct Parents<'a> {
    /// Sorted. Services are left out: through one, a route gets no request from outside.
    pub gateways: Vec<Parent<'a>>,
    /// All its parents are Services.
    pub is_mesh: bool,
    pub is_foreign: bool,
}

impl<'a> Parents<'a> {
    pub fn of(object: &Object<'a>) -> Self {
        let single = Some(object.spec.get("parentRef")).filter(|json| json.is_object());
        let written = object.spec.get("parentRefs").items().iter().chain(single);
        let mut gateways: Vec<Parent> = written.map(|json| Parent::read(json, object.namespace)).collect();
        let has_parents = !gateways.is_empty();
        gateways.retain(|parent| !parent.is_service());
        if !matches!(object.spec.get("useDefaultGateways").text(), "" | "None") {
            gateways.push(Parent::DEFAULT_GATEWAYS);
        }
        gateways.sort_unstable();
        Parents {
            is_mesh: has_parents && gateways.is_empty(),
            is_foreign: gateways.iter().any(|parent| parent.namespace != object.namespace),
            gateways,
        }
    }

    /// Changes when the parents do.
    pub fn class(&self) -> String {
        let mut all = String::with_capacity(96);
        for Parent { group, kind, namespace, name, section, port } in &self.gateways {
            all.extend([group, "/", kind, "/", namespace, "/", name, "/", section, "/"]);
            let _ = write!(all, "{} ", port.unwrap_or(0));
        }
        text::sha256_prefix(all.as_bytes())
    }
}
