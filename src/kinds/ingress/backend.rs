//! A backend, in the v1 shape or the v1beta1 one.

use super::Version;
use crate::json::{Field, Json};
use crate::model::Port;

#[derive(Clone, Copy)]
pub struct Backend<'a> {
    json: &'a Json<'a>,
    beta: bool,
}

impl<'a> Backend<'a> {
    pub(super) fn new(json: &'a Json<'a>, version: Version) -> Self {
        Backend { json, beta: version.is_beta() }
    }

    /// The Service's name, empty if missing; `None` if the backend says nothing about a Service.
    pub fn service(self) -> Option<&'a str> {
        if self.beta {
            let name = self.json.get("serviceName").text();
            (!name.is_empty() || self.ports().next().is_some()).then_some(name)
        } else {
            let service = self.json.get("service");
            service.is_object().then(|| service.get("name").text())
        }
    }

    /// One in a valid Service backend. Zero and `""` are Go's way to write "absent".
    pub fn ports(self) -> impl Iterator<Item = Port<'a>> {
        let (number, name) = if self.beta {
            (self.json.get("servicePort"), self.json.get("servicePort"))
        } else {
            let port = self.json.get("service").get("port");
            (port.get("number"), port.get("name"))
        };
        let number = number.as_i64().filter(|number| *number != 0);
        let name = name.as_str().filter(|name| !name.is_empty());
        number.map(Port::Number).into_iter().chain(name.map(Port::Name))
    }

    pub fn resource(self) -> Option<&'a Json<'a>> {
        Some(self.json.get("resource")).filter(|resource| resource.is_object())
    }

    pub fn service_field(self, backend: Field) -> Field {
        backend.then(if self.beta { "serviceName" } else { "service.name" })
    }

    pub fn port_field(self, backend: Field, port: Port) -> Field {
        backend.then(match port {
            _ if self.beta => "servicePort",
            Port::Number(_) => "service.port.number",
            Port::Name(_) => "service.port.name",
        })
    }
}
