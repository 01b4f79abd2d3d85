use super::Origin;
use super::prelude::*;
use crate::schema::builtin::{self, Closed};

/// Wrong types, missing fields and unknown fields, by the built-in JSON Schema of the object's version.
///
/// A mistyped field is dropped by some clients, and what is left may mean something else: a rule whose `Host` is
/// dropped catches every host. In a cluster, unknown fields outside `spec` pass, since the API server may be
/// newer than this program.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Schema {}

impl Rule for Schema {
    const ABOUT: About = About {
        id: "schema",
        group: Group::Structure,
        baseline: Deny,
        strict: Deny,
        fails: r#"spec.rules[0].http.paths[0].backend.service.port.number: "80""#,
        passes: "spec.rules[0].http.paths[0].backend.service.port.number: 80",
        predicts_the_api_server: true,
        ..About::PLAIN
    };
}

impl Check for Schema {
    fn check_ingress(&self, cx: &IngressContext, report: &mut Report) {
        let closed = match cx.origin {
            Origin::Manifest => Closed::Everywhere,
            Origin::ApiServer => Closed::InSpec,
        };
        builtin::schema(cx.ingress.version, closed).check(cx.ingress.json, |mismatch| report.add_mismatch(mismatch));
    }
}
