//! Write latency through a real API server. Each kind of admission has a namespace, and they take turns write by write.

use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::figures::Figures;
use crate::harness::cluster::Cluster;
use crate::harness::release::{NAMESPACE, VALIDATING};
use crate::harness::tools::Kubernetes;
use crate::harness::wait;
use crate::installed::{Installed, route_to_loopback};
use crate::objects::{Id, TIMEOUT};
use crate::report::{Samples, grouped, table};
use crate::server::{Folder, Server, sum_of_series};
use crate::{Options, floor};

const REGISTRATION: &str = "/apis/admissionregistration.k8s.io/v1";
const FLOOR_WEBHOOK: &str = "floor.ingress-guard.internal";

/// A namespace, and the admission in it.
const ARMS: [(&str, &str); 4] = [
    ("plain", "none"),
    ("policy", "ValidatingAdmissionPolicy"),
    ("floor", "the floor as a webhook"),
    ("guarded", "ingress-guard"),
];
const FLOOR: usize = 2;
const GUARD: usize = 3;

#[derive(Clone, Copy, PartialEq)]
enum Write {
    Update,
    Create,
}

/// Milliseconds, by arm.
type Round = [Samples; ARMS.len()];

pub fn run(options: &Options, figures: &mut Figures) {
    let cluster = Cluster::start(Kubernetes::Current);
    let namespaces = ARMS.map(|(namespace, _)| namespace);
    cluster.create_namespaces(&namespaces);
    let excluded: Vec<String> = namespaces[..GUARD].iter().map(|name| (*name).into()).collect();
    let guard = Installed::new(options, &cluster, &excluded).start_replica();
    let folder = Folder::with_certificate(&format!("floor.{NAMESPACE}.svc"));
    let floor = floor::start(&folder);
    register_floor(&cluster, &floor, &folder.ca);
    register_policy(&cluster);
    wait_until_enforced(&cluster);

    let mut writer = Writer { cluster: &cluster, guard: &guard, turn: 0 };
    for id in namespaces.map(|namespace| id(namespace, "app")) {
        cluster.api.post(&id.collection(), &id.applied()).ok();
    }
    let writes = [Write::Update, Write::Create];
    let mut rounds = [Vec::new(), Vec::new()];
    for write in writes {
        writer.round(write, options.seconds / 2);
    }
    for round in 1..=options.rounds {
        eprintln!("round {round} of {}", options.rounds);
        for (write, rounds) in writes.iter().zip(&mut rounds) {
            rounds.push(writer.round(*write, options.seconds * 2));
        }
    }

    let over = |rounds: &[Round], arm: usize, share| -> Samples {
        rounds.iter().map(|round| round[arm].quantile(share)).collect()
    };
    let to_floor = |rounds: &[Round], arm| over(rounds, arm, 0.5).median() / over(rounds, FLOOR, 0.5).median();
    let rows = ["update", "create with a new host"].iter().zip(&rounds).flat_map(|(write, rounds)| {
        ARMS.iter().enumerate().map(move |(arm, (_, admission))| {
            let (p50, p99, ratio) = (over(rounds, arm, 0.5), over(rounds, arm, 0.99).median(), to_floor(rounds, arm));
            format!("{write} | {admission} | {:.2} | {} | {p99:.2} | {ratio:.2}×", p50.median(), p50.range(2))
        })
    });
    table(
        &format!("Through an API server, one write at a time, {} for each admission", grouped(writer.turn)),
        "write | admission | p50, ms | its range | p99, ms | against the floor",
        rows,
    );
    [figures.update_latency, figures.create_latency] = rounds.map(|rounds| Some(to_floor(&rounds, GUARD)));
}

fn id(namespace: &str, name: &str) -> Id {
    Id { namespace: namespace.to_owned(), name: name.to_owned() }
}

struct Writer<'a> {
    cluster: &'a Cluster,
    guard: &'a Server,
    turn: usize,
}

impl Writer<'_> {
    fn round(&mut self, write: Write, length: Duration) -> Round {
        let (before, first) = (self.counts(), self.turn);
        let mut latencies: [Vec<f64>; ARMS.len()] = Default::default();
        let mut order: [usize; ARMS.len()] = std::array::from_fn(|arm| arm);
        let began = Instant::now();
        while self.turn == first || began.elapsed() < length {
            self.turn += 1;
            // What a write leaves for the server to do falls on the next, so no arm may always follow another.
            fastrand::shuffle(&mut order);
            for arm in order {
                latencies[arm].push(self.time(write, ARMS[arm].0));
            }
        }
        let turns = self.turn - first;
        let [floor_calls, reviews, reservations] = self.counts();
        // The API server may admit a write again, if it began from a stale copy of the object.
        assert!(floor_calls - before[0] >= turns, "the floor was not called for each write");
        assert!(reviews - before[1] >= turns, "ingress-guard was not called for each write");
        assert!(write == Write::Update || reservations - before[2] == turns, "a new host was not reserved");
        latencies.map(Samples::from_iter)
    }

    fn counts(&self) -> [usize; 3] {
        [
            floor_calls(self.cluster),
            self.guard.metric("reviews_total", &[r#"verdict="allowed""#]),
            self.guard.metric("reservations_total", &[r#"outcome="granted""#]),
        ]
    }

    fn time(&self, write: Write, namespace: &str) -> f64 {
        let new = id(namespace, &format!("new-{}", self.turn));
        let (object, collection) = (new.applied(), new.collection());
        let change = json!({"metadata": {"annotations": {TIMEOUT: (100 + self.turn).to_string()}}});
        let began = Instant::now();
        let reply = match write {
            Write::Update => self.cluster.api.patch(&format!("{collection}/app"), &change),
            Write::Create => self.cluster.api.post(&collection, &object),
        };
        let elapsed = began.elapsed();
        assert!(reply.is_ok() && reply.warnings.is_empty(), "{reply:?}");
        elapsed.as_secs_f64() * 1e3
    }
}

fn floor_calls(cluster: &Cluster) -> usize {
    let name = "apiserver_admission_webhook_admission_duration_seconds_count";
    sum_of_series(&cluster.api, name, &[FLOOR_WEBHOOK, r#"rejected="false""#])
}

fn only(namespace: &str) -> Value {
    json!({"matchLabels": {"kubernetes.io/metadata.name": namespace}})
}

/// A copy of the chart's webhook, so that the API server does the same work for both.
fn register_floor(cluster: &Cluster, floor: &Server, ca: &str) {
    route_to_loopback(cluster, "floor");
    let mut webhook = cluster.api.get(VALIDATING).ok()["webhooks"][0].take();
    webhook["name"] = FLOOR_WEBHOOK.into();
    webhook["namespaceSelector"] = only("floor");
    webhook["clientConfig"]["caBundle"] = BASE64_STANDARD.encode(ca).into();
    webhook["clientConfig"]["service"]["name"] = "floor".into();
    webhook["clientConfig"]["service"]["port"] = floor.address.port().into();
    let configuration = json!({"metadata": {"name": "floor"}, "webhooks": [webhook]});
    cluster.api.post(&format!("{REGISTRATION}/validatingwebhookconfigurations"), &configuration).ok();
}

/// TLS and wildcards. A policy cannot see other Ingresses, so it has no ownership.
fn register_policy(cluster: &Cluster) {
    let rule = |message: &str, holds: &str| {
        let expression = format!("!has(object.spec.rules) || object.spec.rules.all(r, !has(r.host) || {holds})");
        json!({"expression": expression, "message": message})
    };
    let covered = "has(object.spec.tls) && object.spec.tls.exists(t, !has(t.hosts) || r.host in t.hosts)";
    let policy = json!({"metadata": {"name": "ingress"}, "spec": {
        "matchConstraints": {"namespaceSelector": only("policy"), "resourceRules": [{
            "apiGroups": ["networking.k8s.io"], "apiVersions": ["v1"],
            "operations": ["CREATE", "UPDATE"], "resources": ["ingresses"],
        }]},
        "validations": [
            rule("[require-tls]", covered),
            rule("[wildcard-host]", "!r.host.startsWith('*')"),
        ],
    }});
    cluster.api.post(&format!("{REGISTRATION}/validatingadmissionpolicies"), &policy).ok();
    let binding =
        json!({"metadata": {"name": "ingress"}, "spec": {"policyName": "ingress", "validationActions": ["Deny"]}});
    cluster.api.post(&format!("{REGISTRATION}/validatingadmissionpolicybindings"), &binding).ok();
}

/// The API server learns of each a moment after it is stored.
fn wait_until_enforced(cluster: &Cluster) {
    for (namespace, denies) in [("policy", true), ("guarded", true), ("floor", false), ("plain", false)] {
        let id = id(namespace, "probe");
        let mut object = id.applied();
        object["spec"]["tls"].take();
        wait::within(wait::PATIENCE, &format!("admission in {namespace}"), || {
            let reply = cluster.api.post(&format!("{}?dryRun=All", id.collection()), &object);
            let is_right = match denies {
                true => !reply.is_ok() && reply.text.contains("[require-tls]"),
                false => reply.is_ok() && floor_calls(cluster) > 0,
            };
            if is_right { Ok(()) } else { Err(reply.text) }
        });
    }
}
