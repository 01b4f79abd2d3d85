//! The kinds of external-dns, cert-manager and Istio on a real API server. None of those three runs.

use serde_json::{Value, json};

use crate::harness::cluster::Cluster;
use crate::harness::release::{Release, Version};
use crate::harness::tools::Kubernetes;
use crate::harness::wait;
use crate::objects::Object;
use crate::races::{exactly_one_wins, one_host, split_races};
use crate::support;

const HOSTNAME: &str = "external-dns.alpha.kubernetes.io/hostname";
const HOLDERS: [&str; 4] = ["Service", "DNSEndpoint", "VirtualService", "Gateway"];

fn values() -> Value {
    json!({"policy": {"kinds": ["ingress", "gateway-api", "external-dns", "cert-manager", "istio"]}})
}

fn cluster() -> Cluster {
    let cluster = support::cluster();
    cluster.install_crds();
    cluster.install_more_crds(&["dnsendpoints", "istio", "certificates", "certificaterequests"]);
    cluster
}

fn plain_service(id: &str) -> Object {
    Object::new("Service", id, json!({"clusterIP": "None"}))
}

fn naming(kind: &str, id: &str, host: &str) -> Object {
    let (api_version, spec) = match kind {
        "Service" => return plain_service(id).with("metadata/annotations", json!({HOSTNAME: host})),
        "DNSEndpoint" => (
            "externaldns.k8s.io/v1alpha1",
            json!({"endpoints": [{"dnsName": host, "recordType": "A", "targets": ["192.0.2.1"]}]}),
        ),
        "VirtualService" => ("networking.istio.io/v1", json!({"hosts": [host], "gateways": ["infra/edge"]})),
        "Gateway" => (
            "networking.istio.io/v1beta1",
            json!({"servers": [{"hosts": [host], "port": {"name": "http", "number": 80, "protocol": "HTTP"}}]}),
        ),
        _ => ("cert-manager.io/v1", json!({"dnsNames": [host], "secretName": "tls", "issuerRef": {"name": "acme"}})),
    };
    Object::new(kind, id, spec).with("apiVersion", api_version)
}

#[test]
fn each_kind_that_holds_names_races_a_route_with_one_winner() {
    let release = Release::install(cluster(), &values());
    for (kind, rival) in HOLDERS.into_iter().flat_map(|kind| [(kind, "Ingress"), (kind, "HTTPRoute")]) {
        let pair = |id: &str| {
            let host = format!("{id}.example.com");
            [naming(kind, &format!("shop/{id}"), &host), Object::route(rival, &format!("blog/{id}"), &host, "/")]
        };
        split_races(&release, &format!("{kind}-{rival}").to_lowercase(), 10, pair, exactly_one_wins("host-ownership"));
    }
    release.wait_for_metric("host_conflicts", 0.0);

    let cluster = &release.cluster;
    cluster.store(&naming("Certificate", "blog/first", "shop.example.com")).ok();
    cluster.store(&Object::route("Ingress", "shop/web", "shop.example.com", "/")).ok();
    let second = naming("Certificate", "blog/second", "shop.example.com");
    release.on_each_replica(wait::PATIENCE, "the Ingress", || cluster.try_out(&second).denial("host-ownership"));
}

#[test]
fn an_ordinary_service_never_meets_the_webhook() {
    let release = support::install(json!({"policy": {"kinds": ["ingress", "external-dns"]}}));
    let (cluster, plain) = (&release.cluster, plain_service("blog/plain"));
    cluster.store(&naming("Service", "shop/web", "shop.example.com")).ok();
    cluster.store(&plain).ok();
    release.wait_for_metric("index_objects", 1.0);
    assert!(!release.audit().iter().any(|record| record["name"] == "plain"));

    let annotation = json!({"metadata": {"annotations": {HOSTNAME: "shop.example.com"}}});
    for path in [plain.path(), plain.path() + "/status"] {
        cluster.api.patch(&path, &annotation).assert_held_by("shop");
    }
    // A Service that loses its annotation lets go of its name.
    let removal = json!({"metadata": {"annotations": {HOSTNAME: null}}});
    cluster.api.patch(&plain_service("shop/web").path(), &removal).ok();
    release.wait_for_metric("index_objects", 0.0);

    release.replicas.iter().for_each(|replica| replica.process.kill());
    cluster.store(&plain_service("blog/second")).ok();
    cluster.api.patch(&plain.path(), &json!({"metadata": {"labels": {"team": "blog"}}})).ok();
    cluster.remove(&plain);
    let refused = cluster.store(&naming("Service", "blog/named", "blog.example.com"));
    assert!(refused.code == 500 && refused.text.contains("failed calling webhook"), "{refused:?}");
}

#[test]
fn an_old_api_server_sends_no_service_and_the_chart_says_so() {
    let cluster = Cluster::start(Kubernetes::Old);
    cluster.create_namespaces(&["shop", "blog"]);
    let release = Release::install(cluster, &values());
    assert!(release.upgrade_to(&Version::current(), &values()).contains("Services are not judged"));
    let cluster = &release.cluster;
    cluster.store(&naming("Service", "shop/web", "shop.example.com")).ok();
    let thief = Object::route("Ingress", "blog/web", "shop.example.com", "/");
    release.on_each_replica(wait::PATIENCE, "the Service", || cluster.try_out(&thief).denial("host-ownership"));
    release.replicas.iter().for_each(|replica| replica.process.kill());
    cluster.store(&plain_service("blog/plain")).ok();
}

#[test]
fn both_past_releases_share_a_ledger_that_has_these_kinds() {
    let mut release = Release::install(cluster(), &json!({}));
    let past = ["first", "last"].map(|which| release.start_replica_of(&Version::past(which)));
    past.iter().for_each(|replica| release.wait_until_ready(replica));
    // They keep the policy that they have, as they would keep it if it did not load.
    release.upgrade(&values());
    let early = naming("DNSEndpoint", "shop/early", "early.example.com");
    release.cluster.store(&Object::route("Ingress", "blog/early", "early.example.com", "/")).ok();
    release.route_to(0);
    wait::within(wait::PATIENCE, "the new kinds", || release.cluster.try_out(&early).denial("host-ownership"));

    for (round, replica) in past.into_iter().enumerate() {
        release.replicas[1] = replica;
        for kind in HOLDERS {
            let id = format!("{}-{round}", kind.to_lowercase());
            let (host, cluster) = (format!("{id}.example.org"), &release.cluster);
            release.route_to(0);
            wait::within(wait::PATIENCE, kind, || cluster.store(&naming(kind, &format!("shop/{id}"), &host)).success());
            release.route_to_all();
            split_races(&release, &id, 5, one_host, exactly_one_wins("host-ownership"));
            release.route_to(0);
            cluster.store(&Object::route("Ingress", &format!("blog/{id}"), &host, "/")).assert_held_by("shop");
        }
        assert!(!release.replicas[1].process.stderr().contains("garbled"));
    }
    release.cluster.wait_until_nothing_is_reserved();
}
