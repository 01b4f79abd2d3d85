//! What an IngressRoute or an IngressRouteTCP claims.

use std::collections::BTreeMap;

use super::INGRESS_ROUTE_TCP;
use super::rule::{self, Branch, PathMatch, Protocol};
use crate::json::Json;
use crate::kinds::{Object, Parts, each, service_in};
use crate::model::{Exposure, Mention, Part, Place, Port, Reading, Role, Route, Routed, Unbound};
use crate::text::{self, digest};

/// The entry points that Traefik's chart opens to everyone.
const USUAL_ENTRY_POINTS: [&str; 2] = ["web", "websecure"];

pub fn read<'a>(object: &Object<'a>, reading: &mut Reading<'a>) {
    let protocol = if *object.kind == INGRESS_ROUTE_TCP { Protocol::Tcp } else { Protocol::Http };
    let mut entry_points: Vec<&str> = object.spec.get("entryPoints").items().iter().map(Json::text).collect();
    entry_points.sort_unstable();
    let parents = object.spec.get("parentRefs").items();
    let attachment = serde_json::to_vec(&(&entry_points, parents, object.spec.get("ingressClassName")));
    reading.class = text::sha256_prefix(&attachment.unwrap_or_default()).into();
    // A child router gets only what its parents match, and those have claimed their hosts. One with entry points
    // becomes a root when its parent fails.
    let is_own = |parent: &Json| parent.get("namespace").as_word().is_none_or(|name| name == object.namespace);
    let is_child =
        protocol == Protocol::Http && !parents.is_empty() && parents.iter().all(is_own) && entry_points.is_empty();
    if protocol == Protocol::Http && object.spec.get("routes").items().is_empty() {
        reading.unbound.push(Unbound {
            place: Place::at("spec.routes", []),
            exposure: Exposure::Shared,
            message: "with no routes, any IngressRoute that has this one as its parent can match every host".into(),
            help: "Give it a route with a Host, or delete it.",
            identity: Some(0),
        });
    }

    let mut allowance = rule::ALLOWANCE;
    for (index, route) in each(object.spec, "routes") {
        // Parsing a match costs about what the claims of as many bytes would.
        if !reading.allowance.spend(40 * route.get("match").text().len()) {
            break;
        }
        let (text, place) = (route.get("match").text(), Place::at("spec.routes[].match", [index]));
        let priority = route.get("priority").as_i64().unwrap_or(0);
        let unbound = |is_fallback, message, help| Unbound {
            place: place.clone(),
            exposure: if is_fallback { Exposure::Fallback } else { exposure(&entry_points) },
            message,
            help,
            identity: Some(digest((text, priority))),
        };
        let rule = match rule::parse(text, protocol, &mut allowance) {
            Ok(rule) => rule,
            Err(error) => {
                let help = "Write matchers as Traefik documents them, such as Host(`example.com`) && Path(`/a`).";
                reading.unbound.push(unbound(false, format!("the match cannot be read: {error}").into(), help));
                continue;
            }
        };
        if !is_child && rule.branches.iter().any(|branch| branch.host.is_none()) {
            // TCP routers go before HTTP's, whatever their priority.
            let is_fallback = protocol == Protocol::Http && (priority == 1 || priority < 0);
            let help = match protocol {
                Protocol::Http => "Require a Host in every branch. For a fallback, set priority: 1.",
                Protocol::Tcp => "Require a HostSNI with a name in every branch, or use an entry point of its own.",
            };
            reading.unbound.push(unbound(is_fallback, "the match can take requests for any host".into(), help));
        }
        reading.add(mentions(&rule.branches, route, &place, protocol));
        let left_out = rule.other_hosts.iter().map(|host| Mention::made(host, place.clone(), Role::LeftOut));
        reading.add(left_out);
    }
    reading.parents.push(digest(&reading.class));
    reading.entry_points = entry_points;
}

fn exposure<'a>(entry_points: &[&'a str]) -> Exposure<'a> {
    if entry_points.is_empty() || entry_points.iter().any(|name| USUAL_ENTRY_POINTS.contains(name)) {
        return Exposure::Shared;
    }
    Exposure::EntryPoints(entry_points.to_vec())
}

/// One for each host of a rule.
fn mentions<'a>(branches: &[Branch], route: &'a Json<'a>, place: &Place<'a>, protocol: Protocol) -> Vec<Mention<'a>> {
    let mut by_host: BTreeMap<&str, Mention> = BTreeMap::new();
    let signature = Some(digest(route.get("match")));
    for Branch { host, path } in branches {
        let host = host.as_deref().unwrap_or_default();
        let mention = by_host.entry(host).or_insert_with(|| Mention::made(host, place.clone(), Role::Rule));
        let (route_of, text): (fn(&str) -> Route, &str) = match path {
            Some(PathMatch::Exact(path)) => (Route::exact, path),
            Some(PathMatch::Prefix(path)) => (Route::prefix, path),
            Some(PathMatch::Pattern(path)) => (Route::other, path),
            None => (Route::prefix, "/"),
        };
        let mut routed = Routed::new(route_of(text), text.to_owned(), place.clone(), route);
        routed.signature = signature;
        routed.compares_characters = matches!(path, Some(PathMatch::Prefix(_)));
        mention.paths.push(routed);
        mention.whole |= protocol == Protocol::Tcp || matches!(path, Some(PathMatch::Pattern(_)));
        mention.outranks_all = protocol == Protocol::Tcp && mention.is_wildcard();
    }
    by_host.into_values().collect()
}

pub fn parts<'a>(object: &Object<'a>, parts: &mut Parts<'a>) {
    if let Some(secret) = object.spec.get("tls").get("secretName").as_word() {
        parts.push((Part::Certificate { namespace: "", secret }, Place::at("spec.tls.secretName", [])));
    }
    for (route, json) in each(object.spec, "routes") {
        for (index, backend) in each(json, "services") {
            let service = backend.get("name").text();
            if service.contains('@') {
                let place = Place::at("spec.routes[].services[].name", [route, index]);
                parts.push((Part::InternalBackend(service), place));
            }
            if let Some(port) = Port::of(backend.get("port")) {
                let place = Place::at("spec.routes[].services[].port", [route, index]);
                parts.push((Part::Backend { service, port, service_in: service_in(backend) }, place));
            }
        }
        for (index, middleware) in each(json, "middlewares") {
            let part =
                Part::Middleware { namespace: middleware.get("namespace").text(), name: middleware.get("name").text() };
            parts.push((part, Place::at("spec.routes[].middlewares[]", [route, index])));
        }
    }
}
