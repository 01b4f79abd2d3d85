//! Prometheus metrics. Every label value comes from this program or the policy, never from a request.

use std::borrow::Cow;
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::{Metric, Registry};

use crate::admission::{Operation, Phase, Verdict};
use crate::tls::TlsMetrics;

// Each list is in the order of its enum.
const PHASES: [&str; 2] = ["mutate", "validate"];
const OPERATIONS: [&str; 4] = ["CREATE", "UPDATE", "DELETE", "OTHER"];
const VERDICTS: [&str; 2] = ["denied", "allowed"];
const REFUSALS: [&str; 6] = ["malformed", "body_size", "in_flight", "body_timeout", "connections", "handshake"];
const RESERVATIONS: [&str; 3] = ["granted", "conflict", "unavailable"];
const BUCKETS: [f64; 13] = [0.0001, 0.00025, 0.001, 0.0025, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0];

#[derive(Clone, Copy, Debug)]
pub enum Refusal {
    Malformed,
    BodySize,
    InFlight,
    BodyTimeout,
    Connections,
    Handshake,
}

#[derive(Clone, Copy)]
pub enum Reservation {
    Granted,
    Conflict,
    Unavailable,
}

type Labels<const N: usize> = [(&'static str, Cow<'static, str>); N];

pub struct Metrics {
    registry: Registry,
    reviews: [[[Counter; 2]; 4]; 2],
    durations: [Histogram; 2],
    findings: Family<Labels<2>, Counter>,
    refusals: [Counter; 6],
    reservations: [Counter; 3],
    policy: Family<Labels<1>, Gauge>,
    pub panics: Counter,
    pub index_ingresses: Gauge,
    pub index_hosts: Gauge,
    pub index_watch_up: Gauge,
    pub index_last_sync: Gauge,
    pub index_relists: Counter,
    pub host_conflicts: Gauge,
    pub reservations_pending: Gauge,
    pub policy_reload_failures: Counter,
    pub policy_last_reload_successful: Gauge,
    pub audit_failures: Counter,
    pub tls: TlsMetrics,
}

fn add<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
    let metric = M::default();
    registry.register(name, help, metric.clone());
    metric
}

/// Every series exists from the start, so that `increase()` sees its first event.
fn counters<const N: usize>(
    registry: &mut Registry,
    name: &str,
    help: &str,
    label: &'static str,
    values: [&'static str; N],
) -> [Counter; N] {
    let family: Family<Labels<1>, Counter> = add(registry, name, help);
    values.map(|value| family.get_or_create_owned(&[(label, value.into())]))
}

impl Metrics {
    pub fn new() -> Metrics {
        let mut registry = Registry::with_prefix("ingress_guard");
        let r = &mut registry;
        let reviews: Family<Labels<3>, Counter> = add(r, "reviews", "Admission calls answered with a verdict");
        let review = |phase: &'static str, operation: &'static str, verdict: &'static str| {
            reviews.get_or_create_owned(&[
                ("phase", phase.into()),
                ("operation", operation.into()),
                ("verdict", verdict.into()),
            ])
        };
        let durations = Family::<Labels<1>, Histogram>::new_with_constructor(|| Histogram::new(BUCKETS));
        r.register("review_duration_seconds", "Time from a call's headers to its verdict", durations.clone());
        Metrics {
            reviews: PHASES
                .map(|phase| OPERATIONS.map(|operation| VERDICTS.map(|verdict| review(phase, operation, verdict)))),
            durations: PHASES.map(|phase| durations.get_or_create_owned(&[("phase", phase.into())])),
            findings: add(r, "findings", "Findings, by rule and the mode that they had"),
            refusals: counters(r, "refused", "Calls and connections refused unread", "reason", REFUSALS),
            reservations: counters(
                r,
                "reservations",
                "Writes that asked the ledger for new hosts or routes",
                "outcome",
                RESERVATIONS,
            ),
            policy: add(r, "policy_info", "The hash of the policy in force"),
            panics: add(r, "panics", "Calls denied because judging them panicked"),
            index_ingresses: add(r, "index_ingresses", "Ingresses in the index"),
            index_hosts: add(r, "index_hosts", "Hosts in the index"),
            index_watch_up: add(r, "index_watch_up", "Whether the watch of Ingresses is open"),
            index_last_sync: add(r, "index_last_sync_timestamp_seconds", "When the API server last answered the index"),
            index_relists: add(r, "index_relists", "Complete lists of Ingresses, the first included"),
            host_conflicts: add(r, "host_conflicts", "Hosts that several namespaces hold without consent"),
            reservations_pending: add(r, "reservations_pending", "Entries in the ledger when it was last seen"),
            policy_reload_failures: add(r, "policy_reload_failures", "Changes to the policy that were refused"),
            policy_last_reload_successful: add(
                r,
                "policy_last_reload_successful",
                "Whether the policy on disk is the one in force",
            ),
            audit_failures: add(r, "audit_failures", "Audit records that could not be written"),
            tls: TlsMetrics {
                expiry: add(r, "certificate_expiry_timestamp_seconds", "When the served certificate expires"),
                failures: add(r, "certificate_failures", "Failures to load, issue or publish a certificate"),
            },
            registry,
        }
    }

    pub fn reviewed(&self, phase: Phase, operation: Operation, verdict: &Verdict, duration: Duration) {
        self.reviews[phase as usize][operation as usize][usize::from(verdict.allowed())].inc();
        self.durations[phase as usize].observe(duration.as_secs_f64());
        for finding in &verdict.decision.findings {
            self.findings
                .get_or_create(&[("rule", finding.rule.clone()), ("mode", finding.mode.as_str().into())])
                .inc();
        }
    }

    /// Returns how many had been refused for this reason before.
    pub fn refused(&self, reason: Refusal) -> u64 {
        self.refusals[reason as usize].inc()
    }

    pub fn reserved(&self, outcome: Reservation) {
        self.reservations[outcome as usize].inc();
    }

    pub fn policy_loaded(&self, hash: &str) {
        self.policy.clear();
        self.policy.get_or_create(&[("hash", hash.to_owned().into())]).set(1);
        self.policy_last_reload_successful.set(1);
    }

    pub fn encode(&self) -> String {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry).expect("a String takes any text");
        text
    }
}
