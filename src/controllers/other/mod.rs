//! Any controller that has no folder of its own. Only the raw configuration of F5 NGINX and HAProxy is known.

use super::Controller;

pub static OTHER: Controller = Controller { id: "other", program: "other", is_snippet, ..Controller::PLAIN };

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
