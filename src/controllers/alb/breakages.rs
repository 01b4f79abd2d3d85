//! What keeps the controller from building a load balancer's rules. Every member of the group then waits.

use std::collections::HashMap;

use super::conditions::Conditions;
use super::group_settings::items;
use super::listeners::{self, Protocol};
use super::{CATALOGUE, CONDITIONS, backend_of, group};
use crate::controllers::annotations::{json, scalar};
use crate::controllers::inspection::{Inspection, Remarks};
use crate::json::Json;
use crate::kinds::ingress::Path;
use crate::text::Quoted;

pub const STALLS: &str = "the controller then stops updating the load balancer";
/// AWS's limits on a rule.
const MOST_VALUES: usize = 5;
const LONGEST_VALUE: usize = 128;

/// How many plain values, and how many regexes.
type Count = (usize, usize);

/// Of the conditions of one backend.
#[derive(Clone, Copy, Default)]
struct Counts {
    hosts: Count,
    paths: Count,
    all: Count,
}

pub fn find(inspection: &Inspection, remarks: &mut Remarks) {
    for (_, place) in inspection.ingress.backends().filter(|(backend, _)| backend.resource().is_some()) {
        remarks.add(
            place.field(),
            (),
            format!("a backend is no Service, and {STALLS}"),
            "Use a Service, or an action.",
        );
    }
    in_rules(inspection, remarks);
    let has_https = || listeners::of(inspection.served).values().any(|protocol| *protocol == Protocol::Https);
    if let Some(jwt) = inspection.find(&CATALOGUE, "jwt-validation")
        && inspection.served.value(&CATALOGUE, "auth-type").is_some_and(|kind| kind != "none")
        && has_https()
    {
        remarks.on(jwt, format!("this cannot stand beside auth-type, and {STALLS}"), "Remove one of the two.");
    }
    if let Some(annotation) = inspection.find(&CATALOGUE, "mutual-authentication")
        && let Ok(entries) = json::parse(annotation.value)
        && let Some((problem, help)) = fault_in_client_checks(&entries)
    {
        remarks.on(annotation, format!("{problem}, and {STALLS}"), help);
    }
    in_front_addresses(inspection, remarks);
    group::find_disagreements(inspection, remarks);
}

fn in_front_addresses(inspection: &Inspection, remarks: &mut Remarks) {
    let Some(addresses) = inspection.find(&CATALOGUE, "frontend-nlb-eip-allocations") else { return };
    let (value_of, count) = (|name| inspection.served.value(&CATALOGUE, name), |list| items(list).count());
    let fit = value_of("frontend-nlb-scheme") != Some("internal")
        && value_of("frontend-nlb-subnets").is_none_or(|subnets| count(subnets) == count(addresses.value));
    if !fit && value_of("enable-frontend-nlb").is_some_and(scalar::is_on) {
        let help = "Give one for each subnet of an internet-facing load balancer.";
        remarks.on(addresses, format!("these do not suit the scheme or the subnets, and {STALLS}"), help);
    }
}

fn fault_in_client_checks(entries: &Json) -> Option<(&'static str, &'static str)> {
    match entries.items() {
        [] if entries.is_object() => None,
        [] => Some(("the list is empty", "Remove the annotation.")),
        entries => entries.iter().find_map(fault_in_client_check),
    }
}

fn fault_in_client_check(entry: &Json) -> Option<(&'static str, &'static str)> {
    let get = |name| json::member(entry, name).unwrap_or(&Json::Null);
    let (verifies, advertises) = (get("mode").text() == "verify", get("advertiseTrustStoreCaNames"));
    let has_trust_store = !get("trustStore").text().is_empty();
    if !get("port").as_i64().is_some_and(|port| (1..=65535).contains(&port)) {
        Some(("a port is no number from 1 to 65535", "Write the port of an HTTPS listener."))
    } else if !verifies && (has_trust_store || !advertises.is_null() || !get("ignoreClientCertificateExpiry").is_null())
    {
        Some(("only the mode verify takes a trust store and its settings", "Remove them, or set that mode."))
    } else if !advertises.is_null() && !matches!(advertises.text(), "on" | "off") {
        Some(("advertiseTrustStoreCaNames is neither on nor off", "Write \"on\" or \"off\"."))
    } else {
        None
    }
}

fn in_rules(inspection: &Inspection, remarks: &mut Remarks) {
    let mut by_backend = HashMap::new();
    for annotation in inspection.served.all(&CATALOGUE, CONDITIONS) {
        if let Ok(conditions) = Conditions::parse(annotation.value) {
            let [hosts, paths, all] =
                [Some("host-header"), Some("path-pattern"), None].map(|field| conditions.count(field));
            by_backend.insert(backend_of(annotation), Counts { hosts, paths, all });
        }
    }
    let has_regexes = inspection.served.value(&CATALOGUE, "use-regex-path-match").is_some_and(scalar::is_on);
    for path in inspection.ingress.paths() {
        let counts = path.backend.service().and_then(|name| by_backend.get(name)).copied().unwrap_or_default();
        let host = inspection.ingress.rules[path.rule].host;
        if let Some((problem, help)) = fault_of(host, path, has_regexes && !path.is_literal(), counts) {
            let message = format!("{} {problem}, and {STALLS}", Quoted(path.path));
            remarks.add(path.place().field(), (host, path.path, problem), message, help);
        }
    }
}

fn fault_of(host: &str, path: &Path, is_regex: bool, conditions: Counts) -> Option<(&'static str, &'static str)> {
    // A prefix becomes the path itself, and the path with `/*`.
    let is_prefix = path.path_type == Some("Prefix") && path.path != "/";
    let patterns = usize::from(!path.path.is_empty()) + usize::from(is_prefix);
    let longest = if is_prefix { path.path.trim_end_matches('/').len() + "/*".len() } else { path.path.len() };
    let (own_values, own_regexes) = if is_regex { (0, patterns) } else { (patterns, 0) };
    let hosts = usize::from(!host.is_empty());

    if path.is_literal() && path.path.contains(['*', '?']) {
        Some((
            "has a wildcard under Prefix or Exact",
            "Remove the wildcard, or set pathType to ImplementationSpecific.",
        ))
    } else if (!is_regex && longest > LONGEST_VALUE) || host.len() > LONGEST_VALUE {
        Some(("or its host is longer than AWS's 128 characters", "Shorten it."))
    } else if conditions.hosts.0 + hosts > 0 && conditions.hosts.1 > 0 {
        Some((
            "has both plain hosts and regexes for hosts",
            "Use a rule with no host, or plain values in its conditions.",
        ))
    } else if conditions.paths.0 + own_values > 0 && conditions.paths.1 + own_regexes > 0 {
        Some(("has both plain paths and regexes for paths", "Use one of the two in the path and its conditions."))
    } else if conditions.all.0 + conditions.all.1 + patterns + hosts > MOST_VALUES {
        Some(("has more than AWS's five values, with its host and conditions", "Spread them over several backends."))
    } else {
        None
    }
}
