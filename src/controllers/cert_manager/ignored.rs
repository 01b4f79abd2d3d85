//! Where cert-manager makes no certificate, and says so only in an event.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::{CLUSTER_ISSUER, DEFAULT_ISSUER, ISSUER};
use crate::controllers::annotations::{Annotation, scalar};
use crate::controllers::inspection::{Inspection, Remarks};
use crate::json::Field;
use crate::text::Quoted;

const PREFIX: &str = "cert-manager.io/";
const PREFIX_UNTIL_0_11: &str = "certmanager.k8s.io/";
const LONGEST_COMMON_NAME: usize = 64;

pub fn find(inspection: &Inspection, remarks: &mut Remarks) {
    let annotations = &inspection.served.annotations;
    let asks = |one: &&Annotation| match one.key {
        ISSUER | CLUSTER_ISSUER => true,
        DEFAULT_ISSUER => scalar::is_on(one.value),
        _ => false,
    };
    let request = annotations.iter().find(asks);
    for annotation in annotations {
        if annotation.key.starts_with(PREFIX_UNTIL_0_11) {
            remarks.on(annotation, "cert-manager has not read this prefix since 0.11", format!("Use {PREFIX}."));
        } else if annotation.key.starts_with(PREFIX) && request.is_none() {
            let help = format!("Add {CLUSTER_ISSUER} or {ISSUER}.");
            remarks.on(annotation, "cert-manager ignores an Ingress that names no issuer", help);
        } else if let Some((reason, help)) = fault_of(annotation, inspection) {
            remarks.on(annotation, format!("cert-manager makes no certificate, since {reason}"), help);
        }
    }
    if let Some(request) = request {
        in_tls_entries(inspection, request, remarks);
    }
}

fn fault_of(annotation: &Annotation, inspection: &Inspection) -> Option<(&'static str, &'static str)> {
    static GO_DURATION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("^(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|ms|s|m|h))+$").expect("a valid regex"));
    match annotation.key.strip_prefix(PREFIX)? {
        "issuer" | "issuer-kind" | "issuer-group"
            if inspection.ingress.metadata.annotation(CLUSTER_ISSUER).is_some() =>
        {
            Some(("this stands beside cluster-issuer", "Remove one of the two."))
        }
        "common-name" if annotation.value.len() > LONGEST_COMMON_NAME => {
            Some(("a common name has at most 64 bytes", "Shorten it, or remove it."))
        }
        "duration" | "renew-before" if !GO_DURATION.is_match(annotation.value) => {
            Some(("it cannot read this duration", "Write it in hours, such as \"2160h\"."))
        }
        _ => None,
    }
}

fn in_tls_entries(inspection: &Inspection, request: &Annotation, remarks: &mut Remarks) {
    let entries = inspection.ingress.tls();
    if entries.is_empty() {
        let help = "Add an entry with hosts and a secretName.";
        remarks.on(request, "cert-manager makes no certificate, since spec.tls is empty", help);
    }
    let mut secrets = HashSet::new();
    for (index, entry) in entries.iter().enumerate() {
        let (field, secret) = (|| Field::new("spec.tls").index(index), entry.get("secretName").text());
        if secret.is_empty() || entry.get("hosts").items().is_empty() {
            let lacking = if secret.is_empty() { "secretName" } else { "hosts" };
            let message = format!("cert-manager makes no certificate for an entry with no {lacking}");
            remarks.add(field(), entry, message, format!("Add {lacking}."));
        } else if entries.len() > 1 && !secrets.insert(secret) {
            let message = format!("cert-manager makes no certificate, since two entries name {}", Quoted(secret));
            remarks.add(field().then("secretName"), secret, message, "Merge them, or give each its own Secret.");
        }
    }
}
