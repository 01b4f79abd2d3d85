//! Gateway API. An object claims the names that are written in it, so no edit of another object moves a claim.

mod listeners;
mod parents;
mod parts;
mod routes;

use super::Kind;

pub use listeners::admits_others;
pub use routes::{path_type, routes_one_challenge};

pub const GROUP: &str = "gateway.networking.k8s.io";

const ROUTE: Kind = Kind {
    family: "gateway-api",
    group: GROUP,
    is_route: true,
    read: routes::read,
    parts: parts::of_route,
    ..Kind::PLAIN
};

pub static HTTP_ROUTE: Kind = Kind { name: "HTTPRoute", versions: &["v1", "v1beta1"], resource: "httproutes", ..ROUTE };

pub static GRPC_ROUTE: Kind =
    Kind { name: "GRPCRoute", versions: &["v1", "v1alpha2"], resource: "grpcroutes", ..ROUTE };

pub static TLS_ROUTE: Kind =
    Kind { name: "TLSRoute", versions: &["v1", "v1alpha3", "v1alpha2"], resource: "tlsroutes", ..ROUTE };

pub static GATEWAY: Kind = Kind {
    name: "Gateway",
    versions: &["v1", "v1beta1"],
    resource: "gateways",
    is_route: false,
    read: listeners::read,
    parts: parts::of_gateway,
    ..ROUTE
};

pub static LISTENER_SET: Kind = Kind {
    name: "ListenerSet",
    versions: &["v1"],
    resource: "listenersets",
    is_route: false,
    read: listeners::read,
    parts: parts::of_listeners,
    ..ROUTE
};
