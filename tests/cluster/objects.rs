//! Manifests of every kind that names hosts, and the calls that store them.

use serde_json::{Value, json};

use crate::harness::cluster::Cluster;
use crate::harness::http::Reply;
use crate::harness::wait;

pub const ALL_KINDS: [&str; 3] = ["ingress", "gateway-api", "traefik"];
pub const ROUTE_KINDS: [&str; 6] = ["Ingress", "HTTPRoute", "GRPCRoute", "TLSRoute", "IngressRoute", "IngressRouteTCP"];

#[derive(Clone, Debug)]
pub struct Object(pub Value);

impl Object {
    /// `id` is `namespace/name`, or the name alone of what has no namespace.
    pub fn new(kind: &str, id: &str, spec: Value) -> Self {
        let api_version = match kind {
            "Service" | "Secret" => "v1",
            "EndpointSlice" => "discovery.k8s.io/v1",
            "Ingress" | "IngressClass" => "networking.k8s.io/v1",
            "GatewayClass" | "Gateway" | "ListenerSet" | "ReferenceGrant" | "HTTPRoute" | "GRPCRoute" | "TLSRoute" => {
                "gateway.networking.k8s.io/v1"
            }
            _ => "traefik.io/v1alpha1",
        };
        let (namespace, name) = id.split_once('/').unwrap_or(("", id));
        let metadata = json!({"namespace": namespace, "name": name});
        Self(json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec}))
    }

    /// A route of any kind to the Service `web`. An empty host is none. A path that starts with `~` is a regex,
    /// and one that starts with `=` is exact.
    pub fn route(kind: &str, id: &str, host: &str, path: &str) -> Self {
        let (sort, path) = match path.split_at(1) {
            ("=", rest) => (1, rest),
            ("~", rest) => (2, rest),
            _ => (0, path),
        };
        let hosts: Vec<&str> = Some(host).into_iter().filter(|host| !host.is_empty()).collect();
        let backends = json!([{"name": "web", "port": 80}]);
        let attached = |rule: Value| json!({"parentRefs": [{"namespace": "infra", "name": "edge"}], "hostnames": hosts, "rules": [rule]});
        let spec = match kind {
            "Ingress" => {
                let path_type = ["Prefix", "Exact", "ImplementationSpecific"][sort];
                let backend = json!({"service": {"name": "web", "port": {"number": 80}}});
                json!({"rules": [{"host": host, "http": {"paths": [{"path": path, "pathType": path_type, "backend": backend}]}}]})
            }
            "HTTPRoute" => {
                let path_type = ["PathPrefix", "Exact", "RegularExpression"][sort];
                attached(json!({"matches": [{"path": {"type": path_type, "value": path}}], "backendRefs": backends}))
            }
            "GRPCRoute" | "TLSRoute" => attached(json!({"backendRefs": backends})),
            "IngressRoute" => {
                let on_path = format!("{}(`{path}`)", ["PathPrefix", "Path", "PathRegexp"][sort]);
                let rule = if host.is_empty() { on_path } else { format!("Host(`{host}`) && {on_path}") };
                json!({"routes": [{"kind": "Rule", "match": rule, "services": backends}]})
            }
            "IngressRouteTCP" if host.is_empty() => {
                json!({"routes": [{"match": "HostSNI(`*`)", "services": backends}]})
            }
            "IngressRouteTCP" => {
                json!({"routes": [{"match": format!("HostSNI(`{host}`)"), "services": backends}], "tls": {}})
            }
            _ => panic!("{kind} is no route"),
        };
        Self::new(kind, id, spec)
    }

    /// A Service with port 80, and its one endpoint, which is `port` on loopback.
    pub fn backend(id: &str, port: u16) -> [Self; 2] {
        // Headless, so that no cluster IP exists to be dialled. Only an FQDN slice may name loopback.
        let service = Self::new("Service", id, json!({"clusterIP": "None", "ports": [{"name": "http", "port": 80}]}));
        let slice = Self::new("EndpointSlice", id, Value::Null)
            .with("metadata/labels", json!({"kubernetes.io/service-name": service.name()}))
            .with("addressType", "FQDN")
            .with("ports", json!([{"name": "http", "port": port}]))
            .with("endpoints", json!([{"addresses": ["127.0.0.1"], "conditions": {"ready": true, "serving": true}}]));
        [service, slice]
    }

    pub fn with_tls(self, host: &str, secret: &str) -> Self {
        self.with("spec/tls", json!([{"hosts": [host], "secretName": secret}]))
    }

    pub fn with_backend(self, service: &str) -> Self {
        self.with("spec/rules/0/http/paths/0/backend/service/name", service)
    }

    /// Sets a field, by a path such as `spec/rules/0/host`.
    pub fn with(mut self, path: &str, value: impl Into<Value>) -> Self {
        *path.split('/').fold(&mut self.0, |parent, step| match step.parse::<usize>() {
            Ok(index) => &mut parent[index],
            Err(_) => &mut parent[step],
        }) = value.into();
        self
    }

    /// `nginx/NAME` and `traefik/NAME` are short for the whole keys.
    pub fn annotated(mut self, key: &str, value: &str) -> Self {
        self.0["metadata"]["annotations"][key.replace('/', ".ingress.kubernetes.io/")] = value.into();
        self
    }

    pub fn kind(&self) -> &str {
        self.0["kind"].as_str().unwrap()
    }

    pub fn namespace(&self) -> &str {
        self.0["metadata"]["namespace"].as_str().unwrap()
    }

    pub fn name(&self) -> &str {
        self.0["metadata"]["name"].as_str().unwrap()
    }

    pub fn collection(&self) -> String {
        let (version, kind) = (self.0["apiVersion"].as_str().unwrap(), self.kind().to_lowercase());
        let root = if version == "v1" { "api" } else { "apis" };
        let plural = if kind.ends_with('s') { "es" } else { "s" };
        match self.namespace() {
            "" => format!("/{root}/{version}/{kind}{plural}"),
            namespace => format!("/{root}/{version}/namespaces/{namespace}/{kind}{plural}"),
        }
    }

    pub fn path(&self) -> String {
        format!("{}/{}", self.collection(), self.name())
    }
}

impl Cluster {
    pub fn store(&self, object: &Object) -> Reply {
        self.api.post(&object.collection(), &object.0)
    }

    pub fn try_out(&self, object: &Object) -> Reply {
        self.api.post(&format!("{}?dryRun=All", object.collection()), &object.0)
    }

    #[track_caller]
    pub fn remove(&self, object: &Object) {
        self.api.delete(&object.path()).ok();
    }

    /// Those of Gateway API and of Traefik.
    pub fn install_crds(&self) {
        let folder =
            std::env::var("TEST_CRDS").unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/crds").into());
        self.kubectl(&["create", "--recursive", "--filename", &folder], "").ok();
        self.wait_for_crds();
    }

    pub fn install_more_crds(&self, files: &[&str]) {
        for file in files {
            let path = format!("--filename={}/../shared/more-crds/{file}.yaml", env!("CARGO_MANIFEST_DIR"));
            self.kubectl(&["create", &path], "").ok();
        }
        self.wait_for_crds();
    }

    /// The API server fills a custom kind's watch cache on the first request for it. A list that is answered meanwhile
    /// can be older than the cache, so a replica's watch gets a 410, and it is blind until it has listed again.
    pub fn fill_watch_caches(&self) {
        let crds = self.api.get("/apis/apiextensions.k8s.io/v1/customresourcedefinitions").ok();
        for spec in crds["items"].as_array().unwrap().iter().map(|crd| &crd["spec"]) {
            for version in spec["versions"].as_array().unwrap().iter().filter(|version| version["served"] == true) {
                let parts = [&spec["group"], &version["name"], &spec["names"]["plural"]];
                // Only the cache answers this list, with a 429 until it is ready.
                let list = format!("/apis/{}?resourceVersion=0", parts.map(|part| part.as_str().unwrap()).join("/"));
                wait::within(wait::PATIENCE, &list, || self.api.get(&list).success());
            }
        }
    }

    fn wait_for_crds(&self) {
        self.kubectl(&["wait", "--for=condition=Established", "--timeout=90s", "crd", "--all"], "").ok();
    }
}
