//! Writes keep their verdicts through routine operations, and come back unaided after faults.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::harness::cluster::Cluster;
use crate::harness::http::Client;
use crate::harness::release::{MUTATING, NAME, NAMESPACE, Release, VALIDATING};
use crate::harness::wait;
use crate::support::{self, Ingress, SNIPPET};

const RECOVERY: Duration = Duration::from_secs(15);
const SECRET: &str = "/api/v1/namespaces/guard/secrets/ingress-guard-ca";

/// Both webhooks are in the path of every write.
fn values(revision: &str, ca_lifetime: &str) -> Value {
    json!({
        "policy": {"defaults": {"labels": {"revision": revision}}},
        "tls": {"caLifetime": ca_lifetime},
        "shutdownDelay": "3s",
    })
}

/// One round of writes whose verdicts are known. Returns the label that the policy defaulted, if it did.
pub fn write_and_check(cluster: &Cluster, name: &str) -> Option<String> {
    let hosts = [format!("{name}.example.com")];
    let good = Ingress::new(&format!("shop/{name}"), &hosts);
    let stored = cluster.create(&good).ok();
    cluster.create(&Ingress::new(&format!("blog/{name}"), &hosts)).assert_held_by("shop");
    cluster.update(&good.clone().annotated(SNIPPET, "deny all;")).assert_denied("snippets", SNIPPET);
    cluster.update(&good.clone().labelled("team", "web")).ok();
    cluster.delete(&good);
    stored["metadata"]["labels"]["revision"].as_str().map(str::to_owned)
}

/// Ends the writers however the operations end.
pub struct Stop<'a>(pub &'a AtomicBool);

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

#[test]
fn no_write_fails_across_rotations_a_rolling_restart_an_upgrade_and_a_reload() {
    let release = support::install(values("1", "30s"));
    let cluster = &release.cluster;
    let (stop, rounds, reloaded) = (AtomicBool::new(false), AtomicUsize::new(0), AtomicBool::new(false));
    let write = || {
        while !stop.load(Ordering::Relaxed) {
            let revision = write_and_check(cluster, &format!("web-{}", rounds.fetch_add(1, Ordering::Relaxed)));
            reloaded.fetch_or(revision.expect("a default") == "2", Ordering::Relaxed);
            thread::sleep(Duration::from_millis(50));
        }
    };

    thread::scope(|scope| {
        let stopper = Stop(&stop);
        let writers = [scope.spawn(write), scope.spawn(write)];
        let mut authorities = HashSet::new();
        let mut until = |what: &str, holds: &dyn Fn(usize) -> bool| {
            wait::until(what, || {
                assert!(!writers.iter().any(|writer| writer.is_finished()), "a write failed");
                authorities.extend(served_authority(cluster, release.service.port));
                holds(authorities.len())
            });
        };

        until("the first rotation", &|authorities| authorities > 1);
        release.upgrade(&values("2", "30s"));
        until("the new policy", &|_| reloaded.load(Ordering::Relaxed));

        // As the Deployment rolls: one more pod, and when it is ready, one less.
        let replacements = release.replicas.iter().map(|old| {
            let new = release.start_replica();
            release.wait_until_ready(&new);
            assert!(old.process.terminate().success());
            new
        });
        let replacements: Vec<_> = replacements.collect();

        until("the second rotation", &|authorities| authorities > 2);
        until("the third rotation", &|authorities| authorities > 3);
        let so_far = rounds.load(Ordering::Relaxed);
        until("more writes", &|_| rounds.load(Ordering::Relaxed) > so_far + 10);

        drop(stopper);
        writers.into_iter().for_each(|writer| writer.join().unwrap());
        for replica in release.replicas.iter().chain(&replacements) {
            assert!(
                replica.process.stdout().fresh().iter().any(|record| record["namespace"] == "shop"),
                "an idle replica"
            );
        }
    });
}

/// The CA in `caBundle` that signed what the Service presents now.
///
/// The API server keeps its connections, so its writes alone would not notice a certificate that it cannot verify.
fn served_authority(cluster: &Cluster, port: u16) -> Option<String> {
    let trusted = |configuration| {
        let bundle = cluster.api.get(configuration).ok()["webhooks"][0]["clientConfig"]["caBundle"].take();
        String::from_utf8(BASE64_STANDARD.decode(bundle.as_str().unwrap()).unwrap()).unwrap()
    };
    let call =
        |bundle: &str| Client::tls(([127, 0, 0, 1], port).into(), &format!("{NAME}.{NAMESPACE}.svc"), bundle).get("/");
    for configuration in [VALIDATING, MUTATING] {
        let reply = call(&trusted(configuration));
        assert_ne!(reply.code, 0, "a new connection failed: {}", reply.text);
    }
    let bundle = trusted(VALIDATING);
    let authorities = bundle.split_inclusive("-----END CERTIFICATE-----").map(str::trim);
    authorities.filter(|ca| !ca.is_empty()).find(|ca| call(ca).code != 0).map(str::to_owned)
}

#[test]
fn it_recovers_in_15_seconds_from_a_restart_a_wiped_bundle_and_a_wiped_secret() {
    let mut release = support::install(values("1", "365d"));
    let cluster = &release.cluster;

    cluster.stop_api_server();
    release.wait_for_metric("index_watch_up", 0.0);
    for replica in &release.replicas {
        assert_eq!(replica.probe("livenessProbe"), 200);
    }
    cluster.start_api_server();
    recovers(&release, "restart", || true);

    for configuration in [VALIDATING, MUTATING] {
        cluster.api.patch(configuration, &json!([{"op": "remove", "path": "/webhooks/0/clientConfig/caBundle"}])).ok();
    }
    let filled = |path| cluster.api.get(path).ok()["webhooks"][0]["clientConfig"]["caBundle"].is_string();
    recovers(&release, "bundle", || filled(VALIDATING) && filled(MUTATING));

    let has_data = || cluster.api.get(SECRET).json()["data"].as_object().is_some_and(|data| !data.is_empty());
    cluster.api.patch(SECRET, &json!({"data": null})).ok();
    recovers(&release, "emptied", has_data);
    cluster.api.delete(SECRET).ok();
    recovers(&release, "deleted", has_data);

    // A pod that knows only the repaired Secret is trusted too.
    release.replicas[0] = release.start_replica();
    recovers(&release, "new-pod", || release.service.is_ready(release.replicas[0].address));
}

/// Within the limit, the damage is `repaired` and a new host is admitted through each replica, on a new connection.
fn recovers(release: &Release, fault: &str, repaired: impl Fn() -> bool) {
    let (cluster, start) = (&release.cluster, Instant::now());
    wait::within(RECOVERY, fault, || if repaired() { Ok(()) } else { Err("not repaired".to_owned()) });
    for index in 0..release.replicas.len() {
        release.route_to(index);
        let ingress = Ingress::new(&format!("shop/{fault}-{index}"), &[format!("{fault}-{index}.example.com")]);
        wait::within(RECOVERY.saturating_sub(start.elapsed()), fault, || cluster.create(&ingress).success());
    }
    release.route_to_all();
    write_and_check(cluster, fault).expect("a default");
}
