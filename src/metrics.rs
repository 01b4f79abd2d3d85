//! Prometheus metrics. Every label value comes from this program or the policy, never from a request.

use std::borrow::Cow;
use std::time::Duration;

use prometheus_client::encoding::EncodeLabelSet;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::{Metric, Registry};

use crate::admission::{Operation, Phase, Review, Verdict};
use crate::hosts::Index;
use crate::kinds::KINDS;
use crate::kinds::ingress::INGRESS;
use crate::tls::TlsMetrics;

const BUCKETS: [f64; 13] = [0.0001, 0.00025, 0.001, 0.0025, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0];
const OTHER_KIND: &str = "other";

#[derive(Clone, Copy, Debug)]
pub enum Refusal {
    Malformed,
    BodySize,
    InFlight,
    BodyTimeout,
    Connections,
    Handshake,
}

impl Refusal {
    const ALL: [Refusal; 6] =
        [Self::Malformed, Self::BodySize, Self::InFlight, Self::BodyTimeout, Self::Connections, Self::Handshake];

    fn label(self) -> Label {
        let reason = match self {
            Self::Malformed => "malformed",
            Self::BodySize => "body_size",
            Self::InFlight => "in_flight",
            Self::BodyTimeout => "body_timeout",
            Self::Connections => "connections",
            Self::Handshake => "handshake",
        };
        [("reason", reason)]
    }
}

#[derive(Clone, Copy)]
pub enum Reserved {
    Granted,
    Conflict,
    Unavailable,
}

impl Reserved {
    const ALL: [Reserved; 3] = [Self::Granted, Self::Conflict, Self::Unavailable];

    fn label(self) -> Label {
        let outcome = match self {
            Self::Granted => "granted",
            Self::Conflict => "conflict",
            Self::Unavailable => "unavailable",
        };
        [("outcome", outcome)]
    }
}

type Label = [(&'static str, &'static str); 1];

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct ByCall {
    phase: &'static str,
    operation: &'static str,
    verdict: &'static str,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct ByKind {
    kind: &'static str,
    verdict: &'static str,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct ByRule {
    rule: Cow<'static, str>,
    mode: &'static str,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct ByKindAndRule {
    kind: &'static str,
    rule: Cow<'static, str>,
    mode: &'static str,
}

struct ByVerdict {
    allowed: Counter,
    denied: Counter,
}

impl ByVerdict {
    /// `series` gets the value of the label `verdict`.
    fn new(series: impl Fn(&'static str) -> Counter) -> Self {
        ByVerdict { allowed: series("allowed"), denied: series("denied") }
    }

    fn count(&self, verdict: &Verdict) {
        if verdict.allowed() { &self.allowed } else { &self.denied }.inc();
    }
}

struct CallSeries {
    phase: Phase,
    operation: Operation,
    reviews: ByVerdict,
    durations: Histogram,
}

/// The series of one kind's watch.
pub struct WatchMetrics {
    up: Gauge,
    pub forbidden: Gauge,
    pub unavailable: Gauge,
    lists: Counter,
    /// Only those of Ingresses are registered.
    index: IndexSync,
}

#[derive(Clone, Default)]
struct IndexSync {
    watch_up: Gauge,
    last_sync: Gauge,
    relists: Counter,
}

impl WatchMetrics {
    pub fn opened(&self, is_open: bool) {
        self.up.set(is_open.into());
        self.index.watch_up.set(is_open.into());
        if is_open {
            self.answered();
        }
    }

    pub fn listed(&self) {
        self.lists.inc();
        self.index.relists.inc();
        self.answered();
    }

    pub fn answered(&self) {
        self.index.last_sync.set(jiff::Timestamp::now().as_second());
    }
}

pub struct Metrics {
    registry: Registry,
    reviews: Family<ByCall, Counter>,
    kind_reviews: Family<ByKind, Counter>,
    /// The series of `reviews`, `kind_reviews` and `durations`, so that a call takes no lock to find its own.
    call_series: Vec<CallSeries>,
    kind_series: Vec<(&'static str, ByVerdict)>,
    durations: Family<Label, Histogram, fn() -> Histogram>,
    findings: Family<ByRule, Counter>,
    kind_findings: Family<ByKindAndRule, Counter>,
    refusals: Family<Label, Counter>,
    reservations: Family<Label, Counter>,
    policy: Family<[(&'static str, String); 1], Gauge>,
    index_objects: Family<Label, Gauge>,
    watch_up: Family<Label, Gauge>,
    watch_forbidden: Family<Label, Gauge>,
    watch_unavailable: Family<Label, Gauge>,
    watch_lists: Family<Label, Counter>,
    unguarded: Family<Label, Gauge>,
    pub panics: Counter,
    index_ingresses: Gauge,
    index_hosts: Gauge,
    index_sync: IndexSync,
    pub host_conflicts: Gauge,
    pub reservations_pending: Gauge,
    pub holds: Gauge,
    pub hold_failures: Counter,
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

impl Metrics {
    pub fn new() -> Metrics {
        let mut metrics = Metrics::registered();
        // These series exist from the start, so that `increase()` sees their first event.
        for phase in Phase::ALL {
            for operation in Operation::ALL {
                let labels = |verdict| ByCall { phase: phase.as_str(), operation: operation.as_str(), verdict };
                let reviews = ByVerdict::new(|verdict| metrics.reviews.get_or_create_owned(&labels(verdict)));
                let durations = metrics.durations.get_or_create_owned(&[("phase", phase.as_str())]);
                metrics.call_series.push(CallSeries { phase, operation, reviews, durations });
            }
        }
        for kind in KINDS.iter().map(|kind| kind.name).chain([OTHER_KIND]) {
            let reviews = ByVerdict::new(|verdict| metrics.kind_reviews.get_or_create_owned(&ByKind { kind, verdict }));
            metrics.kind_series.push((kind, reviews));
        }
        _ = Refusal::ALL.map(|reason| metrics.refusals.get_or_create_owned(&reason.label()));
        _ = Reserved::ALL.map(|outcome| metrics.reservations.get_or_create_owned(&outcome.label()));
        metrics
    }

    fn registered() -> Metrics {
        let mut registry = Registry::with_prefix("ingress_guard");
        let r = &mut registry;
        let durations = Family::new_with_constructor((|| Histogram::new(BUCKETS)) as fn() -> Histogram);
        r.register("review_duration_seconds", "Time from a call's headers to its verdict", durations.clone());
        Metrics {
            reviews: add(r, "reviews", "Admission calls answered with a verdict"),
            call_series: Vec::new(),
            kind_series: Vec::new(),
            kind_reviews: add(r, "kind_reviews", "Validating calls, by the object's kind"),
            durations,
            findings: add(r, "findings", "Findings, by rule and the mode that they had"),
            kind_findings: add(r, "kind_findings", "Findings, also by the object's kind"),
            refusals: add(r, "refused", "Calls and connections refused unread"),
            reservations: add(r, "reservations", "Writes that asked the ledger for new hosts or routes"),
            index_objects: add(r, "index_objects", "Objects in the index, by kind"),
            watch_up: add(r, "watch_up", "Whether the watch of a kind is open"),
            watch_forbidden: add(r, "watch_forbidden", "Whether RBAC forbids listing a kind that is wanted"),
            watch_unavailable: add(
                r,
                "watch_unavailable",
                "Whether a kind that is wanted cannot be listed, for any cause",
            ),
            watch_lists: add(r, "watch_lists", "Complete lists of a kind, the first included"),
            unguarded: add(r, "kind_unguarded", "Whether the webhook configuration leaves out a kind that is judged"),
            policy: add(r, "policy_info", "The hash of the policy in force"),
            panics: add(r, "panics", "Calls denied because judging them panicked"),
            index_ingresses: add(r, "index_ingresses", "Ingresses in the index"),
            index_hosts: add(r, "index_hosts", "Hosts in the index"),
            index_sync: IndexSync {
                watch_up: add(r, "index_watch_up", "Whether the watch of Ingresses is open"),
                last_sync: add(r, "index_last_sync_timestamp_seconds", "When the API server last answered the index"),
                relists: add(r, "index_relists", "Complete lists of Ingresses, the first included"),
            },
            host_conflicts: add(r, "host_conflicts", "Hosts that several namespaces hold without consent"),
            reservations_pending: add(r, "reservations_pending", "Entries in the ledger when it was last seen"),
            holds: add(r, "holds", "Holds that are in force"),
            hold_failures: add(r, "hold_failures", "Holds that had no room, and failures to save them"),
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

    pub fn reviewed(&self, phase: Phase, review: &Review, verdict: &Verdict, duration: Duration) {
        let (operation, kind) = (review.operation(), review.known_kind().map_or(OTHER_KIND, |kind| kind.name));
        if let Some(series) = self.call_series.iter().find(|one| one.phase == phase && one.operation == operation) {
            series.reviews.count(verdict);
            series.durations.observe(duration.as_secs_f64());
        }
        if phase == Phase::Validate
            && let Some((_, reviews)) = self.kind_series.iter().find(|(name, _)| *name == kind)
        {
            reviews.count(verdict);
        }
        for finding in &verdict.decision.findings {
            let (rule, mode) = (&finding.rule, finding.mode.as_str());
            self.findings.get_or_create(&ByRule { rule: rule.clone(), mode }).inc();
            self.kind_findings.get_or_create(&ByKindAndRule { kind, rule: rule.clone(), mode }).inc();
        }
    }

    /// Returns how many had been refused for this reason before.
    pub fn refused(&self, reason: Refusal) -> u64 {
        self.refusals.get_or_create(&reason.label()).inc()
    }

    pub fn reserved(&self, outcome: Reserved) {
        self.reservations.get_or_create(&outcome.label()).inc();
    }

    pub fn policy_loaded(&self, hash: &str) {
        self.policy.clear();
        self.policy.get_or_create(&[("hash", hash.to_owned())]).set(1);
        self.policy_last_reload_successful.set(1);
    }

    /// Each judged kind, with whether the API server sends its writes.
    pub fn registered_for(&self, kinds: &[(&'static str, bool)]) {
        for kind in KINDS {
            match kinds.iter().find(|(name, _)| *name == kind.name) {
                Some((_, is_sent)) => _ = self.unguarded.get_or_create(&[("kind", kind.name)]).set((!is_sent).into()),
                None => _ = self.unguarded.remove(&[("kind", kind.name)]),
            }
        }
    }

    pub fn indexed(&self, index: &Index) {
        self.index_ingresses.set(index.count_of(INGRESS.name) as i64);
        self.index_hosts.set(index.host_count() as i64);
        for kind in KINDS {
            self.index_objects.get_or_create(&[("kind", kind.name)]).set(index.count_of(kind.name) as i64);
        }
    }

    pub fn of_watch(&self, kind: &'static str) -> WatchMetrics {
        let label = [("kind", kind)];
        WatchMetrics {
            up: self.watch_up.get_or_create_owned(&label),
            forbidden: self.watch_forbidden.get_or_create_owned(&label),
            unavailable: self.watch_unavailable.get_or_create_owned(&label),
            lists: self.watch_lists.get_or_create_owned(&label),
            index: if kind == INGRESS.name { self.index_sync.clone() } else { IndexSync::default() },
        }
    }

    pub fn forget_watch(&self, kind: &'static str) {
        self.watch_up.remove(&[("kind", kind)]);
        self.watch_forbidden.remove(&[("kind", kind)]);
        self.watch_unavailable.remove(&[("kind", kind)]);
    }

    pub fn encode(&self) -> String {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry).expect("a String takes any text");
        text
    }
}
