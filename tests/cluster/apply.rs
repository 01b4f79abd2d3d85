//! `kubectl apply`, from `helm install` to both audit logs, on the newest and the oldest Kubernetes.

use serde_json::{Value, json};

use crate::harness::cluster::Cluster;
use crate::harness::release::{MUTATING, NAME, NAMESPACE, Release, VALIDATING};
use crate::harness::tools::Kubernetes;
use crate::harness::wait::{self, PATIENCE};
use crate::support::{Ingress, SNIPPET};

#[test]
fn networking_v1_on_1_34() {
    lifecycle(Kubernetes::Current, |name| {
        let mut ingress = Ingress::new(&format!("shop/{name}"), &[format!("{name}.example.com")]);
        // Without the default, the API server would refuse it.
        ingress.0["spec"]["rules"][0]["http"]["paths"][0].as_object_mut().unwrap().remove("pathType");
        ingress
    });
}

#[test]
fn extensions_v1beta1_on_1_21() {
    lifecycle(Kubernetes::Old, extensions);
}

fn extensions(name: &str) -> Ingress {
    let path = json!({"path": "/", "pathType": "Prefix", "backend": {"serviceName": "web", "servicePort": 80}});
    Ingress(json!({
        "apiVersion": "extensions/v1beta1", "kind": "Ingress",
        "metadata": {"namespace": "shop", "name": name},
        "spec": {"rules": [{"host": format!("{name}.example.com"), "http": {"paths": [path]}}]},
    }))
}

fn values(team: &str) -> Value {
    json!({"policy": {"defaults": {
        "pathType": "Prefix", "ingressClassName": "nginx", "labels": {"example.com/team": team},
        "tls": {"secretName": "{name}-tls"},
    }}})
}

fn lifecycle(version: Kubernetes, manifest: fn(&str) -> Ingress) {
    let cluster = Cluster::start(version);
    cluster.create_namespaces(&["shop", "blog"]);
    let release = Release::install(cluster, &values("web"));
    let cluster = &release.cluster;

    for (way, flag) in [("client", "--dry-run=none"), ("server", "--server-side"), ("dry", "--dry-run=server")] {
        let dry_run = way == "dry";
        let good = manifest(&format!("good-{way}"));
        let answer: Value = cluster.apply(&good.0, &[flag, "--output=json"]).ok().parse().unwrap();
        assert_defaulted(&answer, &good);
        assert_audited(&release, &good, dry_run, None);
        if dry_run {
            assert_eq!(cluster.api.get(&good.path()).code, 404);
        } else {
            cluster.apply(&good.0, &[flag]).ok();
            assert_defaulted(&cluster.api.get(&good.path()).ok(), &good);
        }

        let bad = manifest(&format!("bad-{way}")).annotated("nginx.ingress.kubernetes.io/proxy-read-timeout", "60s");
        let refusal = cluster.apply(&bad.0, &[flag]);
        assert_eq!(refusal.code, Some(1), "{refusal:?}");
        let field = "metadata.annotations[nginx.ingress.kubernetes.io/proxy-read-timeout]";
        for part in ["(Forbidden)", &format!("shop/bad-{way}"), field, "[annotation-values]", r#""60""#] {
            assert!(refusal.stderr.contains(part), "no {part} in {}", refusal.stderr);
        }
        assert_eq!(cluster.api.get(&bad.path()).code, 404);
        assert_audited(&release, &bad, dry_run, Some("annotation-values"));
    }
    cluster.create(&Ingress::new("blog/web", &["good-client.example.com"])).assert_held_by("shop");

    let status = format!("{}/status", manifest("good-client").path());
    cluster.api.patch(&status, &json!({"status": {"loadBalancer": {"ingress": [{"ip": "192.0.2.1"}]}}})).ok();
    let smuggled = cluster.api.patch(&status, &json!({"metadata": {"annotations": {SNIPPET: "deny all;"}}}));
    smuggled.assert_denied("snippets", SNIPPET);

    release.upgrade(&values("platform"));
    release.on_each_replica(PATIENCE, "the new default", || {
        let answer = cluster.dry_run(&Ingress::new("shop/new", &["new.example.com"])).ok();
        if answer["metadata"]["labels"]["example.com/team"] == "platform" { Ok(()) } else { Err(answer.to_string()) }
    });
    cluster.apply(&manifest("upgraded").0, &[]).ok();
    let snippet = Ingress::new("shop/snippet", &["snippet.example.com"]).annotated(SNIPPET, "deny all;");
    cluster.create(&snippet).assert_denied("snippets", SNIPPET);

    // The pods outlive `helm uninstall` for a moment, and must not bring anything back.
    cluster.helm(&["uninstall", NAME, "--namespace", NAMESPACE], "").ok();
    wait::within(PATIENCE, "writes to pass with no webhook", || cluster.dry_run(&snippet).success());
    release.replicas.iter().for_each(|replica| replica.process.kill());
    wait::within(PATIENCE, "writes to pass with no pods", || cluster.create(&snippet).success());
    assert_eq!([VALIDATING, MUTATING].map(|path| cluster.api.get(path).code), [404, 404]);
    let kinds = "configmaps,secrets,services,deployments,serviceaccounts,roles,rolebindings";
    assert_eq!(cluster.kubectl(&["get", kinds, "--namespace", NAMESPACE, "--output=name"], "").ok(), "");
}

#[track_caller]
fn assert_defaulted(object: &Value, sent: &Ingress) {
    let (spec, name) = (&object["spec"], sent.name());
    assert_eq!(object["metadata"]["labels"], json!({"example.com/team": "web"}));
    assert_eq!(spec["ingressClassName"], "nginx");
    assert_eq!(spec["rules"][0]["http"]["paths"][0]["pathType"], "Prefix");
    assert_eq!(spec["tls"], json!([{"hosts": [format!("{name}.example.com")], "secretName": format!("{name}-tls")}]));
}

fn assert_audited(release: &Release, ingress: &Ingress, dry_run: bool, denied_by: Option<&str>) {
    let ours = release.audit();
    let record = ours.iter().find(|record| ingress.is_judged_in(record)).expect("a validate record");
    assert_eq!(record["allowed"], denied_by.is_none(), "{record}");
    assert_eq!(record["dryRun"], dry_run, "{record}");
    assert_eq!(record["user"], "admin", "{record}");
    assert_eq!(record["operation"], "CREATE", "{record}");
    assert_eq!(record["apiVersion"], ingress.0["apiVersion"], "{record}");
    assert_eq!(record["hosts"], json!([format!("{}.example.com", ingress.name())]), "{record}");
    let denial = record["findings"].as_array().unwrap().iter().find(|finding| finding["mode"] == "deny");
    assert_eq!(denial.map(|finding| finding["rule"].as_str().unwrap()), denied_by, "{record}");
    let mutation = ours.iter().find(|record| record["phase"] == "mutate" && record["name"] == ingress.name());
    assert!(mutation.expect("a mutate record")["patch"].to_string().contains("/spec/ingressClassName"));

    let mut log = release.cluster.audit();
    let annotations = wait::value("the API server's audit event", || {
        let write = |event: &Value| event["objectRef"]["name"] == ingress.name() && event["verb"] != "get";
        Some(log.fresh().into_iter().find(write)?["annotations"].take())
    });
    let verdict = if denied_by.is_some() { "denied" } else { "allowed" };
    assert_eq!(annotations["validate.ingress-guard.internal/verdict"], verdict, "{annotations}");
    if let Some(rule) = denied_by {
        let rules = annotations["validate.ingress-guard.internal/rules"].as_str().unwrap();
        assert!(rules.split(',').any(|id| id == rule), "{annotations}");
    }
}

#[cfg(feature = "shared-tests")]
#[test]
fn the_published_1_6_schema_judges_extensions_v1beta1_through_schema_files() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/schemas/v1.6.0");
    let read = |name| std::fs::read_to_string(format!("{folder}/{name}")).unwrap();
    let cluster = Cluster::start(Kubernetes::Old);
    cluster.create_namespaces(&["shop"]);
    let values = json!({
        "schemaFiles": {"ingress.json": read("ingress.json"), "_definitions.json": read("_definitions.json")},
        "policy": {"schemas": [{"name": "published", "mode": "deny", "file": "ingress.json"}]},
    });
    let release = Release::install(cluster, &values);
    let cluster = &release.cluster;

    cluster.apply(&extensions("web").0, &[]).ok();
    // The schema requires `serviceName`, which the API server has not since backends can be resources.
    let mut bucket = extensions("bucket");
    bucket.0["spec"]["rules"][0]["http"]["paths"][0]["backend"] =
        json!({"resource": {"apiGroup": "example.com", "kind": "Bucket", "name": "assets"}});
    let refusal = cluster.api.post("/apis/extensions/v1beta1/namespaces/shop/ingresses", &bucket.0);
    refusal.assert_denied("schema/published", "serviceName");
    // No v1 backend has `serviceName`, so this passes only because the schema is for extensions/v1beta1 alone.
    cluster.create(&Ingress::new("shop/v1", &["v1.example.com"])).ok();
}
