//! What does and does not get a reservation, and what happens when the ledger fails.

use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::harness::http::Client;
use crate::harness::link::{Fault, Traffic};
use crate::harness::release::{NAME, NAMESPACE, VALIDATING};
use crate::harness::wait::{self, PATIENCE};
use crate::support::{self, Ingress, LEDGER};

#[test]
fn a_create_that_fails_after_admission_blocks_its_host_only_for_the_ttl() {
    const TTL: Duration = Duration::from_secs(5);
    /// The time in which a replica notices another's reservations.
    const NOTICE: Duration = Duration::from_secs(5);
    let release = support::install(json!({"reservationTtl": "5s"}));
    let cluster = &release.cluster;
    cluster.create(&Ingress::new("shop/web", &["shop.example.com"])).ok();

    for (name, dies) in [("failed", false), ("orphaned", true)] {
        let hosts = [format!("{name}.example.com")];
        release.route_to(0);
        let start = Instant::now();
        // The API server finds that a name is taken only after admission.
        assert_eq!(cluster.create(&Ingress::new("shop/web", &hosts)).code, 409);
        if dies {
            release.replicas[0].process.kill();
        }
        release.route_to(1);
        let rival = Ingress::new(&format!("blog/{name}"), &hosts);
        cluster.create(&rival).assert_held_by("shop");
        wait::within(TTL + NOTICE, "the reservation to expire", || cluster.create(&rival).success());
        assert!(start.elapsed() >= TTL, "it expired after {:?}", start.elapsed());
    }
}

#[test]
fn dry_runs_and_forged_namespaces_reserve_nothing() {
    let release = support::install(json!({}));
    let cluster = &release.cluster;
    cluster.dry_run(&Ingress::new("shop/dry", &["dry.example.com"])).ok();
    assert_eq!(cluster.reserved(), [""; 0]);
    cluster.create(&Ingress::new("blog/dry", &["dry.example.com"])).ok();
    cluster.dry_run(&Ingress::new("shop/dry", &["dry.example.com"])).assert_held_by("blog");

    let bundle = cluster.api.get(VALIDATING).ok()["webhooks"][0]["clientConfig"]["caBundle"].take();
    let bundle = String::from_utf8(BASE64_STANDARD.decode(bundle.as_str().unwrap()).unwrap()).unwrap();
    let webhook = Client::tls(release.replicas[0].address, &format!("{NAME}.{NAMESPACE}.svc"), &bundle);
    let answer = webhook.post("/validate", &review(Ingress::new("nowhere/web", &["forged.example.com"]))).ok();
    let message = answer["response"]["status"]["message"].as_str().unwrap_or_default();
    assert_eq!(answer["response"]["allowed"], false, "{answer}");
    assert!(message.contains("[host-ownership]") && message.contains("does not exist"), "{message}");
    assert!(!cluster.reserved().contains(&"nowhere/web".to_owned()));
    cluster.create(&Ingress::new("shop/forged", &["forged.example.com"])).ok();
}

fn review(mut ingress: Ingress) -> Value {
    ingress.0["metadata"]["uid"] = "5f0c3a52-7d1e-4b8a-9c64-0e2f6a1b3d77".into();
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {
        "uid": "forged", "operation": "CREATE", "userInfo": {"username": "someone"}, "dryRun": false,
        "kind": {"group": "networking.k8s.io", "version": "v1", "kind": "Ingress"},
        "resource": {"group": "networking.k8s.io", "version": "v1", "resource": "ingresses"},
        "namespace": ingress.namespace(), "name": ingress.name(), "object": ingress.0, "oldObject": null,
    }})
}

#[test]
fn an_unreachable_ledger_refuses_new_hosts_and_nothing_else() {
    let lenient = json!({"match": {"namespaces": ["blog"]}, "rules": {"host-ownership": {"mode": "warn"}}});
    let release = support::install(json!({"policy": {"overrides": [lenient]}}));
    let cluster = &release.cluster;
    let web = Ingress::new("shop/web", &["shop.example.com"]);
    cluster.create(&web).ok();

    for (name, fault) in [("cut", Fault::Cut), ("held", Fault::Hold)] {
        release.replicas.iter().for_each(|replica| replica.link.impair(Traffic::Ledger, fault));
        let new = Ingress::new(&format!("shop/{name}"), &[format!("{name}.example.com")]);
        // Past the webhook's timeout this would be a 500.
        cluster.create(&new).assert_told_to_retry();
        cluster.update(&web.clone().labelled("fault", name)).ok();
        let mut rerouted = web.clone();
        rerouted.0["spec"]["rules"][0]["http"]["paths"][0]["path"] = format!("/{name}").into();
        cluster.update(&rerouted).ok();
        rerouted.0["spec"]["rules"][0]["http"]["paths"][0]["path"] = "/open".into();
        cluster.update(&rerouted.annotated("ingress-guard/share-with", "blog")).assert_told_to_retry();
        cluster
            .create(&Ingress::new(&format!("blog/{name}"), &[format!("{name}.invalid")]))
            .assert_warned("host-ownership");

        release.replicas.iter().for_each(|replica| replica.link.mend());
        release.on_each_replica(PATIENCE, "the ledger", || cluster.dry_run(&new).success());
        cluster.create(&new).ok();
    }
    let unavailable = release.replicas.iter().map(|replica| replica.metric("reservations_total", &["unavailable"]));
    assert!(unavailable.sum::<f64>() >= 2.0);
}

#[test]
fn a_ledger_that_was_deleted_or_restored_mends_itself() {
    let release = support::install(json!({}));
    let cluster = &release.cluster;
    cluster.create(&Ingress::new("shop/web", &["shop.example.com"])).ok();
    cluster.wait_until_nothing_is_reserved();
    let works = |name: &str| {
        let hosts = [format!("{name}.example.com")];
        let new = Ingress::new(&format!("shop/{name}"), &hosts);
        release.on_each_replica(Duration::from_secs(15), "a new host", || cluster.dry_run(&new).success());
        cluster.create(&new).ok();
        cluster.create(&Ingress::new(&format!("blog/{name}"), &hosts)).assert_held_by("shop");
        cluster.create(&Ingress::new("blog/web", &["shop.example.com"])).assert_held_by("shop");
    };

    let mut backup = cluster.ledger();
    backup["uid"] = "0b1d6c1e-52a7-4f0b-8a53-7c9e4d2f6a10".into();
    backup["floor"] = 1_000_000_000.into();
    cluster.api.patch(LEDGER, &json!({"data": {"ledger": backup.to_string()}})).ok();
    works("restored");

    // As a restore of this cluster's own etcd leaves it.
    let mut ledger = cluster.ledger();
    ledger["floor"] = 1_000_000_000.into();
    cluster.api.patch(LEDGER, &json!({"data": {"ledger": ledger.to_string()}})).ok();
    works("lowered");
    assert!(cluster.ledger()["floor"].as_u64().unwrap() < 1_000_000_000);

    cluster.api.delete(LEDGER).ok();
    works("deleted");
}
