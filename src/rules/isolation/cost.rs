//! Principle 6: cost is bounded.
//!
//! All tenants share one process, and wait for one reload.

use crate::controllers::each_bounded_number;
use crate::json::{Field, Json};
use crate::kinds::{Target, gateway, traefik};
use crate::rules::{Context, Report};

/// Of a route's parents, hostnames, matches and backends.
const MOST_COMBINATIONS: usize = 2048;
/// Traefik builds a TraefikService's backends anew for each route that uses it.
const MOST_BACKENDS: usize = 32;

pub fn check(cx: &Context, report: &mut Report) {
    let mut limit = |count: usize, most: usize, what: &str| {
        if count > most {
            let message = format!("its {what} are {count}, which is more than {most}");
            report.add(Field::new("spec"), count, message, "Use fewer, or split it into smaller objects.");
        }
    };
    if cx.object.kind.group == gateway::GROUP {
        let what = "parents times hostnames times matches times backends";
        return limit(combinations(cx.object.spec), MOST_COMBINATIONS, what);
    }
    if *cx.object.kind == traefik::TRAEFIK_SERVICE {
        limit(backends(cx), MOST_BACKENDS, "backends");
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

fn backends(cx: &Context) -> usize {
    let mut count = 0;
    cx.object.each_reference(|_, reference| count += usize::from(reference.target == Target::Backend));
    count
}
