# The policy file (docs/policy.md). Empty means the baseline preset. Running pods reload it.
policy: {}

# Files beside the policy, for its `schemas[].file` and their $refs: name to content.
#   --set-file 'schemaFiles.house\.json=./house.json'
schemaFiles: {}

image:
  # A released chart names the released image. With a checkout, build one and push it (docs/install.md).
  repository: ingress-guard
  # Empty means the chart's appVersion.
  tag: ""
  # sha256:..., used in place of the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

nameOverride: ""
fullnameOverride: ""
# On every object and pod.
commonLabels: {}
replicaCount: 2

webhook:
  # Ignore admits every write while the webhook is unreachable, which voids host ownership.
  failurePolicy: Fail
  timeoutSeconds: 5
  # The release's own namespace is always left out as well.
  excludeNamespaces: [kube-system]
  # On both webhook configurations, such as for a CA injector.
  annotations: {}

tls:
  # selfManaged, certManager or existingSecret
  mode: selfManaged
  # With selfManaged: how long each CA is valid.
  caLifetime: 365d
  certManager:
    # Empty means a CA that the chart asks cert-manager to make.
    issuerRef: {}
  existingSecret:
    # A Secret with tls.crt and tls.key, for SERVICE.NAMESPACE.svc.
    name: ""
    # The PEM of its CA. Leave it empty only if an injector in webhook.annotations supplies it.
    caBundle: ""
  # PEM. When set, callers must show a certificate that this CA signed.
  clientCA: ""

audit:
  # A file on one of extraVolumes, or - for standard output.
  log: "-"
  # When a record cannot be written: log, or deny the request.
  onFailure: log
  # Also record each change that is stored, for `audit --history` and `audit --verify`.
  stored: false

logLevel: info
# Whole seconds for which a terminating pod keeps serving, while endpoints catch up.
shutdownDelay: 10s
# How long a write that was admitted but never stored keeps its hosts. Must outlast any write.
reservationTtl: 60s

# "::" on an IPv6 cluster.
listenAddress: 0.0.0.0
ports:
  # Private GKE clusters let the control plane reach only 443 and 10250 by default.
  webhook: 10250
  admin: 8080
service:
  # The port that the API server calls.
  port: 443
  annotations: {}
# For control planes that cannot reach pod addresses. Needs another ports.webhook: the kubelet has 10250.
hostNetwork: false

networkPolicy:
  enabled: false
  # NetworkPolicy peers that may reach each port. As in Kubernetes, an empty list means everyone.
  webhookFrom: []
  adminFrom: []
  # Egress rules, which must allow the API server. Empty leaves egress alone.
  egress: []

serviceAccount:
  create: true
  # Empty means the release's full name.
  name: ""
  annotations: {}
rbac:
  create: true

resources:
  requests:
    cpu: 10m
    memory: 48Mi
  limits:
    memory: 256Mi

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

podDisruptionBudget:
  enabled: true
  maxUnavailable: 1
priorityClassName: ""
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
# Empty means spread over nodes and zones where possible.
topologySpreadConstraints: []
podAnnotations: {}
podLabels: {}

extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
# Beside the webhook, such as one that ships the audit log.
extraContainers: []

# A CronJob that keeps each namespace's findings in a Report, which the role view may read. Needs the OpenReports CRD.
reports:
  enabled: false
  schedule: "*/15 * * * *"
  # It holds all the cluster's routes at once.
  resources:
    requests:
      cpu: 10m
      memory: 64Mi
    limits:
      memory: 1Gi

# These two need the Prometheus Operator's CRDs.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
  relabelings: []
  metricRelabelings: []
prometheusRule:
  enabled: false
  labels: {}
# A ConfigMap for Grafana's dashboard sidecar.
grafanaDashboard:
  enabled: false
  labels:
    grafana_dashboard: "1"
