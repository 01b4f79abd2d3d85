//! Principle 5: settings are on an allow list.
//!
//! An extension can hold anything, such as raw configuration, and objects that refer to each other can multiply.

use crate::controllers::is_for_an_unknown_proxy;
use crate::glob::Globs;
use crate::json::{Field, Json, Trail};
use crate::kinds::traefik::{self, MIDDLEWARE, MIDDLEWARE_TCP, TRAEFIK_SERVICE};
use crate::kinds::{Reference, Target, gateway};
use crate::rules::{Context, Report};
use crate::text::{Plain, Quoted};

/// Gateway API's own, and the one that names another object.
const FILTERS: [&str; 8] = [
    "RequestHeaderModifier",
    "ResponseHeaderModifier",
    "RequestMirror",
    "RequestRedirect",
    "URLRewrite",
    "CORS",
    "ExternalAuth",
    "ExtensionRef",
];
/// All that Traefik 3.7 has, less `chain` and `plugin`.
const MIDDLEWARE_TYPES: [&str; 25] = [
    "addPrefix",
    "basicAuth",
    "buffering",
    "circuitBreaker",
    "compress",
    "contentType",
    "digestAuth",
    "encodedCharacters",
    "errors",
    "forwardAuth",
    "grpcWeb",
    "headers",
    "inFlightConn",
    "inFlightReq",
    "ipAllowList",
    "ipWhiteList",
    "passTLSClientCert",
    "rateLimit",
    "redirectRegex",
    "redirectScheme",
    "replacePath",
    "replacePathRegex",
    "retry",
    "stripPrefix",
    "stripPrefixRegex",
];

struct Settings<'s, 'a> {
    cx: &'s Context<'a>,
    allow: &'s Globs,
    report: &'s mut Report,
}

pub fn check(cx: &Context, allow: &Globs, report: &mut Report) {
    let (mut settings, object) = (Settings { cx, allow, report }, cx.object);
    let unchecked = if cx.served.is_catalogued() { &[][..] } else { &cx.served.annotations };
    for annotation in unchecked.iter().filter(|one| is_for_an_unknown_proxy(one)) {
        settings.unless_allowed(annotation.key, "annotation", Field::annotation(annotation.key), annotation.value);
    }
    if object.kind.group == gateway::GROUP {
        object.spec.walk("spec", &mut |trail, json| settings.check_in_gateway_api(trail, json));
    }
    if [&MIDDLEWARE, &MIDDLEWARE_TCP].contains(&object.kind) {
        settings.check_middleware(object.spec);
    }
}

pub fn check_reference(cx: &Context, allow: &Globs, trail: &Trail, reference: &Reference, report: &mut Report) {
    Settings { cx, allow, report }.check_reference(trail, reference);
}

impl Settings<'_, '_> {
    fn check_reference(&mut self, trail: &Trail, reference: &Reference) {
        let (is_route, kind) = (self.cx.object.kind.is_route, reference.group_and_kind());
        let is_traefiks = |name: &str| matches!(kind, ("" | traefik::GROUP, written) if written == name);
        let (is_known, what) = match reference.target {
            // Only a route may use a TraefikService or a middleware, so that none of them nests.
            Target::Backend => (reference.is_service() || (is_route && is_traefiks(TRAEFIK_SERVICE.name)), "backend"),
            Target::Filter if trail.key == "middlewares" => {
                (*self.cx.object.kind != MIDDLEWARE || trail.owner_key() == "chain", "filter")
            }
            Target::Filter => (kind == (traefik::GROUP, MIDDLEWARE.name), "filter"),
            Target::Setting => {
                (matches!(kind, ("" | "core", "" | "Secret" | "ConfigMap")) && trail.key != "parametersRef", "setting")
            }
            Target::Parent => (matches!(kind.1, "" | "Gateway" | "ListenerSet" | "Service"), "parent"),
        };
        if !is_known {
            let kind = if kind.1.is_empty() { trail.key } else { kind.1 };
            self.unless_allowed(kind, &format!("kind of {what}"), trail.field(), reference.json);
        }
    }

    fn check_in_gateway_api(&mut self, trail: &Trail, json: &Json) -> bool {
        match (trail.owner_key(), trail.key) {
            ("filters", "type") if !FILTERS.contains(&json.text()) => {
                self.unless_allowed(json.text(), "kind of filter", trail.field(), ());
            }
            ("requestHeaderModifier", "set" | "add") => self.check_header(json.get("name").text(), || trail.field()),
            ("requestHeaderModifier", "remove") => self.check_header(json.text(), || trail.field()),
            // A controller's own settings, and those of the load balancer that it makes.
            ("options" | "annotations", key) => self.unless_allowed(key, "key", trail.field(), json),
            _ => {}
        }
        true
    }

    fn check_middleware(&mut self, spec: &Json) {
        for (key, value) in spec.members().iter().filter(|(key, _)| !MIDDLEWARE_TYPES.contains(&&**key)) {
            self.unless_allowed(key, "type of Middleware", Field::new("spec").member(key), value);
        }
        for (name, _) in spec.get("headers").get("customRequestHeaders").members() {
            self.check_header(name, || Field::new("spec.headers.customRequestHeaders").member(name));
        }
    }

    /// A proxy may route again by it, or refuse its whole configuration.
    fn check_header(&mut self, name: &str, field: impl Fn() -> Field) {
        if name.eq_ignore_ascii_case("host") || name.starts_with(':') {
            let help = "Remove it. For another name towards the backend, use URLRewrite's hostname or passHostHeader.";
            self.report.add(field(), name, format!("this sets the header {}", Quoted(name)), help);
        }
    }

    fn unless_allowed(&mut self, name: &str, what: &str, field: Field, value: impl std::hash::Hash) {
        if !self.allow.matches(name) {
            let message = format!("the {what} {} is not known to stay on this namespace's hosts here", Quoted(name));
            let instead = match name {
                "chain" => "List its middlewares in the route",
                "TraefikService" => "Name its Services",
                _ => "Remove it",
            };
            let help =
                format!("{instead}, or ask the platform team to add {} to this rule's option allow.", Plain(name));
            self.report.add(field, (name, value), message, help);
        }
    }
}
