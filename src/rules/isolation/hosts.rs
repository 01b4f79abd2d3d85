//! Principle 1: every route needs a literal host.
//!
//! A proxy may give a rule with no host any request, and may act on a name that a rule only mentions. What an object
//! inherits from another is no host of its own, since that other can change or fail.

use crate::json::Field;
use crate::kinds::traefik::plain::obscurity;
use crate::kinds::{each, gateway, traefik};
use crate::model::{Place, Role, names};
use crate::rules::{Context, Report};
use crate::text::Quoted;

const FALLBACK: &str = "A fallback for all hosts belongs in one of the platform's namespaces.";

pub fn check(cx: &Context, report: &mut Report) {
    let mut refuse = |field: Field, message: String, help: &str| {
        // One that is stored may stay, but may not come to match more.
        report.add(field, (&message, cx.answer.matches_more), &message, help);
    };
    match cx.object.kind.group {
        _ if cx.is_a_solver_itself() => {}
        gateway::GROUP if cx.object.kind.is_route => check_hostnames(cx, &mut refuse),
        gateway::GROUP => check_listeners(cx, &mut refuse),
        traefik::GROUP => check_matches(cx, &mut refuse),
        _ => check_ingress(cx, &mut refuse),
    }
}

type Refuse<'r> = dyn FnMut(Field, String, &str) + 'r;

fn check_ingress(cx: &Context, refuse: &mut Refuse) {
    let Some(ingress) = &cx.object.ingress else {
        return;
    };
    for rule in ingress.rules.iter().filter(|rule| rule.host.is_empty()) {
        refuse(rule.field().then("host"), "the rule has no host".into(), &format!("Give it a host. {FALLBACK}"));
    }
    if ingress.default_backend().is_some() {
        let help = "Write a rule with a host and the path / instead.";
        refuse(ingress.default_backend_field(), "a default backend has no host".into(), help);
    }
}

fn check_hostnames(cx: &Context, refuse: &mut Refuse) {
    let (hostnames, field) = (cx.object.spec.get("hostnames").items(), || Field::new("spec.hostnames"));
    // A route between Services gets no request from outside.
    if hostnames.is_empty() && !cx.reading.is_mesh {
        let help = format!("List its hosts in spec.hostnames, even for a redirect. {FALLBACK}");
        refuse(field(), "the route has no hostnames".into(), &help);
    }
    for (index, host) in hostnames.iter().enumerate().filter(|(_, host)| !names::is_subdomain_or_wildcard(host.text()))
    {
        let message = format!("{} is no plain host", Quoted(host.text()));
        refuse(field().index(index), message, "Write it in lower case, with no port and no final dot.");
    }
}

fn check_listeners(cx: &Context, refuse: &mut Refuse) {
    for (index, listener) in each(cx.object.spec, "listeners") {
        if !names::is_subdomain_or_wildcard(listener.get("hostname").text()) {
            let help = "Give it a hostname in lower case, or attach your routes to the platform's Gateway.";
            refuse(
                Place::at("spec.listeners[].hostname", [index]).field(),
                format!("the listener on port {} has no plain hostname", listener.get("port").as_i64().unwrap_or(0)),
                help,
            );
        }
    }
}

fn check_matches(cx: &Context, refuse: &mut Refuse) {
    let mut is_plain = true;
    for (index, route) in each(cx.object.spec, "routes") {
        if let Some((what, help)) = obscurity(route.get("match").text()) {
            refuse(Place::at("spec.routes[].match", [index]).field(), format!("the match has {what}"), help);
            is_plain = false;
        }
    }
    for mention in cx.reading.mentions.iter().filter(|_| is_plain) {
        if mention.name.is_empty() {
            let help = format!("Require a host in every branch, even under a parent. {FALLBACK}");
            refuse(mention.place.field(), "a branch of the match has no host".into(), &help);
        } else if mention.role == Role::LeftOut {
            let message = format!("the match names {}, and does not route it", Quoted(&mention.name));
            refuse(mention.place.field(), message, "Require one host in each branch, and join the branches with ||.");
        }
    }
    // A match that cannot be read, a route with no matches, and a setting for all hosts.
    let has_hostless_branch = cx.reading.mentions.iter().any(|mention| mention.name.is_empty());
    for unbound in cx.reading.unbound.iter().filter(|_| is_plain && !has_hostless_branch) {
        refuse(unbound.place.field(), unbound.message.to_string(), unbound.help);
    }
}
