use super::prelude::*;
use crate::controllers::CONTROLLERS;
use crate::model::{Part, Port};
use crate::services::Missing;

/// In `check` and `scan`, a Service or a port that is known to be missing.
///
/// `scan` lists the cluster's Services. `check` knows only those among its inputs, so it finds a port that such a
/// Service lacks, and a Service that `--deleted` removes. The webhook reads no Services, and finds nothing.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BackendExists {}

impl Rule for BackendExists {
    const ABOUT: About = About {
        id: "backend-exists",
        group: Group::Convention,
        baseline: Warn,
        strict: Warn,
        fails: "spec.rules[0].http.paths[0].backend.service.port.number: 8081",
        passes: "spec.rules[0].http.paths[0].backend.service.port.number: 80",
        ..About::PLAIN
    };
}

impl Check for BackendExists {
    fn check(&self, cx: &Context, report: &mut Report) {
        if cx.view.facts.services.is_empty() {
            return;
        }
        for (part, place) in cx.parts() {
            if let Part::Backend { service, port, service_in: Some(namespace) } = *part {
                let namespace = if namespace.is_empty() { cx.namespace } else { namespace };
                check_backend(cx, (namespace, service, port), |_| place.field(), report);
            }
        }
        for (backend, place) in cx.object.ingress.iter().flat_map(|ingress| ingress.backends()) {
            let Some((service, port)) = backend.service().zip(backend.ports().next()) else { continue };
            let field = |missing: &Missing| match missing {
                Missing::Service => backend.service_field(place.field()),
                Missing::Port(_) => backend.port_field(place.field(), port),
            };
            if !is_virtual(port) {
                check_backend(cx, (cx.namespace, service, port), field, report);
            }
        }
    }
}

fn is_virtual(port: Port) -> bool {
    CONTROLLERS.iter().flat_map(|controller| controller.virtual_ports).any(|name| port == Port::Name(name))
}

fn check_backend(cx: &Context, backend: (&str, &str, Port), field: impl Fn(&Missing) -> Field, report: &mut Report) {
    let (namespace, service, port) = backend;
    let Some(missing) = cx.view.facts.services.missing(namespace, service, port) else { return };
    let (message, help) = match missing {
        Missing::Service => (
            format!("namespace {} has no Service {}", Plain(namespace), Quoted(service)),
            "Create it, or name another.".to_owned(),
        ),
        Missing::Port(ports) => (
            format!("the Service {} has no port {port}", Quoted(service)),
            match text::list(ports.all().take(10), "or") {
                all if all.is_empty() => "Give the Service a port.".to_owned(),
                all => format!("Use {all}. A targetPort does not count."),
            },
        ),
    };
    report.add(field(&missing), backend, message, help);
}
