use super::prelude::*;
use crate::controllers::CONTROLLERS;
use crate::controllers::annotations::{Annotation, Lookup};
use crate::model::{Part, names};

/// A reference to another namespace's Secret, ConfigMap or middleware, or to a service inside the proxy.
///
/// The controller reads it with its own rights, so a tenant could borrow another's client certificate or
/// passwords. A Traefik backend with `@` in its name, such as `api@internal`, can be any service that Traefik has.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct CrossNamespaceRefs {
    /// Globs of annotation keys to pass over.
    except: Globs,
    /// Globs of the namespaces whose Traefik middlewares anyone may use, beside `platformNamespaces`. Without this
    /// option, middlewares are not judged.
    middleware_namespaces: Option<Globs>,
}

impl Rule for CrossNamespaceRefs {
    const ABOUT: About = About {
        id: "cross-namespace-refs",
        group: Group::Safety,
        baseline: Warn,
        strict: Deny,
        isolates: true,
        fails: "metadata.annotations[nginx.ingress.kubernetes.io/auth-secret]: shop/passwords",
        passes: "metadata.annotations[nginx.ingress.kubernetes.io/auth-secret]: blog/passwords",
        relaxing_options: &["except"],
        ..About::PLAIN
    };
}

impl Check for CrossNamespaceRefs {
    fn check(&self, cx: &Context, report: &mut Report) {
        for (part, place) in cx.parts() {
            match *part {
                // That one answers nothing, and is the usual backend of a redirect.
                Part::InternalBackend("noop@internal") => {}
                Part::InternalBackend(_) if cx.is_platform(cx.namespace) => {}
                Part::InternalBackend(name) => {
                    let message = format!("{} is a service inside the proxy, which may be anyone's", Quoted(name));
                    report.add(place.field(), name, message, "Use a Service of this namespace.");
                }
                Part::Middleware { name, .. } if name.contains('@') => {
                    self.check_joined(cx, name, || place.field(), report)
                }
                Part::Middleware { namespace, name } if !namespace.is_empty() && !self.may_use(cx, namespace) => {
                    self.refuse_middleware(place.field(), &format!("{namespace}/{name}"), report);
                }
                _ => {}
            }
        }
    }

    fn check_ingress(&self, cx: &IngressContext, report: &mut Report) {
        for annotation in cx.annotations(&self.except).filter(|_| self.middleware_namespaces.is_some()) {
            for name in CONTROLLERS.iter().flat_map(|controller| (controller.middlewares)(annotation)) {
                self.check_joined(cx, name, || Field::annotation(annotation.key), report);
            }
        }
        for &Annotation { key, value, lookup, .. } in cx.annotations(&self.except) {
            let Lookup::Known(entry) = lookup else { continue };
            if let Some(other) = entry.referenced_namespaces(value).into_iter().find(|other| *other != cx.namespace) {
                let message = format!("this names an object in namespace {}", Quoted(other));
                let help = format!("Copy the object into namespace {}, and name that one.", Plain(cx.namespace));
                report.add(Field::annotation(key), value, message, help);
            }
        }
    }
}

impl CrossNamespaceRefs {
    fn may_use(&self, cx: &Context, namespace: &str) -> bool {
        let is_listed = self.middleware_namespaces.as_ref().is_none_or(|listed| listed.matches(namespace));
        is_listed || namespace == cx.namespace || cx.is_platform(namespace)
    }

    /// `NAMESPACE-NAME@kubernetescrd` does not say where the namespace ends. The longest one that is allowed, or
    /// that exists, is taken to be meant.
    fn check_joined(&self, cx: &Context, name: &str, field: impl Fn() -> Field, report: &mut Report) {
        let Some(joined) = name.strip_suffix("@kubernetescrd").filter(|_| self.middleware_namespaces.is_some()) else {
            return;
        };
        let mut namespaces = names::namespaced(joined).map(|(namespace, _)| namespace);
        let exists = |namespace: &str| cx.view.facts.namespaces.contains(namespace);
        let meant = namespaces.find(|namespace| self.may_use(cx, namespace) || exists(namespace));
        if meant.is_none_or(|namespace| !self.may_use(cx, namespace)) {
            self.refuse_middleware(field(), name, report);
        }
    }

    fn refuse_middleware(&self, field: Field, name: &str, report: &mut Report) {
        let listed = self.middleware_namespaces.iter().flat_map(Globs::patterns).take(10);
        let allowed = text::list(["this namespace"].into_iter().chain(listed), "or");
        let message = format!("the middleware {} is another namespace's", Quoted(name));
        report.add(field, name, message, format!("Use a middleware of {allowed}."));
    }
}
