//! The orders of events under which a lock for each host would store a duplicate.

use tokio::time::sleep;

use super::etcd::{Route, route};
use super::world::{Answer, HOST, INGRESSES_ALONE, SECOND, SHARED_HOST, TTL, World, taken};

#[tokio::test(start_paused = true)]
async fn a_recreate_through_a_lagging_replica_after_another_took_the_host() {
    let world = World::with_holder().await;
    let again = route("a", HOST).at("/elsewhere");
    world.hold(1, "Ingress");
    world.delete(&again).await;
    world.create(0, route("b", HOST)).await;
    assert_eq!(world.attempt(1, &again).await, taken());
    sleep(3 * SECOND).await;
    assert_ne!(world.attempt(1, &again).await, Answer::Granted);
    world.mend_links();
    assert_eq!(world.attempt(1, &again).await, taken());
}

#[tokio::test(start_paused = true)]
async fn a_deleted_object_gives_no_right_through_a_replica_that_is_listing_again() {
    for namespace in ["a", "c"] {
        let (world, inviter) = (World::new().await, route("a", HOST).inviting("c"));
        world.create_and_settle(0, inviter.clone()).await;
        world.hold(1, "Ingress");
        world.delete(&inviter).await;
        world.create(0, route("b", HOST)).await;
        world.force_list(1, "Ingress", SECOND / 4);
        for _ in 0..12 {
            assert_eq!(world.attempt(1, &route(namespace, HOST).at("/elsewhere")).await, taken(), "{namespace}");
            sleep(SECOND / 10).await;
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_deleted_object_gives_no_right_while_only_its_own_watch_lags() {
    for namespace in ["a", "c"] {
        let (world, inviter) = (World::new().await, route("a", HOST).of("HTTPRoute").inviting("c"));
        world.create_and_settle(0, inviter.clone()).await;
        world.hold(1, "HTTPRoute");
        world.delete(&inviter).await;
        world.create_and_settle(0, route("b", HOST)).await;
        let joining = route(namespace, HOST).at("/elsewhere");
        assert_eq!(world.attempt(1, &joining).await, Answer::Unavailable, "{namespace}");
        world.mend_links();
        assert_eq!(world.attempt(1, &joining).await, taken(), "{namespace}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_invitation_that_stands_lets_its_guest_in_beside_any_kind() {
    let world = World::new().await;
    world.create_and_settle(0, route("a", HOST).of("HTTPRoute").inviting("c")).await;
    world.create_and_settle(0, route("a", HOST).at("/a")).await;
    assert_eq!(world.attempt(1, &route("c", HOST).at("/c")).await, Answer::Granted);
    assert_eq!(world.attempt(1, &route("b", HOST).at("/b")).await, taken());
}

#[tokio::test(start_paused = true)]
async fn a_write_in_flight_holds_the_host_when_the_stored_object_goes() {
    for name in ["web", "second"] {
        let world = World::with_holder().await;
        world.admit(0, &route("a", HOST).named(name).at("/next")).await;
        world.delete(&route("a", HOST)).await;
        sleep(2 * SECOND).await;
        assert_eq!(world.attempt(1, &route("b", HOST)).await, taken());
    }
}

#[tokio::test(start_paused = true)]
async fn a_reservation_that_expires_while_every_replica_lags_raises_the_floor() {
    let world = World::new().await;
    (0..3).for_each(|replica| world.hold(replica, "Ingress"));
    world.create(0, route("a", HOST)).await;
    sleep(TTL + 5 * SECOND).await;
    let etcd = world.etcd();
    assert_eq!((etcd.reservations(), etcd.floor("Ingress")), (0, etcd.changes[0].route.version));
    assert_ne!(world.attempt(1, &route("b", HOST)).await, Answer::Granted);
}

#[tokio::test(start_paused = true)]
async fn a_refused_write_for_several_hosts_leaves_its_sibling_alone() {
    let world = World::new().await;
    world.admit(2, &route("c", "taken.example.com")).await;
    let (both, one) = (Route { hosts: vec![HOST, "taken.example.com"], ..route("a", HOST) }, route("a", HOST));
    assert_eq!(tokio::join!(world.attempt(0, &both), world.attempt(0, &one)), (taken(), Answer::Granted));
    assert_eq!(world.attempt(1, &route("b", HOST)).await, taken());
}

#[tokio::test(start_paused = true)]
async fn a_wildcard_and_a_host_under_it_do_not_both_win() {
    for [first, second] in [[HOST, "*.example.com"], ["*.example.com", HOST]] {
        let world = World::new().await;
        world.admit(0, &route("a", first)).await;
        assert_eq!(world.attempt(1, &route("b", second)).await, Answer::Denied("wildcard-overlap".into()));
    }
}

#[tokio::test(start_paused = true)]
async fn a_failed_create_blocks_for_the_ttl_and_no_longer() {
    let world = World::new().await;
    world.admit(0, &route("a", HOST)).await;
    sleep(TTL - SECOND).await;
    assert_eq!(world.attempt(1, &route("b", HOST)).await, taken());
    sleep(3 * SECOND).await;
    assert_eq!(world.attempt(1, &route("b", HOST)).await, Answer::Granted);
}

#[tokio::test(start_paused = true)]
async fn a_dry_run_reserves_nothing() {
    let world = World::new().await;
    assert_eq!(world.replicas[0].review(&route("a", HOST), None, true).await, Answer::Granted);
    assert_eq!(world.attempt(1, &route("b", HOST)).await, Answer::Granted);
}

#[tokio::test(start_paused = true)]
async fn on_a_shared_host_routes_are_reserved() {
    let world = World::new().await;
    world.admit(0, &route("a", SHARED_HOST).at("/cart")).await;
    assert_eq!(world.attempt(1, &route("b", SHARED_HOST).at("/cart/")).await, taken());
    assert_eq!(world.attempt(1, &route("b", SHARED_HOST).at("/pay")).await, Answer::Granted);
}

#[tokio::test(start_paused = true)]
async fn settling_raises_the_floor_of_its_own_kind_alone() {
    let world = World::new().await;
    world.hold(1, "HTTPRoute");
    world.create_and_settle(0, route("a", HOST).of("HTTPRoute")).await;
    let etcd = world.etcd();
    assert_eq!((etcd.floor("Ingress"), etcd.floor("HTTPRoute")), (0, etcd.changes[0].route.version));
    assert_ne!(world.attempt(1, &route("b", HOST)).await, Answer::Granted);
}

#[tokio::test(start_paused = true)]
async fn objects_of_one_name_and_two_kinds_are_two() {
    let (world, namesake) = (World::with_holder().await, route("a", "other.example.com").of("HTTPRoute"));
    world.create(0, namesake.clone()).await;
    world.delete(&namesake).await;
    world.force_list(0, "HTTPRoute", SECOND / 10);
    sleep(SECOND).await;
    assert_eq!(world.attempt(0, &route("b", HOST)).await, taken());
}

#[tokio::test(start_paused = true)]
async fn a_replica_with_an_older_policy_follows_a_kind_that_others_reserve() {
    let mut world = World::new().await;
    world.restart(1, INGRESSES_ALONE);
    sleep(SECOND).await;
    world.create_and_settle(0, route("a", HOST).of("HTTPRoute")).await;
    assert_eq!(world.attempt(1, &route("b", HOST)).await, taken());
}

#[tokio::test(start_paused = true)]
async fn a_guest_that_is_stored_before_its_inviter_does_not_get_the_inviters_route() {
    let world = World::new().await;
    world.admit(0, &route("a", HOST).at("/a").inviting("c")).await;
    world.create(0, route("c", HOST).at("/c")).await;
    sleep(SECOND / 2).await;
    let old = world.etcd().routes[&route("c", HOST).key()].clone();
    assert_eq!(world.replicas[1].review(&old.clone().at("/a"), Some(&old), false).await, taken());
}
