//! external-dns, which publishes an object's hosts, its TLS hosts and the names in an annotation.

mod lengths;

use super::inspection::Answers;
use super::{Companion, Served};
use crate::model::{Mention, Place, Reading, Role};
use crate::work;

/// Version 0.22 dropped `alpha`.
const PREFIXES: [&str; 2] = ["external-dns.alpha.kubernetes.io/", "external-dns.kubernetes.io/"];
/// These choose which names are published. Every other key changes what a record says.
const CHOOSE_NAMES: [&str; 5] = ["hostname", "internal-hostname", "ingress-hostname-source", "controller", "exclude"];
/// Four bytes for each character of the longest DNS name, and room for those that mapping drops.
const LONGEST_MAPPED: usize = 2048;

pub use lengths::overlong_label;

pub const EXTERNAL_DNS: Companion = Companion { claims, claims_by: &PREFIXES, answers: Answers::NONE };

fn claims<'a>(served: &Served<'a>, reading: &mut Reading<'a>) {
    let mut is_annotated = false;
    for annotation in served.annotations.iter().filter(|_| served.object.kind.is_route) {
        let Some(name) = PREFIXES.iter().find_map(|prefix| annotation.key.strip_prefix(prefix)) else { continue };
        is_annotated = true;
        if name == "hostname" {
            read_hostnames(annotation.key, annotation.value, reading);
        } else if !CHOOSE_NAMES.contains(&name) {
            reading.affects_neighbours.push((annotation.key, annotation.value));
        }
    }
    if let Some(ingress) = served.object.ingress.as_ref().filter(|_| is_annotated) {
        let wildcards = ingress.tls_hosts().filter(|tls| tls.host.starts_with("*."));
        reading.add(wildcards.map(|tls| Mention::new(tls.host, tls.place(), Role::Published)));
    }
}

/// It deletes every space, also inside a name.
fn read_hostnames<'a>(key: &'a str, value: &'a str, reading: &mut Reading<'a>) {
    for name in value.replace(' ', "").split(',').map(str::trim).filter(|name| !name.is_empty()) {
        // Mapping a name costs more than claiming it.
        if !reading.allowance.spend(if name.is_ascii() { 0 } else { work::CLAIM + 100 * name.len() }) {
            return;
        }
        let mapped = if name.is_ascii() { Some(name.to_owned()) } else { to_ascii(name) };
        match mapped.map(|name| Mention::made(&name, Place::Annotation(key), Role::Record)) {
            Some(mention) if mention.name.is_empty() => {}
            Some(mention) => reading.add([mention]),
            None => {
                let message = "a name here is no valid DNS name, so it cannot be told whose it is";
                reading.fault(Place::Annotation(key), value, message, "Write it in ASCII, or as Punycode.");
            }
        }
    }
}

/// IDNA's mapping for look-ups, in the transitional form that external-dns asks for. It makes `ｓhop` into `shop`.
fn to_ascii(name: &str) -> Option<String> {
    if name.len() > LONGEST_MAPPED {
        return None;
    }
    let name = name.replace(['ß', 'ẞ'], "ss").replace('ς', "σ").replace(['\u{200c}', '\u{200d}'], "");
    idna::domain_to_ascii(&name).ok()
}
