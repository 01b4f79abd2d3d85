//! The names that Traefik gives to what its routes refer to.

use super::rules;
use crate::kinds::traefik::{MIDDLEWARE, TRAEFIK_SERVICE};
use crate::kinds::{Object, Target};
use crate::model::{Place, Port, Proxy, Reading, names};

/// One table has TraefikServices, and the backends that Traefik makes for IngressRoutes and error pages.
pub const BACKENDS: &str = "IngressRoute backend";

pub fn join_names<'a>(object: &Object<'a>, proxy: Proxy, reading: &mut Reading<'a>) {
    if object.kind.family != MIDDLEWARE.family {
        return;
    }
    let (namespace, name) = (object.namespace, object.metadata.name());
    let mut join_own = |table, ending| {
        reading.join(
            (proxy, table),
            rules::name(&[namespace, name, ending]),
            namespace,
            Place::at("metadata.name", []),
        );
    };
    if !object.spec.get("errors").is_null() {
        join_own(BACKENDS, "errorpage-service");
    }
    if *object.kind != TRAEFIK_SERVICE {
        return join_own(object.kind.name, "");
    }
    join_own(BACKENDS, "");
    object.each_reference(|trail, backend| {
        let is_loadable =
            backend.target == Target::Backend && backend.is_service() && names::is_dns_label(backend.name);
        if let Some(port) = Port::of(backend.json.get("port")).filter(|_| is_loadable) {
            let name = rules::name(&[backend.namespace, backend.name, &port.text()]);
            reading.join((proxy, BACKENDS), name, backend.namespace, Place::Field(trail.field().then("name")));
        }
    });
}
