//! What platforms say in their policies: final words, grants, exceptions by host, and their own help.

use super::PATH;
use crate::policy::testing::{Scene, policy};

fn on(hosts: &[&str]) -> String {
    let rules = hosts.iter().enumerate().map(|(index, host)| format!("\nspec.rules[{index}].host: '{host}'"));
    "spec.tls: null".to_owned() + &rules.collect::<String>()
}

#[test]
fn a_guest_keeps_its_route_against_the_named_owner() {
    let hosts =
        "hosts: [{names: [blog.example.com], namespaces: [blog]}, {names: ['**.com'], namespaces: [auth], paths: [/]}]";
    let mut scene = Scene::new(hosts);
    scene.store("auth", "web", "");
    assert_eq!(scene.create("").summary(), "host-ownership:deny");
}

#[test]
fn naming_a_host_does_not_let_others_put_a_wildcard_over_it() {
    let mut scene = Scene::new(
        "{rules: {wildcard-overlap: {mode: deny}}, hosts: [{names: [shop.example.com], namespaces: [shop]}]}",
    );
    scene.store("shop", "web", &on(&["shop.example.com"]));
    assert_eq!(scene.create(&on(&["*.example.com"])).summary(), "wildcard-overlap:deny");
}

#[test]
fn only_a_routes_owner_can_share_it() {
    let shares = "\nmetadata.annotations[ingress-guard/share-routes-with]: shop";
    let mut scene = Scene::new("{}");
    scene.store("shop", "web", "metadata.annotations[ingress-guard/share-with]: blog");
    assert_eq!(scene.create(shares).summary(), "host-ownership:deny");
    scene.store("blog", "web", shares);
    assert_eq!(scene.create(shares).summary(), "");
}

#[test]
fn a_grant_evicts_no_holder_and_follows_its_namespace() {
    let mut scene = Scene::new("hosts: [{namespaceAnnotation: hosts}]");
    scene.store("blog", "main", &on(&["old.example.com"]));
    scene.store_namespace("{name: shop, annotations: {hosts: '**.example.com'}}");
    let new_route = format!("{}\n{PATH}.path: /new", on(&["old.example.com"]));
    assert_eq!(
        (scene.create(&new_route).summary(), scene.create("").summary()),
        ("".into(), "allowed-hosts:deny".into())
    );
    scene.store_namespace("{name: blog, annotations: {hosts: 'not a_name, blog.example.com'}}");
    assert_eq!(scene.create("").summary(), "");
    assert_eq!(Scene { namespace: "shop", ..scene }.create(&new_route).summary(), "host-ownership:deny");
}

#[test]
fn a_name_kept_to_a_class_has_no_way_around() {
    let text = "{kinds: [ingress, gateway-api], hosts: [{names: ['**.example.com'], classes: [internal]}]}";
    let both = "spec.ingressClassName: internal\nmetadata.annotations[kubernetes.io/ingress.class]: nginx";
    let alias =
        format!("{}\nmetadata.annotations[nginx.ingress.kubernetes.io/server-alias]: a.example.com", on(&["a.org"]));
    for changes in ["spec.ingressClassName: null", "kind: HTTPRoute", both, &alias] {
        assert!(Scene::new(text).create(changes).summary().contains("allowed-hosts:deny"), "{changes}");
    }
    assert_eq!(Scene::new(text).with_class("internal", "x", true).create("spec.ingressClassName: null").summary(), "");
}

#[test]
fn a_star_inside_a_label_crosses_no_dot() {
    let scene = Scene::new("hosts: [{names: ['pr-*.example.com'], namespaces: [shop]}, {names: ['*.example.com']}]");
    for (host, expected) in
        [("pr-1.example.com", "allowed-hosts:deny"), ("pr-1.a.example.com", ""), ("pr.example.com", "")]
    {
        assert_eq!(scene.create(&on(&[host])).summary(), expected, "{host}");
    }
}

#[test]
fn an_override_by_host_reaches_only_the_findings_about_it() {
    let rules = "{safe-path: {allow: [';']}, snippets: {mode: warn}, host-ownership: {mode: audit}}";
    let mut scene =
        Scene::new(&format!("overrides: [{{match: {{namespaces: [blog], hosts: ['*.a.org']}}, rules: {rules}}}]"));
    scene.store("shop", "web", &on(&["x.a.org", "x.b.org"]));
    let odd_path = |hosts| format!("{PATH}.path: /a;b\n{}", on(hosts));
    assert_eq!(scene.create(&odd_path(&["x.a.org"])).summary(), "host-ownership:audit");
    let both = scene.create(&odd_path(&["x.a.org", "x.b.org"]));
    assert_eq!(both.summary(), "safe-path:deny host-ownership:deny host-ownership:audit");
    let snippet = format!("{}\nmetadata.annotations[nginx.ingress.kubernetes.io/server-snippet]: x", on(&["y.a.org"]));
    assert_eq!(scene.create(&snippet).summary(), "snippets:deny");
}

#[test]
fn a_denial_has_the_platforms_help_and_names_an_expired_exception() {
    let excepted =
        |rule| format!("{{match: {{namespaces: [blog]}}, rules: {{{rule}}}, expires: 2029-12-31, reason: old}}");
    let overrides = [excepted("safe-path: {mode: warn}"), excepted("safe-path: {allow: ['#']}")].join(",");
    let scene = Scene::new(&format!(
        "{{rules: {{safe-path: {{help: Ask us.}}, require-tls: {{help: x}}}}, overrides: [{overrides}]}}"
    ));
    let decision = scene.create(&format!("{PATH}.path: /a;b\nspec.tls: null"));
    assert_eq!(decision.summary(), "safe-path:deny");
    let help = &decision.findings[0].help;
    assert!(help.ends_with("%3B. Ask us. The exception for this expired on 2029-12-31 (overrides[0]: old)."), "{help}");
}

#[test]
fn an_objects_name_is_no_pattern() {
    let scene = Scene::new("rules: {required-metadata: {labels: {id: '{name}+'}}}");
    let labelled = |id| scene.create(&format!("metadata.name: a.b\nmetadata.labels[id]: {id}")).allowed();
    assert_eq!(["a.b", "a.ba.b", "axb", "a.bb"].map(labelled), [true, true, false, false]);
}

#[test]
fn sharing_warns_of_each_way_to_share_nothing() {
    let scene = Scene::new("hosts: [{names: [pay.example.com], namespaces: [blog]}]");
    let inviting = |names: &str| format!("\nmetadata.annotations[ingress-guard/share-with]: '{names}'");
    for changes in [
        inviting("*"),
        inviting("blog"),
        on(&["pay.example.com"]) + &inviting("shop"),
        "metadata.labels[ingress-guard/share-with]: shop".into(),
        "metadata.annotations[ingress-guard.io/share-with]: shop".into(),
    ] {
        assert_eq!(scene.create(&changes).summary(), "sharing:warn", "{changes}");
    }
}

#[test]
fn a_mistyped_keyword_is_a_warning_and_a_property_of_that_name_is_not() {
    let schema = "{properties: {requierd: {x-note: 1, items: {maxLenght: 1}}}, requierd: [a]}";
    let warnings: Vec<_> = policy(&format!("schemas: [{{name: a, schema: {schema}}}]")).unwrap().warnings().collect();
    assert!(
        matches!(&warnings[..], [a, b] if a.ends_with("mean maxLength?") && b.ends_with("mean required?")),
        "{warnings:?}"
    );
}

#[test]
fn what_cannot_be_meant_does_not_load() {
    for (text, expected) in [
        ("hosts: [{names: [a.org], sameRoutes: true}]", "needs shared: true"),
        ("hosts: [{names: ['*-{namespace}.org']}]", "in one label"),
        ("hosts: [{namespaces: [a]}]", "either names or namespaceAnnotation"),
        ("hosts: [{namespaceAnnotation: a, shared: true}]", "cannot stand beside"),
        ("overrides: [{match: {hosts: [a.org]}, rules: {host-ownership: {mode: warn}}}]", "which tenants choose"),
        ("overrides: [{match: {namespaces: [a], hosts: [a.org]}, defaults: {pathType: Exact}}]", "cannot go with"),
    ] {
        let error = policy(text).err().unwrap().message;
        assert!(error.contains(expected), "{text}: {error}");
    }
}
