//! external-dns, which publishes an object's hosts, its TLS hosts and the names in an annotation.

mod lengths;

use super::inspection::Answers;
use super::{Companion, Served};
use crate::kinds::external_dns::{read_hostnames, record};
use crate::kinds::{Judged, istio};
use crate::model::{Mention, Reading, Role};

/// Version 0.22 dropped `alpha`.
const PREFIXES: [&str; 2] = ["external-dns.alpha.kubernetes.io/", "external-dns.kubernetes.io/"];
/// These choose which names are published. Every other key changes what a record says.
const CHOOSE_NAMES: [&str; 5] = ["hostname", "internal-hostname", "ingress-hostname-source", "controller", "exclude"];

pub use lengths::overlong_label;

pub const EXTERNAL_DNS: Companion = Companion { claims, claims_by: &PREFIXES, answers: Answers::NONE };

fn claims<'a>(served: &Served<'a>, reading: &mut Reading<'a>) {
    let (kind, mut is_annotated) = (served.object.kind, false);
    // On a proxy's route, a name is held just as it is written.
    let finish: fn(Mention) -> Mention = if kind.judged == Judged::Whole { |mention| mention } else { record };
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
}
