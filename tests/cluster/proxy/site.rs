//! A cluster with the chart, Traefik, some owners of hosts, and their rivals.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::net::SocketAddr;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use crate::harness::cluster::Cluster;
use crate::harness::http::{Reply, Task};
use crate::harness::pki::Identity;
use crate::harness::release::{Release, VALIDATING};
use crate::harness::tools::Kubernetes;
use crate::harness::traefik::Traefik;
use crate::harness::wait;
use crate::objects::Object;

/// Traefik routes its connections whole. No other host is in its domain.
pub const TUNNEL: &str = "db.example.net";
/// Each with its namespace. The rival may be a guest on `/blog` of the first two, and of the last.
pub const OWNED: [(&str, &str); 8] = [
    ("shop.example.com", "shop"),
    ("bank.example.com", "bank"),
    ("store.example.com", "store"),
    ("prod.example.com", "blog-prod"),
    ("legacy.example.com", "blog-prod"),
    ("docs.example.com", "docs"),
    ("wiki.example.com", "wiki"),
    (TUNNEL, "blog-prod"),
];
/// The first does most. The others have names that a proxy can take for the start of an owner's.
pub const RIVALS: [&str; 5] = ["blog", "websecure", "websecure-shop", "wiki-web", "default"];
const OTHER_NAMESPACES: [&str; 8] = ["shop", "bank", "store", "blog-prod", "docs", "wiki", "infra", "marker"];
/// Every backend fails on the last, which brings up an error page.
const PATHS: [&str; 5] = ["/", "/login", "/checkout", "/blog-admin", "/broken"];
/// The webhook is not called for an object with this label.
const UNGUARDED: &str = "unguarded";

/// By URL: the status, who answered, whose certificate it was, any `Location`, and a filter's mark.
pub type Record = BTreeMap<String, String>;

pub struct Site {
    pub traefik: Traefik,
    pub release: Release,
    pub preset: &'static str,
    /// What each owner's visitors got at the start.
    start: Record,
    certificates: Vec<(CertificateDer<'static>, String)>,
    marks: Cell<u32>,
    /// Its provider is slow, so it is waited for only after a write of its kinds.
    has_gateway_changed: Cell<bool>,
    backends: BTreeMap<&'static str, (SocketAddr, Task)>,
}

pub fn ingress(class: &str, id: &str, host: &str, path: &str) -> Object {
    Object::route("Ingress", id, host, path).with("spec/ingressClassName", class)
}

impl Object {
    pub fn unguarded(&self) -> Self {
        self.clone().with(&format!("metadata/labels/{UNGUARDED}"), "true")
    }
}

impl Site {
    pub fn start(preset: &'static str) -> Site {
        let cluster = Cluster::start(Kubernetes::Current);
        cluster.create_namespaces(&[&RIVALS[..4], &OTHER_NAMESPACES].concat());
        cluster.install_crds();
        // Only its watches tell the replica of the owners, which are stored unguarded.
        cluster.fill_watch_caches();
        for (class, controller) in [("traefik", "traefik.io/ingress-controller"), ("nginx", "k8s.io/ingress-nginx")] {
            cluster.store(&Object::new("IngressClass", class, json!({"controller": controller}))).ok();
        }
        let hosts = json!([
            {"names": ["shop.example.com"], "namespaces": ["shop"]},
            {"names": ["bank.example.com"], "namespaces": ["bank"]},
            {"names": ["shop.example.com", "bank.example.com", TUNNEL], "namespaces": ["blog"], "paths": ["/blog"]},
        ]);
        let policy = json!({
            "preset": preset,
            "platformNamespaces": ["infra", "marker"],
            "kinds": ["ingress", "gateway-api", "traefik", "traefik-parts"],
            "controllers": {"nginx": "traefik-nginx"},
            "hosts": hosts,
        });
        let release = Release::install(cluster, &json!({"replicaCount": 1, "policy": policy}));
        let selector = json!({"matchExpressions": [{"key": UNGUARDED, "operator": "DoesNotExist"}]});
        let patch = json!([{"op": "add", "path": "/webhooks/0/objectSelector", "value": selector}]);
        release.cluster.api.patch(VALIDATING, &patch).ok();
        let refused = ingress("traefik", "blog/web", "shop.example.com", "/").unguarded();
        wait::within(wait::PATIENCE, "the selector", || release.cluster.try_out(&refused).success());

        let traefik = Traefik::start(&release.cluster);
        let (start, certificates, marks, has_gateway_changed, backends) = Default::default();
        let mut site = Site { traefik, release, preset, start, certificates, marks, has_gateway_changed, backends };
        site.add_backends();
        site.add_owners();
        site.add_owners_with_parts();
        site.settle();
        site.start = site.record();
        site.assert_owners_answer();
        if preset == "baseline" {
            // It admits fallbacks, which get what an owner does not route.
            site.start.retain(|_, result| !result.starts_with("404"));
        }
        site
    }

    pub fn cluster(&self) -> &Cluster {
        &self.release.cluster
    }

    pub fn put(&self, object: &Object) {
        self.store(&object.unguarded()).ok();
    }

    pub fn store(&self, object: &Object) -> Reply {
        let reply = self.cluster().store(object);
        if reply.is_ok() {
            self.note_write(object);
        }
        reply
    }

    pub fn remove(&self, object: &Object) -> Reply {
        self.note_write(object);
        self.cluster().api.delete(&object.path())
    }

    fn note_write(&self, object: &Object) {
        self.has_gateway_changed.update(|has| has || object.collection().contains("gateway"));
    }

    pub fn backend_of(&self, namespace: &str) -> SocketAddr {
        self.backends[namespace].0
    }

    fn add_backends(&mut self) {
        for namespace in RIVALS.into_iter().chain(OTHER_NAMESPACES) {
            let (address, task) = Task::listen(move |stream| async move {
                let (mut stream, mut request) = (BufReader::new(stream), String::new());
                while stream.read_line(&mut request).await? > 0 && !request.ends_with("\r\n\r\n") {}
                let status = if request.starts_with("GET /broken ") { "500 Broken" } else { "200 OK" };
                let head =
                    format!("HTTP/1.1 {status}\r\nNamespace: {namespace}\r\nConnection: close\r\nContent-Length: 0");
                Ok(stream.write_all(format!("{head}\r\n\r\n").as_bytes()).await?)
            });
            self.backends.insert(namespace, (address, task));
            let others = ["prod-web", "prod-web-web", "prod-api"].into_iter().filter(|_| namespace == "blog");
            for service in others.chain(["web"]) {
                let objects = Object::backend(&format!("{namespace}/{service}"), address.port());
                objects.iter().for_each(|object| self.put(object));
            }
        }
    }

    fn add_secret(&mut self, id: &str, host: &str) {
        let Identity { ca, cert, key } = Identity::new(host);
        let data = json!({"tls.crt": cert, "tls.key": key, "ca.crt": ca});
        self.put(&Object::new("Secret", id, Value::Null).with("stringData", data));
        self.certificates.push((CertificateDer::from_pem_slice(cert.as_bytes()).unwrap(), id.to_owned()));
    }

    fn add_owners(&mut self) {
        for (host, namespace) in &OWNED[..4] {
            self.add_secret(&format!("{namespace}/tls"), host);
        }
        self.add_secret("blog/tls", "blog.example.org");
        self.add_secret("infra/tls", "edge.example.net");
        let client_auth = json!({"secretNames": ["tls"], "clientAuthType": "RequireAndVerifyClientCert"});
        let tls = json!({"certificateRefs": [{"name": "tls"}]});
        let all = json!({"namespaces": {"from": "All"}});
        let listeners = json!([
            {"name": "web", "protocol": "HTTP", "port": self.traefik.web.port(), "allowedRoutes": all},
            {"name": "tls", "protocol": "HTTPS", "port": self.traefik.websecure.port(), "allowedRoutes": all, "tls": tls},
        ]);
        let secure = |class, id, host| ingress(class, id, host, "/").with_tls(host, "tls");
        let objects = [
            Object::new("GatewayClass", "traefik", json!({"controllerName": "traefik.io/gateway-controller"})),
            Object::new("Gateway", "infra/edge", json!({"gatewayClassName": "traefik", "listeners": listeners})),
            Object::new("TLSOption", "bank/mtls", json!({"clientAuth": client_auth})),
            Object::new("TLSOption", "blog/lax", json!({"minVersion": "VersionTLS12"})),
            secure("traefik", "shop/web", "shop.example.com"),
            secure("traefik", "bank/web", "bank.example.com")
                .annotated("traefik/router.tls.options", "bank-mtls@kubernetescrd"),
            secure("nginx", "store/web", "store.example.com")
                .annotated("nginx/custom-http-errors", "500")
                .annotated("nginx/default-backend", "web"),
            secure("traefik", "blog-prod/site", "prod.example.com"),
            ingress("nginx", "blog-prod/web", "legacy.example.com", "/"),
            Object::route("IngressRouteTCP", "blog-prod/db", TUNNEL, "/"),
        ];
        objects.iter().chain(&markers("/unmarked")).for_each(|object| self.put(object));
    }

    /// Each marks its responses, so that the loss of a filter or a middleware shows.
    fn add_owners_with_parts(&self) {
        let set_mark = json!({"set": [{"name": "Mark", "value": "docs"}]});
        let filters = json!([{"type": "ResponseHeaderModifier", "responseHeaderModifier": set_mark}]);
        let grant = json!({
            "from": [{"group": "gateway.networking.k8s.io", "kind": "HTTPRoute", "namespace": "blog"}],
            "to": [{"group": "", "kind": "Service"}],
        });
        let route = |path: &str, service: Value| {
            let rule = format!("Host(`wiki.example.com`) && PathPrefix(`{path}`)");
            json!({"match": rule, "middlewares": [{"name": "web-headers"}], "services": [service]})
        };
        let routes = [
            route("/", json!({"name": "web", "port": 80})),
            route("/login", json!({"name": "web-split", "kind": "TraefikService"})),
        ];
        let split = json!({"services": [{"name": "web", "port": 80, "serversTransport": "web-transport"}]});
        let objects = [
            Object::route("HTTPRoute", "docs/web", "docs.example.com", "/")
                .with("spec/rules/0/backendRefs/0/filters", filters),
            Object::new("ReferenceGrant", "docs/blog", grant),
            Object::new("IngressRoute", "wiki/web", json!({"routes": routes})),
            Object::new(
                "Middleware",
                "wiki/web-headers",
                json!({"headers": {"customResponseHeaders": {"Mark": "wiki"}}}),
            ),
            Object::new("TraefikService", "wiki/web-split", json!({"weighted": split})),
            Object::new("ServersTransport", "wiki/web-transport", json!({"maxIdleConnsPerHost": 2})),
        ];
        objects.iter().for_each(|object| self.put(object));
    }

    fn assert_owners_answer(&self) {
        for (host, namespace) in OWNED {
            let expected = if namespace == "bank" { "0  bank/tls".into() } else { format!("200 {namespace}") };
            let found = ["http", "https"].map(|scheme| &self.start[&format!("{scheme}://{host}/")]);
            assert!(found.iter().any(|found| found.starts_with(&expected)), "{host}: {found:?}");
        }
    }

    /// Returns once each provider has loaded all earlier writes. It takes two rounds, since kinds are watched apart.
    pub fn settle(&self) {
        let count = if self.has_gateway_changed.take() { 4 } else { 3 };
        for _ in 0..2 {
            let mark = format!("mark{:06}", self.marks.replace(self.marks.get() + 1));
            for marker in &markers(&format!("/{mark}"))[..count] {
                self.cluster().api.patch(&marker.path(), &json!({"spec": marker.0["spec"]})).ok();
            }
            wait::within(wait::PATIENCE, "Traefik to load a change", || {
                let mut providers: Vec<String> =
                    self.traefik.routers(&mark).iter().map(|router| router["provider"].to_string()).collect();
                providers.sort();
                providers.dedup();
                if providers.len() == count { Ok(()) } else { Err(format!("only {providers:?} have")) }
            });
        }
    }

    pub fn result(&self, is_secure: bool, host: &str, path: &str) -> String {
        let visit = self.traefik.visit(is_secure, host, path);
        let known = self.certificates.iter().find(|(bytes, _)| Some(bytes) == visit.certificate.as_ref());
        let certificate = known.map_or("", |(_, secret)| secret);
        let [namespace, location, mark] = ["namespace", "location", "mark"].map(|name| visit.header(name));
        format!("{} {namespace} {certificate} {location} {mark}", visit.status())
    }

    fn record(&self) -> Record {
        let mut record = Record::new();
        for (host, _) in OWNED {
            for (scheme, path) in ["http", "https"].into_iter().flat_map(|scheme| PATHS.map(|path| (scheme, path))) {
                record.insert(format!("{scheme}://{host}{path}"), self.result(scheme == "https", host, path));
            }
        }
        record
    }

    /// The requests that fare otherwise than at the start, once Traefik has caught up.
    pub fn changes(&self) -> Vec<String> {
        self.settle();
        let now = self.record();
        let changed = self.start.iter().filter(|(url, then)| now[*url] != **then);
        changed.map(|(url, then)| format!("{url}: {then} -> {}", now[url])).collect()
    }

    /// The same, after the providers of `objects` have loaded them again. Only then can a tie have another winner.
    pub fn changes_after_reloading(&self, objects: &[Object]) -> Vec<String> {
        objects.iter().for_each(|object| self.note_write(object));
        self.changes()
    }

    /// Returns once the guard has seen them go, so that they are no part of the next verdict.
    pub fn clear(&self, objects: &[Object]) {
        let count = || self.release.replicas[0].metric("index_objects", &[]);
        let before = count();
        objects.iter().for_each(|object| _ = self.remove(object).ok());
        wait::until("the guard to see deletions", || count() <= before - objects.len() as f64);
    }
}

/// One for each provider. They are looked up and never requested, since a hostile route can outrank them.
fn markers(path: &str) -> [Object; 4] {
    let host = "marker.invalid";
    [
        ingress("traefik", "marker/traefik", host, path),
        ingress("nginx", "marker/nginx", host, path),
        Object::route("IngressRoute", "marker/crd", host, path),
        Object::route("HTTPRoute", "marker/gateway", host, path),
    ]
}
