//! Traefik's provider for ingress-nginx's annotations, as run at 3.7.1. It takes no priority.

mod ignored;
mod ranks;

use super::ingress_nginx::{self, CATALOGUE};
use super::inspection::Answers;
use super::traefik::rules;
use super::{Controller, Instances, Placement, Served, traefik};
use crate::kinds::ingress::Ingress;
use crate::model::{Place, Proxy, Reading};

pub static TRAEFIK_NGINX: Controller = Controller {
    id: "traefik-nginx",
    program: traefik::PROGRAM,
    instances: Instances::AllClasses,
    catalogue: Some(&CATALOGUE),
    succeeds: Some(&ingress_nginx::INGRESS_NGINX),
    pools_certificates: true,
    answers: Answers { ignores: ignored::find, ..Answers::NONE },
    serves,
    named_objects: ingress_nginx::named_objects,
    name_prefixes: traefik::NAME_PREFIXES,
    ..Controller::PLAIN
};

fn serves<'a>(served: &Served<'a>, placement: &Placement, reading: &mut Reading<'a>) {
    let Some(ingress) = &served.object.ingress else { return };
    ranks::add(served, ingress, placement.proxy, reading);
    join_names(served, ingress, placement.proxy, reading);
    // Such a canary adds its matcher to the rule of every route to the main Service, on any host.
    let mut matchers =
        ["canary-by-header", "canary-by-cookie"].into_iter().flat_map(|name| served.all(&CATALOGUE, name));
    if let Some(matcher) = matchers.next().filter(|_| ingress_nginx::is_on(served, "canary")) {
        reading.lifts = Some((placement.proxy, Place::Annotation(matcher.key)));
    }
}

fn join_names<'a>(served: &Served<'a>, ingress: &Ingress<'a>, proxy: Proxy, reading: &mut Reading<'a>) {
    let (namespace, own) = (served.object.namespace, ingress.metadata.name());
    let mut join = |table, parts: &[&str], place: Place<'a>| {
        let name = rules::name(parts);
        // A backend with a canary also takes its own name with either of these endings.
        if let Some(stem) = name.strip_suffix("-wrr").or(name.strip_suffix("-canary")) {
            reading.join((proxy, table), stem.to_owned(), namespace, place.clone());
        }
        reading.join((proxy, table), name, namespace, place);
    };
    let (is_canary, is_passthrough) =
        (ingress_nginx::is_on(served, "canary"), ingress_nginx::is_on(served, "ssl-passthrough"));
    for service in ingress.services() {
        match is_canary || is_passthrough {
            true => join("nginx backend", &[namespace, service.name, &service.port], service.place),
            false => join("nginx backend", &[namespace, own, service.name, &service.port], service.place),
        }
    }
    if is_canary || own.is_empty() {
        return;
    }
    // Its routers, middlewares and transport all start with this.
    reading.join((proxy, "nginx router"), rules::name(&[namespace, own]), namespace, Place::at("metadata.name", []));
    let mut join = |table, parts: &[&str], place| reading.join((proxy, table), rules::name(parts), namespace, place);
    if ingress.default_backend().is_some() {
        join("nginx backend", &[namespace, own, "default-backend"], Place::Field(ingress.default_backend_field()));
    }
    for rule in ingress.rules.iter().filter(|_| is_passthrough) {
        join("nginx passthrough router", &[namespace, own, rule.host], Place::at("spec.rules[].host", [rule.index]));
    }
    for annotation in &served.annotations {
        let place = Place::Annotation(annotation.key);
        match annotation.name_in(&CATALOGUE) {
            Some("auth-tls-secret") => join("nginx TLS option", &[namespace, own, annotation.value], place),
            Some("default-backend") => join("nginx backend", &["default-backend", namespace, annotation.value], place),
            _ => {}
        }
    }
}
