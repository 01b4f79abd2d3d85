//! For each thing that a tenant can make long, many or nested, an object that the API server would pass on.

use serde_json::{Value, json};

use crate::objects::Case;

/// Lookaround, which backtracks, on every path.
pub const HOUSE_RULE: &str = "
schemas:
  - name: paths
    schema: {properties: {spec: {properties: {rules: {items: {properties: {http: {properties: {paths: {items:
      {properties: {path: {pattern: '^(?!/admin)(/?[a-z]+(?=.))*$'}}}}}}}}}}}}}
";

/// How a path of letters ends to make [`HOUSE_RULE`] backtrack.
const BACKTRACKS_AT: &str = "a!";

/// The same object, but for the paths on which the house rule backtracks, since a review remembers its tries.
pub fn before_update(object: &Value) -> Value {
    serde_json::from_str(&object.to_string().replace(BACKTRACKS_AT, "b!")).unwrap()
}

fn many(count: usize, one: impl Fn(usize) -> String) -> Vec<String> {
    (0..count).map(one).collect()
}

fn ingress(class: &str, annotations: Value, rules: Vec<(String, Vec<String>)>) -> Value {
    let backend = json!({"service": {"name": "web", "port": {"number": 80}}});
    let path = |path: &String| json!({"path": path, "pathType": "ImplementationSpecific", "backend": backend});
    let rule = |(host, paths): &(String, Vec<String>)| json!({"host": host, "http": {"paths": paths.iter().map(path).collect::<Value>()}});
    json!({
        "apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": {"name": "web", "annotations": annotations},
        "spec": {"ingressClassName": class, "rules": rules.iter().map(rule).collect::<Value>()},
    })
}

fn with_paths(count: usize, path: impl Fn(usize) -> String) -> Value {
    ingress("nginx", json!({}), vec![("a.example.org".into(), many(count, path))])
}

fn with_hosts(class: &str, count: usize, host: impl Fn(usize) -> String) -> Value {
    ingress(class, json!({}), (0..count).map(|n| (host(n), vec![format!("/{n}")])).collect())
}

pub fn annotated(key: &str, value: String) -> Value {
    ingress("nginx", json!({key: value}), vec![("a.example.org".into(), vec!["/".into()])])
}

fn route(api_version: &str, kind: &str, spec: Value) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "web"}, "spec": spec})
}

fn matching(rules: Vec<String>) -> Value {
    let routes: Value = rules.iter().map(|rule| json!({"match": rule})).collect();
    route("traefik.io/v1alpha1", "IngressRoute", json!({"routes": routes}))
}

fn any_of(count: usize, matcher: impl Fn(usize) -> String) -> String {
    format!("({})", many(count, matcher).join("||"))
}

pub fn invitations() -> String {
    many(50_000, |number| format!("{number:04x}")).join(",")
}

pub fn aliases(domain: &str) -> String {
    many(260_000 / (6 + domain.len()), |number| format!("{number:04x}.{domain}")).join(",")
}

pub fn all() -> Vec<(&'static str, Case)> {
    let calls = "/(?:b){3500}(?:(?1)(?2)(?3)(?4)(?5)(?6)(?7)(?8)(?9)){850}(b)(b)(b)(b)(b)(b)(b)(b)(b)";
    let unknown_keys: Value = (0..6000).map(|n| (format!("nginx.ingress.kubernetes.io/proxy-{n:x}"), "")).collect();
    let product =
        any_of(100, |n| format!("Host(`{n}.example.org`)")) + "&&" + &any_of(100, |n| format!("Path(`/{n}`)"));
    let header = json!({"type": "RegularExpression", "name": "a", "value": "(a|b){2}".repeat(60)});
    let regex = |n: usize| json!({"path": {"type": "RegularExpression", "value": format!("/{n}{}", "(a)".repeat(300))}, "headers": vec![&header; 16]});
    let http_route = json!({
        "parentRefs": [{"name": "edge", "namespace": "infra"}], "hostnames": many(16, |n| format!("*.team-{n}.example.com")),
        "rules": (0..2).map(|_| json!({"matches": (0..64).map(regex).collect::<Value>()})).collect::<Value>(),
    });
    let backtracking = |n| format!("/{}{BACKTRACKS_AT}{n}", "a".repeat(29));
    let objects = [
        ("100 regexes with subroutine calls", with_paths(100, |n| format!("{calls}{n}"))),
        ("100 with fewer calls each", with_paths(100, |n| format!("/(?:b){{400}}(?:(?1)(?1)){{2}}(b){n}"))),
        ("100 regexes of repeated groups", with_paths(100, |n| format!("/(?:a*|b*|c?){{1500}}{n}"))),
        ("300 long regexes", with_paths(300, |n| format!("/{}{n}", "(?:a*|b?)".repeat(440)))),
        ("10,000 short regexes", with_paths(10_000, |n| format!("/{n}(/|$)(.*)"))),
        ("2,000 paths on which a house rule backtracks", with_paths(2000, backtracking)),
        ("17 such paths, which is just within the limit", with_paths(17, backtracking)),
        ("10,000 hosts on Traefik", with_hosts("traefik", 10_000, |n| format!("{n}.example.org"))),
        ("10,000 hosts of others", with_hosts("nginx", 10_000, |n| format!("app-{n}.team-{}.example.com", n % 200))),
        ("10,000 wildcards", with_hosts("traefik", 10_000, |n| format!("*.team-{n}.example.com"))),
        ("3,000 hosts of 120 labels", with_hosts("traefik", 3000, |n| format!("{}{n}.org", "a.".repeat(118)))),
        ("10,000 rules with no host", with_hosts("traefik", 10_000, |_| String::new())),
        ("37,000 aliases", annotated("nginx.ingress.kubernetes.io/server-alias", aliases("a"))),
        ("32,000 names for external-dns", annotated("external-dns.kubernetes.io/hostname", aliases("é"))),
        ("50,000 invitations", annotated("ingress-guard/share-with", invitations())),
        ("6,000 unknown annotations", ingress("nginx", unknown_keys, Vec::new())),
        ("an HTTPRoute with 2,000 regexes", route("gateway.networking.k8s.io/v1", "HTTPRoute", http_route)),
        ("a match of 50,000 hosts", matching(vec![any_of(50_000, |n| format!("Host(`{n}.example.org`)"))])),
        ("300 matches of 100 hosts times 100 paths", matching(vec![product; 300])),
        ("15,000 matches", matching(many(15_000, |n| format!("Host(`{n}.example.org`)")))),
    ];
    objects.into_iter().map(|(name, object)| (name, Case::creating(object))).collect()
}
