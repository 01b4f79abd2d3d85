use std::collections::HashMap;

use super::prelude::*;
use crate::hosts::{Conflict, ConflictKind, Route};
use crate::ingress::names;

/// A host that another namespace holds, or, on a host that they share, a route that another namespace has.
///
/// Any namespace can otherwise take another's traffic. Rule hosts, exact TLS hosts, `server-alias`,
/// external-dns's `hostname` and ALB `host-header` conditions all count. So does a rule with no host beside a
/// Traefik `router.priority`, which outranks every host.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HostOwnership {}

impl Rule for HostOwnership {
    const ABOUT: About = About {
        id: "host-ownership",
        group: Group::Tenancy,
        baseline: Deny,
        strict: Deny,
        example: Example {
            policy: "",
            fails: "spec.rules[0].host: shop.example.com",
            passes: "spec.rules[0].host: news.example.com",
        },
    };
}

impl Check for HostOwnership {
    fn check(&self, cx: &Context, report: &mut Report) {
        // Traefik reads its keys in any case.
        if let Some((_, priority)) =
            cx.ingress.annotations().find(|(key, _)| key.eq_ignore_ascii_case(TRAEFIK_PRIORITY))
        {
            for rule in cx.ingress.rules.iter().filter(|rule| rule.host.is_empty()) {
                let message = "a rule with no host and a Traefik router.priority outranks every other host";
                report.add(rule.field(), priority, message, "Give the rule a host, or remove the priority.");
            }
        }
        let conflicts = cx.conflicts();
        if !conflicts.is_empty() {
            report_hosts(cx, &conflicts, report);
            report_routes(cx, &conflicts, report);
        }
    }
}

const TRAEFIK_PRIORITY: &str = "traefik.ingress.kubernetes.io/router.priority";
const IF_IT_FAILS: &str = "If that write fails, the reservation lapses, by default after a minute; retry then.";

type Conflicts<'a> = HashMap<&'a str, Vec<&'a Conflict>>;

fn report_hosts(cx: &Context, conflicts: &Conflicts, report: &mut Report) {
    for claimed in cx.hosts() {
        let mut on_host = conflicts.get(&*claimed.name).into_iter().flatten();
        let Some(conflict) = on_host.find(|conflict| conflict.kind == ConflictKind::Host) else { continue };
        let (host, owner) = (Quoted(&claimed.name), Plain(&conflict.namespace));
        let (message, help) = if conflict.pending {
            (
                format!("{host} is reserved for namespace {owner}, whose write is in flight"),
                format!("Use another host. {IF_IT_FAILS}"),
            )
        } else {
            let help =
                format!("Use another host, or ask its owner to set ingress-guard/share-with: {}.", Plain(cx.namespace));
            (format!("{host} belongs to namespace {owner}"), help)
        };
        report.add(claimed.field(), &claimed.name, message, help);
    }
}

fn report_routes(cx: &Context, conflicts: &Conflicts, report: &mut Report) {
    let by_route: HashMap<_, _> =
        conflicts.values().flatten().map(|conflict| ((&*conflict.host, &conflict.kind), conflict)).collect();
    for rule in &cx.ingress.rules {
        let host = names::canonical_host(rule.host);
        for path in &rule.paths {
            let route = ConflictKind::Route(Route::of(path));
            let Some(conflict) = by_route.get(&(&*host, &route)) else { continue };
            let (state, advice) = if conflict.pending {
                ("is reserved for", IF_IT_FAILS)
            } else {
                ("belongs to", "The host is shared, but each route has one owner.")
            };
            let message =
                format!("{} on {} {state} namespace {}", Quoted(path.path), Quoted(&host), Plain(&conflict.namespace));
            report.add(path.field().then("path"), (&host, &route), message, format!("Use another path. {advice}"));
        }
    }
}
