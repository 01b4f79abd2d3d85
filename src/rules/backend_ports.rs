use super::prelude::*;
use crate::kinds::KindList;
use crate::model::{Part, Port};

/// A backend port outside `allow` or inside `deny`, in a path or in the default backend.
///
/// It keeps metrics and admin ports off the internet. A port is compared as the Ingress writes it, so list both
/// its number and its name.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct BackendPorts {
    /// Port numbers and names. If there are any, no other port may be used.
    allow: Vec<Listed>,
    /// Port numbers and names that may not be used.
    deny: Vec<Listed>,
    /// The kinds to judge, such as `HTTPRoute`. By default, Ingress alone.
    kinds: KindList,
}

impl Rule for BackendPorts {
    const ABOUT: About = About {
        id: "backend-ports",
        group: Group::Convention,
        baseline: Ignore,
        strict: Ignore,
        example_policy: "rules: {backend-ports: {deny: [9090, metrics]}}",
        fails: "spec.rules[0].http.paths[0].backend.service.port.number: 9090",
        passes: "spec.rules[0].http.paths[0].backend.service.port.number: 8080",
        relaxing_options: &["kinds"],
        ..About::PLAIN
    };
}

impl Check for BackendPorts {
    fn check(&self, cx: &Context, report: &mut Report) {
        if !self.kinds.has(cx.object.kind) {
            return;
        }
        for (part, place) in cx.parts() {
            if let Part::Backend { service, port, .. } = *part {
                self.check_port(Some(service), port, || place.field(), report);
            }
        }
        for (backend, place) in cx.object.ingress.iter().flat_map(|ingress| ingress.backends()) {
            for port in backend.ports() {
                self.check_port(backend.service(), port, || backend.port_field(place.field(), port), report);
            }
        }
    }

    fn missing_option(&self) -> Option<&'static str> {
        (self.allow.is_empty() && self.deny.is_empty()).then_some("allow or deny")
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum Listed {
    Number(u16),
    Name(String),
}

impl Listed {
    fn port(&self) -> Port<'_> {
        match self {
            Listed::Number(number) => Port::Number((*number).into()),
            // No port is named with digits alone, so this is a number in quotes.
            Listed::Name(name) => name.parse().map_or(Port::Name(name), Port::Number),
        }
    }
}

impl BackendPorts {
    fn check_port(&self, service: Option<&str>, port: Port, field: impl Fn() -> Field, report: &mut Report) {
        let is_in = |list: &[Listed]| list.iter().any(|listed| listed.port() == port);
        let help = if is_in(&self.deny) {
            "Use another port.".into()
        } else if !self.allow.is_empty() && !is_in(&self.allow) {
            format!("Use port {}.", text::list(self.allow.iter().map(Listed::port), "or"))
        } else {
            return;
        };
        report.add(field(), (service, port), format!("port {port} is not allowed"), help);
    }
}
