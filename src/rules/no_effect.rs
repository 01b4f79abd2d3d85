use std::collections::BTreeMap;

use super::inspection::inspect;
use super::prelude::*;
use crate::controllers::{Configured, Inquiry};
use crate::model::Part;

/// A setting that the serving controller or cert-manager ignores, or a class that the cluster lacks.
///
/// It may be meant for another controller, lack the annotation that switches it on, or be one that Traefik's NGINX
/// provider does not have. Nothing else says so. Where the setting is authentication or an allow list, the message says
/// that the backend is left open. A controller that ingress-guard does not know is not taken to ignore anything.
///
/// It also warns of what stops a controller only sometimes, such as a filter that sets the header `Host`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct NoEffect {
    /// By annotation key, the value that your controller uses where an Ingress has none, such as
    /// `proxy-request-buffering` for Traefik's NGINX provider. Otherwise its own defaults are assumed.
    controller_defaults: BTreeMap<String, String>,
    /// Globs of annotation keys to pass over.
    except: Globs,
}

impl Rule for NoEffect {
    const ABOUT: About = About {
        id: "no-effect",
        group: Group::Safety,
        baseline: Warn,
        strict: Warn,
        fails: "metadata.annotations[traefik.ingress.kubernetes.io/router.middlewares]: blog-login@kubernetescrd",
        passes: "metadata.annotations[nginx.ingress.kubernetes.io/auth-url]: https://login.example.com/check",
        judges_keys: true,
        relaxing_options: &["controllerDefaults", "except"],
        ..About::PLAIN
    };
}

impl Check for NoEffect {
    fn check(&self, cx: &Context, report: &mut Report) {
        for (part, place) in cx.parts() {
            if matches!(part, Part::ChangedHeader(name) if name.eq_ignore_ascii_case("host") || name.starts_with(':')) {
                let message = "some Gateways that run Envoy refuse to change this header, and then update no route";
                report.add(place.field(), (), message, "Use a URLRewrite filter with a hostname.");
            }
        }
    }

    fn check_ingress(&self, cx: &IngressContext, report: &mut Report) {
        let configured = Configured { defaults: Some(&self.controller_defaults), ..Configured::default() };
        inspect(cx, Inquiry::WhatIsIgnored, configured, |key| self.except.matches(key), report);
    }
}
