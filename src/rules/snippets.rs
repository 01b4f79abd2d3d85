use super::prelude::*;
use crate::controllers::annotations;

/// Raw proxy configuration, for ingress-nginx, F5 NGINX or HAProxy.
///
/// A snippet runs inside the proxy that every tenant shares, and can read every Secret that the controller can.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Snippets {
    /// Globs of annotation keys to pass over.
    except: Globs,
}

impl Rule for Snippets {
    const ABOUT: About = About {
        id: "snippets",
        group: Group::Safety,
        baseline: Deny,
        strict: Deny,
        fails: "metadata.annotations[nginx.ingress.kubernetes.io/configuration-snippet]: expires 1h;",
        passes: "metadata.annotations[nginx.ingress.kubernetes.io/proxy-body-size]: 8m",
        judges_keys: true,
        relaxing_options: &["except"],
        ..About::PLAIN
    };
}

impl Check for Snippets {
    fn check_ingress(&self, cx: &IngressContext, report: &mut Report) {
        for (key, value) in cx.ingress.metadata.annotations() {
            if annotations::is_snippet(key, cx.nginx_prefix) && !self.except.matches(key) {
                let help = "Use the controller's own annotation for this, or ask the platform team for an override.";
                report.add(Field::annotation(key), value, "raw proxy configuration is not allowed", help);
            }
        }
    }
}
