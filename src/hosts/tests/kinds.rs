//! The orders of events that only watches of several kinds can give, and the ledger's two keys.

use std::collections::BTreeMap;

use super::interleavings::{Answer::*, HOST, SECOND};
use super::world::World;
use crate::hosts::ledger::{Ledger, Texts};

#[test]
fn a_deleted_route_that_a_lagging_watch_still_shows_lets_no_one_back_in() {
    let mut world = World::new();
    world.create(0, "shop", "HTTPRoute/web", &[HOST]);
    (0..3).for_each(|replica| world.catch_up(replica));
    world.delete("shop", "HTTPRoute/web");
    world.catch_up(0);
    world.create(0, "blog", "web", &[HOST]);
    world.deliver(1, "Ingress", 1);
    assert_eq!(world.attempt(1, "shop", &["shop.example.com/elsewhere"]), Unconfirmed);
    world.catch_up(1);
    assert_eq!(world.attempt(1, "shop", &["shop.example.com/elsewhere"]), Refused);
}

#[test]
fn settling_raises_the_floor_of_its_own_kind_alone() {
    let mut world = World::new();
    world.create(0, "shop", "HTTPRoute/web", &[HOST]);
    world.catch_up(0);
    world.tidy(0, SECOND);
    assert_eq!(world.storage.ledger.0.floors, BTreeMap::from([("HTTPRoute".into(), 1)]));
    assert_eq!(world.attempt(1, "blog", &[HOST]), Behind);
    world.deliver(1, "HTTPRoute", 1);
    assert_eq!(world.attempt(1, "blog", &[HOST]), Refused);
}

#[test]
fn objects_of_one_name_and_two_kinds_are_two() {
    let mut world = World::with_holder();
    world.create(0, "a", "HTTPRoute/web", &["other.example.com"]);
    world.delete("a", "HTTPRoute/web");
    world.relist(0, "HTTPRoute");
    world.catch_up(0);
    assert_eq!(world.attempt(0, "b", &[HOST]), Refused);
}

#[test]
fn the_floor_of_a_kind_that_has_gone_stops_no_other() {
    let mut world = World::new();
    world.create(0, "shop", "IngressRoute/web", &[HOST]);
    world.catch_up(0);
    world.tidy(0, SECOND);
    world.remove_crd("IngressRoute");
    world.restart(1, &super::KINDS);
    world.catch_up(1);
    assert_eq!(world.attempt(1, "blog", &[HOST]), Granted);
}

#[test]
fn a_replica_with_an_older_policy_follows_a_kind_that_others_reserve() {
    let mut world = World::new();
    world.restart(1, &["Ingress"]);
    world.create(0, "shop", "HTTPRoute/web", &[HOST]);
    world.catch_up(0);
    world.tidy(0, SECOND);
    assert_eq!(world.attempt(1, "blog", &[HOST]), Behind);
    (0..2).for_each(|_| world.deliver(1, "HTTPRoute", 0));
    assert_eq!(world.attempt(1, "blog", &[HOST]), Refused);
}

#[test]
fn the_first_stored_format_is_read_and_written_unchanged() {
    let text = r#"{"version":1,"uid":"u","floor":7,"pending":[{"id":"1","uid":"i","base":0,"bytes":180,"namespace":"a","name":"web","class":"nginx","shareWith":["b"],"claims":[{"host":"shop.example.com","whole":true,"routes":["P/"]}]}]}"#;
    let ledger = Ledger::from_texts(&Texts { ledger: Some(text.into()), kinds: None }, "u", BTreeMap::new).unwrap();
    assert_eq!(ledger.to_texts().ledger.unwrap(), text);
}

#[test]
fn other_kinds_stay_out_of_the_first_key() {
    let mut world = World::new();
    world.admit(0, "blog", "web", &["blog.example.com"]);
    world.admit(0, "shop", "IngressRoute/web", &[HOST]);
    let (ledger, texts) = (&world.storage.ledger.0, world.storage.ledger.0.to_texts());
    assert!(!texts.ledger.as_ref().unwrap().contains(HOST));
    assert_eq!(Ledger::from_texts(&texts, "", BTreeMap::new).as_ref().unwrap(), ledger);
}
