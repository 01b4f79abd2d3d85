//! `doctor` on a sound install, and with each of its items broken in turn.

use serde_json::{Value, json};

use crate::harness::cluster::Cluster;
use crate::harness::release::{NAME, NAMESPACE, VALIDATING};
use crate::harness::wait;
use crate::objects::Object;
use crate::support::{self, guard};

const RBAC: &str = "/apis/rbac.authorization.k8s.io/v1";

/// The exit code, and each item that does not hold, with its status and notes.
fn examine(cluster: &Cluster, flags: &str) -> (i32, Vec<String>) {
    let run = guard(cluster, &format!("doctor --format json{flags}"), "");
    let report: Value = run.stdout.parse().unwrap_or_else(|_| panic!("{run:?}"));
    let faults = report["items"].as_array().unwrap().iter().filter(|item| item["status"] != "holds");
    let shown = |item: &Value| format!("{}: {} {}", item["id"], item["status"], item["notes"]).replace('"', "");
    (run.code.unwrap(), faults.map(shown).collect())
}

#[track_caller]
fn expect(cluster: &Cluster, flags: &str, code: i32, start: &str, words: &str) {
    wait::within(wait::PATIENCE, start, || match examine(cluster, flags) {
        (found, faults) if found == code && faults.iter().any(|one| one.starts_with(start) && one.contains(words)) => {
            Ok(())
        }
        other => Err(format!("{other:?}")),
    });
}

#[track_caller]
fn expect_soundness(cluster: &Cluster, flags: &str) {
    wait::within(wait::PATIENCE, "every item to hold", || match examine(cluster, flags) {
        (0, faults) if faults.is_empty() => Ok(()),
        other => Err(format!("{other:?}")),
    });
}

/// Sets one field of a stored object while `check` runs.
fn with_field(cluster: &Cluster, path: &str, pointer: &str, value: Value, check: impl FnOnce()) {
    let set = |value: Value| {
        let mut object = cluster.api.get(path).ok();
        let before = std::mem::replace(object.pointer_mut(pointer).unwrap(), value);
        cluster.api.patch(path, &object).ok();
        before
    };
    let before = set(value);
    check();
    set(before);
    expect_soundness(cluster, "");
}

#[test]
fn it_passes_a_sound_install_and_names_each_item_that_is_broken() {
    let from = json!([{"ipBlock": {"cidr": "192.0.2.0/24"}}]);
    let release = support::install(json!({"networkPolicy": {"enabled": true, "webhookFrom": from}}));
    let cluster = &release.cluster;
    // No controller manager runs here.
    let status = format!("/apis/apps/v1/namespaces/{NAMESPACE}/deployments/{NAME}/status");
    cluster.api.patch(&status, &json!({"status": {"replicas": 2, "readyReplicas": 2}})).ok();
    expect_soundness(cluster, "");
    assert!(guard(cluster, "doctor", "").ok().starts_with("registered: holds\n  Ingresses are sent."));

    let policy = format!("/api/v1/namespaces/{NAMESPACE}/configmaps/{NAME}-policy");
    let role = format!("{RBAC}/clusterroles/{NAME}");
    let network = format!("/apis/networking.k8s.io/v1/namespaces/{NAMESPACE}/networkpolicies/{NAME}");
    for (path, pointer, value, code, start, words) in [
        (VALIDATING, "/webhooks/0/failurePolicy", json!("Ignore"), 1, "fails-closed: open", "failurePolicy"),
        (VALIDATING, "/webhooks/0/matchConditions/0/name", json!("mine"), 1, "registered: open", "mine"),
        (VALIDATING, "/webhooks/0/clientConfig/service/port", json!(1), 1, "answers: open", "Writes fail"),
        (&policy, "/data/policy.yaml", json!("kinds: [ingress, traefik]"), 1, "registered: open", "IngressRoutes"),
        (&policy, "/data/policy.yaml", json!("maxMode: warn"), 1, "enforces: open", "maxMode: warn"),
        (
            &policy,
            "/data/policy.yaml",
            json!("overrides: [{match: {}, maxMode: warn}]"),
            1,
            "enforces: open",
            "overrides[0]",
        ),
        (VALIDATING, "/webhooks/0/matchConditions/0/expression", json!("false"), 1, "answers: open", "was admitted"),
        (&status, "/status/readyReplicas", json!(1), 0, "replicas: advice", "1 of 2"),
        (&role, "/rules/0/verbs", json!(["get", "watch"]), 1, "may-list: open", "may not list ingresses"),
        (&network, "/spec/ingress", json!([{}]), 0, "callers: advice", "Any pod"),
    ] {
        with_field(cluster, path, pointer, value, || expect(cluster, "", code, start, words));
    }

    let odd = Object::route("Ingress", "shop/odd", "odd.example.com", "/").with("spec/ingressClassName", "odd");
    cluster.store(&odd).ok();
    expect(cluster, "", 0, "classes: advice", "class odd is only guessed");
    cluster.remove(&odd);

    a_kind_that_is_not_judged_is_open_to_whoever_may_write_it(cluster);

    cluster.api.delete(VALIDATING).ok();
    expect(cluster, "", 1, "registered: open", "not installed");
}

fn a_kind_that_is_not_judged_is_open_to_whoever_may_write_it(cluster: &Cluster) {
    let schema = json!({"openAPIV3Schema": {"type": "object"}});
    let crd = json!({
        "metadata": {"name": "httpproxies.projectcontour.io"},
        "spec": {
            "group": "projectcontour.io", "scope": "Namespaced", "names": {"kind": "HTTPProxy", "plural": "httpproxies"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    });
    cluster.api.post("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", &crd).ok();
    wait::until("the CRD", || guard(cluster, "doctor", "").stdout.contains("Neither edit nor admin may write them"));
    expect_soundness(cluster, "");

    let rules = json!([{"apiGroups": ["projectcontour.io"], "resources": ["*"], "verbs": ["create"]}]);
    let labels = json!({"rbac.authorization.k8s.io/aggregate-to-edit": "true"});
    let role = json!({"metadata": {"name": "contour", "labels": labels}, "rules": rules});
    cluster.api.post(&format!("{RBAC}/clusterroles"), &role).ok();
    expect(cluster, "", 1, "unjudged-kinds: open", "the role edit and the role admin");

    expect(cluster, " --as dev", 2, "unjudged-kinds: unknown", "--as-group");
    let bind = |role: &str| {
        cluster.kubectl(&["-n", "shop", "create", "rolebinding", role, "--clusterrole", role, "--user=dev"], "").ok()
    };
    bind("system:aggregate-to-edit");
    expect_soundness(cluster, " --as dev");
    bind("contour");
    expect(cluster, " --as dev", 1, "unjudged-kinds: open", "dev in shop");
}
