//! Any controller that has no folder of its own. Only the raw configuration of F5 NGINX and HAProxy is known.

use super::Controller;
use super::annotations::Annotation;
use crate::model::names;

pub static OTHER: Controller = Controller { id: "other", program: "other", is_snippet, ..Controller::PLAIN };

/// The domains of the annotations of F5 NGINX, HAProxy, Kong, Contour, Cilium, APISIX, Skipper, and of several more.
const PROXY_DOMAINS: [&str; 21] = [
    "nginx.org",
    "nginx.com",
    "f5.com",
    "haproxy.org",
    "haproxy.com",
    "haproxy-ingress.github.io",
    "konghq.com",
    "projectcontour.io",
    "contour.heptio.com",
    "cilium.io",
    "io.cilium",
    "io.cilium.ingress",
    "apisix.apache.org",
    "zalando.org",
    "higress.io",
    "getambassador.io",
    "citrix.com",
    "netscaler.com",
    "ingress.bluemix.net",
    "ingress.pomerium.io",
    "ingress.kubernetes.io",
];

/// Whether it configures a proxy, and no catalogue says how.
pub fn is_for_an_unknown_proxy(annotation: &Annotation) -> bool {
    let prefix = names::split_at(annotation.key, b'/').map_or("", |(prefix, _)| prefix);
    let is_in = |domain: &&str| prefix.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
    annotation.catalogue.is_none() && PROXY_DOMAINS.iter().any(is_in)
}

fn is_snippet(prefix: &str, name: &str) -> bool {
    match prefix {
        "nginx.org" | "nginx.com" => name.ends_with("-snippets"),
        "" | "haproxy.org" | "haproxy.com" => name.ends_with("-config-snippet"),
        "haproxy-ingress.github.io" => name.starts_with("config-"),
        // Early ingress-nginx and both HAProxy controllers share this prefix.
        "ingress.kubernetes.io" => name.ends_with("-snippet") || name.starts_with("config-"),
        _ => false,
    }
}
