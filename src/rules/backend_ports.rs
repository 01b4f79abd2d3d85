use super::prelude::*;
use crate::ingress::{Backend, Port};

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
}

impl Rule for BackendPorts {
    const ABOUT: About = About {
        id: "backend-ports",
        group: Group::Convention,
        baseline: Ignore,
        strict: Ignore,
        example: Example {
            policy: "rules: {backend-ports: {deny: [9090, metrics]}}",
            fails: "spec.rules[0].http.paths[0].backend.service.port.number: 9090",
            passes: "spec.rules[0].http.paths[0].backend.service.port.number: 8080",
        },
    };
}

impl Check for BackendPorts {
    fn check(&self, cx: &Context, report: &mut Report) {
        if let Some(backend) = cx.ingress.default_backend() {
            self.check_backend(backend, || cx.ingress.default_backend_field(), report);
        }
        for path in cx.ingress.paths() {
            self.check_backend(path.backend, || path.field().then("backend"), report);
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
    fn check_backend(&self, backend: Backend, field: impl Fn() -> Field, report: &mut Report) {
        for port in backend.ports() {
            let is_in = |list: &[Listed]| list.iter().any(|listed| listed.port() == port);
            let help = if is_in(&self.deny) {
                "Use another port.".into()
            } else if !self.allow.is_empty() && !is_in(&self.allow) {
                format!("Use port {}.", text::list(self.allow.iter().map(Listed::port), "or"))
            } else {
                continue;
            };
            report.add(
                backend.port_field(field(), port),
                (backend.service(), port),
                format!("port {port} is not allowed"),
                help,
            );
        }
    }
}
