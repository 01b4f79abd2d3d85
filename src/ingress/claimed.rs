//! Every hostname that an Ingress lays claim to, in its spec and in its annotations.

use std::borrow::Cow;

use super::{HostRule, Ingress, TlsHost, names};
use crate::json::{Field, Json};

const ALB_CONDITIONS: &str = "alb.ingress.kubernetes.io/conditions.";
const EXTERNAL_DNS: [&str; 2] = ["external-dns.alpha.kubernetes.io/hostname", "external-dns.kubernetes.io/hostname"];

pub struct ClaimedName<'a> {
    /// Lower case, with no trailing dot. Empty for a rule with no host.
    pub name: Cow<'a, str>,
    source: Source<'a>,
}

enum Source<'a> {
    Rule(&'a HostRule<'a>),
    Tls(TlsHost<'a>),
    Annotation(&'a str),
}

impl<'a> ClaimedName<'a> {
    pub fn rule(&self) -> Option<&'a HostRule<'a>> {
        match self.source {
            Source::Rule(rule) => Some(rule),
            _ => None,
        }
    }

    pub fn field(&self) -> Field {
        match &self.source {
            Source::Rule(rule) => rule.field().then("host"),
            Source::Tls(host) => host.field(),
            Source::Annotation(key) => Field::annotation(key),
        }
    }
}

/// The ends of keys that act on a whole host, or that widen what a path matches.
const BEYOND_PATHS: [&str; 10] = [
    "/server-alias",
    "/server-snippet",
    "/app-root",
    "/auth-tls-secret",
    "/from-to-www-redirect",
    "/ssl-ciphers",
    "/ssl-passthrough",
    "/ssl-prefer-server-ciphers",
    "/router.pathmatcher",
    "/router.tls.options",
];

impl Ingress<'_> {
    /// Whether it has a say in requests that none of its paths match.
    pub fn reaches_beyond_its_paths(&self) -> bool {
        let ends_in = |key: &str, end: &str| {
            key.len()
                .checked_sub(end.len())
                .and_then(|at| key.get(at..))
                .is_some_and(|tail| tail.eq_ignore_ascii_case(end))
        };
        let is_wide = |key: &str| key.starts_with(ALB_CONDITIONS) || BEYOND_PATHS.iter().any(|end| ends_in(key, end));
        self.default_backend().is_some() || self.annotations().any(|(key, _)| is_wide(key))
    }

    /// The ALB conditions that match hosts by a regex, or by a glob that is no plain wildcard.
    pub fn alb_host_patterns(&self) -> impl Iterator<Item = (&str, &str)> {
        let is_glob = |host: &String| names::wildcard_base(host).unwrap_or(host).contains(['*', '?']);
        self.annotations().filter(move |(key, value)| {
            key.starts_with(ALB_CONDITIONS)
                && (alb_hosts(value, "values").iter().any(is_glob) || !alb_hosts(value, "regexValues").is_empty())
        })
    }
    /// Rule hosts first. A name appears as often as it is written.
    pub fn claimed_names(&self) -> Vec<ClaimedName<'_>> {
        let claim = |name, source| ClaimedName { name: names::canonical_host(name), source };
        let mut claimed: Vec<_> = self.rules.iter().map(|rule| claim(rule.host, Source::Rule(rule))).collect();
        // A wildcard certificate is shared by many, and claims nothing.
        let exact = self.tls_hosts().filter(|tls| !tls.host.is_empty() && !tls.host.starts_with('*'));
        claimed.extend(exact.map(|tls| claim(tls.host, Source::Tls(tls))));
        for (key, value) in self.annotations() {
            for name in names_in_annotation(key, value) {
                let name = names::canonical_host(name.trim()).into_owned();
                if !name.is_empty() {
                    claimed.push(ClaimedName { name: name.into(), source: Source::Annotation(key) });
                }
            }
        }
        claimed
    }
}

fn names_in_annotation(key: &str, value: &str) -> Vec<String> {
    // Under any prefix: ingress-nginx's is configurable, and HAProxy has the same key.
    if key.ends_with("/server-alias") || EXTERNAL_DNS.contains(&key) {
        let items = value.split(|c: char| c == ',' || c.is_whitespace());
        // To nginx, `.example.com` is the name and the wildcard under it.
        let both =
            |name: &str| name.strip_prefix('.').map_or(vec![name.into()], |bare| vec![bare.into(), format!("*{name}")]);
        items.flat_map(both).collect()
    } else if key.starts_with(ALB_CONDITIONS) {
        alb_hosts(value, "values")
    } else {
        Vec::new()
    }
}

fn alb_hosts(conditions: &str, list: &str) -> Vec<String> {
    let conditions = Json::parse(conditions).unwrap_or_default();
    let configs = conditions.items().iter().flat_map(|condition| go_field(condition, "hostHeaderConfig"));
    let hosts = configs.flat_map(|config| go_field(config, list)).flat_map(Json::items);
    hosts.map(|host| host.text().to_owned()).collect()
}

/// Go's JSON reader matches keys by Unicode case folding, so `valueſ` is `values`.
fn go_field<'j>(object: &'j Json<'j>, name: &str) -> impl Iterator<Item = &'j Json<'j>> {
    let name = name.to_uppercase();
    object.members().iter().filter(move |(key, _)| key.to_uppercase() == name).map(|(_, value)| value)
}
