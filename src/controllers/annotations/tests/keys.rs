use super::*;

fn help(short: &str) -> String {
    match lookup(&full(short), NGINX_PREFIX) {
        Lookup::Unknown(unknown) => unknown.help(&full(short)),
        _ => panic!("{short} is not unknown"),
    }
}

#[test]
fn catalogues_have_the_documented_sizes() {
    let sizes: Vec<_> = catalogues().map(|catalogue| catalogue.current_keys().count()).collect();
    assert_eq!(sizes, [138, 30, 138, 72, 72]);
}

#[cfg(feature = "shared-tests")]
#[test]
fn every_key_of_the_final_ingress_nginx_release_is_known() {
    let table = std::fs::read_to_string("../shared/nginx-annotations.tsv").unwrap();
    let mut expected: Vec<_> = table.lines().skip(1).filter_map(|line| line.split('\t').next()).collect();
    let mut keys: Vec<_> = catalogues().next().unwrap().current_keys().collect();
    expected.sort_unstable();
    keys.sort_unstable();
    assert_eq!(keys, expected);
}

#[test]
fn a_configured_prefix_counts_beside_the_default() {
    for key in ["edge.example.com/ssl-redirect", "nginx.ingress.kubernetes.io/ssl-redirect"] {
        assert!(matches!(lookup(key, "edge.example.com"), Lookup::Known(_)), "{key}");
    }
    for key in ["edge.example.com/ssl-redirect", "ssl-redirect", "x.nginx.ingress.kubernetes.io/ssl-redirect"] {
        assert!(matches!(lookup(key, NGINX_PREFIX), Lookup::Foreign), "{key}");
    }
    let Lookup::Unknown(unknown) = lookup("edge.example.com/use-regx", "edge.example.com") else { panic!() };
    assert_eq!(unknown.controller(), "ingress-nginx");
    assert_eq!(unknown.help("edge.example.com/use-regx"), "Did you mean edge.example.com/use-regex?");
}

#[test]
fn unknown_keys_get_the_nearest_or_the_successor() {
    for (key, expected) in [
        ("nginx/proxy-body-sise", "/proxy-body-size?"),
        ("nginx/SSL-Redirect", "/ssl-redirect?"),
        ("nginx/secure-backends", "Use backend-protocol: HTTPS."),
        ("nginx/influxdb-host", "Only earlier releases"),
        ("nginx/bananas", "Remove it"),
        ("nginx/", "Remove it"),
        ("alb/action.login", "/actions.login?"),
        ("traefik/router.middleware", "/router.middlewares?"),
        ("traefik/router.tls.domains.x.main", "/router.tls.domains.0.main?"),
        ("traefik/router.tls.domainsé.main", "/router.tls.domains.0.main?"),
        ("traefik/frontend-entry-points", "Use router.entrypoints."),
    ] {
        let help = help(key);
        assert!(help.contains(expected), "{key}: {help}");
    }
}

#[test]
fn snippets_go_by_many_names() {
    for key in [
        "edge.example.com/server-snippet",
        "nginx.org/location-snippets",
        "haproxy.org/backend-config-snippet",
        "haproxy.com/frontend-config-snippet",
        "backend-config-snippet",
        "haproxy-ingress.github.io/config-backend",
        "ingress.kubernetes.io/config-backend",
        "ingress.kubernetes.io/configuration-snippet",
    ] {
        assert!(is_snippet(key, "edge.example.com"), "{key}");
    }
    for key in ["docs.example.com/code-snippet", "code-snippet", "nginx.org/rewrites", "haproxy.org/config-x"] {
        assert!(!is_snippet(key, "edge.example.com"), "{key}");
    }
}

#[test]
fn only_references_name_namespaces() {
    assert_eq!(entry("nginx/auth-secret").referenced_namespaces(" shop/users"), ["shop"]);
    assert_eq!(entry("nginx/custom-headers").referenced_namespaces("shop/headers"), ["shop"]);
    for (key, value) in
        [("nginx/auth-secret", "users"), ("nginx/auth-secret", "/users"), ("nginx/rewrite-target", "a/b")]
    {
        assert!(entry(key).referenced_namespaces(value).is_empty(), "{key}: {value}");
    }
}
