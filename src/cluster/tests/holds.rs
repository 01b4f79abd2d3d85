//! A host is kept for its namespace after its object has left it.

use std::time::Duration;

use tokio::time::sleep;

use super::api_server::{HOLDS, REPLICAS};
use super::etcd::{KINDS, Route, route};
use super::world::{Answer, EVERY_KIND, HOST, SECOND, SHARED_HOST, TTL, World, taken};

const HOLDING: &str = "[ingress, gateway-api, traefik]\nholdDeletedHosts: 2m";
const HOLD: Duration = Duration::from_mins(2);

/// `owner` has been stored, and then each of `others`, and then `owner` has been deleted.
async fn after_deleting(owner: &Route, others: &[Route]) -> World {
    let world = World::with_kinds(HOLDING).await;
    for route in [owner].into_iter().chain(others) {
        world.create_and_settle(0, route.clone()).await;
    }
    world.delete(owner).await;
    world
}

impl World {
    async fn dry_run(&self, route: &Route) -> Answer {
        self.replicas[1].review(route, None, true).await
    }
}

#[tokio::test(start_paused = true)]
async fn a_host_is_kept_until_the_hold_ends() {
    for kind in KINDS {
        let world = after_deleting(&route("a", HOST).of(kind), &[]).await;
        sleep(HOLD - 2 * SECOND).await;
        assert_eq!(world.dry_run(&route("b", HOST).at("/b")).await, taken());
        assert_eq!(world.dry_run(&route("b", "*.example.com")).await, Answer::Denied("wildcard-overlap".into()));
        assert_eq!(world.dry_run(&route("a", HOST).named("other")).await, Answer::Granted);
        sleep(5 * SECOND).await;
        assert_eq!(world.dry_run(&route("b", HOST)).await, Answer::Granted);
        assert!(world.etcd().holds["data"]["holds"].as_str().unwrap().contains(r#""holds":[]"#));
    }
}

#[tokio::test(start_paused = true)]
async fn so_is_one_that_an_update_drops_or_that_a_list_lacks() {
    let world = World::with_kinds(HOLDING).await;
    world.create_and_settle(0, route("a", HOST)).await;
    world.create_and_settle(0, route("a", "old.example.com").named("old")).await;
    let moved = Route { hosts: vec!["new.example.com"], ..world.etcd().routes[&route("a", HOST).key()].clone() };
    world.change(|server| assert!(server.etcd.store(moved, 0)));
    sleep(SECOND).await;
    (0..REPLICAS).for_each(|replica| world.hold(replica, "Ingress"));
    world.delete(&route("a", "").named("old")).await;
    world.force_list(1, "Ingress", Duration::ZERO);
    sleep(SECOND).await;
    for host in [HOST, "old.example.com"] {
        assert_eq!(world.dry_run(&route("b", host)).await, taken(), "{host}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_invitation_goes_on_counting_and_the_routes_stay_the_owners() {
    let world = after_deleting(&route("a", HOST).inviting("c"), &[]).await;
    assert_eq!(world.dry_run(&route("c", HOST)).await, taken());
    world.create_and_settle(0, route("c", HOST).at("/c")).await;
    assert_eq!(world.dry_run(&route("a", HOST)).await, Answer::Granted);

    let world = after_deleting(&route("a", SHARED_HOST), &[]).await;
    assert_eq!(world.dry_run(&route("b", SHARED_HOST)).await, taken());
    assert_eq!(world.dry_run(&route("b", SHARED_HOST).at("/b")).await, Answer::Granted);
}

#[tokio::test(start_paused = true)]
async fn an_owner_that_comes_back_to_a_shared_host_is_its_owner_for_good() {
    let owner = route("a", HOST).inviting("c");
    let mut world = after_deleting(&owner, &[route("c", HOST).at("/c").inviting("b")]).await;
    world.create_and_settle(0, Route { uid: 1, ..owner }).await;
    sleep(2 * HOLD).await;
    (0..REPLICAS).for_each(|replica| world.restart(replica, HOLDING));
    world.until_ready().await;
    assert_eq!(world.dry_run(&route("b", HOST).at("/b")).await, taken());
    assert_eq!(world.replicas[1].conflicts(), []);
}

#[tokio::test(start_paused = true)]
async fn a_sharers_hold_outlasts_the_coming_of_another_that_is_invited() {
    let (world, sharer) = (World::with_kinds(HOLDING).await, route("c", HOST).at("/c"));
    world.create_and_settle(0, route("a", HOST).inviting("b, c")).await;
    world.create_and_settle(0, sharer.clone()).await;
    world.delete(&sharer).await;
    world.create_and_settle(0, route("b", HOST).at("/b")).await;
    assert_eq!(world.dry_run(&route("b", HOST).at("/c").named("second")).await, taken());
    assert_eq!(world.dry_run(&sharer).await, Answer::Granted);
}

#[tokio::test(start_paused = true)]
async fn to_delete_a_squatter_evicts_it() {
    let (world, squatter) = (World::with_kinds(HOLDING).await, route("b", HOST).at("/b"));
    world.create_and_settle(0, route("a", HOST)).await;
    sleep(2 * SECOND).await;
    world.change(|server| assert!(server.etcd.store(squatter.clone(), 1000)));
    sleep(SECOND).await;
    world.delete(&squatter).await;
    assert_eq!(world.dry_run(&squatter).await, taken());
    assert_eq!(world.dry_run(&route("a", HOST).at("/b").named("second")).await, Answer::Granted);
}

#[tokio::test(start_paused = true)]
async fn an_object_that_comes_back_withdraws_what_its_hold_invited() {
    let world = after_deleting(&route("a", HOST).inviting("c"), &[]).await;
    world.create_and_settle(0, route("a", HOST)).await;
    assert_eq!(world.dry_run(&route("c", HOST).at("/c")).await, taken());
}

#[tokio::test(start_paused = true)]
async fn a_wildcard_that_the_owner_had_accepted_does_not_keep_it_out() {
    let world = after_deleting(&route("a", HOST).inviting("c"), &[route("c", "*.example.com")]).await;
    assert_eq!(world.dry_run(&route("a", HOST).inviting("c")).await, Answer::Granted);
}

#[tokio::test(start_paused = true)]
async fn a_stranger_that_got_past_the_hold_is_not_joined() {
    let mut world = after_deleting(&route("a", HOST).inviting("c"), &[]).await;
    world.restart(0, EVERY_KIND);
    world.until_ready().await;
    world.create_and_settle(0, route("b", HOST).at("/b")).await;
    for has_left in [false, true] {
        if has_left {
            world.delete(&route("b", HOST)).await;
        }
        for namespace in ["a", "c"] {
            assert_eq!(world.dry_run(&route(namespace, HOST).at("/x")).await, taken(), "{namespace}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_policy_with_no_holds_ends_them_for_good() {
    let mut world = after_deleting(&route("a", HOST), &[]).await;
    world.replicas.iter().for_each(|replica| replica.reload(""));
    sleep(2 * SECOND).await;
    assert_eq!(world.dry_run(&route("b", HOST)).await, Answer::Granted);
    world.restart(1, HOLDING);
    world.until_ready().await;
    assert_eq!(world.dry_run(&route("b", HOST)).await, Answer::Granted);
}

#[tokio::test(start_paused = true)]
async fn holds_that_cannot_be_saved_fail_no_write() {
    let mut world = World::with_kinds(HOLDING).await;
    world.change(|server| server.links.iter_mut().for_each(|link| _ = link.refusals.insert(HOLDS, 403)));
    world.restart(1, HOLDING);
    world.until_ready().await;
    world.create_and_settle(1, route("a", HOST)).await;
    world.delete(&route("a", HOST)).await;
    assert_eq!(world.dry_run(&route("b", HOST)).await, taken());
    assert!(!world.replicas[1].metrics.encode().contains("ingress_guard_hold_failures_total 0"));

    world.mend_links();
    sleep(3 * SECOND).await;
    (0..REPLICAS).for_each(|replica| world.restart(replica, HOLDING));
    world.until_ready().await;
    assert_eq!(world.dry_run(&route("b", HOST)).await, taken());
}

/// The owner comes and goes in any kind, while watches stall, lists are forced and replicas restart. Returns how often
/// it came back.
async fn reinstall_through_faults(kinds: &str) -> Result<usize, String> {
    let (mut world, mut returns) = (World::with_kinds(kinds).await, 0);
    let draw = |namespace| route(namespace, HOST).of(KINDS[fastrand::usize(..KINDS.len())]);
    let mut stored = Some(draw("a").inviting("c"));
    world.create_and_settle(0, stored.clone().unwrap()).await;
    if fastrand::bool() {
        world.create_and_settle(0, draw("c").at("/c")).await;
    }
    for step in 0..60 {
        // The first replica's watches stay sound, so that some replica sees each deletion in time.
        let (replica, shaky, kind) = (fastrand::usize(..REPLICAS), fastrand::usize(1..REPLICAS), draw("").kind);
        match fastrand::u8(..8) {
            0 => world.hold(shaky, kind),
            1 => world.force_list(shaky, kind, SECOND / 4),
            2 => world.mend_links(),
            3 => world.restart(shaky, kinds),
            _ => {}
        }
        if world.replicas[replica].cluster.why_not_ready().is_none() {
            for rival in [draw("b").at("/b"), draw("c").named("thief").of(stored.as_ref().map_or(kind, |one| one.kind))]
            {
                let is_guarded = rival.namespace == "b" || stored.is_some();
                if is_guarded && world.replicas[replica].review(&rival, None, true).await == Answer::Granted {
                    return Err(format!("at step {step}, {rival:?} was admitted"));
                }
            }
        }
        if let Some(owner) = stored.take() {
            world.change(|server| server.etcd.delete(owner.key()));
        } else if world.replicas[replica].cluster.why_not_ready().is_none() {
            let owner = draw("a").inviting("c");
            match world.attempt(replica, &owner).await {
                Answer::Granted => {
                    world.change(|server| assert!(server.etcd.store(owner.clone(), 1000 + step)));
                    (stored, returns) = (Some(owner), returns + 1);
                }
                Answer::Unavailable => world.mend_links(),
                denied => return Err(format!("at step {step}, {owner:?} was {denied:?}")),
            }
        }
        sleep(TTL.mul_f64(fastrand::f64().powi(4))).await;
    }
    Ok(returns)
}

#[test]
fn through_any_faults_the_owner_comes_back_and_no_rival_gets_in() {
    let run = |seed, kinds| {
        fastrand::seed(seed);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
        runtime.block_on(reinstall_through_faults(kinds))
    };
    for seed in 0..std::env::var("SIMULATION_SEEDS").map_or(12, |seeds| seeds.parse().unwrap()) {
        let returns = run(seed, HOLDING).unwrap_or_else(|breach| panic!("seed {seed}: {breach}"));
        assert!(returns >= 10, "seed {seed}: {returns}");
    }
    assert!(run(0, EVERY_KIND).is_err(), "with no holds, it must fail");
}
