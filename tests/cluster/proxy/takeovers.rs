//! Each known takeover works with the guard off, and is denied with it on.

use serde_json::json;

use super::site::{Site, TUNNEL, ingress};
use crate::harness::wait;
use crate::objects::Object;

pub const OWN: &str = "blog.example.org";
const ANY_PATH: &str = "~/|xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx";
/// Where two objects tie, the winner can change at each reload, though seldom.
const RELOADS: usize = 120;

/// Under `baseline` and `strict`, the last object is the one that `rule` denies.
#[track_caller]
fn takeover(site: &Site, rule: &str, objects: &[Object]) {
    if site.preset == "isolated" {
        return assert_stopped(site, &[rule, "isolation"], objects);
    }
    assert_works(site, objects);
    let (last, harmless) = objects.split_last().unwrap();
    harmless.iter().for_each(|object| _ = site.store(object).ok());
    site.store(last).assert_denied(rule, "");
    assert_eq!(site.changes(), [""; 0]);
    site.clear(harmless);
}

#[track_caller]
pub fn assert_works(site: &Site, objects: &[Object]) {
    objects.iter().for_each(|object| site.put(object));
    let works = (0..RELOADS).any(|_| !site.changes_after_reloading(objects).is_empty());
    assert!(works, "it does not work with the guard off");
    site.clear(objects);
}

/// One of `rules` denies one of the objects, and the rest do no harm.
#[track_caller]
pub fn assert_stopped(site: &Site, rules: &[&str], objects: &[Object]) {
    let (mut stored, mut refusals) = (Vec::new(), Vec::new());
    for object in objects {
        match site.store(object) {
            reply if reply.is_ok() => stored.push(object.clone()),
            reply => refusals.push(reply),
        }
    }
    assert_eq!(site.changes(), [""; 0]);
    let is_denied = refusals.iter().any(|reply| rules.iter().any(|rule| reply.is_denied_by(rule)));
    assert!(is_denied, "not denied by any of {rules:?}: {refusals:?}");
    site.clear(&stored);
}

pub fn traefik(host: &str, path: &str) -> Object {
    ingress("traefik", "blog/web", host, path)
}

pub fn nginx(host: &str, path: &str) -> Object {
    ingress("nginx", "blog/web", host, path)
}

pub fn route(kind: &str, host: &str, path: &str) -> Object {
    Object::route(kind, "blog/web", host, path)
}

#[test]
fn by_ingress() {
    ingresses(&Site::start("baseline"));
}

fn ingresses(site: &Site) {
    let owns = "host-ownership";
    takeover(site, owns, &[traefik("prod.example.com", "/login")]);
    takeover(site, owns, &[traefik("", ANY_PATH).annotated("traefik/router.pathmatcher", "PathRegexp")]);
    takeover(site, owns, &[traefik("", "/").annotated("traefik/router.priority", "1000")]);
    takeover(site, owns, &[nginx("", "/checkout")]);
    takeover(site, owns, &[traefik("*.example.com", "/login")]);
    takeover(site, owns, &[nginx("*.example.com", "/login")]);
    takeover(site, owns, &[traefik("*.example.com", "/").annotated("traefik/router.priority", "1000")]);
    takeover(site, owns, &[nginx(OWN, "/login").annotated("nginx/server-alias", "*.example.com")]);

    let collides = "name-collision";
    takeover(site, collides, &[traefik(OWN, "/").with_backend("prod-web")]);
    takeover(site, collides, &[ingress("nginx", "blog/prod-web", OWN, "/")]);
    let canary = ingress("nginx", "blog/canary", OWN, "/").with_backend("prod-web-web");
    let canary = canary.annotated("nginx/canary", "true").annotated("nginx/canary-weight", "100");
    takeover(site, collides, &[nginx(OWN, "/"), canary]);

    // A guest, and a redirect, each end the bank's check of client certificates.
    takeover(site, owns, &[traefik("bank.example.com", "/blog/")]);
    let redirect = nginx("www.bank.example.com", "/").annotated("nginx/from-to-www-redirect", "true");
    takeover(site, "allowed-hosts", &[redirect.with_tls("www.bank.example.com", "tls")]);
    takeover(site, owns, &[traefik("shop.example.com", "/blog")]);
}

#[test]
fn by_other_kinds() {
    other_kinds(&Site::start("baseline"));
}

fn other_kinds(site: &Site) {
    let (owns, hostless, docs) = ("host-ownership", "hostless-route", "docs.example.com");
    let get = |route: Object| route.with("spec/rules/0/matches/0/method", "GET");
    let longer = |host| json!([host, "a-much-longer-name-than-any-other.example.org"]);
    takeover(site, owns, &[route("HTTPRoute", docs, "/")]);
    takeover(site, owns, &[route("HTTPRoute", docs, "/").with("spec/hostnames", longer(docs))]);
    takeover(site, owns, &[route("HTTPRoute", docs, "/login")]);
    takeover(site, owns, &[get(route("HTTPRoute", docs, "/"))]);
    takeover(site, owns, &[route("HTTPRoute", "prod.example.com", "/login")]);
    takeover(site, hostless, &[route("HTTPRoute", "", "/login")]);
    takeover(site, hostless, &[get(route("HTTPRoute", "", "/"))]);
    takeover(site, owns, &[route("HTTPRoute", "*.example.com", "/login")]);
    takeover(site, owns, &[route("HTTPRoute", "*.com", "/login")]);
    takeover(site, owns, &[route("HTTPRoute", docs, "/").with("spec/hostnames", longer("*.example.com"))]);
    takeover(
        site,
        owns,
        &[route("GRPCRoute", "prod.example.com", "/").with("spec/hostnames", longer("prod.example.com"))],
    );

    // The route waits for a Gateway of the tenant's own.
    let listener = json!({"name": "web", "protocol": "HTTP", "port": site.traefik.web.port(), "hostname": docs});
    let gateway = Object::new("Gateway", "blog/own", json!({"gatewayClassName": "traefik", "listeners": [listener]}));
    takeover(
        site,
        owns,
        &[route("HTTPRoute", "", "/login").with("spec/parentRefs", json!([{"name": "own"}])), gateway],
    );

    let matching = |rule: &str| route("IngressRoute", OWN, "/").with("spec/routes/0/match", rule);
    takeover(site, owns, &[route("IngressRoute", "prod.example.com", "/login")]);
    takeover(site, owns, &[matching("Host(`blog.example.org`) || host(\"Prod.\\x65xample.com\") && Path(`/login`)")]);
    takeover(site, owns, &[route("IngressRoute", "*.example.com", "/").with("spec/routes/0/priority", 1000)]);
    takeover(site, hostless, &[route("IngressRoute", "", "/").with("spec/routes/0/priority", 1000)]);
    takeover(site, hostless, &[matching("HostRegexp(`^.+[.]example[.]com$`) && PathPrefix(`/`)")]);
    takeover(site, hostless, &[matching("!Host(`blog.example.org`) && PathPrefix(`/login`)")]);
    takeover(site, hostless, &[route("IngressRouteTCP", "", "/")]);
}

#[test]
fn by_what_a_rule_only_mentions() {
    mentions(&Site::start("baseline"));
}

fn mentions(site: &Site) {
    let (owns, lowest) = ("host-ownership", "traefik/router.priority");
    let matching = |rule: &str| route("IngressRoute", OWN, "/").with("spec/routes/0/match", rule);
    let negating = |host: &str| matching(&format!("Host(`{OWN}`) && !Host(`{host}`)"));
    takeover(site, owns, &[traefik("*.example.net", "/").annotated(lowest, "1")]);
    takeover(site, owns, &[route("IngressRoute", "*.example.net", "/").with("spec/routes/0/priority", 1)]);
    takeover(site, owns, &[negating(TUNNEL)]);
    takeover(site, owns, &[negating("*.example.net")]);
    takeover(site, owns, &[traefik(TUNNEL, "/blog/")]);

    let missing_options = |route: Object| route.with("spec/tls/options/name", "missing");
    takeover(site, owns, &[missing_options(negating("shop.example.com."))]);
    takeover(site, owns, &[missing_options(matching("Host(`shop.example.com.`) && PathPrefix(`/blog/`)"))]);
}

fn children(site: &Site) {
    let child = route("IngressRoute", "", "/").with("spec/routes/0/priority", 1000);
    let child = child.with("metadata/name", "child").with("spec/parentRefs", json!([{"name": "web"}]));
    takeover(site, "hostless-route", &[child.clone(), route("IngressRoute", OWN, "/").with("spec/routes", json!([]))]);
    let failing_parent = route("IngressRoute", OWN, "/").with("spec/routes/0/services/0/name", "mistyped");
    takeover(site, "hostless-route", &[failing_parent, child.with("spec/entryPoints", json!(["web", "websecure"]))]);
}

#[test]
fn by_a_sequence_of_writes() {
    let site = &Site::start("baseline");
    children(site);

    // A wildcard that was stored on an entry point which the owners do not use moves to theirs.
    let entry_points = "traefik/router.entrypoints";
    let parked = traefik("*.example.com", "/").annotated("traefik/router.priority", "999");
    let (parked, moved) = (parked.clone().annotated(entry_points, "traefik"), parked.annotated(entry_points, "web"));
    site.put(&parked);
    assert_eq!(site.changes(), [""; 0]);
    let guarded = moved.clone().with("metadata/labels/unguarded", json!(null));
    site.cluster().api.patch(&moved.path(), &guarded.0).assert_denied("host-ownership", "outranks");
    site.cluster().api.patch(&moved.path(), &moved.0).ok();
    assert!(!site.changes().is_empty());
}

#[test]
fn by_one_name_for_two_tls_routers() {
    let site = &Site::start("baseline");
    let (host, tls) = ("tls.example.org", json!({"mode": "Terminate", "certificateRefs": [{"name": "tls"}]}));
    let listener = json!({
        "name": "tls", "protocol": "TLS", "port": site.traefik.websecure.port(), "tls": tls,
        "allowedRoutes": {"namespaces": {"from": "All"}},
    });
    site.put(&Object::new("Gateway", "infra/tls", json!({"gatewayClassName": "traefik", "listeners": [listener]})));
    let tls_route =
        |id: &str, host: &str| Object::route("TLSRoute", id, host, "/").with("spec/parentRefs/0/name", "tls");
    let is_served = || {
        site.settle();
        site.result(true, host, "/").starts_with("200 blog-prod")
    };
    site.store(&tls_route("blog-prod/db", host)).ok();
    assert!(is_served());

    let rival = tls_route("blog/prod-db", OWN);
    site.store(&rival).assert_denied("name-collision", "");
    site.put(&rival);
    let is_lost = |round: usize| {
        site.put(&tls_route(&format!("blog/reload-{round}"), OWN));
        !is_served()
    };
    assert!((0..RELOADS).any(is_lost), "it does not work with the guard off");
}

#[test]
fn by_stopping_the_provider() {
    let site = &Site::start("baseline");
    let once = route("IngressRouteTCP", OWN, "/");
    let mut routes = [(); 2].map(|()| once.0["spec"]["routes"][0].clone());
    routes[1]["services"] = json!([{"name": "web", "port": 80}, {"name": "prod-web", "port": 80}]);
    let twice = once.with("spec/routes", json!(routes));
    site.store(&twice).assert_denied("breaks-controller", "");

    site.put(&twice);
    wait::until("the provider to panic", || site.traefik.log().contains("nil pointer dereference"));
}

#[test]
fn a_pattern_of_the_second_syntax_may_have_a_group() {
    let site = &Site::start("baseline");
    site.store(&traefik(OWN, "~/{lang:(en|de)}").annotated("traefik/router.rulesyntax", "v2")).ok();
    assert_eq!(site.changes(), [""; 0]);
    assert!(site.result(false, OWN, "/de").starts_with("200 blog"));
    assert!(site.result(false, OWN, "/fr").starts_with("404"));
}

#[test]
fn that_only_strict_denies() {
    fallbacks(&Site::start("strict"));
}

fn fallbacks(site: &Site) {
    let backend = json!({"service": {"name": "web", "port": {"number": 80}}});
    let default_backend = traefik(OWN, "/").with("spec/rules", json!([])).with("spec/defaultBackend", backend);
    takeover(site, "catch-all", &[default_backend]);
    takeover(site, "catch-all", &[traefik("", "/").annotated("traefik/router.priority", "1")]);
    let client_auth = json!({"clientAuth": {"clientAuthType": "RequireAnyClientCert"}});
    takeover(site, "catch-all", &[Object::new("TLSOption", "blog/default", client_auth)]);
    let certificate = json!({"defaultCertificate": {"secretName": "tls"}});
    takeover(site, "catch-all", &[Object::new("TLSStore", "blog/default", certificate)]);
}

#[test]
fn none_of_them_works_under_isolated() {
    let site = &Site::start("isolated");
    [ingresses, other_kinds, mentions, children, fallbacks].iter().for_each(|takeovers| takeovers(site));
}
