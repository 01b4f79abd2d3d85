//! Annotations that do nothing without another, or beside another.

use super::{CATALOGUE, canaries, is_on};
use crate::controllers::annotations::{Annotation, Lookup};
use crate::controllers::ignored::Protection;
use crate::controllers::inspection::{Inspection, Remarks};

pub fn protects(name: &str, value: &str) -> Option<Protection> {
    match name {
        "auth-tls-verify-client" if value == "off" => None,
        "proxy-ssl-verify" if value != "on" => None,
        "proxy-body-size" if value == "0" => None,
        "allowlist-source-range" | "whitelist-source-range" | "denylist-source-range" => Some(Protection::Access),
        "auth-type" | "auth-secret" | "auth-secret-type" | "auth-url" | "auth-signin" => Some(Protection::Access),
        "auth-tls-secret" | "auth-tls-verify-client" | "auth-tls-match-cn" => Some(Protection::Access),
        "auth-tls-verify-depth" | "ssl-ciphers" | "force-ssl-redirect" => Some(Protection::Other),
        "proxy-ssl-verify" | "proxy-ssl-ciphers" | "proxy-ssl-protocols" => Some(Protection::Other),
        "enable-modsecurity" | "enable-owasp-core-rules" | "modsecurity-snippet" => Some(Protection::Other),
        "limit-connections" | "limit-rps" | "limit-rpm" | "limit-rate" | "proxy-body-size" => Some(Protection::Other),
        _ => None,
    }
}

/// The keys of which one must be set for `name` to be read.
fn prerequisites(name: &str) -> &'static [&'static str] {
    match name {
        "auth-type" | "auth-url" | "auth-tls-secret" | "proxy-ssl-secret" => &[],
        "auth-secret" | "auth-secret-type" | "auth-realm" => &["auth-type"],
        "auth-signin-redirect-param" => &["auth-signin"],
        "auth-cache-duration" => &["auth-cache-key"],
        "canary-by-header-value" | "canary-by-header-pattern" => &["canary-by-header"],
        "affinity-mode" => &["affinity"],
        "mirror-host" | "mirror-request-body" => &["mirror-target"],
        "x-forwarded-prefix" => &["rewrite-target"],
        "permanent-redirect-code" => &["permanent-redirect"],
        "temporal-redirect-code" => &["temporal-redirect"],
        "proxy-redirect-to" => &["proxy-redirect-from"],
        "limit-burst-multiplier" => &["limit-rps", "limit-rpm"],
        "limit-allowlist" | "limit-whitelist" => &["limit-rps", "limit-rpm", "limit-connections"],
        _ if name.starts_with("auth-tls-") => &["auth-tls-secret"],
        _ if name.starts_with("auth-") => &["auth-url"],
        _ if name.starts_with("canary-") => &["canary"],
        _ if name.starts_with("cors-") => &["enable-cors"],
        _ if name.starts_with("proxy-ssl-") => &["proxy-ssl-secret"],
        _ if name.starts_with("session-cookie-") => &["affinity"],
        _ if name.starts_with("upstream-hash-by-") => &["upstream-hash-by"],
        _ => &[],
    }
}

fn is_in_force(annotation: &Annotation) -> bool {
    matches!(annotation.lookup, Lookup::Known(entry) if !entry.is_off(annotation.value))
}

pub fn find(inspection: &Inspection, remarks: &mut Remarks) {
    if is_on(inspection.served, "canary") {
        canaries::find_strays(inspection, remarks);
    }
    for annotation in inspection.served.annotations.iter().filter(|annotation| is_in_force(annotation)) {
        if let Some(name) = annotation.name_in(&CATALOGUE) {
            for_want_of_another(inspection, name, annotation, remarks);
        }
    }
}

/// Also where another annotation overrules it. Traefik's provider does the same.
pub fn for_want_of_another(inspection: &Inspection, name: &str, annotation: &Annotation, remarks: &mut Remarks) {
    let has = |name: &&'static str| inspection.served.all(&CATALOGUE, name).any(is_in_force);
    let (needed, value) = (prerequisites(name), annotation.value.trim());
    if !needed.is_empty() && !needed.iter().any(has) {
        let needed = needed.join(" or ");
        return remarks.ignored(
            annotation,
            format!("this is ignored without {needed}"),
            format!("Set {needed}, or remove this."),
        );
    }
    let is_per_request = protects(name, value).is_some() && name != "force-ssl-redirect";
    match name {
        "whitelist-source-range" if has(&"allowlist-source-range") => {
            remarks.on(annotation, "allowlist-source-range is read in place of this", "Merge the two lists.");
        }
        "permanent-redirect" if has(&"temporal-redirect") => {
            remarks.on(annotation, "temporal-redirect is read in place of this", "Remove one of the two.");
        }
        "proxy-redirect-from" if !matches!(value, "off" | "default") && !has(&"proxy-redirect-to") => {
            remarks.on(annotation, "this is ignored without proxy-redirect-to", "Set that, or remove this.");
        }
        _ if is_per_request && is_on(inspection.served, "ssl-passthrough") => {
            let help = "Have the backend do this, or remove ssl-passthrough.";
            remarks.ignored(annotation, "ssl-passthrough takes TLS connections past this", help);
        }
        _ if protects(name, value) == Some(Protection::Access) && is_on(inspection.served, "canary") => {
            let message =
                "a canary has the settings of the main Ingress, so the backend is left open unless that has this too";
            remarks.on(annotation, message, "Set it on the main Ingress, and remove it here.");
        }
        _ => {}
    }
}
