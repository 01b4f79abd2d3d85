//! Traefik's own kinds.

pub mod plain;
mod routes;
pub mod rule;
mod tokens;

use super::{Kind, Object, Parts, each};
use crate::model::{Exposure, Part, Place, Reading, Unbound};

pub static INGRESS_ROUTE: Kind = Kind { name: "IngressRoute", resource: "ingressroutes", ..ROUTE };

pub static INGRESS_ROUTE_TCP: Kind = Kind { name: "IngressRouteTCP", resource: "ingressroutetcps", ..ROUTE };

pub static TLS_OPTION: Kind = Kind { name: "TLSOption", resource: "tlsoptions", ..SETTINGS };

pub static TLS_STORE: Kind = Kind { name: "TLSStore", resource: "tlsstores", parts: certificates, ..SETTINGS };

pub static MIDDLEWARE: Kind = Kind { name: "Middleware", resource: "middlewares", ..PART };

pub static MIDDLEWARE_TCP: Kind = Kind { name: "MiddlewareTCP", resource: "middlewaretcps", ..PART };

pub static TRAEFIK_SERVICE: Kind = Kind { name: "TraefikService", resource: "traefikservices", ..PART };

pub static SERVERS_TRANSPORT: Kind = Kind { name: "ServersTransport", resource: "serverstransports", ..PART };

pub static SERVERS_TRANSPORT_TCP: Kind = Kind { name: "ServersTransportTCP", resource: "serverstransporttcps", ..PART };

pub const GROUP: &str = "traefik.io";

const ROUTE: Kind = Kind {
    family: "traefik",
    group: GROUP,
    versions: &["v1alpha1"],
    is_route: true,
    read: routes::read,
    parts: routes::parts,
    ..Kind::PLAIN
};

const SETTINGS: Kind = Kind { is_route: false, read: read_settings, parts: |_, _| {}, ..ROUTE };

/// What routes refer to. It claims no host.
const PART: Kind = Kind { family: "traefik-parts", read: |_, _| {}, ..SETTINGS };

fn read_settings<'a>(object: &Object<'a>, reading: &mut Reading<'a>) {
    if object.metadata.name() == "default" {
        reading.unbound.push(Unbound {
            place: Place::at("metadata.name", []),
            exposure: Exposure::Fallback,
            message: format!("a {} named default applies to every namespace's hosts", object.kind.name).into(),
            help: "Give it another name, and refer to it from your own routes.",
            identity: Some(0),
        });
    }
}

fn certificates<'a>(object: &Object<'a>, parts: &mut Parts<'a>) {
    for (index, certificate) in each(object.spec, "certificates") {
        let part = Part::Certificate { namespace: "", secret: certificate.get("secretName").text() };
        parts.push((part, Place::at("spec.certificates[].secretName", [index])));
    }
}
