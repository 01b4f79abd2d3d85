mod index;
mod interleavings;
mod simulation;
mod world;

use serde_json::json;

use super::Holder;
use crate::ingress::{Ingress, Version};
use crate::json::Json;

/// Each route is `host` or `host/path`.
fn holder(namespace: &str, name: &str, routes: &[&str]) -> Holder {
    let rule = |route: &&str| {
        let (host, path) = route.split_once('/').unwrap_or((route, ""));
        json!({"host": host, "http": {"paths": [{"path": format!("/{path}"), "pathType": "Prefix"}]}})
    };
    let json = Json::from(
        &json!({"metadata": {"name": name}, "spec": {"rules": routes.iter().map(rule).collect::<Vec<_>>()}}),
    );
    Holder::of(&Ingress::read(&json, Version::V1), namespace, 0)
}

fn overlaps(a: &str, b: &str) -> bool {
    let covers = |wildcard: &str, host: &str| {
        wildcard.starts_with("*.")
            && !host.starts_with('*')
            && host.split_once('.').is_some_and(|(_, rest)| rest == &wildcard[2..])
    };
    covers(a, b) || covers(b, a)
}
