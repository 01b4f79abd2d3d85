//! The hosts in an Ingress's spec. Those in its annotations are for its controllers to read.

use super::Path;
use crate::kinds::Object;
use crate::model::{Mention, Place, Reading, Role, Route, Routed};

/// The first mentions are those of `spec.rules`, in order.
pub fn read<'a>(object: &Object<'a>, reading: &mut Reading<'a>) {
    let Some(ingress) = &object.ingress else { return };
    reading.class = ingress.class().unwrap_or_default().into();
    reading.takes_whole_hosts = ingress.default_backend().is_some();
    reading.mentions.reserve(2 * ingress.rules.len());
    for rule in &ingress.rules {
        let mention = Mention::new(rule.host, Place::at("spec.rules[].host", [rule.index]), Role::Rule);
        reading.mentions.push(Mention { paths: rule.paths.iter().map(routed).collect(), ..mention });
    }
    // A wildcard certificate is shared by many, and claims nothing.
    let exact = ingress.tls_hosts().filter(|tls| !tls.host.is_empty() && !tls.host.starts_with('*'));
    reading.mentions.extend(exact.map(|tls| Mention::new(tls.host, tls.place(), Role::Record)));
}

fn routed<'a>(path: &Path<'a>) -> Routed<'a> {
    let route = match path.path_type {
        Some("Exact") => Route::exact(path.path),
        Some("Prefix") => Route::prefix(path.path),
        _ => Route::other(path.path),
    };
    Routed::new(route, path.path, path.place(), path.json)
}
