use super::prelude::*;
use crate::controllers::annotations::{Annotation, Lookup};

/// A key that its controller does not know, under the prefix of ingress-nginx, the AWS Load Balancer Controller
/// or Traefik.
///
/// The controller passes over it, so a mistyped allowlist leaves the route open.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct UnknownAnnotations {
    /// Globs of annotation keys to pass over.
    except: Globs,
}

impl Rule for UnknownAnnotations {
    const ABOUT: About = About {
        id: "unknown-annotations",
        group: Group::Safety,
        baseline: Warn,
        strict: Deny,
        isolates: true,
        fails: "metadata.annotations[nginx.ingress.kubernetes.io/proxy-body-sise]: 8m",
        passes: "metadata.annotations[nginx.ingress.kubernetes.io/proxy-body-size]: 8m",
        judges_keys: true,
        relaxing_options: &["except"],
        ..About::PLAIN
    };
}

impl Check for UnknownAnnotations {
    fn check_ingress(&self, cx: &IngressContext, report: &mut Report) {
        for &Annotation { key, value, lookup, .. } in cx.annotations(&self.except) {
            if let Lookup::Unknown(unknown) = lookup {
                let describe = || (format!("{} has no such annotation", unknown.controller()), unknown.help(key));
                report.add_with(Field::annotation(key), value, describe);
            }
        }
    }
}
