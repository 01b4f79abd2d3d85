mod outranking;

use std::collections::HashMap;

use super::guests;
use super::prelude::*;
use crate::controllers::Assignments;
use crate::hosts::{Conflict, ConflictKind, Standing};
use crate::model::Role;

/// A write that would get requests for another namespace's host.
///
/// That is a host which another namespace holds or, on a host that they share, a route which it has. It is also a
/// wildcard or a rule with no host that its controller would try before that namespace's route, a guest that reaches
/// beyond its paths, and a route that would cancel that namespace's TLS options. Names in annotations count too, such
/// as `server-alias` and external-dns's `hostname`, and so does a value that hides which names it has.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct HostOwnership {
    /// Globs of classes that have a proxy to themselves. By default, one Traefik is taken to serve all its classes.
    separate_classes: Globs,
    /// Traefik runs with `strictPrefixMatching`, which changes what a `Prefix` matches and how it ranks.
    strict_prefix_matching: bool,
}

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
        guards: Some(Guard::Hosts),
        reads_the_index: true,
        cluster_options: &["separateClasses", "strictPrefixMatching"],
        ..About::PLAIN
    };
}

impl Check for HostOwnership {
    fn check(&self, cx: &Context, report: &mut Report) {
        for fault in &cx.reading.faults {
            report.add(fault.place.field(), fault.value, fault.message.clone(), fault.help);
        }
        let conflicts = cx.conflicts();
        if !conflicts.is_empty() {
            report_hosts(cx, &conflicts, report);
            report_routes(cx, &conflicts, report);
            outranking::report(cx, &conflicts, report);
        }
        report_names_not_held(cx, report);
        for overreach in guests::overreaches(cx).into_iter().filter(|overreach| overreach.keeper.is_some()) {
            overreach.report(report);
        }
    }

    fn describe_cluster(&self, assignments: &mut Assignments) {
        assignments.separate_classes = self.separate_classes.clone();
        assignments.strict_prefixes = self.strict_prefix_matching;
    }
}

type Conflicts<'a> = HashMap<&'a str, Vec<&'a Conflict>>;

fn report_hosts(cx: &Context, conflicts: &Conflicts, report: &mut Report) {
    for mention in cx.hosts() {
        for conflict in conflicts.get(&*mention.name).into_iter().flatten() {
            match conflict.kind {
                ConflictKind::Host => {
                    report
                        .about(&mention.name)
                        .add_with(mention.place.field(), &mention.name, || taken_host(cx, mention.role, conflict));
                }
                ConflictKind::TlsOptions => report_tls_options(mention.place.field(), conflict, report),
                _ => {}
            }
        }
    }
}

fn taken_host(cx: &Context, role: Role, conflict: &Conflict) -> (String, String) {
    let (owner, namespace) = (Plain(&conflict.namespace), Plain(cx.namespace));
    let (host, remedy) = match role {
        Role::Redirect => (format!("the redirect is from {}, which", Quoted(&conflict.host)), "Remove the redirect"),
        _ => (Quoted(&conflict.host).to_string(), "Use another host"),
    };
    if conflict.pending {
        let message = format!("{host} is reserved for namespace {owner}, whose write is in flight");
        return (message, format!("{remedy}. {IF_IT_FAILS}"));
    }
    let help = match cx.ask(|view| view.entitlement(&conflict.host, cx.namespace)) {
        // No invitation opens a host that the policy gives to others.
        Standing::Excluded => format!("{remedy}."),
        _ => format!("{remedy}, or ask its owner to set ingress-guard/share-with: {namespace}."),
    };
    (format!("{host} belongs to namespace {owner}"), help)
}

fn report_tls_options(field: Field, conflict: &Conflict, report: &mut Report) {
    let message = format!(
        "this would cancel the TLS options that namespace {} has on {}, such as a check of client certificates",
        Plain(&conflict.namespace),
        Quoted(&conflict.host)
    );
    let help =
        "The proxy drops both where two routes on a host differ in them. Use another host, or the very same options.";
    report.about(&conflict.host).add(field, (&conflict.host, "TLS options"), message, help);
}

fn report_routes(cx: &Context, conflicts: &Conflicts, report: &mut Report) {
    let by_route: HashMap<_, _> =
        conflicts.values().flatten().map(|conflict| ((&*conflict.host, &conflict.kind), conflict)).collect();
    for mention in &cx.reading.mentions {
        for path in &mention.paths {
            let route = ConflictKind::Route(path.route.clone());
            let Some(conflict) = by_route.get(&(&*mention.name, &route)) else { continue };
            let (state, advice) = if conflict.pending {
                ("is reserved for", IF_IT_FAILS)
            } else {
                ("belongs to", "Or have that namespace give it up: each route has one owner.")
            };
            let (text, host, owner) = (Quoted(&path.path), Quoted(&mention.name), Plain(&conflict.namespace));
            let message = format!("{text} on {host} {state} namespace {owner}");
            let identity = (&mention.name, &route, cx.reading.diverts);
            report.about(&mention.name).add(
                path.place.field(),
                identity,
                message,
                format!("Use another path. {advice}"),
            );
        }
    }
}

/// Names that the object acts on without holding them.
fn report_names_not_held(cx: &Context, report: &mut Report) {
    for mention in cx.reading.mentions.iter().filter(|mention| !mention.role.holds()) {
        let host = (*mention.name).into();
        if mention.role == Role::Published
            && let Some(owner) = cx.ask(|view| view.router_of_wildcard(&host, cx.namespace))
        {
            let message =
                format!("this would be published in DNS, but {} belongs to namespace {}", Quoted(&host), Plain(&owner));
            report.about(&host).add(
                mention.place.field(),
                &host,
                message,
                "List only your own hosts here. The certificate can stay.",
            );
        }
        for rank in &mention.ranks {
            if let Some(conflict) = cx.ask(|view| view.cancelled_tls(&cx.claimant, &host, &rank.presence)) {
                report_tls_options(mention.place.field(), &conflict, report);
            }
        }
    }
}
