//! Orders of events in which a lock for each host would store a duplicate, staged one step at a time.
//!
//! A replica whose clock is ahead cannot be staged here. The ledger's state machine takes no wall clock.

use std::thread;

use serde_json::json;

use crate::harness::gate::Gate;
use crate::harness::link::{Fault, Traffic};
use crate::harness::release::Release;
use crate::harness::wait::{self, PATIENCE};
use crate::support::{self, Ingress};

#[test]
fn writes_in_flight_keep_their_hosts() {
    let release = support::install(json!({"policy": {"rules": {"wildcard-overlap": {"mode": "deny"}}}}));
    let gate = Gate::install(&release.cluster);
    the_first_ingress_goes_while_the_second_is_in_flight(&release, &gate);
    a_delete_is_seen_after_the_recreate_was_admitted(&release, &gate);
    a_request_for_several_hosts_fails_beside_its_sibling(&release, &gate);
    a_wildcard_and_a_host_under_it(&release, &gate);
    release.wait_for_metric("host_conflicts", 0.0);
}

/// Replica 0 admits `ingress`, `meanwhile` runs against replica 1, and only then is `ingress` stored.
fn in_flight(release: &Release, gate: &Gate, ingress: &Ingress, meanwhile: impl FnOnce()) {
    let mut log = release.replicas[0].process.stdout();
    log.fresh();
    let before = answers(release);
    gate.close();
    release.route_to(0);
    thread::scope(|scope| {
        let create = scope.spawn(|| release.cluster.create(&ingress.clone().labelled(Gate::LABEL, "")));
        let record = wait::value("the verdict", || log.fresh().into_iter().find(|record| ingress.is_judged_in(record)));
        assert_eq!(record["allowed"], true, "{record}");
        // The record is written before the answer is sent.
        wait::until("the API server to have the answer", || answers(release) > before);
        release.route_to(1);
        meanwhile();
        assert_eq!(release.cluster.api.get(&ingress.path()).code, 404, "it was stored too early");
        gate.open();
        create.join().unwrap().ok();
    });
}

/// How many of our answers the API server has read, by its own metrics.
fn answers(release: &Release) -> u64 {
    let page = release.cluster.api.get("/metrics").text;
    let counts = page.lines().filter(|line| {
        line.starts_with("apiserver_admission_webhook_request_total{") && line.contains("validate.ingress-guard")
    });
    counts.map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap()).sum()
}

/// Waits until a reservation made after every earlier write has settled and left the ledger.
fn catch_up(release: &Release, id: &str) {
    let id = format!("default/{id}");
    release.cluster.create(&Ingress::new(&id, &[format!("{}.invalid", id.replace('/', "-"))])).ok();
    wait::until("a later reservation to settle", || !release.cluster.reserved().contains(&id));
}

fn the_first_ingress_goes_while_the_second_is_in_flight(release: &Release, gate: &Gate) {
    let (cluster, hosts) = (&release.cluster, ["second.example.com"]);
    let first = Ingress::new("shop/first", &hosts);
    cluster.create(&first).ok();
    cluster.wait_until_nothing_is_reserved();
    in_flight(release, gate, &Ingress::new("shop/second", &hosts), || {
        cluster.delete(&first);
        release.wait_for_metric("index_ingresses", 0.0);
        cluster.create(&Ingress::new("blog/second", &hosts)).assert_held_by("shop");
    });
}

fn a_delete_is_seen_after_the_recreate_was_admitted(release: &Release, gate: &Gate) {
    let (cluster, hosts) = (&release.cluster, ["again.example.com"]);
    let (again, late) = (Ingress::new("shop/again", &hosts), &release.replicas[1].link);
    late.impair(Traffic::IngressWatch, Fault::Hold);
    release.route_to(0);
    cluster.create(&again).ok();
    cluster.delete(&again);
    in_flight(release, gate, &again, || {
        late.mend();
        catch_up(release, "after-delete");
        cluster.create(&Ingress::new("blog/again", &hosts)).assert_held_by("shop");
    });
}

fn a_request_for_several_hosts_fails_beside_its_sibling(release: &Release, gate: &Gate) {
    let (cluster, [mine, taken, spare]) =
        (&release.cluster, ["mine", "taken", "spare"].map(|x| format!("{x}.example.com")));
    cluster.create(&Ingress::new("blog/taken", &[&taken])).ok();
    in_flight(release, gate, &Ingress::new("shop/sibling", &[&mine]), || {
        cluster.create(&Ingress::new("shop/several", &[&mine, &spare, &taken])).assert_held_by("blog");
        cluster.create(&Ingress::new("blog/mine", &[&mine])).assert_held_by("shop");
        // A denied request keeps none of its hosts.
        cluster.create(&Ingress::new("blog/spare", &[&spare])).ok();
    });
}

fn a_wildcard_and_a_host_under_it(release: &Release, gate: &Gate) {
    for (name, first, second) in
        [("a", "*.a.example.com", "www.a.example.com"), ("b", "www.b.example.com", "*.b.example.com")]
    {
        in_flight(release, gate, &Ingress::new(&format!("shop/{name}"), &[first]), || {
            let reply = release.cluster.create(&Ingress::new(&format!("blog/{name}"), &[second]));
            reply.assert_denied("wildcard-overlap", "namespace shop");
        });
    }
}

#[test]
fn a_lagging_replica_does_not_give_a_host_back_to_its_former_holder() {
    let release = support::install(json!({}));
    let (cluster, hosts) = (&release.cluster, ["moved.example.com"]);
    let former = Ingress::new("shop/web", &hosts);
    cluster.create(&former).ok();
    release.wait_for_metric("index_ingresses", 1.0);
    cluster.wait_until_nothing_is_reserved();

    release.replicas[1].link.impair(Traffic::IngressWatch, Fault::Hold);
    cluster.delete(&former);
    release.route_to(0);
    wait::within(PATIENCE, "the host to be free", || cluster.create(&Ingress::new("blog/web", &hosts)).success());

    // Replica 1 still sees the host as shop's. First the reservation is in its way, and then only the floor.
    release.route_to(1);
    cluster.create(&former).assert_denied("host-ownership", "");
    cluster.wait_until_nothing_is_reserved();
    cluster.create(&former).assert_told_to_retry();

    release.replicas[1].link.mend();
    cluster.create(&former).assert_held_by("blog");
}

#[test]
fn a_reservation_that_expires_while_replicas_lag_still_protects_its_host() {
    let release = support::install(json!({"reservationTtl": "3s"}));
    let (cluster, hosts) = (&release.cluster, ["expired.example.com"]);
    release.replicas.iter().for_each(|replica| replica.link.impair(Traffic::IngressWatch, Fault::Hold));
    cluster.create(&Ingress::new("shop/web", &hosts)).ok();
    cluster.wait_until_nothing_is_reserved();

    let rival = Ingress::new("blog/web", &hosts);
    for (index, replica) in release.replicas.iter().enumerate() {
        assert_eq!(replica.metric("index_ingresses", &[]), 0.0);
        release.route_to(index);
        cluster.create(&rival).assert_told_to_retry();
        replica.link.mend();
        cluster.create(&rival).assert_held_by("shop");
    }
}
