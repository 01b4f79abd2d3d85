//! What the other kinds of route cost, in CPU and in memory.

use std::time::Instant;

use serde_json::json;

use crate::Options;
use crate::figures::Figures;
use crate::harness::cluster::Cluster;
use crate::installed::Installed;
use crate::load::{self, Trial};
use crate::memory::{cluster_with_tenants, store_each};
use crate::objects::{Case, Id};
use crate::report::{grouped, table};
use crate::server::Server;
use crate::standalone::Standalone;

pub const ALL_KINDS: &str = "kinds: [ingress, gateway-api, traefik]\n";
const KINDS: [&str; 3] = ["Ingress", "HTTPRoute", "IngressRoute"];

pub fn run(options: &Options, figures: &mut Figures) {
    figures.route_to_ingress = Some(reviews(options));
    figures.mixed_mib = Some(memory(options));
    figures.services_mib = Some(plain_services(options));
}

fn reviews(options: &Options) -> f64 {
    let server = Standalone::guard_with(&options.binary, ALL_KINDS, options.ingresses(10_000));
    let cases = [Case::create(), Case::create_route(KINDS[1]), Case::create_route(KINDS[2])];
    let mut trials = cases.map(|case| Trial::new(&server, case));
    load::interleave(options, &mut trials);
    let rows = KINDS.iter().zip(&trials).map(|(kind, trial)| format!("{kind} | {}", trial.cells()));
    table("An allowed create of each kind", &format!("kind | {}", load::COLUMNS), rows);
    trials[1].cpu().max(trials[2].cpu()) / trials[0].cpu()
}

/// Returns the peak in MiB.
fn memory(options: &Options) -> f64 {
    let ((cluster, tenants), count) = (cluster_with_tenants(), options.ingresses(100_000));
    define(&cluster, "gateway.networking.k8s.io", "v1", KINDS[1]);
    define(&cluster, "traefik.io", "v1alpha1", KINDS[2]);
    store_each(&cluster, 0..count, |number| match (Id::stored(number), KINDS[number % 3]) {
        (id, "Ingress") => (id.collection(), id.applied()),
        (id, kind) => id.applied_as(kind),
    });
    let mut policy = json!({"preset": "strict", "kinds": ["ingress", "gateway-api", "traefik"]});
    let mut installed = Installed::with_policy(options, &cluster, &tenants, &policy);
    let replica = installed.start_replica();
    assert_eq!(replica.metric("index_objects", &[]), count);
    let (ready, peak) = (replica.startup.as_secs_f64(), replica.peak_mib());
    let row = format!("{} | {ready:.2} | {:.1} | {peak:.1}", grouped(count), replica.resident_mib());
    table("Watching a third of each kind", "objects | ready after, s | when ready, MiB | peak, MiB", [row]);

    policy["controllers"] = json!({"nginx": "traefik-nginx"});
    creates_through_a_reload(&cluster, &replica, || installed.replace_policy(&policy));
    peak
}

/// Returns what they add to the peak, in MiB.
fn plain_services(options: &Options) -> f64 {
    let ((cluster, tenants), count) = (cluster_with_tenants(), options.ingresses(50_000));
    let policy = json!({"preset": "strict", "kinds": ["ingress", "external-dns"]});
    let mut installed = Installed::with_policy(options, &cluster, &tenants, &policy);
    let watching = installed.start_replica();
    let before = watching.peak_mib();
    store_each(&cluster, 0..count, |number| {
        let Id { namespace, name } = Id::stored(number);
        // Headless, so that no cluster IP is needed.
        let spec = json!({"clusterIP": "None", "selector": {"app": name}, "ports": [{"name": "http", "port": 80}]});
        let metadata = json!({"name": name, "labels": {"app": name}, "annotations": {"example.com/team": namespace}});
        (format!("/api/v1/namespaces/{namespace}/services"), json!({"metadata": metadata, "spec": spec}))
    });
    let watched = watching.peak_mib();
    drop(watching);
    let replica = installed.start_replica();
    assert_eq!(replica.metric("index_objects", &[]), 0);
    let row = format!("{} | {before:.1} | {watched:.1} | {:.1}", grouped(count), replica.peak_mib());
    table("Plain Services", "Services | peak with none, MiB | while they are created | after a start", [row]);
    watched.max(replica.peak_mib()) - before
}

/// None may fail.
fn creates_through_a_reload(cluster: &Cluster, replica: &Server, reload: impl Fn()) {
    let lists = || KINDS.map(|kind| replica.metric("watch_lists_total", &[&format!(r#"kind="{kind}""#)]));
    let (before, began, mut creates) = (lists(), Instant::now(), 0);
    reload();
    while lists().iter().zip(before).any(|(now, before)| *now == before) {
        let id = Id { namespace: "default".into(), name: format!("new-{creates}") };
        cluster.api.post(&id.collection(), &id.applied()).ok();
        creates += 1;
    }
    assert_eq!(replica.metric("reservations_total", &[r#"outcome="granted""#]), creates);
    let row = format!("{:.1} | {} | {:.1}", began.elapsed().as_secs_f64(), grouped(creates), replica.peak_mib());
    table("A change of `controllers`", "all read again after, s | creates meanwhile, none refused | peak, MiB", [row]);
}

/// A CRD with no schema, which stores the same objects as the real one, and sooner.
fn define(cluster: &Cluster, group: &str, version: &str, kind: &str) {
    let plural = kind.to_lowercase() + "s";
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let crd = json!({
        "metadata": {"name": format!("{plural}.{group}"), "annotations": {"api-approved.kubernetes.io": "unapproved"}},
        "spec": {
            "group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural},
            "versions": [{"name": version, "served": true, "storage": true, "schema": schema}],
        },
    });
    cluster.api.post("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", &crd).ok();
    cluster.kubectl(&["wait", "--for=condition=Established", "crd", "--all"], "").ok();
}
