//! What nginx compiles when it loads a value: its variables, and its regex. Either can stop every reload.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::sync::LazyLock;

use super::{CATALOGUE, captures, is_on};
use crate::controllers::annotations::{self, Annotation, Complaint, List, pcre1};
use crate::controllers::inspection::{Inspection, Remarks};
use crate::text::{self, Plain};

/// The words of one paragraph of the table.
fn listed(paragraph: usize) -> impl Iterator<Item = &'static str> {
    let lines = include_str!("variables.txt").split("\n\n").nth(paragraph).unwrap_or_default().lines();
    lines.filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace)
}

static READ_ONLY: LazyLock<HashSet<&str>> = LazyLock::new(|| listed(1).collect());
static KNOWN: LazyLock<Vec<&str>> = LazyLock::new(|| (1..=4).flat_map(listed).collect());

pub fn is_read_only(variable: &str) -> bool {
    READ_ONLY.contains(&*variable.to_ascii_lowercase())
}

pub fn check(inspection: &Inspection, remarks: &mut Remarks) {
    for annotation in &inspection.served.annotations {
        let Some(name) = annotation.name_in(&CATALOGUE) else { continue };
        if is_rendered(inspection, name)
            && let Some(complaint) =
                old_regex(name, annotation).or_else(|| unknown_variable(inspection, name, annotation))
        {
            remarks.complain(annotation, complaint);
        }
    }
}

/// Whether the value gets into nginx.conf, where it is compiled. `upstream-hash-by` is read by Lua instead.
fn is_rendered(inspection: &Inspection, name: &str) -> bool {
    let has = |name| inspection.find(&CATALOGUE, name).is_some();
    match name {
        "app-root" | "auth-url" | "mirror-target" | "rewrite-target" | "temporal-redirect" | "upstream-vhost" => true,
        "proxy-cookie-domain" | "proxy-cookie-path" => true,
        "permanent-redirect" => !has("temporal-redirect"),
        "auth-signin" | "auth-request-redirect" | "auth-cache-key" => has("auth-url"),
        "auth-tls-error-page" | "auth-tls-match-cn" => has("auth-tls-secret"),
        "proxy-ssl-name" => has("proxy-ssl-secret"),
        "proxy-redirect-from" | "proxy-redirect-to" => has("proxy-redirect-from") && has("proxy-redirect-to"),
        "x-forwarded-prefix" => has("rewrite-target"),
        "modsecurity-transaction-id" => is_on(inspection.served, "enable-modsecurity"),
        "opentelemetry-operation-name" => is_on(inspection.served, "enable-opentelemetry"),
        _ => false,
    }
}

/// The value's regex, and the rest of it.
fn split_regex<'a>(name: &str, value: &'a str) -> (&'a str, &'a str) {
    let value = value.trim();
    match name {
        "auth-tls-match-cn" => (value, ""),
        "proxy-cookie-domain" | "proxy-cookie-path" | "proxy-redirect-from" if value.starts_with('~') => {
            value.trim_start_matches(['~', '*']).split_once(' ').unwrap_or((value.trim_start_matches(['~', '*']), ""))
        }
        _ => ("", value),
    }
}

fn old_regex(name: &str, annotation: &Annotation) -> Option<Complaint> {
    let reason = pcre1::refusal(split_regex(name, annotation.value).0)?;
    Some(Complaint::new(format!("ingress-nginx has PCRE 1, where {reason}"), "Write a regex that PCRE 8.45 accepts."))
}

fn unknown_variable(inspection: &Inspection, name: &str, annotation: &Annotation) -> Option<Complaint> {
    // A longer value is refused by its grammar.
    let text = text::clip(split_regex(name, annotation.value).1, 4096);
    // Only with no braces is a digit a group's number.
    let named = text.split('$').skip(1).filter(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()));
    let mut used = named.map(|rest| {
        let rest = rest.strip_prefix('{').unwrap_or(rest);
        &rest[..rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len())]
    });
    let captures = LazyCell::new(|| captures::all(inspection).map(str::to_ascii_lowercase).collect::<HashSet<_>>());
    let unknown = used.find(|variable| {
        let variable = variable.to_ascii_lowercase();
        !variable.is_empty() && !is_defined(inspection, &variable) && !captures.contains(&variable)
    })?;
    // A snippet can define any.
    if inspection.served.annotations.iter().any(|one| annotations::is_snippet(one.key, annotations::NGINX_PREFIX)) {
        return None;
    }
    let help = match text::nearest(unknown, KNOWN.iter().copied().filter(|name| !name.ends_with('*'))) {
        Some(nearest) => format!("Did you mean ${nearest}?"),
        None => "Write %24 for a dollar sign. If the controller's own configuration defines it, list it in the \
            rule's option variables."
            .to_owned(),
    };
    Some(Complaint::new(
        format!("nginx has no variable ${}, and then stops reloading", Plain(text::clip(unknown, 64))),
        help,
    ))
}

fn is_defined(inspection: &Inspection, variable: &str) -> bool {
    let is_it = |name: &str| match name.strip_suffix('*') {
        Some(prefix) => variable.starts_with(prefix),
        None => variable.eq_ignore_ascii_case(name),
    };
    KNOWN.iter().copied().any(is_it)
        || is_made_for_this_ingress(inspection, variable)
        || inspection.configured.variables.iter().any(|name| is_it(name.trim_start_matches('$')))
}

/// The template has these only where some Ingress needs them, and another's may be deleted.
fn is_made_for_this_ingress(inspection: &Inspection, variable: &str) -> bool {
    let served = inspection.served;
    let with_auth = |name| served.value(&CATALOGUE, "auth-url").and(served.value(&CATALOGUE, name));
    match variable {
        "auth_cookie" | "target" => with_auth("auth-url").is_some(),
        "cache_key" | "tmp_cache_key" => with_auth("auth-cache-key").is_some(),
        "escaped_request_uri" => with_auth("auth-signin").is_some(),
        "cors" => is_on(served, "enable-cors"),
        "subdomain" => inspection.ingress.rules.iter().any(|rule| rule.host.starts_with("*.")),
        _ if variable.starts_with("opentelemetry_") => is_on(served, "enable-opentelemetry"),
        _ => {
            let headers = List::Inline.items(with_auth("auth-response-headers").unwrap_or_default());
            let count = headers.filter(|header| !header.is_empty()).count();
            (0..count).any(|index| variable.strip_prefix("authheader") == Some(&index.to_string()))
        }
    }
}
