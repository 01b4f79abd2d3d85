//! What `check` and `scan` know of Services. The webhook knows none.

use std::collections::HashMap;

use crate::json::Json;
use crate::model::Port;

#[derive(Clone, Default)]
pub struct Services {
    /// By namespace and name. `None` for one that is known to be gone.
    known: HashMap<(String, String), Option<Ports>>,
    /// The namespaces of which every Service is known.
    pub listed: Listed,
}

#[derive(Clone, Default, PartialEq)]
pub enum Listed {
    #[default]
    Nowhere,
    Only(String),
    Everywhere,
}

#[derive(Clone, Default)]
pub struct Ports {
    numbers: Vec<i64>,
    names: Vec<String>,
    /// An ExternalName Service passes any port on, and a port that cannot be read may be any.
    is_open: bool,
}

impl Ports {
    pub fn all(&self) -> impl Iterator<Item = Port<'_>> {
        self.numbers.iter().copied().map(Port::Number).chain(self.names.iter().map(|name| Port::Name(name)))
    }
}

pub enum Missing<'a> {
    Service,
    /// With those that it has.
    Port(&'a Ports),
}

impl Services {
    pub fn is_empty(&self) -> bool {
        self.known.is_empty() && self.listed == Listed::Nowhere
    }

    /// The ports of several manifests of one Service add up, since any of them may be the one that is applied.
    pub fn store(&mut self, namespace: &str, service: &Json) {
        let (key, spec) = (key(namespace, service), service.get("spec"));
        let ports = self.known.entry(key).or_default().get_or_insert_default();
        ports.is_open |= spec.get("type").text() == "ExternalName";
        for port in spec.get("ports").items() {
            ports.numbers.extend(port.get("port").as_i64());
            ports.names.extend(port.get("name").as_word().map(str::to_owned));
            ports.is_open |= port.get("port").as_i64().is_none();
        }
    }

    pub fn delete(&mut self, namespace: &str, service: &Json) {
        self.known.insert(key(namespace, service), None);
    }

    pub fn missing(&self, namespace: &str, name: &str, port: Port) -> Option<Missing<'_>> {
        let is_listed = match &self.listed {
            Listed::Nowhere => false,
            Listed::Only(only) => only == namespace,
            Listed::Everywhere => true,
        };
        let ports = match self.known.get(&(namespace.to_owned(), name.to_owned())) {
            None => return is_listed.then_some(Missing::Service),
            Some(None) => return Some(Missing::Service),
            Some(Some(ports)) => ports,
        };
        let has_port = ports.all().any(|known| known == port);
        (!has_port && !ports.is_open).then_some(Missing::Port(ports))
    }
}

fn key(namespace: &str, service: &Json) -> (String, String) {
    (namespace.to_owned(), service.get("metadata").get("name").text().to_owned())
}
