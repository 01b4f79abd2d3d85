//! What in a route or a setting stops one of Traefik's providers for every namespace, or ends its process.

use std::collections::HashSet;

use super::numbers::each_bounded_number;
use crate::controllers::inspection::Remarks;
use crate::kinds::traefik::{INGRESS_ROUTE_TCP, SERVERS_TRANSPORT, SERVERS_TRANSPORT_TCP};
use crate::kinds::{Object, each};
use crate::model::Place;

const STOPS: &str = "Traefik then stops loading every namespace's IngressRoutes";

pub fn find(object: &Object, remarks: &mut Remarks) {
    each_bounded_number(object, |trail, number, bounds| {
        if !bounds.survives.contains(&number) {
            let message = format!("{number} is a number that stops Traefik for every namespace");
            remarks.add(trail.field(), (trail.key, number), message, bounds.help());
        }
    });
    if *object.kind == INGRESS_ROUTE_TCP {
        find_repeated_matches(object, remarks);
    } else if [&SERVERS_TRANSPORT, &SERVERS_TRANSPORT_TCP].contains(&object.kind) {
        find_empty_roots(object, remarks);
    }
}

/// Routes with one match share a backend, and the provider panics where it adds to one that was made for a lone Service.
fn find_repeated_matches(object: &Object, remarks: &mut Remarks) {
    let mut with_one_service = HashSet::new();
    for (index, route) in each(object.spec, "routes") {
        let (rule, services) = (route.get("match").text(), route.get("services").items().len());
        if services == 1 {
            with_one_service.insert(rule);
        } else if services > 1 && with_one_service.contains(rule) {
            let (field, message) = (
                Place::at("spec.routes[].match", [index]).field(),
                format!("an earlier route has this match, and {STOPS}"),
            );
            remarks.add(field, rule, message, "List all the services in one route.");
        }
    }
}

fn find_empty_roots(object: &Object, remarks: &mut Remarks) {
    object.spec.walk("spec", &mut |trail, json| {
        if trail.key == "rootCAs" && json.is_object() && json.get("secret").is_null() && json.get("configMap").is_null()
        {
            remarks.add(
                trail.field(),
                (),
                format!("this root names nothing, and {STOPS}"),
                "Give it a secret or a configMap.",
            );
        }
        true
    });
}
