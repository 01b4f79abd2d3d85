//! The orders of events under which a lock for each host would store a duplicate, and the ledger's limits.

use std::sync::Arc;
use std::time::Duration;

use super::world::{TTL, World, Write};
use crate::hosts::ledger::{Outcome, Reservation, Room};
use crate::hosts::{ConflictKind, HostTable};

pub const HOST: &str = "shop.example.com";
pub const SECOND: Duration = Duration::from_secs(1);

#[derive(Debug, PartialEq)]
pub enum Answer {
    Granted,
    Refused,
    Behind,
    Unconfirmed,
}
use Answer::*;

impl World {
    fn ask(&mut self, replica: usize, write: &Write) -> Answer {
        match self.round(replica, &[write.request.as_ref().unwrap()]).as_deref() {
            None => Behind,
            Some([Outcome::Granted(_)]) => Granted,
            Some([Outcome::Refused(_)]) => Refused,
            Some([Outcome::Unconfirmed]) => Unconfirmed,
            Some(other) => panic!("{other:?}"),
        }
    }

    pub fn attempt(&mut self, replica: usize, namespace: &str, routes: &[&str]) -> Answer {
        let write = self.write(namespace, "attempt", routes);
        self.ask(replica, &write)
    }

    pub fn admit(&mut self, replica: usize, namespace: &str, name: &str, routes: &[&str]) -> Write {
        let write = self.write(namespace, name, routes);
        assert_eq!(self.ask(replica, &write), Granted);
        write
    }

    pub fn create(&mut self, replica: usize, namespace: &str, name: &str, routes: &[&str]) {
        let write = self.admit(replica, namespace, name, routes);
        assert!(self.land(write));
    }

    pub fn catch_up(&mut self, replica: usize) {
        super::KINDS.iter().for_each(|kind| self.deliver(replica, kind, usize::MAX));
    }

    /// Two rounds, `time` apart.
    pub fn tidy(&mut self, replica: usize, time: Duration) {
        self.round(replica, &[]).unwrap();
        self.now += time;
        self.round(replica, &[]).unwrap();
    }

    /// Namespace `a` holds the host, and every replica knows.
    pub fn with_holder() -> World {
        let mut world = World::new();
        world.create(0, "a", "web", &[HOST]);
        (0..3).for_each(|replica| world.catch_up(replica));
        world.tidy(0, SECOND);
        assert!(world.storage.ledger.0.pending.is_empty());
        world
    }
}

#[test]
fn a_recreate_through_a_lagging_replica_after_another_took_the_host() {
    let mut world = World::with_holder();
    world.delete("a", "web");
    world.catch_up(0);
    world.create(0, "b", "web", &[HOST]);
    assert_eq!(world.attempt(1, "a", &["shop.example.com/elsewhere"]), Refused);
    world.catch_up(0);
    world.tidy(0, SECOND);
    assert_eq!(world.attempt(1, "a", &[HOST]), Behind);
    world.catch_up(1);
    assert_eq!(world.attempt(1, "a", &[HOST]), Refused);
}

#[test]
fn a_deleted_ingress_that_a_list_has_not_swept_yet_makes_no_joint_holder() {
    let mut world = World::with_holder();
    world.delete("a", "web");
    world.catch_up(0);
    world.create(0, "b", "web", &[HOST]);
    world.relist(1, "Ingress");
    assert_eq!(world.attempt(1, "a", &["shop.example.com/elsewhere"]), Refused);
}

#[test]
fn a_second_ingress_in_flight_holds_the_host_when_the_first_goes() {
    let mut world = World::with_holder();
    world.admit(0, "a", "second", &[HOST]);
    world.delete("a", "web");
    world.catch_up(1);
    assert_eq!(world.attempt(1, "b", &[HOST]), Refused);
}

#[test]
fn a_delete_does_not_release_the_reservation_of_a_recreate() {
    let mut world = World::with_holder();
    world.delete("a", "web");
    world.admit(0, "a", "web", &[HOST]);
    world.catch_up(1);
    world.tidy(1, 2 * SECOND);
    assert_eq!(world.attempt(1, "b", &[HOST]), Refused);
}

#[test]
fn a_reservation_that_expires_while_a_replica_lags_raises_the_floor() {
    let mut world = World::new();
    world.create(0, "a", "web", &[HOST]);
    world.round(1, &[]).unwrap();
    world.now += TTL;
    assert_eq!(world.attempt(1, "b", &[HOST]), Refused);
    assert!(world.storage.ledger.0.pending.is_empty());
    assert_eq!(world.attempt(1, "b", &[HOST]), Behind);
}

#[test]
fn a_clock_that_is_ahead_expires_nothing_early() {
    let mut world = World::new();
    world.replicas[1].clock_offset = 100 * SECOND;
    world.admit(0, "a", "web", &[HOST]);
    world.tidy(1, SECOND);
    assert_eq!(world.attempt(1, "b", &[HOST]), Refused);
}

#[test]
fn a_refused_request_for_several_hosts_leaves_its_sibling_alone() {
    let mut world = World::new();
    world.admit(2, "c", "web", &["taken.example.com"]);
    let (both, one) = (world.write("a", "both", &[HOST, "taken.example.com"]), world.write("a", "one", &[HOST]));
    let outcomes = world.round(0, &[both.request.as_ref().unwrap(), one.request.as_ref().unwrap()]).unwrap();
    assert!(matches!(outcomes[..], [Outcome::Refused(_), Outcome::Granted(_)]));
    assert_eq!(world.attempt(1, "b", &[HOST]), Refused);
}

#[test]
fn a_wildcard_and_a_host_under_it_do_not_both_win() {
    for [first, second] in [[HOST, "*.example.com"], ["*.example.com", HOST]] {
        let mut world = World::new();
        world.admit(0, "a", "web", &[first]);
        assert_eq!(world.attempt(1, "b", &[second]), Refused);
    }
}

#[test]
fn a_failed_create_blocks_for_the_ttl_and_no_longer() {
    let mut world = World::new();
    world.admit(0, "a", "web", &[HOST]);
    world.tidy(1, TTL - SECOND);
    assert_eq!(world.attempt(1, "b", &[HOST]), Refused);
    world.tidy(1, SECOND);
    assert_eq!(world.attempt(1, "b", &[HOST]), Granted);
}

#[test]
fn a_dry_run_reserves_nothing() {
    let mut world = World::new();
    let mut write = world.write("a", "web", &[HOST]);
    write.request.as_mut().unwrap().dry_run = true;
    assert_eq!(world.ask(0, &write), Granted);
    assert_eq!(world.storage.ledger, Default::default());
}

#[test]
fn on_a_shared_host_routes_are_reserved() {
    let mut world = World::new();
    let entries = serde_json::from_str(r#"[{"names": ["shop.example.com"], "shared": true}]"#).unwrap();
    world.table = HostTable::new(entries).unwrap().into();
    world.admit(0, "a", "web", &["shop.example.com/cart"]);
    let same = world.write("b", "web", &["shop.example.com/cart/"]);
    let outcomes = world.round(1, &[same.request.as_ref().unwrap()]).unwrap();
    assert!(matches!(&outcomes[..], [Outcome::Refused(found)] if matches!(found[0].kind, ConflictKind::Route(_))));
    assert_eq!(world.attempt(1, "b", &["shop.example.com/pay"]), Granted);
}

#[test]
fn one_namespace_cannot_fill_the_ledger() {
    let mut world = World::new();
    let mut outcome = |namespace: &str, batch: usize, hosts: usize| {
        let hosts: Vec<String> =
            (0..hosts).map(|host| format!("host-{batch}-{host}.{namespace}.example.com")).collect();
        let write = world.write(namespace, "web", &hosts.iter().map(String::as_str).collect::<Vec<_>>());
        world.round(0, &[write.request.as_ref().unwrap()]).unwrap().remove(0)
    };
    assert_eq!(outcome("a", 0, 6000), Outcome::TooLarge);
    assert_eq!(outcome("a", 1, 3000), Outcome::Granted(Vec::new()));
    assert_eq!(outcome("a", 2, 3000), Outcome::Full);
    assert_eq!(outcome("b", 3, 1000), Outcome::Granted(Vec::new()));
}

#[test]
fn a_namespace_with_little_pending_has_room_beside_a_hundred_at_their_limit() {
    let (mut ledger, mut room) = (Vec::new(), Room::default());
    let mut world = World::new();
    let mut reservation = |namespace: &str, bytes: usize| {
        let request = world.write(namespace, "web", &[HOST]).request.unwrap();
        Reservation { bytes, ..Arc::into_inner(request.reservation).unwrap() }
    };
    for namespace in 0..100 {
        for bytes in [200_000, 50_000, 10_000, 2000, 400, 100] {
            let next = reservation(&format!("greedy-{namespace}"), bytes);
            while room.fits(&next) {
                room.count_in_flight(&next);
                ledger.push(bytes);
            }
        }
    }
    assert!((800_000..1_000_000).contains(&ledger.iter().sum::<usize>()));
    assert!(room.fits(&reservation("shop", 2500)));
}
