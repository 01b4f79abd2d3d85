//! The ledger's two keys, and its room.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::claimant;
use crate::hosts::Facts;
use crate::hosts::ledger::{Ledger, Outcome, Planner, Request, Reservation, Room, Texts, Write};

fn request(namespace: &str, name: &str, hosts: &[&str]) -> Request {
    let new = &claimant(namespace, name, hosts);
    Request::new(Write { new, old: None, uid: name, base: 0, dry_run: false, conflicts: &[] }, &Arc::default()).unwrap()
}

fn ask(ledger: &mut Ledger, request: &Request) -> Outcome {
    let mut plan = Planner::new(Duration::MAX).plan(ledger, &Facts::default(), &[request], &[], Duration::ZERO);
    *ledger = plan.write.unwrap_or(ledger.clone());
    plan.outcomes.remove(0).unwrap()
}

#[test]
fn the_first_stored_format_is_read_and_written_unchanged() {
    let text = r#"{"version":1,"uid":"u","floor":7,"pending":[{"id":"1","uid":"i","base":0,"bytes":180,"namespace":"a","name":"web","class":"nginx","shareWith":["b"],"claims":[{"host":"shop.example.com","whole":true,"routes":["P/"]}]}]}"#;
    let ledger = Ledger::from_texts(&Texts { ledger: Some(text.into()), kinds: None }, "u", BTreeMap::new).unwrap();
    assert_eq!(ledger.to_texts().ledger.unwrap(), text);
}

#[test]
fn other_kinds_stay_out_of_the_first_key() {
    let mut ledger = Ledger::default();
    ask(&mut ledger, &request("blog", "web", &["blog.example.com"]));
    ask(&mut ledger, &request("shop", "IngressRoute/web", &["shop.example.com"]));
    let texts = ledger.to_texts();
    assert_eq!(ledger.pending.len(), 2);
    assert!(!texts.ledger.as_ref().unwrap().contains("shop"));
    assert_eq!(Ledger::from_texts(&texts, "", BTreeMap::new).unwrap().to_texts(), texts);
}

#[test]
fn one_namespace_cannot_fill_the_ledger() {
    let large = |namespace: &str, batch: usize, hosts: usize| {
        let hosts: Vec<String> =
            (0..hosts).map(|host| format!("host-{batch}-{host}.{namespace}.example.com")).collect();
        request(namespace, "web", &hosts.iter().map(String::as_str).collect::<Vec<_>>())
    };
    let mut ledger = Ledger::default();
    assert!(large("a", 0, 6000).reservation.never_fits());
    assert!(matches!(ask(&mut ledger, &large("a", 1, 3000)), Outcome::Granted));
    assert!(matches!(ask(&mut ledger, &large("a", 2, 3000)), Outcome::Full));
    assert!(matches!(ask(&mut ledger, &large("b", 3, 1000)), Outcome::Granted));
}

#[test]
fn a_namespace_with_little_pending_has_room_beside_a_hundred_at_their_limit() {
    let (mut total, mut room) = (0, Room::default());
    let reservation = |namespace: &str, bytes: usize| {
        let request = request(namespace, "web", &["shop.example.com"]);
        Reservation { bytes, ..Arc::into_inner(request.reservation).unwrap() }
    };
    for namespace in 0..100 {
        for bytes in [200_000, 50_000, 10_000, 2000, 400, 100] {
            let next = reservation(&format!("greedy-{namespace}"), bytes);
            while room.fits(&next) {
                room.count_in_flight(&next);
                total += bytes;
            }
        }
    }
    assert!((800_000..1_000_000).contains(&total));
    assert!(room.fits(&reservation("shop", 2500)));
}
