//! Who may use a host: by holding it, by invitation, and by the policy's `hosts`.

use super::PATH;
use crate::hosts::Revision;
use crate::kinds::{Object, Type};
use crate::policy::testing::{Scene, changed};

const SHARE: &str = "metadata.annotations[ingress-guard/share-with]";

fn route(host: &str, path: &str) -> String {
    format!(
        "spec.tls: null\nspec.rules[0].host: '{host}'\n{PATH}.pathType: ImplementationSpecific\n{PATH}.path: '{path}'"
    )
}

#[test]
fn every_kind_of_name_is_a_claim_on_either_side() {
    let alb = |json: &str| format!("metadata.annotations[alb.ingress.kubernetes.io/conditions.web]: '{json}'");
    for claim in [
        "spec.rules[1].host: shop.example.com",
        "spec.tls: [{hosts: [shop.example.com]}]",
        "metadata.annotations[nginx.ingress.kubernetes.io/server-alias]: 'a.example.org, SHOP.example.com'",
        "metadata.annotations[external-dns.alpha.kubernetes.io/hostname]: shop.example.com.",
        &alb(r#"[{"field":"host-header","hostHeaderConfig":{"values":["shop.example.com"]}}]"#),
        &alb(r#"[{"Field":"host-header","HostHeaderConfig":{"Values":["shop.example.com"]}}]"#),
    ] {
        let policy = "rules: {unused-tls-host: {mode: ignore}, no-effect: {mode: ignore}}";
        let (mut scene, mut mirrored) = (Scene::new(policy), Scene::new(policy));
        scene.store("shop", "web", &format!("{}\nspec.ingressClassName: other", route("shop.example.com", "/")));
        assert_eq!(scene.create(claim).summary(), "host-ownership:deny", "{claim}");
        mirrored.store("shop", "web", claim);
        assert_eq!(mirrored.create(&route("shop.example.com", "/a")).summary(), "host-ownership:deny", "{claim}");
    }
}

#[test]
fn a_wildcard_certificate_claims_nothing() {
    let mut scene = Scene::new("preset: strict");
    scene.store("shop", "web", "spec.rules[0].host: shop.example.com\nspec.tls: [{hosts: ['*.example.com']}]");
    assert_eq!(scene.create("spec.tls: [{hosts: ['*.example.com']}]").summary(), "");
}

#[test]
fn only_the_oldest_holder_invites_and_routes_stay_exclusive() {
    let mut scene = Scene::new("");
    scene.store("shop", "web", &format!("{}\n{SHARE}: 'pay, blog'", route("shop.example.com", "/")));
    scene.store("pay", "web", &format!("{}\n{SHARE}: stranger", route("shop.example.com", "/pay")));
    assert_eq!(scene.create(&route("shop.example.com", "/blog")).summary(), "");
    let taken = scene.create(&route("shop.example.com", "/pay"));
    assert_eq!(taken.findings[0].message, r#""/pay" on "shop.example.com" belongs to namespace pay"#);
    assert_eq!(taken.summary(), "host-ownership:deny");
    assert!(scene.conflicts().is_empty());
    scene.namespace = "stranger";
    assert_eq!(
        scene.create(&route("shop.example.com", "/x")).findings[0].message,
        r#""shop.example.com" belongs to namespace shop"#
    );
}

#[test]
fn namespaces_stored_on_one_host_stay_joint_holders_until_the_policy_chooses() {
    for (policy, expected) in [
        ("", "sharing:warn"),
        ("hosts: [{names: [blog.example.com], namespaces: [shop]}]", "allowed-hosts:deny sharing:warn"),
    ] {
        let mut scene = Scene::new(policy);
        scene.store("shop", "web", "");
        scene.store("blog", "web", "");
        assert!(scene.update("", "metadata.labels[a]: b").allowed());
        let findings = scene.update("", "spec.rules[0].http.paths[1].path: /more").summary();
        assert_eq!(findings.replace("host-ownership:warn", "").trim(), expected);
        assert_eq!(scene.conflicts(), ["blog.example.com shop blog"]);
    }
}

#[test]
fn a_squatter_does_not_keep_the_named_owner_off_its_host() {
    let mut scene = Scene::new("hosts: [{names: [blog.example.com], namespaces: [blog, news]}]");
    scene.store("squatter", "web", &route("blog.example.com", "/old"));
    assert_eq!(scene.create("").summary(), "");
    scene.store("news", "web", &route("blog.example.com", "/news"));
    assert_eq!(scene.create("").summary(), "host-ownership:deny");
}

#[test]
fn the_most_specific_name_decides() {
    let scene = Scene::new(
        "rules: {allowed-hosts: {unlisted: deny}}
hosts:
- {names: ['**.example.com'], namespaces: [platform]}
- {names: ['*.example.com', '**.b.example.com'], namespaces: ['bl*']}
- {names: ['*.b.example.com', www.example.com], namespaces: [shop]}
- {names: ['**.{namespace}.apps.example.com', '{namespace}-preview.example.com']}",
    );
    for (host, allowed) in [
        ("a.example.com", true),
        ("*.example.com", true),
        ("a.a.example.com", false),
        ("a.b.example.com", false),
        ("a.a.b.example.com", true),
        ("www.example.com", false),
        ("example.com", false),
        ("a.b.blog.apps.example.com", true),
        ("*.blog.apps.example.com", true),
        ("blog.apps.example.com", false),
        ("a.shop.apps.example.com", false),
        ("blog-preview.example.com", true),
        ("shop-preview.example.com", false),
        ("a.notexample.com", false),
    ] {
        assert_eq!(
            scene.create(&route(host, "/")).summary(),
            if allowed { "" } else { "allowed-hosts:deny" },
            "{host}"
        );
    }
}

#[test]
fn a_guest_keeps_to_its_prefix_and_claims_no_host() {
    let policy = "hosts: [{names: ['**.example.com'], namespaces: [blog], paths: [/oauth2]}]";
    let mut scene = Scene::new(policy);
    scene.store("shop", "web", &route("shop.example.com", "/"));
    for (path, allowed) in [
        // ingress-nginx reads `ImplementationSpecific` as `Prefix`, so this does not get /oauth2-admin.
        ("/oauth2", true),
        ("/oauth2/", true),
        ("/oauth2/start", true),
        ("/oauth2(/|$)(.*)", true),
        ("/oauth2/(start|callback)", true),
        ("/oauth2/[(]|/", false),
        ("/oauth2x", false),
        ("/oauth2/|/", false),
        ("/oauth2/?", false),
        ("/oauth2/../a", false),
        ("/a", false),
    ] {
        assert_eq!(
            scene.create(&route("shop.example.com", path)).summary(),
            if allowed { "" } else { "host-ownership:deny" },
            "{path}"
        );
    }
    let with_default_backend = format!(
        "{}\nspec.defaultBackend: {{service: {{name: a, port: {{number: 80}}}}}}",
        route("shop.example.com", "/oauth2/")
    );
    assert_eq!(scene.create(&with_default_backend).summary(), "host-ownership:deny catch-all:audit");

    for (annotation, expected) in [
        ("[external-dns.alpha.kubernetes.io/hostname]: shop.example.com", ""),
        ("[nginx.ingress.kubernetes.io/auth-tls-secret]: blog/ca", "host-ownership:deny"),
        ("[traefik.ingress.kubernetes.io/router.pathmatcher]: PathRegexp", "no-effect:warn host-ownership:deny"),
    ] {
        assert_eq!(
            scene
                .create(&format!("{}\nmetadata.annotations{annotation}", route("shop.example.com", "/oauth2/")))
                .summary(),
            expected
        );
    }

    let mut scene = Scene { namespace: "shop", ..Scene::new(policy) };
    scene.store("blog", "guest", &route("shop.example.com", "/oauth2/"));
    scene.store("blog", "own", &route("blog.example.com", "/"));
    assert_eq!(scene.create(&route("shop.example.com", "/")).summary(), "");
    assert_eq!(scene.create(&route("shop.example.com", "/oauth2/")).summary(), "host-ownership:deny");
    assert_eq!(scene.create(&route("blog.example.com", "/a")).summary(), "host-ownership:deny");
}

#[test]
fn a_canary_is_no_duplicate_on_either_side() {
    let canary = "metadata.annotations[nginx.ingress.kubernetes.io/canary]: 'false'";
    for (stored, new, expected) in
        [("", "", "duplicate-route:warn"), (canary, "", ""), ("", canary, ""), ("spec.ingressClassName: b", "", "")]
    {
        let mut scene = Scene::new("");
        scene.store("blog", "main", stored);
        assert_eq!(scene.create(new).summary(), expected);
    }
}

#[test]
fn an_alb_host_pattern_is_refused_only_in_a_group() {
    let scene = Scene::new("rules: {risky-annotations: {mode: ignore}, no-effect: {mode: ignore}}");
    for (config, is_pattern) in [
        (r#""values":["*.a.example.com"]"#, false),
        (r#""values":["shop.*"]"#, true),
        (r#""regexValues":["^shop"]"#, true),
    ] {
        let alone = format!(
            r#"metadata.annotations[alb.ingress.kubernetes.io/conditions.web]: '[{{"field":"host-header","hostHeaderConfig":{{{config}}}}}]'"#
        );
        assert_eq!(scene.create(&alone).summary(), "");
        let grouped =
            scene.create(&format!("{alone}\nmetadata.annotations[alb.ingress.kubernetes.io/group.name]: all"));
        assert_eq!(grouped.summary(), if is_pattern { "host-ownership:deny" } else { "" });
    }
}

#[test]
fn an_update_is_reserved_unless_the_index_has_its_revision_with_the_same_claims() {
    let mut scene = Scene::new("{}");
    let version = |uid: &str, number: u64| format!("metadata.uid: {uid}\nmetadata.resourceVersion: '{number}'");
    let stored = changed(&version("a", 7));
    let object = Object::read(Type::written_in(&stored).unwrap(), &stored, "blog");
    let facts = &mut scene.facts;
    facts.index.store(scene.policy.claimant(&object, &facts.classes, 1).into(), Revision::new("a", 7));

    let is_reserved =
        |old: &str, changes: &str| scene.request(&changed(&format!("{old}\n{changes}")), Some(&changed(old))).is_some();
    assert!(!is_reserved(&version("a", 7), "metadata.labels.team: blog"));
    assert!(is_reserved(&version("a", 7), "spec.rules[0].http.paths[1].path: /new"));
    // A version that the index has not seen gave the host up, and this write takes it again.
    for unseen in [version("a", 8), version("b", 7)] {
        assert!(is_reserved(&format!("{unseen}\nspec.rules[0].host: x.org"), "spec.rules[0][host]: blog.example.com"));
    }
}
