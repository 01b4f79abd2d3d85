mod metadata;
mod spec;

use super::prelude::*;

/// What the API server's own validation refuses.
///
/// In a cluster the API server gets there first, so this matters to `check`. There, a Service name must start
/// with a letter; in a cluster, which may be newer, it may start with a digit. A field that `schema` has already
/// refused is not reported twice.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Kubernetes {}

impl Rule for Kubernetes {
    const ABOUT: About = About {
        id: "kubernetes",
        group: Group::Structure,
        baseline: Deny,
        strict: Deny,
        example: Example {
            policy: "",
            fails: "spec.rules[0].host: Blog.example.com",
            passes: "spec.rules[0].host: blog.example.com",
        },
        predicts_the_api_server: true,
        echoes: Some(super::SCHEMA),
        ..About::PLAIN
    };
}

impl Check for Kubernetes {
    fn check_ingress(&self, cx: &IngressContext, report: &mut Report) {
        metadata::check(cx, report);
        spec::check(cx, report);
    }
}

const SUBDOMAIN: &str =
    "Use lower-case letters, digits, - and dots, with a letter or digit at both ends of each part, 253 at most.";

/// Reports a value that is not a valid `what`.
fn invalid(report: &mut Report, field: Field, value: &str, what: &str, help: &str) {
    report.add(field, (what, value), format!("{} is not a valid {what}", Quoted(value)), help);
}

/// Reports a fault that no single value has.
fn fault(report: &mut Report, field: Field, message: &str, help: &str) {
    report.add(field, message, message, help);
}
