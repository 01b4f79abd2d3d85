//! Siblings of the cases in `tests/data/cases/controllers.yaml`.

use crate::policy::testing::Scene;

const BREAKS: &str = "breaks-controller:deny";

/// Each `prefix/name: value` with its short prefix written out.
fn annotations(lines: &[&str]) -> String {
    let line = |line: &&str| {
        let (key, value) = line.split_once(": ").unwrap();
        format!("metadata.annotations[{}]: '{value}'\n", key.replace('/', ".ingress.kubernetes.io/"))
    };
    lines.iter().map(line).collect()
}

#[test]
fn a_canary_is_judged_as_if_it_were_rendered() {
    let (mut scene, canary) = (Scene::new(""), annotations(&["nginx/canary: true"]));
    let with_secret = canary.clone() + &annotations(&["nginx/auth-tls-secret: ca"]);
    assert!(scene.create(&with_secret).findings.iter().any(|one| one.message.contains("the default server")));

    scene.store("blog", "main", "spec.rules[0].http.paths[0].pathType: Exact");
    assert!(!scene.create(&with_secret).findings.iter().any(|one| one.message.contains("the default server")));
    assert_eq!(scene.create(&(canary.clone() + &annotations(&["nginx/limit-connections: 70000"]))).summary(), BREAKS);
    let twin = canary + "spec.rules[0].http.paths[0].pathType: Exact\n";
    assert_eq!(scene.create(&twin).summary(), BREAKS);
    assert_eq!(scene.create(&(twin + "spec.rules[0].http.paths[0].backend.service.name: next")).summary(), "");
}

#[test]
fn a_neighbour_can_make_a_location_or_a_regex() {
    let (mut scene, at) = (Scene::new(""), |path: &str| format!("spec.rules[0].http.paths[0].path: '{path}'\n"));
    scene.store("blog", "main", &at("/x"));
    scene.store("blog", "canary", &(at("/a") + &annotations(&["nginx/canary: true"])));
    for path in ["/a/", "/(?<host>a)", "/[[:](?<host>a)[[:alpha:]]"] {
        assert!(scene.create(&at(path)).summary().contains(BREAKS), "{path}");
    }
}

#[test]
fn ciphers_and_client_checks_are_denied_only_where_they_are_read() {
    for (lines, is_denied) in [
        (&["nginx/ssl-ciphers: TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256"][..], false),
        (&["nginx/ssl-ciphers: TLS_FOO_WITH_BAR"], true),
        (&["nginx/proxy-ssl-ciphers: RC4"], false),
        (&["nginx/proxy-ssl-ciphers: RC4", "nginx/proxy-ssl-secret: blog/ca"], true),
        (&["alb/mutual-authentication: []"], true),
        (
            &["alb/enable-frontend-nlb: true", "alb/frontend-nlb-eip-allocations: a", "alb/frontend-nlb-subnets: a,b"],
            true,
        ),
    ] {
        let found = Scene::new("").create(&(annotations(lines) + "spec.ingressClassName: null")).summary();
        assert_eq!(found.contains(BREAKS), is_denied, "{lines:?}");
    }
}

#[test]
fn front_balancers_must_agree_only_where_there_is_one() {
    let member =
        |lines: &[&str]| annotations(lines) + &annotations(&["alb/group.name: main"]) + "spec.ingressClassName: alb\n";
    for setting in ["frontend-nlb-subnets: a", "frontend-nlb-tags: k=a", "frontend-nlb-healthcheck-path: /a"] {
        for is_on in [true, false] {
            let mut scene = Scene::new("rules: {risky-annotations: {mode: ignore}}");
            let stored = member(&[&format!("alb/enable-frontend-nlb: {is_on}"), &format!("alb/{setting}")]);
            scene.store("shop", "web", &(stored + "spec.rules[0].host: shop.example.com"));
            let found = scene.create(&member(&[&format!("alb/{setting}b")])).summary();
            assert_eq!(found, if is_on { BREAKS } else { "no-effect:warn" }, "{setting}");
        }
    }
}

#[test]
fn authentication_with_no_provider_is_warned_of() {
    let https = annotations(&["alb/auth-type: oidc", "alb/certificate-arn: arn:a"]) + "spec.ingressClassName: alb";
    assert_eq!(Scene::new("").create(&https).summary(), "no-effect:warn");
}

#[test]
fn a_weight_past_255_is_denied_on_any_kind() {
    for (weight, expected) in [(255, ""), (256, BREAKS)] {
        let route = format!("kind: HTTPRoute\nmetadata.annotations[external-dns.kubernetes.io/aws-weight]: '{weight}'");
        let route = route + "\nmetadata.annotations[external-dns.kubernetes.io/set-identifier]: blue";
        assert_eq!(Scene::new("kinds: [gateway-api]").create(&route).summary(), expected);
    }
}

#[test]
fn a_reference_with_an_underscore_names_its_namespace() {
    for policy in ["preset: isolated", "rules: {cross-namespace-refs: {mode: deny, middlewareNamespaces: []}}"] {
        let scene = Scene::new(policy).with_class("nginx", "traefik.io/ingress-controller", false);
        for (name, is_own) in [("blog_login", true), ("blog_prod-login", true), ("blog-prod_login", false)] {
            let decision = scene.create(&annotations(&[&format!("traefik/router.middlewares: {name}@kubernetescrd")]));
            assert_eq!(
                decision.summary().contains("cross-namespace-refs:deny")
                    || decision.summary().contains("isolation:deny"),
                !is_own,
                "{policy}: {name}"
            );
        }
    }
}

#[test]
fn the_help_for_a_fragment_does_not_say_to_encode_it() {
    let finding = &Scene::new("").create(&annotations(&["nginx/app-root: /#/home"])).findings[0];
    assert!(finding.rule == "annotation-values" && finding.help.contains("another URL"), "{}", finding.help);
}
