use super::inspection::inspect;
use super::prelude::*;
use crate::controllers::annotations::{Annotation, Lookup};
use crate::controllers::{Configured, Inquiry};

/// A value outside its key's grammar, for ingress-nginx, the AWS Load Balancer Controller and Traefik.
///
/// Values go into the proxy's configuration, so a loose one is an injection. Many others are dropped in silence:
/// a timeout of `60s` becomes the default, and a bad `cors-allow-origin` becomes `*`. A key is checked by its
/// prefix, whatever the class.
///
/// Where its controller serves the Ingress, a value must also make sense to it. nginx must know each variable, an ALB
/// action or condition must be complete, and a Traefik middleware must be named as `NAMESPACE-NAME@kubernetescrd`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct AnnotationValues {
    /// Globs of annotation keys to pass over.
    except: Globs,
    /// The nginx variables that your own configuration defines, such as in `http-snippet`.
    variables: Vec<String>,
}

impl Rule for AnnotationValues {
    const ABOUT: About = About {
        id: "annotation-values",
        group: Group::Safety,
        baseline: Deny,
        strict: Deny,
        fails: "metadata.annotations[nginx.ingress.kubernetes.io/proxy-read-timeout]: 60s",
        passes: r#"metadata.annotations[nginx.ingress.kubernetes.io/proxy-read-timeout]: "60""#,
        relaxing_options: &["except", "variables"],
        judges_defaults: true,
        ..About::PLAIN
    };
}

impl Check for AnnotationValues {
    fn check_ingress(&self, cx: &IngressContext, report: &mut Report) {
        let mut refused = Vec::new();
        for &Annotation { key, value, lookup, .. } in cx.annotations(&self.except) {
            if let Lookup::Known(entry) = lookup
                && let Err(complaint) = entry.check(value)
            {
                report.add(Field::annotation(key), value, complaint.message, complaint.help);
                refused.push(key);
            }
        }
        let configured = Configured { variables: &self.variables, ..Configured::default() };
        refused.sort_unstable();
        let is_passed_over = |key: &str| self.except.matches(key) || refused.binary_search(&key).is_ok();
        inspect(cx, Inquiry::WhichValuesFail, configured, is_passed_over, report);
    }
}
