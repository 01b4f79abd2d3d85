//! An override's `maxMode`, `accept` and `expires`.

use crate::admission::Verdict;
use crate::kinds::{Object, Type};
use crate::policy::testing::{Scene, changed, policy};
use crate::policy::{Fingerprints, Mode};

const SNIPPET: &str = "metadata.annotations[nginx.ingress.kubernetes.io/configuration-snippet]: deny all;";

#[test]
fn an_override_lowers_or_raises_the_cap() {
    let mut scene = Scene::new("overrides: [{match: {users: [on-call]}, maxMode: warn, reason: emergency}]");
    scene.store("shop", "web", "");
    assert_eq!(scene.create(SNIPPET).summary(), "snippets:deny host-ownership:deny");
    scene.user = "on-call";
    let decision = scene.create(SNIPPET);
    assert_eq!(decision.summary(), "snippets:warn host-ownership:warn");
    assert_eq!(decision.findings[0].changed_by.as_deref(), Some("overrides[0]: emergency"));

    let mut scene = Scene::new("maxMode: warn\noverrides: [{match: {namespaces: [shop]}, maxMode: deny}]");
    let too_many = format!("metadata.annotations[ingress-guard/share-with]: {}", "a,".repeat(501));
    assert_eq!([SNIPPET, &too_many].map(|one| scene.create(one).summary()), ["snippets:warn", "limits:warn"]);
    scene.namespace = "shop";
    assert_eq!([SNIPPET, &too_many].map(|one| scene.create(one).summary()), ["snippets:deny", "limits:deny"]);
}

#[test]
fn a_cap_by_host_reaches_only_the_findings_about_it() {
    let mut scene = Scene::new("overrides: [{match: {namespaces: [blog], hosts: [blog.example.com]}, maxMode: warn}]");
    scene.store("shop", "web", "");
    assert_eq!(scene.create(SNIPPET).summary(), "snippets:deny host-ownership:warn");
}

#[test]
fn a_tenant_cannot_choose_a_cap_or_an_accepted_finding() {
    let raised = "maxMode: warn\noverrides:\n- {match: {namespaces: [a]}, maxMode: deny}";
    for text in [
        "overrides: [{match: {names: [hotfix]}, maxMode: warn}]",
        "overrides: [{match: {kinds: [Ingress]}, accept: [0123456789abcdef0123456789abcdef]}]",
        &format!("{raised}\n- {{match: {{classes: [x]}}, maxMode: warn}}"),
    ] {
        assert!(policy(text).err().unwrap().message.contains("which tenants choose"), "{text}");
    }
    assert!(policy("maxMode: warn\noverrides: [{match: {classes: [public]}, maxMode: deny}]").is_ok());
}

#[test]
fn an_override_expires_at_a_time() {
    let scene = |time: &str| Scene::new(&format!("overrides: [{{match: {{}}, maxMode: warn, expires: '{time}'}}]"));
    for time in ["2030-01-01T00:00:01Z", "2030-01-01 00:01", "2029-12-31T23:30-01:00", "2030-01-02"] {
        assert_eq!(scene(time).create(SNIPPET).summary(), "snippets:warn", "{time}");
    }
    let denial = &scene("2030-01-01T00:30+01:00").create(SNIPPET).findings[0];
    assert!(denial.help.ends_with("expired at 2029-12-31T23:30:00Z (overrides[0])."), "{}", denial.help);
    assert!(policy("overrides: [{match: {}, expires: '2030-01-01T25:00Z'}]").is_err());
}

fn fingerprint(scene: &Scene, changes: &str) -> String {
    let (json, decision) = (changed(changes), scene.create(changes));
    let object = Object::read(Type::written_in(&json).unwrap(), &json, scene.namespace);
    Fingerprints::new(&object, &decision.claimant).of(&decision.findings[0]).unwrap()
}

#[test]
fn fingerprints_never_change() {
    let mut scene = Scene::new("");
    let snippet = fingerprint(&scene, SNIPPET);
    scene.store("shop", "web", "");
    assert_eq!(
        [snippet, fingerprint(&scene, "")],
        ["97624333a06ff8a0c715a465f9926b54919f61a1", "da2e4599371e3c45230060f38c7213ab919f61a1"]
    );
}

#[test]
fn only_the_very_finding_is_accepted() {
    let accepted = fingerprint(&Scene::new(""), SNIPPET);
    let mut scene = Scene::new(&format!("overrides: [{{match: {{namespaces: ['*']}}, accept: ['{accepted}']}}]"));
    let decision =
        scene.create(&format!("{SNIPPET}\nmetadata.labels[team]: web\nspec.rules[0].http.paths[0].path: /new"));
    assert_eq!(decision.summary(), "snippets:warn");
    assert_eq!(decision.findings[0].changed_by.as_deref(), Some("overrides[0]"));
    for other in [
        SNIPPET.replace("deny", "allow"),
        SNIPPET.replace("configuration-", "server-"),
        format!("{SNIPPET}\nmetadata.name: second"),
        format!("{SNIPPET}\nspec.ingressClassName: nginx-public"),
        format!("{SNIPPET}\nspec.rules[1].host: other.example.com"),
    ] {
        assert_eq!(scene.create(&other).summary(), "snippets:deny", "{other}");
    }
    assert_eq!(scene.create(&format!("{SNIPPET}\nspec.ingressClassName: null")).summary(), "snippets:warn");
    scene.namespace = "shop";
    assert_eq!(scene.create(SNIPPET).summary(), "snippets:deny");
}

#[test]
fn what_was_accepted_with_no_class_is_accepted_with_the_default() {
    let accepted = fingerprint(&Scene::new(""), &format!("{SNIPPET}\nspec.ingressClassName: null"));
    for (is_default, expected) in [(true, "snippets:warn"), (false, "snippets:deny")] {
        let scene = Scene::new(&format!("overrides: [{{match: {{namespaces: [blog]}}, accept: ['{accepted}']}}]"));
        assert_eq!(scene.with_class("nginx", "k8s.io/ingress-nginx", is_default).create(SNIPPET).summary(), expected);
    }
}

#[test]
fn a_party_to_an_accepted_conflict_cannot_cancel_the_owners_tls_options() {
    let with = |policy: &str| {
        let mut scene = Scene::new(policy).with_class("nginx", "traefik.io/ingress-controller", false);
        scene.store("shop", "web", "");
        scene
    };
    let accepted = fingerprint(&with(""), "");
    let scene = with(&format!("overrides: [{{match: {{namespaces: [blog]}}, accept: ['{accepted}']}}]"));
    assert_eq!(scene.create("").summary(), "host-ownership:warn");
    let options = "metadata.annotations[traefik.ingress.kubernetes.io/router.tls.options]: blog-lax@kubernetescrd";
    assert_eq!(scene.create(options).summary(), "host-ownership:deny");
}

#[test]
fn a_call_that_was_not_judged_has_the_highest_cap() {
    let policy = policy("maxMode: warn\noverrides: [{match: {namespaces: [shop]}, maxMode: deny}]").unwrap();
    assert_eq!(Verdict::error("too many").max_mode(&policy), Mode::Deny);
}
