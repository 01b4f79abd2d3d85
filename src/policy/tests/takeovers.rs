//! Siblings of the known takeovers, and what must stay possible beside them.

use super::PATH;
use crate::policy::testing::Scene;

const TRAEFIK: &str = "traefik.io/ingress-controller";
const LONG: &str = "/a-path-that-is-longer-than-the-shops-rule";
const PRIORITY: &str = "metadata.annotations[traefik.ingress.kubernetes.io/router.priority]";
const KINDS: &str = "kinds: [ingress, gateway-api, traefik]";

fn on(class: &str, host: &str, path: &str) -> String {
    format!("spec.tls: null\nspec.ingressClassName: {class}\nspec.rules[0].host: '{host}'\n{PATH}.path: {path}")
}

/// The rules that deny.
fn denials(scene: &Scene, changes: &str) -> String {
    let summary = scene.create(changes).summary();
    summary.split(' ').filter_map(|finding| finding.strip_suffix(":deny")).collect::<Vec<_>>().join(" ")
}

fn with_shop(mut scene: Scene, class: &str) -> Scene {
    scene.store("shop", "web", &on(class, "shop.example.com", "/"));
    scene
}

#[test]
fn one_traefik_serves_all_its_classes_unless_the_policy_parts_them() {
    for (policy, expected) in [("{}", "host-ownership"), ("rules: {host-ownership: {separateClasses: [inner]}}", "")] {
        let scene = Scene::new(policy).with_class("outer", TRAEFIK, false).with_class("inner", TRAEFIK, false);
        assert_eq!(denials(&with_shop(scene, "outer"), &on("inner", "", LONG)), expected, "{policy}");
    }
}

#[test]
fn leaving_the_class_out_or_naming_it_by_annotation_hides_nothing() {
    let scene = with_shop(Scene::new("{}").with_class("public", TRAEFIK, true), "public");
    for class in ["", "\nmetadata.annotations[kubernetes.io/ingress.class]: public"] {
        assert_eq!(denials(&scene, &(on("null", "", LONG) + class)), "host-ownership", "{class}");
    }
}

#[test]
fn the_policy_knows_the_controller_better_than_the_ingress_class() {
    let scene = Scene::new("controllers: {public: ingress-nginx}").with_class("public", TRAEFIK, false);
    assert_eq!(denials(&with_shop(scene, "public"), &on("public", "", LONG)), "");
}

#[test]
fn an_update_that_raises_a_stored_fallback_is_a_new_finding() {
    let scene = with_shop(Scene::new("{}"), "traefik");
    let fallback = format!("{}\n{PRIORITY}: '1'", on("traefik", "*.example.com", "/"));
    assert!(scene.update(&fallback, "metadata.labels[team]: blog").allowed());
    assert!(scene.update(&fallback, &format!("{PRIORITY}: '500'")).summary().contains("host-ownership:deny"));
}

#[test]
fn a_namespace_may_outrank_its_own_hosts_and_those_that_invite_it() {
    let mut scene = Scene::new("{}");
    scene.store("blog", "site", &on("traefik", "blog.example.com", "/"));
    let invites = "\nmetadata.annotations[ingress-guard/share-with]: blog";
    scene.store("shop", "web", &(on("traefik", "shop.example.com", "/") + invites));
    assert_eq!(denials(&scene, &on("traefik", "*.example.com", LONG)), "");
}

#[test]
fn a_wildcard_that_outranks_a_stored_host_is_a_conflict() {
    let mut scene = Scene::new("{}");
    scene.store("blog", "all", &on("traefik", "*.example.com", LONG));
    let conflicts = with_shop(scene, "traefik").conflicts();
    assert!(matches!(&conflicts[..], [one] if one.starts_with("shop.example.com ")), "{conflicts:?}");
}

#[test]
fn external_dns_names_count_as_it_maps_them() {
    let scene = with_shop(Scene::new("{}"), "nginx");
    for name in
        ["ｓhop.example.com", "shop。example.com", "sh\u{200d}op.example.com", "a.example.org, S hop.example.com."]
    {
        let changes = format!("metadata.annotations[external-dns.alpha.kubernetes.io/hostname]: '{name}'");
        assert_eq!(denials(&scene, &changes), "host-ownership", "{name}");
    }
}

#[test]
fn each_kind_outranks_the_hosts_of_the_others() {
    let wildcards = [
        on("traefik", "*.example.com", LONG),
        "kind: HTTPRoute\nspec.hostnames: ['*.com']".into(),
        format!("kind: IngressRoute\nspec.routes[0].match: Host(`*.example.com`) && Path(`{LONG}`)"),
    ];
    let owners = [
        on("traefik", "shop.example.com", "/"),
        "kind: HTTPRoute\nspec.hostnames: [shop.example.com]".into(),
        "kind: IngressRoute\nspec.routes[0].match: Host(`shop.example.com`)".into(),
    ];
    for owner in &owners {
        let mut scene = Scene::new(KINDS);
        scene.store("shop", "web", owner);
        for wildcard in &wildcards {
            assert_eq!(denials(&scene, wildcard), "host-ownership", "{wildcard} over {owner}");
        }
    }
}

#[test]
fn overrides_are_found_by_each_key_that_they_can_be_filed_under() {
    for matcher in [
        "{namespaces: ['b?og', other]}",
        "{namespaces: ['*og'], users: [dev]}",
        "{groups: ['de*']}",
        "{namespaces: ['*'], names: [web]}",
        "{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: blog}}}",
        "{namespaceSelector: {matchExpressions: [{key: team, operator: In, values: [a, b]}]}}",
        "{namespaceSelector: {matchExpressions: [{key: team, operator: Exists}]}}",
    ] {
        let mut scene = Scene::new(&format!("overrides: [{{match: {matcher}, rules: {{safe-path: {{mode: warn}}}}}}]"));
        scene.store_namespace("{name: blog, labels: {team: b}}");
        assert_eq!(scene.create(&format!("{PATH}.path: /a;b")).summary(), "safe-path:warn", "{matcher}");
    }
}
