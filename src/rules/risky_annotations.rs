use super::prelude::*;
use crate::annotations::Lookup;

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
        example: Example {
            policy: "",
            fails: "metadata.annotations[nginx.ingress.kubernetes.io/mirror-target]: https://copy.example.org/",
            passes: r#"metadata.annotations[nginx.ingress.kubernetes.io/ssl-redirect]: "true""#,
        },
    };
}

impl Check for RiskyAnnotations {
    fn check(&self, cx: &Context, report: &mut Report) {
        for (key, value, lookup) in cx.annotations(&self.except) {
            let known = match lookup {
                Lookup::Known(_)
                    if key.ends_with("/ssl-passthrough")
                        && matches!(value, "false" | "False" | "FALSE" | "f" | "F" | "0") =>
                {
                    None
                }
                Lookup::Known(entry) => entry.risk(),
                _ => None,
            };
            if let Some(risk) = known.or(self.keys.matches(key).then_some("the policy lists it")) {
                let help = "Remove it, or ask the platform team for an override.";
                report.add(Field::annotation(key), value, format!("this annotation is risky: {risk}"), help);
            }
        }
    }
}
