//! No upgrade or rollback fails a write, or changes a verdict.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;

use serde_json::{Value, json};

use crate::availability::{Stop, write_and_check};
use crate::harness::release::{MUTATING, NAME, NAMESPACE, Release, Version};
use crate::harness::replica::Replica;
use crate::harness::wait;
use crate::support;

fn values(policy: Value) -> Value {
    json!({"policy": policy, "shutdownDelay": "3s"})
}

fn with_defaults() -> Value {
    values(json!({"defaults": {"labels": {"revision": "2"}}}))
}

/// Runs `steps` while two writers check their verdicts. `steps` gets a function that waits for ten more rounds,
/// and for a round that is defaulted, or is not, as its argument says.
fn under_steady_writes(release: &Release, steps: impl FnOnce(&dyn Fn(bool))) {
    let (stop, rounds, is_defaulted) = (AtomicBool::new(false), AtomicUsize::new(0), AtomicBool::new(false));
    let write = || {
        while !stop.load(Ordering::Relaxed) {
            let name = format!("web-{}", rounds.fetch_add(1, Ordering::Relaxed));
            is_defaulted.store(write_and_check(&release.cluster, &name).is_some(), Ordering::Relaxed);
            thread::sleep(std::time::Duration::from_millis(20));
        }
    };
    thread::scope(|scope| {
        let _stop = Stop(&stop);
        let writers = [scope.spawn(write), scope.spawn(write)];
        steps(&|should_be_defaulted| {
            let so_far = rounds.load(Ordering::Relaxed);
            wait::until("more writes", || {
                assert!(!writers.iter().any(|writer| writer.is_finished()), "a write failed");
                rounds.load(Ordering::Relaxed) > so_far + 10
                    && is_defaulted.load(Ordering::Relaxed) == should_be_defaulted
            });
        });
    });
}

/// As the Deployment rolls: one more pod, and when it is ready, one less.
pub fn roll(release: &Release, replicas: &[Replica], version: &Version) -> Vec<Replica> {
    let replace = |old: &Replica| {
        let new = release.start_replica_of(version);
        release.wait_until_ready(&new);
        assert!(old.process.terminate().success());
        new
    };
    replicas.iter().map(replace).collect()
}

pub fn roll_back(release: &Release, revision: &str) {
    release.cluster.helm(&["rollback", NAME, revision, "--namespace", NAMESPACE], "").ok();
}

fn mutating_failure_policy(release: &Release) -> Value {
    release.cluster.api.get(MUTATING).ok()["webhooks"][0]["failurePolicy"].take()
}

#[test]
fn from_the_first_release_and_back() {
    let (first, current) = (Version::past("first"), Version::current());
    let release = Release::install_version(support::cluster(), &first, &values(json!({})));
    // They outlive the writers.
    let mut last_pods = Vec::new();
    under_steady_writes(&release, |keep_writing| {
        keep_writing(false);
        release.upgrade_to(&current, &values(json!({})));
        let upgraded = roll(&release, &release.replicas, &current);
        keep_writing(false);

        roll_back(&release, "1");
        let rolled_back = roll(&release, &upgraded, &first);
        keep_writing(false);

        // Once more, with the first defaults in the same step.
        let notes = release.upgrade_to(&current, &with_defaults());
        assert!(notes.contains("Repeat this `helm upgrade`"), "{notes}");
        let upgraded = roll(&release, &rolled_back, &current);
        keep_writing(true);
        let notes = release.upgrade_to(&current, &with_defaults());
        assert!(!notes.contains("Repeat this `helm upgrade`"), "{notes}");
        assert_eq!(mutating_failure_policy(&release), "Fail");
        keep_writing(true);

        roll_back(&release, "1");
        last_pods = roll(&release, &upgraded, &first);
        keep_writing(false);
    });
}

#[test]
fn the_first_defaults_and_their_rollback() {
    let release = support::install(values(json!({})));
    under_steady_writes(&release, |keep_writing| {
        keep_writing(false);
        release.upgrade(&with_defaults());
        assert_eq!(mutating_failure_policy(&release), "Fail");
        keep_writing(true);
        roll_back(&release, "1");
        keep_writing(false);
    });
}
