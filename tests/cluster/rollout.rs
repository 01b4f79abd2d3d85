//! Switching rules on in a cluster that is in use.

use serde_json::json;

use crate::harness::link::{Fault, Traffic};
use crate::harness::release::{NAMESPACE, Release};
use crate::harness::wait::{self, PATIENCE};
use crate::support::{self, Ingress, SNIPPET};

#[test]
fn a_tightened_rule_denies_only_new_findings_and_a_bad_policy_changes_nothing() {
    let release = support::install(json!({"policy": {"rules": {"snippets": {"mode": "warn"}}}}));
    let cluster = &release.cluster;
    let mut old = Ingress::new("shop/old", &["old.example.com"]).annotated(SNIPPET, "deny all;");
    old.0["metadata"]["finalizers"] = json!(["example.com/cleanup"]);
    cluster.create(&old).assert_warned("snippets");

    release.upgrade(&json!({}));
    let copy = Ingress::new("shop/copy", &["copy.example.com"]).annotated(SNIPPET, "deny all;");
    release.on_each_replica(PATIENCE, "the tightened rule", || cluster.dry_run(&copy).denial("snippets"));

    cluster.update(&old.clone().labelled("team", "web")).assert_warned("snippets");
    let second = "nginx.ingress.kubernetes.io/server-snippet";
    cluster.update(&old.clone().annotated(second, "deny all;")).assert_denied("snippets", second);
    cluster.update(&old.clone().annotated(SNIPPET, "allow all;")).assert_denied("snippets", SNIPPET);

    cluster.delete(&old);
    assert!(cluster.api.get(&old.path()).ok()["metadata"]["deletionTimestamp"].is_string());
    cluster.update(&old.clone().annotated(second, "deny all;")).assert_denied("snippets", second);
    cluster.api.patch(&old.path(), &json!({"metadata": {"finalizers": null}})).ok();
    assert_eq!(cluster.api.get(&old.path()).code, 404);

    // Helm would refuse this policy, so it is edited in place.
    edit_policy(&release, "maxMode: warn\nrules:\n  snipets: {mode: ignore}\n");
    release.wait_for_metric("policy_last_reload_successful", 0.0);
    for (index, replica) in release.replicas.iter().enumerate() {
        assert!(replica.metric("policy_reload_failures_total", &[]) > 0.0);
        wait::until("a log line", || replica.process.stderr().contains("snipets"));
        assert_eq!(replica.probe("readinessProbe"), 200);
        release.route_to(index);
        cluster.create(&copy).assert_denied("snippets", SNIPPET);
    }

    edit_policy(&release, "maxMode: warn\n");
    release.wait_for_metric("policy_last_reload_successful", 1.0);
    release.on_each_replica(PATIENCE, "the mended policy", || cluster.dry_run(&copy).success());
    cluster.create(&copy).assert_warned("snippets");
}

fn edit_policy(release: &Release, text: &str) {
    let path = format!("/api/v1/namespaces/{NAMESPACE}/configmaps/ingress-guard-policy");
    // As in an upgrade, since the webhook would otherwise refuse a rule that it does not know.
    let metadata = json!({"annotations": {"ingress-guard/image": "next"}});
    release.cluster.api.patch(&path, &json!({"metadata": metadata, "data": {"policy.yaml": text}})).ok();
    release.sync_volumes();
}

#[test]
fn an_override_follows_namespace_labels_even_of_a_namespace_in_the_same_apply() {
    let release = support::install(json!({"policy": {"overrides": [{
        "match": {"namespaceSelector": {"matchLabels": {"tier": "legacy"}}},
        "rules": {"snippets": {"mode": "audit"}},
        "reason": "not migrated yet",
    }]}}));
    let cluster = &release.cluster;
    let snippet = |namespace: &str| {
        Ingress::new(&format!("{namespace}/web"), &[format!("{namespace}.example.com")]).annotated(SNIPPET, "deny all;")
    };
    let label =
        |tier| cluster.api.patch("/api/v1/namespaces/shop", &json!({"metadata": {"labels": {"tier": tier}}})).ok();

    cluster.create(&snippet("shop")).assert_denied("snippets", SNIPPET);
    label(Some("legacy"));
    release.on_each_replica(PATIENCE, "the override", || cluster.dry_run(&snippet("shop")).success());
    cluster.create(&snippet("blog")).assert_denied("snippets", SNIPPET);
    label(None);
    release.on_each_replica(PATIENCE, "the override to end", || cluster.dry_run(&snippet("shop")).denial("snippets"));

    // With the watch held, a replica can know the new Namespace only by asking for it.
    release.replicas.iter().for_each(|replica| replica.link.impair(Traffic::NamespaceWatch, Fault::Hold));
    let apply = |name: &str, tier: &str| {
        let namespace =
            json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": {"tier": tier}}});
        cluster.apply(&json!({"apiVersion": "v1", "kind": "List", "items": [namespace, snippet(name).0]}), &[])
    };
    apply("attic", "legacy").ok();
    let refusal = apply("modern", "current");
    assert!(refusal.code == Some(1) && refusal.stderr.contains("[snippets]"), "{refusal:?}");

    let record = release.audit().into_iter().find(|record| snippet("attic").is_judged_in(record)).unwrap();
    let finding = &record["findings"][0];
    assert!(finding["rule"] == "snippets" && finding["mode"] == "audit" && !finding["override"].is_null(), "{record}");
}
