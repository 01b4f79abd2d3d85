//! The hosts in an Ingress's spec. Those in its annotations are for its controllers to read.

use super::Path;
use crate::kinds::{Object, Parts, each};
use crate::model::{Mention, Part, Place, Reading, Role, Route, Routed};
use crate::text::digest;

/// PCRE refuses even plain text when there is more of it.
const SURELY_COMPILES: usize = 1000;

pub fn read<'a>(object: &Object<'a>, reading: &mut Reading<'a>) {
    let Some(ingress) = &object.ingress else { return };
    reading.class = ingress.class().unwrap_or_default().into();
    reading.parents.push(digest(&reading.class));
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

/// Not its backends, whose fields differ between the versions.
pub fn parts<'a>(object: &Object<'a>, parts: &mut Parts<'a>) {
    for path in object.ingress.iter().flat_map(|ingress| ingress.paths()) {
        parts.push((Part::Path(path.path), path.place()));
        if path.pattern_character().is_some() || path.path.len() > SURELY_COMPILES {
            parts.push((Part::Pattern(path.path), path.place()));
        }
    }
    for (index, entry) in each(object.spec, "tls") {
        let certificate = Part::Certificate { namespace: "", secret: entry.get("secretName").text() };
        parts.push((certificate, Place::at("spec.tls[].secretName", [index])));
    }
}

fn routed<'a>(path: &Path<'a>) -> Routed<'a> {
    let route = match path.path_type {
        Some("Exact") => Route::exact(path.path),
        Some("Prefix") => Route::prefix(path.path),
        _ => Route::other(path.path),
    };
    Routed::new(route, path.path, path.place(), path.json)
}
