//! A reinstall does not lose its host.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::availability::Stop;
use crate::harness::release::{Release, Version};
use crate::harness::wait;
use crate::support::{self, Ingress, guard};
use crate::upgrades::{roll, roll_back};

const HOLDS: &str = "/api/v1/namespaces/guard/configmaps/ingress-guard-holds";
const PRIVATE: &str = "private.example.com";
const SHARED: &str = "shared.example.com";

fn holding() -> Value {
    json!({"policy": {"holdDeletedHosts": "1h"}, "shutdownDelay": "1s"})
}

fn wait_until_saved(release: &Release, host: &str) {
    wait::until("the hold to be saved", || release.cluster.api.get(HOLDS).text.contains(host));
}

#[test]
fn through_300_reinstalls_and_a_rolling_restart_only_the_owner_gets_in() {
    let mut release = support::install(holding());
    let cluster = &release.cluster;
    cluster.create_namespaces(&["pay"]);
    let owned = [
        Ingress::new("shop/private", &[PRIVATE]),
        Ingress::new("shop/shared", &[SHARED]).annotated("ingress-guard/share-with", "pay"),
    ];
    owned.iter().for_each(|ingress| _ = cluster.create(ingress).ok());
    // Ages have steps of a second.
    thread::sleep(Duration::from_secs(1));
    cluster.create(&Ingress::new("pay/own", &[SHARED])).ok();
    // The last has the owner's very route.
    let rivals = [("blog/web", PRIVATE), ("blog/web", SHARED), ("pay/shared", SHARED)];

    let (stop, has_rolled, tries) = (AtomicBool::new(false), AtomicBool::new(false), AtomicUsize::new(0));
    let rolled = thread::scope(|scope| {
        let _stop = Stop(&stop);
        for (id, host) in rivals {
            let (stop, tries) = (&stop, &tries);
            scope.spawn(move || {
                while !stop.load(Ordering::Relaxed) {
                    cluster.create(&Ingress::new(id, &[host])).assert_denied("host-ownership", "");
                    tries.fetch_add(1, Ordering::Relaxed);
                }
            });
        }
        let rolling = scope.spawn(|| {
            let _done = Stop(&has_rolled);
            wait::until("some tries", || tries.load(Ordering::Relaxed) > 30);
            roll(&release, &release.replicas, &Version::current())
        });
        for _ in (0..).take_while(|round| *round < 300 || !has_rolled.load(Ordering::Relaxed)) {
            owned.iter().for_each(|ingress| cluster.delete(ingress));
            for ingress in &owned {
                let reply = cluster.create(ingress);
                assert!(reply.is_ok() && reply.warnings.is_empty(), "{reply:?}");
            }
        }
        rolling.join().unwrap()
    });
    release.replicas = rolled;
    release.wait_for_metric("host_conflicts", 0.0);
    guard(&release.cluster, "scan -A --live-policy", "").ok();
    it_outlasts_the_namespace_and_every_replica(release);
}

fn it_outlasts_the_namespace_and_every_replica(mut release: Release) {
    let cluster = &release.cluster;
    let last = Ingress::new("shop/last", &["last.example.com"]);
    cluster.create(&last).ok();
    cluster.delete(&last);
    // As the namespace controller does.
    cluster.api.delete(&support::ingresses("shop")).ok();
    cluster.api.delete("/api/v1/namespaces/shop").ok();
    let finalized = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}}).to_string();
    cluster.kubectl(&["replace", "--raw=/api/v1/namespaces/shop/finalize", "--filename=-"], &finalized).ok();
    assert_eq!(cluster.api.get("/api/v1/namespaces/shop").code, 404);
    wait_until_saved(&release, "last.example.com");

    release.replicas.drain(..).for_each(|replica| replica.process.kill());
    release.replicas.push(release.start_replica());
    release.wait_until_ready(&release.replicas[0]);
    release.route_to_all();
    let (cluster, thief) = (&release.cluster, Ingress::new("blog/web", &["last.example.com"]));
    cluster.create(&thief).assert_denied("host-ownership", "is held for namespace shop until 20");
    let shown = guard(cluster, "hosts last.example.com", "").ok();
    assert!(shown.contains("shop") && shown.contains("Ingress/last  held until 20"), "{shown}");

    release.upgrade(&json!({"policy": {"holdDeletedHosts": "1h", "hosts": [{"names": ["last.example.com"], "namespaces": ["blog"]}]}}));
    wait::within(wait::PATIENCE, "the policy's word", || cluster.dry_run(&thief).success());
}

#[test]
fn each_past_release_runs_beside_holds_and_after_a_rollback() {
    for which in ["first", "last"] {
        let past = Version::past(which);
        let mut release = Release::install_version(support::cluster(), &past, &json!({"replicaCount": 1}));
        // The old replica cannot load this policy, and keeps its own.
        release.upgrade(&holding());
        release.replicas.push(release.start_replica());
        release.wait_until_ready(&release.replicas[1]);
        let cluster = &release.cluster;
        let [owner, rival] = ["shop/web", "blog/other"].map(|id| Ingress::new(id, &[PRIVATE]));
        release.route_to(0);
        cluster.create(&owner).ok();
        cluster.delete(&owner);
        wait_until_saved(&release, PRIVATE);
        release.route_to(1);
        cluster.create(&rival).assert_denied("host-ownership", "is held for namespace shop");

        // It knows no holds, and the host still has one holder.
        release.route_to(0);
        wait::within(wait::PATIENCE, "the old replica to free the host", || cluster.create(&rival).success());
        release.route_to(1);
        cluster.create(&owner).assert_held_by("blog");

        roll_back(&release, "1");
        release.replicas = roll(&release, &release.replicas[1..], &past);
        release.route_to_all();
        release.cluster.create(&owner).assert_held_by("blog");
        release.cluster.create(&Ingress::new("shop/new", &[SHARED])).ok();
    }
}
