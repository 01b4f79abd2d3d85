//! What Ingress controllers make of annotations: the keys that each reads, and the values that each key takes.

mod aws;
mod catalogue;
mod complaint;
mod grammar;
mod names;
mod nginx;
pub mod regex_syntax;
mod scalar;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use crate::ingress::names::split_at;
use catalogue::{Catalogue, KeyCase};

pub use catalogue::{Entry, UnknownKey};
pub use complaint::Complaint;

pub const NGINX_PREFIX: &str = "nginx.ingress.kubernetes.io";

static CATALOGUES: LazyLock<Vec<Catalogue>> = LazyLock::new(|| {
    vec![
        Catalogue::parse("ingress-nginx", NGINX_PREFIX, KeyCase::Exact, include_str!("catalogues/ingress-nginx.tsv")),
        Catalogue::parse(
            "AWS Load Balancer Controller",
            "alb.ingress.kubernetes.io",
            KeyCase::Exact,
            include_str!("catalogues/aws-load-balancer.tsv"),
        ),
        Catalogue::parse(
            "Traefik",
            "traefik.ingress.kubernetes.io",
            KeyCase::Any,
            include_str!("catalogues/traefik.tsv"),
        ),
    ]
});

#[derive(Clone, Copy)]
pub enum Lookup {
    /// No catalogue covers the key's prefix.
    Foreign,
    Unknown(UnknownKey),
    Known(&'static Entry),
}

/// `nginx_prefix` is read as ingress-nginx's, beside the default one.
pub fn lookup(key: &str, nginx_prefix: &str) -> Lookup {
    let Some((prefix, name)) = split_at(key, b'/') else { return Lookup::Foreign };
    let prefix = if prefix == nginx_prefix { NGINX_PREFIX } else { prefix };
    CATALOGUES.iter().find(|catalogue| catalogue.prefix == prefix).map_or(Lookup::Foreign, |found| found.lookup(name))
}

/// Whether the key's value is pasted into a proxy's configuration as it is.
pub fn is_snippet(key: &str, nginx_prefix: &str) -> bool {
    let Some((prefix, name)) = split_at(key, b'/') else { return key.ends_with("-config-snippet") };
    let by_controller = match prefix {
        NGINX_PREFIX => name.ends_with("-snippet"),
        "nginx.org" | "nginx.com" => name.ends_with("-snippets"),
        "haproxy.org" | "haproxy.com" => name.ends_with("-config-snippet"),
        "haproxy-ingress.github.io" => name.starts_with("config-"),
        // Early ingress-nginx and both HAProxy controllers share this prefix.
        "ingress.kubernetes.io" => name.ends_with("-snippet") || name.starts_with("config-"),
        _ => false,
    };
    by_controller || (prefix == nginx_prefix && name.ends_with("-snippet"))
}
