//! What Traefik's provider passes over, of all that ingress-nginx would do.

use std::collections::HashSet;
use std::sync::LazyLock;

use crate::controllers::annotations::{Annotation, Lookup, re2, scalar};
use crate::controllers::ingress_nginx::{self, CATALOGUE};
use crate::controllers::inspection::{Inspection, Loss, Remarks};
use crate::kinds::ingress::Path;
use crate::text::Quoted;

const WHO: &str = "Traefik's NGINX provider";
const SNIPPETS: [&str; 3] = ["configuration-snippet", "server-snippet", "auth-snippet"];

static HONOURED: LazyLock<HashSet<&str>> = LazyLock::new(|| include_str!("honoured.txt").lines().collect());

pub fn find(inspection: &Inspection, remarks: &mut Remarks) {
    for annotation in &inspection.served.annotations {
        let (Some(name), Lookup::Known(entry)) = (annotation.name_in(&CATALOGUE), annotation.lookup) else { continue };
        if entry.is_off(annotation.value) {
            continue;
        }
        if SNIPPETS.contains(&name) {
            let message = format!("by default, {WHO} serves no path of an Ingress that has a snippet");
            remarks.on(annotation, message, "Remove it.").loss = Loss::Route;
        } else if !HONOURED.contains(name) {
            let help = "Remove it. If you need what it did, look for that in Traefik's own kinds, such as Middleware.";
            remarks.ignored(annotation, format!("{WHO} ignores this annotation"), help);
        } else if let Some((condition, help)) = unmet_condition(inspection, name, annotation) {
            remarks.ignored(annotation, format!("{WHO} ignores this {condition}"), help);
        } else if !name.starts_with("proxy-ssl-") {
            ingress_nginx::ignored::for_want_of_another(inspection, name, annotation, remarks);
        }
    }
    for path in inspection.ingress.paths() {
        if let Some((message, help)) = unmatched(inspection, path) {
            remarks.add(path.place().field(), path.path, message, help).loss = Loss::Route;
        }
    }
}

/// For a key that it honours: when it does not, and what to do.
fn unmet_condition(
    inspection: &Inspection,
    name: &str,
    annotation: &Annotation,
) -> Option<(&'static str, &'static str)> {
    let value_of = |name| inspection.value_or_default(&CATALOGUE, name).unwrap_or_default();
    let value = annotation.value;
    let is_elsewhere =
        || value.split_once('/').is_some_and(|(namespace, _)| namespace != inspection.claimant.namespace);
    let has_tls_to_backend =
        || ["HTTPS", "GRPCS"].iter().any(|one| one.eq_ignore_ascii_case(value_of("backend-protocol")));
    let is_switch = matches!(annotation.lookup, Lookup::Known(entry) if entry.is_off("false"));
    Some(match name {
        _ if is_switch && scalar::is_on(value) && !value.eq_ignore_ascii_case("true") => {
            ("unless it is written as a word", "Write \"true\".")
        }
        "auth-type" | "auth-secret" | "auth-secret-type" if value.trim() != value => {
            ("with spaces around it", "Remove the spaces.")
        }
        "auth-type" if value_of("auth-secret").is_empty() => ("without auth-secret", "Add auth-secret."),
        "auth-type" if inspection.ingress.default_backend().is_some() => {
            ("for the default backend", "Give that backend the path / instead.")
        }
        "auth-secret" if is_elsewhere() => ("for another namespace's Secret", "Copy the Secret into this namespace."),
        "auth-tls-secret" if inspection.ingress.rules.iter().all(|rule| rule.host.is_empty()) => {
            ("where no rule has a host", "Give each rule a host.")
        }
        "proxy-body-size" | "client-body-buffer-size"
            if value != "0" && value_of("proxy-request-buffering") != "on" =>
        {
            ("unless requests are buffered", "Add proxy-request-buffering: \"on\".")
        }
        "proxy-buffer-size" | "proxy-buffers-number" | "proxy-max-temp-file-size"
            if value_of("proxy-buffering") != "on" =>
        {
            ("unless responses are buffered", "Remove it: Traefik needs no buffer for large headers.")
        }
        "proxy-http-version" if value.trim() == "1.0" => ("for HTTP/1.0", "Use 1.1."),
        "backend-protocol" if ["FCGI", "AUTO_HTTP"].iter().any(|one| one.eq_ignore_ascii_case(value)) => {
            ("protocol, and speaks plain HTTP", "Use HTTP, HTTPS, GRPC or GRPCS.")
        }
        _ if name.starts_with("proxy-ssl-") && !has_tls_to_backend() => {
            ("unless the backend speaks TLS", "Add backend-protocol: HTTPS.")
        }
        _ => return None,
    })
}

/// Why a path that ingress-nginx serves would not match the same requests.
fn unmatched(inspection: &Inspection, path: &Path) -> Option<(String, &'static str)> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-/".contains(c);
    let text = Quoted(path.path);
    if path.is_literal() && !path.path.chars().all(is_plain) {
        let message = format!("by default, {WHO} serves no path of this Ingress, since {text} is not plain text");
        return Some((message, "Set its pathType to ImplementationSpecific."));
    }
    let host = inspection.ingress.rules[path.rule].host;
    if !ingress_nginx::makes_regexes(inspection.served)
        && !inspection.view.has_regexes_beside(inspection.claimant, host)
    {
        return None;
    }
    if path.path_type == Some("Exact") {
        let message = format!("{WHO} matches only {text} itself, where ingress-nginx takes it for a regex");
        return Some((message, "If requests under it should match, set its pathType to ImplementationSpecific."));
    }
    let reason = re2::syntax_error(path.path)?;
    Some((format!("{WHO} cannot compile {text}, so it matches nothing: {reason}"), "Write a regex that RE2 accepts."))
}
