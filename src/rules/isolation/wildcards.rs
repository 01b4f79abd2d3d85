//! Principle 2: a wildcard needs the policy, which must give it to this namespace alone.
//!
//! Proxies differ on how deep a wildcard reaches, and on whether a host under it wins. So it is safe only over names
//! that nobody else may have. Once it is stored, `wildcard-overlap` keeps others off every name under it.

use crate::kinds::each;
use crate::model::{Place, Role};
use crate::rules::{Context, Report};
use crate::text::{Plain, Quoted};

pub fn check(cx: &Context, report: &mut Report) {
    let mut check = |host: &str, place: Place, port: Option<i64>| {
        let (table, namespaces) = (cx.view.table, &cx.view.facts.namespaces);
        if host.starts_with("*.") && !table.gives_alone(host, cx.namespace, namespaces, &cx.view.allowance) {
            let (wildcard, namespace) = (Quoted(host), Plain(cx.namespace));
            let message = format!(
                "the policy does not give {wildcard}, and all that is under it, to namespace {namespace} alone"
            );
            let at_any_depth = Quoted(&format!("*{host}")).to_string();
            let help = format!(
                "List your hosts by name, or ask for {{names: [{at_any_depth}], namespaces: [{namespace}]}} in the policy's hosts."
            );
            report.add_on(host, place.field(), (port, cx.answer.matches_more), message, &help);
        }
    };
    // As written, since not all of these are claims where only an override turns the rule on.
    for (index, host) in each(cx.object.spec, "hostnames").filter(|_| !cx.reading.is_mesh) {
        check(host.text(), Place::at("spec.hostnames[]", [index]), None);
    }
    for (index, listener) in each(cx.object.spec, "listeners") {
        let place = Place::at("spec.listeners[].hostname", [index]);
        check(listener.get("hostname").text(), place, listener.get("port").as_i64());
    }
    let is_checked =
        |place: &Place| matches!(place, Place::Listed("spec.hostnames[]" | "spec.listeners[].hostname", _));
    for mention in
        cx.reading.mentions.iter().filter(|one| {
            one.is_wildcard() && (one.role.holds() || one.role == Role::Unheld) && !is_checked(&one.place)
        })
    {
        check(&mention.name, mention.place.clone(), None);
    }
}
