//! Three replicas under lag, relists, crashes and failed writes, in a seeded random order.

use std::time::Duration;

use super::world::{TTL, World, Write};
use crate::hosts::ledger::{Outcome, Plan};

const HOSTS: [&str; 5] = ["a.x.com", "b.x.com", "*.x.com", "c.y.com/one", "c.y.com/two"];
const SEEDS: u64 = 150;

/// Returns how many writes were stored, or the host that two namespaces got.
fn simulate(seed: u64, checks_floor: bool) -> Result<usize, String> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut world = World::new();
    world.checks_floor = checks_floor;
    let mut waiting: [Vec<Write>; 3] = Default::default();
    // A plan whose ledger write is on the wire, with the writes that it answers.
    let mut writing: [Option<(Plan, u64, Vec<Write>)>; 3] = Default::default();
    // With the time by which each lands, if it ever does.
    let mut admitted: Vec<(Write, Duration)> = Vec::new();
    let mut began = [Duration::ZERO; 3];
    let mut stored = 0;
    for _ in 0..600 {
        let (replica, namespace, name) =
            (rng.usize(..3), ["a", "b", "c"][rng.usize(..3)], ["one", "two"][rng.usize(..2)]);
        match rng.u8(..100) {
            0..14 => {
                let routes: Vec<&str> = (0..rng.usize(1..3)).map(|_| HOSTS[rng.usize(..HOSTS.len())]).collect();
                match world.write(namespace, name, &routes) {
                    write if write.request.is_some() => waiting[replica].push(write),
                    write => admitted.push((write, world.now + TTL)),
                }
            }
            14..22 => world.delete(namespace, name),
            // The last replica's watch is the slow one.
            22..34 if replica < 2 || rng.u8(..6) == 0 => world.deliver(replica, rng.usize(1..5)),
            34..48 if writing[replica].is_none() => world.read(replica),
            48..64 if writing[replica].is_none() => {
                let batch: Vec<_> = waiting[replica].iter().filter_map(|write| write.request.as_ref()).collect();
                if let Some((plan, from)) = world.plan(replica, &batch) {
                    writing[replica] = Some((plan, from, std::mem::take(&mut waiting[replica])));
                    began[replica] = world.now;
                }
            }
            64..82 if let Some((plan, from, writes)) = writing[replica].take() => {
                // The write may be lost on its way there, or its answer on the way back.
                if rng.u8(..10) > 0 && world.commit(replica, &plan, from) && rng.u8(..10) > 0 {
                    let granted = writes
                        .into_iter()
                        .zip(plan.outcomes)
                        .filter(|(_, outcome)| matches!(outcome, Outcome::Granted(_)));
                    admitted.extend(granted.map(|(write, _)| (write, began[replica] + TTL / 2)));
                } else {
                    waiting[replica].extend(writes);
                }
            }
            82..92 if !admitted.is_empty() => {
                let (write, deadline) = admitted.swap_remove(rng.usize(..admitted.len()));
                stored += usize::from(world.now < deadline && rng.u8(..8) > 0 && world.land(write));
            }
            92..97 => world.now += Duration::from_millis(rng.u64(..2000)),
            97 => {
                // Longer than any caller waits.
                world.now += TTL / 2;
                waiting = Default::default();
                writing.iter_mut().flatten().for_each(|(_, _, writes)| writes.clear());
            }
            98 => world.relist(replica),
            99 => {
                world.restart(replica);
                (waiting[replica], writing[replica]) = Default::default();
            }
            _ => {}
        }
        if let Some(host) = world.duplicate() {
            return Err(host);
        }
    }
    Ok(stored)
}

#[test]
fn two_namespaces_never_both_get_a_host() {
    let stored: usize = (0..SEEDS)
        .map(|seed| simulate(seed, true).unwrap_or_else(|host| panic!("seed {seed}: two namespaces hold {host}")))
        .sum();
    assert!(stored > 5 * SEEDS as usize, "only {stored} writes were stored, which proves little");
}

#[test]
fn without_the_floor_check_they_do() {
    assert!((0..SEEDS).any(|seed| simulate(seed, false).is_err()));
}
