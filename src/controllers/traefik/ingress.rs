//! Traefik's provider for Ingresses.

use std::collections::HashMap;

use super::rules::{self, joined_length, matcher_length, segment_prefix_length};
use super::{CATALOGUE, TRAEFIK};
use crate::controllers::annotations::{Annotation, List};
use crate::controllers::{Placement, Served};
use crate::kinds::each;
use crate::kinds::ingress::Ingress;
use crate::model::{PathType, Place, Presence, Proxy, Rank, Reading, Routed, TlsOptions};
use crate::text::digest;

const LOWEST_RANK: &str = "set the annotation traefik.ingress.kubernetes.io/router.priority to \"1\"";

/// What the annotations say of every router of one Ingress.
struct Router<'a> {
    /// Keys that differ only in case may give several. Either may count.
    priorities: Vec<i64>,
    /// For paths of no other type.
    path_matcher: &'a str,
    has_second_syntax: bool,
    has_strict_prefixes: bool,
}

impl<'a> Router<'a> {
    fn of(served: &Served<'a>) -> Self {
        let matchers = served.all(&CATALOGUE, "router.pathmatcher").map(|annotation| annotation.value);
        let mut priorities: Vec<i64> =
            served.all(&CATALOGUE, "router.priority").map(|one| priority(one.value)).collect();
        priorities.sort_unstable();
        priorities.dedup();
        if priorities.is_empty() {
            priorities.push(0);
        }
        Router {
            priorities,
            path_matcher: matchers.max_by_key(|matcher| matcher.len()).unwrap_or("PathPrefix"),
            has_second_syntax: served.all(&CATALOGUE, "router.rulesyntax").any(|syntax| syntax.value == "v2"),
            has_strict_prefixes: served.setup.assignments.strict_prefixes,
        }
    }

    fn matcher(&self, path: &Routed) -> &'a str {
        match path.route.path_type() {
            PathType::Exact => "Path",
            PathType::Prefix => "PathPrefix",
            PathType::Other => self.path_matcher,
        }
    }

    fn length(&self, host: &str, path: &Routed) -> usize {
        let host = match host.strip_prefix('*') {
            _ if host.is_empty() => 0,
            Some(suffix) if self.has_second_syntax => {
                matcher_length("HostRegexp", suffix) + "{subdomain:[a-zA-Z0-9-]+}".len()
            }
            _ => matcher_length("Host", host),
        };
        let path = match self.matcher(path) {
            _ if path.path.is_empty() => 0,
            "PathPrefix" if self.has_strict_prefixes => segment_prefix_length(&path.path),
            matcher => matcher_length(matcher, &path.path),
        };
        joined_length(host, path)
    }

    /// The least and the greatest rank that the rule may get.
    fn ranks(&self, length: usize) -> (i32, i32) {
        let ranks = self.priorities.iter().map(|priority| rules::rank(*priority, length));
        ranks.fold((i32::MAX, i32::MIN), |(least, most), rank| (least.min(rank), most.max(rank)))
    }
}

/// What is no decimal number may still be one to Traefik, such as `0xff`, so it counts as the highest.
fn priority(value: &str) -> i64 {
    value.parse().unwrap_or(i64::MAX)
}

/// A priority on a rule with no host is refused whoever serves it, and before there is a host to outrank.
pub fn refuse_raised_catch_alls<'a>(served: &Served<'a>, reading: &mut Reading<'a>) {
    let Some(ingress) = &served.object.ingress else { return };
    let is_ranked_by_length = || served.placements.iter().any(|placement| placement.controller == Some(&TRAEFIK));
    let is_raised = |value: &&str| match priority(value) {
        0 => !is_ranked_by_length(),
        priority => priority > 1,
    };
    let Some(value) = served.all(&CATALOGUE, "router.priority").map(|one| one.value).find(is_raised) else { return };
    for rule in ingress.rules.iter().filter(|rule| rule.host.is_empty()) {
        reading.faults.push(crate::model::Fault {
            place: Place::at("spec.rules[]", [rule.index]),
            value,
            message: "a rule with no host and a Traefik router.priority outranks every other host".into(),
            help: "Give the rule a host, or set the priority to 1.",
        });
    }
}

pub fn serves<'a>(served: &Served<'a>, placement: &Placement, reading: &mut Reading<'a>) {
    let Some(ingress) = &served.object.ingress else { return };
    let router = Router::of(served);
    let tls_options = match served.value(&CATALOGUE, "router.tls.options") {
        None | Some("default") => TlsOptions::default(),
        Some(name) => TlsOptions::named(name),
    };
    // They confine it only on this controller, and only if no key of another case may count instead.
    if let ([_], [entry_points]) =
        (&served.placements[..], &served.all(&CATALOGUE, "router.entrypoints").collect::<Vec<_>>()[..])
    {
        reading.entry_points = List::Loose.items(entry_points.value).filter(|name| !name.is_empty()).collect();
    }
    let sets_tls =
        |annotation: &Annotation| annotation.name_in(&CATALOGUE).is_some_and(|name| name.starts_with("router.tls"));
    let is_plain = rules::is_plain(&reading.entry_points, served.annotations.iter().any(sets_tls));
    for rule in reading.rules() {
        let is_broad = rule.is_broad();
        for (index, path) in rule.paths.iter_mut().enumerate() {
            let (lowest, highest) = router.ranks(router.length(&rule.name, path));
            let presence =
                Presence { lowest, tls_options, is_plain, ..rules::presence(placement.proxy, highest, is_broad) };
            rule.ranks.push(Rank { path: Some(index), presence, help: Some(LOWEST_RANK) });
            if path.route.path_type() == PathType::Other && router.path_matcher != "PathPrefix" {
                path.signature = Some(digest((&path.route, router.path_matcher)));
            }
            path.compares_characters |= router.matcher(path) != "Path" && !router.has_strict_prefixes;
        }
        rules::end_passthroughs_under(rule, placement.proxy);
    }
    join_names(ingress, served.object.namespace, placement.proxy, reading);
    join_router_names(served, &router, placement.proxy, reading);
}

fn join_names<'a>(ingress: &Ingress<'a>, namespace: &str, proxy: Proxy, reading: &mut Reading<'a>) {
    let has_default_backend = usize::from(ingress.default_backend().is_some_and(|backend| backend.service().is_some()));
    for service in ingress.services().skip(has_default_backend) {
        let name = rules::name(&[namespace, service.name, &service.port]);
        reading.join((proxy, "backend"), name, namespace, service.place);
    }
    for (index, tls) in each(ingress.spec, "tls") {
        if let Some(secret) = tls.get("secretName").as_word() {
            let place = Place::at("spec.tls[].secretName", [index]);
            reading.join((proxy, "certificate"), [namespace, secret].join("-"), namespace, place);
        }
    }
}

fn join_router_names(served: &Served, router: &Router, proxy: Proxy, reading: &mut Reading) {
    let (namespace, own) = (served.object.namespace, served.object.metadata.name());
    let mut routers = Vec::new();
    for rule in reading.rules() {
        for path in &rule.paths {
            let name = rules::name(&[namespace, own, &[&*rule.name, &path.path].concat()]);
            routers.push((name, rule.name.clone(), router.matcher(path), path.path.clone(), path.place.clone()));
        }
    }
    let mut counts: HashMap<&str, usize> = HashMap::new();
    routers.iter().for_each(|(name, ..)| *counts.entry(name).or_default() += 1);
    for (name, host, matcher, path, place) in &routers {
        // Where an Ingress gives one name to two routers, each gets a hash of its rule.
        if counts[&**name] > 1 {
            let rule = format!("Host({host:?}) && {matcher}({path:?})");
            reading.join((proxy, "router"), format!("{name}-{}", rules::hash(&rule)), namespace, place.clone());
        }
        reading.join((proxy, "router"), name.clone(), namespace, place.clone());
    }
}

/// `{id}` and `{id:[0-9]+}`, under the rule syntax of Traefik 2.
pub fn reads_pattern(served: &Served, path: &str) -> bool {
    let mut syntaxes = served.all(&CATALOGUE, "router.rulesyntax").peekable();
    syntaxes.peek().is_some() && syntaxes.all(|syntax| syntax.value == "v2") && has_paired_braces(path)
}

fn has_paired_braces(path: &str) -> bool {
    let step = |depth: usize, byte| match byte {
        b'{' => Some(depth + 1),
        b'}' => depth.checked_sub(1),
        _ => Some(depth),
    };
    path.bytes().try_fold(0, step) == Some(0)
}
