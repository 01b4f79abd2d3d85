# A plain Prometheus rule file. The chart narrows each job="ingress-guard" to its release.
groups:
  - name: ingress-guard
    rules:
      - alert: IngressGuardDown
        expr: absent(up{job="ingress-guard"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica can be scraped, so Ingress writes are probably failing.
      - alert: IngressGuardIndexStale
        expr: >-
          ingress_guard_index_watch_up{job="ingress-guard"} == 0
          or time() - ingress_guard_index_last_sync_timestamp_seconds{job="ingress-guard"} > 180
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pod }} is not receiving Ingress changes from the API server."
      - alert: IngressGuardOwnershipUnavailable
        expr: increase(ingress_guard_reservations_total{job="ingress-guard",outcome="unavailable"}[5m]) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.pod }} keeps failing to reserve new hosts."
      - alert: IngressGuardKindUnlisted
        expr: ingress_guard_watch_unavailable{job="ingress-guard"} == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.pod }} cannot list the kind {{ $labels.kind }}, and may give its hosts to other namespaces."
      - alert: IngressGuardSwitchedOff
        expr: max by (namespace, job, kind) (ingress_guard_kind_unguarded{job="ingress-guard"}) == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The API server does not send writes of the kind {{ $labels.kind }} to be judged."
      - alert: IngressGuardHostConflicts
        expr: max by (namespace, job) (ingress_guard_host_conflicts{job="ingress-guard"}) > 0
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "Hosts stored in several namespaces without being shared: {{ $value }}."
      - alert: IngressGuardPolicyReloadFailed
        expr: ingress_guard_policy_last_reload_successful{job="ingress-guard"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pod }} cannot load the new policy, and would not survive a restart."
      - alert: IngressGuardPolicyDiffers
        expr: count by (namespace, job) (count by (namespace, job, hash) (ingress_guard_policy_info{job="ingress-guard"} == 1)) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Replicas enforce different policies.
      - alert: IngressGuardCertificateExpiring
        expr: ingress_guard_certificate_expiry_timestamp_seconds{job="ingress-guard"} - time() < 7 * 86400
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "The certificate of {{ $labels.pod }} expires in less than 7 days."
      - alert: IngressGuardCertificateFailures
        expr: increase(ingress_guard_certificate_failures_total{job="ingress-guard"}[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pod }} keeps failing to load, renew or publish its certificate."
      - alert: IngressGuardAuditFailures
        expr: increase(ingress_guard_audit_failures_total{job="ingress-guard"}[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pod }} could not write audit records."
      - alert: IngressGuardRefusingCalls
        expr: sum by (namespace, job, reason) (increase(ingress_guard_refused_total{job="ingress-guard"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Calls keep being refused without a review: {{ $labels.reason }}."
      - alert: IngressGuardSlow
        expr: >-
          histogram_quantile(0.99, sum by (namespace, job, phase, le)
          (rate(ingress_guard_review_duration_seconds_bucket{job="ingress-guard"}[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "More than 1% of {{ $labels.phase }} calls take over a second."
      - alert: IngressGuardPanics
        expr: increase(ingress_guard_panics_total{job="ingress-guard"}[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "A request made {{ $labels.pod }} panic."
