use super::prelude::*;
use crate::annotations::Lookup;

/// An annotation that names another namespace's Secret or ConfigMap.
///
/// The controller reads it with its own rights, so a tenant could borrow another's client certificate or
/// passwords.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct CrossNamespaceRefs {
    /// Globs of annotation keys to pass over.
    except: Globs,
}

impl Rule for CrossNamespaceRefs {
    const ABOUT: About = About {
        id: "cross-namespace-refs",
        group: Group::Safety,
        baseline: Warn,
        strict: Deny,
        example: Example {
            policy: "",
            fails: "metadata.annotations[nginx.ingress.kubernetes.io/auth-secret]: shop/passwords",
            passes: "metadata.annotations[nginx.ingress.kubernetes.io/auth-secret]: blog/passwords",
        },
    };
}

impl Check for CrossNamespaceRefs {
    fn check(&self, cx: &Context, report: &mut Report) {
        for (key, value, lookup) in cx.annotations(&self.except) {
            let Lookup::Known(entry) = lookup else { continue };
            if let Some(other) = entry.referenced_namespaces(value).into_iter().find(|other| *other != cx.namespace) {
                let message = format!("this names an object in namespace {}", Quoted(other));
                let help = format!("Copy the object into namespace {}, and name that one.", Plain(cx.namespace));
                report.add(Field::annotation(key), value, message, help);
            }
        }
    }
}
