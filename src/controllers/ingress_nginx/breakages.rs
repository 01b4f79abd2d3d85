//! Values that are each well formed, but together crash the controller or make nginx refuse its configuration.

use super::{CATALOGUE, canaries, captures, ciphers, is_on, locations};
use crate::controllers::annotations::{Annotation, List, scalar};
use crate::controllers::inspection::{Inspection, Remarks};
use crate::kinds::ingress::Path;
use crate::model::Metadata;

pub const STOPS: &str = "nginx then stops reloading";
/// nginx reads a parameter, with the quote and the space after it, into a buffer of 4,096 bytes.
const LONGEST_BARE: usize = 4094;
const LONGEST_QUOTED: usize = 4093;
/// No shorter path comes near those, even with every character a `$`.
const SURELY_FITS: usize = 200;
/// What fits a bucket of nginx's hash tables, at the sizes that the controller gives them by default.
const LONGEST_HEADER: usize = 46;
const LONGEST_LIMITED_NAME: usize = 133;

pub fn find(inspection: &Inspection, remarks: &mut Remarks) {
    let Inspection { served, ingress, .. } = inspection;
    let is_canary = is_on(served, "canary");
    for rule in ingress.rules.iter().filter(|rule| is_canary && !rule.has_http) {
        let message = "a canary's rule with no http crashes ingress-nginx";
        remarks.add(rule.field(), rule.host, message, "Give the rule the paths of the main Ingress, or remove it.");
    }
    if !is_canary || canaries::shares_a_backend(inspection.view, inspection.claimant) {
        locations::find_duplicates(inspection, remarks);
    }
    // A rule with no paths is rendered too. So is a canary, as soon as another Ingress uses its Service.
    long_paths(inspection, remarks);
    captures::find_reserved(inspection, remarks);
    for annotation in &served.annotations {
        if let Some((problem, help)) = fault_of(inspection, annotation) {
            remarks.on(annotation, format!("{problem}, and {STOPS}"), help);
        }
    }
}

fn fault_of(inspection: &Inspection, annotation: &Annotation) -> Option<(String, String)> {
    let fault = |problem: &str, help: &str| Some((problem.to_owned(), help.to_owned()));
    let value_of = |name| inspection.served.value(&CATALOGUE, name).unwrap_or_default().trim();
    let is_limited = |name| value_of(name).parse().is_ok_and(|limit: i32| limit > 0);
    let value = annotation.value.trim();
    match annotation.name_in(&CATALOGUE)? {
        name @ ("proxy-busy-buffers-size"
        | "proxy-max-temp-file-size"
        | "proxy-buffers-number"
        | "proxy-buffer-size") => {
            let is_to_blame = |keys: &[&'static str]| keys.iter().find(|key| !value_of(key).is_empty()) == Some(&name);
            let (problem, help) = Buffers::of(inspection)?.fault(is_to_blame)?;
            Some((problem, help + " If the controller has other defaults, give them in the option controllerDefaults."))
        }
        "proxy-redirect-from" if value == "default" => {
            let protocol = value_of("backend-protocol").to_ascii_uppercase();
            let is_plain = matches!(&*protocol, "" | "HTTP" | "HTTPS");
            fault("this needs a backend that speaks HTTP or HTTPS", "Name the text to replace.").filter(|_| !is_plain)
        }
        "cors-allow-origin"
            if is_on(inspection.served, "enable-cors") && origins_regex_length(value) > LONGEST_BARE =>
        {
            fault("these origins make a regex that is too long", "List fewer, or use https://*.example.com.")
        }
        "limit-connections" if value.parse().is_ok_and(|limit: i32| limit > u16::MAX.into()) => {
            fault("nginx counts no more than 65535 connections", "Lower it, or remove it.")
        }
        "limit-burst-multiplier" if value.parse() == Ok(0) && (is_limited("limit-rps") || is_limited("limit-rpm")) => {
            fault("a burst cannot be 0", "Write 1 or more.")
        }
        name @ ("limit-connections" | "limit-rps" | "limit-rpm") if is_limited(name) => {
            let length = inspection.claimant.namespace.len() + stored_name_length(inspection.ingress.metadata);
            let help = format!("Keep the namespace and the name within {LONGEST_LIMITED_NAME} characters together.");
            fault("a limit needs a variable whose name would be too long", &help)
                .filter(|_| length > LONGEST_LIMITED_NAME)
        }
        "ssl-ciphers" if is_on(inspection.served, "canary") => None,
        "proxy-ssl-ciphers" if value_of("proxy-ssl-secret").is_empty() => None,
        "ssl-ciphers" | "proxy-ssl-ciphers" if value.len() <= LONGEST_BARE && !ciphers::is_usable(value) => {
            fault("this selects no cipher for TLS 1.2", "Add one. The suites of TLS 1.3 are not chosen here.")
        }
        "auth-response-headers"
            if !value_of("auth-url").is_empty()
                && List::Inline.items(value).any(|name| name.len() > LONGEST_HEADER) =>
        {
            let help = "Shorten it. If the controller has a larger proxy-headers-hash-bucket-size, list this key in the option except.";
            fault(&format!("a header's name has over {LONGEST_HEADER} bytes"), help)
        }
        "auth-tls-match-cn" if value.len() + value.matches('\\').count() > LONGEST_QUOTED => {
            fault("with its backslashes escaped, this is too long for one parameter", "Shorten it.")
        }
        "mirror-target" if has_a_bad_address(value) => {
            fault("the URL has a user or a bad port", "Write only a host, and a port from 1 to 65535.")
        }
        "fastcgi-index" if value.len() > LONGEST_BARE => fault("this is too long for one parameter", "Shorten it."),
        "auth-signin-redirect-param" if !value_of("auth-signin").is_empty() && !value_of("auth-url").is_empty() => {
            let added = "?=$pass_access_scheme://$http_host$escaped_request_uri".len();
            let is_too_long = value_of("auth-signin").len() + value.len() + added > LONGEST_BARE + 1;
            fault("with auth-signin, this is too long for one parameter", "Shorten them.").filter(|_| is_too_long)
        }
        _ => None,
    }
}

/// The API server makes a name of at most 58 characters of the prefix, and five more.
fn stored_name_length(metadata: Metadata) -> usize {
    if metadata.name().is_empty() { metadata.generate_name().len().min(58) + 5 } else { metadata.name().len() }
}

/// nginx reads a URL at once only if it has no variable.
fn has_a_bad_address(url: &str) -> bool {
    let authority = url.split_once("://").and_then(|(_, rest)| rest.split(['/', '?']).next()).unwrap_or_default();
    let port = authority.rsplit(']').next().and_then(|rest| rest.split_once(':'));
    let is_bad = |(_, port): (_, &str)| port.starts_with('+') || !matches!(port.parse::<u16>(), Ok(1..));
    !url.contains('$') && (authority.contains('@') || port.is_some_and(is_bad))
}

/// In bytes. The controller gives every buffer the same size.
struct Buffers {
    size: i64,
    number: i64,
    busy: Option<i64>,
    temp_file: i64,
}

impl Buffers {
    /// `None` where a value cannot be read.
    fn of(inspection: &Inspection) -> Option<Buffers> {
        let read =
            |name, default| scalar::size_in_bytes(inspection.value_or_default(&CATALOGUE, name).unwrap_or(default));
        Some(Buffers {
            size: read("proxy-buffer-size", "4k")?,
            number: read("proxy-buffers-number", "4")?,
            busy: read("proxy-busy-buffers-size", ""),
            temp_file: read("proxy-max-temp-file-size", "1024m")?,
        })
    }

    /// `is_to_blame` gets the keys that have a part in a fault, the likeliest first.
    fn fault(&self, is_to_blame: impl Fn(&[&'static str]) -> bool) -> Option<(String, String)> {
        let Buffers { size, number, busy, temp_file } = *self;
        let (busy, all_but_one) = (busy.unwrap_or(size.saturating_mul(2)), size.saturating_mul(number - 1));
        if !(size..=all_but_one).contains(&busy)
            && is_to_blame(&["proxy-busy-buffers-size", "proxy-buffers-number", "proxy-buffer-size"])
        {
            return Some((
                format!("{busy} bytes of busy buffers do not suit {number} buffers of {size} bytes"),
                format!(
                    "Set proxy-busy-buffers-size to at least {size} and at most {all_but_one}, or use more buffers."
                ),
            ));
        }
        if (1..size).contains(&temp_file) && is_to_blame(&["proxy-max-temp-file-size", "proxy-buffer-size"]) {
            return Some((
                format!("a temporary file of {temp_file} bytes is smaller than a buffer of {size}"),
                format!("Set proxy-max-temp-file-size to 0, or to at least {size}."),
            ));
        }
        None
    }
}

/// Of `((https://a\.example\.com)|(https://[A-Za-z0-9\-]+\.example\.org))$`.
fn origins_regex_length(origins: &str) -> usize {
    let length = |origin: &str| {
        let wildcard = if origin.contains('*') { r"[A-Za-z0-9\-]+".len() - 1 } else { 0 };
        origin.len() + origin.matches('.').count() + wildcard + "()|".len()
    };
    let all: usize = List::Inline.items(origins).filter(|origin| !origin.is_empty()).map(length).sum();
    all + "()$".len() - "|".len()
}

fn long_paths(inspection: &Inspection, remarks: &mut Remarks) {
    let has_cache_key = inspection.find(&CATALOGUE, "auth-cache-key").is_some();
    for path in inspection.ingress.paths().filter(|path| has_cache_key || path.path.len() > SURELY_FITS) {
        if let Some(parameter) = overlong_parameter(inspection, path) {
            let message = format!("this path makes {parameter} too long for one parameter, and {STOPS}");
            remarks.add(path.place().field(), (path.path, parameter), message, "Shorten it.");
        }
    }
}

fn overlong_parameter(inspection: &Inspection, path: &Path) -> Option<&'static str> {
    let (served, text) = (inspection.served, path.path);
    let (is_regex, is_exact) = (super::makes_regexes(served), path.path_type == Some("Exact"));
    let slash = usize::from(!locations::is_regex(served, text) && !is_exact && !text.ends_with('/'));
    let quoted = text.len() + text.matches(['\\', '"']).count();
    let with_dollars = quoted + text.matches('$').count() * ("${literal_dollar}".len() - 1);
    if quoted + slash + usize::from(is_regex) > LONGEST_QUOTED || with_dollars > LONGEST_QUOTED + 1 {
        return Some("its location");
    }
    if served.value(&CATALOGUE, "rewrite-target").is_some() && quoted + "(?i)".len() > LONGEST_QUOTED {
        return Some("the regex of rewrite-target");
    }
    served.value(&CATALOGUE, "auth-url")?;
    let in_base64 = (4 * (text.len() + slash)).div_ceil(3);
    let auth_location = "/_external-auth-".len() + in_base64 + if is_exact { "-Exact".len() } else { "-Prefix".len() };
    let cache_key = served.value(&CATALOGUE, "auth-cache-key").map(|key| {
        let host = inspection.ingress.rules[path.rule].host;
        host.len().max("_".len()) + auth_location + key.trim().len()
    });
    (auth_location > LONGEST_BARE || cache_key > Some(LONGEST_QUOTED + 1)).then_some("the location of auth-url")
}
