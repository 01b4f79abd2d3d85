mod holds;
mod index;
mod ledger;

use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::json::Json;
use crate::kinds::{Object, Type};
use crate::model::{Claimant, Classes};
use crate::policy::{Policy, testing};

/// `Kind/name`, or the name alone for an Ingress.
fn kind_and_name(written: &str) -> (&str, &str) {
    written.split_once('/').unwrap_or(("Ingress", written))
}

/// Each route is `host` or `host/path`.
fn claimant(namespace: &str, name: &str, routes: &[&str]) -> Claimant {
    static POLICY: LazyLock<Policy> =
        LazyLock::new(|| testing::policy("kinds: [ingress, gateway-api, traefik]").unwrap());
    let (kind, name) = kind_and_name(name);
    let routes: Vec<_> = routes.iter().map(|route| route.split_once('/').unwrap_or((route, ""))).collect();
    let each = |one: fn(&str, &str) -> Value| routes.iter().map(|(host, path)| one(host, path)).collect::<Vec<_>>();
    let (api_version, spec) = match kind {
        "Ingress" => {
            let rules = each(
                |host, path| json!({"host": host, "http": {"paths": [{"path": format!("/{path}"), "pathType": "Prefix"}]}}),
            );
            ("networking.k8s.io/v1", json!({"rules": rules}))
        }
        "HTTPRoute" => {
            let rules = each(|_, path| json!({"matches": [{"path": {"value": format!("/{path}")}}]}));
            let spec =
                json!({"parentRefs": [{"name": "edge"}], "hostnames": each(|host, _| json!(host)), "rules": rules});
            ("gateway.networking.k8s.io/v1", spec)
        }
        _ => {
            let routes = each(|host, path| json!({"match": format!("Host(`{host}`) && PathPrefix(`/{path}`)")}));
            ("traefik.io/v1alpha1", json!({"routes": routes}))
        }
    };
    let json = Json::from(&json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": spec}));
    POLICY.claimant(&Object::read(Type::written_in(&json).unwrap(), &json, namespace), &Classes::default(), 0)
}

fn overlaps(a: &str, b: &str) -> bool {
    let covers = |wildcard: &str, host: &str| {
        wildcard.starts_with("*.")
            && !host.starts_with('*')
            && host.split_once('.').is_some_and(|(_, rest)| rest == &wildcard[2..])
    };
    covers(a, b) || covers(b, a)
}
