use super::prelude::*;
use crate::controllers::annotations::{Annotation, Lookup};

/// A value outside its key's grammar, for ingress-nginx, the AWS Load Balancer Controller and Traefik.
///
/// Values go into the proxy's configuration, so a loose one is an injection. Many others are dropped in silence:
/// a timeout of `60s` becomes the default, and a bad `cors-allow-origin` becomes `*`. A key is checked by its
/// prefix, whatever the class.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct AnnotationValues {
    /// Globs of annotation keys to pass over.
    except: Globs,
}

impl Rule for AnnotationValues {
    const ABOUT: About = About {
        id: "annotation-values",
        group: Group::Safety,
        baseline: Deny,
        strict: Deny,
        example: Example {
            policy: "",
            fails: "metadata.annotations[nginx.ingress.kubernetes.io/proxy-read-timeout]: 60s",
            passes: r#"metadata.annotations[nginx.ingress.kubernetes.io/proxy-read-timeout]: "60""#,
        },
        relaxing_options: &["except"],
        judges_defaults: true,
        ..About::PLAIN
    };
}

impl Check for AnnotationValues {
    fn check_ingress(&self, cx: &IngressContext, report: &mut Report) {
        for &Annotation { key, value, lookup, .. } in cx.annotations(&self.except) {
            if let Lookup::Known(entry) = lookup
                && let Err(complaint) = entry.check(value)
            {
                report.add(Field::annotation(key), value, complaint.message, complaint.help);
            }
        }
    }
}
