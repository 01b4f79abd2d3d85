//! external-dns, which publishes an object's hosts, its TLS hosts and the names in an annotation.

mod lengths;

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::inspection::Answers;
use super::{Companion, Served};
use crate::kinds::external_dns::{read_hostnames, records};
use crate::kinds::{Judged, Object, each, istio, traefik};
use crate::model::{Mention, Place, Reading, Role, names};

/// Version 0.22 dropped `alpha`.
const PREFIXES: [&str; 2] = ["external-dns.alpha.kubernetes.io/", "external-dns.kubernetes.io/"];
/// These choose which names are published. Every other key changes what a record says.
const CHOOSE_NAMES: [&str; 5] = ["hostname", "internal-hostname", "ingress-hostname-source", "controller", "exclude"];

pub(super) use lengths::find_refused_records;
pub use lengths::overlong_label;

pub const EXTERNAL_DNS: Companion = Companion { claims, claims_by: &PREFIXES, answers: Answers::NONE };

fn claims<'a>(served: &Served<'a>, reading: &mut Reading<'a>) {
    let (kind, mut is_annotated) = (served.object.kind, false);
    // On a proxy's route, a wildcard is held just as it is written.
    let on_a_route: fn(Mention) -> Vec<Mention> =
        |one| if one.name.starts_with('_') { records(one) } else { vec![one] };
    let finish = if kind.judged == Judged::Whole { on_a_route } else { records };
    for annotation in served.annotations.iter().filter(|_| kind.is_route || *kind == istio::GATEWAY) {
        let Some(name) = PREFIXES.iter().find_map(|prefix| annotation.key.strip_prefix(prefix)) else { continue };
        is_annotated = true;
        if name == "hostname" {
            read_hostnames(annotation.key, annotation.value, finish, reading);
        } else if !CHOOSE_NAMES.contains(&name) {
            reading.affects_neighbours.push((annotation.key, annotation.value));
        }
    }
    if let Some(ingress) = served.object.ingress.as_ref().filter(|_| is_annotated) {
        let wildcards = ingress.tls_hosts().filter(|tls| tls.host.starts_with("*."));
        reading.add(wildcards.map(|tls| Mention::new(tls.host, tls.place(), Role::Published)));
    }
    if is_annotated && kind.group == traefik::GROUP {
        read_matches(served.object, reading);
    }
}

/// It does not parse a match, and so also finds what is in a comment or a string.
fn read_matches<'a>(object: &Object<'a>, reading: &mut Reading<'a>) {
    static CALL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"Host(?:SNI|Header)?\s*\(\s*(`.*?`)\s*\)").expect("a valid regex"));
    let parsed: HashSet<String> = reading.mentions.iter().map(|mention| mention.name.to_string()).collect();
    for (index, route) in each(object.spec, "routes") {
        let calls = CALL.captures_iter(route.get("match").text()).map(|call| call.extract::<1>().1[0]);
        for name in calls.flat_map(|arguments| arguments.split(['`', ','])) {
            if reading.allowance.is_spent() {
                return;
            }
            let mention = Mention::made(name.trim(), Place::at("spec.routes[].match", [index]), Role::Unheld);
            reading.add((names::is_public(&mention.name) && !parsed.contains(&*mention.name)).then_some(mention));
        }
    }
}
