use super::Origin;
use super::prelude::*;
use crate::schema::api_server::Submitted;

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
        fails: "spec.rules[0].host: Blog.example.com",
        passes: "spec.rules[0].host: blog.example.com",
        predicts_the_api_server: true,
        echoes: Some(super::SCHEMA),
        ..About::PLAIN
    };
}

impl Check for Kubernetes {
    fn check_ingress(&self, cx: &IngressContext, report: &mut Report) {
        let is_manifest = cx.origin == Origin::Manifest;
        let submitted = Submitted { ingress: cx.ingress, old: cx.old, sent_as: cx.sent_as, is_manifest };
        submitted.check(|mismatch| report.add_mismatch(mismatch));
    }
}
