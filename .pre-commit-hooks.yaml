- id: ingress-guard
  name: ingress-guard
  description: Gives the cluster's verdict on Ingress manifests. pre-commit builds the program.
  entry: ingress-guard check
  language: rust
  files: \.(ya?ml|json)$
  # Helm templates are not YAML until they are rendered.
  exclude: (^|/)templates/
  # One run sees every file, so that it can find two claims on one host.
  require_serial: true

- id: ingress-guard-system
  name: ingress-guard
  description: Gives the cluster's verdict on Ingress manifests, with the ingress-guard on PATH.
  entry: ingress-guard check
  language: system
  files: \.(ya?ml|json)$
  exclude: (^|/)templates/
  require_serial: true
