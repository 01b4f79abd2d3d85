use super::prelude::*;
use crate::model::Exposure;

/// A rule with no host, or a default backend.
///
/// On a shared controller either can receive the requests for every host that nobody else serves. Among other
/// kinds this finds a route with no host that `hostless-route` spares, and a TLSOption or TLSStore named `default`.
/// It does not apply in `platformNamespaces`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CatchAll {}

impl Rule for CatchAll {
    const ABOUT: About = About {
        id: "catch-all",
        group: Group::Tenancy,
        baseline: Audit,
        strict: Deny,
        isolates: true,
        fails: "spec.rules[0].host: null",
        passes: "spec.rules[0].host: blog.example.com",
        ..About::PLAIN
    };
}

impl Check for CatchAll {
    fn check(&self, cx: &Context, report: &mut Report) {
        if cx.is_platform(cx.namespace) {
            return;
        }
        for unbound in cx.reading.unbound.iter().filter(|unbound| !matches!(unbound.exposure, Exposure::Shared)) {
            report.add_unbound(unbound, false);
        }
    }

    fn check_ingress(&self, cx: &IngressContext, report: &mut Report) {
        // The solver for an IP address can have no host.
        if cx.is_platform(cx.namespace) || cx.is_a_solver_itself() {
            return;
        }
        for rule in cx.ingress.rules.iter().filter(|rule| rule.host.is_empty()) {
            let message = "a rule with no host catches every host";
            report.add(rule.field().then("host"), "rule", message, "Give the rule a host.");
        }
        if cx.ingress.default_backend().is_some() {
            let message = "a default backend catches every request that no rule matches";
            let help = "Use a rule with a host and the path / instead.";
            report.add(cx.ingress.default_backend_field(), "backend", message, help);
        }
    }
}
