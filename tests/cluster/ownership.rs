//! How a host is freed, shared and handed over, and how the index follows the cluster.

use std::time::Duration;

use serde_json::json;

use crate::harness::link::{Fault, Link, Traffic};
use crate::harness::release::Release;
use crate::harness::replica::Replica;
use crate::harness::wait::{self, PATIENCE};
use crate::support::{self, Ingress};

#[test]
fn a_host_is_free_within_2_seconds_of_its_deletion_and_can_be_handed_over() {
    let release = support::install(json!({}));
    let (cluster, hosts) = (&release.cluster, ["www.example.com"]);
    let (mut holder, mut next) = (Ingress::new("shop/old", &hosts), Ingress::new("blog/new", &hosts));
    cluster.create(&holder).ok();
    for round in 0..6 {
        release.route_to(round % 2);
        cluster.create(&next).assert_held_by(holder.namespace());
        cluster.delete(&holder);
        wait::within(Duration::from_secs(2), "the deleted host", || cluster.create(&next).success());
        std::mem::swap(&mut holder, &mut next);
    }
    release.route_to_all();

    // Share, create, delete: the host is served throughout.
    cluster.update(&holder.clone().annotated("ingress-guard/share-with", "blog")).ok();
    release.on_each_replica(PATIENCE, "the invitation", || cluster.dry_run(&next).success());
    cluster.create(&Ingress::new("default/uninvited", &hosts)).assert_held_by("shop");
    cluster.create(&Ingress::new("blog/old", &hosts)).assert_denied("host-ownership", "/old");
    cluster.create(&next).ok();
    cluster.delete(&holder);
    release.on_each_replica(PATIENCE, "the handover", || cluster.dry_run(&holder).denial("host-ownership"));
    cluster.create(&holder).assert_held_by("blog");

    // An update that adds a host is held to the same rule, and one that drops it frees it.
    let other = Ingress::new("shop/other", &["other.example.com"]);
    cluster.create(&other).ok();
    let both = Ingress::new("shop/other", &["other.example.com", hosts[0]]);
    cluster.update(&both).assert_held_by("blog");
    cluster.update(&Ingress::new("blog/new", &["blog.example.com"])).ok();
    wait::within(Duration::from_secs(2), "the dropped host", || cluster.update(&both).success());
}

#[test]
fn conflicts_from_before_the_install_stay_editable_and_are_counted() {
    let (cluster, hosts) = (support::cluster(), ["both.example.com"]);
    let stored = [Ingress::new("shop/web", &hosts), Ingress::new("blog/web", &hosts)];
    for ingress in &stored {
        cluster.create(ingress).ok();
    }
    let release = Release::install(cluster, &json!({}));
    let cluster = &release.cluster;
    release.wait_for_metric("host_conflicts", 1.0);

    for ingress in &stored {
        let mut edited = ingress.clone().labelled("team", "web");
        edited.0["spec"]["rules"][0]["http"]["paths"][0]["backend"]["service"]["name"] = "canary".into();
        cluster.update(&edited).ok();
    }
    cluster.create(&Ingress::new("default/third", &hosts)).assert_denied("host-ownership", hosts[0]);
    cluster.delete(&stored[1]);
    release.wait_for_metric("host_conflicts", 0.0);
}

#[test]
fn no_deletion_is_missed_across_a_cut_watch_or_a_410() {
    let release = support::install(json!({}));
    let cluster = &release.cluster;
    let of =
        |namespace: &str, name: &str| Ingress::new(&format!("{namespace}/{name}"), &[format!("{name}.example.com")]);
    let cut = || {
        release.replicas.iter().for_each(|replica| replica.link.impair(Traffic::IngressWatch, Fault::Cut));
        release.wait_for_metric("index_watch_up", 0.0);
    };
    let mend = |remaining: f64| {
        release.replicas.iter().for_each(|replica| replica.link.mend());
        release.wait_for_metric("index_watch_up", 1.0);
        release.wait_for_metric("index_ingresses", remaining);
    };
    for name in ["cut", "gone", "kept"] {
        cluster.create(&of("shop", name)).ok();
    }
    release.wait_for_metric("index_ingresses", 3.0);

    cut();
    cluster.delete(&of("shop", "cut"));
    mend(2.0);
    cluster.create(&of("blog", "cut")).ok();
    release.wait_for_metric("index_ingresses", 3.0);

    // A restarted API server has no history, and answers a watch from before its start with a 410.
    let relists = || release.replicas.iter().map(|replica| replica.metric("index_relists_total", &[]));
    cut();
    let before: Vec<_> = relists().collect();
    cluster.delete(&of("shop", "gone"));
    cluster.stop_api_server();
    cluster.start_api_server();
    mend(2.0);
    assert!(relists().zip(before).all(|(now, before)| now > before), "no relist");
    release.on_each_replica(PATIENCE, "the deleted host", || cluster.dry_run(&of("blog", "gone")).success());
    cluster.create(&of("blog", "gone")).ok();
    cluster.create(&of("blog", "kept")).assert_held_by("shop");

    // A new replica is alive, but not ready, until it has listed.
    let link = Link::start(cluster);
    link.impair(Traffic::IngressWatch, Fault::Hold);
    let new = Replica::start(cluster, &release.service, link);
    wait::until("its certificate", || new.metric("certificate_expiry_timestamp_seconds", &[]) > 0.0);
    assert_eq!([new.probe("livenessProbe"), new.probe("readinessProbe")], [200, 503]);
    new.link.mend();
    release.wait_until_ready(&new);
    assert_eq!(new.metric("index_ingresses", &[]), 3.0);
}

#[test]
fn a_guests_large_write_is_denied_while_the_owner_comes_and_goes() {
    let hosts = json!([
        {"names": ["shop.example.com"], "namespaces": ["shop"]},
        {"names": ["shop.example.com"], "namespaces": ["blog"], "paths": ["/guest"]},
    ]);
    let release = support::install(json!({"policy": {"hosts": hosts}}));
    let (cluster, owner) = (&release.cluster, Ingress::new("shop/web", &["shop.example.com"]));
    // On Traefik, /guest also matches /guest-admin.
    let hosts: Vec<String> = (0..300).map(|number| format!("{number}.example.org")).collect();
    let mut guest = Ingress::new("blog/guest", &[&hosts[..], &["shop.example.com".into()]].concat());
    guest.0["spec"]["ingressClassName"] = "traefik".into();
    std::thread::scope(|scope| {
        let writer = scope
            .spawn(|| (0..200).for_each(|_| cluster.dry_run(&guest).assert_denied("host-ownership", "/guest-admin")));
        while !writer.is_finished() {
            cluster.create(&owner).ok();
            cluster.delete(&owner);
        }
    });
}
