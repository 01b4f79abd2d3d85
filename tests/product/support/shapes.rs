//! What one tenant can store so that later writes and scrapes have much to look at. The benchmark has these too.

use serde_json::{Value, json};

pub const POLICY: &str = "kinds: [ingress, gateway-api, traefik]";
const NESTING: usize = 110;

pub struct Shape {
    pub stored: Vec<Value>,
    /// A create that must be compared with all of them, if nothing cleverer is done.
    pub write: Value,
}

fn ingress(namespace: &str, name: usize, class: &str, hosts: impl Iterator<Item = String>) -> Value {
    let backend = json!({"service": {"name": "web", "port": {"number": 80}}});
    let http = json!({"paths": [{"path": format!("/{name}"), "pathType": "Prefix", "backend": backend}]});
    let rules: Value = hosts.map(|host| json!({"host": host, "http": http})).collect();
    json!({
        "apiVersion": "networking.k8s.io/v1", "kind": "Ingress",
        "metadata": {"namespace": namespace, "name": format!("web-{name}")},
        "spec": {"ingressClassName": class, "rules": rules},
    })
}

fn ingress_route(name: usize, rule: String) -> Value {
    json!({
        "apiVersion": "traefik.io/v1alpha1", "kind": "IngressRoute",
        "metadata": {"namespace": "blog", "name": format!("web-{name}")}, "spec": {"routes": [{"match": rule}]},
    })
}

/// 300 Ingresses of 110 nested wildcards, over the same namespace's hosts.
pub fn nested_wildcards(hosts: usize) -> Shape {
    let domain = |depth: usize| "a.".repeat(depth) + "example.org";
    let wildcards = |name| ingress("blog", name, "nginx", (0..NESTING).map(|depth| format!("*.{}", domain(depth))));
    let thousand =
        |name| ingress("blog", 1000 + name, "nginx", (0..1000).map(|n| format!("{name}-{n}.{}", domain(NESTING))));
    Shape {
        stored: (0..300).map(wildcards).chain((0..hosts.div_ceil(1000)).map(thousand)).collect(),
        write: wildcards(300),
    }
}

/// IngressRoutes of 110 wildcards, each of which outranks 100 hosts that another namespace has stored since.
pub fn outranked_hosts(routes: usize) -> Shape {
    let wildcards = |name| {
        let hosts: Vec<String> = (0..NESTING).map(|zone| format!("Host(`*.z{zone}.example.org`)")).collect();
        let mut route = ingress_route(name, hosts.join("||"));
        route["spec"]["routes"][0]["priority"] = (1000 + name).into();
        route
    };
    let hosts = |zone| ingress("shop", zone, "traefik", (0..100).map(|n| format!("{n}.z{zone}.example.org")));
    Shape { stored: (0..routes).map(wildcards).chain((0..NESTING).map(hosts)).collect(), write: wildcards(routes) }
}

/// 10,000 negations of a host that 3,000 objects of other namespaces share.
pub fn negations() -> Shape {
    let sharer = |n| ingress(&format!("team-{}", n % 200), n, "traefik", ["shared.example.org".into()].into_iter());
    let rule = "Host(`blog.example.org`)".to_owned() + &" && !Host(`shared.example.org`)".repeat(10_000);
    Shape { stored: (0..3000).map(sharer).collect(), write: ingress_route(0, rule) }
}

/// 500 tags in a large ALB group.
pub fn alb_group(members: usize) -> Shape {
    let member = |n: usize, tags: usize| {
        let mut member = ingress(&format!("team-{}", n % 200), n, "alb", [format!("{n}.example.org")].into_iter());
        let tags: Vec<String> = (0..tags).map(|tag| format!("tag{tag}=same")).collect();
        member["metadata"]["annotations"] =
            json!({"alb.ingress.kubernetes.io/group.name": "all", "alb.ingress.kubernetes.io/tags": tags.join(",")});
        member
    };
    Shape { stored: (0..members).map(|n| member(n, 1)).collect(), write: member(members, 500) }
}

/// 32 IngressRoutes of 30 kB, each with 200 hosts times 95 long paths.
pub fn hosts_times_paths() -> Shape {
    let product = |name| {
        let hosts: Vec<String> = (0..200).map(|n| format!("Host(`{name}-{n}.example.org`)")).collect();
        let paths: Vec<String> = (0..95).map(|n| format!("Path(`/{}{n}`)", "a".repeat(240))).collect();
        ingress_route(name, format!("({}) && ({})", hosts.join("||"), paths.join("||")))
    };
    Shape { stored: (0..32).map(product).collect(), write: product(32) }
}

impl Shape {
    /// For `--existing`, in files of a size that it reads.
    pub fn files(&self) -> Vec<(String, String)> {
        let per_file = if self.stored.len() > 500 { 100 } else { 1 };
        let list = |items: &[Value]| json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string();
        self.stored.chunks(per_file).enumerate().map(|(n, items)| (format!("stored/{n}.json"), list(items))).collect()
    }
}
