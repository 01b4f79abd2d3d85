//! Two namespaces ask for one host at the same moment, through different replicas.

use std::sync::Barrier;
use std::thread;
use std::time::Duration;

use serde_json::json;

use crate::harness::http::Reply;
use crate::harness::link::{Fault, Traffic};
use crate::harness::process::JsonLines;
use crate::harness::release::Release;
use crate::harness::wait;
use crate::objects::Object;
use crate::support::{self, Ingress};

pub type Pair = [Object; 2];

pub fn one_host(id: &str) -> Pair {
    ["shop", "blog"]
        .map(|namespace| Ingress::new(&format!("{namespace}/{id}"), &[format!("{id}.example.com")]))
        .map(|one| Object(one.0))
}

fn two_hosts_in_opposite_order(id: &str) -> Pair {
    let (a, b) = (format!("a.{id}.example.com"), format!("b.{id}.example.com"));
    [Ingress::new(&format!("shop/{id}"), &[&a, &b]), Ingress::new(&format!("blog/{id}"), &[&b, &a])]
        .map(|one| Object(one.0))
}

fn wildcard_and_host(id: &str) -> Pair {
    let (wildcard, host) = (format!("*.{id}.example.com"), format!("www.{id}.example.com"));
    [Ingress::new(&format!("shop/{id}"), &[wildcard]), Ingress::new(&format!("blog/{id}"), &[host])]
        .map(|one| Object(one.0))
}

/// Both name the backend `blog-prod-ID-80`.
fn one_backend_name(id: &str) -> Pair {
    [("blog", format!("prod-{id}")), ("blog-prod", id.to_owned())].map(|(namespace, service)| {
        Object::route("Ingress", &format!("{namespace}/{id}"), &format!("{id}.{namespace}.example.com"), "/")
            .with("spec/ingressClassName", "nginx")
            .with("spec/rules/0/http/paths/0/backend/service/name", service)
    })
}

/// Creates both at once, and runs `meanwhile` as they start.
fn race(release: &Release, pair: &Pair, meanwhile: impl FnOnce()) -> [Reply; 2] {
    let start = Barrier::new(3);
    thread::scope(|scope| {
        let runners = pair.each_ref().map(|ingress| {
            scope.spawn(|| {
                start.wait();
                release.cluster.store(ingress)
            })
        });
        start.wait();
        meanwhile();
        runners.map(|runner| runner.join().unwrap())
    })
}

/// Runs races until each replica has judged one side in `count` of them. No race may have two winners.
pub fn split_races(
    release: &Release,
    kind: &str,
    count: usize,
    pair: impl Fn(&str) -> Pair,
    check: impl Fn(&Pair, &[Reply; 2]),
) {
    let mut logs: Vec<JsonLines> = release.replicas.iter().map(|replica| replica.process.stdout()).collect();
    let mut split = 0;
    for round in 0..count * 4 + 20 {
        let pair = pair(&format!("{kind}-{round}"));
        let replies = race(release, &pair, || ());
        assert!(!replies.iter().all(Reply::is_ok), "two winners: {replies:#?}");
        check(&pair, &replies);

        let judged = |log: &mut JsonLines| log.fresh().iter().any(|record| record["name"] == pair[0].name());
        if logs.iter_mut().map(judged).filter(|judged| *judged).count() == 2 {
            split += 1;
        } else {
            release.route_to_all();
        }
        if split == count {
            return;
        }
    }
    panic!("only {split} {kind} races reached both replicas");
}

/// One is stored, and the other is told whose host it is.
pub fn exactly_one_wins(rule: &str) -> impl Fn(&Pair, &[Reply; 2]) {
    move |pair, replies| {
        let winner = replies.iter().position(Reply::is_ok).unwrap_or_else(|| panic!("no winner: {replies:#?}"));
        replies[1 - winner].assert_denied(rule, &format!("namespace {}", pair[winner].namespace()));
    }
}

#[test]
fn exactly_one_wins_each_of_300_races_of_each_kind() {
    let release = support::install(json!({"policy": {"rules": {"wildcard-overlap": {"mode": "deny"}}}}));
    split_races(&release, "one", 300, one_host, exactly_one_wins("host-ownership"));
    split_races(&release, "two", 300, two_hosts_in_opposite_order, exactly_one_wins("host-ownership"));
    split_races(&release, "wild", 300, wildcard_and_host, exactly_one_wins("wildcard-overlap"));
    release.cluster.create_namespaces(&["blog-prod"]);
    split_races(&release, "name", 300, one_backend_name, exactly_one_wins("name-collision"));
    release.wait_for_metric("host_conflicts", 0.0);
    release.cluster.wait_until_nothing_is_reserved();
}

#[test]
fn no_race_has_two_winners_while_a_watch_is_delayed_or_cut() {
    let release = support::install(json!({}));
    let lagging = &release.replicas[1];
    let losers_are_denied = |_: &Pair, replies: &[Reply; 2]| {
        replies.iter().filter(|reply| !reply.is_ok()).for_each(|reply| reply.assert_denied("host-ownership", ""));
    };

    // Less than the second for which a settled reservation stays: nobody should notice.
    lagging.link.impair(Traffic::IngressWatch, Fault::Delay(Duration::from_millis(200)));
    split_races(&release, "brief", 100, one_host, exactly_one_wins("host-ownership"));

    // From here on, reservations leave the ledger before the lagging replica has seen their Ingresses.
    for (kind, fault, count) in [("slow", Fault::Delay(Duration::from_millis(1500)), 30), ("cut", Fault::Cut, 3)] {
        lagging.link.impair(Traffic::IngressWatch, fault);
        split_races(&release, &format!("{kind}-early"), count, one_host, losers_are_denied);

        let [first, second] = one_host(kind);
        release.route_to(0);
        release.cluster.store(&first).ok();
        wait::until("the reservation to go", || !release.cluster.reserved().contains(&format!("shop/{kind}")));
        release.route_to(1);
        release.cluster.store(&second).assert_denied("host-ownership", "");

        release.route_to_all();
        split_races(&release, &format!("{kind}-late"), count, one_host, losers_are_denied);
    }

    lagging.link.mend();
    let after = Ingress::new("shop/after", &["after.example.com"]);
    release.on_each_replica(wait::PATIENCE, "the watch to resume", || release.cluster.dry_run(&after).success());
    split_races(&release, "mended", 20, one_host, exactly_one_wins("host-ownership"));
    release.wait_for_metric("host_conflicts", 0.0);
}

#[test]
fn no_race_has_two_winners_when_a_replica_is_killed_in_it() {
    let mut release = support::install(json!({}));
    let mut interrupted = 0;
    for round in 0..200 {
        let victim = round % 2;
        // Two connections, one to each replica, are then at hand.
        split_races(&release, &format!("warm-{round}"), 1, one_host, exactly_one_wins("host-ownership"));
        let process = &release.replicas[victim].process;
        let pair = one_host(&format!("killed-{round}"));
        let replies = race(&release, &pair, || {
            // Not a wait: it moves the kill through the stages of a call.
            thread::sleep(Duration::from_millis(round as u64 * 3 % 30));
            process.kill();
        });
        interrupted += usize::from(replies.iter().any(|reply| reply.code == 500));
        for reply in replies.iter().filter(|reply| !reply.is_ok()) {
            assert!(reply.is_denied_by("host-ownership") || reply.text.contains("failed calling webhook"), "{reply:?}");
        }

        // The losers try again, with a replica that knows only what the cluster holds.
        release.replicas[victim] = release.start_replica();
        release.wait_until_ready(&release.replicas[victim]);
        release.route_to(victim);
        let retries =
            pair.iter().zip(&replies).map(|(ingress, reply)| reply.is_ok() || release.cluster.store(ingress).is_ok());
        assert_eq!(retries.filter(|stored| *stored).count(), 1, "round {round}: {replies:#?}");
        release.route_to_all();
        if interrupted == 12 {
            return;
        }
    }
    panic!("only {interrupted} kills interrupted a call");
}

#[test]
fn a_thousand_new_hosts_from_16_clients_and_500_in_one_ingress_are_admitted() {
    let release = support::install(json!({}));
    let cluster = &release.cluster;
    // A call that outlasts the webhook's timeout fails its create.
    thread::scope(|scope| {
        for client in 0..16 {
            scope.spawn(move || {
                for number in (client..1000).step_by(16) {
                    let id = format!("{}/web-{number}", ["shop", "blog"][number % 2]);
                    cluster.create(&Ingress::new(&id, &[format!("web-{number}.example.com")])).ok();
                }
            });
        }
    });
    for replica in &release.replicas {
        assert!(replica.metric("reservations_total", &[r#"outcome="granted""#]) > 0.0, "a replica took no part");
    }

    let hosts: Vec<_> = (0..500).map(|number| format!("many-{number}.example.com")).collect();
    cluster.create(&Ingress::new("shop/many", &hosts)).ok();
    cluster.create(&Ingress::new("blog/last", &hosts[499..])).assert_held_by("shop");
    release.wait_for_metric("index_ingresses", 1001.0);
    release.wait_for_metric("index_hosts", 1500.0);
}
