//! What nginx compiles when it loads a value: its variables, and its regex. Either can stop every reload.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::sync::LazyLock;

use super::{CATALOGUE, is_on};
use crate::controllers::annotations::{self, Annotation, Complaint, pcre1};
use crate::controllers::inspection::{Inspection, Remarks};
use crate::text::{self, Plain};

static KNOWN: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let lines = include_str!("variables.txt").lines().filter(|line| !line.starts_with('#'));
    lines.flat_map(str::split_whitespace).collect()
});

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
    let is_used = match name {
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
    };
    is_used && !is_on(inspection.served, "canary")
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
    let mut used = text.split('$').skip(1).map(|rest| {
        let rest = rest.strip_prefix('{').unwrap_or(rest);
        &rest[..rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len())]
    });
    let captures = LazyCell::new(|| named_captures(inspection));
    let unknown = used.find(|variable| {
        let is_numbered = variable.is_empty() || variable.starts_with(|c: char| c.is_ascii_digit());
        !is_numbered && !is_defined(inspection, &variable.to_ascii_lowercase()) && !captures.contains(variable)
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
        || inspection.configured.variables.iter().any(|name| is_it(name.trim_start_matches('$')))
}

fn named_captures<'i>(inspection: &Inspection<'i>) -> HashSet<&'i str> {
    let values = inspection.served.annotations.iter().map(|annotation| annotation.value);
    let regexes = inspection.ingress.paths().map(|path| path.path).chain(values);
    regexes.flat_map(|regex| regex.split('<').skip(1)).filter_map(|rest| Some(rest.split_once('>')?.0)).collect()
}
