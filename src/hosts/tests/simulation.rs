//! Three replicas in a seeded random order of events: watches that lag each on its own, relists, crashes, failed
//! writes, a CRD that comes and goes, a policy that arrives late, and a restore of etcd.

use std::time::Duration;

use super::KINDS;
use super::world::{Safeguard, Storage, TTL, World, Write};
use crate::hosts::ledger::{Outcome, Plan};

const HOSTS: [&str; 5] = ["a.x.com", "b.x.com", "*.x.com", "c.y.com/one", "c.y.com/two"];
const SEEDS: u64 = 150;
/// The replica that may start with Ingresses alone in its policy.
const LATE: usize = 1;

/// A plan whose ledger write is on the wire.
struct Writing {
    plan: Plan,
    from: u64,
    began: Duration,
    writes: Vec<Write>,
}

struct Simulation {
    rng: fastrand::Rng,
    world: World,
    waiting: [Vec<Write>; 3],
    writing: [Option<Writing>; 3],
    /// With the time by which each lands, if it ever does.
    admitted: Vec<(Write, Duration)>,
    has_old_policy: bool,
    backup: Option<Storage>,
    stored: usize,
}

impl Simulation {
    /// Returns how many writes were stored, or the host that two namespaces got.
    fn run(seed: u64, without: Option<Safeguard>) -> Result<usize, String> {
        let (mut rng, mut world) = (fastrand::Rng::with_seed(seed), World::new());
        world.without = without;
        let has_old_policy = rng.u8(..3) == 0;
        if has_old_policy {
            world.restart(LATE, &["Ingress"]);
        }
        let (waiting, writing, admitted) = Default::default();
        let mut run = Simulation { rng, world, waiting, writing, admitted, has_old_policy, backup: None, stored: 0 };
        for _ in 0..900 {
            run.step();
            if let Some(host) = run.world.duplicate() {
                return Err(host);
            }
        }
        Ok(run.stored)
    }

    fn step(&mut self) {
        let rng = &mut self.rng;
        let (replica, kind, namespace) = (rng.usize(..3), KINDS[rng.usize(..3)], ["a", "b", "c"][rng.usize(..3)]);
        let name = format!("{kind}/web");
        // Each replica has one watch that is slow.
        let is_slow = KINDS[replica] == kind && rng.u8(..12) > 0;
        match rng.u8(..130) {
            0..16 if kind == "Ingress" || replica != LATE || !self.has_old_policy => {
                self.send(replica, namespace, &name)
            }
            16..26 => self.world.delete(namespace, &name),
            26..60 if !is_slow => self.world.deliver(replica, kind, rng.usize(1..5)),
            60..74 if self.writing[replica].is_none() => self.world.read(replica),
            74..90 if self.writing[replica].is_none() => self.plan(replica),
            90..108 => self.commit(replica),
            108..119 if !self.admitted.is_empty() => {
                let (write, deadline) = self.admitted.swap_remove(rng.usize(..self.admitted.len()));
                self.stored += usize::from(self.world.now < deadline && rng.u8(..8) > 0 && self.world.land(write));
            }
            119..127 => self.world.now += Duration::from_millis(rng.u64(..2000)),
            127 => self.world.relist(replica, kind),
            128.. => self.mishap(replica),
            _ => {}
        }
        if self.has_old_policy && self.world.now > 2 * TTL {
            self.restart(LATE);
        }
    }

    fn send(&mut self, replica: usize, namespace: &str, name: &str) {
        let routes: Vec<&str> = (0..self.rng.usize(1..3)).map(|_| HOSTS[self.rng.usize(..HOSTS.len())]).collect();
        match self.world.write(namespace, name, &routes) {
            write if write.request.is_some() => self.waiting[replica].push(write),
            write => self.admitted.push((write, self.world.now + TTL)),
        }
    }

    fn plan(&mut self, replica: usize) {
        let batch: Vec<_> = self.waiting[replica].iter().filter_map(|write| write.request.as_ref()).collect();
        if let Some((plan, from)) = self.world.plan(replica, &batch) {
            let writes = std::mem::take(&mut self.waiting[replica]);
            self.writing[replica] = Some(Writing { plan, from, began: self.world.now, writes });
        }
    }

    fn commit(&mut self, replica: usize) {
        let Some(Writing { plan, from, began, writes }) = self.writing[replica].take() else { return };
        // The write may be lost on its way there, or its answer on the way back.
        if self.rng.u8(..10) == 0 || !self.world.commit(replica, &plan, from) || self.rng.u8(..10) == 0 {
            return self.waiting[replica].extend(writes);
        }
        for (write, outcome) in writes.into_iter().zip(plan.outcomes) {
            match outcome {
                Outcome::Granted(_) => self.admitted.push((write, began + TTL / 2)),
                Outcome::Unconfirmed => self.waiting[replica].push(write),
                _ => {}
            }
        }
    }

    fn mishap(&mut self, replica: usize) {
        match self.rng.u8(..8) {
            0..2 => {
                // Longer than any caller waits.
                self.world.now += TTL / 2;
                self.waiting = Default::default();
                self.writing.iter_mut().flatten().for_each(|writing| writing.writes.clear());
            }
            2 | 3 => self.restart(replica),
            4 => self.world.remove_crd("IngressRoute"),
            5 | 6 => self.world.storage.missing.clear(),
            _ => match self.backup.take() {
                None => self.backup = Some(self.world.storage.clone()),
                Some(backup) => {
                    // The API server was down, and every call with it.
                    (self.waiting, self.writing, self.admitted) = Default::default();
                    self.world.restore(backup);
                }
            },
        }
    }

    /// A new pod has the new policy.
    fn restart(&mut self, replica: usize) {
        self.world.restart(replica, &KINDS);
        self.has_old_policy &= replica != LATE;
        (self.waiting[replica], self.writing[replica]) = Default::default();
    }
}

#[test]
fn two_namespaces_never_both_get_a_host() {
    let seeds = std::env::var("SIMULATION_SEEDS").map_or(SEEDS, |count| count.parse().unwrap());
    let run =
        |seed| Simulation::run(seed, None).unwrap_or_else(|host| panic!("seed {seed}: two namespaces hold {host}"));
    let stored: usize = (0..seeds).map(run).sum();
    assert!(stored > 5 * seeds as usize, "only {stored} writes were stored, which proves little");
}

#[test]
fn with_any_safeguard_taken_out_they_do() {
    use Safeguard::*;
    for safeguard in [Floors, Witnesses, Borrowing, ListingAfterRestore] {
        assert!((0..20 * SEEDS).any(|seed| Simulation::run(seed, Some(safeguard)).is_err()), "{safeguard:?}");
    }
}
