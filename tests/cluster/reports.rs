//! The chart's CronJob keeps a Report in each namespace, which its viewers can read.

use std::path::Path;
use std::thread;

use serde_json::{Value, json};

use crate::harness::cluster::Cluster;
use crate::harness::pod::Pod;
use crate::harness::process::{Finished, run};
use crate::harness::release::Release;
use crate::harness::{BINARY, wait};
use crate::support::{self, Ingress, SNIPPET, guard};

const TEAMS: usize = 1000;

fn report_of(namespace: &str) -> String {
    format!("/apis/openreports.io/v1alpha1/namespaces/{namespace}/reports/ingress-guard")
}

/// With its own arguments, volume and account.
fn run_the_job(cluster: &Cluster) -> Finished {
    let mut job = cluster.api.get("/apis/batch/v1/namespaces/guard/cronjobs/ingress-guard-reports").ok();
    let pod = Pod::of(cluster, job["spec"]["jobTemplate"]["spec"]["template"]["spec"].take());
    run(&mut pod.command(Path::new(BINARY), cluster, cluster.address), "")
}

#[track_caller]
fn assert_publishes(cluster: &Cluster, sentence: &str) {
    let job = run_the_job(cluster);
    assert!(job.code == Some(0) && job.stderr.ends_with(&format!("Reports: {sentence}.\n")), "{}", job.stderr);
}

fn store_findings(cluster: &Cluster) {
    let with_snippet = |id: &str| Ingress::new(id, &[id.replace('/', ".") + ".test"]).annotated(SNIPPET, "deny all;");
    thread::scope(|scope| {
        for first in 0..4 {
            scope.spawn(move || {
                for team in (first..TEAMS).step_by(4).map(|number| format!("team-{number}")) {
                    cluster.create_namespaces(&[&team]);
                    cluster.create(&with_snippet(&format!("{team}/web"))).ok();
                }
            });
        }
    });
    cluster.create(&Ingress::new("blog/squatter", &["team-0.web.test"])).ok();
    // Together, their findings are several times what an object may hold.
    for number in 0..100 {
        let flood = with_snippet(&format!("shop/{}-{number}", "n".repeat(50)));
        let keys = (0..110).map(|key| format!("nginx.ingress.kubernetes.io/x{key}-snippet"));
        cluster.create(&keys.fold(flood, |flood, key| flood.annotated(&key, "x"))).ok();
    }
}

/// As the controller manager does for aggregated roles.
fn aggregate_into_view(cluster: &Cluster) {
    let roles = "/apis/rbac.authorization.k8s.io/v1/clusterroles";
    let parts =
        cluster.api.get(&format!("{roles}?labelSelector=rbac.authorization.k8s.io/aggregate-to-view=true")).ok();
    let rules: Value =
        parts["items"].as_array().unwrap().iter().flat_map(|part| part["rules"].as_array().cloned().unwrap()).collect();
    cluster.api.patch(&format!("{roles}/view"), &json!({"rules": rules})).ok();
}

#[test]
fn each_tenant_reads_its_own_report_and_only_what_changed_is_written() {
    let cluster = support::cluster();
    store_findings(&cluster);
    let release = Release::install(cluster, &json!({"replicaCount": 1, "reports": {"enabled": true}}));
    let cluster = &release.cluster;
    assert!(guard(cluster, "scan -n blog --publish", "").stderr.contains("--publish needs --live-policy"));
    let job = guard(cluster, "scan -n blog --live-policy --publish", "");
    assert!(job.code == Some(2) && job.stderr.contains("install the CRD"), "{}", job.stderr);
    let unasked = guard(cluster, "scan -n blog", "").stdout;
    assert!(unasked.lines().next().unwrap().contains("the baseline preset, and NOT the cluster's"));
    cluster.install_more_crds(&["reports"]);

    assert_publishes(cluster, "1002 written, 0 unchanged, 0 removed");
    let flooded = cluster.api.get(&report_of("shop"));
    assert!(flooded.text.len() < 256 * 1024 && flooded.text.contains("This report leaves out"));
    assert!(flooded.ok()["summary"]["fail"].as_u64() >= Some(10_000));

    let untouched = cluster.api.get(&report_of("team-3")).ok();
    cluster.delete(&Ingress::new("team-1/web", &[""]));
    cluster.api.patch(&report_of("team-2"), &json!({"results": []})).ok();
    assert_publishes(cluster, "1 written, 1000 unchanged, 1 removed");
    assert_eq!(
        (cluster.api.get(&report_of("team-1")).code, cluster.api.get(&report_of("team-3")).ok()),
        (404, untouched)
    );

    aggregate_into_view(cluster);
    cluster.kubectl(&["create", "rolebinding", "dev", "--namespace=blog", "--clusterrole=view", "--user=dev"], "").ok();
    let read = |namespace: &str, user: &str| {
        cluster
            .kubectl(&["get", "reports.openreports.io", "ingress-guard", "-oyaml", "-n", namespace, "--as", user], "")
    };
    wait::until("the binding", || read("blog", "dev").code == Some(0));
    assert!(read("blog", "dev").ok().contains("policy: host-ownership"));
    assert!(read("team-0", "dev").stderr.contains("Forbidden"));
    assert!(read("blog", "system:serviceaccount:guard:ingress-guard").stderr.contains("Forbidden"));

    let printed: Value = guard(cluster, "scan -n blog --live-policy --format openreports", "").stdout.parse().unwrap();
    assert_eq!(printed["items"][0]["results"], cluster.api.get(&report_of("blog")).ok()["results"]);
}
