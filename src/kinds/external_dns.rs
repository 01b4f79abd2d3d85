//! The kinds from which external-dns makes DNS records, beside routes.

use super::{Judged, Kind, Object, each};
use crate::model::{Mention, Place, Reach, Reading, Role};
use crate::work;

/// Four bytes for each character of the longest DNS name, and room for those that mapping drops.
const LONGEST_MAPPED: usize = 2048;

const FAMILY: Kind = Kind { family: "external-dns", judged: Judged::Claims, ..Kind::PLAIN };

pub static SERVICE: Kind = Kind {
    name: "Service",
    versions: &["v1"],
    resource: "services",
    annotations: &[
        "external-dns.alpha.kubernetes.io/hostname",
        "external-dns.alpha.kubernetes.io/internal-hostname",
        "external-dns.kubernetes.io/hostname",
        "external-dns.kubernetes.io/internal-hostname",
    ],
    read: read_service,
    ..FAMILY
};

pub static DNS_ENDPOINT: Kind = Kind {
    name: "DNSEndpoint",
    group: "externaldns.k8s.io",
    versions: &["v1alpha1"],
    resource: "dnsendpoints",
    read: read_endpoints,
    ..FAMILY
};

fn read_service<'a>(object: &Object<'a>, reading: &mut Reading<'a>) {
    for (key, value) in object.metadata.annotations().filter(|(key, _)| SERVICE.annotations.contains(key)) {
        read_hostnames(key, value, records, reading);
    }
}

fn read_endpoints<'a>(object: &Object<'a>, reading: &mut Reading<'a>) {
    for (index, endpoint) in each(object.spec, "endpoints") {
        let (written, place) = (endpoint.get("dnsName").text(), Place::at("spec.endpoints[].dnsName", [index]));
        let Some(mention) = mapped(written.trim(), written, place, reading) else { continue };
        let is_delegated = endpoint.get("recordType").text().eq_ignore_ascii_case("NS");
        // All that is under a name such as `_acme-challenge.HOST` is HOST's alone.
        let under = (is_delegated && !mention.name.starts_with('_')).then(|| {
            let all = format!("*.{}", mention.name.trim_start_matches("*."));
            Mention {
                reach: Reach::AnyDepth,
                outranks_all: true,
                ..Mention::made(&all, mention.place.clone(), Role::Delegated)
            }
        });
        reading.add(records(mention).into_iter().chain(under));
    }
}

/// A record such as `_dmarc.HOST` speaks for HOST. A wildcard gets only the names that have no record.
pub fn records(mention: Mention) -> Vec<Mention> {
    let mut name = &*mention.name;
    while let Some((_, rest)) = name.split_once('.').filter(|(label, _)| label.starts_with('_')) {
        name = rest;
    }
    // Whoever answers this challenge gets a certificate for HOST, and for the wildcard under it.
    let is_challenge = mention.name.contains("_acme-challenge.");
    let is_held = !name.starts_with("*.") && (is_challenge || name == mention.name);
    let own = Mention::made(name, mention.place.clone(), if is_held { Role::Record } else { Role::Unheld });
    let wildcard = is_challenge.then(|| Mention::made(&format!("*.{name}"), mention.place.clone(), Role::Challenged));
    [Mention { reach: Reach::AnyDepth, ..own }].into_iter().chain(wildcard).collect()
}

/// Those in an annotation, each as `finish` leaves it. external-dns deletes every space, also inside a name.
pub fn read_hostnames<'a>(
    key: &'a str,
    value: &'a str,
    finish: fn(Mention) -> Vec<Mention>,
    reading: &mut Reading<'a>,
) {
    for name in value.replace(' ', "").split(',') {
        let mention = mapped(name.trim(), value, Place::Annotation(key), reading);
        reading.add(mention.into_iter().flat_map(finish));
        if reading.allowance.is_spent() {
            return;
        }
    }
}

/// `name` is from `value`, which is at fault if it cannot be mapped.
fn mapped<'a>(name: &str, value: &'a str, place: Place<'a>, reading: &mut Reading<'a>) -> Option<Mention<'a>> {
    // Mapping a name costs more than claiming it.
    if !reading.allowance.spend(if name.is_ascii() { 0 } else { work::CLAIM + 100 * name.len() }) {
        return None;
    }
    let Some(name) = (if name.is_ascii() { Some(name.to_owned()) } else { to_ascii(name) }) else {
        let message = "a name here is no valid DNS name, so it cannot be told whose it is";
        reading.fault(place, value, message, "Write it in ASCII, or as Punycode.");
        return None;
    };
    Some(Mention::made(&name, place, Role::Record)).filter(|mention| !mention.name.is_empty())
}

/// IDNA's mapping for look-ups, in the transitional form that external-dns asks for. It makes `ｓhop` into `shop`.
fn to_ascii(name: &str) -> Option<String> {
    if name.len() > LONGEST_MAPPED {
        return None;
    }
    let name = name.replace(['ß', 'ẞ'], "ss").replace('ς', "σ").replace(['\u{200c}', '\u{200d}'], "");
    idna::domain_to_ascii(&name).ok()
}
