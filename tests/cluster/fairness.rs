//! Tenants who would fill the ledger, and faults that must cost no write its owner.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;

use serde_json::json;

use crate::harness::http::Reply;
use crate::harness::link::{Fault, Traffic};
use crate::harness::replica::OTHER_BUILD;
use crate::harness::wait;
use crate::races::{exactly_one_wins, one_host, split_races};
use crate::support::{self, Ingress};

/// On a busy machine, a debug build can take more than a call's 3 s over a full ledger. That is not for lack of room.
fn is_too_slow(reply: &Reply) -> bool {
    std::env::var_os(OTHER_BUILD).is_none() && reply.text.contains("did not answer in time")
}

#[test]
fn twelve_namespaces_cannot_fill_the_ledger_for_a_thirteenth() {
    // Nothing expires meanwhile.
    let release = support::install(json!({"reservationTtl": "10m"}));
    let (cluster, is_done, refusals) = (&release.cluster, AtomicBool::new(false), AtomicUsize::new(0));
    let greedy: Vec<String> = (0..12).map(|number| format!("greedy-{number}")).collect();
    // Long names fill it with few claims, which a debug build can keep up with.
    let domain = vec!["a".repeat(50); 4].join(".");
    // We admit each of these, and the API server then finds that the name exists.
    let fill = |namespace: &str, round: usize, count: usize| {
        let hosts: Vec<String> = (0..count).map(|host| format!("h{host}.r{round}.{namespace}.{domain}")).collect();
        cluster.create(&Ingress::new(&format!("{namespace}/web"), &hosts))
    };
    for namespace in &greedy {
        cluster.create_namespaces(&[namespace]);
        fill(namespace, 0, 1).ok();
    }
    for namespace in &greedy {
        let mut round = 1..;
        for count in [700, 55] {
            while fill(namespace, round.next().unwrap(), count).code == 409 {}
        }
    }
    let bytes: u64 =
        cluster.ledger()["pending"].as_array().unwrap().iter().map(|one| one["bytes"].as_u64().unwrap()).sum();
    assert!(bytes > 500_000, "the ledger has only {bytes} bytes");

    thread::scope(|scope| {
        scope.spawn(|| {
            let turns = greedy.iter().cycle().zip(1000..).take_while(|_| !is_done.load(Ordering::Relaxed));
            for (namespace, round) in turns {
                refusals.fetch_add(usize::from(fill(namespace, round, 10).code == 403), Ordering::Relaxed);
            }
        });
        let bystanders = scope.spawn(|| {
            for number in 0..15 {
                let ingress = Ingress::new(&format!("shop/web-{number}"), &[format!("{number}.example.org")]);
                wait::value("an answer", || Some(cluster.create(&ingress)).filter(|reply| !is_too_slow(reply))).ok();
            }
        });
        let outcome = bystanders.join();
        is_done.store(true, Ordering::Relaxed);
        outcome.unwrap();
    });
    assert!(refusals.into_inner() > 0);
    // A race that ran out of time is run again, and does not count.
    let (mut round, decided) = (0, Cell::new(0));
    wait::until("five races with one winner each", || {
        round += 1;
        split_races(&release, &format!("crowded-{round}"), 1, one_host, |pair, replies| {
            if !replies.iter().any(is_too_slow) {
                exactly_one_wins("host-ownership")(pair, replies);
                decided.set(decided.get() + 1);
            }
        });
        decided.get() >= 5
    });
}

#[test]
fn expiry_keeps_up_with_a_full_ledger() {
    let release = support::install(json!({"replicaCount": 1, "reservationTtl": "3s"}));
    let (cluster, mut ledger) = (&release.cluster, release.cluster.ledger());
    let entry = |number: usize| {
        let claims = [json!({"host": format!("{number}.example.com"), "routes": ["P/"]})];
        let name = format!("web-{number}");
        json!({"id": name, "uid": name, "base": 0, "bytes": 200, "namespace": "shop", "name": name, "claims": claims})
    };
    (ledger["version"], ledger["uid"]) = (1.into(), cluster.api.get(support::LEDGER).ok()["metadata"]["uid"].take());
    (ledger["floor"], ledger["pending"]) = (0.into(), (0..2000).map(entry).collect());
    cluster.api.patch(support::LEDGER, &json!({"data": {"ledger": ledger.to_string()}})).ok();
    // With nobody waiting, they all go in one write.
    wait::until("the first to expire", || cluster.reserved().len() < 2000);
    assert_eq!(cluster.reserved(), [""; 0]);
}

#[test]
fn with_the_ledger_down_a_route_on_a_shared_host_has_to_wait() {
    let hosts = json!([{"names": ["open.example.com"], "shared": true}]);
    let release = support::install(json!({"replicaCount": 1, "policy": {"hosts": hosts}}));
    let cluster = &release.cluster;
    let [sibling, open, private] = ["sibling", "open", "private"].map(|name| {
        let ingress = Ingress::new(&format!("shop/{name}"), &[format!("{name}.example.com")]);
        cluster.create(&ingress).ok();
        ingress
    });
    cluster
        .create(&Ingress::new("shop/invites", &["sibling.example.com"]).annotated("ingress-guard/share-with", "blog"))
        .ok();
    release.wait_for_metric("index_ingresses", 4.0);
    release.replicas[0].link.impair(Traffic::Ledger, Fault::Cut);
    let with_new_route = |mut ingress: Ingress| {
        ingress.0["spec"]["rules"][0]["http"]["paths"][0]["path"] = "/new".into();
        cluster.update(&ingress)
    };
    with_new_route(sibling).assert_told_to_retry();
    with_new_route(open).assert_told_to_retry();
    with_new_route(private).ok();
}

#[test]
fn after_a_restore_of_etcd_every_watch_lists_again() {
    let hosts = json!([{"names": ["gold.example.com"], "namespaceSelector": {"matchLabels": {"tier": "gold"}}}]);
    let release = support::install(json!({"replicaCount": 1, "policy": {"hosts": hosts}}));
    let (cluster, replica) = (&release.cluster, &release.replicas[0]);
    let [held, thief] = ["shop/web", "blog/web"].map(|id| Ingress::new(id, &["shop.example.com"]));
    let gold = Ingress::new("blog/gold", &["gold.example.com"]);
    cluster.create(&held).ok();
    cluster.wait_until_nothing_is_reserved();
    cluster.while_stopped("cp -r etcd backup");

    // None of this writes to the ledger. There is enough of it to leave the watches far in the future.
    cluster.delete(&held);
    for round in 0..500 {
        let labels = json!({"metadata": {"labels": {"tier": "gold", "round": round.to_string()}}});
        cluster.api.patch("/api/v1/namespaces/blog", &labels).ok();
    }
    wait::within(wait::PATIENCE, "the changes", || {
        cluster.dry_run(&gold).success().and(cluster.dry_run(&thief).success())
    });
    let lists = replica.metric("watch_lists_total", &[r#"kind="Namespace""#]);

    cluster.while_stopped("rm -r etcd && mv backup etcd");
    wait::within(wait::PATIENCE, "the old labels", || cluster.dry_run(&gold).denial("allowed-hosts"));
    release.wait_for_metric("index_ingresses", 1.0);
    cluster.dry_run(&thief).assert_held_by("shop");
    assert!(replica.metric("watch_lists_total", &[r#"kind="Namespace""#]) > lists);
    wait::until("the watch", || replica.metric("watch_up", &[r#"kind="Namespace""#]) == 1.0);
}
