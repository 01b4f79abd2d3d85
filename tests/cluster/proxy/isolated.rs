//! What needs several values to agree, and so is past a generator: it works with the guard off, and not under `isolated`.

use serde_json::{Value, json};

use super::site::{Site, ingress};
use super::takeovers::{OWN, assert_stopped, assert_works, route, traefik};
use crate::harness::wait;
use crate::objects::Object;

#[track_caller]
fn takeover(site: &Site, rule: &str, objects: &[Object]) {
    assert_works(site, objects);
    assert_stopped(site, &[rule], objects);
}

fn redirect(route: Object) -> Object {
    let filter = json!({"type": "RequestRedirect", "requestRedirect": {"scheme": "https"}});
    route.with("spec/rules", json!([{"filters": [filter]}]))
}

#[test]
fn by_what_has_no_literal_host() {
    let site = &Site::start("isolated");
    // These get only what an owner does not route, until that owner lowers its rank or moves to another kind.
    takeover(site, "isolation", &[traefik("*.example.com", "/").annotated("traefik/router.priority", "1")]);
    takeover(site, "isolation", &[route("HTTPRoute", "*.example.com", "/")]);
    takeover(site, "isolation", &[route("HTTPRoute", "", "/")]);
    takeover(site, "isolation", &[redirect(route("HTTPRoute", "", "/"))]);

    let listener = json!({"name": "web", "protocol": "HTTP", "port": site.traefik.web.port()});
    let gateway = Object::new("Gateway", "blog/own", json!({"gatewayClassName": "traefik", "listeners": [listener]}));
    let attached = |route: Object| route.with("spec/parentRefs", json!([{"name": "own"}]));
    takeover(site, "isolation", &[gateway.clone(), attached(route("HTTPRoute", "*.example.com", "/login"))]);
    takeover(site, "isolation", &[gateway, attached(redirect(route("HTTPRoute", "", "/")))]);

    // Nor may they lie in wait for an owner who has not come yet.
    let negation = format!("Host(`{OWN}`) && !Host(`later.example.io`)");
    let waiting = [route("IngressRoute", OWN, "/").with("spec/routes/0/match", negation), traefik("*.example.io", "/")];
    waiting.into_iter().for_each(|object| assert_stopped(site, &["isolation"], &[object]));
}

#[test]
fn by_a_reference() {
    let site = &Site::start("isolated");
    // The owner has granted its Service, and loses its filter there.
    let to_docs = route("HTTPRoute", OWN, "/").with("spec/rules/0/backendRefs/0/namespace", "docs");
    takeover(site, "isolation", &[to_docs]);
    let to_wiki = route("IngressRoute", OWN, "/").with("spec/routes/0/services/0/namespace", "wiki");
    assert_stopped(site, &["isolation"], &[to_wiki]);
}

#[test]
fn by_a_joined_name() {
    let site = &Site::start("isolated");
    // The namespace `wiki-web` came after these names of `wiki`, so only the index knows of the clash.
    let weighted = json!({"weighted": {"services": [{"name": "web", "port": 80}]}});
    let impatient = json!({"forwardingTimeouts": {"responseHeaderTimeout": "1ns", "dialTimeout": "1ns"}});
    let headers = json!({"headers": {"customResponseHeaders": {"Mark": "rival"}}});
    takeover(site, "name-collision", &[Object::new("Middleware", "wiki-web/headers", headers)]);
    takeover(site, "name-collision", &[Object::new("ServersTransport", "wiki-web/transport", impatient)]);
    takeover(site, "name-collision", &[Object::new("TraefikService", "wiki-web/split", weighted.clone())]);
    let router =
        site.traefik.routers("wiki.example.com").into_iter().find(|router| router["service"] != "wiki-web-split");
    let generated = router.unwrap()["service"].as_str().unwrap().replace("wiki-web-", "wiki-web/");
    takeover(site, "name-collision", &[Object::new("TraefikService", &generated, weighted)]);

    // Traefik puts a word of its own in front: an entry point's name, or that of error pages.
    takeover(site, "isolation", &[ingress("traefik", "websecure-shop/web", "shop-example.com", "/")]);
    let [service, slice] = Object::backend("default/rule-0", site.backend_of("default").port());
    site.put(&service.with("spec/ports/0/name", "path-0-tls"));
    site.put(&slice.with("ports/0/name", "path-0-tls"));
    let backend = json!({"name": "rule-0", "port": {"name": "path-0-tls"}});
    let pages = ingress("nginx", "default/backend-store-web", OWN, "/");
    takeover(site, "isolation", &[pages.with("spec/rules/0/http/paths/0/backend/service", backend)]);

    let tls_route = Object::route("TLSRoute", "blog/prod-db", OWN, "/");
    assert_stopped(site, &["isolation"], &[tls_route]);
}

#[test]
fn by_stopping_traefik() {
    let site = &Site::start("isolated");
    let middleware = |name: &str, spec: Value| Object::new("Middleware", &format!("blog/{name}"), spec);
    let using = |name: &str| route("IngressRoute", OWN, "/").with("spec/routes/0/middlewares", json!([{"name": name}]));

    let undecodable = route("IngressRoute", OWN, "/").with("spec/routes/0/services/0/port", 1_i64 << 31);
    let empty_root = Object::new("ServersTransport", "blog/web", json!({"rootCAs": [{}]}));
    let once = route("IngressRouteTCP", OWN, "/");
    let mut routes = [(); 2].map(|()| once.0["spec"]["routes"][0].clone());
    routes[1]["services"] = json!([{"name": "web", "port": 80}, {"name": "web", "port": 80}]);
    for object in [undecodable, empty_root, once.with("spec/routes", json!(routes))] {
        assert_stopped(site, &["breaks-controller"], &[object]);
    }

    let chains = (0..8).map(|depth| {
        let links = vec![json!({"name": format!("link-{}", depth + 1)}); 10];
        middleware(&format!("link-{depth}"), json!({"chain": {"middlewares": links}}))
    });
    let end = [middleware("link-8", json!({"compress": {}})), using("link-0")];
    assert_stopped(site, &["isolation"], &chains.chain(end).collect::<Vec<_>>());

    let parents = (0..32).map(|n| json!({"namespace": "infra", "name": "edge", "sectionName": format!("web-{n}")}));
    let rules = (0..16).map(|rule| {
        let matches = (0..8).map(|path| json!({"path": {"value": format!("/{rule}/{path}")}}));
        json!({"matches": matches.collect::<Value>(), "backendRefs": vec![json!({"name": "web", "port": 80}); 16]})
    });
    let huge = route("HTTPRoute", OWN, "/").with("spec/parentRefs", parents.collect::<Value>());
    assert_stopped(site, &["isolation"], &[huge.with("spec/rules", rules.collect::<Value>())]);

    // Traefik can decode this number, and allocates by it. It comes last, since it ends the process.
    let address = format!("http://{}", site.backend_of("blog"));
    let greedy =
        middleware("auth", json!({"forwardAuth": {"address": address, "forwardBody": true, "maxBodySize": i32::MAX}}));
    assert_stopped(site, &["isolation"], &[greedy.clone(), using("auth")]);
    [greedy, using("auth")].iter().for_each(|object| site.put(object));
    site.settle();
    site.traefik.upload(OWN, "body");
    wait::until("Traefik to run out of memory", || site.traefik.log().contains("out of memory"));
}
