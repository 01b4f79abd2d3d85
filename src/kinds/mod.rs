//! The kinds that are judged. A new one is a folder and a line in [`KINDS`]: the watches, admission, `check`, `scan`
//! and the chart all follow from that table.
//!
//! Reading never fails. A value of the wrong type counts as absent, and is for a schema to refuse.

mod acme;
pub mod cert_manager;
pub mod external_dns;
pub mod gateway;
pub mod ingress;
pub mod istio;
mod list;
mod references;
pub mod traefik;

use std::fmt;

use crate::json::Json;
use crate::model::{Metadata, Part, Place, Reading, names};
use ingress::{Ingress, Version};

pub use list::{Families, KindList};
pub use references::{Reference, Target};

pub static KINDS: &[&Kind] = &[
    &ingress::INGRESS,
    &gateway::HTTP_ROUTE,
    &gateway::GRPC_ROUTE,
    &gateway::TLS_ROUTE,
    &gateway::GATEWAY,
    &gateway::LISTENER_SET,
    &traefik::INGRESS_ROUTE,
    &traefik::INGRESS_ROUTE_TCP,
    &traefik::TLS_OPTION,
    &traefik::TLS_STORE,
    &traefik::MIDDLEWARE,
    &traefik::MIDDLEWARE_TCP,
    &traefik::TRAEFIK_SERVICE,
    &traefik::SERVERS_TRANSPORT,
    &traefik::SERVERS_TRANSPORT_TCP,
    &external_dns::SERVICE,
    &external_dns::DNS_ENDPOINT,
    &cert_manager::CERTIFICATE,
    &cert_manager::CERTIFICATE_REQUEST,
    &istio::VIRTUAL_SERVICE,
    &istio::GATEWAY,
];

pub type Parts<'a> = Vec<(Part<'a>, Place<'a>)>;

pub struct Kind {
    /// Its `kind`, and where an earlier one has the same, a dot and its group.
    pub name: &'static str,
    /// Its word in the policy's `kinds`.
    pub family: &'static str,
    pub group: &'static str,
    /// A watch takes the first that the cluster serves.
    pub versions: &'static [&'static str],
    /// Its name in URLs and in RBAC.
    pub resource: &'static str,
    /// It sends requests to backends, so DNS records are made for it.
    pub is_route: bool,
    pub judged: Judged,
    /// If there are any, an object with none of them is neither judged nor kept.
    pub annotations: &'static [&'static str],
    /// Writes down what the object claims, whoever serves it.
    pub read: for<'a> fn(&Object<'a>, &mut Reading<'a>),
    /// Lists the values that rules judge one at a time.
    pub parts: for<'a> fn(&Object<'a>, &mut Parts<'a>),
}

/// How much of a kind is judged.
#[derive(Clone, Copy, PartialEq)]
pub enum Judged {
    /// It configures a proxy, whose ways are known.
    Whole,
    /// Only its names, which it holds.
    Claims,
    /// Only its names, none of which it holds. So it is not watched.
    Names,
}

impl Kind {
    /// What most kinds have beside their names.
    const PLAIN: Kind = Kind {
        name: "",
        family: "",
        group: "",
        versions: &[],
        resource: "",
        is_route: false,
        judged: Judged::Whole,
        annotations: &[],
        read: |_, _| {},
        parts: |_, _| {},
    };

    pub fn named(name: &str) -> Option<&'static Kind> {
        KINDS.iter().copied().find(|kind| kind.name == name)
    }

    /// As a manifest has it.
    pub fn written_name(&self) -> &'static str {
        names::first_label(self.name)
    }

    pub fn api_version(&self, version: &str) -> String {
        if self.group.is_empty() { version.into() } else { format!("{}/{version}", self.group) }
    }

    /// `namespace` is empty for all of them.
    pub fn url(&self, version: &str, namespace: &str) -> String {
        let (root, api_version) = (if self.group.is_empty() { "api" } else { "apis" }, self.api_version(version));
        match namespace {
            "" => format!("/{root}/{api_version}/{}", self.resource),
            _ => format!("/{root}/{api_version}/namespaces/{namespace}/{}", self.resource),
        }
    }

    pub fn is_watched(&self) -> bool {
        self.judged != Judged::Names
    }

    /// The platform lists tenants' names in such objects of its own, where they mean no claim.
    pub fn serves_tenants_in_the_platform(&self) -> bool {
        self.judged != Judged::Whole && !self.is_route
    }

    pub fn concerns(&self, object: &Json) -> bool {
        self.annotations.is_empty() || self.annotations.iter().any(|key| Metadata::of(object).annotation(key).is_some())
    }

    pub fn is_ingress(&self) -> bool {
        *self == ingress::INGRESS
    }
}

impl PartialEq for Kind {
    fn eq(&self, other: &Kind) -> bool {
        std::ptr::eq(self, other)
    }
}

impl fmt::Debug for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// A kind, with what is needed to read an object of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Type {
    pub kind: &'static Kind,
    /// Only Ingress differs between its versions in the fields that are read.
    pub ingress_version: Option<Version>,
}

impl Type {
    pub fn of(group: &str, version: &str, kind: &str) -> Option<Type> {
        if kind == ingress::INGRESS.name {
            return Version::of(group, version).map(Type::ingress);
        }
        let kind = KINDS.iter().find(|known| known.group == group && known.written_name() == kind)?;
        // An `apiVersion` with no slash may also be a group whose version was forgotten.
        (!group.is_empty() || kind.versions.contains(&version)).then_some(Type { kind, ingress_version: None })
    }

    /// By the object's own `apiVersion` and `kind`.
    pub fn written_in(object: &Json) -> Option<Type> {
        let api_version = object.get("apiVersion").text();
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        Type::of(group, version, object.get("kind").text())
    }

    pub fn ingress(version: Version) -> Type {
        Type { kind: &ingress::INGRESS, ingress_version: Some(version) }
    }

    /// As a watch or a list returns it.
    pub fn listed(kind: &'static Kind) -> Type {
        Type { kind, ingress_version: kind.is_ingress().then_some(Version::V1) }
    }
}

pub struct Object<'a> {
    pub kind: &'static Kind,
    pub json: &'a Json<'a>,
    /// A manifest may leave its own out.
    pub namespace: &'a str,
    pub metadata: Metadata<'a>,
    pub spec: &'a Json<'a>,
    /// Its fields, if it is an Ingress.
    pub ingress: Option<Ingress<'a>>,
}

impl<'a> Object<'a> {
    pub fn read(of: Type, json: &'a Json<'a>, namespace: &'a str) -> Self {
        let ingress = of.ingress_version.map(|version| Ingress::read(json, version));
        Object { kind: of.kind, json, namespace, metadata: Metadata::of(json), spec: json.get("spec"), ingress }
    }

    pub fn parts(&self) -> Parts<'a> {
        let mut parts = Vec::new();
        (self.kind.parts)(self, &mut parts);
        parts
    }

    /// Whether the two differ only in what no controller reads, such as finalizers and status.
    pub fn configures_the_same_as(&self, other: &Object) -> bool {
        self.metadata.has_the_labels_and_annotations_of(other.metadata) && self.spec == other.spec
    }
}

/// The items of the list `key`, with their indexes.
pub fn each<'a>(json: &'a Json<'a>, key: &str) -> impl Iterator<Item = (usize, &'a Json<'a>)> + use<'a> {
    json.get(key).items().iter().enumerate()
}

/// See [`Part::Backend`].
fn service_in<'a>(backend: &'a Json<'a>) -> Option<&'a str> {
    let is_service = backend.get("group").text().is_empty() && matches!(backend.get("kind").text(), "" | "Service");
    is_service.then(|| backend.get("namespace").text())
}
