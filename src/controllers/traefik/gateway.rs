//! Traefik's provider for Gateway API. It gives each route a priority, in which the path counts for most.

use super::{PROGRAM, rules};
use crate::controllers::Served;
use crate::json::Json;
use crate::kinds::gateway::{GRPC_ROUTE, HTTP_ROUTE, TLS_ROUTE, path_type};
use crate::kinds::{Object, each, traefik};
use crate::model::{Place, Port, Presence, Proxy, Rank, Reading, Routed, names};

pub fn serves<'a>(served: &Served<'a>, proxy: Proxy, reading: &mut Reading<'a>) {
    let kind = served.object.kind;
    if *kind != TLS_ROUTE {
        // A listener stands for the routes with no hostnames that are attached to it.
        let mut lowest = reading.mentions.first().map_or(0, |mention| {
            let ranks =
                mention.paths.iter().map(|path| if *kind == GRPC_ROUTE { grpc_rank(path) } else { http_rank(path) });
            ranks.min().unwrap_or(1)
        });
        // An HTTPRoute's last rule gets 1 more, and each earlier one more again.
        lowest += usize::from(*kind != GRPC_ROUTE);
        for mention in reading.mentions.iter_mut().filter(|mention| mention.role.gets_requests()) {
            let presence = Presence::at(proxy, rules::rank(0, lowest + mention.name.len()));
            mention.ranks.push(Rank { path: None, presence, help: None });
        }
    }
    // Other controllers have neither these names nor this weakness, so they count only where Traefik is known to run.
    let setup = served.setup;
    if kind.is_route && (setup.assignments.families.include(&traefik::INGRESS_ROUTE) || setup.runs(PROGRAM)) {
        join_names(served, proxy, reading);
        if *kind == TLS_ROUTE {
            reading.rules().filter(|rule| !rule.name.is_empty()).for_each(|rule| rules::pass_through(rule, proxy));
            join_tls_router_names(served.object, proxy, reading);
        }
    }
}

/// Unlike the other kinds' routers, these get no hash of their rule.
fn join_tls_router_names<'a>(object: &Object<'a>, proxy: Proxy, reading: &mut Reading<'a>) {
    for parent in object.spec.get("parentRefs").items() {
        let (namespace, gateway) = (parent.get("namespace").as_word(), parent.get("name").text());
        let parts = [object.namespace, object.metadata.name(), "gw", namespace.unwrap_or(object.namespace), gateway];
        reading.join((proxy, "TLS router"), rules::name(&parts), object.namespace, Place::at("metadata.name", []));
    }
}

fn http_rank(path: &Routed) -> usize {
    let count = |key| path.source.get(key).items().len();
    let of_path = match (path_type(path.source), &*path.path) {
        ("Exact", _) => 100_000,
        ("PathPrefix", "/") => 1,
        (_, path) => 10_000 + 100 * path.len(),
    };
    of_path
        + 1000 * usize::from(!path.source.get("method").is_null())
        + 100 * count("headers")
        + 10 * count("queryParams")
}

/// At least the length of its path's matcher.
fn grpc_rank(path: &Routed) -> usize {
    rules::matcher_length("PathRegexp", &path.path)
}

fn join_names<'a>(served: &Served<'a>, proxy: Proxy, reading: &mut Reading<'a>) {
    let object = served.object;
    let is_service = |backend: &Json| matches!(backend.get("kind").text(), "" | "Service");
    for (rule, json) in each(object.spec, "rules") {
        for (index, backend) in each(json, "backendRefs").filter(|(_, backend)| is_service(backend)) {
            let Some(port) = Port::of(backend.get("port")).map(Port::text) else { continue };
            let (namespace, service) =
                (backend.get("namespace").as_word().unwrap_or(object.namespace), backend.get("name").text());
            // No Service has such a name, so Traefik loads nothing for it.
            if !names::is_dns_label(service) {
                continue;
            }
            let (table, name) = match object.kind {
                kind if *kind == HTTP_ROUTE => ("route backend", rules::name(&[namespace, service, "http", &port])),
                kind if *kind == GRPC_ROUTE => ("route backend", rules::name(&[namespace, service, &port, "grpc"])),
                _ => ("TLS route backend", rules::name(&[namespace, service, &port])),
            };
            reading.join((proxy, table), name, namespace, Place::at("spec.rules[].backendRefs[].name", [rule, index]));
        }
    }
}
