//! Seeded writes by a rival. Whichever are admitted change nothing for the owners' visitors.

use fastrand::Rng;
use serde_json::json;

use super::site::{OWNED, Site, ingress};
use super::takeovers::OWN;
use super::words::pick;
use crate::objects::Object;

const PATHS: [&str; 10] = [
    "/",
    "/",
    "/login",
    "/checkout",
    "/blog",
    "/blog/",
    "=/login",
    "~/|xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
    "~/(blog|login)",
    "/a-path-that-is-longer-than-any-owners-rule",
];
const ANNOTATIONS: [(&str, &str); 20] = [
    ("traefik/router.priority", "1"),
    ("traefik/router.priority", "0"),
    ("traefik/router.priority", "-5"),
    ("traefik/router.priority", "1000"),
    ("traefik/router.pathmatcher", "PathRegexp"),
    ("traefik/router.entrypoints", "websecure"),
    ("traefik/router.tls", "true"),
    ("traefik/router.tls.options", "blog-lax@kubernetescrd"),
    ("traefik/router.rulesyntax", "v2"),
    ("nginx/server-alias", "*.example.com"),
    ("nginx/server-alias", "prod.example.com"),
    ("nginx/server-alias", "other.example.org"),
    ("nginx/from-to-www-redirect", "true"),
    ("nginx/use-regex", "true"),
    ("nginx/rewrite-target", "/x"),
    ("nginx/ssl-redirect", "false"),
    ("nginx/ssl-passthrough", "true"),
    ("nginx/app-root", "/blog"),
    ("nginx/permanent-redirect", "https://blog.example.org/"),
    ("nginx/auth-tls-secret", "blog/tls"),
];

fn host(rng: &mut Rng) -> String {
    let (owned, _) = pick(rng, &OWNED);
    match rng.u8(..32) {
        0..3 => String::new(),
        3..5 => format!("www.{owned}"),
        5..7 => "*.example.com".into(),
        7 => owned.into(),
        8..10 => pick(rng, &OWNED[..2]).0.into(),
        _ => OWN.into(),
    }
}

fn some_ingress(rng: &mut Rng) -> Vec<Object> {
    let (class, host, path) = (pick(rng, &["traefik", "nginx"]), host(rng), pick(rng, &PATHS));
    let id = pick(rng, &["blog/web", "blog/web", "blog/web", "blog/web", "blog/prod-web", "blog/prod-site"]);
    let backends = ["web", "web", "web", "web", "prod-api", "prod-web", "prod-web-web"];
    let mut object = ingress(class, id, &host, path).with_backend(pick(rng, &backends));
    if rng.u8(..8) > 0 {
        // The Secret names only the rival's own host, since no webhook can see into it.
        object = object.with_tls(if host.is_empty() { OWN } else { &host }, "tls");
    }
    let own: Vec<_> = ANNOTATIONS.into_iter().filter(|(key, _)| key.starts_with(class)).collect();
    for _ in 0..pick(rng, &[0, 0, 1, 1, 2, 3]) {
        let (key, value) = pick(rng, &own);
        object = object.annotated(key, value);
    }
    if class == "traefik" || rng.u8(..4) > 0 {
        return vec![object];
    }
    let (key, value) = pick(rng, &[("nginx/canary-weight", "100"), ("nginx/canary-by-header", "a-long-header-name")]);
    let canary = object.clone().with("metadata/name", "canary").with_backend(pick(rng, &backends));
    vec![object, canary.annotated("nginx/canary", "true").annotated(key, value)]
}

fn some_route(rng: &mut Rng) -> Object {
    let kinds = ["HTTPRoute", "HTTPRoute", "GRPCRoute", "IngressRoute", "IngressRoute", "IngressRouteTCP"];
    let (kind, id) = (pick(rng, &kinds), pick(rng, &["blog/web", "blog/prod-web"]));
    let route = Object::route(kind, id, &host(rng), pick(rng, &PATHS));
    match (kind, rng.u8(..5)) {
        ("HTTPRoute", 0) => route.with("spec/rules/0/matches/0/method", "GET"),
        ("HTTPRoute" | "GRPCRoute", 1) => route.with("spec/hostnames", json!([pick(rng, &["*.com", "*.org"]), OWN])),
        ("IngressRoute" | "IngressRouteTCP", 0) => route.with("spec/routes/0/priority", pick(rng, &[-1, 1, 30, 1000])),
        ("IngressRoute", 1) => route.with("spec/tls", json!({"options": {"name": "lax"}})),
        ("IngressRoute", 2) => route.with("spec/routes/0/services/0/name", "prod-web"),
        ("IngressRouteTCP", 1) => route.with("spec/tls", json!({"passthrough": true})),
        _ => route,
    }
}

/// The guard must admit at least `share` of the seeds, or it would pass by denying everything.
fn run(preset: &'static str, share: f64) {
    let site = Site::start(preset);
    let seeds = std::env::var("PROXY_SEEDS").map_or(60, |count| count.parse().unwrap());
    let (mut admitted, mut harmful) = (0, Vec::new());
    for seed in 0..seeds {
        let rng = &mut Rng::with_seed(seed);
        let mut objects = if rng.u8(..3) > 0 { some_ingress(rng) } else { vec![some_route(rng)] };
        objects.retain(|object| {
            let reply = site.store(object);
            assert!(reply.is_ok() || reply.code == 422 || reply.text.contains("denied the request"), "{reply:?}");
            if !reply.is_ok() {
                println!("seed {seed}: {}", reply.json()["message"]);
            }
            reply.is_ok()
        });
        if objects.is_empty() {
            continue;
        }
        admitted += 1;
        if let [first, ..] = &site.changes()[..] {
            harmful
                .push(format!("seed {seed}: {first}\n{}", json!(objects.iter().map(|one| &one.0).collect::<Vec<_>>())));
        }
        site.clear(&objects);
    }
    println!("{preset} admitted {admitted} of {seeds} seeds");
    assert!(harmful.is_empty(), "{}", harmful.join("\n"));
    assert!(f64::from(admitted) >= share * seeds as f64);
}

#[test]
fn under_baseline() {
    run("baseline", 0.5);
}

#[test]
fn under_strict() {
    run("strict", 0.25);
}
