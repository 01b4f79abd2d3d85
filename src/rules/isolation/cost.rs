//! Principle 6: cost is bounded.
//!
//! All tenants share one process, and wait for one reload.

use crate::controllers::{each_bounded_number, named_objects};
use crate::json::{Field, Json};
use crate::kinds::gateway;
use crate::rules::{Context, Report};

/// Of a route's parents, hostnames, matches and backends.
const MOST_COMBINATIONS: usize = 2048;
/// Traefik builds a TraefikService's backends anew for each route that uses it.
const MOST_BACKENDS: usize = 32;
/// In one list. Each may take a buffer for every request. Gateway API allows as many filters.
const MOST_MIDDLEWARES: usize = 16;

pub fn check(cx: &Context, report: &mut Report) {
    let (kind, spec) = (cx.object.kind, cx.object.spec);
    let mut limit = |count: usize, most: usize, what: &str| {
        if count > most {
            let message = format!("its {what} are {count}, which is more than {most}");
            report.add(Field::new("spec"), (what, count), message, "Use fewer, or split it into smaller objects.");
        }
    };
    if kind.group == gateway::GROUP {
        return limit(combinations(spec), MOST_COMBINATIONS, "parents times hostnames times matches times backends");
    }
    if kind.is_ingress() {
        return limit(named_objects(&cx.served.annotations).count(), MOST_MIDDLEWARES, "middlewares and TLS options");
    }
    let (mut backends, mut middlewares) = (0, 0);
    spec.walk("spec", &mut |trail, json| {
        backends += usize::from(matches!(trail.key, "services" | "mirrors"));
        middlewares = middlewares.max(json.get("middlewares").items().len());
        true
    });
    limit(backends, if kind.is_route { MOST_COMBINATIONS } else { MOST_BACKENDS }, "backends");
    limit(middlewares, MOST_MIDDLEWARES, "middlewares in one list");
    // Traefik allocates by no number of a route.
    if kind.is_route {
        return;
    }
    each_bounded_number(cx.object, |trail, number, bounds| {
        if !bounds.is_cheap.contains(&number) {
            let message = format!("{number} is outside the range that is safe for the proxy");
            report.add(trail.field(), (trail.key, number), message, bounds.help());
        }
    });
}

fn combinations(spec: &Json) -> usize {
    let count = |json: &Json, key| json.get(key).items().len().max(1);
    let rules = spec.get("rules").items().iter().map(|rule| count(rule, "matches") * count(rule, "backendRefs"));
    rules.sum::<usize>().saturating_mul(count(spec, "parentRefs") * count(spec, "hostnames"))
}
