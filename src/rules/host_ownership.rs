use std::collections::HashMap;

use super::prelude::*;
use crate::hosts::{Conflict, ConflictKind, Route, Standing};
use crate::ingress::names;

/// A host that another namespace holds, or, on a host that they share, a route that another namespace has.
///
/// Any namespace can otherwise take another's traffic. Rule hosts, exact TLS hosts, `server-alias`,
/// external-dns's `hostname` and ALB `host-header` conditions all count. So does a rule with no host beside a
/// Traefik `router.priority`, which outranks every host, and an ALB host pattern
/// beside `group.name`.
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
        if cx.ingress.annotation(ALB_GROUP).is_some() {
            for (key, value) in cx.ingress.alb_host_patterns() {
                let message = "on a shared load balancer, a host pattern can match other namespaces' hosts";
                report.add(Field::annotation(key), value, message, "List the hosts by name, or as *.example.com.");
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
const ALB_GROUP: &str = "alb.ingress.kubernetes.io/group.name";
const IF_IT_FAILS: &str = "If that write fails, the reservation lapses, by default after a minute; retry then.";

type Conflicts<'a> = HashMap<&'a str, Vec<&'a Conflict>>;

fn report_hosts(cx: &Context, conflicts: &Conflicts, report: &mut Report) {
    // No invitation opens a host that the policy gives to others.
    let is_excluded = |host: &str| {
        cx.holder.claim(host).is_some_and(|claim| cx.view.standing(claim, cx.namespace) == Standing::Excluded)
    };
    for claimed in cx.hosts() {
        let mut on_host = conflicts.get(&*claimed.name).into_iter().flatten();
        let Some(conflict) = on_host.find(|conflict| conflict.kind == ConflictKind::Host) else { continue };
        let (host, owner) = (Quoted(&claimed.name), Plain(&conflict.namespace));
        let (message, help) = if conflict.pending {
            (
                format!("{host} is reserved for namespace {owner}, whose write is in flight"),
                format!("Use another host. {IF_IT_FAILS}"),
            )
        } else if is_excluded(&claimed.name) {
            (format!("{host} belongs to namespace {owner}"), "Use another host.".into())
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
                ("belongs to", "Or have that namespace give it up: each route has one owner.")
            };
            let message =
                format!("{} on {} {state} namespace {}", Quoted(path.path), Quoted(&host), Plain(&conflict.namespace));
            report.add(path.field().then("path"), (&host, &route), message, format!("Use another path. {advice}"));
        }
    }
}
