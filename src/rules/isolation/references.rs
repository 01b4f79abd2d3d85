//! Principle 3: an object refers only to its own namespace's things, or the platform's.
//!
//! A proxy keeps one copy of a backend's settings for all who use it, so a reference can change what it refers to.

use crate::controllers::named_objects;
use crate::json::{Field, Json, Trail};
use crate::kinds::{Reference, Target, each, gateway, traefik};
use crate::model::{Place, names};
use crate::rules::{Context, Report};
use crate::text::{Plain, Quoted};

/// All that may be said of a backend that others use too. The last three are of the mirroring that it stands in.
const PLAIN_BACKEND: [&str; 10] =
    ["group", "kind", "namespace", "name", "port", "weight", "percent", "mirrors", "mirrorBody", "maxBodySize"];
/// Traefik's providers that read no Kubernetes object, and so hold only what the platform wrote.
const PLATFORM_PROVIDERS: [&str; 2] = ["file", "internal"];
const OWN_KINDS_PROVIDER: &str = "kubernetescrd";

pub fn check(cx: &Context, report: &mut Report) {
    for (key, name) in named_objects(&cx.served.annotations).filter(|(_, name)| name.contains('@')) {
        check_qualified(cx, name, || Field::annotation(key), report);
    }
    if cx.object.kind.group == gateway::GROUP && !cx.object.kind.is_route {
        check_closed(cx.object.spec, report);
    }
}

pub fn check_reference(cx: &Context, trail: &Trail, reference: &Reference, report: &mut Report) {
    if reference.name.contains('@') {
        check_qualified(cx, reference.name, || trail.field(), report);
    } else if reference.namespace != cx.namespace {
        check_foreign(cx, reference, || trail.field(), report);
    }
}

/// The namespace and the name in `NAMESPACE-NAME@kubernetescrd`, if that is the object's own or the platform's.
pub fn split_qualified<'n>(cx: &Context, qualified: &'n str) -> Option<(&'n str, &'n str)> {
    let (joined, _) = qualified.split_once('@').filter(|(_, provider)| *provider == OWN_KINDS_PROVIDER)?;
    let mut splits = names::namespaced(joined);
    let is_open = |namespace: &str| namespace == cx.namespace || cx.is_platform(namespace);
    let exists = |namespace: &str| namespace == cx.namespace || cx.view.facts.namespaces.contains(namespace);
    match splits.clone().any(|(namespace, _)| exists(namespace)) {
        // A glob may also match a start that is no namespace's name.
        true => splits.find(|(namespace, _)| exists(namespace) && is_open(namespace)),
        false => splits.rfind(|(namespace, _)| is_open(namespace)),
    }
}

fn check_qualified(cx: &Context, name: &str, field: impl Fn() -> Field, report: &mut Report) {
    let is_the_platforms = name.split_once('@').is_some_and(|(_, provider)| PLATFORM_PROVIDERS.contains(&provider));
    if !is_the_platforms && split_qualified(cx, name).is_none() {
        let message = format!("{} is neither this namespace's nor the platform's", Quoted(name));
        let help = format!("Make one of your own, and write {}-NAME@{OWN_KINDS_PROVIDER}.", Plain(cx.namespace));
        report.add(field(), name, message, help);
    }
}

fn check_foreign(cx: &Context, reference: &Reference, field: impl Fn() -> Field, report: &mut Report) {
    let Reference { target, namespace, name, json } = *reference;
    if target == Target::Parent && cx.object.kind.group == traefik::GROUP {
        let message = format!("a child would get all the requests of {}, which is not this namespace's", Quoted(name));
        report.add(field(), (namespace, name), message, "Remove it, and name the middlewares that you need.");
    } else if !cx.is_platform(namespace) {
        let message = format!("{} is in namespace {}, which is another tenant's", Quoted(name), Plain(namespace));
        let help = "Use one of this namespace, or ask the platform team to list that namespace in platformNamespaces.";
        report.add(field().then("namespace"), (namespace, name, json.get("port")), message, help);
    }
    for (key, value) in json.members().iter().filter(|_| target == Target::Backend) {
        let is_empty = value.is_null() || *value == Json::Array(Vec::new());
        if !is_empty && !PLAIN_BACKEND.contains(&&**key) {
            let message = format!("this would be kept with the backend {}, for all who use it", Quoted(name));
            report.add(field().member(key), (name, key, value), message, "Remove it, or move a filter to the rule.");
        }
    }
}

/// Whoever attaches to a Gateway depends on it, and an address can be another Gateway's.
fn check_closed(spec: &Json, report: &mut Report) {
    let help = "Remove it. A Gateway for several namespaces belongs in one of the platform's.";
    for (index, listener) in
        each(spec, "listeners").filter(|(_, listener)| gateway::admits_others(listener.get("allowedRoutes")))
    {
        let field = Place::at("spec.listeners[].allowedRoutes.namespaces", [index]).field();
        report.add(field, listener, "the listener is open to other namespaces", help);
    }
    if gateway::admits_others(spec.get("allowedListeners")) {
        report.add(
            Field::new("spec.allowedListeners"),
            spec.get("allowedListeners"),
            "the Gateway is open to other namespaces",
            help,
        );
    }
    if !matches!(spec.get("defaultScope").text(), "" | "None") {
        report.add(
            Field::new("spec.defaultScope"),
            "default",
            "the Gateway would take other namespaces' routes by default",
            help,
        );
    }
    if !spec.get("addresses").items().is_empty() {
        let help = "Remove them, and let the controller choose.";
        report.add(Field::new("spec.addresses"), spec.get("addresses"), "an address may be another Gateway's", help);
    }
}
