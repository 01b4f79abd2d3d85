//! The index against a naive scan.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::{claimant, overlaps};
use crate::hosts::{ConflictKind, Facts, HostTable, Revision, View, Written};
use crate::model::{Claimant, Reading};

const HOSTS: [&str; 8] = ["a.x.com", "A.X.com.", "b.x.com", "*.x.com", "c.a.x.com", "*.a.x.com", "x.com", ""];

fn random_claimant(rng: &mut fastrand::Rng) -> Claimant {
    let routes: Vec<String> =
        (0..rng.usize(1..4)).map(|_| format!("{}/{}", HOSTS[rng.usize(..HOSTS.len())], rng.u8(..3))).collect();
    let routes: Vec<&str> = routes.iter().map(String::as_str).collect();
    claimant(&format!("ns{}", rng.u8(..4)), &format!("web{}", rng.u8(..2)), &routes)
}

fn scan(stored: &[&Claimant], probe: &Claimant) -> BTreeSet<String> {
    let (own, others): (Vec<&Claimant>, Vec<&Claimant>) =
        stored.iter().partition(|other| other.namespace == probe.namespace);
    let theirs = || others.iter().flat_map(|other| other.hosts());
    let mut found = BTreeSet::new();
    for claim in probe.hosts() {
        let host = &claim.host;
        let on_host = || theirs().filter(|other| other.host == *host);
        if on_host().next().is_some() && !own.iter().any(|own| own.claim(host).is_some()) {
            found.insert(format!("host {host}"));
        } else {
            let taken = claim.routes.iter().filter(|route| on_host().any(|other| other.routes.contains(route)));
            found.extend(taken.map(|route| format!("route {host}{}", route.path())));
        }
        if theirs().any(|other| overlaps(&other.host, host)) {
            found.insert(format!("wildcard {host}"));
        }
    }
    found
}

#[test]
fn the_index_agrees_with_a_scan() {
    let (table, mut kinds) = (HostTable::default(), BTreeSet::new());
    for seed in 0..200 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (mut facts, mut stored) = (Facts::default(), BTreeMap::new());
        for step in 0..40 {
            let changed = random_claimant(&mut rng);
            let key = (changed.namespace.clone(), changed.name.clone());
            match rng.u8(..10) {
                0..4 => {
                    facts.index.insert(changed.clone());
                    stored.insert(key, changed);
                }
                4..9 => {
                    facts.index.delete(changed.id(), Revision::default(), Duration::ZERO);
                    stored.remove(&key);
                }
                _ => {
                    stored.retain(|_, _| rng.bool());
                    let listed = stored.values().map(|claimant| (claimant.clone().into(), Revision::default()));
                    facts.index.replace("Ingress", listed.collect(), step, Duration::ZERO);
                }
            }
            let (probe, all) = (random_claimant(&mut rng), stored.values().collect::<Vec<_>>());
            let view = View::new(&facts, &table);
            let answer = view.ask(Written { claimant: &probe, reading: &Reading::default() }, None);
            let found = answer.conflicts.into_iter().map(|conflict| match conflict.kind {
                ConflictKind::Host => format!("host {}", conflict.host),
                ConflictKind::Route(route) => format!("route {}{}", conflict.host, route.path()),
                ConflictKind::Wildcard => format!("wildcard {}", conflict.host),
                other => panic!("{other:?}"),
            });
            let expected = scan(&all, &probe);
            assert_eq!(found.collect::<BTreeSet<_>>(), expected, "seed {seed}, step {step}");
            kinds.extend(expected.iter().map(|line| line[..4].to_owned()));

            let mut namespaces: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
            for claimant in &all {
                claimant
                    .hosts()
                    .for_each(|claim| _ = namespaces.entry(&claim.host).or_default().insert(&claimant.namespace));
            }
            assert_eq!((facts.index.object_count(), facts.index.host_count()), (all.len(), namespaces.len()));
            assert_eq!(view.stored_conflicts().len(), namespaces.values().filter(|holders| holders.len() > 1).count());
        }
    }
    assert_eq!(kinds.len(), 3, "every kind of conflict came up");
}
