//! The API server's validation of `spec`.

use std::cell::LazyCell;

use super::{SUBDOMAIN, fault, invalid};
use crate::json::{Field, Json};
use crate::kinds::ingress::{Backend, CLASS_ANNOTATION, HostRule, Ingress, Path};
use crate::model::{Port, names};
use crate::rules::{IngressContext, Origin, Report};
use crate::text::Quoted;

const HOST: &str = "Write a lower-case DNS name with no port or final dot. A wildcard is *. and then a name.";
const PATH_TYPES: &str = "Set pathType to Prefix, Exact or ImplementationSpecific.";

pub fn check(cx: &IngressContext, report: &mut Report) {
    let ingress = cx.ingress;
    check_class(cx, report);
    match ingress.default_backend() {
        Some(backend) => check_backend(cx, backend, &|| ingress.default_backend_field(), report),
        None if ingress.rules.is_empty() => {
            fault(
                report,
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
        let mut found = Report::default();
        old.rules.iter().filter(|rule| is_wildcard(rule)).for_each(|rule| check_http(cx, rule, &mut found));
        !found.is_empty()
    };
    let waives_wildcards =
        LazyCell::new(|| cx.sent_as.is_beta() || cx.old_ingress().is_some_and(breaks_wildcard_rules));
    for rule in &ingress.rules {
        if names::is_ipv4(rule.host) {
            invalid(report, rule.field().then("host"), rule.host, "host", "Use a DNS name, not an IP address.");
        } else if !rule.host.is_empty() && !names::is_subdomain_or_wildcard(rule.host) {
            invalid(report, rule.field().then("host"), rule.host, "host", HOST);
        }
        if !(is_wildcard(rule) && *waives_wildcards) {
            check_http(cx, rule, report);
        }
    }
    for tls in ingress.tls_hosts().filter(|tls| !names::is_subdomain_or_wildcard(tls.host)) {
        invalid(report, tls.field(), tls.host, "host", HOST);
    }
    let has_invalid_names = |ingress: &Ingress| invalid_secret_names(ingress).next().is_some();
    if has_invalid_names(ingress) && !cx.sent_as.is_beta() && !cx.old_ingress().as_ref().is_some_and(has_invalid_names)
    {
        for (index, name) in invalid_secret_names(ingress) {
            invalid(report, Field::new("spec.tls").index(index).then("secretName"), name, "Secret name", SUBDOMAIN);
        }
    }
}

fn invalid_secret_names<'a>(ingress: &Ingress<'a>) -> impl Iterator<Item = (usize, &'a str)> {
    let names = ingress.tls().iter().map(|tls| tls.get("secretName").text()).enumerate();
    names.filter(|(_, name)| !name.is_empty() && !names::is_subdomain(name))
}

fn check_class(cx: &IngressContext, report: &mut Report) {
    let Some(class) = cx.ingress.spec.get("ingressClassName").as_str() else { return };
    if !names::is_subdomain(class) {
        invalid(report, Field::new("spec.ingressClassName"), class, "class name", SUBDOMAIN);
    }
    // A stored object has been through this, or through an update, where it does not apply.
    if cx.origin == Origin::Manifest && cx.old.json().is_none() {
        let annotations = cx.ingress.metadata.get("annotations").members();
        let annotation = annotations.iter().find(|(key, _)| key == CLASS_ANNOTATION);
        // Servers that still had v1beta1 refused the pair even when it agreed.
        if annotation.is_some_and(|(_, value)| cx.sent_as.is_beta() || value.text() != class) {
            let message = "the class annotation clashes with spec.ingressClassName";
            fault(report, Field::annotation(CLASS_ANNOTATION), message, "Remove the annotation.");
        }
    }
}

fn check_http(cx: &IngressContext, rule: &HostRule, report: &mut Report) {
    if rule.has_http && rule.paths.is_empty() {
        fault(report, rule.field().then("http.paths"), "http has no paths", "Add a path, or remove http.");
    }
    for path in &rule.paths {
        check_path(cx, path, report);
    }
}

fn check_path(cx: &IngressContext, path: &Path, report: &mut Report) {
    let path_type = path.path_type.or(cx.ingress.version.is_beta().then_some("ImplementationSpecific"));
    let path_fault = match path_type {
        Some("Exact" | "Prefix") => names::literal_path_fault(path.path),
        Some("ImplementationSpecific") => {
            names::literal_path_fault(path.path).filter(|_| !path.path.is_empty() && !path.path.starts_with('/'))
        }
        Some(other) => {
            invalid(report, path.field().then("pathType"), other, "pathType", PATH_TYPES);
            None
        }
        // The API server looks no further at such a path.
        None => return fault(report, path.field().then("pathType"), "pathType is required", PATH_TYPES),
    };
    if let Some(path_fault) = path_fault {
        let message = format!("{} {path_fault}", Quoted(path.path));
        report.add(path.field().then("path"), path.path, message, "Write a plain absolute path, such as / or /api.");
    }
    check_backend(cx, path.backend, &|| path.field().then("backend"), report);
}

fn check_backend(cx: &IngressContext, backend: Backend, field: &dyn Fn() -> Field, report: &mut Report) {
    // To the API server, even servicePort: "" speaks of a Service.
    let has_empty_port =
        || cx.ingress.version.is_beta() && cx.ingress.json.at(&field()).get("servicePort").as_str() == Some("");
    match (backend.service().or_else(|| has_empty_port().then_some("")), backend.resource()) {
        (Some(name), None) => check_service(cx, backend, name, field, report),
        (None, Some(resource)) => check_resource(resource, &|| field().then("resource"), report),
        (Some(_), Some(_)) => fault(report, field(), "the backend has both a Service and a resource", "Remove one."),
        (None, None) => fault(report, field(), "the backend names no Service", "Name a Service and its port."),
    }
}

fn check_service(cx: &IngressContext, backend: Backend, name: &str, field: &dyn Fn() -> Field, report: &mut Report) {
    let may_start_with_digit = cx.origin == Origin::ApiServer;
    if !names::is_dns_label(name) || (name.starts_with(|c: char| c.is_ascii_digit()) && !may_start_with_digit) {
        let help =
            "Name a Service in this namespace: up to 63 lower-case letters, digits and -, starting with a letter.";
        invalid(report, backend.service_field(field()), name, "Service name", help);
    }
    let mut ports = backend.ports();
    match (ports.next(), ports.next()) {
        (None, _) => {
            fault(report, field(), "the backend has no port", "Give the Service's port, by number or by name.")
        }
        (Some(_), Some(_)) => fault(report, field(), "the port has both a name and a number", "Remove one."),
        (Some(port @ Port::Number(number)), None) if !(1..=65535).contains(&number) => {
            invalid(report, backend.port_field(field(), port), &number.to_string(), "port", "Use 1 to 65535.");
        }
        (Some(port @ Port::Name(name)), None) if !names::is_port_name(name) => {
            let help = "A name has up to 15 lower-case letters, digits and -, and at least one letter. Write a number as a number, with no quotes.";
            invalid(report, backend.port_field(field(), port), name, "port name", help);
        }
        _ => {}
    }
}

fn check_resource(resource: &Json, field: &dyn Fn() -> Field, report: &mut Report) {
    if let Some(group) = resource.get("apiGroup").as_str().filter(|group| !names::is_subdomain(group)) {
        invalid(
            report,
            field().then("apiGroup"),
            group,
            "API group",
            "Write a DNS name, or leave it out for the core group.",
        );
    }
    for key in ["kind", "name"] {
        let value = resource.get(key).text();
        if matches!(value, "" | "." | "..") || value.contains(['/', '%']) {
            invalid(report, field().then(key), value, key, "It is required, and cannot hold / or %.");
        }
    }
}
