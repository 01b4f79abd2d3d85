//! The three API versions of Ingress, read into one model.
//!
//! Reading never fails: a value of the wrong type counts as absent, and the `schema` rule reports it.

mod backend;
mod claimed;
pub mod names;
mod version;

use crate::json::{Field, Json};

pub use backend::{Backend, Port};
pub use claimed::ClaimedName;
pub use version::Version;

pub const CLASS_ANNOTATION: &str = "kubernetes.io/ingress.class";

pub struct Ingress<'a> {
    pub json: &'a Json<'a>,
    pub version: Version,
    pub metadata: &'a Json<'a>,
    pub spec: &'a Json<'a>,
    pub rules: Vec<HostRule<'a>>,
}

/// One of `spec.rules`.
pub struct HostRule<'a> {
    index: usize,
    /// Empty where the rule has none.
    pub host: &'a str,
    pub has_http: bool,
    pub paths: Vec<Path<'a>>,
}

pub struct Path<'a> {
    rule: usize,
    index: usize,
    pub path: &'a str,
    /// As written, valid or not.
    pub path_type: Option<&'a str>,
    pub backend: Backend<'a>,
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
        Ingress { json, version, metadata: json.get("metadata"), spec, rules }
    }

    /// Empty before the API server has made one from `generateName`.
    pub fn name(&self) -> &'a str {
        self.metadata.get("name").text()
    }

    pub fn generate_name(&self) -> &'a str {
        self.metadata.get("generateName").text()
    }

    pub fn uid(&self) -> &'a str {
        self.metadata.get("uid").text()
    }

    /// Zero for an object that is not stored yet.
    pub fn resource_version(&self) -> u64 {
        self.metadata.get("resourceVersion").text().parse().unwrap_or(0)
    }

    /// When the API server stored it, in Unix seconds.
    pub fn created(&self) -> Option<i64> {
        self.metadata.get("creationTimestamp").text().parse().ok().map(jiff::Timestamp::as_second)
    }

    pub fn is_terminating(&self) -> bool {
        !self.metadata.get("deletionTimestamp").is_null()
    }

    /// The annotations that have a value; controllers take an empty one for absent.
    pub fn annotations(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        let members = self.metadata.get("annotations").members().iter();
        members.map(|(key, value)| (&**key, value.text())).filter(|(_, value)| !value.is_empty())
    }

    pub fn annotation(&self, key: &str) -> Option<&'a str> {
        self.metadata.get("annotations").get(key).as_str().filter(|value| !value.is_empty())
    }

    pub fn class_field(&self) -> Option<&'a str> {
        self.spec.get("ingressClassName").as_str().filter(|class| !class.is_empty())
    }

    pub fn class_annotation(&self) -> Option<&'a str> {
        self.annotation(CLASS_ANNOTATION)
    }

    pub fn class(&self) -> Option<&'a str> {
        self.class_field().or(self.class_annotation())
    }

    /// The class that each kind of controller sees: one that prefers the field, and one that prefers
    /// the annotation.
    pub fn classes(&self) -> Option<[&'a str; 2]> {
        self.class().map(|class| [class, self.class_annotation().unwrap_or(class)])
    }

    /// Whatever its value and prefix: rollout tools flip it while both Ingresses exist.
    pub fn is_canary(&self) -> bool {
        self.metadata.get("annotations").members().iter().any(|(key, _)| key.ends_with("/canary"))
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path<'a>> {
        self.rules.iter().flat_map(|rule| &rule.paths)
    }

    pub fn default_backend(&self) -> Option<Backend<'a>> {
        let json = self.spec.get(self.version.default_backend_key());
        json.is_object().then(|| Backend::new(json, self.version))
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

    /// Whether the two differ only in what no controller reads, such as finalizers and status.
    pub fn configures_the_same_as(&self, other: &Ingress) -> bool {
        let same = |key| self.metadata.get(key).members() == other.metadata.get(key).members();
        same("labels") && same("annotations") && self.spec == other.spec
    }
}

impl<'a> HostRule<'a> {
    fn read(json: &'a Json<'a>, rule: usize, version: Version) -> Self {
        let http = json.get("http");
        let paths = http.get("paths").items().iter().enumerate().map(|(index, path)| Path {
            rule,
            index,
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
    pub fn field(&self) -> Field {
        Field::new("spec.tls").index(self.entry).then("hosts").index(self.index)
    }
}
