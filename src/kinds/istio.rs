//! Istio's kinds. It joins the routes of all VirtualServices on a host, so each has the whole host.

use super::{Judged, Kind, Object, each};
use crate::json::Json;
use crate::model::{Exposure, Mention, Place, Reach, Reading, Role, Unbound, names};
use crate::text;

const FAMILY: Kind = Kind {
    family: "istio",
    group: "networking.istio.io",
    versions: &["v1", "v1beta1", "v1alpha3"],
    judged: Judged::Claims,
    ..Kind::PLAIN
};

pub static VIRTUAL_SERVICE: Kind =
    Kind { name: "VirtualService", resource: "virtualservices", is_route: true, read: read_routes, ..FAMILY };

pub static GATEWAY: Kind =
    Kind { name: "Gateway.networking.istio.io", resource: "gateways", read: read_servers, ..FAMILY };

/// Stands for every sidecar.
const MESH: &str = "mesh";

fn bindings<'a>(object: &Object<'a>) -> impl Iterator<Item = &'a str> {
    let routes = ["http", "tls", "tcp"].into_iter().flat_map(|key| object.spec.get(key).items());
    let lists = routes.flat_map(|route| route.get("match").items()).chain([object.spec]);
    lists.flat_map(|json| json.get("gateways").items()).map(Json::text)
}

/// The namespace and the name of each gateway that a VirtualService is bound to, sorted.
pub fn gateways<'a>(object: &Object<'a>) -> Vec<(&'a str, &'a str)> {
    let written = bindings(object).filter(|name| *name != MESH);
    let resolved = |written: &'a str| match (written.split_once('/'), written.split_once('.')) {
        (Some((".", name)), _) => (object.namespace, name),
        (Some(qualified), _) => qualified,
        // The old form, `NAME.NAMESPACE.svc.cluster.local`.
        (None, Some((name, rest))) => (names::first_label(rest), name),
        (None, None) => (object.namespace, written),
    };
    let mut gateways: Vec<_> = written.map(resolved).collect();
    gateways.sort_unstable();
    gateways
}

fn read_routes<'a>(object: &Object<'a>, reading: &mut Reading<'a>) {
    let mut hosts: Vec<_> =
        each(object.spec, "hosts").map(|(at, host)| (host, Place::at("spec.hosts[]", [at]))).collect();
    for (route, json) in each(object.spec, "tls") {
        for (index, json) in each(json, "match") {
            let place = |at| Place::at("spec.tls[].match[].sniHosts[]", [route, index, at]);
            hosts.extend(each(json, "sniHosts").map(|(at, host)| (host, place(at))));
        }
    }
    let gateways = gateways(object);
    let is_for_the_mesh = gateways.is_empty();
    if is_for_the_mesh && stays_at_home(object) {
        return;
    }
    let has_sidecars = object.spec.get("gateways").items().is_empty() || bindings(object).any(|name| name == MESH);
    reading.is_foreign = gateways.iter().any(|(namespace, _)| *namespace != object.namespace);
    let is_shared = reading.is_foreign || (has_sidecars && !stays_at_home(object));
    reading.class = text::sha256_prefix(format!("{gateways:?}").as_bytes()).into();
    for (host, place) in hosts {
        let role = if is_for_the_mesh { Role::Unheld } else { Role::Rule };
        let mention = Mention { reach: Reach::AnyDepth, ..Mention::new(host.text(), place, role) };
        let outranks_all = mention.is_wildcard() && is_shared;
        add(Mention { outranks_all, ..mention }, is_shared, reading);
    }
}

/// Otherwise it redirects the requests of every namespace's sidecars.
fn stays_at_home(object: &Object) -> bool {
    let exports = object.spec.get("exportTo").items();
    !exports.is_empty() && exports.iter().all(|to| [".", "~", object.namespace].contains(&to.text()))
}

fn read_servers<'a>(object: &Object<'a>, reading: &mut Reading<'a>) {
    for (server, json) in each(object.spec, "servers") {
        for (index, host) in each(json, "hosts") {
            let name = host.text().split_once('/').map_or(host.text(), |(_, name)| name);
            let role = if name.starts_with('*') { Role::Unheld } else { Role::Record };
            let mention = Mention::new(name, Place::at("spec.servers[].hosts[]", [server, index]), role);
            add(Mention { reach: Reach::AnyDepth, ..mention }, false, reading);
        }
    }
}

/// `is_shared` says that it competes with other namespaces' routes.
fn add<'a>(mention: Mention<'a>, is_shared: bool, reading: &mut Reading<'a>) {
    // Istio takes any text after the star as an ending.
    if mention.name.starts_with('*') && !mention.is_wildcard() {
        let exposure = if is_shared { Exposure::Shared } else { Exposure::Fallback };
        let (place, message) = (mention.place, "this stands for other namespaces' hosts too".into());
        reading.unbound.push(Unbound { place, exposure, message, help: "List the hosts by name.", identity: None });
    } else if names::is_public(&mention.name) {
        reading.add([mention]);
    }
}
