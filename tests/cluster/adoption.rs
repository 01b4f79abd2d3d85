//! The steps of `docs/rollout.md`, on a cluster that has been in use.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::harness::cluster::Cluster;
use crate::harness::release::Release;
use crate::harness::wait;
use crate::objects::Object;
use crate::support::{self, SNIPPET, guard};

/// 400 real Ingresses, whose example hosts clash, in 40 namespaces.
fn store_corpus(cluster: &Cluster) -> Vec<Object> {
    for number in 0..40 {
        let unit = ["north", "south"][number % 2];
        let metadata = json!({"name": format!("team-{number}"), "labels": {"unit": unit}});
        cluster.api.post("/api/v1/namespaces", &json!({"metadata": metadata})).ok();
    }
    let corpus = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/corpus/real.jsonl")).unwrap();
    let cases = corpus.lines().map(|line| line.parse::<Value>().unwrap());
    let mut cases: Vec<Value> = cases.filter(|case| case["object"]["apiVersion"] == "networking.k8s.io/v1").collect();
    cases.sort_by_key(|case| !case["object"].to_string().contains("-snippet"));
    let objects = cases.into_iter().enumerate().map(|(number, mut case)| {
        let mut annotations = case["object"]["metadata"]["annotations"].take();
        if number % 10 == 3 {
            annotations["ingress-guard/share-with"] = "team-4,team-5".into();
        }
        let id = format!("team-{}/web-{number}", number % 40);
        Object::new("Ingress", &id, case["object"]["spec"].take()).with("metadata/annotations", annotations)
    });
    objects.filter(|object| cluster.store(object).is_ok()).take(400).collect()
}

#[test]
fn from_a_messy_cluster_to_enforcement_and_through_three_restores() {
    let cluster = support::cluster();
    let mut objects = store_corpus(&cluster);
    assert_eq!(objects.len(), 400);
    assert_eq!(guard(&cluster, "scan -A --summary", "").code, Some(1));

    let drafted = guard(&cluster, "init --pin --format values", "").ok();
    assert!(["A conflict to settle", "Agreed", "snippets"].iter().all(|part| drafted.contains(part)), "{drafted}");
    let mut values: Value = serde_saphyr::from_str(&drafted).unwrap();
    let release = Release::install(cluster, &values);
    let cluster = &release.cluster;
    let scanned = guard(cluster, "scan -A --live-policy --summary --by-label unit", "").ok();
    assert!(scanned.contains("  north  ") && scanned.contains("Only an override admits "), "{scanned}");
    assert!(!scanned.contains("would be denied") && !scanned.contains("OVERRIDE"), "{scanned}");
    assert!(!guard(cluster, "scan -A --live-policy --rule catch-all", "").ok().contains("host-ownership"));

    let hosts: Value = guard(cluster, "hosts --live-policy --format json", "").ok().parse().unwrap();
    let contested = hosts["hosts"].as_array().unwrap().iter().find(|host| host["holders"][1].is_string()).unwrap();
    let thief = Object::route("Ingress", "blog/thief", contested["host"].as_str().unwrap(), "/thief");
    let excepted = objects.iter().find(|object| !object.0["metadata"]["annotations"][SNIPPET].is_null()).unwrap();
    let (name, second) = (excepted.name().to_owned(), excepted.clone().with("metadata/name", "second"));
    cluster.try_out(&thief).assert_warned("host-ownership");
    cluster.try_out(&second).assert_warned("snippets");
    let log: String = release.audit().iter().map(|record| format!("{record}\n")).collect();
    assert!(guard(cluster, "audit - --summary", &log).ok().contains("Lifting maxMode would refuse 2 further calls"));

    values["policy"].as_object_mut().unwrap().remove("maxMode");
    release.upgrade(&values);
    release.on_each_replica(wait::PATIENCE, "enforcement", || cluster.try_out(&thief).denial("host-ownership"));
    for seed in 0..3 {
        objects.iter().for_each(|object| cluster.remove(object));
        release.wait_for_metric("index_ingresses", 0.0);
        cluster.store(&thief).assert_denied("allowed-hosts", "");
        Rng::with_seed(seed).shuffle(&mut objects);
        objects.iter().for_each(|object| _ = cluster.store(object).ok());
    }
    cluster.store(&thief).assert_denied("host-ownership", "");
    cluster.store(&second).assert_denied("snippets", "");
    let excepted =
        objects.iter().find(|object| object.name() == name && object.namespace() == second.namespace()).unwrap();
    cluster.remove(excepted);
    cluster.store(&excepted.clone().annotated("nginx/configuration-snippet", "changed;")).assert_denied("snippets", "");
    cluster.store(excepted).assert_warned("snippets");
    let is_its_use =
        |record: &Value| record["name"] == *name && record["findings"].to_string().contains("before enforcement");
    assert!(release.audit().iter().any(is_its_use));
    assert!(release.replicas[0].metric("host_conflicts", &[]) > 0.0, "the draft settles no conflict");

    // Settling a conflict: only the owner is left in the entry, and may then have the others' routes too.
    let entries = values["policy"]["hosts"].as_array_mut().unwrap();
    let entry = entries.iter_mut().find(|entry| entry["namespaces"][1].is_string()).unwrap();
    let [owner, other, host] = [&entry["namespaces"][0], &entry["namespaces"][1], &entry["names"][0]]
        .map(|name| name.as_str().unwrap().to_owned());
    *entry = json!({"namespaces": [owner], "names": entry["names"]});
    release.upgrade(&values);
    let by = |namespace: &str| cluster.try_out(&Object::route("Ingress", &format!("{namespace}/new"), &host, "/"));
    release.on_each_replica(wait::PATIENCE, "the settlement", || {
        by(&other).denial("allowed-hosts").and(by(&owner).success())
    });
    assert!(guard(cluster, "init --pin --format values", "").ok().contains("maxMode: warn"));
}

/// Real Gateways and routes, each in the namespace that it names.
fn store_gateway_corpus(cluster: &Cluster) -> Vec<Object> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/corpus/gateway/real.jsonl");
    let corpus = std::fs::read_to_string(path).unwrap();
    let cases = corpus.lines().map(|line| line.parse::<Value>().unwrap()).filter(|case| case["valid"] == true);
    let objects = cases.filter_map(|mut case| {
        let mut object = case["object"].take();
        let (kind, spec, metadata) = (object["kind"].take(), object["spec"].take(), &object["metadata"]);
        let (namespace, name) = (metadata["namespace"].as_str().unwrap_or("default"), metadata["name"].as_str()?);
        let kind = kind.as_str().filter(|kind| ["Gateway", "HTTPRoute", "GRPCRoute", "TLSRoute"].contains(kind))?;
        cluster.api.post("/api/v1/namespaces", &json!({"metadata": {"name": namespace}}));
        let object = Object::new(kind, &format!("{namespace}/{name}"), spec);
        Some(object.with("metadata/annotations", metadata["annotations"].clone()))
    });
    objects.filter(|object| cluster.store(object).is_ok()).collect()
}

#[test]
fn under_a_draft_for_isolated_all_can_be_created_again_in_any_order() {
    let cluster = support::cluster();
    cluster.install_crds();
    let mut objects = [store_corpus(&cluster), store_gateway_corpus(&cluster)].concat();
    assert!(objects.len() > 600, "{}", objects.len());

    let drafted = guard(&cluster, "init --preset isolated --format values", "").ok();
    let parts = ["platformNamespaces:", "is open to other namespaces", "covers a name of", ": isolation "];
    assert!(parts.iter().all(|part| drafted.contains(part)), "{drafted}");
    let mut values: Value = serde_saphyr::from_str(&drafted).unwrap();
    values["policy"].as_object_mut().unwrap().remove("maxMode");
    let release = Release::install(cluster, &values);
    let cluster = &release.cluster;
    for seed in 0..2 {
        objects.iter().for_each(|object| cluster.remove(object));
        release.wait_for_metric("index_objects", 0.0);
        Rng::with_seed(seed).shuffle(&mut objects);
        objects.iter().for_each(|object| _ = cluster.store(object).ok());
    }
    cluster.store(&Object::route("HTTPRoute", "blog/new", "*.new.test", "/")).assert_denied("isolation", "");
}

#[test]
fn a_policy_with_ten_thousand_pinned_hosts_installs() {
    let cluster = support::cluster();
    let stored = (0..10_000).map(|number| {
        let (namespace, host) =
            (format!("team-{}", number % 200), format!("app-{number}.team-{}.example.com", number % 200));
        format!(
            "{}\n",
            Object::new("Ingress", &format!("{namespace}/app-{number}"), json!({"rules": [{"host": host}]})).0
        )
    });
    let drafted = guard(&cluster, "init --pin --format values --existing -", &stored.collect::<String>()).ok();
    let release = Release::install(cluster, &serde_saphyr::from_str(&drafted.replace("maxMode: warn", "")).unwrap());
    let thief = Object::route("Ingress", "blog/web", "app-9999.team-199.example.com", "/");
    release.cluster.store(&thief).assert_denied("allowed-hosts", "namespace team-199");
}
