# For `promtool test rules`. The cluster suite renders rules.yaml from the chart, in the namespace guard.
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
  - name: one replica down is quiet, both is not
    interval: 1m
    input_series:
      - series: 'up{job="ingress-guard",namespace="guard",pod="pod-a"}'
        values: "0x30"
      - series: 'up{job="ingress-guard",namespace="guard",pod="pod-b"}'
        values: "1x10 0x19"
    alert_rule_test:
      - {alertname: IngressGuardDown, eval_time: 10m, exp_alerts: []}
      - {alertname: IngressGuardDown, eval_time: 12m, exp_alerts: []}
      - alertname: IngressGuardDown
        eval_time: 14m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No replica can be scraped, so Ingress writes are probably failing."}

  - name: a lost watch
    interval: 1m
    input_series:
      - series: 'ingress_guard_index_watch_up{job="ingress-guard",namespace="guard",pod="pod-a"}'
        values: "1 0 0 1x7 0x20"
    alert_rule_test:
      - {alertname: IngressGuardIndexStale, eval_time: 9m, exp_alerts: []}
      - alertname: IngressGuardIndexStale
        eval_time: 20m
        exp_alerts:
          - exp_labels: {job: ingress-guard, namespace: guard, pod: pod-a, severity: warning}
            exp_annotations: {summary: "pod-a is not receiving Ingress changes from the API server."}

  - name: a kind that cannot be listed
    interval: 1m
    input_series:
      - series: 'ingress_guard_watch_unavailable{job="ingress-guard",namespace="guard",pod="pod-a",kind="HTTPRoute"}'
        values: "0 1 0x8 1x10"
    alert_rule_test:
      - {alertname: IngressGuardKindUnlisted, eval_time: 9m, exp_alerts: []}
      - alertname: IngressGuardKindUnlisted
        eval_time: 15m
        exp_alerts:
          - exp_labels: {job: ingress-guard, namespace: guard, pod: pod-a, kind: HTTPRoute, severity: critical}
            exp_annotations: {summary: "pod-a cannot list the kind HTTPRoute, and may give its hosts to other namespaces."}

  - name: a webhook configuration that is gone
    interval: 1m
    input_series:
      - series: 'ingress_guard_kind_unguarded{job="ingress-guard",namespace="guard",pod="pod-a",kind="Ingress"}'
        values: "0 1 0x8 1x10"
    alert_rule_test:
      - {alertname: IngressGuardSwitchedOff, eval_time: 9m, exp_alerts: []}
      - alertname: IngressGuardSwitchedOff
        eval_time: 15m
        exp_alerts:
          - exp_labels: {job: ingress-guard, namespace: guard, kind: Ingress, severity: critical}
            exp_annotations: {summary: "The API server does not send writes of the kind Ingress to be judged."}

  - name: a watch that is up but silent
    interval: 1m
    input_series:
      - series: 'ingress_guard_index_watch_up{job="ingress-guard",namespace="guard",pod="pod-a"}'
        values: "1x30"
      - series: 'ingress_guard_index_last_sync_timestamp_seconds{job="ingress-guard",namespace="guard",pod="pod-a"}'
        values: "0+60x10 600x19"
    alert_rule_test:
      - {alertname: IngressGuardIndexStale, eval_time: 12m, exp_alerts: []}
      - alertname: IngressGuardIndexStale
        eval_time: 20m
        exp_alerts:
          - exp_labels: {job: ingress-guard, namespace: guard, pod: pod-a, severity: warning}
            exp_annotations: {summary: "pod-a is not receiving Ingress changes from the API server."}

  - name: one failed reservation is quiet, a run of them is not
    interval: 1m
    input_series:
      - series: 'ingress_guard_reservations_total{job="ingress-guard",namespace="guard",pod="pod-a",outcome="unavailable"}'
        values: "0 1x19 2+1x20"
      - series: 'ingress_guard_reservations_total{job="ingress-guard",namespace="guard",pod="pod-a",outcome="conflict"}'
        values: "0+5x40"
    alert_rule_test:
      - {alertname: IngressGuardOwnershipUnavailable, eval_time: 12m, exp_alerts: []}
      - alertname: IngressGuardOwnershipUnavailable
        eval_time: 35m
        exp_alerts:
          - exp_labels: {job: ingress-guard, namespace: guard, pod: pod-a, outcome: unavailable, severity: critical}
            exp_annotations: {summary: "pod-a keeps failing to reserve new hosts."}

  - name: replicas report the same conflicts
    interval: 1m
    input_series:
      - series: 'ingress_guard_host_conflicts{job="ingress-guard",namespace="guard",pod="pod-a"}'
        values: "0x35 3x40"
      - series: 'ingress_guard_host_conflicts{job="ingress-guard",namespace="guard",pod="pod-b"}'
        values: "0x35 3x40"
    alert_rule_test:
      - {alertname: IngressGuardHostConflicts, eval_time: 35m, exp_alerts: []}
      - alertname: IngressGuardHostConflicts
        eval_time: 70m
        exp_alerts:
          - exp_labels: {job: ingress-guard, namespace: guard, severity: info}
            exp_annotations: {summary: "Hosts stored in several namespaces without being shared: 3."}

  - name: a policy that does not load
    interval: 1m
    input_series:
      - series: 'ingress_guard_policy_last_reload_successful{job="ingress-guard",namespace="guard",pod="pod-a"}'
        values: "1x5 0x10"
    alert_rule_test:
      - {alertname: IngressGuardPolicyReloadFailed, eval_time: 5m, exp_alerts: []}
      - alertname: IngressGuardPolicyReloadFailed
        eval_time: 10m
        exp_alerts:
          - exp_labels: {job: ingress-guard, namespace: guard, pod: pod-a, severity: warning}
            exp_annotations: {summary: "pod-a cannot load the new policy, and would not survive a restart."}

  - name: one replica moves to another policy
    interval: 1m
    input_series:
      - series: 'ingress_guard_policy_info{job="ingress-guard",namespace="guard",pod="pod-a",hash="old"}'
        values: "1x40"
      - series: 'ingress_guard_policy_info{job="ingress-guard",namespace="guard",pod="pod-b",hash="old"}'
        values: "1x15 stale"
      - series: 'ingress_guard_policy_info{job="ingress-guard",namespace="guard",pod="pod-b",hash="new"}'
        values: "_x16 1x24"
    alert_rule_test:
      - {alertname: IngressGuardPolicyDiffers, eval_time: 15m, exp_alerts: []}
      - {alertname: IngressGuardPolicyDiffers, eval_time: 20m, exp_alerts: []}
      - alertname: IngressGuardPolicyDiffers
        eval_time: 30m
        exp_alerts:
          - exp_labels: {job: ingress-guard, namespace: guard, severity: warning}
            exp_annotations: {summary: "Replicas enforce different policies."}

  - name: a certificate passes seven days to go
    interval: 1m
    input_series:
      - series: 'ingress_guard_certificate_expiry_timestamp_seconds{job="ingress-guard",namespace="guard",pod="pod-a"}'
        values: "606000x40"
    alert_rule_test:
      - {alertname: IngressGuardCertificateExpiring, eval_time: 19m, exp_alerts: []}
      - alertname: IngressGuardCertificateExpiring
        eval_time: 35m
        exp_alerts:
          - exp_labels: {job: ingress-guard, namespace: guard, pod: pod-a, severity: critical}
            exp_annotations: {summary: "The certificate of pod-a expires in less than 7 days."}

  - name: one certificate failure is quiet, a run of them is not
    interval: 1m
    input_series:
      - series: 'ingress_guard_certificate_failures_total{job="ingress-guard",namespace="guard",pod="pod-a"}'
        values: "0 1x19 2+1x20"
    alert_rule_test:
      - {alertname: IngressGuardCertificateFailures, eval_time: 12m, exp_alerts: []}
      - alertname: IngressGuardCertificateFailures
        eval_time: 35m
        exp_alerts:
          - exp_labels: {job: ingress-guard, namespace: guard, pod: pod-a, severity: warning}
            exp_annotations: {summary: "pod-a keeps failing to load, renew or publish its certificate."}

  - name: a single lost audit record
    interval: 1m
    input_series:
      - series: 'ingress_guard_audit_failures_total{job="ingress-guard",namespace="guard",pod="pod-a"}'
        values: "0x5 1x20"
    alert_rule_test:
      - {alertname: IngressGuardAuditFailures, eval_time: 5m, exp_alerts: []}
      - {alertname: IngressGuardAuditFailures, eval_time: 20m, exp_alerts: []}
      - alertname: IngressGuardAuditFailures
        eval_time: 7m
        exp_alerts:
          - exp_labels: {job: ingress-guard, namespace: guard, pod: pod-a, severity: warning}
            exp_annotations: {summary: "pod-a could not write audit records."}

  - name: one refusal is quiet, a run of them is not
    interval: 1m
    input_series:
      - series: 'ingress_guard_refused_total{job="ingress-guard",namespace="guard",pod="pod-a",reason="connections"}'
        values: "0 1x19 2+1x20"
    alert_rule_test:
      - {alertname: IngressGuardRefusingCalls, eval_time: 17m, exp_alerts: []}
      - alertname: IngressGuardRefusingCalls
        eval_time: 40m
        exp_alerts:
          - exp_labels: {job: ingress-guard, namespace: guard, reason: connections, severity: warning}
            exp_annotations: {summary: "Calls keep being refused without a review: connections."}

  - name: one call in ten turns slow
    interval: 1m
    input_series:
      - series: 'ingress_guard_review_duration_seconds_bucket{job="ingress-guard",namespace="guard",pod="pod-a",phase="validate",le="1.0"}'
        values: "0+100x15 1590+90x20"
      - series: 'ingress_guard_review_duration_seconds_bucket{job="ingress-guard",namespace="guard",pod="pod-a",phase="validate",le="2.5"}'
        values: "0+100x36"
      - series: 'ingress_guard_review_duration_seconds_bucket{job="ingress-guard",namespace="guard",pod="pod-a",phase="validate",le="+Inf"}'
        values: "0+100x36"
    alert_rule_test:
      - {alertname: IngressGuardSlow, eval_time: 15m, exp_alerts: []}
      - alertname: IngressGuardSlow
        eval_time: 35m
        exp_alerts:
          - exp_labels: {job: ingress-guard, namespace: guard, phase: validate, severity: warning}
            exp_annotations: {summary: "More than 1% of validate calls take over a second."}

  - name: a single panic
    interval: 1m
    input_series:
      - series: 'ingress_guard_panics_total{job="ingress-guard",namespace="guard",pod="pod-a"}'
        values: "0x5 1x20"
    alert_rule_test:
      - {alertname: IngressGuardPanics, eval_time: 5m, exp_alerts: []}
      - {alertname: IngressGuardPanics, eval_time: 20m, exp_alerts: []}
      - alertname: IngressGuardPanics
        eval_time: 7m
        exp_alerts:
          - exp_labels: {job: ingress-guard, namespace: guard, pod: pod-a, severity: warning}
            exp_annotations: {summary: "A request made pod-a panic."}
