//! Traefik's provider for its own kinds.

use super::{PROGRAM, parts, rules};
use crate::controllers::Served;
use crate::kinds::ingress::CLASS_ANNOTATION;
use crate::kinds::traefik::{INGRESS_ROUTE, INGRESS_ROUTE_TCP, TLS_OPTION};
use crate::kinds::{Object, each};
use crate::model::{Place, Port, Presence, Proxy, Rank, Reading, Role, TlsOptions, names};

pub fn serves<'a>(served: &Served<'a>, reading: &mut Reading<'a>) {
    let object = served.object;
    let class = object.spec.get("ingressClassName").as_word().or(object.metadata.annotation(CLASS_ANNOTATION));
    let separate = class.filter(|class| served.setup.assignments.separate_classes.matches(class));
    let proxy = Proxy::named(PROGRAM, separate.unwrap_or_default());
    reading.proxies.push(proxy);
    match object.kind {
        kind if *kind == INGRESS_ROUTE => {
            rank(object, proxy, reading);
            join_names(object, proxy, reading);
        }
        kind if *kind == INGRESS_ROUTE_TCP => {
            reading.rules().filter(|rule| !rule.name.is_empty()).for_each(|rule| rules::pass_through(rule, proxy));
            join_tcp_names(object, proxy, reading);
        }
        kind if *kind == TLS_OPTION && object.metadata.name() != "default" => {
            let name = [object.namespace, object.metadata.name()].join("-");
            reading.join((proxy, "TLS option"), name, object.namespace, Place::at("metadata.name", []));
        }
        _ => parts::join_names(object, proxy, reading),
    }
}

fn rank(object: &Object, proxy: Proxy, reading: &mut Reading) {
    let options = object.spec.get("tls").get("options");
    let tls_options = match options.get("name").text() {
        "" | "default" => TlsOptions::default(),
        name if name.contains('@') => TlsOptions::named(name),
        name => {
            let namespace = options.get("namespace").as_word().unwrap_or(object.namespace);
            TlsOptions::named(&format!("{}@kubernetescrd", rules::name(&[namespace, name])))
        }
    };
    let is_plain = rules::is_plain(&reading.entry_points, !object.spec.get("tls").is_null());
    for mention in reading.mentions.iter_mut().filter(|mention| matches!(mention.role, Role::Rule | Role::LeftOut)) {
        let route = mention.paths.first().map(|path| path.source);
        let rank = route.map_or(0, |route| {
            rules::rank(route.get("priority").as_i64().unwrap_or(0), route.get("match").text().len())
        });
        // A branch with no host at all is for `hostless-route` to judge.
        let presence = Presence { tls_options, is_plain, ..rules::presence(proxy, rank, mention.is_wildcard()) };
        mention.ranks.push(Rank { path: None, presence, help: Some("set priority: 1") });
        rules::end_passthroughs_under(mention, proxy);
    }
}

fn join_names<'a>(object: &Object<'a>, proxy: Proxy, reading: &mut Reading<'a>) {
    let table = (proxy, parts::BACKENDS);
    for (route, json) in each(object.spec, "routes") {
        let own = rules::name(&[object.namespace, object.metadata.name(), &rules::hash(json.get("match").text())]);
        reading.join(table, own, object.namespace, Place::at("spec.routes[].match", [route]));
        // A lone Service goes by its route's name.
        for (index, backend) in each(json, "services").filter(|_| json.get("services").items().len() > 1) {
            // Traefik loads nothing for a name that no Service can have.
            let is_loadable = names::is_dns_label(backend.get("name").text());
            let Some(port) = Port::of(backend.get("port")).filter(|_| is_loadable) else { continue };
            let namespace = backend.get("namespace").as_word().unwrap_or(object.namespace);
            let name = rules::name(&[namespace, backend.get("name").text(), &port.text()]);
            reading.join(table, name, namespace, Place::at("spec.routes[].services[].name", [route, index]));
        }
    }
}

fn join_tcp_names<'a>(object: &Object<'a>, proxy: Proxy, reading: &mut Reading<'a>) {
    for (route, json) in each(object.spec, "routes") {
        let name = [object.namespace, object.metadata.name(), &rules::hash(json.get("match").text())].join("-");
        reading.join((proxy, "TCP router"), name, object.namespace, Place::at("spec.routes[].match", [route]));
    }
}
