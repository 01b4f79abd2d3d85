//! The provider takes no priority, so each rule ranks by the length of its text.
//!
//! That length is a range. An alias is part of a rule only while nobody else has it, and any Ingress on the host can
//! make a path a regex.

use crate::controllers::Served;
use crate::controllers::annotations::List;
use crate::controllers::ingress_nginx::{self, CATALOGUE};
use crate::controllers::traefik::rules::{self, joined_length, matcher_length, segment_prefix_length};
use crate::kinds::ingress::Ingress;
use crate::model::{PathType, Presence, Proxy, Rank, Reading, Role, Routed, TlsOptions};

#[derive(Clone, Copy)]
struct Length {
    least: usize,
    most: usize,
}

/// What is the same for every rule of one Ingress.
struct Ranker {
    proxy: Proxy,
    tls_options: TlsOptions,
    /// What they add to a rule's text.
    aliases: usize,
    is_regex: bool,
}

pub fn add(served: &Served, ingress: &Ingress, proxy: Proxy, reading: &mut Reading) {
    let ranker = Ranker::of(served, proxy);
    // The length with its aliases of each rule that has a host.
    let mut with_aliases = Vec::new();
    for rule in reading.rules() {
        let has_host = !rule.name.is_empty();
        // A default backend gets a rule with the host alone.
        let default_backend = (has_host && ingress.default_backend().is_some()).then_some(None);
        for path in (0..rule.paths.len()).map(Some).chain(default_backend) {
            let length = ranker.length(&rule.name, path.map(|index| &rule.paths[index]));
            rule.ranks.push(Rank { path, presence: ranker.presence(length, rule.is_broad()), help: None });
            with_aliases.extend(has_host.then_some(length.most));
        }
        if has_host && ingress_nginx::is_on(served, "ssl-passthrough") {
            rules::pass_through(rule, proxy);
        } else {
            rules::end_passthroughs_under(rule, proxy);
        }
        for path in &mut rule.paths {
            path.may_be_regex |= path.route.path_type() != PathType::Exact;
        }
    }

    let (Some(&least), Some(&most)) = (with_aliases.iter().min(), with_aliases.iter().max()) else { return };
    for mention in &mut reading.mentions {
        let length = match mention.role {
            Role::Alias => Length { least, most },
            Role::Redirect => Length { least: matcher_length("Host", &mention.name), most: 0 },
            _ => continue,
        };
        mention.ranks.push(Rank { path: None, presence: ranker.presence(length, mention.is_wildcard()), help: None });
        rules::end_passthroughs_under(mention, proxy);
    }
}

impl Ranker {
    fn of(served: &Served, proxy: Proxy) -> Ranker {
        // Each Ingress gets options of its own, so no two agree.
        let tls_options = match served.value(&CATALOGUE, "auth-tls-secret") {
            Some(_) => TlsOptions::named(&[served.object.namespace, served.object.metadata.name()].join("/")),
            None => TlsOptions::default(),
        };
        let aliases = served.all(&CATALOGUE, "server-alias").flat_map(|annotation| List::Loose.items(annotation.value));
        let aliases = aliases.map(|alias| " || ".len() + matcher_length("Host", alias)).sum();
        Ranker { proxy, tls_options, aliases, is_regex: ingress_nginx::makes_regexes(served) }
    }

    fn length(&self, host: &str, path: Option<&Routed>) -> Length {
        let host = if host.is_empty() { 0 } else { matcher_length("Host", host) };
        let host_with_aliases = if host > 0 && self.aliases > 0 { host + self.aliases + "()".len() } else { host };
        let as_written = path.map_or(0, |path| path_length(path, self.is_regex));
        let as_regex = path.map_or(0, |path| path_length(path, true));
        Length {
            least: joined_length(host, as_written),
            most: joined_length(host_with_aliases, as_written.max(as_regex)),
        }
    }

    fn presence(&self, Length { least, most }: Length, is_broad: bool) -> Presence {
        let presence = rules::presence(self.proxy, rules::rank(0, most), is_broad);
        let (lowest, is_liftable) = (rules::rank(0, least), presence.threat.is_some());
        Presence { lowest, tls_options: self.tls_options, is_liftable, ..presence }
    }
}

fn path_length(path: &Routed, is_regex: bool) -> usize {
    match path.route.path_type() {
        _ if path.path.is_empty() => 0,
        PathType::Exact => matcher_length("Path", &path.path),
        _ if is_regex => matcher_length("PathRegexp", &path.path) + "(?i)^".len(),
        _ => segment_prefix_length(&path.path),
    }
}
