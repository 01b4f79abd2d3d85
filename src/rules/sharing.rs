use super::prelude::*;
use crate::hosts::{Conflict, ConflictKind, Standing};
use crate::model::{OWN_KEYS, SHARE_ROUTES_WITH, SHARE_WITH, listed, names};

const NAMES_CHECKED: usize = 20;
const PREFIX: &str = "ingress-guard/";

/// An `ingress-guard/` annotation that is mistyped, or shares nothing.
///
/// Otherwise the mistake shows only when the other namespace is denied. This also warns a namespace that adds a route
/// to a host which it has joined, and to which it is no longer invited.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Sharing {}

impl Rule for Sharing {
    const ABOUT: About = About {
        id: "sharing",
        group: Group::Tenancy,
        baseline: Warn,
        strict: Warn,
        fails: "metadata.annotations[ingress-guard/share-with]: shop pay",
        passes: "metadata.annotations[ingress-guard/share-with]: shop, pay",
        words_the_answer: true,
        ..About::PLAIN
    };
}

impl Check for Sharing {
    fn check(&self, cx: &Context, report: &mut Report) {
        for (mention, Conflict { host, namespace, .. }) in cx.conflicts(|kind| *kind == ConflictKind::Uninvited) {
            let (first, ours) = (Plain(namespace), Plain(cx.namespace));
            let message = format!("namespace {first} was first on {}, and does not invite {ours}", Quoted(host));
            let help = format!(
                "Ask it to set ingress-guard/share-with: {ours}. Once you leave the host, you cannot come back."
            );
            report.advise(host, mention.place.field(), || (message, help));
        }
        let labels = cx.object.metadata.get("labels").members().iter().map(|(key, _)| &**key);
        for key in labels.filter(|key| [SHARE_WITH, SHARE_ROUTES_WITH].contains(key)) {
            report.add(Field::label(key), (), "as a label, this shares nothing", "Make it an annotation.");
        }
        for key in cx.served.annotations.iter().map(|annotation| annotation.key).filter(|key| is_meant_for_us(key)) {
            if !OWN_KEYS.contains(&key) {
                report.add_with(Field::annotation(key), (), || ("ingress-guard reads no such key".into(), advice(key)));
            }
            if ![SHARE_WITH, SHARE_ROUTES_WITH].contains(&key) {
                continue;
            }
            // Each name may be looked up on every host.
            for name in listed(cx.object.metadata, key).take(NAMES_CHECKED) {
                if let Some((reason, help)) = why_nothing_is_shared(cx, name) {
                    report.add(Field::annotation(key), name, format!("{} gets nothing: {reason}", Quoted(name)), help);
                }
            }
        }
    }
}

fn is_meant_for_us(key: &str) -> bool {
    key.starts_with("ingress-guard") || key.starts_with("ingressguard") || key == "share-with"
}

fn advice(key: &str) -> String {
    let name = key.rsplit('/').next().unwrap_or(key);
    match text::nearest(name, OWN_KEYS.map(|own| own.trim_start_matches(PREFIX))) {
        Some(nearest) => format!("Did you mean {PREFIX}{nearest}?"),
        None => format!("Its keys are {}.", text::list(OWN_KEYS, "and")),
    }
}

fn why_nothing_is_shared(cx: &Context, name: &str) -> Option<(&'static str, &'static str)> {
    // An invitation to a wildcard also opens the hosts under it.
    let is_closed = || {
        let mut hosts = cx.claimant.hosts().map(|claim| &claim.host);
        hosts.all(|host| !host.starts_with('*') && cx.view.entitlement(host, name) == Standing::Excluded)
    };
    if !names::is_dns_label(name) {
        Some(("it is not the name of a namespace", "List whole names, with commas between them."))
    } else if name == cx.namespace {
        Some(("it is this object's own namespace", "List the other namespaces."))
    } else if cx.claimant.hosts().next().is_none() {
        Some(("this object holds no host", "Put the annotation on an object that has the host."))
    } else if is_closed() {
        Some((
            "the policy gives this object's hosts to others",
            "Ask the platform team to add it in the policy's hosts.",
        ))
    } else {
        None
    }
}
