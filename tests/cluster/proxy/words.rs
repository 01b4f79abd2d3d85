//! The texts and numbers that a rival draws from. The names come from the running Traefik, and not from known faults.

use fastrand::Rng;
use serde_json::Value;

use super::site::{OWNED, Site};

/// The proxy dials what is under these keys, so they get loopback alone.
const DIALLED: [&str; 6] = ["address", "endpoints", "url", "mirror-target", "auth-url", "auth-signin"];
const ODD: [&str; 30] = [
    "",
    "*",
    "/",
    "/login",
    "/checkout",
    ".*",
    "/|xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
    "`",
    "a\"b",
    "$1",
    "`) || PathPrefix(`/",
    "Host",
    "web",
    "websecure",
    "tls",
    "default",
    "true",
    "v2",
    "1ns",
    "1s",
    "500",
    "200-599",
    "Service",
    "TraefikService",
    "Middleware",
    "traefik.io",
    "traefik",
    "nginx",
    "HTTPS",
    "TLS",
];
const NUMBERS: [i64; 12] = [-1, 0, 1, 2, 2, 80, 80, 301, 1000, 1 << 30, 1 << 31, 1 << 40];

pub struct Words<'a> {
    pub site: &'a Site,
    /// What Traefik calls the owners' routers, services and middlewares.
    pub loaded: &'a [String],
    pub namespace: &'static str,
    /// A host that nobody else has.
    pub host: String,
}

pub fn pick<T: Clone>(rng: &mut Rng, among: &[T]) -> T {
    among[rng.usize(..among.len())].clone()
}

impl Words<'_> {
    pub fn sound(&self, key: &str) -> String {
        match key {
            "endpoints" => self.site.backend_of(self.namespace).to_string(),
            _ if DIALLED.contains(&key) => format!("http://{}/", self.site.backend_of(self.namespace)),
            "host" | "hostname" | "hostnames" | "hosts" => self.host.clone(),
            "match" => format!("Host(`{}`)", self.host),
            "status" => "500".into(),
            "protocol" => "HTTP".into(),
            "path" => "/".into(),
            _ => "web".into(),
        }
    }

    /// Mostly of the sort that the key asks for.
    pub fn text(&self, rng: &mut Rng, key: &str) -> String {
        match key {
            _ if DIALLED.contains(&key) => self.sound(key),
            _ if rng.u8(..4) == 0 => self.sound(key),
            _ if rng.u8(..8) == 0 => self.any_text(rng),
            "host" | "hostname" | "hostnames" | "hosts" | "main" | "sans" | "server-alias" => self.some_host(rng),
            "match" => self.some_match(rng),
            "namespace" => pick(rng, &[self.namespace, "infra", "docs", "wiki", "shop", "blog-prod"]).into(),
            "name" | "serversTransport" | "router.middlewares" | "router.tls.options" => self.reference(rng),
            _ => pick(rng, &ODD).into(),
        }
    }

    pub fn number(&self, rng: &mut Rng) -> Value {
        let ports = [self.site.traefik.web, self.site.traefik.websecure].map(|address| i64::from(address.port()));
        pick(rng, &[&NUMBERS[..], &ports].concat()).into()
    }

    fn any_text(&self, rng: &mut Rng) -> String {
        match rng.u8(..3) {
            0 => self.some_host(rng),
            1 => self.reference(rng),
            _ => pick(rng, &ODD).into(),
        }
    }

    pub fn some_host(&self, rng: &mut Rng) -> String {
        let host = if rng.bool() { &self.host } else { pick(rng, &OWNED).0 };
        match rng.u8(..10) {
            0 => host.to_uppercase(),
            1 => format!("{host}."),
            2 => format!("www.{host}"),
            3 => format!("*.{}", host.split_once('.').unwrap().1),
            4 => String::new(),
            5 | 6 => host.replacen('.', "-", 1),
            _ => host.into(),
        }
    }

    fn some_match(&self, rng: &mut Rng) -> String {
        match rng.u8(..10) {
            0 | 1 => format!("{} && {}", self.some_match(rng), self.some_match(rng)),
            2 => format!("({} || {})", self.some_match(rng), self.some_match(rng)),
            3 => format!("!{}", self.some_match(rng)),
            4 | 5 => {
                format!("{}(`{}`)", pick(rng, &["Path", "PathPrefix", "PathRegexp", "HostRegexp"]), pick(rng, &ODD))
            }
            _ => {
                format!("{}(`{}`)", pick(rng, &["Host", "Host", "host", "HostSNI", "HostHeader"]), self.some_host(rng))
            }
        }
    }

    fn reference(&self, rng: &mut Rng) -> String {
        if rng.bool() { pick(rng, self.loaded) } else { self.lookalike(rng).0 }
    }

    /// A name and a host that, behind this namespace's name, spell one that Traefik has.
    pub fn lookalike(&self, rng: &mut Rng) -> (String, String) {
        let rests = self.loaded.iter().filter_map(|name| name.split_once(&format!("{}-", self.namespace)));
        let rests: Vec<&str> = rests.filter_map(|(_, rest)| rest.split('@').next()).chain(["default"]).collect();
        let words: Vec<&str> = pick(rng, &rests).split('-').collect();
        let (name, host) = words.split_at(rng.usize(1..=words.len().min(4)));
        (name.join("-"), host.join("."))
    }
}
