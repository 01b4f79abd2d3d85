//! Traefik's provider for ingress-nginx's annotations, as run at 3.7.1. It takes no priority.

mod ignored;

use super::annotations::List;
use super::ingress_nginx::{self, CATALOGUE};
use super::inspection::Answers;
use super::traefik::rules::{self, joined_length, matcher_length, segment_prefix_length};
use super::{Controller, Instances, Placement, Served, traefik};
use crate::kinds::ingress::{HostRule, Ingress, Path};
use crate::model::{Place, Presence, Proxy, Rank, Reading, Role, TlsOptions};

pub static TRAEFIK_NGINX: Controller = Controller {
    id: "traefik-nginx",
    program: traefik::PROGRAM,
    instances: Instances::AllClasses,
    catalogue: Some(&CATALOGUE),
    succeeds: Some(&ingress_nginx::INGRESS_NGINX),
    pools_certificates: true,
    answers: Answers { ignores: ignored::find, ..Answers::NONE },
    serves,
    ..Controller::PLAIN
};

fn serves<'a>(served: &Served<'a>, placement: &Placement, reading: &mut Reading<'a>) {
    let Some(ingress) = &served.object.ingress else { return };
    rank(served, ingress, placement.proxy, reading);
    join_names(served, ingress, placement.proxy, reading);
    // Such a canary adds its matcher to the rule of every route to the main Service, on any host.
    let mut matchers =
        ["canary-by-header", "canary-by-cookie"].into_iter().flat_map(|name| served.all(&CATALOGUE, name));
    if let Some(matcher) = matchers.next().filter(|_| ingress_nginx::is_on(served, "canary")) {
        reading.lifts = Some((placement.proxy, Place::Annotation(matcher.key)));
    }
}

fn rank(served: &Served, ingress: &Ingress, proxy: Proxy, reading: &mut Reading) {
    let object = served.object;
    // Each Ingress gets options of its own, so no two agree.
    let tls_options = match served.value(&CATALOGUE, "auth-tls-secret") {
        Some(_) => TlsOptions::named(&[object.namespace, object.metadata.name()].join("/")),
        None => TlsOptions::default(),
    };
    let aliases = served.all(&CATALOGUE, "server-alias").flat_map(|annotation| List::Loose.items(annotation.value));
    let aliases: usize = aliases.map(|alias| " || ".len() + matcher_length("Host", alias)).sum();
    let is_regex = ingress_nginx::makes_regexes(served);
    // An alias counts only while nobody else has it, and any Ingress on the host can make a path a regex.
    let lengths = |rule: &HostRule, path: Option<&Path>| {
        let host = if rule.host.is_empty() { 0 } else { matcher_length("Host", rule.host) };
        let with_aliases = if host > 0 && aliases > 0 { host + aliases + "()".len() } else { host };
        let path = |is_regex| path.map_or(0, |path| path_length(path, is_regex));
        (joined_length(host, path(is_regex)), joined_length(with_aliases, path(true).max(path(is_regex))))
    };
    let presence = |(least, most): (usize, usize), is_broad| {
        let presence = rules::presence(proxy, rules::rank(0, most), is_broad);
        Presence { lowest: rules::rank(0, least), tls_options, is_liftable: presence.threat.is_some(), ..presence }
    };

    let (of_rules, others) = reading.mentions.split_at_mut(ingress.rules.len());
    let (mut shortest, mut longest) = (usize::MAX, 0);
    for (mention, rule) in of_rules.iter_mut().zip(&ingress.rules) {
        // A default backend gets a rule with the host alone.
        let default_backend = ingress.default_backend().filter(|_| !rule.host.is_empty()).map(|_| None);
        for index in (0..rule.paths.len()).map(Some).chain(default_backend) {
            let (least, most) = lengths(rule, index.map(|index| &rule.paths[index]));
            mention.ranks.push(Rank { path: index, presence: presence((least, most), mention.is_broad()) });
            if !rule.host.is_empty() {
                (shortest, longest) = (shortest.min(most), longest.max(most));
            }
        }
        for (routed, path) in mention.paths.iter_mut().zip(&rule.paths) {
            routed.may_be_regex |= path.path_type != Some("Exact");
        }
    }
    for mention in others.iter_mut().filter(|_| longest > 0) {
        let lengths = match mention.role {
            Role::Alias => (shortest, longest),
            Role::Redirect => (matcher_length("Host", &mention.name), 0),
            _ => continue,
        };
        mention.ranks.push(Rank { path: None, presence: presence(lengths, mention.is_wildcard()) });
    }
}

fn path_length(path: &Path, is_regex: bool) -> usize {
    match path.path_type {
        _ if path.path.is_empty() => 0,
        Some("Exact") => matcher_length("Path", path.path),
        _ if is_regex => matcher_length("PathRegexp", path.path) + "(?i)^".len(),
        _ => segment_prefix_length(path.path),
    }
}

fn join_names<'a>(served: &Served<'a>, ingress: &Ingress<'a>, proxy: Proxy, reading: &mut Reading<'a>) {
    let (namespace, own) = (served.object.namespace, ingress.metadata.name());
    let mut join = |table, parts: &[&str], place: Place<'a>| {
        let name = rules::name(parts);
        // A backend with a canary also takes its own name with either of these endings.
        if let Some(stem) = name.strip_suffix("-wrr").or(name.strip_suffix("-canary")) {
            reading.join((proxy, table), stem.to_owned(), namespace, place.clone());
        }
        reading.join((proxy, table), name, namespace, place);
    };
    let (is_canary, is_passthrough) =
        (ingress_nginx::is_on(served, "canary"), ingress_nginx::is_on(served, "ssl-passthrough"));
    for service in ingress.services() {
        match is_canary || is_passthrough {
            true => join("nginx backend", &[namespace, service.name, &service.port], service.place),
            false => join("nginx backend", &[namespace, own, service.name, &service.port], service.place),
        }
    }
    if is_canary || own.is_empty() {
        return;
    }
    // Its routers, middlewares and transport all start with this.
    reading.join((proxy, "nginx router"), rules::name(&[namespace, own]), namespace, Place::at("metadata.name", []));
    let mut join = |table, parts: &[&str], place| reading.join((proxy, table), rules::name(parts), namespace, place);
    if ingress.default_backend().is_some() {
        join("nginx backend", &[namespace, own, "default-backend"], Place::Field(ingress.default_backend_field()));
    }
    for rule in ingress.rules.iter().filter(|_| is_passthrough) {
        join("nginx passthrough router", &[namespace, own, rule.host], Place::at("spec.rules[].host", [rule.index]));
    }
    for annotation in &served.annotations {
        let place = Place::Annotation(annotation.key);
        match annotation.name_in(&CATALOGUE) {
            Some("auth-tls-secret") => join("nginx TLS option", &[namespace, own, annotation.value], place),
            Some("default-backend") => join("nginx backend", &["default-backend", namespace, annotation.value], place),
            _ => {}
        }
    }
}
