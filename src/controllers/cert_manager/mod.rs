//! cert-manager, which makes a certificate for an Ingress, a Gateway or a ListenerSet that names an issuer.

mod ignored;

use std::collections::HashSet;

use super::annotations::{List, names};
use super::inspection::Answers;
use super::{Companion, Served};
use crate::kinds::{Object, gateway};
use crate::model::{Mention, Place, Reading, Role};

pub const CERT_MANAGER: Companion = Companion {
    claims,
    claims_by: &["cert-manager.io/", DEFAULT_ISSUER],
    answers: Answers { ignores: ignored::find, ..Answers::NONE },
};

const ISSUER: &str = "cert-manager.io/issuer";
const CLUSTER_ISSUER: &str = "cert-manager.io/cluster-issuer";
const DEFAULT_ISSUER: &str = "kubernetes.io/tls-acme";
const ASK_FOR_A_CERTIFICATE: [&str; 3] = [ISSUER, CLUSTER_ISSUER, DEFAULT_ISSUER];
const ADD_NAMES: [&str; 2] = ["cert-manager.io/alt-names", "cert-manager.io/common-name"];

fn claims<'a>(served: &Served<'a>, reading: &mut Reading<'a>) {
    let Object { kind, metadata, spec, .. } = served.object;
    for annotation in served.annotations.iter().filter(|annotation| ADD_NAMES.contains(&annotation.key)) {
        let has_listeners = kind.group == gateway::GROUP && !kind.is_route;
        let is_the_platforms = || served.setup.assignments.platform.matches(served.object.namespace);
        let counts = kind.is_ingress() || (has_listeners && !is_the_platforms());
        if !counts || ASK_FOR_A_CERTIFICATE.iter().all(|key| metadata.annotation(key).is_none()) {
            return;
        }
        // A listener's own name is judged as that, and may be offered to others.
        let listeners = spec.get("listeners").items().iter();
        let listened: HashSet<&str> = listeners.map(|listener| listener.get("hostname").text()).collect();
        // As in `spec.tls`, a wildcard claims nothing. A common name need not be a host at all.
        let is_host = |name: &&str| {
            let name = name.trim_end_matches('.');
            name.contains('.') && names::is_dns_name(name) && !listened.contains(name)
        };
        let hosts = List::Loose.items(annotation.value).filter(is_host);
        let role = if has_listeners { Role::Unheld } else { Role::AddedToCertificate };
        reading.add(hosts.map(|host| Mention::new(host, Place::Annotation(annotation.key), role)));
    }
}
