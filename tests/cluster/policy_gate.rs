//! A policy that would not load is refused when it is written.

use serde_json::json;

use crate::harness::release::Version;
use crate::harness::wait;
use crate::support::{self, Ingress, SNIPPET};

const POLICY: &str = "/api/v1/namespaces/guard/configmaps/ingress-guard-policy";

#[test]
fn a_policy_that_does_not_load_is_refused_and_can_be_repaired_while_the_webhook_is_down() {
    let mut release = support::install(json!({"replicaCount": 1, "reservationTtl": "1m"}));
    let cluster = &release.cluster;
    let write = |text: &str| cluster.api.patch(POLICY, &json!({"data": {"policy.yaml": text}}));
    let stored = || cluster.api.get(POLICY).ok()["data"].take();
    let (before, bad) = (stored(), Ingress::new("shop/web", &["shop.example.com"]).annotated(SNIPPET, "x"));

    // The chart's schema cannot see this fault, so a new image is no excuse for it.
    let tenants_choice = json!({"overrides": [{"match": {"names": ["hotfix"]}, "maxMode": "warn"}]});
    for tag in ["", "next"] {
        let values = json!({"replicaCount": 1, "policy": tenants_choice, "image": {"tag": tag}});
        let failed = release.helm("upgrade", &Version::current(), &[], &values);
        assert!(failed.code == Some(1) && failed.stderr.contains("policy.yaml:3:5: overrides[0].match"), "{failed:?}");
    }
    for (text, cause) in [
        ("rules:\n  snipets: {mode: warn}", "policy.yaml:2:3"),
        ("rules: [", "policy.yaml:"),
        ("schemas: [{name: a, file: a.json}]", "a.json: the ConfigMap has no such key"),
    ] {
        let reply = write(text);
        assert!(reply.code == 403 && reply.text.contains(cause), "{reply:?}");
    }
    assert_eq!(stored(), before);
    cluster.create(&bad).assert_denied("snippets", SNIPPET);

    let reply = write("schemas: [{name: a, file: /etc/hostname}]");
    assert!(reply.is_ok() && reply.warnings[0].contains("outside its ConfigMap"), "{reply:?}");
    let newer =
        json!({"metadata": {"annotations": {"ingress-guard/image": "new"}}, "data": {"policy.yaml": "newKey: 1"}});
    for reply in [cluster.api.patch(POLICY, &newer), write("newKey: 2")] {
        assert!(reply.is_ok() && reply.warnings[0].contains("newKey"), "{reply:?}");
    }

    release.replicas[0].process.kill();
    let on_call = json!({"overrides": [{"match": {"groups": ["system:masters"]}, "maxMode": "warn"}]});
    let values =
        json!({"replicaCount": 1, "policy": on_call, "webhook": {"timeoutSeconds": 3}, "reservationTtl": "59s"});
    let notes = release.helm("upgrade", &Version::current(), &["--force-conflicts"], &values).ok();
    assert!(notes.contains("WARNING: webhook.timeoutSeconds is 3") && notes.contains("WARNING: reservationTtl is 59s"));
    release.replicas = vec![release.start_replica()];
    wait::within(wait::PATIENCE, "the repaired policy", || release.cluster.dry_run(&bad).success());
    release.cluster.create(&bad).assert_warned("snippets");
    assert!(release.audit().iter().any(|record| record["maxMode"] == "warn" && record["name"] == "web"));
    assert!(!release.upgrade_to(&Version::current(), &json!({"reservationTtl": "1m"})).contains("WARNING"));
}
