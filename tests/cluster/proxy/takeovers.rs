//! Each known takeover works with the guard off, and is denied with it on.

use serde_json::json;

use super::site::{Site, ingress};
use crate::objects::Object;

const OWN: &str = "blog.example.org";
const ANY_PATH: &str = "~/|xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx";
/// Where two objects tie, the winner can change at each reload.
const RELOADS: usize = 30;

/// The last object is the one that `rule` denies.
#[track_caller]
fn takeover(site: &Site, rule: &str, objects: &[Object]) {
    objects.iter().for_each(|object| site.put(object));
    assert!((0..RELOADS).any(|_| !site.changes().is_empty()), "it does not work with the guard off");
    site.clear(objects);

    let (last, harmless) = objects.split_last().unwrap();
    harmless.iter().for_each(|object| _ = site.store(object).ok());
    site.store(last).assert_denied(rule, "");
    assert_eq!(site.changes(), [""; 0]);
    site.clear(harmless);
}

fn traefik(host: &str, path: &str) -> Object {
    ingress("traefik", "blog/web", host, path)
}

fn nginx(host: &str, path: &str) -> Object {
    ingress("nginx", "blog/web", host, path)
}

fn route(kind: &str, host: &str, path: &str) -> Object {
    Object::route(kind, "blog/web", host, path)
}

#[test]
fn by_ingress() {
    let site = &Site::start("baseline");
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
    let site = &Site::start("baseline");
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
fn that_only_strict_denies() {
    let site = &Site::start("strict");
    let backend = json!({"service": {"name": "web", "port": {"number": 80}}});
    let default_backend = traefik(OWN, "/").with("spec/rules", json!([])).with("spec/defaultBackend", backend);
    takeover(site, "catch-all", &[default_backend]);
    takeover(site, "catch-all", &[traefik("", "/").annotated("traefik/router.priority", "1")]);
    let client_auth = json!({"clientAuth": {"clientAuthType": "RequireAnyClientCert"}});
    takeover(site, "catch-all", &[Object::new("TLSOption", "blog/default", client_auth)]);
    let certificate = json!({"defaultCertificate": {"secretName": "tls"}});
    takeover(site, "catch-all", &[Object::new("TLSStore", "blog/default", certificate)]);
}
