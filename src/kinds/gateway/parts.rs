//! The values of Gateway API's objects that rules judge one at a time.

use crate::json::{Field, Json};
use crate::kinds::{Object, Parts, each, service_in};
use crate::model::{Part, Place, Port};

const REGEX: &str = "RegularExpression";

pub fn of_gateway<'a>(object: &Object<'a>, parts: &mut Parts<'a>) {
    parts
        .push((Part::GatewayClass(object.spec.get("gatewayClassName").text()), Place::at("spec.gatewayClassName", [])));
    of_listeners(object, parts);
}

pub fn of_listeners<'a>(object: &Object<'a>, parts: &mut Parts<'a>) {
    for (listener, json) in each(object.spec, "listeners") {
        for (index, reference) in each(json.get("tls"), "certificateRefs") {
            if matches!(reference.get("kind").text(), "" | "Secret") {
                let (namespace, secret) = (reference.get("namespace").text(), reference.get("name").text());
                let place = Place::at("spec.listeners[].tls.certificateRefs[].name", [listener, index]);
                parts.push((Part::Certificate { namespace, secret }, place));
            }
        }
    }
}

pub fn of_route<'a>(object: &Object<'a>, parts: &mut Parts<'a>) {
    for (rule, json) in each(object.spec, "rules") {
        for (index, json) in each(json, "matches") {
            of_match(json, [rule, index], parts);
        }
        of_filters(json, || Place::at("spec.rules[]", [rule]).field(), parts);
        for (index, backend) in each(json, "backendRefs") {
            let service = backend.get("name").text();
            if backend.get("kind").text() == "TraefikService" && service.contains('@') {
                let place = Place::at("spec.rules[].backendRefs[].name", [rule, index]);
                parts.push((Part::InternalBackend(service), place));
            }
            if let Some(port) = Port::of(backend.get("port")) {
                let place = Place::at("spec.rules[].backendRefs[].port", [rule, index]);
                parts.push((Part::Backend { service, port, service_in: service_in(backend) }, place));
            }
            of_filters(backend, || Place::at("spec.rules[].backendRefs[]", [rule, index]).field(), parts);
        }
    }
}

fn of_match<'a>(json: &'a Json<'a>, [rule, index]: [usize; 2], parts: &mut Parts<'a>) {
    // The text of `owner` under `key`, and the same as a regex if `owner` says that it is one.
    let mut add = |owner: &'a Json<'a>, key, part: fn(&'a str) -> Part<'a>, place: Place<'a>| {
        let Some(text) = owner.get(key).as_str() else { return };
        if owner.get("type").text() == REGEX {
            parts.push((Part::Regex(text), place.clone()));
        }
        parts.push((part(text), place));
    };
    add(json.get("path"), "value", Part::Path, Place::at("spec.rules[].matches[].path.value", [rule, index]));
    add(json.get("method"), "service", Part::Path, Place::at("spec.rules[].matches[].method.service", [rule, index]));
    add(json.get("method"), "method", Part::Path, Place::at("spec.rules[].matches[].method.method", [rule, index]));
    for (at, header) in each(json, "headers") {
        add(header, "value", Part::Value, Place::at("spec.rules[].matches[].headers[].value", [rule, index, at]));
    }
    for (at, query) in each(json, "queryParams") {
        add(query, "value", Part::Value, Place::at("spec.rules[].matches[].queryParams[].value", [rule, index, at]));
    }
}

/// Those of a rule, or of one of its backends.
fn of_filters<'a>(owner: &'a Json<'a>, field: impl Fn() -> Field, parts: &mut Parts<'a>) {
    for (index, filter) in each(owner, "filters") {
        let field = |name| field().then("filters").index(index).then(name);
        for modifier in ["requestHeaderModifier", "responseHeaderModifier"] {
            for list in ["set", "add"] {
                for (at, header) in each(filter.get(modifier), list) {
                    let place = Place::Field(field(modifier).then(list).index(at).then("value"));
                    parts.push((Part::Value(header.get("value").text()), place));
                }
            }
        }
        for list in ["set", "add", "remove"] {
            for (at, header) in each(filter.get("requestHeaderModifier"), list) {
                let name = header.as_str().unwrap_or(header.get("name").text());
                parts.push((
                    Part::ChangedHeader(name),
                    Place::Field(field("requestHeaderModifier").then(list).index(at)),
                ));
            }
        }
        for change in ["urlRewrite", "requestRedirect"] {
            for key in ["replaceFullPath", "replacePrefixMatch"] {
                if let Some(path) = filter.get(change).get("path").get(key).as_str() {
                    parts.push((Part::Path(path), Place::Field(field(change).then("path").then(key))));
                }
            }
        }
        let mirror = filter.get("requestMirror").get("backendRef");
        if let Some(port) = Port::of(mirror.get("port")) {
            let place = Place::Field(field("requestMirror.backendRef.port"));
            parts.push((
                Part::Backend { service: mirror.get("name").text(), port, service_in: service_in(mirror) },
                place,
            ));
        }
    }
}
