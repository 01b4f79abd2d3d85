use super::prelude::*;
use crate::controllers::annotations::{Annotation, Lookup};

/// An annotation that reaches beyond its own Ingress: `mirror-target`,
/// `auth-proxy-set-headers`, `ssl-passthrough` and ALB's `group.name`.
///
/// No grammar makes these safe. They copy traffic elsewhere, pull in configuration that no webhook sees, or share
/// a load balancer's rules with other tenants.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct RiskyAnnotations {
    /// Globs of further keys to treat as risky.
    keys: Globs,
    /// Globs of annotation keys to pass over.
    except: Globs,
}

impl Rule for RiskyAnnotations {
    const ABOUT: About = About {
        id: "risky-annotations",
        group: Group::Safety,
        baseline: Warn,
        strict: Deny,
        isolates: true,
        fails: "metadata.annotations[nginx.ingress.kubernetes.io/mirror-target]: https://copy.example.org/",
        passes: r#"metadata.annotations[nginx.ingress.kubernetes.io/ssl-redirect]: "true""#,
        judges_keys: true,
        relaxing_options: &["except"],
        ..About::PLAIN
    };
}

impl Check for RiskyAnnotations {
    fn check_ingress(&self, cx: &IngressContext, report: &mut Report) {
        for &Annotation { key, value, lookup, .. } in cx.annotations(&self.except) {
            let known = match lookup {
                Lookup::Known(entry) if !entry.is_off(value) => entry.risk(),
                _ => None,
            };
            if let Some(risk) = known.or(self.keys.matches(key).then_some("the policy lists it")) {
                let help = "Remove it, or ask the platform team for an override.";
                report.add(Field::annotation(key), value, format!("this annotation is risky: {risk}"), help);
            }
        }
    }
}
