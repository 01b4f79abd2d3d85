//! Modes, overrides, old findings and the ACME solver.

use super::{PATH, SNIPPET};
use crate::policy::testing::Scene;

#[test]
fn modes_come_from_the_preset_the_rules_and_the_cap() {
    let broken = format!("{SNIPPET}\nspec.tls: null");
    for (policy, expected) in [
        ("", "snippets:deny"),
        ("preset: strict", "snippets:deny require-tls:deny"),
        ("preset: none", ""),
        ("{preset: strict, maxMode: warn}", "snippets:warn require-tls:warn"),
        ("{preset: none, rules: {require-tls: {satisfiedBy: []}}}", "require-tls:deny"),
        ("{maxMode: warn, rules: {snippets: {mode: audit}}}", "snippets:audit"),
    ] {
        assert_eq!(Scene::new(policy).create(&broken).summary(), expected, "{policy}");
    }
}

#[test]
fn every_key_of_a_match_must_hold() {
    for (matcher, applies) in [
        ("namespaces: ['bl*']", true),
        ("namespaces: [shop]", false),
        ("namespaces: [blog], names: ['w?b'], classes: [nginx]", true),
        ("namespaces: [blog], names: [other]", false),
        ("namespaces: [blog], classes: [alb]", false),
        ("users: [dev]", true),
        ("groups: [devs], users: [ops]", false),
        ("groups: [devs]", true),
        ("namespaceSelector: {matchLabels: {tier: old, kubernetes.io/metadata.name: blog}}", true),
        ("namespaceSelector: {matchExpressions: [{key: tier, operator: NotIn, values: [old]}]}", false),
        ("namespaceSelector: {matchExpressions: [{key: pci, operator: DoesNotExist}]}", true),
    ] {
        let mut scene =
            Scene::new(&format!("overrides: [{{match: {{{matcher}}}, rules: {{snippets: {{mode: audit}}}}}}]"));
        scene.store_namespace("{name: blog, labels: {tier: old}}");
        assert_eq!(
            scene.create(SNIPPET).summary(),
            if applies { "snippets:audit" } else { "snippets:deny" },
            "{matcher}"
        );
    }
}

#[test]
fn a_later_override_wins_until_it_expires() {
    let mut scene = Scene::new(
        "overrides:
- {match: {namespaces: [blog]}, rules: {snippets: {mode: warn}}}
- {match: {users: [dev]}, rules: {snippets: {mode: audit}}, reason: moving, expires: 2030-01-02}",
    );
    let finding = |scene: &Scene| {
        let decision = scene.create(SNIPPET);
        (decision.summary(), decision.findings[0].changed_by.as_deref().unwrap().to_owned())
    };
    assert_eq!(finding(&scene), ("snippets:audit".into(), "overrides[1]: moving".into()));
    scene.now = "2030-01-02T00:00:00Z".parse().unwrap();
    assert_eq!(finding(&scene), ("snippets:warn".into(), "overrides[0]".into()));
}

#[test]
fn options_replace_key_by_key_and_house_rules_can_be_overridden() {
    let scene = Scene::new(
        "rules: {backend-ports: {allow: [443], deny: [22]}}
schemas: [{name: team, schema: {properties: {metadata: {required: [labels]}}}}]
overrides: [{match: {namespaces: [blog]}, rules: {backend-ports: {allow: [22, 80]}, schema/team: {mode: warn}}}]",
    );
    assert_eq!(scene.create("").summary(), "schema/team:warn");
    assert_eq!(
        scene.create(&format!("{PATH}.backend.service.port.number: 22")).summary(),
        "backend-ports:deny schema/team:warn"
    );
}

#[test]
fn only_new_findings_deny() {
    let scene = Scene::new("rules: {allowed-hosts: {unlisted: deny}}\nhosts: [{names: ['*.example.com']}]");
    let bad_path = format!("{PATH}.path: /a;b");
    let unlisted = "spec.tls: null\nspec.rules[0].host: example.org";
    for (old, change, expected) in [
        (SNIPPET, "metadata.labels[a]: b", "snippets:warn"),
        (SNIPPET, "metadata.finalizers: []", "snippets:warn"),
        (SNIPPET, "spec.rules[0].http.paths[1].path: /more", "snippets:warn"),
        (SNIPPET, "metadata.annotations[nginx.ingress.kubernetes.io/server-snippet]: b", "snippets:deny"),
        (SNIPPET, "metadata.annotations[nginx.ingress.kubernetes.io/stream-snippet]: a", "snippets:deny snippets:warn"),
        (SNIPPET, "spec.ingressClassName: public", "snippets:deny"),
        (
            SNIPPET,
            "spec.ingressClassName: null\nmetadata.annotations[kubernetes.io/ingress.class]: nginx",
            "snippets:warn",
        ),
        (SNIPPET, "spec.rules[1].host: new.example.com", "snippets:deny"),
        (SNIPPET, "metadata.annotations[nginx.ingress.kubernetes.io/server-alias]: new.example.com", "snippets:deny"),
        (&bad_path, "spec.rules[0].http.paths[1].path: /a;b\nspec.rules[0].http.paths[0].path: /", "safe-path:warn"),
        (&bad_path, "spec.rules[0].http.paths[1].pathType: Exact", "safe-path:deny safe-path:warn"),
        (unlisted, "metadata.labels[a]: b", "allowed-hosts:warn"),
        (unlisted, "spec.rules[0].http.paths[1].path: /more", "allowed-hosts:deny"),
    ] {
        assert_eq!(scene.update(old, change).summary(), expected, "{old}\nthen {change}");
    }
}

#[test]
fn a_new_offence_is_found_behind_more_old_ones_than_are_kept() {
    let snippets =
        |count| (0..count).map(|n| format!("metadata.annotations[nginx.org/n{n}-snippets]: a\n")).collect::<String>();
    let decision = Scene::new("").update(&snippets(300), SNIPPET);
    assert_eq!((decision.allowed(), decision.findings.len(), decision.omitted()), (false, 101, 200));
    assert!(Scene::new("").update(&snippets(300), "metadata.labels[a]: b").allowed());
}

#[test]
fn a_house_rule_about_the_whole_object_does_not_block_a_relabel() {
    let scene = Scene::new("schemas: [{name: tls, schema: {not: {properties: {spec: {required: [tls]}}}}}]");
    assert_eq!(scene.create("").summary(), "schema/tls:deny");
    assert_eq!(scene.update("", "metadata.labels[a]: b").summary(), "schema/tls:warn");
}

#[test]
fn the_solver_is_known_by_user_and_shape_and_spared_only_conventions() {
    let solver = format!(
        "spec.tls: null\n{PATH}.path: /.well-known/acme-challenge/a_B-1\n\
         metadata.ownerReferences: [{{apiVersion: acme.cert-manager.io/v1, kind: Challenge, name: c, uid: '1'}}]"
    );
    let mut scene = Scene::new(
        "preset: strict
schemas:
- {name: spared, schema: {required: [x]}}
- {name: all, mode: audit, includeAcmeSolver: true, schema: {required: [x]}}",
    );
    let ordinary = "require-tls:deny schema/spared:deny schema/all:audit";
    assert_eq!(scene.create(&solver).summary(), ordinary);
    scene.user = "system:serviceaccount:cert-manager:cert-manager";
    assert_eq!(scene.create(&solver).summary(), "schema/all:audit");
    assert_eq!(scene.create(&format!("{solver}\n{SNIPPET}")).summary(), "snippets:deny schema/all:audit");
    for change in ["spec.rules[0].http.paths[1].path: /", "metadata.ownerReferences: null", &format!("{PATH}.path: /")]
    {
        assert_eq!(scene.create(&format!("{solver}\n{change}")).summary(), ordinary, "{change}");
    }
}

#[test]
fn a_house_rule_about_all_the_labels_does_not_block_a_relabel() {
    for labels in ["{anyOf: [{required: [team]}, {required: [owner]}]}", "{propertyNames: {minLength: 2}}"] {
        let scene = Scene::new(&format!(
            "schemas: [{{name: a, schema: {{properties: {{metadata: {{properties: {{labels: {labels}}}}}}}}}}}]"
        ));
        assert_eq!(scene.update("metadata.labels[a]: b", "metadata.labels[tier]: web").summary(), "schema/a:warn");
    }
}

#[test]
fn a_huge_object_shows_its_first_schema_error_and_cannot_hide_a_second() {
    let scene =
        Scene::new("schemas: [{name: a, schema: {properties: {spec: {properties: {tls: {items: {required: [x]}}}}}}}]");
    let huge = format!("spec.tls: [{}]", "{},".repeat(40_000));
    assert_eq!(scene.update(&huge, "metadata.labels[a]: b").summary(), "schema/a:warn");
    assert_eq!(scene.update(&huge, "spec.tls[40000]: {}").summary(), "schema/a:deny");
}
