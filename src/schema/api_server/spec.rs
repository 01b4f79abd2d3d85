//! The API server's validation of `spec`.

use std::cell::LazyCell;

use super::{Refusals, SUBDOMAIN, Submitted};
use crate::json::{Field, Json};
use crate::kinds::ingress::{Backend, CLASS_ANNOTATION, HostRule, Ingress, Path};
use crate::model::{Port, names};
use crate::text::Quoted;

const HOST: &str = "Write a lower-case DNS name with no port or final dot. A wildcard is *. and then a name.";
const PATH_TYPES: &str = "Set pathType to Prefix, Exact or ImplementationSpecific.";

pub fn check(sent: &Submitted, refusals: &mut Refusals) {
    let ingress = sent.ingress;
    check_class(sent, refusals);
    match ingress.default_backend() {
        Some(backend) => check_backend(sent, backend, &|| ingress.default_backend_field(), refusals),
        None if ingress.rules.is_empty() => {
            refusals.fault(
                Field::new("spec"),
                "there is neither a rule nor a default backend",
                "Add a rule to spec.rules.",
            );
        }
        None => {}
    }
    // v1beta1 never had two of the checks, and v1 waives each for an object that was stored in breach of it.
    let is_wildcard = |rule: &HostRule| rule.host.contains('*');
    let breaks_wildcard_rules = |old: Ingress| {
        let mut is_broken = false;
        for rule in old.rules.iter().filter(|rule| is_wildcard(rule)) {
            check_http(sent, rule, &mut Refusals(&mut |_| is_broken = true));
        }
        is_broken
    };
    let waives_wildcards =
        LazyCell::new(|| sent.sent_as.is_beta() || sent.old_ingress().is_some_and(breaks_wildcard_rules));
    for rule in &ingress.rules {
        if names::is_ipv4(rule.host) {
            refusals.invalid(rule.field().then("host"), rule.host, "host", "Use a DNS name, not an IP address.");
        } else if !rule.host.is_empty() && !names::is_subdomain_or_wildcard(rule.host) {
            refusals.invalid(rule.field().then("host"), rule.host, "host", HOST);
        }
        if !(is_wildcard(rule) && *waives_wildcards) {
            check_http(sent, rule, refusals);
        }
    }
    for tls in ingress.tls_hosts().filter(|tls| !names::is_subdomain_or_wildcard(tls.host)) {
        refusals.invalid(tls.field(), tls.host, "host", HOST);
    }
    let has_invalid_names = |ingress: &Ingress| invalid_secret_names(ingress).next().is_some();
    if has_invalid_names(ingress)
        && !sent.sent_as.is_beta()
        && !sent.old_ingress().as_ref().is_some_and(has_invalid_names)
    {
        for (index, name) in invalid_secret_names(ingress) {
            refusals.invalid(Field::new("spec.tls").index(index).then("secretName"), name, "Secret name", SUBDOMAIN);
        }
    }
}

fn invalid_secret_names<'a>(ingress: &Ingress<'a>) -> impl Iterator<Item = (usize, &'a str)> {
    let names = ingress.tls().iter().map(|tls| tls.get("secretName").text()).enumerate();
    names.filter(|(_, name)| !name.is_empty() && !names::is_subdomain(name))
}

fn check_class(sent: &Submitted, refusals: &mut Refusals) {
    let Some(class) = sent.ingress.spec.get("ingressClassName").as_str() else { return };
    if !names::is_subdomain(class) {
        refusals.invalid(Field::new("spec.ingressClassName"), class, "class name", SUBDOMAIN);
    }
    // A stored object has been through this, or through an update, where it does not apply.
    if sent.is_manifest && sent.old.json().is_none() {
        let annotations = sent.ingress.metadata.get("annotations").members();
        let annotation = annotations.iter().find(|(key, _)| key == CLASS_ANNOTATION);
        // Servers that still had v1beta1 refused the pair even when it agreed.
        if annotation.is_some_and(|(_, value)| sent.sent_as.is_beta() || value.text() != class) {
            let message = "the class annotation clashes with spec.ingressClassName";
            refusals.fault(Field::annotation(CLASS_ANNOTATION), message, "Remove the annotation.");
        }
    }
}

fn check_http(sent: &Submitted, rule: &HostRule, refusals: &mut Refusals) {
    if rule.has_http && rule.paths.is_empty() {
        refusals.fault(rule.field().then("http.paths"), "http has no paths", "Add a path, or remove http.");
    }
    for path in &rule.paths {
        check_path(sent, path, refusals);
    }
}

fn check_path(sent: &Submitted, path: &Path, refusals: &mut Refusals) {
    let path_type = path.path_type.or(sent.ingress.version.is_beta().then_some("ImplementationSpecific"));
    let path_fault = match path_type {
        Some("Exact" | "Prefix") => names::literal_path_fault(path.path),
        Some("ImplementationSpecific") => {
            names::literal_path_fault(path.path).filter(|_| !path.path.is_empty() && !path.path.starts_with('/'))
        }
        Some(other) => {
            refusals.invalid(path.field().then("pathType"), other, "pathType", PATH_TYPES);
            None
        }
        // The API server looks no further at such a path.
        None => return refusals.fault(path.field().then("pathType"), "pathType is required", PATH_TYPES),
    };
    if let Some(path_fault) = path_fault {
        let message = format!("{} {path_fault}", Quoted(path.path));
        refusals.add(path.field().then("path"), path.path, message, "Write a plain absolute path, such as / or /api.");
    }
    check_backend(sent, path.backend, &|| path.field().then("backend"), refusals);
}

fn check_backend(sent: &Submitted, backend: Backend, field: &dyn Fn() -> Field, refusals: &mut Refusals) {
    // To the API server, even servicePort: "" speaks of a Service.
    let has_empty_port =
        || sent.ingress.version.is_beta() && sent.ingress.json.at(&field()).get("servicePort").as_str() == Some("");
    match (backend.service().or_else(|| has_empty_port().then_some("")), backend.resource()) {
        (Some(name), None) => check_service(sent, backend, name, field, refusals),
        (None, Some(resource)) => check_resource(resource, &|| field().then("resource"), refusals),
        (Some(_), Some(_)) => refusals.fault(field(), "the backend has both a Service and a resource", "Remove one."),
        (None, None) => refusals.fault(field(), "the backend names no Service", "Name a Service and its port."),
    }
}

fn check_service(sent: &Submitted, backend: Backend, name: &str, field: &dyn Fn() -> Field, refusals: &mut Refusals) {
    let may_start_with_digit = !sent.is_manifest;
    if !names::is_dns_label(name) || (name.starts_with(|c: char| c.is_ascii_digit()) && !may_start_with_digit) {
        let help =
            "Name a Service in this namespace: up to 63 lower-case letters, digits and -, starting with a letter.";
        refusals.invalid(backend.service_field(field()), name, "Service name", help);
    }
    let mut ports = backend.ports();
    match (ports.next(), ports.next()) {
        (None, _) => {
            refusals.fault(field(), "the backend has no port", "Give the Service's port, by number or by name.")
        }
        (Some(_), Some(_)) => refusals.fault(field(), "the port has both a name and a number", "Remove one."),
        (Some(port @ Port::Number(number)), None) if !(1..=65535).contains(&number) => {
            refusals.invalid(backend.port_field(field(), port), &number.to_string(), "port", "Use 1 to 65535.");
        }
        (Some(port @ Port::Name(name)), None) if !names::is_port_name(name) => {
            let help = "A name has up to 15 lower-case letters, digits and -, and at least one letter. Write a number as a number, with no quotes.";
            refusals.invalid(backend.port_field(field(), port), name, "port name", help);
        }
        _ => {}
    }
}

fn check_resource(resource: &Json, field: &dyn Fn() -> Field, refusals: &mut Refusals) {
    if let Some(group) = resource.get("apiGroup").as_str().filter(|group| !names::is_subdomain(group)) {
        refusals.invalid(
            field().then("apiGroup"),
            group,
            "API group",
            "Write a DNS name, or leave it out for the core group.",
        );
    }
    for key in ["kind", "name"] {
        let value = resource.get(key).text();
        if matches!(value, "" | "." | "..") || value.contains(['/', '%']) {
            refusals.invalid(field().then(key), value, key, "It is required, and cannot hold / or %.");
        }
    }
}
