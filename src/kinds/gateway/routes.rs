//! What an HTTPRoute, a GRPCRoute or a TLSRoute claims.

use super::parents::Parents;
use super::{GRPC_ROUTE, HTTP_ROUTE};
use crate::json::Json;
use crate::kinds::{Object, acme, each};
use crate::model::{Exposure, Mention, Place, Proxy, Reach, Reading, Role, Route, Routed, Unbound};
use crate::text::digest;

/// The match that the CRD gives a rule that has none: every path.
static EVERYTHING: Json<'static> = Json::Null;

pub fn read<'a>(object: &Object<'a>, reading: &mut Reading<'a>) {
    let parents = Parents::of(object);
    if parents.is_mesh {
        reading.is_mesh = true;
        return;
    }
    (reading.class, reading.is_foreign) = (parents.class().into(), parents.is_foreign);
    // Which Gateways share a proxy is not known, so all are taken to.
    reading.proxies.push(Proxy::named("gateway", ""));
    reading.holds_nothing = !parents.is_foreign && object.has_solver_shape();

    let paths = paths(object);
    reading.parents = parents.gateways.iter().map(digest).collect();
    // A pattern may match anywhere in a path, and TLS has no path.
    let whole = *object.kind != HTTP_ROUTE || paths.iter().any(|path| path_type(path.source) == "RegularExpression");
    let hostnames = object.spec.get("hostnames").items();
    let is_plain_redirect = is_plain_redirect(object);
    let is_foreign = parents.is_foreign;
    // On Traefik, a longer hostname beside the wildcard would raise its rank.
    let spares_wildcard = is_plain_redirect && hostnames.len() == 1 && !reading.is_isolated;
    reading.add(hostnames.iter().enumerate().filter_map(|(index, host)| {
        let mention = Mention::new(host.text(), Place::at("spec.hostnames[]", [index]), Role::Rule);
        if spares_wildcard && mention.is_wildcard() {
            return None;
        }
        let outranks_all = is_foreign && mention.is_wildcard();
        Some(Mention { paths: paths.clone(), reach: Reach::AnyDepth, whole, outranks_all, ..mention })
    }));

    let names_every_host = hostnames.is_empty() || hostnames.iter().any(|host| host.text().is_empty());
    if names_every_host && !parents.gateways.is_empty() && !is_plain_redirect {
        let place = Place::at("spec.hostnames", []);
        reading.add([Mention { paths, ..Mention::new("", place.clone(), Role::Rule) }]);
        let (exposure, message) = match parents.is_foreign {
            true => (Exposure::Shared, "a route on another namespace's Gateway has no hostnames"),
            false => (Exposure::Fallback, "a route with no hostnames catches every host of its Gateway"),
        };
        let help = "List the route's hosts in spec.hostnames.";
        reading.unbound.push(Unbound { place, exposure, message: message.into(), help, identity: None });
    }
}

/// One for each match of each rule.
fn paths<'a>(object: &Object<'a>) -> Vec<Routed<'a>> {
    let mut paths = Vec::new();
    let mut add = |json: &'a Json<'a>, place| {
        let path = routed(object, json, place);
        paths.push(Routed { signature: Some(signature(&path)), ..path });
    };
    for (rule, json) in each(object.spec, "rules") {
        if json.get("matches").items().is_empty() {
            add(&EVERYTHING, Place::at("spec.rules[]", [rule]));
        }
        for (index, json) in each(json, "matches") {
            add(json, Place::at("spec.rules[].matches[]", [rule, index]));
        }
    }
    if object.spec.get("rules").items().is_empty() {
        add(&EVERYTHING, Place::at("spec.rules", []));
    }
    paths
}

fn routed<'a>(object: &Object, json: &'a Json<'a>, place: Place<'a>) -> Routed<'a> {
    if *object.kind == GRPC_ROUTE {
        let method = json.get("method");
        let path = format!("/{}/{}", method.get("service").text(), method.get("method").text());
        let route = match (method.get("type").text(), method.get("method").text()) {
            ("RegularExpression", _) => Route::other(&path),
            (_, "") => Route::prefix(&path),
            _ => Route::exact(&path),
        };
        return Routed::new(route, path.replace("//", "/"), place, json);
    }
    let path = path_value(json);
    let route = match path_type(json) {
        "Exact" => Route::exact(path),
        "PathPrefix" => Route::prefix(path),
        _ => Route::other(path),
    };
    Routed::new(route, path, place, json)
}

pub fn path_type<'a>(http_match: &'a Json) -> &'a str {
    http_match.get("path").get("type").as_str().unwrap_or("PathPrefix")
}

fn path_value<'a>(http_match: &'a Json) -> &'a str {
    http_match.get("path").get("value").as_str().unwrap_or("/")
}

/// The same for two matches that take the same requests.
fn signature(path: &Routed) -> u64 {
    let conditions = |key| {
        let condition = |json: &Json| {
            let is_regex = json.get("type").text() == "RegularExpression";
            digest((json.get("name").text(), json.get("value").text(), is_regex))
        };
        // A sum, since their order means nothing.
        path.source.get(key).items().iter().map(condition).fold(0, u64::wrapping_add)
    };
    digest((&path.route, path.source.get("method").text(), conditions("headers"), conditions("queryParams")))
}

fn is_default_match(json: &Json) -> bool {
    (path_type(json), path_value(json)) == ("PathPrefix", "/")
        && json.get("method").is_null()
        && ["headers", "queryParams"].iter().all(|key| json.get(key).items().is_empty())
}

/// One rule that sends every request to the same host and path over HTTPS.
fn is_plain_redirect(object: &Object) -> bool {
    let [rule] = object.spec.get("rules").items() else { return false };
    let [filter] = rule.get("filters").items() else { return false };
    let redirect = filter.get("requestRedirect");
    *object.kind == HTTP_ROUTE
        && rule.get("matches").items().iter().all(is_default_match)
        && rule.get("backendRefs").items().is_empty()
        && filter.get("type").text() == "RequestRedirect"
        && redirect.get("scheme").text() == "https"
        && redirect.get("port").as_i64().is_none_or(|port| port == 443)
        && redirect.get("hostname").is_null()
        && redirect.get("path").is_null()
}

pub fn routes_one_challenge(object: &Object) -> bool {
    // The solver for an IP address has no hostname.
    let hosts @ ([] | [_]) = object.spec.get("hostnames").items() else { return false };
    let [rule] = object.spec.get("rules").items() else { return false };
    let [only] = rule.get("matches").items() else { return false };
    *object.kind == HTTP_ROUTE
        && !hosts.iter().any(|host| host.text().starts_with('*'))
        && path_type(only) == "Exact"
        && acme::is_challenge_path(path_value(only))
}
