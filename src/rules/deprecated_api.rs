use super::prelude::*;

/// A v1beta1 version.
///
/// Kubernetes 1.22 removed both, so the manifest will stop applying at the next upgrade.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DeprecatedApi {}

impl Rule for DeprecatedApi {
    const ABOUT: About = About {
        id: "deprecated-api",
        group: Group::Structure,
        baseline: Warn,
        strict: Deny,
        fails: "apiVersion: extensions/v1beta1",
        passes: "apiVersion: networking.k8s.io/v1",
        ..About::PLAIN
    };
}

impl Check for DeprecatedApi {
    fn check_ingress(&self, cx: &IngressContext, report: &mut Report) {
        if cx.sent_as.is_beta() {
            let message = format!("{} was removed in Kubernetes 1.22", cx.sent_as);
            let help = "Use networking.k8s.io/v1; `kubectl convert` rewrites the manifest.";
            report.add(Field::new("apiVersion"), (), message, help);
        }
    }
}
