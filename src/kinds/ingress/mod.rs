//! The three API versions of Ingress, read into one shape.

mod backend;
mod claims;
mod version;

use super::Kind;
use crate::json::{Field, Json};
use crate::model::{Metadata, Place, Routed};

pub use backend::Backend;
pub use version::Version;

pub const CLASS_ANNOTATION: &str = "kubernetes.io/ingress.class";

pub static INGRESS: Kind = Kind {
    name: "Ingress",
    family: "ingress",
    group: "networking.k8s.io",
    versions: &["v1"],
    resource: "ingresses",
    is_route: true,
    read: claims::read,
    parts: claims::parts,
    ..Kind::PLAIN
};

pub struct Ingress<'a> {
    pub json: &'a Json<'a>,
    pub version: Version,
    pub metadata: Metadata<'a>,
    pub spec: &'a Json<'a>,
    pub rules: Vec<HostRule<'a>>,
    class_field: Option<&'a str>,
    class_annotation: Option<&'a str>,
}

/// One of `spec.rules`.
pub struct HostRule<'a> {
    pub index: usize,
    /// Empty where the rule has none.
    pub host: &'a str,
    pub has_http: bool,
    pub paths: Vec<Path<'a>>,
}

pub struct Path<'a> {
    pub rule: usize,
    pub index: usize,
    pub json: &'a Json<'a>,
    pub path: &'a str,
    /// As written, valid or not.
    pub path_type: Option<&'a str>,
    pub backend: Backend<'a>,
}

pub struct ServicePort<'a> {
    pub name: &'a str,
    pub port: compact_str::CompactString,
    pub place: Place<'a>,
}

/// One of `spec.tls[].hosts`.
pub struct TlsHost<'a> {
    entry: usize,
    index: usize,
    pub host: &'a str,
}

impl<'a> Ingress<'a> {
    pub fn read(json: &'a Json<'a>, version: Version) -> Self {
        let spec = json.get("spec");
        let rules = spec.get("rules").items().iter().enumerate();
        let rules = rules.map(|(index, rule)| HostRule::read(rule, index, version)).collect();
        let (metadata, class_field) = (Metadata::of(json), spec.get("ingressClassName").as_word());
        Ingress {
            json,
            version,
            metadata,
            spec,
            rules,
            class_field,
            class_annotation: metadata.annotation(CLASS_ANNOTATION),
        }
    }

    pub fn class_field(&self) -> Option<&'a str> {
        self.class_field
    }

    pub fn class_annotation(&self) -> Option<&'a str> {
        self.class_annotation
    }

    pub fn class(&self) -> Option<&'a str> {
        self.class_field().or(self.class_annotation())
    }

    /// The class that each kind of controller sees: one that prefers the field, and one that prefers
    /// the annotation.
    pub fn classes(&self) -> Option<[&'a str; 2]> {
        self.class().map(|class| [class, self.class_annotation().unwrap_or(class)])
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path<'a>> {
        self.rules.iter().flat_map(|rule| &rule.paths)
    }

    pub fn backend_of(&self, path: &Routed<'a>) -> Backend<'a> {
        Backend::new(path.source.get("backend"), self.version)
    }

    pub fn default_backend(&self) -> Option<Backend<'a>> {
        let json = self.spec.get(self.version.default_backend_key());
        json.is_object().then(|| Backend::new(json, self.version))
    }

    /// Each Service that it sends requests to, the default backend first.
    pub fn services(&self) -> impl Iterator<Item = ServicePort<'a>> {
        let (default, in_path) = match self.version.is_beta() {
            true => ("spec.backend.serviceName", "spec.rules[].http.paths[].backend.serviceName"),
            false => ("spec.defaultBackend.service.name", "spec.rules[].http.paths[].backend.service.name"),
        };
        let paths = self.paths().map(move |path| (path.backend, Place::at(in_path, [path.rule, path.index])));
        let backends = self.default_backend().map(|backend| (backend, Place::at(default, []))).into_iter().chain(paths);
        backends.filter_map(|(backend, place)| {
            Some(ServicePort { name: backend.service()?, port: backend.ports().next()?.text(), place })
        })
    }

    /// Each backend with its place, the default one first.
    pub fn backends(&self) -> impl Iterator<Item = (Backend<'a>, Place<'static>)> {
        let default = self.default_backend().map(|backend| (backend, Place::Field(self.default_backend_field())));
        let of_path =
            |path: &Path<'a>| (path.backend, Place::at("spec.rules[].http.paths[].backend", [path.rule, path.index]));
        default.into_iter().chain(self.paths().map(of_path))
    }

    pub fn default_backend_field(&self) -> Field {
        Field::new("spec").then(self.version.default_backend_key())
    }

    pub fn tls(&self) -> &'a [Json<'a>] {
        self.spec.get("tls").items()
    }

    pub fn tls_hosts(&self) -> impl Iterator<Item = TlsHost<'a>> + use<'a> {
        self.tls().iter().enumerate().flat_map(|(entry, tls)| {
            let hosts = tls.get("hosts").items().iter().enumerate();
            hosts.map(move |(index, host)| TlsHost { entry, index, host: host.text() })
        })
    }
}

impl<'a> HostRule<'a> {
    fn read(json: &'a Json<'a>, rule: usize, version: Version) -> Self {
        let http = json.get("http");
        let paths = http.get("paths").items().iter().enumerate().map(|(index, path)| Path {
            rule,
            index,
            json: path,
            path: path.get("path").text(),
            path_type: path.get("pathType").as_str(),
            backend: Backend::new(path.get("backend"), version),
        });
        HostRule { index: rule, host: json.get("host").text(), has_http: http.is_object(), paths: paths.collect() }
    }

    pub fn field(&self) -> Field {
        Field::new("spec.rules").index(self.index)
    }
}

impl Path<'_> {
    pub fn field(&self) -> Field {
        Field::new("spec.rules").index(self.rule).then("http.paths").index(self.index)
    }

    /// Of the path's text.
    pub fn place(&self) -> Place<'static> {
        Place::at("spec.rules[].http.paths[].path", [self.rule, self.index])
    }

    /// `Exact` or `Prefix`, under which Kubernetes takes the path letter by letter.
    pub fn is_literal(&self) -> bool {
        matches!(self.path_type, Some("Exact" | "Prefix"))
    }

    /// The first character with a meaning in a regex or glob, the dot aside.
    pub fn pattern_character(&self) -> Option<char> {
        let special = |byte: &u8| matches!(byte, b'*' | b'?' | b'+' | b'(' | b')' | b'['..=b'^' | b'{'..=b'}' | b'$');
        self.path.bytes().find(special).map(char::from)
    }
}

impl TlsHost<'_> {
    pub fn place(&self) -> Place<'static> {
        Place::at("spec.tls[].hosts[]", [self.entry, self.index])
    }

    pub fn field(&self) -> Field {
        self.place().field()
    }
}
