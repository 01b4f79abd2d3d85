use std::collections::HashSet;

use super::prelude::*;
use crate::hosts::Route;
use crate::ingress::names;

/// The same class, host, path and path type twice in one namespace.
///
/// The controller picks one, often the older, and the other gets no traffic. An Ingress with the `canary`
/// annotation, whatever its value, is excepted.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DuplicateRoute {}

impl Rule for DuplicateRoute {
    const ABOUT: About = About {
        id: "duplicate-route",
        group: Group::Tenancy,
        baseline: Warn,
        strict: Deny,
        example: Example {
            policy: "",
            fails: "spec.rules[0].host: www.example.org",
            passes: "spec.rules[0].host: www.example.org\nspec.rules[0].http.paths[0].path: /admin",
        },
    };
}

impl Check for DuplicateRoute {
    fn check(&self, cx: &Context, report: &mut Report) {
        if cx.holder.canary {
            return;
        }
        // Claims hold each route once, so fewer routes than paths means a repeat within this Ingress.
        let routes: usize = cx.holder.claims.iter().map(|claim| claim.routes.len()).sum();
        let has_repeats = routes < cx.ingress.paths().count();
        let mut seen = HashSet::new();
        for rule in &cx.ingress.rules {
            let host = names::canonical_host(rule.host);
            for path in &rule.paths {
                let route = Route::of(path);
                let place = match cx.view.facts.index.sibling_on_route(&cx.holder, &host, &route) {
                    Some(sibling) => format!("Ingress {}", Plain(&sibling.name)),
                    None if has_repeats && !seen.insert((host.clone(), route.clone())) => "this Ingress".into(),
                    None => continue,
                };
                let on = if host.is_empty() { "with no host".into() } else { format!("on {}", Quoted(&host)) };
                let message = format!("{} {on} is already a route of {place}", Quoted(route.path()));
                report.add(path.field().then("path"), (&host, &route), message, "Remove one of the two.");
            }
        }
    }
}
