# yaml-language-server: $schema=../../docs/policy.schema.json
# Denies nothing. kubectl prints each finding as a warning, and the audit log records it.
# When `ingress-guard audit --summary` shows nobody who would be denied, remove maxMode.
version: 1
preset: baseline
maxMode: warn
rules:
  # Only recorded, to learn how far the cluster is from TLS everywhere.
  require-tls: {mode: audit}
