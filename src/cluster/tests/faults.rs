//! What a replica does when etcd is restored, a kind cannot be listed, or everything is read again.

use tokio::time::sleep;

use super::etcd::{KINDS, Route, route};
use super::world::{Answer, EVERY_KIND, HOST, SECOND, TTL, World, taken};

const FREE: &str = "free.example.com";

#[tokio::test(start_paused = true)]
async fn a_restore_to_a_time_when_a_reservation_was_pending_heals() {
    for kind in KINDS {
        let world = World::new().await;
        let pending = route("a", HOST).of(kind);
        world.admit(0, &pending).await;
        let backup = world.etcd();
        world.change(|server| {
            server.etcd.version += 1000;
            server.etcd.store(pending, 0);
        });
        sleep(SECOND / 2).await;
        world.restore(backup, 0).await;
        sleep(2 * TTL).await;
        for replica in 0..3 {
            assert_eq!(world.replicas[replica].review(&route("b", HOST), None, true).await, Answer::Granted, "{kind}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_restore_brings_back_a_holder_that_had_gone() {
    for jump in [0, 1_000_000] {
        let world = World::with_holder().await;
        let backup = world.etcd();
        world.delete(&route("a", HOST)).await;
        world.restore(backup, jump).await;
        sleep(3 * SECOND).await;
        assert_eq!(world.attempt(1, &route("b", HOST)).await, taken(), "{jump}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_floor_above_its_kinds_version_fails_no_write_and_frees_no_host() {
    for kind in KINDS {
        let world = World::with_holder().await;
        world.change(|server| server.etcd.set_floor(kind, 1 << 40));
        assert_eq!(world.attempt(1, &route("b", FREE)).await, Answer::Granted, "{kind}");
        assert_eq!(world.attempt(2, &route("c", "other.example.com")).await, Answer::Granted, "{kind}");
        assert_eq!(world.attempt(2, &route("b", HOST)).await, taken(), "{kind}");
        assert!(world.etcd().floor(kind) <= world.etcd().version);
    }
}

#[tokio::test(start_paused = true)]
async fn so_it_does_while_the_kind_is_busy() {
    let world = World::with_holder().await;
    world.change(|server| server.etcd.set_floor("Ingress", 1 << 40));
    let edits = async {
        loop {
            world.change(|server| _ = server.etcd.store(server.etcd.routes.values().next().unwrap().clone(), 0));
            sleep(SECOND / 10).await;
        }
    };
    let free = route("b", FREE);
    tokio::select! {
        answer = world.attempt(1, &free) => assert_eq!(answer, Answer::Granted),
        () = edits => {}
    }
}

#[tokio::test(start_paused = true)]
async fn a_slow_list_after_a_failed_one_is_waited_for() {
    let mut world = World::new().await;
    for name in ["a", "b", "c", "d", "e", "f"] {
        world.create(0, route("a", HOST).of("HTTPRoute").named(name).at(format!("/{name}").leak())).await;
    }
    world.change(|server| _ = server.links[1].refusals.insert("HTTPRoute", 500));
    world.restart(1, EVERY_KIND);
    sleep(SECOND).await;
    world.mend_links();
    world.change(|server| server.links[1].list_pace = 2 * SECOND);
    sleep(20 * SECOND).await;
    assert_eq!(world.replicas[1].cluster.why_not_ready().unwrap(), "HTTPRoutes are not listed yet");
}

#[tokio::test(start_paused = true)]
async fn a_conflict_that_the_policy_passes_over_is_asked_about_once() {
    let world = World::with_holder().await;
    let controllers = "controllers: {traefik: traefik}\n";
    let lenient =
        "overrides: [{match: {namespaces: [a], hosts: [shop.example.com]}, rules: {host-ownership: {mode: ignore}}}]";
    world.replicas[0].reload(&format!("{controllers}{lenient}"));
    world.change(|server| _ = server.etcd.store(route("b", "").at("/a-path-that-outranks-every-rule-with-a-host"), 0));
    sleep(SECOND).await;
    let old = world.etcd().routes[&route("a", HOST).key()].clone();
    let new = Route { hosts: vec![HOST, "web.example.com"], ..old.clone() };
    assert_eq!(world.replicas[0].review(&new, Some(&old), false).await, Answer::Granted);
}

#[tokio::test(start_paused = true)]
async fn the_floor_of_a_kind_that_has_gone_stops_no_other() {
    let mut world = World::new().await;
    world.create_and_settle(0, route("a", HOST).of("IngressRoute")).await;
    world.change(|server| server.etcd.remove_crd("IngressRoute"));
    world.restart(1, EVERY_KIND);
    sleep(SECOND).await;
    assert_eq!(world.attempt(1, &route("b", HOST)).await, Answer::Granted);
}

#[tokio::test(start_paused = true)]
async fn a_kind_that_cannot_be_listed_is_done_without_and_each_new_host_says_so() {
    for (code, cause) in [(403, "RBAC does not let this replica list"), (500, "the API server cannot list")] {
        let mut world = World::new().await;
        world.create_and_settle(0, route("a", HOST).of("HTTPRoute")).await;
        world.change(|server| _ = server.links[1].refusals.insert("HTTPRoute", code));
        world.restart(1, EVERY_KIND);
        sleep(20 * SECOND).await;

        let replica = &world.replicas[1];
        assert_eq!(replica.cluster.why_not_ready(), None);
        let warning = format!("\"{FREE}\" may be another namespace's: {cause} HTTPRoutes");
        assert_eq!(world.attempt(1, &route("b", FREE)).await, Answer::Unchecked(warning));
        assert!(replica.metrics.encode().contains("ingress_guard_watch_unavailable{kind=\"HTTPRoute\"} 1"));

        world.mend_links();
        sleep(20 * SECOND).await;
        assert_eq!(world.attempt(1, &route("b", HOST)).await, taken());
        assert_eq!(world.attempt(1, &route("b", FREE)).await, Answer::Granted);
        assert!(replica.metrics.encode().contains("ingress_guard_watch_unavailable{kind=\"HTTPRoute\"} 0"));
    }
}

#[tokio::test(start_paused = true)]
async fn a_guest_that_would_become_the_holder_is_warned_like_any_newcomer() {
    let mut world = World::new().await;
    world.create_and_settle(0, route("guest", HOST).at("/guest/")).await;
    world.change(|server| _ = server.links[1].refusals.insert("HTTPRoute", 403));
    world.restart(1, EVERY_KIND);
    sleep(SECOND).await;
    let old = world.etcd().routes.into_values().next().unwrap();
    let answer = world.replicas[1].review(&Route { path: "/", ..old.clone() }, Some(&old), false).await;
    assert!(matches!(answer, Answer::Unchecked(_)), "{answer:?}");
}

#[tokio::test(start_paused = true)]
async fn a_replica_that_is_not_ready_names_the_kind_that_it_waits_for() {
    let mut world = World::new().await;
    world.change(|server| _ = server.links[1].refusals.insert("HTTPRoute", 500));
    world.restart(1, EVERY_KIND);
    sleep(2 * SECOND).await;
    assert_eq!(world.replicas[1].cluster.why_not_ready().unwrap(), "HTTPRoutes are not listed yet");
}

#[tokio::test(start_paused = true)]
async fn reading_every_object_again_holds_up_no_write() {
    let world = World::with_holder().await;
    world.change(|server| server.links[1].list_pace = 30 * SECOND);
    world.replicas[1].reload("controllers: {traefik: traefik}");
    world.create_and_settle(0, route("b", FREE)).await;
    assert_eq!(world.attempt(1, &route("b", "other.example.com").named("other")).await, Answer::Granted);
    assert_eq!(world.attempt(1, &route("c", FREE)).await, taken());

    // Only an Ingress that has been read again is known to be Traefik's, and so can be outranked.
    let hostless = route("b", "").named("all").at("/a-path-that-outranks-every-rule-with-a-host");
    assert_eq!(world.replicas[1].review(&hostless, None, true).await, Answer::Granted);
    sleep(200 * SECOND).await;
    assert_eq!(world.replicas[1].review(&hostless, None, true).await, taken());
}

#[tokio::test(start_paused = true)]
async fn a_replica_that_is_behind_admits_a_route_on_a_host_that_it_knows_as_private() {
    let world = World::with_holder().await;
    world.hold(1, "Ingress");
    world.change(|server| server.links[1].list_pace = 30 * SECOND);
    world.create_and_settle(0, route("a", HOST).named("second").at("/a").inviting("c")).await;
    world.create_and_settle(0, route("c", HOST).at("/c")).await;

    // So a deploy does not wait for the ledger. The price is a route that two who trust each other both have.
    let old = world.etcd().routes[&route("a", HOST).key()].clone();
    let (same_route, new_host) = (old.clone().at("/c"), Route { hosts: vec![FREE], ..old.clone() });
    assert_eq!(world.replicas[1].review(&same_route, Some(&old), false).await, Answer::Granted);
    assert_eq!(world.replicas[1].review(&new_host, Some(&old), false).await, Answer::Unavailable);
}
