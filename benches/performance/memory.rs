//! Memory and time to ready, watching a real API server.

use std::fs::{self, File};
use std::ops::Range;
use std::thread;
use std::time::Instant;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::Options;
use crate::figures::Figures;
use crate::harness::cluster::Cluster;
use crate::harness::tools::{self, Kubernetes};
use crate::harness::wait;
use crate::installed::Installed;
use crate::objects::{Id, TENANTS};
use crate::report::{Samples, grouped, table};
use crate::server::PATIENCE;

const WRITERS: usize = 16;

pub fn run(options: &Options, figures: &mut Figures) {
    let (cluster, tenants) = cluster_with_tenants();
    let (few, many) = (options.ingresses(10_000), options.ingresses(100_000));

    store(&cluster, 0..few);
    // With the tenants excluded, the rest can be stored while no replica runs.
    let mut installed = Installed::new(options, &cluster, &tenants);
    figures.ready_to_list = Some(readiness(options, &cluster, &mut installed, few));
    let (first, first_peak) = through_a_relist(&cluster, &mut installed, few, "few");
    store(&cluster, few..many);
    let (second, second_peak) = through_a_relist(&cluster, &mut installed, many, "many");
    installed.add_flag("--audit-stored");
    let (third, _) = through_a_relist(&cluster, &mut installed, many, "audited");
    table(
        "Watching a cluster, one run each, the last with `--audit-stored`",
        "Ingresses | ready after, s | when ready, MiB | after a relist, MiB | peak, MiB",
        [first, second, third],
    );
    figures.peak_mib = Some([first_peak, second_peak]);
}

fn store(cluster: &Cluster, numbers: Range<usize>) {
    store_each(cluster, numbers, |number| (Id::stored(number).collection(), Id::stored(number).applied()));
}

/// `object` gives a collection, and what to create in it.
pub fn store_each(cluster: &Cluster, numbers: Range<usize>, object: impl Fn(usize) -> (String, Value) + Sync) {
    eprintln!("storing {} objects", grouped(numbers.len()));
    thread::scope(|scope| {
        for writer in 0..WRITERS {
            let objects = numbers.clone().skip(writer).step_by(WRITERS).map(&object);
            scope.spawn(|| {
                objects.for_each(|(collection, body)| cluster.api.post(&collection, &body).success().unwrap())
            });
        }
    });
}

/// With the names of its tenants.
pub fn cluster_with_tenants() -> (Cluster, Vec<String>) {
    let cluster = Cluster::start(Kubernetes::Current);
    let tenants: Vec<String> = (0..TENANTS).map(|number| Id::stored(number).namespace).collect();
    cluster.create_namespaces(&tenants.iter().map(String::as_str).collect::<Vec<_>>());
    (cluster, tenants)
}

/// Returns the time to ready, over the time of a list.
fn readiness(options: &Options, cluster: &Cluster, installed: &mut Installed, count: usize) -> f64 {
    let mut round = || {
        let listed = list(cluster, count);
        let replica = installed.start_replica();
        assert_eq!(replica.metric("index_ingresses", &[]), count);
        (listed, replica.startup.as_secs_f64())
    };
    // The first replica of a release also makes the CA.
    round();
    let (lists, starts): (Vec<_>, Vec<_>) = (0..options.rounds).map(|_| round()).unzip();
    let (lists, starts) = (Samples::from_iter(lists), Samples::from_iter(starts));
    let rows = [("one `kubectl get --raw` list", &lists), ("ingress-guard, from start to ready", &starts)];
    table(
        &format!("Reading {} Ingresses", grouped(count)),
        "reader | seconds | its range",
        rows.map(|(reader, seconds)| format!("{reader} | {:.2} | {}", seconds.median(), seconds.range(2))),
    );
    starts.median() / lists.median()
}

/// Returns the seconds that it took.
fn list(cluster: &Cluster, count: usize) -> f64 {
    #[derive(Deserialize)]
    struct List {
        items: Vec<IgnoredAny>,
    }
    let output = cluster.path("list.json");
    let mut kubectl = tools::command("kubectl");
    kubectl.env_clear().env("HOME", cluster.path("")).env("KUBECONFIG", cluster.path("kubeconfig"));
    kubectl.args(["get", "--raw=/apis/networking.k8s.io/v1/ingresses"]).stdout(File::create(&output).unwrap());
    let began = Instant::now();
    assert!(kubectl.status().unwrap().success());
    let seconds = began.elapsed().as_secs_f64();
    assert_eq!(serde_json::from_slice::<List>(&fs::read(output).unwrap()).unwrap().items.len(), count);
    seconds
}

/// Returns a row, and the peak in MiB.
fn through_a_relist(cluster: &Cluster, installed: &mut Installed, count: usize, name: &str) -> (String, f64) {
    eprintln!("relisting {} Ingresses", grouped(count));
    let replica = installed.start_replica();
    let when_ready = replica.resident_mib();
    assert_eq!(replica.metric("index_ingresses", &[]), count);
    let lists = replica.metric("index_relists_total", &[]);
    // A new API server can resume no watch from before its start, if anything was written since.
    cluster.create_namespaces(&[&format!("restart-{name}")]);
    cluster.stop_api_server();
    cluster.start_api_server();
    wait::within(PATIENCE, "a relist", || {
        let is_done = replica.metric("index_relists_total", &[]) > lists && replica.metric("index_watch_up", &[]) == 1;
        if is_done { Ok(()) } else { Err("none yet".to_owned()) }
    });
    assert_eq!(replica.metric("index_ingresses", &[]), count);
    let (ready, after, peak) = (replica.startup.as_secs_f64(), replica.resident_mib(), replica.peak_mib());
    (format!("{} | {ready:.2} | {when_ready:.1} | {after:.1} | {peak:.1}", grouped(count)), peak)
}
