//! `ingress-guard scan`, against a cluster that has no webhook yet.

use std::process::Command;
use std::thread;

use serde_json::{Value, json};

use crate::harness::BINARY;
use crate::harness::cluster::Cluster;
use crate::harness::process::{Finished, free_address, run};
use crate::harness::wait;
use crate::support::{self, Ingress, SNIPPET};

/// More than one page.
const BULK: usize = 520;

#[test]
fn scan_judges_what_is_stored() {
    let cluster = support::cluster();
    cluster.create_namespaces(&["bulk", "legacy"]);
    cluster.api.patch("/api/v1/namespaces/legacy", &json!({"metadata": {"labels": {"tier": "legacy"}}})).ok();
    // The older of two Ingresses holds the host, and in one second the name decides, so both favour blog.
    for ingress in [
        Ingress::new("blog/web", &["both.example.com"]),
        Ingress::new("shop/web", &["both.example.com"]),
        Ingress::new("legacy/web", &["legacy.example.com"]).annotated(SNIPPET, "deny all;"),
    ] {
        cluster.create(&ingress).ok();
    }
    thread::scope(|scope| {
        for first in 0..4 {
            let cluster = &cluster;
            scope.spawn(move || {
                for number in (first..BULK).step_by(4) {
                    cluster.create(&Ingress::new(&format!("bulk/web-{number}"), &[format!("{number}.invalid")])).ok();
                }
            });
        }
    });
    write_kubeconfig(&cluster);

    every_namespace_is_read_in_pages(&cluster);
    the_namespace_comes_from_the_flag_or_the_context(&cluster);
    a_candidate_policy_changes_the_verdicts(&cluster);
    what_the_policy_no_longer_needs_is_reported(&cluster);
    what_cannot_be_read_exits_2(&cluster);
}

/// Its current context may only list, `tenant` only in `legacy`, and `stranger` not at all. Nothing listens at `down`.
pub fn write_kubeconfig(cluster: &Cluster) {
    for command in [
        "create serviceaccount reader --namespace=default",
        "create serviceaccount stranger --namespace=default",
        "create serviceaccount tenant --namespace=default",
        "create clusterrole reader --verb=list --resource=ingresses.networking.k8s.io,namespaces",
        "create rolebinding tenant --namespace=legacy --clusterrole=reader --serviceaccount=default:tenant",
        "create clusterrolebinding reader --clusterrole=reader --serviceaccount=default:reader",
    ] {
        cluster.kubectl(&command.split(' ').collect::<Vec<_>>(), "").ok();
    }
    let can_list = ["auth", "can-i", "list", "namespaces", "--as=system:serviceaccount:default:reader"];
    wait::until("the role", || cluster.kubectl(&can_list, "").code == Some(0));

    let mut config = cluster.kubeconfig(cluster.address, &cluster.token("default", "reader"));
    let mut add = |list: &str, item: Value| config[list].as_array_mut().unwrap().push(item);
    add("users", json!({"name": "stranger", "user": {"token": cluster.token("default", "stranger")}}));
    add("users", json!({"name": "tenant", "user": {"token": cluster.token("default", "tenant")}}));
    add("contexts", json!({"name": "tenant", "context": {"cluster": "test", "user": "tenant"}}));
    add("clusters", json!({"name": "down", "cluster": {"server": format!("http://{}", free_address())}}));
    add("contexts", json!({"name": "legacy", "context": {"cluster": "test", "user": "test", "namespace": "legacy"}}));
    add("contexts", json!({"name": "stranger", "context": {"cluster": "test", "user": "stranger"}}));
    add("contexts", json!({"name": "down", "context": {"cluster": "down", "user": "test"}}));
    cluster.write("scan.kubeconfig", &config.to_string());
}

pub fn scan(cluster: &Cluster, args: &str) -> Finished {
    let mut command = Command::new(BINARY);
    command.env_clear().env("KUBECONFIG", cluster.path("scan.kubeconfig")).current_dir(cluster.path(""));
    run(command.arg("scan").args(args.split_whitespace()), "")
}

#[track_caller]
pub fn report(cluster: &Cluster, args: &str, code: i32) -> Value {
    let finished = scan(cluster, &format!("{args} --format=json"));
    assert_eq!(finished.code, Some(code), "{args}: {}{:.2000}", finished.stderr, finished.stdout);
    finished.stdout.parse().unwrap()
}

/// `namespace/name rule mode` for each finding, sorted.
pub fn findings(report: &Value) -> Vec<String> {
    let mut found = Vec::new();
    for result in report["results"].as_array().unwrap() {
        for finding in result["findings"].as_array().unwrap() {
            let parts = [&result["namespace"], &result["name"], &finding["rule"], &finding["mode"]];
            let [namespace, name, rule, mode] = parts.map(|part| part.as_str().unwrap());
            found.push(format!("{namespace}/{name} {rule} {mode}"));
        }
    }
    found.sort();
    found
}

fn count(report: &Value) -> usize {
    report["results"].as_array().unwrap().len()
}

fn every_namespace_is_read_in_pages(cluster: &Cluster) {
    let all = report(cluster, "-A", 1);
    assert_eq!(count(&all), BULK + 3);
    assert_eq!(findings(&all), ["legacy/web snippets deny", "shop/web host-ownership deny"]);
    assert_eq!(all["conflicts"], json!([{"host": "both.example.com", "namespaces": ["blog", "shop"]}]));

    let mut log = cluster.audit();
    wait::until("a request for a second page", || {
        let is_reader = |event: &&Value| event["user"]["username"] == "system:serviceaccount:default:reader";
        log.fresh().iter().filter(is_reader).any(|event| event["requestURI"].as_str().unwrap().contains("continue="))
    });

    let text = scan(cluster, "-A");
    let note = "note: you may not list Services, so backends were not checked\n";
    assert_eq!((text.code, text.stderr.as_str()), (Some(1), note), "no progress bar off a terminal");
    let rows: Vec<_> = text.stdout.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    for row in ["snippets legacy deny 1", "host-ownership shop deny 1", "both.example.com blog, shop"] {
        assert!(rows.iter().any(|found| found == row), "no {row:?} in {}", text.stdout);
    }
}

fn the_namespace_comes_from_the_flag_or_the_context(cluster: &Cluster) {
    assert_eq!(count(&report(cluster, "", 0)), 0);
    assert_eq!(count(&report(cluster, "-n bulk", 0)), BULK);
    assert_eq!(findings(&report(cluster, "--context=legacy", 1)), ["legacy/web snippets deny"]);
    // The host's holder is in a namespace that is not judged.
    assert_eq!(findings(&report(cluster, "--context=legacy -n shop", 1)), ["shop/web host-ownership deny"]);

    let partial = report(cluster, "--context=tenant -n legacy", 1);
    assert_eq!(findings(&partial), ["legacy/web snippets deny"]);
    assert!(partial["notes"].to_string().contains("hosts that others hold were not checked"), "{partial}");
}

fn a_candidate_policy_changes_the_verdicts(cluster: &Cluster) {
    let policy = json!({
        "hosts": [{"names": ["both.example.com"], "namespaces": ["shop", "blog"], "shared": true}],
        "overrides": [
            {"match": {"namespaceSelector": {"matchLabels": {"tier": "legacy"}}}, "rules": {"snippets": {"mode": "warn"}}},
            {"match": {"namespaces": ["blog"]}, "rules": {"require-tls": {"mode": "deny"}}},
        ],
    });
    cluster.write("candidate.yaml", &policy.to_string());
    assert_eq!(findings(&report(cluster, "--policy=candidate.yaml -n legacy", 0)), ["legacy/web snippets warn"]);
    report(cluster, "--policy=candidate.yaml -n legacy --fail-on=warn", 1);
    assert_eq!(findings(&report(cluster, "--policy=candidate.yaml -n blog", 1)), ["blog/web require-tls deny"]);
}

fn what_the_policy_no_longer_needs_is_reported(cluster: &Cluster) {
    let (gone, stored) =
        ("0".repeat(32), report(cluster, "-n legacy", 1)["results"][0]["findings"][0]["fingerprint"].take());
    let policy = json!({
        "hosts": [{"names": ["a.test"], "namespaces": ["shop", "left"]}, {"names": ["b.test"], "namespaces": ["shop", "pr-*"]}],
        "overrides": [
            {"match": {"namespaces": ["legacy"]}, "accept": [stored, gone]},
            {"match": {"namespaces": ["shop"]}, "rules": {"snippets": {"mode": "warn"}}},
            // It came first, but may not in a restore.
            {"match": {"namespaces": ["blog"]}, "rules": {"host-ownership": {"mode": "warn"}}},
            {"match": {"namespaces": ["bulk"]}, "rules": {"catch-all": {"mode": "deny"}}},
        ],
    });
    cluster.write("values.yaml", &json!({"replicaCount": 3, "policy": policy}).to_string());
    let all = report(cluster, "-A --values=values.yaml", 1);
    assert_eq!(all["policy"]["origin"], "values.yaml");
    assert_eq!(all["overrides"]["needless"], json!([format!("{gone} in overrides[0]"), "overrides[1]"]));
    assert_eq!(all["staleHosts"], json!([{"index": 0, "name": "a.test", "gone": ["left"]}]));
}

fn what_cannot_be_read_exits_2(cluster: &Cluster) {
    cluster.write("typo.yaml", "rules:\n  snipets: {mode: warn}\n");
    for (args, cause) in [
        ("-A --policy=typo.yaml", "typo.yaml:2"),
        ("-A --context=missing", "missing"),
        ("-A --context=stranger", "forbidden"),
        ("-A --context=tenant", "forbidden"),
        ("-A --context=down", "refused"),
    ] {
        let finished = scan(cluster, args);
        assert!(finished.code == Some(2) && finished.stderr.contains(cause), "{args}: {finished:?}");
    }
}
